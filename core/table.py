"""Typed rows: what the reader produces and everything else consumes."""

from __future__ import annotations

import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from .errors import unknown_column
from .notes import Note
from .settings import ColumnType

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]
Storage = Literal["number", "date", "label"]


@dataclass(frozen=True, eq=False)
class Labels:
    """Text as codes into `levels`, -1 where missing. Levels are distinct, and may be unused."""

    codes: NDArray[np.int32]
    levels: Sequence[str]

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Indices | Flags | slice) -> Labels:
        return Labels(self.codes[rows], self.levels)

    def positions(self, known: Mapping[str, int], unknown: int = -1) -> NDArray[np.int32]:
        """Each row's entry in `known`: `unknown` if it has none, -1 if it is missing."""
        lookup = np.array(
            [*(known.get(level, unknown) for level in self.levels), -1], dtype=np.int32
        )
        return lookup.take(self.codes)

    def counts(self) -> dict[str, int]:
        """Rows for each level that has any."""
        tally = np.bincount(self.codes + 1, minlength=1)[1:]
        return {self.levels[code]: int(tally[code]) for code in np.flatnonzero(tally).tolist()}


# Numbers are finite, or NaN for missing.
# Dates are days since 1970-01-01, with the time of day as a fraction.
Values = Floats | Labels


def as_places(rows: Indices | Flags | slice) -> Indices | slice:
    """Flags are searched once here, rather than once for each column that is taken."""
    if isinstance(rows, slice):
        return rows
    return np.flatnonzero(rows) if rows.dtype == bool else np.asarray(rows, np.intp)


@dataclass(frozen=True)
class Column:
    name: str
    type: ColumnType
    storage: Storage
    levels: tuple[str, ...] = ()  # of a binary column or a category, in order, over all rows
    day_first: bool | None = None  # how this date column was read, where that was a question
    problem: str = ""  # what is ambiguous here and how to settle it; raised when the column is used
    empty: bool = False  # every value is missing
    unit: str = ""  # the sign or word that its numbers were written with
    decimal: str = ""  # the decimal mark that its numbers were written with, if they had one
    thousands: str = ""  # likewise, a point or a comma between thousands
    ordered: bool = False  # its file gave the order of its levels, so the later of two is positive


@dataclass(frozen=True, eq=False)
class Block:
    """Some rows of some columns. Its arrays may be shared, so nothing writes to them."""

    index: Indices  # row numbers from 0, ascending, counted across stacked files
    values: Mapping[str, Values]

    def __len__(self) -> int:
        return len(self.index)

    def take(self, rows: Indices | Flags | slice) -> Block:
        rows = as_places(rows)
        return Block(self.index[rows], {name: values[rows] for name, values in self.values.items()})


class Piece(Protocol):
    """A run of rows that can be loaded again, from any thread or, once pickled, any process."""

    @property
    def size(self) -> int: ...

    def load(self, names: Collection[str]) -> Block: ...

    def records(self) -> list[bytes]:
        """Each row as it was typed, as one UTF-8 CSV record that no spreadsheet will run."""


@dataclass(frozen=True)
class Part:
    """One of the files that were stacked."""

    name: str
    rows: int


@dataclass(frozen=True, eq=False, kw_only=True)
class Source:
    columns: tuple[Column, ...]
    parts: tuple[Part, ...]
    pieces: tuple[Piece, ...]
    held: bool  # in memory; otherwise each pass reads the files again
    notes: tuple[Note, ...] = ()
    # As typed, for columns that took a model's spelling.
    headers: Mapping[str, str] = field(default_factory=dict)
    files: tuple[str, ...] = ()  # as full paths, or - for standard input; none for a DataFrame

    @property
    def rows(self) -> int:
        return sum(piece.size for piece in self.pieces)


def find_column(columns: Iterable[Column], name: str) -> Column:
    by_name = {column.name: column for column in columns}
    if name not in by_name:
        raise unknown_column(name, by_name)
    return by_name[name]


def is_missing(values: Values) -> Flags:
    return values.codes < 0 if isinstance(values, Labels) else np.isnan(values)


def join_values(runs: Sequence[Values]) -> Values:
    """One column from its runs of rows."""
    labels = [run for run in runs if isinstance(run, Labels)]
    if not labels:
        return np.concatenate([run for run in runs if not isinstance(run, Labels)])
    if all(run.levels is labels[0].levels for run in labels):
        return Labels(np.concatenate([run.codes for run in labels]), labels[0].levels)
    known = {
        level: code
        for code, level in enumerate(dict.fromkeys(x for run in labels for x in run.counts()))
    }
    return Labels(np.concatenate([run.positions(known) for run in labels]), list(known))


def join_blocks(blocks: Sequence[Block]) -> Block:
    if len(blocks) == 1:
        return blocks[0]
    values = {
        name: join_values([block.values[name] for block in blocks]) for name in blocks[0].values
    }
    return Block(np.concatenate([block.index for block in blocks]), values)


def number_label(value: float) -> str:
    """A number as the name of a level: 2, not 2.0."""
    return f"{value + 0.0:.15g}"


def date_label(days: float) -> str:
    moment = np.datetime64(round(days * 86400), "s")
    return str(moment).replace("T", " ").removesuffix(" 00:00:00")


def day_label(days: float) -> str:
    """The day on which a moment falls, without its time."""
    return date_label(days).partition(" ")[0]


def in_level_order(levels: Iterable[str]) -> list[str]:
    """As in R: numbers by value, and text without regard to accents or, but for ties, to case."""
    names = list(levels)
    try:
        return sorted(names, key=lambda name: (float(name), name))
    except ValueError:
        return sorted(names, key=lambda name: [key(name) for key in TEXT_ORDER])


def _plain_letters(name: str) -> str:
    if name.isascii():
        return name.casefold()
    return "".join(
        c for c in unicodedata.normalize("NFKD", name.casefold()) if not unicodedata.combining(c)
    )


TEXT_ORDER = (_plain_letters, str.casefold, str.swapcase)  # each settles the ties of the last
