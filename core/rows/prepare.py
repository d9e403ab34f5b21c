"""From a source and the user's choices to a dataset: split it, then check and learn each step of the recipe."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from .. import limits
from ..errors import FitbenchError
from ..formula.bases import median
from ..formula.evaluate import Learned, check, evaluate
from ..formula.parser import marking
from ..formula.tree import Chain, Name, Node, Text
from ..formula.values import as_labels, as_numbers, is_logical, no_such_level
from ..reading import parse_cell
from ..settings import Reading, Split, Step
from ..table import Column, Labels, Source, find_column, in_level_order, is_missing, number_label
from .dataset import Dataset, Rows
from .learning import RowSet, learn_transforms, outside_domain
from .recipe import Applied, Recipe, expression
from .split import TRAIN, partition, settled
from .split_keys import split_keys


def prepare(source: Source, reading: Reading, split: Split, steps: Sequence[Step] = ()) -> Dataset:
    split = settled(split, source)
    keys = split_keys(source, split)
    roles = partition(source, split, keys)
    return with_steps(Dataset(source, reading, split, roles, {}, Recipe(), keys), steps)


def with_steps(dataset: Dataset, steps: Sequence[Step]) -> Dataset:
    """The same split with this recipe."""
    dataset = replace(
        dataset, columns={column.name: column for column in dataset.source.columns}, recipe=Recipe()
    )
    for step in sorted(steps, key=lambda step: step.kind not in ("edit", "exclude")):
        with marking(step.value):
            applied, column = _STEPS[step.kind](dataset, step)
        columns = dataset.columns if column is None else {**dataset.columns, column.name: column}
        dataset = replace(dataset, columns=columns, recipe=Recipe((*dataset.recipe.steps, applied)))
    return dataset


def relearned(dataset: Dataset) -> Dataset:
    """After the training rows have changed: fills and transforms in the recipe, learned from the new ones."""
    if not dataset.recipe.learns:
        return dataset
    return with_steps(dataset, [applied.step for applied in dataset.recipe.steps])


Outcome = tuple[Applied, Column | None]


def _exclude(dataset: Dataset, step: Step) -> Outcome:
    if not 1 <= step.row <= dataset.rows:
        raise FitbenchError(
            f"There is no row {step.row:,}.", f"Rows run from 1 to {dataset.rows:,}."
        )
    return Applied(step), None


def _edit(dataset: Dataset, step: Step) -> Outcome:
    _exclude(dataset, step)
    column = find_column(dataset.source.columns, step.column)
    column = dataset.columns[column.name]
    cell = parse_cell(step.value, column)
    level = cell if isinstance(cell, str) or cell is None else number_label(cell)
    if column.levels and level is not None and level not in column.levels:
        if column.storage == "label":
            column = replace(
                column, type="category", levels=tuple(in_level_order([*column.levels, level]))
            )
        else:
            column = replace(column, type="number", levels=())
    return Applied(step, cell), column


def _where(dataset: Dataset, step: Step) -> Outcome:
    node = expression(step.value)
    if not is_logical(check(node, dataset.columns)):
        raise FitbenchError(
            f"{node.text} is not a condition.", "Compare something, as in Age < 50.", node.span
        )
    _check_levels(node, dataset)
    return Applied(
        step, learned=learn_transforms(dataset, [node], dataset.partition == TRAIN)
    ), None


def _check_levels(condition: Node, dataset: Dataset) -> None:
    """A mistyped level would match no row, and `!=` would then silently filter nothing."""
    for chain in condition.walk():
        if (
            isinstance(chain, Chain)
            and chain.rest[0][0] in ("==", "!=", "%in%")
            and isinstance(chain.first, Name)
        ):
            column, compared = dataset.columns[chain.first.name], chain.rest[0][1]
            for text in (node for node in (compared, *compared.children) if isinstance(node, Text)):
                if column.storage == "label" and column.levels and text.value not in column.levels:
                    raise no_such_level(column.name, text.value, column.levels, text)


def _derive(dataset: Dataset, step: Step) -> Outcome:
    if not step.column or step.column in dataset.columns:
        raise FitbenchError(
            f"The new column cannot be called {step.column!r}.",
            "Give it a name that is not in use.",
        )
    node = expression(step.value)
    kind = check(node, dataset.columns)
    if not isinstance(kind, Labels):
        as_numbers(kind, node)
    learned = learn_transforms(dataset, [node], dataset.partition == TRAIN)
    outside, levels = RowSet(), set[str]()
    for rows, found in dataset.map(partial(_inspect, node, learned), node.names, "Deriving"):
        outside, levels = outside + rows, levels | found
    if outside:
        raise outside_domain(node, outside)
    ordered = tuple(in_level_order(levels))
    if isinstance(kind, Labels) and len(levels) > limits.CATEGORY_LEVELS:
        column = Column(step.column, "text", "label")
    elif isinstance(kind, Labels):
        column = Column(step.column, "binary" if len(levels) == 2 else "category", "label", ordered)
    elif ordered in (("0", "1"), ("1", "2")):
        column = Column(step.column, "binary", "number", ordered)
    else:
        column = Column(step.column, "number", "number")
    return Applied(step, learned=learned), column


def _inspect(node: Node, learned: Learned, rows: Rows) -> tuple[RowSet, set[str]]:
    """The rows outside the expression's domain, and enough of its distinct values to judge its type."""
    found = evaluate(node, rows.block, learned)
    outside = (
        RowSet()
        if found.outside is None
        else RowSet.of(rows.block.index, found.outside & rows.kept)
    )
    if isinstance(found.value, Labels):
        return outside, set(list(found.value.counts())[: limits.CATEGORY_LEVELS + 1])
    return outside, set(
        map(number_label, np.unique(as_numbers(found.value, node)[~found.missing])[:3].tolist())
    )


def _fill(dataset: Dataset, step: Step) -> Outcome:
    column = find_column(dataset.columns.values(), step.column)
    node = Name((0, 0), column.name)
    check(node, dataset.columns)
    known = dataset.gather(
        [node.name], lambda rows: rows.within(TRAIN) & ~is_missing(rows.block.values[node.name])
    )
    values = known.block.values[column.name]
    if len(values) == 0:
        raise FitbenchError(
            f"{column.name} has no value in any training row.", "There is nothing to fill it with."
        )
    if not isinstance(values, Labels) and column.type != "binary":
        return Applied(step, median(values)), None
    counts = Counter(as_labels(values, node).counts())
    mode = max(in_level_order(counts), key=counts.__getitem__)
    return Applied(step, mode if isinstance(values, Labels) else float(mode)), None


def _baseline(dataset: Dataset, step: Step) -> Outcome:
    column = find_column(dataset.columns.values(), step.column)
    if column.storage != "label" or not column.levels:
        raise FitbenchError(
            f"{column.name} is not a category.", "Change its type first, or use relevel()."
        )
    if step.value not in column.levels:
        raise no_such_level(column.name, step.value, column.levels)
    return Applied(step), replace(column, levels=tuple(dict.fromkeys([step.value, *column.levels])))


_STEPS: dict[str, Callable[[Dataset, Step], Outcome]] = {
    "edit": _edit, "exclude": _exclude, "where": _where, "derive": _derive, "fill": _fill, "baseline": _baseline,
}  # fmt: skip
