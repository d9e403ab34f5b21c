"""An effect in one plain sentence. It says what goes with what, and never what causes what."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ...design.encoding import Design
from ...formula.tree import is_call
from ...inference.effects.effect import Effect, Trend
from ...inference.effects.slopes import Slope
from ...notes import figure, listed
from ...table import Floats
from ..numbers import datum

YEAR = 365.25
NOTABLE_TURN = 0.1  # of a curve's height


@dataclass(frozen=True)
class _Change:
    """An estimate and its interval, which may be NaN."""

    estimate: float
    low: float
    high: float

    def times(self, factor: float) -> _Change:
        low, high = sorted((self.low * factor, self.high * factor))
        return _Change(self.estimate * factor, low, high)

    def words(self, unit: str = "") -> tuple[str, str, str]:
        """Its size, its direction and its interval: 1.1%, lower, (1.0 to 1.2%)."""
        direction, opposite = ("lower", "higher") if self.estimate < 0 else ("higher", "lower")
        size = self.times(-1 if self.estimate < 0 else 1)
        amount = self._number(size.estimate) + unit
        near = self._number(size.low)
        far = self._number(size.high) + unit
        if not self.high > self.low:
            return amount, direction, ""
        if size.low >= 0:
            return amount, direction, f" ({near} to {far})"
        return amount, direction, f" (from {near}{unit} {opposite} to {far} {direction})"

    def _number(self, value: float) -> str:
        """To the second digit of the estimate, or the first of its margin if that is finer."""
        margin = (self.high - self.low) / 2
        grain = min(abs(self.estimate) / 10, margin if margin > 0 else math.inf)
        if not (1e-6 < grain < 1e9 and abs(value) < 1e10):
            return figure(abs(value), 3)
        return f"{abs(value):,.{max(-math.floor(math.log10(grain)), 0)}f}"


def outcome_name(design: Design, outcome: str | None = None) -> str:
    """What an effect's estimates are of."""
    level = outcome or (design.classes.positive if design.classes else None)
    if level is not None:
        return f"P({design.target.label} = {level})"
    if is_call(design.target, "cbind"):
        return f"share of {_subject(design)}"
    return "probability" if design.family.levels else design.target.label


def _subject(design: Design) -> str:
    """The response or, of hits and misses, the hits."""
    target = design.target
    return target.children[0].label if is_call(target, "cbind") else target.label


def effect_sentence(effect: Effect) -> str:
    """Of the effect over all groups, even if it is split."""
    whole = effect.whole or effect
    design = effect.fit.design
    known = whole.estimate[0][~np.isnan(whole.estimate[0, :, 0])]
    if len(known) < 2 or whole.of.is_constant:
        return f"The training rows cannot tell what goes with {whole.of.label}, all else equal."
    if not np.ptp(known, axis=0).any():
        return f"The predicted {outcome_name(design)} does not change with {whole.of.label}."
    words = _of_levels(whole) if whole.of.levels else _of_number(whole)
    words += "." if len(design.formula.predictors) == 1 else ", other columns held fixed."
    if whole.partners:
        words += f" The model lets this vary with {listed(whole.partners, 3)}."
    if whole.standing.kind == "optimistic":
        words += " Intervals are optimistic."
    return words


def _diverges(effect: Effect, low: float) -> bool:
    """Separation has taken this interval away, and the estimate is then as good as infinite."""
    return math.isnan(low) and effect.standing.kind != "withheld"


def _most_moved(effect: Effect) -> int:
    """The outcome that differs most along the column."""
    estimates = effect.estimate[0]
    return int(np.argmax(np.nanmax(estimates, axis=0) - np.nanmin(estimates, axis=0)))


def _of_levels(effect: Effect) -> str:
    design = effect.fit.design
    of = effect.of
    outcome = _most_moved(effect)
    estimates = effect.estimate[0, :, outcome]
    top = int(np.nanargmax(estimates))
    bottom = int(np.nanargmin(estimates))
    pair = (of.levels[top], of.levels[bottom])
    widest = f"At the widest gap among {len(of.levels):,} levels, " if len(of.levels) > 2 else ""
    lead = f"{widest}{of.label} = {pair[0]}"
    contrast = next((c for c in effect.contrasts if {c.earlier, c.later} == set(pair)), None)
    if contrast and not _diverges(effect, contrast.low) and (fitted := _on_fitted_scale(design)):
        change = _Change(contrast.estimate, contrast.low, contrast.high)
        change = change.times(1 if contrast.earlier == pair[0] else -1)
        return f"{lead} goes with {_change_words(design, change, fitted, f' than {pair[1]}')}"
    name = outcome_name(design, design.family.levels[outcome] if design.family.levels else None)
    highest = figure(float(estimates[top]), 3)
    lowest = figure(float(estimates[bottom]), 3)
    return f"{lead} goes with a predicted {name} of {highest}, against {lowest} for {pair[1]}"


