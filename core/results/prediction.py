"""One case's prediction, in words and along one of its inputs."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ..models import cases
from ..models.model import Model, Scores
from ..notes import figure
from .binning import column_axis
from .plot import Axis, Figure, Interval, Intervals, Plot, Series, by_estimate


def prediction_phrases(model: Model, scores: Scores) -> tuple[str, str]:
    """The first case's prediction, and its interval."""
    target = model.design.target.label
    classes = model.design.classes
    value = float(scores.predicted[0])
    ends = f"{figure(float(scores.low[0]))} to {figure(float(scores.high[0]))}"
    if model.family.has_threshold and classes:
        said = classes.positive if value >= model.spec.cutoff else classes.negative
        chance = f"P({target} = {classes.positive}) = {figure(value, 3)}"
        return f"{chance}, so say {said}", f"95% confidence interval {ends}"
    median = " (a median)" if model.design.scale.gives_medians else ""
    return f"{target} = {figure(value)}{median}", f"95% prediction interval {ends}"


def profile_figure(model: Model, case: Mapping[str, cases.Cell], field: cases.Field) -> Figure:
    """The prediction as one input moves: a curve for a number, and a list for a category."""
    stops, found = cases.along(model, case, field)
    name = field.column.name
    title = f"Along {name}"
    outcome = Axis("probability" if model.family.has_threshold else model.design.target.label)
    if field.levels:
        items = [
            Interval(
                name=level,
                estimate=found.predicted[place],
                low=found.low[place],
                high=found.high[place],
                chosen=stops[place] == case[name],
            )
            for place, level in enumerate(field.levels)
        ]
        return Intervals(by_estimate(items), outcome, title=title)
    x = np.array(stops, dtype=float)
    band = Series(x, found.low, "band", upper=found.high, tone="dim", label="95% interval")
    series = [band, Series(x, found.predicted, "line")]
    return Plot(series, column_axis(field.column), outcome, title=title)
