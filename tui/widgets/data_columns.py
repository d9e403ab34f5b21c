"""The data browser's columns: the file's own, and the row number, partition, prediction and residual."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...core.models.crossval import CrossValidation
from ...core.models.fit import Fit
from ...core.notes import figure
from ...core.results.numbers import cell_text
from ...core.rows.browse import ShownRows
from ...core.rows.split import TEST
from ...core.table import Column, Floats, Labels, Values
from ..render.lines import cells

SETS = ("train", "valid", "test", "unused", "out")
SEALED = "·"
SAMPLED_ROWS = 40
WIDEST = 24


@dataclass(frozen=True, eq=False)
class BrowserColumn:
    head: str
    name: str | None  # of the data's column, if it is one
    left: bool
    raw: Callable[[int], str]
    values: Callable[[], Values]  # all of them, to sort by
    sample: list[int]  # places that its width and its decimals are judged on

    @property
    def key(self) -> tuple[str, str | None]:
        return self.head, self.name

    @cached_property
    def decimals(self) -> int:
        texts = [self.raw(place) for place in self.sample] if not self.left and self.name else []
        return max((len(text.partition(".")[2]) for text in texts if "e" not in text), default=0)

    @cached_property
    def width(self) -> int:
        return min(
            max(cells(self.head), *(cells(self.text(place)) for place in self.sample)), WIDEST
        )

    def text(self, place: int) -> str:
        """Numbers are filled out with zeros, so that their points line up."""
        text = self.raw(place)
        whole, _, part = text.partition(".")
        return (
            f"{whole}.{part:0<{self.decimals}}"
            if self.decimals and text[-1].isdigit() and "e" not in text
            else text
        )


def browser_columns(
    table: ShownRows, fit: Fit | None, cv: CrossValidation | None, partial: bool
) -> list[BrowserColumn]:
    sample = np.unique(np.linspace(0, len(table) - 1, SAMPLED_ROWS).astype(int)).tolist()

    def hidden(place: int, sealed: bool) -> bool:
        return sealed and table.partition[place] == TEST

    def of_data(column: Column) -> BrowserColumn:
        def raw(place: int) -> str:
            if hidden(place, column.name in table.sealed):
                return SEALED
            return cell_text(table.row(place, [column.name]).values[column.name], 0, column)

        return BrowserColumn(
            column.name,
            column.name,
            column.storage != "number",
            raw,
            lambda: table.column(column.name),
            sample,
        )

    def sets() -> Labels:
        return Labels(np.where(table.kept, table.partition, len(SETS) - 1).astype(np.int32), SETS)

    def set_of(place: int) -> str:
        return "…" if partial else SETS[table.partition[place] if table.kept[place] else -1]

    own = [
        BrowserColumn(
            "row",
            None,
            False,
            lambda place: str(table.index[place] + 1),
            lambda: table.index.astype(float),
            sample,
        ),
        BrowserColumn("set  ", None, True, set_of, sets, sample),
    ]
    columns = [of_data(column) for column in table.dataset.columns.values()]
    if fit is None:
        return own + columns
    predicted = fit.predictions.predicted
    if cv:  # a training row then shows the prediction that the chart does
        predicted = np.where(np.isnan(cv.predicted), predicted, cv.predicted)
    observed, logistic = fit.predictions.observed, fit.family.has_threshold
    error = fit.tallies["train"].error
    places = (
        3
        if logistic
        else int(np.clip(2 - np.floor(np.log10(error)), 0, 9))
        if 0 < error < np.inf
        else 2
    )

    def of_fit(head: str, values: Callable[[slice], Floats]) -> BrowserColumn:
        def raw(place: int) -> str:
            value = float(values(slice(place, place + 1))[0])
            if hidden(place, not fit.test_open):
                return SEALED
            return f"{value:z,.{places}f}" if error > 1e-7 and abs(value) < 1e10 else figure(value)

        return BrowserColumn(head, None, False, raw, lambda: values(slice(None)), sample)

    response = [column for column in columns if column.name in fit.design.formula.response.names]
    results = [
        of_fit("probability" if logistic else "predicted", lambda rows: predicted[rows]),
        of_fit("residual", lambda rows: observed[rows] - predicted[rows]),
    ]
    return own + response + results + [column for column in columns if column not in response]
