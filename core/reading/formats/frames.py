"""Data frames as raw tables, whether they come from Python, a statistics package or Arrow."""

from __future__ import annotations

import pickle
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import pandas as pd

from ...table import Labels, Values
from .. import raw
from ..bytes.store import Span, Spool
from ..names import check_width
from ..raw import Parsed, RawTable, renamed
from ..records import records_of
from ..types.clocks import spelled_duration
from ..types.numbers import any_long

ValueLabels = Mapping[int, Mapping[object, str]]  # by column, the text that stands for each code


@dataclass(frozen=True, eq=False, kw_only=True)
class FrameChunk:
    stored: pd.DataFrame | Span
    name: str
    start: int
    labels: ValueLabels
    decimal: str = ""
    first_file: int = 0

    def parse(self) -> Parsed:
        frame = self._frame()
        cells = {place: self._cells(frame, place) for place in range(frame.shape[1])}
        return Parsed(chunk=self, sizes=[len(frame)], cells=cells)

    def read(self, places: Collection[int], as_text: Collection[int] = ()) -> dict[int, Values]:
        frame = self._frame()
        return {n: (self._text if n in as_text else self._cells)(frame, n) for n in places}

    def records(self, places: Sequence[int | None], harmless: bool) -> list[bytes]:
        frame = self._frame()
        return records_of([None if place is None else self._text(frame, place) for place in places])

    def where(self, row: int) -> str:
        return f"row {self.start + row + 1} of {self.name}"

    def _frame(self) -> pd.DataFrame:
        return self.stored.unpickle() if isinstance(self.stored, Span) else self.stored

    def _cells(self, frame: pd.DataFrame, place: int) -> Values:
        column = frame.iloc[:, place]
        if column.dtype.kind in "fiu":
            numbers = column.to_numpy(np.float64, na_value=np.nan, copy=True)
            if column.dtype.kind == "f" or not any_long(numbers):
                return numbers
        return self._text(frame, place)

    def _text(self, frame: pd.DataFrame, place: int) -> Labels:
        column = frame.iloc[:, place]
        if column.dtype == object and pd.api.types.infer_dtype(column) != "string":
            column = column.map(spelled, na_action="ignore")  # lists, say, cannot be hashed
        codes, levels = pd.factorize(column)
        labels = self.labels.get(place, {})
        cells = levels.astype(str) if column.dtype.kind == "M" else levels
        names = [labels.get(cell) or spelled(cell) for cell in cells.tolist()]
        return renamed(Labels(codes.astype(np.int32), []), names)


def spelled(cell: object) -> str:
    """A cell as a text file would have it."""
    if isinstance(cell, float):
        return repr(float(cell)).removesuffix(".0")
    if isinstance(cell, timedelta):
        return spelled_duration(cell.total_seconds())
    text = cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)
    if hasattr(cell, "year"):
        return text.removesuffix(" 00:00:00")
    return (text if text.isascii() else text.encode(errors="replace").decode()).replace("\0", "")


def piece_rows(width: int) -> int:
    return max(1, min(raw.PIECE_ROWS, raw.piece_bytes(width) // (4 * max(width, 1))))


def frame_table(frame: pd.DataFrame, name: str, labels: ValueLabels | None = None) -> RawTable:
    step = piece_rows(frame.shape[1])
    parts = (frame.iloc[start : start + step] for start in range(0, max(len(frame), 1), step))
    return table_of_parts(parts, name, labels=labels)


def table_of_parts(
    parts: Iterable[pd.DataFrame],
    name: str,
    *,
    labels: ValueLabels | None = None,
    spool: Spool | None = None,
) -> RawTable:
    """With a `spool`, the parts wait there, and need not fit in memory together."""
    headers: list[str] = []
    categories: dict[int, list[str]] = {}
    chunks = []
    rows = 0
    for part in parts:
        check_width(part.shape[1], name)
        headers = headers or list(map(_header, part.columns))
        for place, kind in enumerate(part.dtypes):
            if isinstance(kind, pd.CategoricalDtype):
                order = map(spelled, kind.categories.tolist() if kind.ordered else ())
                categories[place] = list(dict.fromkeys([*categories.get(place, ()), *order]))
        stored = spool.append(pickle.dumps(part, pickle.HIGHEST_PROTOCOL)) if spool else part
        if part.size:
            chunks.append(FrameChunk(stored=stored, name=name, start=rows, labels=labels or {}))
        rows += len(part)
    return RawTable(files=[name], headers=headers, chunks=chunks, rows=rows, categories=categories)


def _header(name: object) -> str:
    parts = name if isinstance(name, tuple) else (name,)
    return " ".join(spelled(part) for part in parts if part is not None)
