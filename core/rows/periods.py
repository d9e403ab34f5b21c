"""Times that are evenly spaced, such as months, and the ones that come next."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ..table import Floats

FEWEST_TIMES = 4
EVEN_SHARE = 0.6  # of the gaps; the others are weekends, holidays or lost periods


def next_times(times: Floats, count: int, *, dates: bool) -> Floats | None:
    """The `count` times after the last one, or None if they keep no even step.

    Dates are days since 1970. They may step by calendar months, or leave out some weekdays.
    """
    times = np.unique(times[np.isfinite(times)])
    if len(times) < FEWEST_TIMES:
        return None
    if dates and (months := _next_months(times, count)) is not None:
        return months
    step = _usual_gap(times)
    if step is None:
        return None
    if dates and step == 1 and times[-1] - times[0] > 21:
        later = times[-1] + np.arange(1.0, 7 * count + 1)
        return np.asarray(later[np.isin(later // 1 % 7, times // 1 % 7)][:count])
    return np.asarray(times[-1] + step * np.arange(1, count + 1))


def _usual_gap(times: Floats) -> float | None:
    gaps = np.diff(times)
    usual = np.isclose(gaps, np.sort(gaps)[len(gaps) // 2], rtol=1e-3, atol=0)
    return float(gaps[usual].mean()) if usual.mean() >= EVEN_SHARE else None


def _next_months(times: Floats, count: int) -> Floats | None:
    """For dates that all fall on one day of the month, or all on its last."""
    days = pd.DatetimeIndex(np.rint(times * 86_400).astype("datetime64[s]"))
    at_end = bool(days.is_month_end.all())
    if not at_end and days.day.nunique() > 1:
        return None
    step = _usual_gap(np.asarray(days.year * 12 + days.month, float))
    if not step:
        return None
    later = [days[-1] + pd.DateOffset(months=round(step) * n) for n in range(1, count + 1)]
    if at_end:
        later = [day + pd.offsets.MonthEnd(0) for day in later]
    return np.array([day.timestamp() / 86_400 for day in later])
