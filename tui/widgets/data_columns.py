"""The data browser's columns: the file's, and the row number, set, prediction and residual."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...core.models.crossval import CrossValidation
from ...core.models.fit import Fit
from ...core.notes import figure
from ...core.results.numbers import cell_text, decimals
from ...core.rows.browse import ShownRows
from ...core.rows.split import TEST
from ...core.table import Column, Floats, Labels, Values
from ..render.lines import cells

SETS = ("train", "valid", "test", "unused", "out")
SEALED = "·"
SAMPLED_ROWS = 40
WIDEST = 42


@dataclass(frozen=True, eq=False, kw_only=True)
class BrowserColumn:
    head: str
    raw: Callable[[int], str]  # a cell's text, by its place
    values: Callable[[], Values]  # all of them, to sort by
    rows: int
    name: str | None = None  # of the data's column, if it is one
    left: bool = False

    @property
    def key(self) -> tuple[str, str | None]:
        return self.head, self.name

    @cached_property
    def _sample(self) -> list[int]:
        """The places that its width and its decimals are judged on."""
        return sorted({int(place) for place in np.linspace(0, self.rows - 1, SAMPLED_ROWS)})

    @cached_property
    def decimals(self) -> int:
        if self.left or not self.name:
            return 0
        texts = [self.raw(place) for place in self._sample]
        return max((len(text.partition(".")[2]) for text in texts if "e" not in text), default=0)

    @cached_property
    def width(self) -> int:
        widest = max(cells(self.head), *(cells(self.text(place)) for place in self._sample))
        return min(widest, WIDEST)

    def text(self, place: int) -> str:
        """Numbers are filled out with zeros, so that their points line up."""
        text = self.raw(place)
        if not (self.decimals and text[-1].isdigit() and "e" not in text):
            return text
        whole, _, part = text.partition(".")
        return f"{whole}.{part:0<{self.decimals}}"


def browser_columns(
    table: ShownRows, fit: Fit | None, cv: CrossValidation | None, partial: bool
) -> list[BrowserColumn]:
    """With a fit, the response and its predictions come first."""
    own = _numbers_and_sets(table, partial)
    columns = [_of_data(table, column) for column in table.dataset.columns.values()]
    if fit is None:
        return own + columns
    response = [column for column in columns if column.name in fit.design.formula.response.names]
    others = [column for column in columns if column not in response]
    return own + response + _of_fit(table, fit, cv) + others


def _numbers_and_sets(table: ShownRows, partial: bool) -> list[BrowserColumn]:
    def sets() -> Labels:
        return Labels(np.where(table.kept, table.partition, len(SETS) - 1).astype(np.int32), SETS)

    def set_of(place: int) -> str:
        return "…" if partial else SETS[table.partition[place] if table.kept[place] else -1]

    numbers = BrowserColumn(
        head="row",
        raw=lambda place: str(table.index[place] + 1),
        values=lambda: table.index.astype(float),
        rows=len(table),
    )
    return [
        numbers,
        BrowserColumn(head="set  ", raw=set_of, values=sets, rows=len(table), left=True),
    ]


def _of_data(table: ShownRows, column: Column) -> BrowserColumn:
    def raw(place: int) -> str:
        if column.name in table.sealed and table.partition[place] == TEST:
            return SEALED
        return cell_text(table.row(place, [column.name]).values[column.name], 0, column)

    return BrowserColumn(
        head=column.name,
        raw=raw,
        values=lambda: table.column(column.name),
        rows=len(table),
        name=column.name,
        left=column.storage != "number",
    )


def _of_fit(table: ShownRows, fit: Fit, cv: CrossValidation | None) -> list[BrowserColumn]:
    predicted = fit.predictions.predicted
    if cv:  # a training row then shows the prediction that the chart does
        predicted = np.where(np.isnan(cv.predicted), predicted, cv.predicted)
    observed = fit.predictions.observed
    levels = fit.family.levels

    def column(
        head: str, values: Callable[[slice], Floats], write: Callable[[float], str]
    ) -> BrowserColumn:
        def raw(place: int) -> str:
            if table.partition[place] == TEST and not fit.test_open:
                return SEALED
            value = float(values(slice(place, place + 1))[0])
            return write(value) if np.isfinite(value) else figure(value)

        return BrowserColumn(
            head=head, raw=raw, values=lambda: values(slice(None)), rows=len(table)
        )

    if levels:
        losses = fit.predictions.losses
        if cv:
            losses = np.where(np.isnan(cv.losses), losses, cv.losses)
        said = column("predicted", lambda rows: predicted[rows], lambda place: levels[int(place)])
        loss = column("log loss", lambda rows: losses[rows], decimals)
        return [replace(said, left=True), loss]
    write = decimals if fit.family.classifies else _to_suit(fit.tallies["train"].error)
    head = "probability" if fit.family.classifies else "predicted"
    return [
        column(head, lambda rows: predicted[rows], write),
        column("residual", lambda rows: observed[rows] - predicted[rows], write),
    ]


def _to_suit(error: float) -> Callable[[float], str]:
    """Writes a prediction with as many decimals as show three digits of the model's error."""
    if not 1e-7 < error < np.inf:
        return figure
    places = int(np.clip(2 - np.floor(np.log10(error)), 0, 9))
    return lambda value: f"{value:z,.{places}f}" if abs(value) < 1e10 else figure(value)
