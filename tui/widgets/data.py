"""The data browser. Only the rows in view are ever formatted, so a million scroll like a hundred."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from ...core.errors import FitbenchError
from ...core.rows.browse import find_rows, sort_order
from ...core.table import Flags, Floats, Indices
from ..app.tasks import Pending, Stopped
from ..text.lines import Line, Style, cells, clip, clip_middle, overlay, pad, take
from .chart import AT_ONCE_ROWS
from .data_columns import WIDEST, BrowserColumn, browser_columns
from .pane import OnColumn, OnRow, Scroller, pointed

if TYPE_CHECKING:
    from ..app.workbench import Workbench

PINNED = 2  # the row number and the partition never scroll away


class DataPane(OnRow, OnColumn):
    name = "Data"
    about = "Every row, with its partition, prediction and residual. A · is sealed until T opens the test set."

    def __init__(self, app: Workbench) -> None:
        super().__init__(app)
        self.scroller = Scroller()
        self.own: tuple[str, str] | None = (
            None  # a column of the browser's own that the cursor is on, and the app's then
        )
        self.first = PINNED
        self.sorting: tuple[str, str | None, bool] | None = None  # the column's head and name, and whether descending
        self._order: tuple[Indices, Indices] | None = None
        self._to_top = False

    def columns(self) -> list[BrowserColumn]:
        state, results = self.app.state, self.app.results
        table, fit, predicted = state.table, state.fit, None
        if fit:
            predicted = fit.predictions.predicted
            with suppress(Pending, FitbenchError):
                if results.shown_set == "cv":  # a training row then shows the prediction that the chart does
                    out_of_fold = results.cv().predicted
                    predicted = self.app.tasks.need(
                        "mixed", results.cv(), lambda: _either(out_of_fold, fit.predictions.predicted), True
                    )
        key = (table, fit and fit.estimated, id(predicted))
        return self.app.tasks.need(
            "columns", key, lambda: browser_columns(table, fit, predicted, state.built.partial), True
        )

    def at(self) -> int:
        own = self.own[0] if self.own and self.own[1] == self.app.column else None
        wanted = [(own, None), (self.app.column, self.app.column)]
        keys = [(column.head, column.name) for column in self.columns()]
        return next(keys.index(key) for key in wanted if key in keys)

    @property
    def column(self) -> str:
        if (name := self.columns()[self.at()].name) is None:
            raise FitbenchError("That is not a column of the data.", "Move to one with ← and →.")
        return name

    def order(self) -> tuple[Indices, Indices] | None:
        """The place at each position, and the position of each place. The last order stays while a new one is made."""
        sorting = self.sorting
        column = next((c for c in self.columns() if sorting and (c.head, c.name) == sorting[:2]), None)
        if (
            column is None
            or sorting is None
            or (self._order and len(self._order[0]) != len(self.app.state.built.table))
        ):
            self._order = None
        if column is None or sorting is None:
            return None

        def work() -> tuple[Indices, Indices]:
            places = sort_order(column.values(), sorting[2])
            positions = np.empty_like(places)
            positions[places] = np.arange(len(places))
            return places, positions

        with suppress(Pending, Stopped):
            self._order = self.app.tasks.need(
                "sort", (column, sorting), work, len(self.app.state.built.table) <= AT_ONCE_ROWS
            )
            if self._to_top:
                self.app.place, self._to_top = int(self._order[0][0]), False
        return self._order

    def sort(self) -> None:
        column = self.columns()[self.at()]
        key = column.head, column.name
        turns = {(*key, True): (*key, False), (*key, False): None}
        self.sorting = turns.get(self.sorting, (*key, True)) if self.sorting else (*key, True)
        self._to_top = self.sorting is not None
        self.order()

    def move(self, down: int, right: int) -> None:
        order, columns = self.order(), self.columns()
        position = max(
            min(
                (int(order[1][self.app.place]) if order else self.app.place) + down, len(self.app.state.built.table) - 1
            ),
            0,
        )
        self.app.place = int(order[0][position]) if order else position
        column = columns[max(min(self.at() + right, len(columns) - 1), 0)]
        self.app.column = column.name or self.app.column
        self.own = None if column.name else (column.head, self.app.column)

    def find(self, text: str) -> None:
        """A column by its name; otherwise the next row that holds the text, or for which it is a true condition."""
        table, order, start = self.app.state.table, self.order(), self.app.place
        for name in table.dataset.columns:
            if name.casefold() == text.casefold():
                self.app.column, self.own = name, None
                return

        def work() -> tuple[int, str | None]:
            hits = find_rows(table, text)
            anywhere: Flags = np.logical_or.reduce([np.zeros(len(table), dtype=bool), *hits.values()])
            positions = np.flatnonzero(anywhere[order[0]] if order else anywhere)
            if not len(positions):
                raise FitbenchError(f"No cell holds {text}.")
            position = positions[
                np.searchsorted(positions, order[1][start] if order else start, "right") % len(positions)
            ]
            place = int(order[0][position] if order else position)
            return place, next(name for name, rows in hits.items() if rows[place])

        def go(found: tuple[int, str | None]) -> None:
            self.app.place, self.app.column, self.own = found[0], found[1] or self.app.column, None

        self.app.tasks.start("find", work, go, self.app.complain)

    def title(self) -> str:
        built = self.app.state.built
        table = built.table
        if built.partial:
            return f"Data: the first {len(table):,} rows, while the rest is read"
        sample = f" (a sample of {len(table):,})" * table.is_sample
        by = f", by {self.sorting[0].strip()} {'↓' if self.sorting[2] else '↑'}" if self.sorting and self._order else ""
        return f"Data: row {table.index[self.app.place] + 1:,} of {table.dataset.rows:,}{sample}{by}"

    def draw(self, width: int, height: int) -> list[Line]:
        columns, order, table = self.columns(), self.order(), self.app.state.built.table
        self.scroller.cursor = int(order[1][self.app.place]) if order else self.app.place
        places = [int(order[0][p]) if order else p for p in self.scroller.window(len(table), height - 1)]
        at, edited = (
            self.at(),
            {(step.row, step.column) for step in self.app.state.built.workspace.recipe if step.kind == "edit"},
        )
        lines: list[Line] = [pointed([], place == self.app.place, False) for place in (None, *places)]
        shown = self._in_view(columns, at, places, width - 2)
        for number, (texts, size) in shown.items():
            column = columns[number]
            head_style: Style = "marked" if number == at and self.focused else "dim"
            lines[0] += [(" ", ""), (pad(clip_middle(column.head, size), size, column.left), head_style), (" ", "")]
            for line, place, text in zip(lines[1:], places, texts, strict=True):
                style: Style = "bold" if place == self.app.place else "" if table.kept[place] else "dim"
                style = "cursor" if place == self.app.place and number == at and self.focused else style
                mark = "*" if (table.index[place] + 1, column.name) in edited else " "
                line += [(" ", ""), (pad(clip(text, size), size, column.left), style), (mark, "warn")]
        more = "→" * (max(shown) < len(columns) - 1)
        return [
            overlay(take(lines[0], width), width - 1, [(more or " ", "dim")]),
            *(take(line, width) for line in lines[1:]),
        ]

    def _in_view(
        self, columns: list[BrowserColumn], at: int, places: list[int], width: int
    ) -> dict[int, tuple[list[str], int]]:
        """Each column in view, with its cells and its width. Whole columns only: a cut number would mislead."""

        def measured(number: int) -> tuple[list[str], int]:
            texts = [columns[number].text(place) for place in places]
            return texts, min(max(columns[number].width, *map(cells, texts)), WIDEST)

        self.first = max(min(self.first, at if at >= PINNED else self.first, len(columns) - 1), PINNED, at - width // 3)
        while True:
            shown, used = {}, -1
            for number in (*range(PINNED), *range(self.first, len(columns))):
                found = measured(number)
                if (used := used + found[1] + 2) > width and number > self.first:
                    break
                shown[number] = found
            if at in shown:
                return shown
            self.first += max((at - self.first) // 2, 1)


def _either(first: Floats, second: Floats) -> Floats:
    return np.where(np.isnan(first), second, first)
