"""The data browser. Only the rows in view are ever formatted, so a million scroll like a hundred."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

from ...core.errors import FitbenchError
from ..render.lines import Line, Style, cells, clip, clip_middle, pad, take
from ..state.tasks import Pending, Stopped
from .chart import AT_ONCE_ROWS
from .data_columns import WIDEST, BrowserColumn, browser_columns
from .data_order import Order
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
        self.first = PINNED  # of the scrolling columns in view
        self.sorted_by: tuple[str, str | None] | None = None
        self.descending = True
        self._order = Order(0)
        self._to_top = False
        # The cursor may be on a column of the browser's own, such as the residual, until the app's column changes.
        self._own: dict[str, str] = {}

    def columns(self) -> list[BrowserColumn]:
        state, results, cv = self.app.state, self.app.results, None
        table, fit, partial = state.table, state.fit, state.built.partial
        with suppress(Pending, FitbenchError):
            cv = results.cv() if results.shown_set == "cv" else None
        key = table, fit and fit.estimated, cv
        return self.app.tasks.now("columns", key, lambda: browser_columns(table, fit, cv, partial))

    def at(self) -> int:
        keys, name = [column.key for column in self.columns()], self.app.column
        own = self._own.get(name, ""), None
        return keys.index(own if own in keys else (name, name))

    @property
    def column(self) -> str:
        if (name := self.columns()[self.at()].name) is None:
            raise FitbenchError("That is not a column of the data.", "Move to one with ← and →.")
        return name

    def order(self) -> Order:
        """The last order stays while a new one is made."""
        count, descending = len(self.app.state.built.table), self.descending
        column = next((column for column in self.columns() if column.key == self.sorted_by), None)
        if column is None or self._order.count != count:
            self._order = Order(count)
        if column is not None:
            with suppress(Pending, Stopped):
                key, quick = (column, descending), count <= AT_ONCE_ROWS
                self._order = self.app.tasks.need(
                    "sort", key, lambda: Order.by(column.values(), descending), quick
                )
                if self._to_top:
                    self.app.place, self._to_top = self._order.place(0), False
        return self._order

    def sort(self) -> None:
        key = self.columns()[self.at()].key
        again = key == self.sorted_by
        self.sorted_by = None if again and not self.descending else key
        self.descending, self._to_top = not again, self.sorted_by is not None
        self.order()

    def move(self, down: int, right: int) -> None:
        order, columns = self.order(), self.columns()
        self.app.place = order.place(order.position(self.app.place) + down)
        column = columns[max(min(self.at() + right, len(columns) - 1), 0)]
        self.app.column = column.name or self.app.column
        self._own = {} if column.name else {self.app.column: column.head}

    def find(self, text: str) -> None:
        """A column by its name; otherwise the next row that holds the text, or for which it is a true condition."""
        table, order, start = self.app.state.table, self.order(), self.app.place

        def go(found: tuple[int, str]) -> None:
            (self.app.place, self.app.column), self._own = found, {}

        if named := [name for name in table.dataset.columns if name.casefold() == text.casefold()]:
            go((start, named[0]))
        else:
            self.app.tasks.start(
                "find", lambda: order.next_holding(table, text, start), go, self.app.complain
            )

    def title(self) -> str:
        table = self.app.state.built.table
        if self.app.state.built.partial:
            return f"Data: the first {len(table):,} rows, while the rest is read"
        title = f"Data: row {table.index[self.app.place] + 1:,} of {table.dataset.rows:,}"
        if table.is_sample:
            title += f" (a sample of {len(table):,})"
        if self.sorted_by and self._order.places is not None:
            title += f", by {self.sorted_by[0].strip()} {'↓' if self.descending else '↑'}"
        return title

    def draw(self, width: int, height: int) -> list[Line]:
        columns, order, at = self.columns(), self.order(), self.at()
        self.scroller.cursor = order.position(self.app.place)
        places = [
            order.place(position) for position in self.scroller.window(order.count, height - 1)
        ]
        lines = [pointed([], place == self.app.place, False) for place in (None, *places)]
        shown = self._in_view(columns, at, places, width - 2)
        for number, size in shown.items():
            for line, part in zip(
                lines, self._cells(columns[number], size, places, number == at), strict=True
            ):
                line += part
        more: Line = [("→" if max(shown) < len(columns) - 1 else " ", "dim")]
        return [[*take(lines[0], width - 1), *more], *(take(line, width) for line in lines[1:])]

    def _cells(
        self, column: BrowserColumn, size: int, places: list[int], current: bool
    ) -> list[Line]:
        """One column's part of each line. A corrected cell has a star."""
        built, kept, lit = self.app.state.built, self.app.state.table.kept, current and self.focused
        edited = {
            step.row
            for step in built.workspace.recipe
            if (step.kind, step.column) == ("edit", column.name)
        }
        head = pad(clip_middle(column.head, size), size, column.left)
        parts: list[Line] = [[(" ", ""), (head, "marked" if lit else "dim"), (" ", "")]]
        for place in places:
            style: Style = "" if kept[place] else "dim"
            if place == self.app.place:
                style = "cursor" if lit else "bold"
            star = "*" if built.table.index[place] + 1 in edited else " "
            parts.append(
                [
                    (" ", ""),
                    (pad(clip(column.text(place), size), size, column.left), style),
                    (star, "warn"),
                ]
            )
        return parts

    def _in_view(
        self, columns: list[BrowserColumn], at: int, places: list[int], width: int
    ) -> dict[int, int]:
        """The width of each column in view. Whole columns only: a cut number would mislead."""
        if at >= PINNED:
            self.first = max(min(self.first, at), at - width // 3)
        self.first = max(min(self.first, len(columns) - 1), PINNED)
        while True:
            shown, used = {}, -1
            for number in (*range(PINNED), *range(self.first, len(columns))):
                column = columns[number]
                size = min(
                    max([column.width, *(cells(column.text(place)) for place in places)]), WIDEST
                )
                if (used := used + size + 2) > width and number > self.first:
                    break
                shown[number] = size
            if at in shown:
                return shown
            self.first += max((at - self.first) // 2, 1)
