"""What every format is turned into before any column has a type."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
import pandas as pd

from ..errors import Remedy
from ..limits import memory_budget
from ..notes import Note
from ..table import Labels, Values

PIECE_ROWS = 65_536
PIECE_BYTES = 3 << 20
_ROOMY_BYTES = 1 << 30


class RawChunk(Protocol):
    """A run of rows. A column is floats if all its cells are plain numbers, and otherwise text."""

    @property
    def decimal(self) -> str:
        """The decimal mark that plain numbers have here; empty if they never were text."""

    @property
    def first_file(self) -> int:
        """Which of its table's files it starts in."""

    def parse(self) -> Parsed:
        """Check every row and read every column."""

    def read(self, places: Collection[int], as_text: Collection[int] = ()) -> dict[int, Values]:
        """Some columns again."""

    def records(self, places: Sequence[int | None], harmless: bool) -> list[bytes]:
        """These columns as CSV, with None for a blank. `harmless`: no cell needs an apostrophe."""

    def where(self, row: int) -> str:
        """Such as `line 12 of cars.csv`."""


@dataclass(frozen=True, kw_only=True)
class Parsed:
    chunk: RawChunk  # the same rows, with whatever makes reading them again quicker
    sizes: list[int]  # its rows in each file that it touches
    cells: dict[int, Values]
    # Lines that are not rows, by kind: how many, and where the first is.
    skipped: Mapping[str, tuple[int, str]] = field(default_factory=dict)
    # What was typed in the gaps of columns of floats.
    marks: Mapping[int, Labels] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class RawTable:
    """A data frame, a file, or several files that are laid out alike. Columns go by place."""

    files: Sequence[str]  # their names
    headers: Sequence[str]  # as typed; blank where there is none
    chunks: Sequence[RawChunk]
    rows: int  # roughly
    notes: Sequence[Note] = ()
    # A clue to the decimal mark: a tab gives none, and "" means that it is the point.
    separator: str = "\t"
    # Floats that were typed like 1.234, where the mark may yet prove to be for thousands.
    undecided: Collection[int] = ()
    # What the format itself says about columns: categories, with their order if they have one,
    categories: Mapping[int, Sequence[str]] = field(default_factory=dict)
    # numbers that are shown as percentages (None if it does not tell),
    percentages: Collection[int] | None = ()
    # and why a column cannot be used.
    problems: Mapping[int, str] = field(default_factory=dict)


def piece_bytes(width: int) -> int:
    """Each column of a piece has a fixed cost, so pieces grow with memory and with width."""
    least = PIECE_BYTES * (2 if memory_budget() > _ROOMY_BYTES else 1)
    return min(max(least, width * PIECE_BYTES // 512), 4 * PIECE_BYTES)


def overruled(
    message: str, label: str, *options: str, effect: float = 0.3, kind: str = "reading"
) -> Note:
    """A note on a decision, with the options that take it back."""
    return Note(kind, message, effect, remedy=Remedy(label, options))


def as_labels(cells: object) -> Labels:
    """Strings and NaNs, with the levels in order of appearance."""
    codes, levels = pd.factorize(np.asarray(cells, dtype=object))
    return Labels(codes.astype(np.int32), levels.tolist())


def as_shared_labels(cells: pd.Series) -> Labels:
    """pandas parses equal cells into one object, and addresses hash faster than text."""
    objects = np.asarray(cells, dtype=object)
    codes, addresses = pd.factorize(np.frombuffer(objects.tobytes(), np.intp))
    examples = np.empty(len(addresses), np.intp)
    examples[codes] = np.arange(len(codes))
    levels = objects[examples]
    is_text = levels == levels  # not NaN
    places = np.where(is_text, np.cumsum(is_text) - 1, -1).astype(np.int32)
    return Labels(places[codes], levels[is_text].tolist())


def renamed(labels: Labels, names: Sequence[str | None]) -> Labels:
    """Each level under a new name, or missing for None. Levels that get the same name merge."""
    merged = as_labels(names)
    return Labels(np.append(merged.codes, np.int32(-1))[labels.codes], merged.levels)
