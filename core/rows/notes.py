"""What a user should be told about the split, and about what was filled or pooled."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import partial
from typing import Literal

import numpy as np

from ..errors import Remedy
from ..formula.evaluate import Learned
from ..formula.functions import arguments_of
from ..formula.mending import MISSING, OTHER
from ..formula.tree import Node, is_call
from ..notes import Note, counted, figure, listed
from ..table import Column, Floats, date_label
from .dataset import Dataset, Rows, sampled
from .learning import learning_calls

_LISTED = 6
_TRIED_DATES = 3  # columns; each takes its own look
_JUDGED_ROWS = 10_000
_SORTED = 0.95  # the rank correlation of date and row number


def preparation_notes(dataset: Dataset, names: Collection[str]) -> list[Note]:
    """On the split, and on the fills that reach these columns."""
    used = dataset.recipe.ancestry(names)
    fills = [
        _filling(applied.step.column, dataset.columns[applied.step.column], applied.cell)
        + f" in {counted(applied.filled, 'row')}"
        for applied in dataset.recipe.steps
        if applied.filled and applied.cell is not None and applied.step.column in used
    ]
    uncounted = ", not counting the test set" if dataset.split.shares[2] else ""
    notes = [Note("filled", f"Filled {listed(fills, _LISTED)}{uncounted}.", 0.1)] if fills else []
    return [*notes, *_order_notes(dataset)]


def mending_notes(
    nodes: Iterable[Node], columns: Mapping[str, Column], learned: Learned
) -> Iterator[Note]:
    """What the fill() and lump() of a formula did to the training rows."""
    fills = []
    pools = []
    for call in learning_calls(nodes):
        x = arguments_of(call).x
        state = learned[call.text]  # fill: its value and the rows filled; lump: the levels pooled
        if is_call(call, "fill") and state[1]:
            rows = counted(int(state[1]), "training row")
            fills.append(f"{_filling(x.label, columns.get(x.label), state[0])} in {rows}")
        elif is_call(call, "lump") and state[0]:
            pools.append(f"{counted(int(state[0]), 'rare level')} of {x.label}")
    if fills:
        yield Note("filled", f"Filled {listed(fills, _LISTED)}.", 0.1)
    if pools:
        yield Note("pooled", f"Pooled {listed(pools, _LISTED)} as {OTHER}.", 0.1)


def _filling(name: str, column: Column | None, cell: float | str) -> str:
    if isinstance(cell, str):
        return f"{name} with {'the level' if cell == MISSING else 'its mode,'} {cell}"
    dated = column is not None and column.storage == "date"
    return f"{name} with {date_label(cell) if dated else figure(cell)}"


def _order_notes(dataset: Dataset) -> Iterator[Note]:
    if dataset.split.method != "in-order":
        return
    if dataset.split_keys is not None:
        if timeless := int((dataset.split_keys < 0).sum()):
            message = f"Left out {counted(timeless, 'row')} with no {dataset.split.column}."
            yield Note("order", f"{message} Nothing says where they belong in time.", 0.3)
        return
    dates = [c.name for c in dataset.source.columns if c.storage == "date" and not c.problem]
    orders = {name: _file_order(dataset, name) for name in dates[:_TRIED_DATES]}
    orders = {name: order for name, order in orders.items() if order != "constant"}
    # One column that runs forward shows that the file does, whatever dates of birth do.
    if not orders or "forward" in orders.values():
        return
    name = max(orders, key=lambda name: orders[name] == "backward")
    if orders[name] == "backward":
        fault = f"The file runs newest first by {name}, so the oldest rows are held out."
    else:
        fault = f"The file is not sorted by {name}, so the held-out rows are not the latest."
    remedy = Remedy(f"Order the split by {name}", ("--order-by", name))
    yield Note("order", f"{fault} Use --order-by {name}.", 0.9, column=name, remedy=remedy)


def _file_order(dataset: Dataset, name: str) -> Literal["forward", "backward", "mixed", "constant"]:
    """By rank, since a panel that is sorted by group seldom steps back, but goes back far."""
    work = partial(_dates, name, min(1.0, _JUDGED_ROWS / dataset.rows))
    dates = np.concatenate(list(dataset.map(work, [name], "Checking the order")))
    dates = dates[~np.isnan(dates)]
    if len(np.unique(dates)) < 2:
        return "constant"
    if _rises(dates):
        return "forward"
    return "backward" if _rises(-dates) else "mixed"


def _rises(values: Floats) -> bool:
    ranks = np.argsort(np.argsort(values, kind="stable"))
    return bool(np.corrcoef(ranks, np.arange(len(ranks)))[0, 1] > _SORTED)


def _dates(name: str, share: float, rows: Rows) -> Floats:
    return np.asarray(rows.block.values[name], float)[sampled(rows.block.index, share)]
