"""An effect as a chart: a curve over the data, adjusted means, or an interaction plot."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...inference.effects.effect import Effect
from ...inference.effects.importance import Importance
from ...table import Floats
from ..binning import column_axis, level_axis, means_by_tenth
from ..plot import Axis, Figure, Interval, Intervals, Plot, Series, by_estimate, extent
from ..table import Tone
from .sentence import outcome_name
from .tables import estimates_title

MOST_ACROSS = 8  # levels on an interaction plot's axis; more are listed
UNSORTED_LEVELS = 8  # more are listed by their estimates
MOST_BANDS = 3
CLOUD_POINTS = 400
CELLS_PER_POINT = 2
_TONES: tuple[Tone, ...] = ("accent", "warn", "good", "marked", "bad", "")


@dataclass(frozen=True, eq=False, kw_only=True)
class _Trace:
    """One group's estimates of one outcome, at each stop."""

    label: str
    estimate: Floats
    low: Floats
    high: Floats


def effect_figure(effect: Effect, cells: int | None = None) -> Figure:
    """`cells` is the size of a terminal's chart, which has room for fewer points and bands."""
    traces = list(_traces(effect))
    title = estimates_title(effect)
    if effect.standing.kind == "optimistic":
        title += " (optimistic)"
    outcome = Axis(outcome_name(effect.fit.design))
    if not effect.of.levels:
        if len(traces) > len(_TONES):
            title += f": {len(_TONES)} of {len(traces):,} curves"
        data = _data(effect)
        curves = _curves(effect, traces, banded=len(traces) <= (1 if cells else MOST_BANDS))
        outcome = replace(outcome, span=_span([*data, *curves]))
        stride = len(effect.observed) * CELLS_PER_POINT // cells + 1 if cells else 1
        series = [*(one if one.label else _thinned(one, stride) for one in data), *curves]
        return Plot(series, column_axis(effect.of.column), outcome, title=title)
    levels = list(effect.of.levels)
    if 1 < len(traces) <= len(_TONES) and len(levels) <= MOST_ACROSS:
        return Plot(_profiles(traces), level_axis(effect.of.label, levels), outcome, title=title)
    return Intervals(_listed(levels, traces), outcome, title=title)


def importance_figure(importance: Importance, most: int = 20) -> Intervals:
    items = [Interval(name=name, estimate=rise) for name, rise in importance.rises.items()]
    title = "How much the error depends on each column"
    if len(items) > most:
        title += f": the first {most} of {len(items):,}"
    axis = Axis(f"rise in {importance.error_name} when it is shuffled")
    return Intervals(items[:most], axis, title=title, reference=0)


def _traces(effect: Effect) -> Iterator[_Trace]:
    for group, level in enumerate(effect.groups):
        for outcome, name in enumerate(effect.fit.family.levels or ("",)):
            split = f"{effect.by.label} {level}" if effect.by else ""
            yield _Trace(
                label=", ".join(filter(None, [split, name])),
                estimate=effect.estimate[group, :, outcome],
                low=effect.low[group, :, outcome],
                high=effect.high[group, :, outcome],
            )


def _thinned(points: Series, stride: int) -> Series:
    return replace(points, x=points.x[::stride], y=points.y[::stride])


def _curves(effect: Effect, traces: list[_Trace], banded: bool) -> list[Series]:
    x = np.asarray(effect.of.stops)
    series = []
    if len(traces) > len(_TONES):  # from the lowest to the highest, evenly
        ranked = sorted(traces, key=lambda trace: np.nan_to_num(trace.estimate).mean())
        traces = [ranked[round(at)] for at in np.linspace(0, len(ranked) - 1, len(_TONES))]
    for trace, tone in zip(traces, _TONES, strict=False):
        if banded and np.isfinite(trace.low).any():
            band = Series(x, trace.low, "band", upper=trace.high, tone=tone)
            series.append(band if trace.label else replace(band, tone="warn", label="95% band"))
        series.append(Series(x, trace.estimate, "line", tone=tone, label=trace.label))
    return series


def _span(all_series: list[Series]) -> tuple[float, float]:
    """The curves, their bands and the bulk of the rows. A few wild rows would flatten the rest."""
    runs = [series.upper for series in all_series if series.upper is not None]
    for series in all_series:
        is_cloud = series.shape == "points" and len(series.y) > CLOUD_POINTS
        runs.append(np.quantile(series.y, [0.005, 0.995]) if is_cloud else series.y)
    return extent(*runs)


def _data(effect: Effect) -> list[Series]:
    """Training rows. Two classes would only make two stripes, so they are shown as shares."""
    family = effect.fit.family
    if family.levels:
        return []
    x = np.asarray(effect.of.sample)
    known = np.isfinite(x) & np.isfinite(effect.observed)
    if family.classifies:
        shares = means_by_tenth(x[known], effect.observed[known])
        return [Series(*shares, tone="", label="observed share")]
    return [Series(x[known], effect.observed[known], tone="dim")]


def _profiles(traces: list[_Trace]) -> list[Series]:
    """A line through each trace's means, set a little apart so that their intervals all show."""
    series = []
    for place, (trace, tone) in enumerate(zip(traces, _TONES, strict=False)):
        x: Floats = np.arange(len(trace.estimate), dtype=float)
        x += 0.06 * (place - (len(traces) - 1) / 2)
        # A line through a mean that cannot be estimated would seem to give it.
        known = np.flatnonzero(~np.isnan(trace.estimate))
        runs = np.split(known, np.flatnonzero(np.diff(known) > 1) + 1)
        for run in runs:
            label = trace.label if run is runs[0] else ""
            series.append(Series(x[run], trace.estimate[run], "line", tone=tone, label=label))
        for at, low, high in zip(x, trace.low, trace.high, strict=True):
            if low < high:
                series.append(Series(np.array([at, at]), np.array([low, high]), "line", tone=tone))
        series.append(Series(x, trace.estimate, tone=tone))
    return series


def _listed(levels: list[str], traces: list[_Trace]) -> list[Interval]:
    items = [
        Interval(
            name=", ".join(filter(None, [level, trace.label])),
            estimate=float(trace.estimate[place]),
            low=float(trace.low[place]),
            high=float(trace.high[place]),
        )
        for trace in traces
        for place, level in enumerate(levels)
    ]
    return by_estimate(items) if len(traces) == 1 and len(items) > UNSORTED_LEVELS else items
