"""The charts of how well a fit predicts one set of rows."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..families.class_scores import ClassScores
from ..families.confusion import Confusion
from ..models.crossval import CrossValidation
from ..models.fit import Fit
from ..rows.split import PARTITIONS, TRAIN
from ..table import Floats, Indices
from .binning import trend
from .class_plots import CLASSIFIER_PLOTS, calibration_plot
from .measures import SET_NAMES, confusion_of
from .plot import Axis, Plot, RowPoints, Series, extent, guide
from .table import Table
from .time_plot import OVER_TIME, has_time_plot, time_plot

PREDICTED = "Predicted vs observed"
CONFUSION = "Confusion matrix"
_KINDS = {
    "observed": (PREDICTED,),
    "ranking": tuple(CLASSIFIER_PLOTS),
    "confusion": (CONFUSION, "Calibration"),
}


def chart_kinds(fit: Fit) -> list[str]:
    """The charts that suit this fit's family, the usual one first."""
    return [*_KINDS[fit.family.charts], *([OVER_TIME] if has_time_plot(fit) else [])]


def fit_chart(fit: Fit, kind: str, rows: str, cv: CrossValidation | None = None) -> Plot | Table:
    """One of `chart_kinds` for the rows called train, validation, test or, with `cv`, cv.

    A confusion matrix is a table. The chart over time has all the rows that may be seen.
    """
    if kind == OVER_TIME:
        return time_plot(fit)
    source = cv if cv and rows == "cv" else None
    tally = source.tally if source else fit.tallies[rows]
    title = f"{kind}: {SET_NAMES[rows]} rows"
    if kind == CONFUSION:
        return replace(confusion_of(fit, tally), title=title)
    shown = source or fit.predictions
    places = scored_places(fit, rows, shown.predicted)
    x = fit.predictions.observed[places]
    y = shown.predicted[places]
    if isinstance(tally, Confusion):
        plot = calibration_plot(tally)
    elif isinstance(tally, ClassScores):
        plot = CLASSIFIER_PLOTS[kind](tally, fit.spec.miss_cost or 1)
    else:
        plot = predicted_against_observed(x, y, fit.design.target.label)
    drawn = not fit.family.classifies
    points = RowPoints(places=places, x=x, y=y, badness=shown.losses[places], drawn=drawn)
    return replace(plot, title=title, rows=points)


def scored_places(fit: Fit, rows: str, predicted: Floats) -> Indices:
    """The shown rows that count in a set's error."""
    role = TRAIN if rows == "cv" else PARTITIONS.index(rows)
    in_set = fit.dataset.partition[fit.dataset.shown_index] == role
    return np.flatnonzero(fit.predictions.scored & in_set & np.isfinite(predicted))


def predicted_against_observed(observed: Floats, predicted: Floats, name: str) -> Plot:
    span = extent(observed, predicted)
    ends = np.array(span)
    series = [
        Series(observed, predicted),
        guide(span, span, "perfect"),
        Series(ends, trend(observed, predicted, ends), "line", tone="warn", label="trend"),
    ]
    return Plot(series, Axis(f"observed {name}", span), Axis("predicted", span))