def _on_fitted_scale(design: Design) -> str | None:
    """How a change in the linear predictor can be put in words, if it can."""
    if design.family.shape or design.scale.kind == "sqrt" or design.scale.shift:
        return None
    return "difference" if design.ratio_rate is None else "ratio"


def _change_words(design: Design, change: _Change, kind: str, than: str = "") -> str:
    if kind == "difference":
        return _in_own_units(change, outcome_name(design), than)
    logs = np.array([change.estimate, change.low, change.high]) * (design.ratio_rate or 1)
    subject = _subject(design)
    if design.family.link == "logit":
        subject = f"odds of {subject}" + (f" = {design.classes.positive}" if design.classes else "")
    with np.errstate(over="ignore"):
        ratios = np.exp(logs)
    if ratios[0] >= 2:
        estimate, low, high = (figure(ratio, 3) for ratio in ratios.tolist())
        interval = f" ({low} to {high})" if change.high > change.low else ""
        return f"{estimate} times the {subject}{than.replace('than', 'as for', 1)}{interval}"
    amount, direction, interval = _Change(*(100 * (ratios - 1)).tolist()).words("%")
    return f"{amount} {direction} {subject}{than}{interval}"


def _in_own_units(change: _Change, name: str, than: str = "") -> str:
    amount, direction, interval = change.words()
    return f"{name} {direction} by {amount}{than.replace('than', 'than for', 1)}{interval}"


def _step(effect: Effect) -> tuple[float, str]:
    """A round amount of the column that is a small part of its range, and its name."""
    of = effect.of
    extent = float(np.ptp(np.asarray(of.stops)))
    if of.column.storage == "date":
        return (YEAR, "year") if extent > 2 * YEAR else (1, "day")
    if 2 <= extent < 500:
        return 1, of.column.unit if of.column.unit.isalpha() else "unit"
    step = 10.0 ** math.floor(math.log10(extent / 5))
    return step, figure(step)


def _of_number(effect: Effect) -> str:
    design = effect.fit.design
    trend = effect.trend
    if trend and not _diverges(effect, trend.low) and (fitted := _on_fitted_scale(design)):
        return _of_trend(effect, trend, fitted)
    outcome = _most_moved(effect)
    name = outcome_name(design, design.family.levels[outcome] if design.family.levels else None)
    estimates = effect.estimate[0, :, outcome]
    if not effect.slopes or math.isnan(effect.slopes[outcome].estimate):
        lowest = _point(effect, estimates, int(np.nanargmin(estimates)))
        highest = _point(effect, estimates, int(np.nanargmax(estimates)))
        return f"The predicted {name} runs from {lowest} to {highest}"
    return _of_slope(effect, effect.slopes[outcome], name) + _turn(effect, estimates)


def _of_trend(effect: Effect, trend: Trend, kind: str) -> str:
    step, unit = _step(effect)
    lead = f"Each further {unit} of {effect.of.label}"
    if trend.of_log:
        step = math.log(1.1)
        lead = f"Each 10% more {effect.of.label}"
    change = _Change(trend.estimate, trend.low, trend.high).times(step)
    return f"{lead} goes with {_change_words(effect.fit.design, change, kind)}"


def _of_slope(effect: Effect, slope: Slope, name: str) -> str:
    step, unit = _step(effect)
    change = _in_own_units(_Change(slope.estimate, slope.low, slope.high).times(step), name)
    return f"On average, each further {unit} of {effect.of.label} goes with {change}"


def _turn(effect: Effect, estimates: Floats) -> str:
    """An average slope would mislead about a curve that rises and falls, unless that is said."""
    least = NOTABLE_TURN * (np.nanmax(estimates) - np.nanmin(estimates))
    for sign, verb in ((1, "peaks"), (-1, "is lowest")):
        heights = sign * estimates
        if np.nanmax(heights) - max(heights[0], heights[-1]) > least:
            return f", though the curve {verb} near {_stop(effect, int(np.nanargmax(heights)))}"
    return ""


def _stop(effect: Effect, place: int) -> str:
    return datum(float(np.asarray(effect.of.stops)[place]), effect.of.column, 3)


def _point(effect: Effect, estimates: Floats, place: int) -> str:
    return f"{figure(float(estimates[place]), 3)} at {effect.of.label} = {_stop(effect, place)}"
