"""Cleveland's lowess, as R draws it. statsmodels' gives other values when most of x or y ties."""

from __future__ import annotations

import numpy as np

from ..table import Floats

SPAN = 2 / 3
ROBUST_STEPS = 3
SMOOTHED_POINTS = 2_000


def smoother(x: Floats, y: Floats, robust: bool = True) -> tuple[Floats, Floats]:
    """The line's points in the order of x, from at most a few thousand evenly spaced rows."""
    known = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
    known = known[:: max(1, len(known) // SMOOTHED_POINTS)]
    if len(np.unique(x[known])) < 5:
        return np.empty(0), np.empty(0)
    order = known[np.argsort(x[known], kind="stable")]
    x = x[order]
    y = y[order]
    anchors = _anchors(x)
    nearness = np.array([_nearness(x, anchor) for anchor in anchors])
    line = np.interp(x, x[anchors], _local_lines(x, y, anchors, nearness))
    for _ in range(ROBUST_STEPS * robust):
        sizes = np.abs(y - line)
        limit = 6 * np.median(sizes)
        if not limit > 1e-7 * sizes.mean():
            break  # most rows lie on the line, and the others would lose all their weight
        weights = nearness * _taper(sizes / limit, 2)
        line = np.interp(x, x[anchors], _local_lines(x, y, anchors, weights))
    return x, line


def _anchors(x: Floats) -> list[int]:
    """The rows where a line is fitted: about one in each hundredth of the range."""
    reach = 0.01 * (x[-1] - x[0])
    anchors = [0]
    while x[anchors[-1]] < x[-1]:
        past_ties, past_reach = np.searchsorted(x, x[anchors[-1]] + np.array([0, reach]), "right")
        anchors.append(int(max(past_ties, past_reach - 1)))
    return anchors


def _nearness(x: Floats, anchor: int) -> Floats:
    distances = np.abs(x - x[anchor])
    count = max(2, int(SPAN * len(x) + 1e-7))
    radius = np.partition(distances, count - 1)[count - 1]
    return _taper(distances / radius, 3) if radius else np.asarray(distances == 0, dtype=float)


def _taper(shares: Floats, power: int) -> Floats:
    """The bisquare or the tricube."""
    return np.where(shares <= 0.001, 1, np.where(shares <= 0.999, (1 - shares**power) ** power, 0))


@np.errstate(all="ignore")
def _local_lines(x: Floats, y: Floats, anchors: list[int], weights: Floats) -> Floats:
    """Each anchor's weighted line, at that anchor. `weights` is (anchors, rows)."""
    weights = weights / weights.sum(axis=1, keepdims=True)
    centres = weights @ x
    gaps = x - centres[:, None]
    spreads = np.sum(weights * gaps**2, axis=1)
    spread_out = np.sqrt(spreads) > 0.001 * (x[-1] - x[0])
    slopes = np.where(spread_out, (weights * gaps) @ y / spreads, 0)
    values = weights @ y + slopes * (x[anchors] - centres)
    return np.where(np.isnan(values), y[anchors], values)
