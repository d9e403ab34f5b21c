"""The studentised range, for Tukey's adjustment.

SciPy integrates it afresh for each value, which takes seconds for the pairs of 28 levels. Here the
tail of the range of normal values is tabulated once, then averaged over the error's scale.
"""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

from ...libraries import special
from ...table import Floats

_RANGES = np.linspace(0, 16, 1601)  # the tail beyond is below 1e-24
_LARGEST = np.linspace(-7, 14, 106)  # the largest of the normal values
_SCALES = np.linspace(0, 1, 301)
_AS_GOOD_AS_NORMAL = 1e9  # degrees of freedom
_HALVINGS = 30


def tukey_p_values(statistics: Floats, means: int, df: Floats) -> Floats:
    """For the t statistics of pairs among some means. `df`, one for each, may be infinite."""
    df = np.minimum(df, _AS_GOOD_AS_NORMAL)
    if means <= 2:
        return np.asarray(2 * special.stdtr(df, -np.abs(statistics)))
    distinct, places = np.unique(df, return_inverse=True)
    scales, weights = _error_scales(distinct[:, None])
    ranges = math.sqrt(2) * np.abs(statistics)[:, None] * scales[places]
    tails = np.exp(np.interp(ranges, _RANGES, _log_tails(means)))
    return np.asarray(np.minimum((tails * weights[places]).sum(axis=1), 1))


def tukey_critical(means: int, df: Floats) -> Floats:
    """Standard errors to the edge of intervals that all hold together, 95% of the time."""
    distinct, places = np.unique(np.minimum(df, _AS_GOOD_AS_NORMAL), return_inverse=True)
    low = special.stdtrit(distinct, 0.975)
    high = special.stdtrit(distinct, 1 - 0.05 / max(means * (means - 1), 2))  # Bonferroni's
    for _ in range(_HALVINGS if means > 2 else 0):
        middle = (low + high) / 2
        too_near = tukey_p_values(middle, means, distinct) > 0.05
        low = np.where(too_near, middle, low)
        high = np.where(too_near, high, middle)
    return np.asarray(high[places])


@lru_cache(maxsize=64)
def _log_tails(means: int) -> Floats:
    """The log of the chance that the range of standard normal values exceeds each of `_RANGES`."""
    below = special.ndtr(_LARGEST)
    density = np.exp(-(_LARGEST**2) / 2) * below ** (means - 1)
    far_below = special.ndtr(_LARGEST - _RANGES[:, None]) / below
    with np.errstate(divide="ignore"):
        any_far_below = -np.expm1((means - 1) * np.log1p(-far_below))
    return np.asarray(np.log(any_far_below @ density / density.sum()))


def _error_scales(df: Floats) -> tuple[Floats, Floats]:
    """Values of the root of chi-square over df, even in their logs, with weights that sum to 1."""
    least = -30 / df - 7 / np.sqrt(df)
    most = np.minimum(6 / np.sqrt(df), 3)
    logs = least + (most - least) * _SCALES
    weights = np.exp(df * (logs - np.expm1(2 * logs) / 2))
    return np.exp(logs), weights / weights.sum(axis=1, keepdims=True)
