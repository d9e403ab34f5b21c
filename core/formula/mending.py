"""fill() and lump(), which keep the rows that holes and rare levels would cost."""

from __future__ import annotations

import numpy as np

from ..table import Floats, Labels
from . import values
from .bases import State, median
from .calls import Arguments, Evaluation, Function, LevelsOfCall, Training
from .values import Value

MISSING = "(missing)"  # the level of a category's holes
OTHER = "(other)"  # the level of its rare and new values
_LARGEST_COUNT = 10**9


def filler(training: Training) -> float | str:
    """What goes in a hole. If training had none, a level for them could not be estimated."""
    if not isinstance(training.values, Labels):
        return median(training.numbers)
    commonest = max(training.counts, key=training.counts.__getitem__)
    return MISSING if training.holes else commonest


def _learn_fill(arguments: Arguments, training: Training) -> State:
    """The filler, and how many training rows got it."""
    return filler(training), float(training.holes)


def _fill(arguments: Arguments, run: Evaluation) -> Value:
    value = run(arguments.x)
    state = run.state(arguments.call)
    holes = values.absent(value) & ~run.undefined  # log(-1) is an error, not a hole
    if isinstance(value, np.ndarray):
        numbers = values.as_numbers(value, arguments.x)
        return np.where(holes, float(state[0]) if state else 1.0, numbers)
    labels = values.as_labels(value, arguments.x)
    return values.with_level(labels, holes, str(state[0]) if state else MISSING)


def _hole_flags(arguments: Arguments, run: Evaluation) -> dict[str, Floats]:
    state = run.state(arguments.call)
    if state is None or not state[1]:
        return {}
    return {"[missing]": np.isnan(run.branch().numbers(arguments.x)).astype(float)}


def _least_rows(arguments: Arguments) -> int:
    return arguments.count("n", most=_LARGEST_COUNT)


def _learn_lump(arguments: Arguments, training: Training) -> State:
    """How many levels were pooled, then those that were not."""
    least = _least_rows(arguments)
    common = [level for level, rows in training.counts.items() if rows >= least]
    return float(len(training.counts) - len(common)), *common


def _lump(arguments: Arguments, run: Evaluation) -> Labels:
    _least_rows(arguments)
    labels = run.labels(arguments.x)
    state = run.state(arguments.call)
    # With no pool to join, a new level keeps its name, so that it can be reported.
    if state is None or not state[0]:
        return labels
    levels = dict.fromkeys([*map(str, state[1:]), OTHER])
    known = {level: code for code, level in enumerate(levels)}
    return Labels(labels.positions(known, unknown=known[OTHER]), list(known))


def _own_levels_first(arguments: Arguments, levels: LevelsOfCall) -> list[str]:
    own = [level for level in levels.present if level not in (MISSING, OTHER)]
    return [*levels.order(arguments.x, own), MISSING, OTHER]


FUNCTIONS = {
    "fill": Function(
        parameters="x",
        compute=_fill,
        learn=_learn_fill,
        order=_own_levels_first,
        extra_columns=_hole_flags,
    ),
    "lump": Function(parameters="x n", compute=_lump, learn=_learn_lump, order=_own_levels_first),
}
