"""Finds subtotals among the rows. A label alone is not enough, since Total also sells fuel: the numbers must add up."""

from __future__ import annotations

import re
from collections.abc import Collection

import numpy as np

from ..table import Flags, Floats, Indices, Labels, Values
from .shapes import numbers_in

_WORDS = ("total", "sum", "gesamt", "ergebnis", "totaal", "合计", "合計", "小計")
_WORD = rf"(?:grand|sub|overall|zwischen)?[- ]?(?:{'|'.join(_WORDS)})(?:s|e|me)?"
_LABEL = re.compile(rf"\s*{_WORD}\b.*|.*\b{_WORD}[\s:]*", re.IGNORECASE)
_MOST_LEVELS = 10_000  # in a column that labels groups
_LONGEST_LABEL = 80
_NESTED = 50  # earlier subtotals that one may span
_ROUNDING = 1e-3


def labelled_as_totals(columns: Collection[Values]) -> Indices:
    return np.flatnonzero(
        sum(_labelled(column) for column in columns if isinstance(column, Labels))
    )


def are_subtotals(places: Indices, columns: Collection[Values], decimal: str) -> bool:
    agree, against = np.zeros((2, len(places)), np.intp)
    for column in columns:
        numbers = _numbers(column, decimal)
        telling = np.isfinite(numbers[places]) & (numbers[places] != 0)
        adds_up = telling & _sums_up(numbers, places)
        agree += adds_up
        against += (
            telling & ~adds_up & (numbers[places] != numbers[places - 1])
        )  # a group's key is just repeated
    return bool((agree > against).all() and (np.diff(places, prepend=-1) > 2).any())


def _numbers(column: Values, decimal: str) -> Floats:
    if not isinstance(column, Labels):
        return column
    return np.append(numbers_in(column.levels, decimal), np.nan)[column.codes]


def _labelled(column: Labels) -> Flags | bool:
    text = "\0".join(column.levels).lower() if len(column.levels) <= _MOST_LEVELS else ""
    if not any(word in text for word in _WORDS):
        return False
    labels = (
        len(level) <= _LONGEST_LABEL and bool(_LABEL.fullmatch(level)) for level in column.levels
    )
    found: Flags = np.array([*labels, False])[column.codes]
    return found


def _sums_up(numbers: Floats, places: Indices) -> Flags:
    """Whether each of these rows has the sum of the others, back to the top or to an earlier one."""
    addends, claimed = np.where(np.isfinite(numbers), numbers, 0), numbers[places]
    addends[places] = 0
    found = np.zeros(len(places), bool)
    with np.errstate(all="ignore"):
        sums = np.cumsum(addends)[places]
        for back in (*range(1, min(len(places), _NESTED)), len(places)):
            earlier = np.concatenate([np.zeros(back), sums[:-back]])
            found |= np.abs(sums - earlier - claimed) <= _ROUNDING * np.abs(claimed)
    return found
