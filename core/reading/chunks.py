"""What every format is turned into before any column has a type."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
import pandas as pd

from ..table import Labels, Values


class Chunk(Protocol):
    """A run of rows. A column of it is floats if all its cells are plain numbers, and otherwise text as typed."""

    @property
    def decimal(self) -> str:
        """The decimal mark that plain numbers have here."""

    @property
    def first_line(self) -> int: ...

    def first_look(self) -> Look: ...

    def read(self, places: Collection[int], as_text: Collection[int] = ()) -> dict[int, Values]: ...

    def records(self, places: Sequence[int | None], harmless: bool) -> list[bytes]:
        """These columns as CSV, with None for a blank. If `harmless`, no cell is known to need an apostrophe."""

    def where(self, row: int) -> str:
        """Such as `line 12 of cars.csv`."""


@dataclass(frozen=True)
class Look:
    chunk: Chunk  # the same rows, with whatever makes reading them again quicker
    size: int
    cells: dict[int, Values]
    skipped: Mapping[str, list[int]] = field(
        default_factory=dict
    )  # lines that are not rows, from 0 here, by kind
    marks: Mapping[int, Labels] = field(
        default_factory=dict
    )  # what was typed in the gaps of columns of floats
    without_totals: Chunk | None = (
        None  # for rows that are labelled so, but do not add up within this chunk
    )


@dataclass(frozen=True)
class Table:
    """One file, or one data frame."""

    name: str
    headers: Sequence[str]  # as typed; blank where there is none
    chunks: Sequence[Chunk]
    rows: int  # roughly
    separator: str = (
        "\t"  # a clue to the decimal mark: a tab gives none, and "" means that it is the point
    )
    categories: Collection[int] = ()  # columns that the format itself calls categorical
    notes: Sequence[str] = ()


def as_labels(cells: object) -> Labels:
    """Strings and NaNs, with the levels in order of appearance."""
    codes, levels = pd.factorize(np.asarray(cells, dtype=object))
    return Labels(codes.astype(np.int32), levels.tolist())


def as_shared_labels(cells: object) -> Labels:
    """For cells that are a few objects many times over, as pandas parses them: addresses hash faster than text."""
    objects = np.asarray(cells, dtype=object)
    codes, addresses = pd.factorize(np.frombuffer(objects.tobytes(), np.intp))
    examples = np.empty(len(addresses), np.intp)
    examples[codes] = np.arange(len(codes))
    levels = (distinct := objects[examples]).tolist()
    if len(set(levels)) == len(levels) and not pd.isna(distinct).any():
        return Labels(codes.astype(np.int32), levels)
    return as_labels(distinct)[codes]


def renamed(labels: Labels, names: Sequence[str | None]) -> Labels:
    """Each level under a new name, or missing for None. Levels that get the same name merge."""
    merged = as_labels(names)
    return Labels(np.append(merged.codes, np.int32(-1))[labels.codes], merged.levels)
