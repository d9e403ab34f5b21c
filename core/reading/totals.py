"""Finds rows of totals. A label is not enough, since Total also sells fuel: they must add up."""

from __future__ import annotations

import re
from collections import Counter, deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..jobs import checkpoint
from ..settings import Reading
from ..table import Floats, Indices, Labels, Values, is_missing
from .pieces import Run
from .types.shapes import numbers_in

_SUMS = ("total", "sum", "gesamt", "ergebnis", "totaal", "итого", "всего", "合计", "合計", "小計")
_MEANS = ("mean", "average", "avg", "mittelwert", "moyenne")
_WORD = rf"(?:grand|sub|overall|zwischen)?[- ]?(?:{'|'.join(_SUMS + _MEANS)})(?:s|e|me)?"
_LABEL = re.compile(rf"{_WORD}\b.{{0,60}}|.{{0,60}}\b{_WORD}[\s:]*", re.IGNORECASE)
_BARE_LABEL = re.compile(rf"(?:{_WORD}|median) ?:?", re.IGNORECASE)
_STATISTIC = re.compile(r"(median|min(imum)?|max(imum)?|count|n|s[de]m?|st\w?\.? ?dev)[.:]?", re.I)
_MOST_COLUMNS = 30  # that are added up
_NESTED = 200  # earlier totals that one may span
_LONG_RUN = 8  # rows, whose sum is seldom met by chance
_SUM_ROUNDING = 1e-3
_HOPELESS = 20  # a label is a name once it has failed to add up this much more often than not


@dataclass(frozen=True, kw_only=True)
class PossibleTotal:
    """A row that might be a total."""

    row: int  # in the stacked table
    file: int
    label: str  # empty for a last row that has none
    covers: int  # the rows that it adds up; 0 if it does not, and 1 if that shows nothing
    agreeing: int  # its numbers that do
    at_end: bool  # only other candidates follow it in its file
    is_apart: bool = False  # a line that is no row lies above it
    is_total: bool = False  # the verdict
    is_doubtful: bool = False  # a last row that is called a total, but does not add up


def may_hold_totals(cells: Mapping[int, Values], sizes: Sequence[int], decimal: str) -> bool:
    """A quick sign: a label, or a file's last row that towers over those just above it."""
    if _labels(cells.values(), _LABEL):
        return True
    ends = np.cumsum(sizes)[np.array(sizes) > 3]
    rows = (ends[:, None] - np.arange(1, 5)).ravel()
    columns = [_numbers(cells[place][rows], decimal) for place in list(cells)[:12]]
    last, *above = np.abs(columns).reshape(len(columns), -1, 4).T  # each is files by columns
    towers = (last >= sum(above)) & (last > 0)
    return bool((2 * towers.sum(axis=1) > (last >= 0).sum(axis=1)).any())


def find_totals(
    runs: Sequence[Run], width: int, numeric: Sequence[int], reading: Reading, scoring: bool
) -> list[PossibleTotal]:
    """The rows of one table that might be totals, each with its verdict.

    A file that is being scored loses only labelled sums: a mean is too easily met by chance.
    """
    last_runs = {run.chunk.first_file + n: run for run in runs for n in range(len(run.sizes))}
    ledgers = {file: _Ledger(file, reading.not_missing, scoring) for file in last_runs}
    for run in runs:
        checkpoint("Looking for totals")
        cells = run.cells(range(width))
        stop = 0
        for file, size in enumerate(run.sizes, run.chunk.first_file):
            stop += size
            part = [column[stop - size : stop] for column in cells.values()]
            numbers = [
                _numbers(cells[n][stop - size : stop], run.chunk.decimal)
                for n in numeric[:_MOST_COLUMNS]
            ]
            if size and numbers:
                first_row = run.start + stop - size
                ledgers[file].read(part, np.transpose(numbers), first_row, last_runs[file] is run)
    return [one for ledger in ledgers.values() for one in ledger.verdicts(reading)]


