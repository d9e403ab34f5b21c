"""The user's choices, as frozen values that can be saved. Nothing here imports numpy: the app starts on these."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

ColumnType = Literal["number", "binary", "category", "date", "text", "id"]


@dataclass(frozen=True)
class Reading:
    """Overrules for the reader. Whatever is left as None is judged from the file."""

    separator: str | None = None  # one character, or "tab" or "space"
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    header: int | None = None  # the header's line, from 1; 0 for a file with no header
    missing: tuple[str, ...] = ()  # further marks for missing, in every column
    not_missing: tuple[str, ...] = ()  # usual marks that are real values here, such as NA for Namibia
    day_first: bool | None = None
    keep_case: bool = False
    sheet: str | None = None  # a name, or a position from 1
    types: tuple[tuple[str, ColumnType], ...] = ()
