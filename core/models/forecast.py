"""The periods after a table's last, predicted by a model whose only input is time."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..errors import FitbenchError
from ..formula.tree import Name, is_call
from ..notes import listed
from ..rows.dataset import Dataset, Rows
from ..rows.periods import next_times
from ..table import Block, Column, Flags, Floats
from .fit import Fit, refit_on_all_rows
from .model import Model, Scores, predict
from .residuals import model_of

USUAL_PERIODS = 12
MOST_PERIODS = 1_000
_LEVELLING = ("s", "clip", "winsor")  # these functions go flat past their training range


@dataclass(frozen=True, eq=False, kw_only=True)
class Forecast:
    tested: Fit  # as it was split, which gives the held-out error
    model: Model  # refitted on all rows
    time: Column
    past: Floats  # (rows,): the time of each row that the model learned from
    observed: Floats  # (rows,)
    future: Floats  # (periods,)
    scores: Scores  # of the future


def time_column(fit: Fit) -> Column:
    """The column that a forecast steps along. A model that cannot be carried on is refused."""
    if fit.family.classifies:
        raise FitbenchError("A forecast is of a number, and this model predicts a class.")
    inputs = model_of(fit).inputs
    split = fit.dataset.split
    order = split.column if split.method == "in-order" else None
    times = [column for column in inputs if column.name == order and column.storage != "label"]
    times = times or [column for column in inputs if column.storage == "date"]
    if not times:
        hint = "Add a date to the formula, or a number by which the split is in order."
        raise FitbenchError("A forecast needs a time among the model's columns.", hint)
    time = times[0]
    if others := [column.name for column in inputs if column is not time]:
        message = f"The model also needs {listed(others)}, whose future values are not known."
        raise FitbenchError(message, "Leave those out, or score a file that has them.")
    for variable in fit.design.formula.variables:
        for node in variable.walk():
            if is_call(node, *_LEVELLING) and isinstance(node.children[0], Name):
                message = f"{node.text} goes flat after the last row, so the trend would stop."
                hint = f"Use {time.name} itself, or order the split by it and build again."
                raise FitbenchError(message, hint)
    return time


def forecast(fit: Fit, periods: int = USUAL_PERIODS) -> Forecast:
    """It learns from the held-out rows too, since the latest rows say most about the next."""
    if not 1 <= periods <= MOST_PERIODS:
        raise FitbenchError(f"A forecast has from 1 to {MOST_PERIODS:,} periods.")
    time = time_column(fit)
    final = refit_on_all_rows(fit)
    model = model_of(final, all_rows=True)
    past, observed = _history(final.dataset, model, time, final.sample.train)
    future = next_times(past, periods, dates=time.storage == "date")
    if future is None:
        message = f"The values of {time.name} are not evenly spaced, so there is no next period."
        raise FitbenchError(message, "Score a file that has the times that you want.")
    scores = predict(model, *model.replayed.apply(Block(np.arange(periods), {time.name: future})))
    if len(lost := np.flatnonzero(np.isnan(scores.predicted))):
        message = f"The model cannot predict every period: {scores.notes[int(lost[0])]}."
        raise FitbenchError(message, "Use time as a number, and only its seasons as categories.")
    return Forecast(
        tested=fit,
        model=model,
        time=time,
        past=past,
        observed=observed,
        future=future,
        scores=scores,
    )


def _history(dataset: Dataset, model: Model, time: Column, used: Flags) -> tuple[Floats, Floats]:
    block = dataset.gather([time.name, *model.design.columns], _marked, used).block
    return np.asarray(block.values[time.name], float), model.design.observed(block)


def _marked(rows: Rows) -> Flags:
    return rows.marks
