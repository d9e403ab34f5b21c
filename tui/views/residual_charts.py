"""The Checks view's charts of the training residuals."""

from __future__ import annotations

import numpy as np

from ...core.diagnosis.checks import normal_quantiles
from ...core.diagnosis.lowess import smoother
from ...core.models.residuals import Residuals
from ...core.table import Floats, Indices
from ..render.charts import Axis, Plot, Series, extent
from ..render.plots import guide
from ..widgets.chart import Picture, Points

KINDS = (
    "Residuals vs fitted",
    "Normal Q-Q",
    "Scale-location",
    "Residuals vs leverage",
    "Cook's distance",
)
STANDARDISED = Axis("standardised residual")


def residual_picture(kind: str, found: Residuals, places: Indices) -> Picture:
    z = found.standardised
    if kind == "Normal Q-Q":
        x = normal_quantiles(z)
        plot = Plot(
            [guide(extent(x), extent(x), "normal"), Series(x, z)],
            Axis("normal quantile"),
            STANDARDISED,
        )
        return plot, Points(places, x, z, np.abs(z))
    if kind == "Cook's distance":
        x = (found.rows.block.index + 1).astype(float)
        plot = Plot([Series(x, found.cooks)], Axis("row", whole=True), Axis(kind))
        return plot, Points(places, x, found.cooks, found.cooks)
    if kind == "Residuals vs leverage":
        return _smoothed(
            Points(places, found.leverage, z, found.cooks), Axis("leverage"), STANDARDISED, found
        )
    if kind == "Scale-location":
        points = Points(places, found.fitted, np.sqrt(np.abs(z)), np.abs(z))
        return _smoothed(
            points, Axis("fitted"), Axis("root of the standardised residual's size"), found
        )
    return against(found.fitted, Axis("fitted"), found, places)


def against(x: Floats, axis: Axis, found: Residuals, places: Indices) -> Picture:
    if found.fit.family.is_gaussian:
        y, title = found.pearson, "residual"
    else:
        y, title = found.frame.response - found.expected, "observed less probability"
    return _smoothed(Points(places, x, y, np.abs(found.standardised)), axis, Axis(title), found)


def _smoothed(points: Points, across: Axis, up: Axis, found: Residuals) -> Picture:
    series = [guide(extent(points.x), (0, 0)), Series(points.x, points.y)]
    if not across.names:
        # A robust smoother would take a rare class for outliers.
        line = smoother(points.x, points.y, robust=found.fit.family.is_gaussian)
        series.append(Series(*line, "line", "warn", "smoother"))
    return Plot(series, across, up), points