class _Ledger:
    """The running sums of one file. Arrays are 2 by columns: the sums, and the counts of cells."""

    def __init__(self, file: int, kept: Collection[str], only_sums: bool) -> None:
        self.file = file
        self.kept = kept
        self.only_sums = only_sums
        self.above: Floats = np.zeros((2, 1))
        self.marks: deque[Floats] = deque(maxlen=_NESTED)  # `above` where a total may start
        self.rows = 0
        self.heading: Floats | None = None  # the first row's numbers, if it is called a total
        self.candidates: list[PossibleTotal] = []
        self.hits = Counter[str]()  # by label, the rows that add up
        self.misses = Counter[str]()

    def read(self, cells: list[Values], numbers: Floats, first_row: int, is_last: bool) -> None:
        """More rows. `numbers` is rows by numeric columns; `is_last` if the file ends with them."""
        labels = {
            row: text for row, text in _labels(cells, _LABEL).items() if text not in self.kept
        }
        if not self.rows and 0 in labels and not _is_mean(labels[0]):
            self.heading = numbers[0]
        self.rows += len(numbers)
        end = len(numbers)
        if is_last:
            ending = _statistics(cells) | labels
            while end - 1 in ending and ending[end - 1] not in self.kept:
                end -= 1
                labels[end] = ending[end]
            labels.setdefault(len(numbers) - 1, "")
        done = 0
        for row, label in sorted(labels.items()):
            if self.misses[label] > self.hits[label] + _HOPELESS:
                continue
            self._add(numbers[done:row])
            has_blanks = not label and any(is_missing(x[row : row + 1])[0] for x in cells)
            previous = numbers[max(row - 1, 0)]
            covers, agreeing = self._covers(label, numbers[row], previous, has_blanks)
            self.hits[label] += covers > 1  # to equal a single row is no evidence either way
            self.misses[label] += not covers
            # Each further place to start from is a further chance to add up by accident.
            if self.candidates and not self.candidates[-1].covers:
                self.marks.pop()
            self.marks.append(self.above)
            self.candidates.append(
                PossibleTotal(
                    row=first_row + row,
                    file=self.file,
                    label=label,
                    covers=covers,
                    agreeing=agreeing,
                    at_end=row >= end or not label,
                )
            )
            done = row + 1 if covers or _STATISTIC.fullmatch(label) else row
        self._add(numbers[done:])

    def verdicts(self, reading: Reading) -> Iterator[PossibleTotal]:
        sums = set() if reading.keep_totals else self._sums(reading.literal)
        if not (reading.keep_totals or reading.literal) and self._is_headed_by_its_sum():
            sums.add(self.candidates[0])
        uses = Counter(one.label for one in self.candidates)
        ends_in_sum = any(one.at_end for one in sums)
        for one in self.candidates:
            # A median or a maximum goes with the sum beside it.
            is_beside = one.at_end and ends_in_sum and bool(_STATISTIC.fullmatch(one.label))
            is_lone = one.at_end and uses[one.label] == 1
            is_named = is_lone and bool(_BARE_LABEL.fullmatch(one.label))
            is_total = one in sums or is_beside or (is_named and reading.drop_last_total)
            is_doubtful = is_named and not (is_total or self.only_sums or reading.keep_totals)
            yield replace(one, is_total=is_total, is_doubtful=is_doubtful)

    def _sums(self, literal: bool) -> set[PossibleTotal]:
        """The rows that add up, unless chance would explain it."""
        sums = {one for one in self.candidates if one.covers and self._is_usual(one)}
        telling = [one for one in sums if one.covers > 1]
        evidence = sum(one.agreeing + (one.covers >= _LONG_RUN) for one in telling)
        # In mid-table one small sum may be a coincidence, and any row may be near the mean.
        needed = 4 if any(_is_mean(one.label) for one in telling) else 2
        is_chance = evidence < (1 if any(one.at_end for one in sums) else needed)
        if is_chance or 2 * len(sums) > self.rows:
            return set()
        return {one for one in sums if one.at_end or not literal}

    def _is_headed_by_its_sum(self) -> bool:
        """Statistical offices put the total above the rows that it adds up."""
        if self.heading is None:
            return False
        telling = np.abs(self.heading) > 0
        below = self.above[0] - self.heading
        agree = int((telling & np.isclose(below, self.heading, _SUM_ROUNDING, 0)).sum())
        return self.rows > 2 and 2 * agree >= telling.sum() and agree + (self.rows > _LONG_RUN) > 1

    def _is_usual(self, one: PossibleTotal) -> bool:
        """Most rows with its label add up. The last may be a total even if a firm is called so."""
        hits = self.hits[one.label]
        misses = self.misses[one.label]
        if _is_mean(one.label):  # which rows of a narrow range often meet by chance
            return not misses or hits > 3 * misses
        return not misses or hits > misses or (one.at_end and one.covers > 2)

    def _add(self, numbers: Floats) -> None:
        self.above = self.above + np.array([np.nansum(numbers, 0), (numbers == numbers).sum(0)])

    def _covers(
        self, label: str, claimed: Floats, previous: Floats, has_blanks: bool
    ) -> tuple[int, int]:
        """How many rows above the claimed numbers add up, and how many of those numbers agree."""
        if _STATISTIC.fullmatch(label) or (self.only_sums and (_is_mean(label) or not label)):
            return 0, 0
        starts = [np.zeros_like(self.above), *(self.marks if label else ())]
        sums, counts = (self.above - np.array(starts)).swapaxes(0, 1)  # each is starts by columns
        size = np.abs(claimed)
        telling = size > 0
        differs = telling & (claimed != previous)  # a group's key is just repeated
        with np.errstate(all="ignore"):
            means = sums / counts
            is_sum = telling & (np.abs(sums - claimed) <= (_SUM_ROUNDING if label else 1e-6) * size)
            is_mean = differs & (np.abs(means - claimed) <= _rounding(claimed))
        agree = (is_mean if _is_mean(label) else is_sum).sum(axis=1)
        against = (differs & ~is_sum & ~is_mean).sum(axis=1)
        rows = counts.max(axis=1)
        if not label:  # no accident: every number is a sum, and there are several, or other signs
            signs = agree + has_blanks + (rows >= _LONG_RUN)
            holds = (agree == telling.sum()) & (signs > 2) & (rows > 2)
        else:
            holds = (agree > against) | ((agree > 1) & (rows > 2) & (not _is_mean(label)))
        # The sum of zeros, or the mean of equal numbers, is right but shows nothing.
        latest = (means if _is_mean(label) else sums)[-1]
        if label and not holds.any() and rows[-1] and not (np.abs(latest - claimed) > 0).any():
            return 1, 0
        return int(rows[holds].max(initial=0)), int(agree[holds].max(initial=0))


