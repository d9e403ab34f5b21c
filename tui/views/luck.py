"""The Compare view's charts of how much an error owes to chance, and to overfitting."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...core.errors import FitbenchError
from ...core.selection.compare import Entry
from ..render.charts import Axis, Plot, Series, extent
from ..render.plots import intervals, level_axis

MOST_MODELS = 100
MOST_BARS = 60
MARK = np.linspace(-0.12, 0.12, 5)  # a single dot is too faint


def interval_plot(entries: Sequence[Entry], error_name: str) -> Plot:
    entries = [entry for entry in entries if entry.position is not None][:MOST_MODELS]
    low, middle, high = (
        np.array([entry.figures[key] for entry in entries]) for key in ("low", "validation", "high")
    )
    if np.isnan(middle).all():
        raise FitbenchError("There are no validation rows.", "c shows the folds.")
    numbers = [str((entry.position or 0) + 1) for entry in entries]
    return Plot(intervals(low, middle, high), level_axis("model", numbers), Axis(error_name))


def errors_plot(errors: Sequence[float], across: str, error_name: str) -> Plot:
    x, y = np.arange(1.0, len(errors) + 1), np.array(errors)
    bars = Series(x, y, "bars" if len(errors) <= MOST_BARS else "points", thickness=0.5)
    return Plot(
        [bars],
        Axis(across, (0.5, len(x) + 0.5), whole=True),
        Axis(error_name, extent(y, np.zeros(1))),
    )


def degree_plot(table: Sequence[tuple[int, float, float, float]], error_name: str) -> Plot:
    degree, train, validation, cv = np.array(table).T
    series = [
        Series(degree, train, "dashes", "dim", "training"),
        Series(degree, cv, "line", "accent", "cv"),
        Series(
            (degree[:, None] + MARK).ravel(),
            np.repeat(validation, len(MARK)),
            "points",
            "warn",
            "validation",
        ),
    ]
    # A high degree can miss by thousands of times more, which would flatten the rest.
    span = extent(
        *(
            np.minimum(errors, 2 * np.fmax(train[0], validation[0]))
            for errors in (train, validation, cv)
        )
    )
    return Plot(series, Axis("degree", whole=True), Axis(error_name, span))
