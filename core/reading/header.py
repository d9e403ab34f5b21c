"""Finds the header among the first rows, and where the data start below it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, takewhile

from .dialect import Row, usual_width, without_comments
from .shapes import Shape, is_value, shapes_of

_SAMPLE_CELLS = 2000
_UNIT = re.compile(r"[(\[].*[)\]]|[kcm]?[gm]|m?[sl]|[%$€£]|°.?|USD|EUR|years|days|units?")
_RULE = re.compile(r":?[-=+]{3,}:?")


@dataclass(frozen=True)
class Top:
    """The first rows of a file, and what the later of them show about its columns."""

    rows: Sequence[Row]

    @cached_property
    def width(self) -> int:
        return usual_width(self.rows)

    @cached_property
    def body(self) -> list[Row]:
        even = [row for row in without_comments(self.rows) if len(row.cells) == self.width]
        return even[len(even) // 2 :][: max(4, _SAMPLE_CELLS // self.width)]

    @cached_property
    def shapes(self) -> list[list[Shape]]:
        """Of each column's filled cells."""
        return [
            shapes_of(list(filter(None, cells)))
            for cells in zip(*(row.cells for row in self.body), strict=True)
        ]

    @cached_property
    def used(self) -> list[int]:
        return [place for place, shapes in enumerate(self.shapes) if shapes]

    @cached_property
    def valued(self) -> dict[int, type]:
        """The columns of numbers or dates, and which of the two each has."""
        found = {}
        for place, shapes in enumerate(self.shapes):
            values = [shape for shape in shapes if is_value(shape)]
            if values and 2 * len(values) >= len(shapes) - shapes.count("mark"):
                found[place] = type(values[-1])
        return found

    def words(self, row: Row) -> list[str]:
        """The row's cells that do not belong in the columns of numbers or dates where they stand."""
        cells = [""] * self.lacks_first_name(row) + row.cells
        shapes = shapes_of(cells)
        return [
            cells[place]
            for place, kind in self.valued.items()
            if place < len(cells)
            and cells[place]
            and type(shapes[place]) is not kind
            and shapes[place] != "mark"
        ]

    def lacks_first_name(self, row: Row) -> bool:
        return len(row.cells) == self.width - 1 == self.used[-1]

    def fits(self, row: Row) -> bool:
        return len(row.cells) >= self.used[-1] and not any(row.cells[self.width :])

    def is_data(self, row: Row) -> bool:
        if len(row.cells) != self.width or 2 * len(row.filled) <= len(self.used):
            return False
        if (
            self.valued.keys() == {0} and not row.cells[0]
        ):  # the blank name of row numbers, in a table of text
            return False
        return (
            not row.comment
            and 2 * len(self.words(row)) < len(self.valued)
            and not self._names_by_number(row)
        )

    def _names_by_number(self, row: Row) -> bool:
        """Columns called 0, 1, 2 or 2019, 2020."""
        cells = [
            row.cells[place]
            for place in self.valued
            if re.fullmatch("[0-9]{1,4}", row.cells[place])
        ]
        numbers = list(map(int, cells))
        counting = (
            len(numbers) > 1
            and numbers == list(range(len(numbers)))
            and len(numbers) == len(row.filled)
        )
        years = len(numbers) > 1 and all(1800 < a < b < 2200 for a, b in pairwise(numbers))
        below = [
            other.cells[place] for other in self.body for place in self.valued if other is not row
        ]
        return (counting or years) and sum(
            bool(re.fullmatch(r"(19|20)\d\d", c)) for c in below
        ) < len(below) / 2


def find_header(top: Top) -> Row | None:
    if not top.valued:
        return _header_of_text(top)
    above = list(takewhile(lambda row: not top.is_data(row), top.rows))
    above = above if len(above) < len(top.rows) else above[:1]
    named = [
        row
        for row in above
        if len(row.filled) > 1 or (len(row.cells) == top.width and len(top.used) <= 2)
    ]
    named = [row for row in named if not _is_rule(row) and (top.fits(row) or not row.comment)]
    header = max(named, key=lambda row: _merit(top, row), default=None)
    if header is None and top.rows[0] in top.body[:1] and top.words(top.rows[0]):
        return top.rows[0]
    return header or _header_with_numbers(top, len(above))


def _merit(top: Top, row: Row) -> tuple[int, ...]:
    """Among equals the first wins: a row of units comes below the names, and group names above them repeat."""
    words, full = top.words(row), len(row.cells) == top.width
    wordy = (full or top.lacks_first_name(row)) and 2 * len(words) >= len(top.valued)
    levels = {cell for other in top.body if other.cells != row.cells for cell in other.cells}
    like_data = any(map(is_value, shapes_of(row.filled))) or not levels.isdisjoint(words)
    distinct = len(set(row.filled))
    essentials = (
        top.fits(row),
        wordy,
        not row.comment,
        not like_data,
        min(distinct, len(top.used) - 1),
        bool(words),
    )
    return *essentials, row.gaps, len(words), full, distinct


def _header_with_numbers(top: Top, place: int) -> Row | None:
    """Names such as `name, 1, 2, 3` pass for data, but a word over a column of numbers gives them away."""
    row = top.rows[min(place, len(top.rows) - 1)]
    if top.words(row):
        return row
    if place and top.rows[place - 1].comment:  # as numpy writes it: "# x y z"
        above = top.rows[place - 1]
        if len(names := " ".join(above.cells).lstrip("#").split()) == top.width:
            return replace(above, cells=names)
    return None


def _header_of_text(top: Top) -> Row:
    first_whole = next(row for row in top.rows if len(row.cells) == top.width)
    for row in top.rows:
        details = row.gaps < first_whole.gaps or (row.comment and len(row.cells) != top.width)
        if (
            not details
            and len(row.filled) >= min(2, len(top.used))
            and 2 * len(row.filled) > len(top.used)
        ):
            return row
    return top.rows[0]


def has_row_names(top: Top, header: Row, separator: str) -> bool:
    """R leaves their header out. An unquoted 1,234 in every row also makes the header seem short, but is an error."""
    below = [row for row in top.rows if row.line > header.line]
    labels = [row.cells[0] for row in below if len(row.cells) == top.width]
    if not top.lacks_first_name(header) or not len(set(labels)) == len(labels) >= len(below) - 2:
        return False
    counting = all(map(str.isdigit, labels)) and labels == sorted(
        labels, key=lambda label: (len(label), label)
    )
    return separator != "," or counting or 0 not in top.valued


def _is_rule(row: Row) -> bool:
    return all(map(_RULE.fullmatch, row.filled))


def subheadings(top: Top, header: Row) -> list[Row]:
    """Rows of units, descriptions or dashes between the header and the data."""

    def is_subheading(row: Row) -> bool:
        if _is_rule(row):
            return len(row.filled) in (1, len(header.filled))
        words = top.words(row)
        if (
            len(row.cells) != top.width
            or any(map(is_value, shapes_of(row.cells)))
            or row in top.body
        ):
            return False
        again = {cell for other in top.body for cell in other.cells}
        telling = len(words) > 1 or any(map(_UNIT.fullmatch, words)) or set(row.filled) == {"-"}
        return telling and again.isdisjoint([cell for cell in row.filled if cell != "-"] or "-")

    return list(takewhile(is_subheading, [row for row in top.rows if row.line > header.line][:2]))
