"""Turns a chunk's cells into typed values, in the way that was settled for the whole column."""

from __future__ import annotations

import unicodedata
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...settings import Reading
from ...table import Floats, Labels, Storage, Values, number_label
from ..raw import renamed
from .clocks import MINUTES_FIRST, ClockShape
from .dates import DateShape, days_from_numbers
from .numbers import FRACTION, PERCENT, NumberShape
from .shapes import by_shape


@dataclass(frozen=True, kw_only=True)
class Converter:
    storage: Storage
    # Each table's decimal mark. Labels have them only if they are to be made from numbers.
    decimals: Sequence[str] = ()
    unit: str = ""  # of the result
    fractions: Collection[int] = ()  # the tables whose bare 0.12 stands for 12%
    without_units: bool = False  # a number with a unit is unreadable
    has_infinite: bool = True
    day_first: bool = False
    counts_days: bool = False  # numbers among the dates are dates too
    # Each spelling's place in `levels`; None if every piece has levels of its own.
    codes: Mapping[str, int] | None = None
    levels: Sequence[str] = ()

    def needs_text(self, table: int, decimal: str) -> bool:
        """Whether a chunk's floats, read with this decimal mark, will not do."""
        return not self.decimals or decimal not in ("", self.decimals[table])

    def apply(self, cells: Values, table: int, reading: Reading) -> Values:
        if not self.decimals and isinstance(cells, Labels):
            labels = trimmed(cells, reading)
        elif self.storage == "label":
            codes, distinct = pd.factorize(self.numbers(cells, table, reading) + 0.0)
            names = list(map(number_label, distinct.tolist()))
            labels = renamed(Labels(codes.astype(np.int32), []), names)
        else:
            return self.numbers(cells, table, reading)
        return labels if self.codes is None else Labels(labels.positions(self.codes), self.levels)

    def numbers(self, cells: Values, table: int, reading: Reading) -> Floats:
        if not isinstance(cells, Labels):
            is_clean = not self.has_infinite and not reading.missing
            return self._scaled(cells if is_clean else finite(cells, reading), "", table)
        labels = trimmed(cells, reading)
        values = np.full(len(labels.levels) + 1, np.nan)
        is_date = self.storage == "date"
        for shape, places, texts in by_shape(labels.levels):
            if isinstance(shape, DateShape) and is_date and not (shape.rare and reading.literal):
                shape = (reading.year_first and shape.with_year_first()) or shape
                values[places] = shape.values(texts, self.day_first)
            elif isinstance(shape, ClockShape) and not is_date and not self.without_units:
                values[places] = shape.values(texts, self.unit == MINUTES_FIRST)
            elif isinstance(shape, NumberShape) and not (self.without_units and shape.unit):
                numbers = finite(shape.values(texts, self.decimals[table]), reading)
                values[places] = self._scaled(numbers, shape.unit, table)
        return values[labels.codes]

    def _scaled(self, numbers: Floats, unit: str, table: int) -> Floats:
        """Numbers that were written in `unit`."""
        if self.storage == "date":
            return days_from_numbers(numbers) if self.counts_days else np.full(len(numbers), np.nan)
        if unit == PERCENT and self.unit == FRACTION:
            return numbers / 100
        if not unit and table in self.fractions:
            return np.round(100 * numbers, 12)  # 100 * 0.07 is not 7
        return numbers


class _Trimmed(Labels):
    """Need not be trimmed again."""


def trimmed(cells: Labels, reading: Reading) -> Labels:
    """Without padding, with one form of each accented letter, and without the missing cells."""
    if isinstance(cells, _Trimmed):
        return cells
    missing = {"", *({"NA"} - set(reading.not_missing)), *map(str.strip, reading.missing)}
    levels = list(map(str.strip, cells.levels))
    if not unicodedata.is_normalized("NFC", "\0".join(levels)):
        levels = [unicodedata.normalize("NFC", level) for level in levels]
    if levels != cells.levels or not missing.isdisjoint(levels):
        cells = renamed(cells, [None if level in missing else level for level in levels])
    return _Trimmed(cells.codes, cells.levels)


def finite(numbers: Floats, reading: Reading) -> Floats:
    """With infinities, and numbers that the user calls missing, as NaN. Copied only if need be."""
    unwanted = np.isinf(numbers)
    for mark in reading.missing:
        with suppress(ValueError):
            unwanted |= numbers == float(mark.replace(",", ".") if reading.decimal == "," else mark)
    return np.where(unwanted, np.nan, numbers) if unwanted.any() else numbers
