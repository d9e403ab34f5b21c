"""A pane that shows a long table, with a cursor on one line."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...core.errors import FitbenchError
from ...core.results.table import Table
from ..render.lines import Line, restyled
from ..render.tables import TableLayout
from ..state.results import Results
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
        return self.scroller.window(count, height - (not self.heads_in_title))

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
        if self.scroller.count <= self.page + 1 + self.heads_in_title:
            return ""
        return f" {self.scroller.cursor + 1:,}/{self.scroller.count:,}"


class TablePane(ListPane):
    """A subclass gives `result`. Only the lines in view are made."""

    tight = False  # gaps are closed before a column is left out
    _layout: tuple[Table, int, TableLayout] | None = None

    def result(self) -> Table:
        raise NotImplementedError

    def labels(self) -> Sequence[str]:
        table = self.result()
        names = [column for column in table.columns if column.key and column.left]
        return (names or table.columns)[0].texts

    def draw(self, width: int, height: int) -> list[Line]:
        table = self.result()
        if self._layout is None or self._layout[:2] != (table, width):
            self._layout = (table, width, TableLayout(self._titled(table), width - 2, self.tight))
        layout = self._layout[2]
        shown = self.window(len(table), height)
        return self.with_cursor([layout.header, *map(layout.row, shown)], shown)

    def _titled(self, table: Table) -> Table:
        """The title may lie over the first column's head, which then keeps room for it."""
        if not self.heads_in_title:
            return table
        first, *rest = table.columns
        return replace(table, columns=[replace(first, head=" " * TITLE_CELLS), *rest])
