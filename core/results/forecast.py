"""A forecast as a table, and as a chart that carries the data on."""

from __future__ import annotations

import numpy as np

from ..models.forecast import Forecast
from ..notes import counted, figure
from .binning import column_axis
from .numbers import datum
from .plot import Axis, Plot, Series
from .table import Table, TableColumn, known
from .time_plot import means_by_time


def forecast_table(found: Forecast) -> Table:
    scores = found.scores
    times = [datum(time, found.time) for time in found.future]
    cells = times if found.time.storage == "date" else found.future.tolist()
    columns = [
        TableColumn("time", found.time.name, cells, kind="name", written=times),
        TableColumn("predicted", "forecast", scores.predicted.tolist()),
        TableColumn("low", "95% low", [known(end) for end in scores.low.tolist()]),
        TableColumn("high", "high", [known(end) for end in scores.high.tolist()], joined=True),
    ]
    return Table(columns, _title(found), _footnotes(found))


def forecast_plot(found: Forecast) -> Plot:
    scores = found.scores
    future = found.future
    series = [
        Series(*means_by_time(found.past, found.observed), "line", tone=""),
        Series(future, scores.predicted, "line", label="forecast"),
        Series(future, scores.low, "band", upper=scores.high, tone="dim", label="95% interval"),
    ]
    outcome = Axis(found.model.design.target.label)
    return Plot(series, column_axis(found.time), outcome, title=_title(found))


def _title(found: Forecast) -> str:
    return f"Forecast of {found.model.design.target.label}"


def _footnotes(found: Forecast) -> list[str]:
    fit = found.tested
    what = "Medians, fitted" if found.model.design.predicts == "median" else "Fitted"
    notes = [f"{what} on all {counted(len(found.past), 'row')}."]
    if len(np.unique(found.past)) < len(found.past):
        notes.append("Rows share a period; this predicts one row, not their total.")
    if fit.dataset.split.method == "in-order" and "validation" in fit.tallies:
        tally = fit.tallies["validation"]
        error = f"{fit.family.error_name} was {figure(tally.error)}"
        notes.append(f"{error} on {counted(tally.rows, 'held-out row')}.")
    if found.model.family.has_prediction_intervals:
        notes.append("The intervals assume a lasting trend and independent errors.")
    else:
        notes.append("The intervals are of the mean, and assume a lasting trend.")
    return [" ".join(notes)]
