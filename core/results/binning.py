"""The small statistics behind charts: trend lines, bins, jitter, and a column laid on an axis."""

from __future__ import annotations

import numpy as np

from ..table import Column, Floats, Labels, Values, in_level_order
from .plot import Axis, Interval, by_estimate, extent

MOST_LEVELS = 20
GOLDEN_RATIO = 0.618034


@np.errstate(all="ignore")
def trend(x: Floats, y: Floats, at: Floats) -> Floats:
    """The least-squares line of y on x, at the places given. NaN if x does not vary."""
    if len(x) < 2 or not x.var() > 0:
        return np.full(len(at), np.nan)
    slope = (x - x.mean()) @ (y - y.mean()) / len(x) / x.var()
    return np.asarray(y.mean() + slope * (at - x.mean()))


def jitter(count: int, width: float) -> Floats:
    """Offsets that fill the width evenly, and are the same each time."""
    return (np.arange(count) * GOLDEN_RATIO % 1 - 0.5) * width


def column_axis(column: Column) -> Axis:
    return Axis(column.name, dates=column.storage == "date")


def level_axis(title: str, names: list[str]) -> Axis:
    return Axis(title, (-0.5, max(len(names), 1) - 0.5), names=names)


def along(values: Values, column: Column) -> tuple[Floats, Axis]:
    """A column as places on an axis. The commonest levels stand side by side, with jitter."""
    if not isinstance(values, Labels):
        return values, column_axis(column)
    counts = values.counts()
    names = in_level_order(sorted(counts, key=lambda level: -counts[level])[:MOST_LEVELS])
    places = values.positions({name: place for place, name in enumerate(names)})
    spread = np.where(places < 0, np.nan, places + jitter(len(places), 0.5))
    return spread, level_axis(column.name, names)


def histogram(ordered: Floats, most_bins: int) -> tuple[Floats, Floats, float]:
    """Centres, counts and the bins' width.

    Each bin spans equally many of the values that can occur, such as whole numbers.
    """
    low, high = extent(ordered)
    grain = max(float(np.diff(np.unique(ordered)).min(initial=high - low)), (high - low) / 1e6)
    step = grain * np.ceil(((high - low) / grain + 1) / most_bins)
    start = ordered[0] - grain / 2
    bins = np.clip((ordered - start) / step, 0, most_bins).astype(np.intp)
    counts = np.bincount(bins).astype(float)
    return start + step * (np.arange(len(counts)) + 0.5), counts, float(step)


def means_by_tenth(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """The mean of x and of y, in each tenth of x. Ties stay together."""
    if not len(x):
        return x, y
    groups = np.searchsorted(np.quantile(x, np.arange(1, 10) / 10), x)
    counts = np.bincount(groups)
    used = counts > 0
    return np.bincount(groups, x)[used] / counts[used], np.bincount(groups, y)[used] / counts[used]


def spread_by_level(labels: Labels, y: Floats, shares: bool = False) -> list[Interval]:
    """Each level's median and middle half, highest first.

    With `shares`, y is between 0 and 1, and it is the mean with Wilson's 95% interval.
    """
    usable = (labels.codes >= 0) & np.isfinite(y)
    order = np.argsort(labels.codes[usable], kind="stable")
    codes, starts = np.unique(labels.codes[usable][order], return_index=True)
    items = []
    for code, values in zip(codes.tolist(), np.split(y[usable][order], starts[1:]), strict=False):
        low, middle, high = _wilson(values) if shares else np.quantile(values, [0.25, 0.5, 0.75])
        items.append(Interval(name=labels.levels[code], estimate=middle, low=low, high=high))
    return by_estimate(items)


def _wilson(values: Floats) -> tuple[float, float, float]:
    """The lower end of the 95% interval, the share and the upper end."""
    share = float(values.mean())
    z2_over_n = 1.959964**2 / len(values)
    centre = (share + z2_over_n / 2) / (1 + z2_over_n)
    half_width = np.sqrt(z2_over_n * share * (1 - share) + z2_over_n**2 / 4) / (1 + z2_over_n)
    return centre - half_width, share, centre + half_width
