"""What the first rows of a table show about its columns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ..types.numbers import NumberShape
from ..types.shapes import CellShape, is_value, shapes_of
from ..types.traits import Trait
from .dialect import Row, usual_width, without_comments

_SAMPLE_CELLS = 2000


@dataclass(frozen=True)
class Top:
    rows: Sequence[Row]

    @cached_property
    def width(self) -> int:
        return usual_width(self.rows)

    @cached_property
    def even(self) -> list[Row]:
        return [row for row in without_comments(self.rows) if len(row.cells) == self.width]

    @cached_property
    def body(self) -> list[Row]:
        """Rows that are far enough down to be data."""
        return self.even[len(self.even) // 2 :][: max(4, _SAMPLE_CELLS // self.width)]

    @cached_property
    def columns(self) -> list[list[str]]:
        """The body's filled cells."""
        columns = zip(*(row.cells for row in self.body), strict=True)
        return [list(filter(None, cells)) for cells in columns]

    @cached_property
    def shapes(self) -> list[list[CellShape]]:
        return list(map(shapes_of, self.columns))

    @cached_property
    def used(self) -> list[int]:
        return [place for place, cells in enumerate(self.columns) if cells]

    @cached_property
    def valued(self) -> dict[int, type]:
        """The columns of numbers, dates or times, with their kind of shape."""
        found = {}
        for place, shapes in enumerate(self.shapes):
            values = list(filter(is_value, shapes))
            if values and 2 * len(values) >= len(shapes) - shapes.count(Trait.MARK):
                found[place] = type(values[-1])
        return found

    @cached_property
    def decimal_marks(self) -> set[str]:
        """Those that some number shows beyond doubt."""
        shapes = {shape for place in self.valued for shape in self.shapes[place]}
        return {shape.marks for shape in shapes if isinstance(shape, NumberShape)} - {".,"}

    def words(self, row: Row) -> list[str]:
        """The row's cells that do not belong in the columns of values where they stand."""
        cells = enumerate(zip(row.cells, row.shapes, strict=True), self.lacks_first_name(row))
        return [
            cell
            for place, (cell, shape) in cells
            if cell
            and shape not in (Trait.MARK, Trait.INFINITE)
            and not isinstance(shape, self.valued.get(place, object))
        ]

    def misfits(self, row: Row) -> int:
        """How many cells are words among values, or new among a column's few levels."""
        new_levels = sum(
            place not in self.valued and 3 * len(set(cells)) < len(cells) and cell not in cells
            for place, (cell, cells) in enumerate(zip(row.cells, self.columns, strict=False))
            if cell
        )
        return len(self.words(row)) + new_levels

    def lacks_first_name(self, row: Row) -> bool:
        return len(row.cells) == self.width - 1 == self.used[-1]

    def fits(self, row: Row) -> bool:
        return len(row.cells) >= self.used[-1] and not any(row.cells[self.width :])

    def is_data(self, row: Row) -> bool:
        if len(row.cells) != self.width or 2 * len(row.filled) <= len(self.used):
            return False
        if self.valued.keys() == {0} and not row.cells[0]:
            return False  # the blank name of row numbers, in a table of text
        return not row.comment and 2 * len(self.words(row)) < len(self.valued)
