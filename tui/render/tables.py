"""Tables that fit a width: by closing gaps, shortening names and leaving out spare columns."""

from __future__ import annotations

from dataclasses import replace

from ...core.results.characters import narrowed
from ...core.results.table import Table, TableColumn
from .lines import Line, cells, clip, clip_middle, pad, plain, wrap

NARROWEST_NAME = 8


class TableLayout:
    """A table laid out for one width. Its lines are made on demand, so a long table costs little.

    A name runs on over the blank cells to its right, as a heading does. A `tight` table closes
    its gaps before it leaves a column out.
    """

    def __init__(self, table: Table, width: int, tight: bool = False) -> None:
        natural = dict(zip(table.columns, _natural_widths(table), strict=True))
        least = {column: min(size, column.least or size) for column, size in natural.items()}
        self.columns = _that_fit(least, width, 1 if tight else 2)
        roomy = sum((natural if tight else least)[column] + 2 for column in self.columns) - 2
        self.gap = 2 if roomy <= width else 1
        room = width - self.gap * (len(self.columns) - 1)
        floors = [least[column] for column in self.columns]
        widths = narrowed([natural[column] for column in self.columns], floors, room)
        floors = [NARROWEST_NAME if c.least and c.left else least[c] for c in self.columns]
        self.widths = narrowed(widths, floors, room)

    @property
    def header(self) -> Line:
        return self._line([(plain(column.head).rstrip(), "dim") for column in self.columns])

    def row(self, place: int) -> Line:
        return self._line([(column.texts[place], column.tones[place]) for column in self.columns])

    def _line(self, row: Line) -> Line:
        line: Line = []
        place = 0
        while place < len(row):
            column = self.columns[place]
            text, style = row[place]
            room = self.widths[place]
            place += 1
            while column.left and cells(text) > room and place < len(row) and not row[place][0]:
                room += self.gap + self.widths[place]
                place += 1
            text = (clip_middle if column.kind == "name" else clip)(text, room)
            line += [(" " * self.gap if line else "", ""), (pad(text, room, column.left), style)]
        return line


def table_lines(table: Table, width: int, tight: bool = False) -> list[Line]:
    """The header, then a line for each row."""
    layout = TableLayout(table, width, tight)
    return [layout.header, *map(layout.row, range(len(table)))]


def labelled_lines(table: Table, width: int) -> list[Line]:
    """A line for each row and no header: each figure follows its own name, as in `RMSE 1,234`."""

    def labelled(column: TableColumn) -> TableColumn:
        size = max(map(cells, column.texts), default=0)
        written = [f"{column.head} {text:>{size}}" for text in column.texts]
        return replace(column, head="", written=written) if column.head else column

    return table_lines(Table([labelled(column) for column in table.columns]), width)[1:]


def wrapped_lines(table: Table, width: int, header: bool = False) -> list[Line]:
    """With a last column of sentences that wrap rather than being cut."""
    *leading, last = table.columns
    if header:
        heads, *leads = table_lines(Table(leading), width * 3 // 5)
    else:
        leads = labelled_lines(Table(leading), width)
    lines: list[Line] = [heads] if header else []
    for place, lead in enumerate(leads):
        margin = sum(cells(text) for text, _ in lead) + 2
        first, *rest = wrap(last.texts[place], width - margin, last.tones[place])
        lines.append([*lead, ("  ", ""), *first])
        lines += [[(" " * margin, ""), *line] for line in rest]
    return lines


def natural_width(table: Table, gap: int = 2, most_spare: int | None = None) -> int:
    """The width at which nothing is shortened, counting columns up to that `spare`."""
    sizes = zip(table.columns, _natural_widths(table), strict=True)
    return sum(size + gap for c, size in sizes if most_spare is None or c.spare <= most_spare) - gap


def _natural_widths(table: Table) -> list[int]:
    """A heading, which has nothing in the next column, does not widen the column of names."""
    widths = []
    for column, after in zip(table.columns, [*table.columns[1:], None], strict=True):
        texts = column.texts
        if column.kind == "name" and after and any(after.texts):
            beside = zip(texts, after.texts, strict=True)
            texts = [text if other else text[: column.least] for text, other in beside]
        widths.append(max([cells(column.head), *map(cells, texts)]))
    return widths


def _that_fit(least: dict[TableColumn, int], width: int, gap: int) -> list[TableColumn]:
    """The columns to show, given their least widths. The most spare are left out first."""
    shown = list(least)
    while sum(least[column] + gap for column in shown) - gap > width:
        if not (highest := max(column.spare for column in shown)):
            break
        shown = [column for column in shown if column.spare != highest]
    return shown
