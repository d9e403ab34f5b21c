"""What a column's cells look like: gathered chunk by chunk, and small however long the file is."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import filterfalse
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd

from ...settings import Reading
from ...table import Floats, Indices, Labels, Values
from ..records import any_would_run
from .clocks import HOURS_FIRST, ClockShape, read_fields
from .converter import finite, trimmed
from .dates import DateShape, calendar_days
from .numbers import NumberShape, any_long
from .shapes import by_shape, numbers_in
from .traits import DECIMAL, EITHER, Trait

FEW = 32  # distinct numbers, and stray cells, that are remembered
MOST_LEVELS = 10_000  # that are counted
Key = TypeVar("Key")
Findings = Iterator[tuple[Collection[Trait], slice | np.ndarray]]  # traits, and which cells
_ALL = slice(None)


class Seen(NamedTuple):
    """How many cells are of some kind, and the first of them."""

    cells: int
    row: int
    text: str


@dataclass(kw_only=True)
class CellSummary:
    traits: dict[Trait, Seen] = field(default_factory=dict)
    units: dict[str, Seen] = field(default_factory=dict)  # "" for bare numbers
    strays: dict[tuple[Trait, str], Seen] = field(default_factory=dict)  # cells that are no values
    numbers: set[float] = field(default_factory=set)  # all the distinct ones, or at least `FEW`
    # Of the chunks of text; None if there are too many.
    levels: Counter[str] | None = field(default_factory=Counter)
    # The values at each end of dates with two-digit years, which show whether those are years.
    first_fields: set[float] = field(default_factory=set)
    last_fields: set[float] = field(default_factory=set)

    def count(self, *traits: Trait) -> int:
        return sum(self.traits[trait].cells for trait in traits if trait in self.traits)

    def first(self, *traits: Trait) -> Seen:
        present = (self.traits[trait] for trait in traits if trait in self.traits)
        return min(present, key=lambda seen: seen.row)

    def add(self, later: CellSummary, first_row: int = 0) -> None:
        _count_all(self.traits, later.traits, first_row)
        _count_all(self.units, later.units, first_row)
        is_full = len(self.strays) >= 4 * FEW
        strays = {
            key: seen for key, seen in later.strays.items() if not is_full or key in self.strays
        }
        _count_all(self.strays, strays, first_row)
        if len(self.numbers) < FEW:
            self.numbers |= later.numbers
        self.levels = more_levels(self.levels, later.levels)
        self.first_fields |= later.first_fields
        self.last_fields |= later.last_fields


def _count_all(tally: dict[Key, Seen], more: dict[Key, Seen], first_row: int = 0) -> None:
    for key, seen in more.items():
        row = seen.row + first_row
        cells, earliest, text = tally.get(key) or (0, row, seen.text)
        tally[key] = Seen(cells + seen.cells, *min((earliest, text), (row, seen.text)))


def more_levels(levels: Counter[str] | None, more: Counter[str] | None) -> Counter[str] | None:
    if levels is None or more is None:
        return None
    if more:
        levels.update(more)
    return levels if len(levels) <= MOST_LEVELS else None


def level_counts(labels: Labels) -> Counter[str] | None:
    return Counter(labels.counts()) if len(labels.levels) <= MOST_LEVELS else None


def summarise(
    cells: Values, decimal: str, reading: Reading, undecided: bool = False
) -> tuple[Values, CellSummary]:
    """The cells, trimmed if they are text, and their summary. Floats were parsed with `decimal`."""
    if not isinstance(cells, Labels):
        return cells, _of_floats(cells, decimal, reading, undecided)
    labels = trimmed(cells, reading)
    summary = _of_text(labels, decimal, reading)
    if any_would_run(cells.levels):
        summary.traits[Trait.RUNS] = Seen(1, 0, "")
    return labels, summary


def _of_floats(cells: Floats, decimal: str, reading: Reading, undecided: bool) -> CellSummary:
    summary = CellSummary()
    numbers = finite(cells, reading)
    if numbers is not cells and (infinite := np.isinf(cells)).any():
        seen = Seen(int(infinite.sum()), int(infinite.argmax()), "Inf")
        summary.traits |= dict.fromkeys([Trait.INFINITE, Trait.PARSED, Trait.RUNS], seen)
    gaps = np.isnan(numbers)
    count = len(numbers) - int(np.count_nonzero(gaps))
    if not count:
        return summary
    row = int(gaps.argmin())
    summary.units[""] = Seen(count, row, f"{numbers[row]:.15g}")
    summary.numbers = _some_distinct(numbers)
    traits = [Trait.NUMBER, Trait.PARSED, *[Trait.CALENDAR] * _are_calendar(numbers[row:])]
    fraction = _first_fraction(numbers)
    if fraction is None and any_long(numbers):
        traits.append(Trait.LONG)
    summary.traits |= dict.fromkeys(traits, summary.units[""])
    if undecided:
        row = fraction or row
        text = f"{numbers[row]:.3f}".replace(".", decimal)
        summary.traits |= dict.fromkeys([Trait.NOT_DIGITS, EITHER[decimal]], Seen(count, row, text))
    elif fraction is not None:
        seen = Seen(count, fraction, f"{numbers[fraction]:.15g}".replace(".", decimal or "."))
        traits = [Trait.FRACTION, Trait.NOT_DIGITS, *([DECIMAL[decimal]] if decimal else [])]
        summary.traits |= dict.fromkeys(traits, seen)
    return summary


def _some_distinct(numbers: Floats) -> set[float]:
    distinct = set(filterfalse(math.isnan, numbers[: 4 * FEW].tolist()))
    if len(distinct) < FEW:
        others = numbers[~np.isin(numbers, list(distinct))]  # few, which spares hashing them all
        distinct.update(filterfalse(math.isnan, pd.unique(others)[: FEW + 1].tolist()))
    return distinct


def _first_fraction(numbers: Floats) -> int | None:
    for run in (numbers[:FEW], numbers):  # most columns that have one show it at once
        if (fractions := run > np.floor(run)).any():
            return int(fractions.argmax())
    return None


def _are_calendar(numbers: Floats) -> bool:
    """Whether all are dates of our times, written as 20240131. The first is not NaN."""
    if not 19e6 < numbers[0] < 21e6:
        return False
    known = numbers[~np.isnan(numbers)]
    return bool(((known > 19e6) & (known < 21e6) & ~np.isnan(calendar_days(known))).all())


def _of_text(labels: Labels, decimal: str, reading: Reading) -> CellSummary:
    summary = CellSummary(levels=level_counts(labels))
    counts = np.bincount(labels.codes + 1, minlength=len(labels.levels) + 1)[1:]
    first_rows = np.zeros(len(counts) + 1, np.intp)
    first_rows[labels.codes[::-1]] = np.arange(len(labels))[::-1]  # the last write wins

    def seen(levels: Indices) -> Seen:
        first = levels[first_rows[levels].argmin()]
        return Seen(int(counts[levels].sum()), int(first_rows[first]), labels.levels[first][:60])

    for shape, levels, texts in by_shape(labels.levels):
        if isinstance(shape, Trait):
            kept = np.array([texts.index(x) for x in set(reading.not_missing) if x in texts], int)
            findings: Findings = iter([([shape], _ALL), ([Trait.KEPT], kept)])
        elif isinstance(shape, DateShape):
            findings = _of_dates(shape, texts, reading, summary)
        else:
            is_clock = isinstance(shape, ClockShape)
            findings = _of_clocks(shape, texts) if is_clock else _of_numbers(shape, texts)  # type: ignore[arg-type]
        for traits, which in findings:
            if not len(chosen := levels[which]):
                continue
            these = seen(chosen)
            _count_all(summary.traits, dict.fromkeys(traits, these))
            for kind in {Trait.MARK, Trait.WORD, Trait.ODD}.intersection(traits):
                for stray in map(seen, chosen[:FEW, None]):
                    summary.strays[kind, stray.text] = stray
            if Trait.NUMBER in traits:
                _count_all(summary.units, {getattr(shape, "unit", HOURS_FIRST): these})
                some = [labels.levels[level] for level in chosen[:FEW]]
                summary.numbers.update(
                    filterfalse(math.isnan, numbers_in(some, decimal or ".").tolist())
                )
    return summary


def _of_numbers(shape: NumberShape, texts: list[str]) -> Findings:
    start, stop = shape.digits
    either = [mark for mark in ".," if EITHER[mark] in shape.traits]
    if not either and (Trait.NOT_DIGITS in shape.traits or stop - start == 1):
        yield shape.traits, _ALL
        return
    zero = np.array([text[start] == "0" for text in texts])
    yield shape.traits, ~zero
    if either:  # no number starts 0,123 if the comma marks thousands
        yield shape.traits - {EITHER[either[0]]} | {Trait.FRACTION, DECIMAL[either[0]]}, zero
    else:
        yield shape.traits | {Trait.LEADING_ZERO}, zero
    if stop - start == 8 and _are_calendar(shape.values(texts, shape.marks[0])):
        yield [Trait.CALENDAR], _ALL


def _of_clocks(shape: ClockShape, texts: list[str]) -> Findings:
    seconds = np.abs(shape.values(texts))
    yield [Trait.NUMBER, Trait.NOT_DIGITS, Trait.CLOCK], ~np.isnan(seconds)
    yield [Trait.ODD], np.isnan(seconds)
    if shape.is_short:
        yield [Trait.PAST_MIDNIGHT], (seconds > 86_400) | ("part" in shape.fields)


def _of_dates(
    shape: DateShape, texts: list[str], reading: Reading, summary: CellSummary
) -> Findings:
    """Also adds to the summary's first and last fields."""
    if shape.rare and reading.literal:
        yield [Trait.ODD], _ALL
        return
    shape = (reading.year_first and shape.with_year_first()) or shape
    by_day = shape.values(texts, day_first=True)
    by_month = shape.values(texts, day_first=False) if "first" in shape.fields else by_day
    day = ~np.isnan(by_day)
    month = ~np.isnan(by_month)
    valid = day | month
    turned = None if reading.literal or shape.dotted else shape.with_year_first()
    if turned:
        year = ~np.isnan(turned.values(texts, day_first=False))
        yield [Trait.YEAR_FIRST_TOO], year
        yield [Trait.ONLY_YEAR_FIRST], year & ~valid
        valid |= year
    is_full = "first" in shape.fields or "day" in shape.fields
    is_short = shape.has_two_digits("year")
    if turned or (is_short and not is_full):
        fields = read_fields(texts, shape.fields)
        summary.first_fields.update(fields["first"].tolist() if turned else [shape.month])
        summary.last_fields.update(fields["year"].tolist())
    if "month" in shape.fields and not is_full:
        fields = read_fields(texts, shape.fields)
        yield [Trait.SEASON], valid & (fields["month"] == (fields["year"] + 1) % 100)
    traits = [Trait.DATE]
    if is_full:
        traits.append(Trait.FULL_DATE)
    if is_short:
        traits.append(Trait.SHORT_YEAR)
    yield traits, valid
    yield [Trait.ODD], ~valid
    yield [Trait.DAY_FIRST], day & ~month
    yield [Trait.MONTH_FIRST], month & ~day
    yield [Trait.BOTH_WAYS], day & month & (by_day != by_month)
