"""Data frames as chunks, whether they come from Python, Stata or Parquet."""

from __future__ import annotations

import pickle
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from ..table import Labels, Values
from . import cutting
from .chunks import Look, Table, as_labels, renamed
from .names import check_width
from .numbers import any_long
from .records import records_of
from .store import Span, spool


@dataclass(frozen=True, eq=False)
class FrameChunk:
    stored: pd.DataFrame | Span  # a span holds a frame that this program pickled into its own spool
    name: str
    start: int
    decimal: str = ""  # its numbers are numbers already

    @property
    def first_line(self) -> int:
        return self.start + 1

    def _columns(self, places: Iterable[int] | None = None) -> dict[int, pd.Series]:
        frame = pickle.loads(self.stored.read()) if isinstance(self.stored, Span) else self.stored
        if places is None:
            return {place: column for place, (_, column) in enumerate(frame.items())}
        return {place: frame.iloc[:, place] for place in places}

    def first_look(self) -> Look:
        cells = {place: _cells(column) for place, column in self._columns().items()}
        return Look(self, len(cells[0]), cells)

    def read(self, places: Collection[int], as_text: Collection[int] = ()) -> dict[int, Values]:
        return {
            place: (_text if place in as_text else _cells)(c)
            for place, c in self._columns(places).items()
        }

    def records(self, places: Sequence[int | None], harmless: bool) -> list[bytes]:
        columns = self._columns()
        return records_of([None if place is None else _text(columns[place]) for place in places])

    def where(self, row: int) -> str:
        return f"row {self.first_line + row} of {self.name}"


def _cells(column: pd.Series) -> Values:
    if column.dtype.kind in "fiu":
        numbers = column.to_numpy(np.float64, na_value=np.nan, copy=True)
        if column.dtype.kind == "f" or not any_long(numbers):
            return numbers
    return _text(column)


def _text(column: pd.Series) -> Labels:
    if column.dtype == object and pd.api.types.infer_dtype(column) != "string":
        return as_labels(
            [
                None if gap else spelled(cell)
                for cell, gap in zip(column, column.isna(), strict=True)
            ]
        )
    codes, levels = pd.factorize(column)
    names = (
        levels.astype(str).tolist()
        if column.dtype.kind == "M"
        else list(map(spelled, levels.tolist()))
    )
    return renamed(Labels(codes.astype(np.int32), []), names)


def spelled(cell: object) -> str:
    """A cell as a text file would have it."""
    if isinstance(cell, float):
        return repr(float(cell)).removesuffix(".0")
    text = cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)
    if hasattr(cell, "year"):
        return text.removesuffix(" 00:00:00")
    return (text if text.isascii() else text.encode(errors="replace").decode()).replace("\0", "")


def piece_rows(width: int) -> int:
    return max(1, min(cutting.PIECE_ROWS, cutting.piece_bytes(width) // (4 * max(width, 1))))


def frame_table(frame: pd.DataFrame, name: str) -> Table:
    step = piece_rows(frame.shape[1])
    chunks = [
        FrameChunk(frame.iloc[start : start + step], name, start)
        for start in range(0, len(frame), step)
    ]
    return _table(frame, name, chunks, len(frame))


def spooled_table(frames: Iterable[pd.DataFrame], empty: pd.DataFrame, name: str) -> Table:
    """For frames that may not fit in memory together."""
    offsets, starts = [0], [0]

    def pickled() -> Iterator[bytes]:
        for frame in frames:
            data = pickle.dumps(frame, pickle.HIGHEST_PROTOCOL)
            offsets.append(offsets[-1] + len(data))
            starts.append(starts[-1] + len(frame))
            yield data

    store = spool(pickled(), f"Opening {name}")
    chunks = [
        FrameChunk(Span(store, *ends), name, start)
        for ends, start in zip(pairwise(offsets), starts, strict=False)
    ]
    return _table(empty, name, chunks, starts[-1])


def _table(frame: pd.DataFrame, name: str, chunks: Sequence[FrameChunk], rows: int) -> Table:
    check_width(frame.shape[1], name)
    parts = [header if isinstance(header, tuple) else (header,) for header in frame.columns]
    headers = [" ".join(spelled(part) for part in header if part is not None) for header in parts]
    categories = {
        place for place, kind in enumerate(frame.dtypes) if isinstance(kind, pd.CategoricalDtype)
    }
    return Table(name, headers, chunks if headers else [], rows, categories=categories)
