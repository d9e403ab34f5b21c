"""One case's prediction, in words and along one of its inputs."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ..models import cases
from ..models.model import Model, Scores
from ..notes import figure
from .binning import column_axis
from .numbers import decimals
from .plot import Axis, Figure, Interval, Intervals, Plot, Series, by_estimate
from .table import Tone

MOST_CLASSES = 5
_CLASS_TONES: tuple[Tone, ...] = ("accent", "warn", "good", "marked", "")


def prediction_phrases(model: Model, scores: Scores) -> tuple[str, str]:
    """The first case's prediction, and its interval or its classes' probabilities."""
    family = model.family
    target = model.design.target.label
    classes = model.design.classes
    value = float(scores.predicted[0])
    if family.levels:
        chances = scores.expected[0]
        likeliest = np.argsort(-chances, kind="stable")[:MOST_CLASSES].tolist()
        listing = ", ".join(f"P({family.levels[n]}) = {decimals(chances[n])}" for n in likeliest)
        return f"{target} = {family.levels[int(value)]}", listing
    ends = f"{figure(float(scores.low[0]))} to {figure(float(scores.high[0]))}"
    kind = "prediction" if family.has_prediction_intervals else "confidence"
    interval = f"95% {kind} interval {ends}"
    if not family.has_prediction_intervals:
        interval += _remarks(model)
    if np.isnan(scores.low[0]):
        interval = "This model gives no interval."
    if family.has_threshold and classes:
        said = classes.positive if value >= model.spec.cutoff else classes.negative
        return f"P({target} = {classes.positive}) = {figure(value, 3)}, so say {said}", interval
    median = " (a median)" if model.design.predicts == "median" else ""
    return f"{target} = {figure(value)}{median}", interval


def mean_phrase(model: Model, scores: Scores) -> str:
    """The first case's confidence interval, unless `prediction_phrases` has given it."""
    if not model.family.has_prediction_intervals:
        return ""
    if model.standing.kind == "withheld":
        return f"The {model.design.predicts} has no interval. {model.standing.reason}"
    ends = f"{figure(float(scores.mean_low[0]))} to {figure(float(scores.mean_high[0]))}"
    return f"95% confidence interval of the {model.design.predicts} {ends}{_remarks(model)}"


def _remarks(model: Model) -> str:
    words = ["clustered" if model.spec.cluster else "robust"] if model.sandwich else []
    words += ["optimistic"] if model.standing.kind == "optimistic" else []
    return f" ({', '.join(words)})" if words else ""


def profile_figure(
    model: Model, case: Mapping[str, cases.CaseValue], field: cases.CaseInput
) -> Figure:
    """The prediction as one input moves: a curve for a number, and a list for a category.

    With several classes, the list is of the probability of the case's own likeliest class.
    """
    stops, found = cases.along(model, case, field)
    name = field.column.name
    title = f"Along {name}"
    classes = model.family.levels
    outcome = Axis("probability" if model.family.classifies else model.design.target.label)
    if field.levels:
        estimates = found.predicted
        if classes:
            own = int(np.nan_to_num(cases.predict_cases(model, [case]).predicted[0]))
            estimates = found.expected[:, own]
            outcome = Axis(f"P({classes[own]})")
        items = [
            Interval(
                name=level,
                estimate=estimates[place],
                low=found.low[place],
                high=found.high[place],
                chosen=stops[place] == case[name],
            )
            for place, level in enumerate(field.levels)
        ]
        return Intervals(by_estimate(items), outcome, title=title)
    x = np.array(stops, dtype=float)
    if classes:
        peaks = np.nan_to_num(found.expected).max(axis=0, initial=0)
        shown = sorted(np.argsort(-peaks, kind="stable")[:MOST_CLASSES].tolist())
        series = [
            Series(x, found.expected[:, place], "line", tone=tone, label=classes[place])
            for place, tone in zip(shown, _CLASS_TONES, strict=False)
        ]
    else:
        band = Series(x, found.low, "band", upper=found.high, tone="dim", label="95% interval")
        series = [band, Series(x, found.predicted, "line")]
    return Plot(series, column_axis(field.column), outcome, title=title)


def profile_mark(
    model: Model, case: Mapping[str, cases.CaseValue], field: cases.CaseInput
) -> tuple[float, float]:
    """Where the case itself lies on the curve along a number."""
    value = case[field.column.name]
    height = float(np.max(cases.predict_cases(model, [case]).expected[0]))
    return value if isinstance(value, float) else np.nan, height
