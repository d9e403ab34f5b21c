"""Functions of numbers that learn from the training rows: summaries, scores and bases."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from .. import limits
from ..errors import FitbenchError
from ..table import Floats
from . import bases
from .bases import State, numbers_in
from .calls import Arguments, Function, RowContext, Training

_SUMMARIES: dict[str, Callable[[Floats], float]] = {
    "mean": lambda x: float(x.mean()),
    "sd": lambda x: float(x.std(ddof=1)) if len(x) > 1 else 0.0,
    "median": bases.median,
    "min": lambda x: float(x.min()),
    "max": lambda x: float(x.max()),
}


def _summary(arguments: Arguments, run: RowContext) -> Floats:
    run.branch().numbers(arguments.x)  # refuses text
    state = run.state(arguments.call)
    return run.constant(1.0 if state is None else float(state[0]))


def _learn_summary(of: Callable[[Floats], float], _: Arguments, training: Training) -> State:
    return (of(training.numbers),)


def _scale_flags(arguments: Arguments) -> tuple[bool, bool]:
    return arguments.flag("center", True), arguments.flag("scale", True)


def _scale(arguments: Arguments, run: RowContext) -> Floats:
    _scale_flags(arguments)
    x = run.numbers(arguments.x)
    state = run.state(arguments.call)
    return x * 0 if state is None else bases.scaled(x, numbers_in(state))


def _learn_scale(arguments: Arguments, training: Training) -> State:
    return bases.learn_scale(training.numbers, *_scale_flags(arguments))


def basis(
    arguments: Arguments,
    run: RowContext,
    width: int,
    columns: Callable[[Floats, bases.Numbers], Floats],
) -> Floats:
    """Rows x `width`: `columns` of x and what the call learned, or zeros until it has."""
    x = run.numbers(arguments.x)
    x = run.computed(np.where(np.isinf(x), np.nan, x), x)
    state = run.state(arguments.call)
    if state is None:
        return np.broadcast_to((x * 0)[:, None], (len(x), width))
    return columns(x, numbers_in(state))


def _is_orthogonal(arguments: Arguments) -> bool:
    return not arguments.flag("raw", False)


def _poly(arguments: Arguments, run: RowContext) -> Floats:
    degree = arguments.count("degree")
    if _is_orthogonal(arguments):
        return basis(arguments, run, degree, bases.polynomial)
    x = run.numbers(arguments.x)
    return np.array([x**power for power in range(1, degree + 1)]).T


def _learn_poly(arguments: Arguments, training: Training) -> State:
    return bases.learn_polynomial(training.numbers, arguments.count("degree"))


def _knots(arguments: Arguments) -> list[float] | None:
    return arguments.numbers("knots", most=limits.DEGREE - 1)


def _inner_knots(arguments: Arguments, least_df: int) -> int:
    """How many there are. A spline without any has `least_df` columns, and each adds one."""
    knots = _knots(arguments)
    if knots is not None:
        return len(knots)
    return arguments.count("df", default=least_df, least=least_df) - least_df


def _natural_spline(arguments: Arguments, run: RowContext) -> Floats:
    return basis(arguments, run, _inner_knots(arguments, 1) + 1, bases.natural_spline)


def _learn_natural_spline(arguments: Arguments, training: Training) -> State:
    return bases.learn_spline(training.numbers, _inner_knots(arguments, 1) + 1, _knots(arguments))


def _b_spline(arguments: Arguments, run: RowContext) -> Floats:
    degree = arguments.count("degree", default=3)
    width = _inner_knots(arguments, degree) + degree
    return basis(arguments, run, width, partial(bases.b_spline, degree=degree))


def _learn_b_spline(arguments: Arguments, training: Training) -> State:
    inner = _inner_knots(arguments, arguments.count("degree", default=3))
    if not np.ptp(training.numbers):
        raise FitbenchError("has one value in all the training rows.", "Leave it out.")
    return bases.learn_spline(training.numbers, inner + 1, _knots(arguments))


FUNCTIONS = {
    **{
        name: Function(parameters="x na.rm?", compute=_summary, learn=partial(_learn_summary, of))
        for name, of in _SUMMARIES.items()
    },
    "scale": Function(
        parameters="x center? scale?", compute=_scale, learn=_learn_scale, same_span=True
    ),
    "poly": Function(
        parameters="x degree? raw?",
        compute=_poly,
        learn=_learn_poly,
        learns_if=_is_orthogonal,
        same_span=True,
    ),
    "ns": Function(parameters="x df? knots?", compute=_natural_spline, learn=_learn_natural_spline),
    "bs": Function(parameters="x df? knots? degree?", compute=_b_spline, learn=_learn_b_spline),
}
