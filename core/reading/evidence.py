"""What a column's cells look like: gathered chunk by chunk, merged in order, and small however long the file is."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, field
from itertools import filterfalse, islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..settings import Reading
from ..table import Floats, Indices, Labels, Values
from .dates import like_days
from .numbers import EXACT_DIGITS, NumberShape, extremes
from .records import any_would_run
from .rules import finite, trimmed
from .shapes import by_shape
from .traits import traits_of

FEW = 24  # distinct numbers, and stray cells, that are remembered
MOST_LEVELS = 10_000  # that are counted
_NINES = {
    sign * nines
    for sign in (-1, 1)
    for nines in (99, 99.9, 99.99, 999, 999.9, 999.99, 9999, 99_999, 999_999)
}


class Seen(NamedTuple):
    """How many cells are of some kind, and the first of them."""

    cells: int
    row: int
    text: str


@dataclass
class Evidence:
    traits: dict[str, Seen] = field(default_factory=dict)
    strays: dict[tuple[str, str], Seen] = field(
        default_factory=dict
    )  # cells that are not values, by kind and text
    numbers: set[float | str] = field(default_factory=set)  # a few, distinct
    levels: Counter[str] | None = field(
        default_factory=Counter
    )  # of the text chunks; None if there are too many
    span: tuple[float, float] = (
        np.inf,
        -np.inf,
    )  # of the chunks of floats, without numbers such as -999

    def count(self, *traits: str) -> int:
        return sum(self.traits[trait].cells for trait in traits if trait in self.traits)

    def first(self, *traits: str) -> Seen:
        return min(
            (self.traits[trait] for trait in traits if trait in self.traits),
            key=lambda seen: seen.row,
        )

    def starting(self, *prefixes: str) -> list[str]:
        return [trait for trait in self.traits if trait.startswith(prefixes)]

    @property
    def may_end_in_days(self) -> bool:
        """Years vary less than days, so 24-01-05, 24-01-06 and Jan-05, Jan-06 are unlikely to end in their year."""
        firsts, lasts = self.starting("first field"), self.starting("last field")
        return (
            len(firsts) < len(lasts)
            and min(lasts) >= "last field 01"
            and max(lasts) <= "last field 31"
        )

    def add(self, later: Evidence, offset: int = 0) -> None:
        for trait, seen in later.traits.items():
            self.traits[trait] = _both(self.traits.get(trait), seen, offset)
        for stray, seen in later.strays.items():
            if stray in self.strays or len(self.strays) < 4 * FEW:
                self.strays[stray] = _both(self.strays.get(stray), seen, offset)
        if len(self.numbers) < FEW:
            self.numbers |= later.numbers
        self.span = min(self.span[0], later.span[0]), max(self.span[1], later.span[1])
        self.levels = more_levels(self.levels, later.levels)


def _both(earlier: Seen | None, later: Seen, offset: int = 0) -> Seen:
    if earlier is None:
        return Seen(later.cells, later.row + offset, later.text)
    first = earlier if earlier.row <= later.row + offset else later._replace(row=later.row + offset)
    return Seen(earlier.cells + later.cells, first.row, first.text)


def more_levels(levels: Counter[str] | None, more: Counter[str] | None) -> Counter[str] | None:
    if levels is None or more is None:
        return None
    if more:
        levels.update(more)
    return levels if len(levels) <= MOST_LEVELS else None


def level_counts(labels: Labels) -> Counter[str] | None:
    return Counter(labels.counts()) if len(labels.levels) <= MOST_LEVELS else None


def gather(cells: Values, decimal: str, reading: Reading) -> tuple[Values, Evidence]:
    """The cells, trimmed if they are text, and what they show."""
    if not isinstance(cells, Labels):
        return cells, _of_floats(cells, decimal, reading)
    found = _of_text(labels := trimmed(cells, reading), reading)
    if any_would_run(cells.levels):
        found.traits["would run"] = Seen(1, 0, "")
    return labels, found


def _of_floats(cells: Floats, decimal: str, reading: Reading) -> Evidence:
    if not len(cells):
        return Evidence()
    found, numbers = Evidence(span=(float(cells.min()), float(cells.max()))), cells
    count, row = len(cells), 0
    if reading.missing or not math.isfinite(sum(found.span)):
        found.span = extremes(numbers := finite(cells, reading))
        gaps = np.isnan(numbers)
        count, row = len(cells) - int(np.count_nonzero(gaps)), int(gaps.argmin())
        if numbers is not cells and (infinite := np.isinf(cells)).any():
            found.traits["infinite"] = Seen(int(infinite.sum()), int(infinite.argmax()), "Inf")
            found.traits["floats"] = found.traits["would run"] = found.traits["infinite"]
    low, high = found.span
    _set_nines_apart(found, numbers)
    if count:
        fraction = _first_fraction(numbers)
        found.numbers.update(_some_distinct(numbers, (low, high) if fraction < 0 else None))
        found.traits |= dict.fromkeys(
            ["number", "bare", "floats"], Seen(count, row, f"{numbers[row]:.15g}")
        )
        if numbers[row] > 20_000 and like_days(numbers):
            found.traits["like days"] = found.traits["number"]
        if fraction >= 0:
            seen = Seen(count, fraction, f"{numbers[fraction]:.15g}".replace(".", decimal or "."))
            found.traits |= dict.fromkeys(["fraction", "not digits", f"decimal {decimal}"], seen)
        elif max(-low, high) >= 10.0**EXACT_DIGITS:
            found.traits["long"] = found.traits["number"]
    return found


def _set_nines_apart(found: Evidence, numbers: Floats) -> None:
    """An extreme such as -999 becomes a trait, and the span is that of the other numbers."""
    if nines := _NINES.intersection(found.span):
        for number in nines:
            rows = np.flatnonzero(numbers == number)
            found.traits[f"nines {number}"] = Seen(len(rows), int(rows[0]), f"{number:g}")
        found.span = extremes(numbers[~np.isin(numbers, list(nines))])


def _some_distinct(numbers: Floats, whole_from_to: tuple[float, float] | None) -> set[float]:
    """All of them, or else at least `FEW`."""
    distinct = set(filterfalse(math.isnan, numbers[: 4 * FEW].tolist()))
    if len(distinct) >= FEW:
        return distinct
    low, high = whole_from_to or (-np.inf, np.inf)
    if high - low < FEW:  # flags, counts and ratings, for which a search is quicker than hashing
        return distinct | {
            x
            for x in {low + step for step in range(int(high - low) + 1)} - distinct
            if x in numbers
        }
    return set(filterfalse(math.isnan, pd.unique(numbers)[: FEW + 1].tolist()))


def _first_fraction(numbers: Floats) -> int:
    for run in (numbers[:FEW], numbers):  # most columns that have one show it at once
        if (fractions := run > np.floor(run)).any():
            return int(fractions.argmax())
    return -1


def _of_text(labels: Labels, reading: Reading) -> Evidence:
    found = Evidence(levels=level_counts(labels))
    counts = np.bincount(labels.codes + 1, minlength=len(labels.levels) + 1)[1:]
    rows = np.zeros(len(counts) + 1, np.intp)
    rows[labels.codes[::-1]] = np.arange(len(labels))[
        ::-1
    ]  # the last write wins, and that is the first row

    def seen(places: Indices) -> Seen:
        first = places[rows[places].argmin()]
        return Seen(int(counts[places].sum()), int(rows[first]), labels.levels[first][:60])

    for shape, places, texts in by_shape(labels.levels):
        for traits, which in traits_of(shape, texts, reading):
            if len(chosen := places[which]):
                these = seen(chosen)
                found.traits |= {trait: _both(found.traits.get(trait), these) for trait in traits}
                for kind in traits & {"mark", "word", "odd"}:
                    found.strays |= {
                        (kind, labels.levels[one[0]][:60]): seen(one) for one in chosen[:FEW, None]
                    }
        if isinstance(shape, NumberShape) and len(found.numbers) < FEW:
            found.numbers.update(islice(texts, FEW))
    return found
