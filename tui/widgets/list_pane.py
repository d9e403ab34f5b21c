"""A pane that shows a long table, with a cursor on one line."""

from __future__ import annotations

from collections.abc import Sequence

from ...core.errors import FitbenchError
from ...core.results.table import Table
from ..render.lines import Line, restyled
from ..state.results import Results
from .fitted_table import FittedTable
from .pane import Pane, inset

TITLE_CELLS = 15


class Scroller:
    """A cursor in a list that is longer than the screen."""

    def __init__(self) -> None:
        self.cursor = 0
        self.top = 0
        self.count = 0

    def move(self, down: int) -> None:
        self.cursor = max(min(self.cursor + down, self.count - 1), 0)

    def window(self, count: int, height: int) -> range:
        """It scrolls by a page, so that most moves repaint only two lines."""
        self.count = count
        height = max(height, 1)
        self.move(0)
        if not self.top - height <= self.cursor < self.top + 2 * height:
            self.top = self.cursor - height // 2
        elif self.cursor >= self.top + height:
            self.top = self.cursor
        elif self.cursor < self.top:
            self.top = self.cursor - height + 1
        self.top = max(min(self.top, count - height), 0)
        return range(self.top, min(self.top + height, count))


def pointed(line: Line, chosen: bool, lit: bool) -> Line:
    """A list's line behind its margin. The mark shows the cursor without colour."""
    if chosen and lit:
        return [(">", "marked"), *restyled(line, "cursor")]
    return [(">" if chosen else " ", ""), *line]


class ListPane(Pane):
    marks_when_inactive = True

    def __init__(
        self, results: Results, *, id: str | None = None, classes: str | None = None
    ) -> None:
        super().__init__(results, id=id, classes=classes)
        self.scroller = Scroller()
        self.scrolls = False  # not all of the list is in view

    def labels(self) -> Sequence[str]:
        """One for each line: what Find looks in."""
        raise NotImplementedError

    @property
    def cursor(self) -> int:
        count = len(self.labels())
        if not count:
            raise FitbenchError("There is nothing here.")
        return min(self.scroller.cursor, count - 1)

    def move(self, down: int, right: int) -> None:
        self.scroller.count = len(self.labels())
        self.scroller.move(down)

    def pick(self, x: int, y: int) -> None:
        line = self.scroller.top + y - 1
        if y > 0 and line < self.scroller.count:
            self.move(line - self.cursor, 0)

    def find(self, text: str) -> None:
        labels = [label.casefold() for label in self.labels()]
        start = self.cursor + 1
        order = [*range(start, len(labels)), *range(start)]
        exact = [line for line in order if labels[line] == text.casefold()]
        found = exact or [line for line in order if text.casefold() in labels[line]]
        if not found:
            raise FitbenchError(f"Nothing here holds {text}.")
        self.move(found[0] - self.cursor, 0)

    def window(self, count: int, height: int) -> range:
        shown = self.scroller.window(count, height - (not self.heads_in_title))
        self.scrolls = len(shown) < count
        return shown

    def with_cursor(self, page: Sequence[Line], shown: range) -> list[Line]:
        """`page` is a header, and a line for each of `shown`."""
        marking = self.active or self.marks_when_inactive
        rows = [
            pointed(line, marking and number == self.scroller.cursor, self.active)
            for number, line in zip(shown, page[1:], strict=True)
        ]
        return [*inset(page[:1]), *rows]

    def position(self) -> str:
        """For the title, where not all of the list is in view."""
        if not self.scrolls:
            return ""
        return f" {self.scroller.cursor + 1:,}/{self.scroller.count:,}"


class TablePane(ListPane):
    """A subclass gives `result`. Only the lines in view are made."""

    tight = False  # gaps are closed before a column is left out
    whole_names = False  # a name that the first column would cut gets a line of its own

    def __init__(
        self, results: Results, *, id: str | None = None, classes: str | None = None
    ) -> None:
        super().__init__(results, id=id, classes=classes)
        self._fitted: FittedTable | None = None
        self._first_line = 0

    def result(self) -> Table:
        raise NotImplementedError

    def labels(self) -> Sequence[str]:
        table = self.result()
        names = [column for column in table.columns if column.key and column.left]
        return (names or table.columns)[0].texts

    def draw(self, width: int, height: int) -> list[Line]:
        table = self.result()
        fitted = self._fitted
        if fitted is None or (fitted.table, fitted.width) != (table, width - 2):
            fitted = FittedTable(
                table,
                width - 2,
                tight=self.tight,
                whole_names=self.whole_names,
                title_cells=TITLE_CELLS if self.heads_in_title else 0,
            )
            self._fitted = fitted
        shown = self._lines_in_view(fitted, height - (not self.heads_in_title))
        marking = self.active or self.marks_when_inactive
        chosen = fitted.lines_of(self.scroller.cursor) if marking else range(0)
        lines = inset([fitted.header])
        for number in shown:
            margin, *line = pointed(fitted.line(number), number in chosen, self.active)
            lines.append([margin if number == chosen.start else (" ", ""), *line])
        return lines

    def _lines_in_view(self, fitted: FittedTable, room: int) -> range:
        """The scroller counts rows, and some of those may take two lines."""
        scroller = self.scroller
        count = len(fitted.rows)
        self.scrolls = count > room
        if count == len(fitted.table):
            shown = scroller.window(count, room)
        else:
            scroller.count = len(fitted.table)
            scroller.move(0)
            own = fitted.lines_of(scroller.cursor)
            top = self._first_line
            if own.start < top:
                top = own.stop - room
            elif own.stop > top + room:
                top = own.start
            top = max(min(top, count - room), 0)
            shown = range(top, min(top + room, count))
        self._first_line = shown.start
        return shown

    def pick(self, x: int, y: int) -> None:
        line = self._first_line + y - 1
        if y > 0 and self._fitted and line < len(self._fitted.rows):
            self.move(self._fitted.rows[line] - self.cursor, 0)
