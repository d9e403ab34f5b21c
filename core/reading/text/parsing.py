"""Checked rows of delimited text as columns, through pandas' C reader."""

from __future__ import annotations

import io
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...table import Labels, Values
from ..raw import as_labels, as_shared_labels

# pandas is told of these, so that one of them does not send a whole column the slow way, as text.
_USUAL_MARKS = ("?", ".", "..", "-", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "\\N")


@dataclass(frozen=True, kw_only=True)
class Layout:
    separator: str
    decimal: str
    width: int
    fewest: int  # cells in a row; fewer than `width` if the last columns have no names
    most: int  # more than `width` if rows end in spare separators
    repeats: tuple[bytes, ...]  # the header, as it may come again among the rows
    blanks: tuple[str, ...]  # cells that are missing in any column
    starts_with_value: bool  # the first column has numbers or dates
    padded: bool = False  # spaces may follow a separator


def first_parse(
    data: bytes, layout: Layout, textual: Collection[int]
) -> tuple[dict[int, Values], dict[int, Labels]]:
    """Every column; and, for columns of numbers and marks for missing, those marks."""
    columns = _read(data, layout, range(layout.width), textual, layout.blanks)
    failed = [n for n, column in columns.items() if n not in textual and not _is_numeric(column)]
    marks = {}
    for place, column in _read(data, layout, failed, (), layout.blanks + _USUAL_MARKS).items():
        if _is_numeric(column):
            marks[place] = as_labels(columns[place].where(column.isna()))
            columns[place] = column
    # pandas has its own ideas of truth values and huge integers, so the rest are read as typed.
    rest = [place for place in failed if place not in marks]
    return _values(columns | _read(data, layout, rest, rest, layout.blanks)), marks


def parse(
    data: bytes, layout: Layout, places: Collection[int], textual: Collection[int]
) -> dict[int, Values]:
    """Columns that are known to hold only numbers and marks, unless they are `textual`."""
    missing = {n: [*layout.blanks, *(() if n in textual else _USUAL_MARKS)] for n in places}
    return _values(_read(data, layout, places, textual, missing))


def parse_as_typed(data: bytes, layout: Layout, places: Collection[int]) -> dict[int, Values]:
    return _values(_read(data, layout, places, places, ()))


def _read(
    data: bytes,
    layout: Layout,
    places: Collection[int],
    textual: Collection[int],
    missing: Sequence[str] | Mapping[Any, list[str]],
) -> dict[int, pd.Series]:
    if not data or not places:
        return {n: pd.Series([], dtype=object if n in textual else float) for n in places}
    frame = pd.read_csv(
        io.BytesIO(data),
        sep=layout.separator,
        decimal=layout.decimal,
        skipinitialspace=layout.padded,
        header=None,
        names=range(layout.width),
        usecols=sorted(places),
        index_col=False,
        dtype={place: object for place in places if place in textual} or None,
        na_filter=bool(missing),
        na_values=missing,
        keep_default_na=False,
        skip_blank_lines=False,
        low_memory=False,
        engine="c",
    )
    return {place: column for place, (_, column) in zip(sorted(places), frame.items(), strict=True)}


def _is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "fi"


def _values(columns: dict[int, pd.Series]) -> dict[int, Values]:
    return {
        place: column.to_numpy(np.float64) if _is_numeric(column) else as_shared_labels(column)
        for place, column in columns.items()
    }