def _rounding(numbers: Floats) -> Floats:
    """Half of each number's last decimal place. A small whole number counts as having one."""
    decimals = sum(np.round(numbers, places) != numbers for places in range(6))
    half_place: Floats = 0.5001 * 10.0 ** -np.maximum(decimals, np.abs(numbers) < 100)
    return half_place


def _statistics(cells: Collection[Values]) -> dict[int, str]:
    """Rows such as Median or N. A word that several rows have is a level, as N is for no."""
    found = _labels(cells, _STATISTIC)
    uses = Counter(found.values())
    return {row: label for row, label in found.items() if uses[label] == 1}


def _is_mean(label: str) -> bool:
    return any(word in label.lower() for word in _MEANS)


def _labels(columns: Collection[Values], pattern: re.Pattern[str]) -> dict[int, str]:
    """The rows in which some cell fits the pattern, with that cell."""
    found: dict[int, str] = {}
    for column in columns:
        if not isinstance(column, Labels):
            continue
        if pattern is _LABEL and not _has_word(column):
            continue
        used = _used(column)
        fits = [code for code in used.tolist() if pattern.fullmatch(column.levels[code].strip())]
        for row in np.flatnonzero(np.isin(column.codes, fits)).tolist():
            found.setdefault(row, column.levels[column.codes[row]].strip())
    return found


def _has_word(column: Labels) -> bool:
    """Without their digits, a column of many codes is little text to search."""
    text = "\0".join(column.levels).encode().translate(None, b"0123456789\0").decode().lower()
    return any(word in text for word in _SUMS + _MEANS)


def _used(column: Labels) -> Indices:
    return np.flatnonzero(np.bincount(column.codes + 1)[1:])


def _numbers(column: Values, decimal: str) -> Floats:
    if not isinstance(column, Labels):
        return np.where(np.isinf(column), np.nan, column)
    used = _used(column)
    numbers = np.full(len(column.levels) + 1, np.nan)
    numbers[used] = numbers_in([column.levels[code] for code in used.tolist()], decimal)
    return numbers[column.codes]
