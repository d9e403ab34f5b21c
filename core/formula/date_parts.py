"""The parts of a date, as numbers."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..table import Floats
from .calls import Arguments, Function, RowContext

Whole = NDArray[np.int64]
_DAY = 86_400
_FARTHEST = 1e8  # days from 1970; far past any calendar, and well within 64 bits as seconds


def _months(seconds: Whole) -> Whole:
    """Since January 1970."""
    return seconds.astype("datetime64[s]").astype("datetime64[M]").astype(np.int64)


_PARTS: dict[str, Callable[[Whole], Whole]] = {
    "year": lambda seconds: _months(seconds) // 12 + 1970,
    "quarter": lambda seconds: _months(seconds) % 12 // 3 + 1,
    "month": lambda seconds: _months(seconds) % 12 + 1,
    "weekday": lambda seconds: (seconds // _DAY + 3) % 7 + 1,  # 1970 began on a Thursday
    "hour": lambda seconds: seconds % _DAY // 3600,
}


def _part(of_seconds: Callable[[Whole], Whole], arguments: Arguments, run: RowContext) -> Floats:
    days = run.numbers(arguments.x)
    known = np.abs(days) < _FARTHEST
    # A fraction of a day is inexact, so 13:00 may be held as a moment before it.
    seconds = np.rint(np.where(known, days, 0) * _DAY).astype(np.int64)
    return run.computed(np.where(known, of_seconds(seconds), np.nan), days)


FUNCTIONS = {
    name: Function(parameters="x", compute=partial(_part, of_seconds), takes_dates=True)
    for name, of_seconds in _PARTS.items()
}
