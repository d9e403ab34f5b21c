"""Opens plain CSV files and data frames."""

from __future__ import annotations

import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ..errors import FitbenchError
from ..limits import CATEGORY_LEVELS
from ..settings import Reading
from ..table import Block, Column, Labels, Part, Source, Values, in_level_order, number_label
from .records import csv_cell

PIECE_ROWS = 65_536


@dataclass(frozen=True)
class _Piece:
    block: Block
    cells: pd.DataFrame

    @property
    def size(self) -> int:
        return len(self.block)

    def load(self, names: Collection[str]) -> Block:
        return Block(self.block.index, {name: self.block.values[name] for name in names})

    def records(self) -> list[bytes]:
        return [",".join("" if pd.isna(c) else csv_cell(str(c)) for c in row).encode() for row in self.cells.values]


def _typed(name: str, cells: pd.Series, like: Column | None) -> tuple[Column, Values]:
    if like.storage == "number" if like else cells.dtype.kind in "iuf":
        numbers = pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)
        seen = np.unique(numbers[~np.isnan(numbers)]).tolist()
        if seen in ([0, 1], [1, 2]):
            return Column(name, "binary", "number", tuple(map(number_label, seen))), numbers
        return Column(name, "number", "number"), numbers
    codes, found = pd.factorize(cells)
    labels = Labels(codes.astype(np.int32), [str(level) for level in found])
    if len(found) > CATEGORY_LEVELS:
        return Column(name, "text", "label"), labels
    levels = tuple(in_level_order(labels.levels))
    return Column(name, "binary" if len(levels) == 2 else "category", "label", levels), labels


def from_frame(frame: pd.DataFrame, reading: Reading = Reading(), *, like: Sequence[Column] = ()) -> Source:  # noqa: B008
    known = {column.name: column for column in like}
    typed = [_typed(str(name).strip(), cells, known.get(str(name).strip())) for name, cells in frame.items()]
    block = Block(np.arange(len(frame)), {column.name: values for column, values in typed})
    cuts = [slice(start, start + PIECE_ROWS) for start in range(0, len(frame), PIECE_ROWS)]
    pieces = tuple(_Piece(block.take(cut), frame.iloc[cut]) for cut in cuts)
    return Source(tuple(column for column, _ in typed), (Part("data", len(frame)),), pieces, True)


def open_source(
    files: Sequence[str | Path],
    reading: Reading = Reading(),  # noqa: B008
    *,
    like: Sequence[Column] = (),
    hold: bool | None = None,
) -> Source:
    try:
        frames = [pd.read_csv(sys.stdin if f == "-" else f, keep_default_na=False, na_values=["", "NA"]) for f in files]
    except (OSError, ValueError) as error:
        raise FitbenchError(f"The data cannot be read: {error}", "Check the file.") from None
    source = from_frame(pd.concat(frames), reading, like=like)
    parts = tuple(Part(Path(file).name, len(frame)) for file, frame in zip(files, frames, strict=True))
    return Source(source.columns, parts, source.pieces, True)


def first_rows(files: Sequence[str | Path], reading: Reading, count: int) -> Source:
    return from_frame(pd.read_csv(files[0], nrows=count), reading)


def sheet_names(file: str | Path) -> list[str]:
    return []
