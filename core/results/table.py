"""A table of results. Its cells stay numbers; each column says how they are written."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from ..notes import figure
from . import numbers
from .characters import plain

if TYPE_CHECKING:
    import pandas as pd

Cell = float | str | None  # None does not apply and is left blank; NaN is unknown and reads NA
Tone = Literal["", "dim", "bold", "accent", "good", "bad", "warn", "marked"]
Kind = Literal[
    "name",  # text whose end matters, so it is shortened in the middle
    "text",
    "sentence",  # text that wraps in print, rather than being cut
    "count",
    "row",  # a row's number, which gets no comma
    "figure",  # `digits` significant digits
    "compact",  # 1.52M
    "signed",
    "ratio",  # a figure, with more digits near 1
    "decimals",  # `digits` decimal places
    "percent",
    "p",
    "exact p",
    "stars",  # of a p-value
]

_WRITERS: dict[Kind, Callable[[float, int], str]] = {
    "count": lambda value, _: f"{value:,.0f}",
    "row": lambda value, _: f"{value:.0f}",
    "figure": figure,
    "compact": lambda value, _: numbers.compact(value),
    "signed": numbers.signed,
    "ratio": numbers.ratio,
    "decimals": numbers.decimals,
    "percent": lambda value, _: numbers.rate(value),
    "p": lambda value, _: numbers.p_value(value),
    "exact p": lambda value, _: numbers.p_value(value, exact=True),
    "stars": lambda value, _: numbers.stars(value),
}


@dataclass(frozen=True, eq=False)
class TableColumn:
    key: str  # its name in a DataFrame, CSV or JSON; without one, it is only for the eye
    head: str
    cells: Sequence[Cell]
    _: KW_ONLY
    kind: Kind = "figure"
    digits: int = 4
    spare: int = 0  # where room is short, the highest are left out first; 0 always stays
    least: int | None = None  # it is shortened to this width before another column is left out
    joined: bool = False  # it is never parted from the column before it
    tone: Tone | Sequence[Tone] = ""  # of every cell, or of each
    written: Sequence[str] | None = None  # for cells that each have a form of their own, as dates

    @property
    def left(self) -> bool:
        return self.kind in ("name", "text", "sentence", "stars")

    @cached_property
    def texts(self) -> list[str]:
        if self.written is not None:
            return [plain(text) for text in self.written]
        return [self._write(cell) for cell in self.cells]

    @cached_property
    def tones(self) -> Sequence[Tone]:
        return [self.tone] * len(self.cells) if isinstance(self.tone, str) else self.tone

    def _write(self, cell: Cell) -> str:
        if cell is None or isinstance(cell, str):
            return plain(cell or "")
        return _WRITERS[self.kind](cell, self.digits)


@dataclass(frozen=True, eq=False)
class Table:
    columns: Sequence[TableColumn]
    title: str = ""
    footnotes: Sequence[str] = ()
    rules: Sequence[int] = ()  # rows that start a new part, and have a rule above them on paper

    def __len__(self) -> int:
        return len(self.columns[0].cells)

    def __getitem__(self, key: str) -> TableColumn:
        return {column.key: column for column in self.columns}[key]

    def without(self, *keys: str) -> Table:
        return replace(self, columns=[c for c in self.columns if c.key not in keys])

    def taking(self, rows: Sequence[int]) -> Table:
        columns = [
            replace(
                column,
                cells=[column.cells[row] for row in rows],
                tone=[column.tones[row] for row in rows],
                written=column.written and [column.written[row] for row in rows],
            )
            for column in self.columns
        ]
        return replace(self, columns=columns, rules=())

    def changed(self, key: str, **changes: Any) -> Table:
        """The same table, with some fields of one column replaced."""
        columns = [replace(c, **changes) if c.key == key else c for c in self.columns]
        return replace(self, columns=columns)

    def records(self) -> list[dict[str, Cell]]:
        keyed = [column for column in self.columns if column.key]
        return [{column.key: column.cells[row] for column in keyed} for row in range(len(self))]

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame({c.key: list(c.cells) for c in self.columns if c.key})


def known(value: float | None) -> float | None:
    """A cell that is blank, not NA, where there is no value."""
    return None if value is None or math.isnan(value) else value
