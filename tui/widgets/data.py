"""The data browser. Only the rows in view are formatted, so a million scroll like a hundred."""

from __future__ import annotations

from contextlib import suppress

from ...core.errors import FitbenchError
from ..render.lines import Line, Style, cells, clip, clip_middle, pad, take
from ..state.results import Results
from ..state.row_order import RowOrder
from ..state.tasks import Pending, Stopped
from .data_columns import WIDEST, BrowserColumn, browser_columns
from .list_pane import Scroller, pointed
from .pane import OnColumn, OnRow

PINNED = 2  # the row number and the partition never scroll away
LEAST_TEXT_CELLS = 12


class DataPane(OnRow, OnColumn):
    heading = "Data"
    about = (
        "Every row, with its partition, prediction and residual. A · is sealed until T opens the "
        "test set. Until there is a response, all of a test row is sealed."
    )

    def __init__(self, results: Results, *, classes: str | None = None) -> None:
        super().__init__(results, classes=classes)
        self.scroller = Scroller()
        self.sorted_by: tuple[str, str | None] | None = None
        self.descending = True
        self._first = PINNED  # of the scrolling columns in view
        self._widths: dict[int, int] = {}  # of the columns in view
        self._order = RowOrder(0)
        self._to_top = False
        # The cursor may be on a column of the browser's own, such as the residual, for as long as
        # the shared cursor stays on this column of the data.
        self._own: dict[str, str] = {}

    def columns(self) -> list[BrowserColumn]:
        results = self.results
        table = results.table
        fit = results.fit_if_any
        cv = None
        with suppress(Pending, FitbenchError):
            cv = results.cv() if results.shown_set == "cv" else None
        key = (table, fit and fit.estimated, cv)
        return self.need(key, lambda: browser_columns(table, fit, cv, results.built.partial))

    def _column_number(self) -> int:
        keys = [column.key for column in self.columns()]
        name = self.results.cursor.column
        own = (self._own.get(name, ""), None)
        return keys.index(own if own in keys else (name, name))

    @property
    def column(self) -> str:
        name = self.columns()[self._column_number()].name
        if name is None:
            raise FitbenchError("That is not a column of the data.", "Move to one with ← and →.")
        return name

    def order(self) -> RowOrder:
        """The last order stays while a new one is made."""
        results = self.results
        count = len(results.built.table)
        descending = self.descending
        column = next((column for column in self.columns() if column.key == self.sorted_by), None)
        if column is None or self._order.count != count:
            self._order = RowOrder(count)
        if column is not None:
            with suppress(Pending, Stopped):
                self._order = results.tasks.need(
                    "sort",
                    (column, descending),
                    lambda: RowOrder.by(column.values(), descending),
                    results.is_small,
                )
                if self._to_top:
                    results.cursor.place = self._order.place(0)
                    self._to_top = False
        return self._order

    def sort(self) -> None:
        """Down, then up, then not at all."""
        key = self.columns()[self._column_number()].key
        again = key == self.sorted_by
        self.sorted_by = None if again and not self.descending else key
        self.descending = not again
        self._to_top = self.sorted_by is not None
        self.order()

    def move(self, down: int, right: int) -> None:
        order = self.order()
        columns = self.columns()
        cursor = self.results.cursor
        cursor.place = order.place(order.position(cursor.place) + down)
        column = columns[max(min(self._column_number() + right, len(columns) - 1), 0)]
        cursor.column = column.name or cursor.column
        self._own = {} if column.name else {cursor.column: column.head}

    def pick(self, x: int, y: int) -> None:
        if y < 0:
            return
        edge = 1
        for number, width in self._widths.items():
            edge += width + 2
            if x < edge:
                self.move(0, number - self._column_number())
                break
        if y > 0:
            self.results.cursor.place = self.order().place(self.scroller.top + y - 1)

    def find(self, text: str) -> None:
        """A column by its name, or else the next row that holds the text or meets the condition.

        If no row does, it is the next column whose name holds the text.
        """
        table = self.results.table
        order = self.order()
        cursor = self.results.cursor
        start = cursor.place

        def go(found: tuple[int, str]) -> None:
            cursor.place, cursor.column = found
            self._own = {}

        def fail(error: FitbenchError) -> None:
            if isinstance(error, Stopped) or not alike:
                raise error
            following = alike.index(cursor.column) + 1 if cursor.column in alike else 0
            go((start, alike[following % len(alike)]))

        alike = [name for name in table.dataset.columns if text.casefold() in name.casefold()]
        if named := [name for name in alike if name.casefold() == text.casefold()]:
            go((start, named[0]))
        else:
            self.results.tasks.start(
                "find", lambda: order.next_holding(table, text, start), go, fail
            )

    def title(self) -> str:
        table = self.results.built.table
        if self.results.built.partial:
            return f"Data: the first {len(table):,} rows, while the rest is read"
        title = (
            f"Data: row {table.index[self.results.cursor.place] + 1:,} of {table.dataset.rows:,}"
        )
        if table.is_sample:
            title += f" (a sample of {len(table):,})"
        if self.sorted_by and self._order.places is not None:
            title += f", by {self.sorted_by[0].strip()} {'↓' if self.descending else '↑'}"
        return title

    def draw(self, width: int, height: int) -> list[Line]:
        columns = self.columns()
        order = self.order()
        current = self._column_number()
        here = self.results.cursor.place
        self.scroller.cursor = order.position(here)
        places = [order.place(line) for line in self.scroller.window(order.count, height - 1)]
        lines = [pointed([], place == here, False) for place in (None, *places)]
        self._widths = self._widths_in_view(columns, current, places, width - 2)
        for number, size in self._widths.items():
            parts = self._cells(columns[number], size, places, number == current and self.active)
            for line, part in zip(lines, parts, strict=True):
                line += part
        more: Line = [("→" if max(self._widths) < len(columns) - 1 else " ", "dim")]
        return [[*take(lines[0], width - 1), *more], *(take(line, width) for line in lines[1:])]

    def _cells(self, column: BrowserColumn, size: int, places: list[int], lit: bool) -> list[Line]:
        """One column's part of each line. A corrected cell has a star."""
        built = self.results.built
        kept = self.results.table.kept
        edited = {
            step.row
            for step in built.workspace.recipe
            if (step.kind, step.column) == ("edit", column.name)
        }
        head = pad(clip_middle(column.head, size), size, column.left)
        parts: list[Line] = [[(" ", ""), (head, "marked" if lit else "dim"), (" ", "")]]
        for place in places:
            style: Style = "" if kept[place] else "dim"
            if place == self.results.cursor.place:
                style = "cursor" if lit else "bold"
            text = pad(clip(column.text(place), size), size, column.left)
            star = "*" if built.table.index[place] + 1 in edited else " "
            parts.append([(" ", ""), (text, style), (star, "warn")])
        return parts

    def _widths_in_view(
        self, columns: list[BrowserColumn], current: int, places: list[int], width: int
    ) -> dict[int, int]:
        """By the column's number. Only text is cut to fill the line: a cut number would mislead."""
        if current >= PINNED:
            self._first = max(min(self._first, current), current - width // 3)
        self._first = max(min(self._first, len(columns) - 1), PINNED)
        while True:
            shown = {}
            used = -1
            for number in (*range(PINNED), *range(self._first, len(columns))):
                column = columns[number]
                widest = max([column.width, *(cells(column.text(place)) for place in places)])
                size = min(widest, WIDEST)
                used += size + 2
                if used > width and number > self._first:
                    room = size - (used - width)
                    if column.left and room >= LEAST_TEXT_CELLS and number != current:
                        shown[number] = room
                    break
                shown[number] = size
            if current in shown:
                return shown
            self._first += max((current - self._first) // 2, 1)
