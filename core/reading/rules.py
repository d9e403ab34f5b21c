"""Turns a chunk's cells into typed values, by the rule that the whole column has settled."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import overload

import numpy as np
import pandas as pd

from ..settings import Reading
from ..table import Floats, Labels, Storage, Values, number_label
from .chunks import renamed
from .dates import DateShape, days_from_numbers
from .numbers import EXACT_DIGITS, NumberShape
from .shapes import by_shape


@dataclass(frozen=True)
class Rule:
    storage: Storage
    decimals: Sequence[
        str
    ] = ()  # each file's decimal mark; for labels, only if they are to be made from numbers
    day_first: bool = False
    counts_days: bool = False  # numbers among the dates are dates too
    without_units: bool = False  # a number with a unit is unreadable
    all_finite: bool = False
    codes: Mapping[str, int] | None = (
        None  # each spelling's place in `levels`; None if pieces have their own levels
    )
    levels: Sequence[str] = ()

    def needs_text(self, file: int, decimal: str) -> bool:
        """Whether a chunk's floats, read with this decimal mark, will not do."""
        return not self.decimals or decimal not in ("", self.decimals[file])

    def apply(self, cells: Values, file: int, reading: Reading) -> Values:
        if not self.decimals and isinstance(cells, Labels):
            labels = trimmed(cells, reading)
        elif self.storage == "label":
            labels = _number_labels(self._values(cells, file, reading))
        else:
            return self._values(cells, file, reading)
        return labels if self.codes is None else Labels(labels.positions(self.codes), self.levels)

    def _values(self, cells: Values, file: int, reading: Reading) -> Floats:
        if not isinstance(cells, Labels):
            return self._from_numbers(
                cells if self.all_finite and not reading.missing else finite(cells, reading)
            )
        labels = trimmed(cells, reading)
        values = np.full(len(labels.levels) + 1, np.nan)
        for shape, places, texts in by_shape(labels.levels):
            if (
                isinstance(shape, DateShape)
                and self.storage == "date"
                and not (shape.rare and reading.literal)
            ):
                values[places] = shape.as_read(reading).values(texts, self.day_first)
            elif isinstance(shape, NumberShape) and not (self.without_units and shape.unit):
                values[places] = self._from_numbers(
                    finite(shape.values(texts, self.decimals[file]), reading)
                )
        return values[labels.codes]

    def _from_numbers(self, numbers: Floats) -> Floats:
        if self.storage != "date":
            return numbers
        return days_from_numbers(numbers) if self.counts_days else np.full(len(numbers), np.nan)


class _Trimmed(Labels):
    """Need not be trimmed again."""


def trimmed(cells: Labels, reading: Reading) -> Labels:
    """Without padding, with one form of each accented letter, and without the cells that are missing even in text."""
    if isinstance(cells, _Trimmed):
        return cells
    missing = {
        "",
        *({"NA"} - set(reading.not_missing)),
        *(mark.strip() for mark in reading.missing),
    }
    levels = list(map(str.strip, cells.levels))
    if not unicodedata.is_normalized("NFC", "\0".join(levels)):
        levels = [unicodedata.normalize("NFC", level) for level in levels]
    if levels != cells.levels or not missing.isdisjoint(levels):
        cells = renamed(cells, [None if level in missing else level for level in levels])
    return _Trimmed(cells.codes, cells.levels)


def finite(numbers: Floats, reading: Reading) -> Floats:
    """With infinities, and numbers that the user calls missing, as NaN. The same array if there are none."""
    unwanted = np.isinf(numbers)
    for mark in reading.missing:
        with suppress(ValueError):
            unwanted |= numbers == float(mark.replace(",", ".") if reading.decimal == "," else mark)
    return np.where(unwanted, np.nan, numbers) if unwanted.any() else numbers


def _number_labels(numbers: Floats) -> Labels:
    codes, distinct = pd.factorize(numbers + 0.0)
    labels = Labels(codes.astype(np.int32), _WholeNumbers(distinct))
    exact = (distinct == np.rint(distinct)) & (np.abs(distinct) < 10.0**EXACT_DIGITS)
    return labels if exact.all() else renamed(labels, list(labels.levels))


class _WholeNumbers(Sequence[str]):
    """Levels spelled on demand: a million row numbers take 8 MB like this, and 60 MB as strings."""

    def __init__(self, numbers: Floats) -> None:
        self._numbers = numbers

    def __len__(self) -> int:
        return len(self._numbers)

    def __iter__(self) -> Iterator[str]:
        return map(number_label, self._numbers.tolist())

    @overload
    def __getitem__(self, place: int) -> str: ...
    @overload
    def __getitem__(self, place: slice) -> Sequence[str]: ...
    def __getitem__(self, place: int | slice) -> str | Sequence[str]:
        if isinstance(place, slice):
            return _WholeNumbers(self._numbers[place])
        return number_label(float(self._numbers[place]))
