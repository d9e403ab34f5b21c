"""Observed and predicted values against time, for a split that is in order."""

from __future__ import annotations

import numpy as np

from ..models.fit import Fit
from ..models.model import predict
from ..models.residuals import model_of
from ..rows.dataset import Dataset, Rows, sampled
from ..rows.split import TEST, TRAIN, VALIDATION
from ..table import Floats
from .plot import Axis, Plot, RowPoints, Series, extent

OVER_TIME = "Over time"


def has_time_plot(fit: Fit) -> bool:
    """Several classes have no one number to draw."""
    return fit.dataset.split.method == "in-order" and fit.predictions.expected.ndim == 1


def time_plot(fit: Fit) -> Plot:
    """Every row that may be seen. Where rows share a time, the line and band are their means."""
    dataset = fit.dataset
    dates = [column.name for column in dataset.columns.values() if column.storage == "date"]
    names = [*fit.design.columns, *([dataset.split.column] if dataset.split.column else dates)]
    rows = dataset.gather(names, lambda rows: sampled(rows.block.index, dataset.shown_share))
    times, axis = _times(dataset, rows, dates)
    scores = predict(model_of(fit), rows.block)
    observed = fit.predictions.observed
    predicted = fit.predictions.predicted
    scored = fit.predictions.scored
    train = scored & (rows.partition == TRAIN)
    held = scored & ~train

    series = [
        Series(times[train], observed[train], tone="", label="training"),
        Series(
            *means_by_time(times[scored], predicted[scored]), "line", tone="warn", label="predicted"
        ),
    ]
    if held.any():
        stops, low = means_by_time(times[held], scores.low[held])
        high = means_by_time(times[held], scores.high[held])[1]
        series.insert(1, Series(times[held], observed[held], label="held out"))
        series.append(Series(stops, low, "band", tone="dim", label="95% interval", upper=high))
        height = extent(observed[scored], predicted[scored], low, high)
        for role in (VALIDATION, TEST):
            if len(later := times[scored & (rows.partition == role)]):
                series.append(Series(np.full(2, later.min()), np.array(height), "line", tone="dim"))
    places = np.flatnonzero(scored)
    points = RowPoints(
        places=places,
        x=times[places],
        y=observed[places],
        badness=np.abs(observed - predicted)[places],
    )
    title = f"{OVER_TIME}: held out from the upright line" if held.any() else OVER_TIME
    return Plot(series, axis, Axis(fit.design.target.label), title=title, rows=points)


def _times(dataset: Dataset, rows: Rows, dates: list[str]) -> tuple[Floats, Axis]:
    """By the split's column; with none, by a date that rises down the file, or else by row."""
    if dataset.split.column and dataset.split_keys is not None:
        column = dataset.columns[dataset.split.column]
        values = rows.block.values[column.name]
        if isinstance(values, np.ndarray):
            return values, Axis(column.name, dates=column.storage == "date")
        periods = dataset.split_keys[rows.block.index].astype(float) + 1
        return periods, Axis(f"{column.name}, counted from the first", whole=True)
    for name in dates:
        values = np.asarray(rows.block.values[name], float)
        if (np.diff(values) >= 0).all() and values[0] < values[-1]:
            return values, Axis(name, dates=True)
    return rows.block.index.astype(float) + 1, Axis("row", whole=True)


def means_by_time(times: Floats, values: Floats) -> tuple[Floats, Floats]:
    """The distinct times in order, and the mean value at each."""
    stops, which, counts = np.unique(times, return_inverse=True, return_counts=True)
    return stops, np.bincount(which, values) / counts
