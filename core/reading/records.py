"""Cells written as CSV that no spreadsheet will run."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import repeat

import numpy as np

from ..table import Labels, Values

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_SIGNED_NUMBER = re.compile(
    r"[-+][$€£¥]? ?[.,]?\d[\d.,' \xa0\u202f]*(?:[eE][-+]?\d+)?[ \xa0]?[%$€£¥]?"
)
_WOULD_RUN = re.compile(rf"\0\s*+(?=[-=+@])(?!{_SIGNED_NUMBER.pattern}\s*\0)")
_NEEDS_QUOTES = re.compile(r'[",\r\n]')


def any_would_run(cells: Sequence[str]) -> bool:
    """Even once it is trimmed."""
    return bool(_WOULD_RUN.search("\0".join(["", *cells, ""])))


def csv_cell(text: str) -> str:
    """One cell, quoted if need be, with an apostrophe before text that would run as a formula."""
    if text.startswith(_FORMULA_STARTS) and not _SIGNED_NUMBER.fullmatch(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def records_of(columns: Sequence[Values | None]) -> list[bytes]:
    """Rows from columns of text, of which at least one is there."""
    cells = [_cells(column) if isinstance(column, Labels) else repeat(b"") for column in columns]
    return list(map(b",".join, zip(*cells, strict=False)))


def _cells(column: Labels) -> list[bytes]:
    spelled = [*(csv_cell(level.strip()).encode() for level in column.levels), b""]
    cells: list[bytes] = np.array(spelled, dtype=object)[column.codes].tolist()
    return cells
