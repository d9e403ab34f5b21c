"""The charts of how well a fit predicts one set of rows."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..families.class_scores import ClassScores
from ..models.crossval import CrossValidation
from ..models.fit import Fit
from ..rows.split import PARTITIONS, TRAIN
from ..table import Floats, Indices
from .binning import trend
from .class_plots import CLASSIFIER_PLOTS
from .measures import SET_NAMES
from .plot import Axis, Plot, RowPoints, Series, extent, guide
from .table import Table

PREDICTED = "Predicted vs observed"


def chart_kinds(fit: Fit) -> list[str]:
    """The charts that suit this fit's family, the usual one first."""
    return list(CLASSIFIER_PLOTS) if fit.family.has_threshold else [PREDICTED]


def fit_chart(fit: Fit, kind: str, rows: str, cv: CrossValidation | None = None) -> Plot | Table:
    """One of `chart_kinds` for the rows called train, validation, test or, with `cv`, cv.

    A confusion matrix is a table.
    """
    source = cv if cv and rows == "cv" else None
    tally = source.tally if source else fit.tallies[rows]
    predicted = source.predicted if source else fit.predictions.predicted
    places = scored_places(fit, rows, predicted)
    x = fit.predictions.observed[places]
    y = predicted[places]
    if isinstance(tally, ClassScores) and kind in CLASSIFIER_PLOTS:
        plot = CLASSIFIER_PLOTS[kind](tally, fit.spec.miss_cost or 1)
    else:
        plot = predicted_against_observed(x, y, fit.design.target.label)
    points = RowPoints(places=places, x=x, y=y, badness=np.abs(x - y))
    return replace(plot, title=f"{kind}: {SET_NAMES[rows]} rows", rows=points)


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
