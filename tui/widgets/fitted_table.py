"""A table as the lines of a pane, in which a long name may have a line of its own."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from dataclasses import replace

from ...core.results.table import Table
from ..render.lines import Line, cells, clip_middle, overlay, pad, unstyled, wrap
from ..render.tables import TableLayout


class FittedTable:
    def __init__(
        self, table: Table, width: int, *, tight: bool, whole_names: bool, title_cells: int
    ) -> None:
        """`title_cells` keeps room for a title that lies over the first column's head."""
        self.table = table
        self.width = width
        names, *rest = table.columns
        headed = replace(names, head=" " * title_cells) if title_cells else names
        self._layout = TableLayout(replace(table, columns=[headed, *rest]), width, tight)
        self._names = names
        self._name_cells = self._layout.widths[0]
        self.header = (
            self._without_name(self._layout.header) if title_cells else self._layout.header
        )
        self.rows: list[int] = []  # of the table, for each line
        for row in range(len(table)):
            self.rows += [row, row] if whole_names and self._is_cut(row) else [row]

    def _is_cut(self, row: int) -> bool:
        name = self._names.texts[row]
        if cells(name) <= self._name_cells:
            return False
        return not "".join(text for text, _ in self._layout.row(row)).startswith(name)

    def _without_name(self, line: Line) -> Line:
        """A name may have run on past its column, so it is found as the first text."""
        name = next(text for text, _ in line if text)
        return overlay(line, 0, [(" " * cells(name), "")])

    def lines_of(self, row: int) -> range:
        return range(bisect_left(self.rows, row), bisect_right(self.rows, row))

    def line(self, number: int) -> Line:
        row = self.rows[number]
        own = self.lines_of(row)
        if len(own) == 1:
            return self._layout.row(row)
        name = self._names.texts[row]
        tone = self._names.tones[row]
        if not any(column.texts[row] for column in self._layout.columns[1:]):  # a heading
            first, *rest = (unstyled(line) for line in wrap(name, self.width, indent=4))
            name = "    " + " ".join(map(str.strip, rest)) if number > own.start else first
        elif number > own.start:
            return self._without_name(self._layout.row(row))
        return [(pad(clip_middle(name, self.width), self.width), tone)]
