"""Checked rows of delimited text as columns, through pandas' C reader."""

from __future__ import annotations

import io
from codecs import BOM_UTF8
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..table import Labels, Values
from .chunks import as_labels, as_shared_labels

# Marks that pandas is told of, so that one of them does not send a whole column the slow way, as text.
QUICK_MARKS = (
    "?",
    ".",
    "..",
    "-",
    "N/A",
    "n/a",
    "NaN",
    "nan",
    "NULL",
    "null",
    "#N/A",
    "#DIV/0!",
    "\\N",
)


@dataclass(frozen=True)
class Layout:
    name: str
    separator: str
    width: int
    fewest: int  # cells in a row; fewer than `width` if the last columns have no names
    most: int  # more than `width` if rows end in spare separators
    header: bytes
    decimal: str
    blanks: tuple[str, ...]  # cells that are missing in any column
    starts_with_value: bool  # the first column has numbers or dates
    literal: bool
    padded: bool = False  # spaces may follow a separator

    @property
    def repeats(self) -> tuple[bytes, ...]:
        """Of the header. Files that were joined end to end keep their byte order marks."""
        return (
            (self.header, BOM_UTF8 + self.header)[: 1 if self.literal else 2] if self.header else ()
        )

    def is_comment(self, record: bytes, count: int) -> bool:
        if record.startswith((b"# ", b"## ")):
            return count != self.width or self.starts_with_value
        return record.startswith(b"#") and count == 1 < self.width


def first_parse(
    data: bytes, layout: Layout, textual: Collection[int]
) -> tuple[dict[int, Values], dict[int, Labels]]:
    """Every column; and, for columns of numbers and marks for missing, those marks."""
    columns = _columns(data, layout, range(layout.width), textual, layout.blanks)
    failed = [
        place
        for place, column in columns.items()
        if place not in textual and not _is_numeric(column)
    ]
    marks = {}
    for place, column in _columns(data, layout, failed, (), layout.blanks + QUICK_MARKS).items():
        if _is_numeric(column):
            gaps = column.isna().to_numpy()
            found, codes = as_labels(columns[place][gaps]), np.full(len(gaps), -1, np.int32)
            codes[gaps] = found.codes
            columns[place], marks[place] = column, Labels(codes, found.levels)
    # pandas has its own ideas of truth values and of huge integers, so the rest are read again as typed.
    rest = [place for place in failed if place not in marks]
    return _values(columns | _columns(data, layout, rest, rest, layout.blanks)), marks


def parse(
    data: bytes,
    layout: Layout,
    places: Collection[int],
    textual: Collection[int],
    missing: tuple[str, ...],
) -> dict[int, Values]:
    """For columns that are known to be plain numbers, unless they are `textual`."""
    return _values(_columns(data, layout, places, textual, missing))


def _columns(
    data: bytes,
    layout: Layout,
    places: Collection[int],
    textual: Collection[int],
    missing: tuple[str, ...],
) -> dict[int, pd.Series]:
    if not data or not places:
        return {
            place: pd.Series([], dtype=object if place in textual else float) for place in places
        }
    frame = pd.read_csv(
        io.BytesIO(data), sep=layout.separator, decimal=layout.decimal, skipinitialspace=layout.padded,
        header=None, names=range(layout.width), usecols=sorted(places), index_col=False,
        dtype={place: object for place in places if place in textual} or None,
        na_filter=bool(missing), na_values=missing, keep_default_na=False,
        skip_blank_lines=False, low_memory=False, engine="c",
    )  # fmt: skip
    return {place: column for place, (_, column) in zip(sorted(places), frame.items(), strict=True)}


def _is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "fi"


def _values(columns: dict[int, pd.Series]) -> dict[int, Values]:
    return {
        place: x.to_numpy(np.float64) if _is_numeric(x) else as_shared_labels(x)
        for place, x in columns.items()
    }
