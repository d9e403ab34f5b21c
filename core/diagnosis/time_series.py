"""A note for a time series whose rows are held out at random."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..errors import Remedy
from ..models.fit import Fit
from ..notes import Note
from ..rows.dataset import Rows
from ..rows.periods import next_times
from ..table import Flags


def unordered_series(fit: Fit) -> Iterator[Note]:
    """The model's only input is a date, and that keeps an even step."""
    dataset = fit.dataset
    names = list(fit.design.formula.predictors)
    if dataset.split.method != "random" or len(names) != 1:
        return
    name = names[0]
    if dataset.columns[name].storage != "date" or not dataset.source.held:
        return
    times = np.asarray(dataset.gather(names, _kept).block.values[name], float)
    if next_times(times, 1, dates=True) is not None:
        message = (
            "This is a time series, and holding out random rows flatters a forecast."
            f" Hold out the latest, with --order-by {name}."
        )
        shares = () if fit.rows["validation"] else ("--split", "80/20")
        remedy = Remedy("Hold out the latest rows", ("--order-by", name, *shares))
        yield Note("time-series", message, 0.8, remedy=remedy)


def _kept(rows: Rows) -> Flags:
    return rows.kept
