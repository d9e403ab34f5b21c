"""The periods after a table's last, predicted by a model whose only input is time."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..errors import FitbenchError
from ..formula.evaluate import evaluate
from ..formula.tree import is_call
from ..notes import listed
from ..rows.dataset import Dataset, Rows
from ..rows.periods import next_times
from ..table import Block, Column, Flags, Floats
from .fit import Fit, refit_on_all_rows
from .model import Model, Scores, has_new_level, predict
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
    block, kept = _at(model, time, future)
    _refuse_levelling(model, time, _at(model, time, past)[0], block)
    scores = predict(model, block, kept)
    lost = np.isnan(scores.predicted) | has_new_level(model.design, block)
    if lost.any():
        message = f"The model cannot predict every period: {scores.notes[int(lost.argmax())]}."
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


def _at(model: Model, time: Column, times: Floats) -> tuple[Block, Flags]:
    return model.replayed.apply(Block(np.arange(len(times)), {time.name: times}))


def _refuse_levelling(model: Model, time: Column, past: Block, future: Block) -> None:
    """A curve of the month may go on, since months come round again. One of the year may not."""
    design = model.design
    nodes = (node for variable in design.formula.variables for node in variable.walk())
    for node in (node for node in nodes if is_call(node, *_LEVELLING)):
        seen, new = (
            np.asarray(evaluate(node.children[0], block, design.learned).value, float)
            for block in (past, future)
        )
        if np.any((new < np.nanmin(seen)) | (new > np.nanmax(seen))):
            message = f"{node.text} goes flat after the last row, so the trend would stop."
            hint = f"Use {time.name} itself, or order the split by it and build again."
            raise FitbenchError(message, hint)


def _history(dataset: Dataset, model: Model, time: Column, used: Flags) -> tuple[Floats, Floats]:
    block = dataset.gather([time.name, *model.design.columns], _marked, used).block
    return np.asarray(block.values[time.name], float), model.design.observed(block)


def _marked(rows: Rows) -> Flags:
    return rows.marks
