"""Functions of one row at a time, which learn nothing."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, reduce

import numpy as np

from ..errors import FitbenchError
from ..table import Floats, Labels
from . import values
from .calls import Arguments, Function, RowContext
from .values import Truth, Value

ELEMENTWISE: dict[str, Callable[[Floats], Floats]] = {
    "log2": np.log2,
    "log10": np.log10,
    "log1p": np.log1p,
    "exp": np.exp,
    "expm1": np.expm1,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "sign": np.sign,
    "floor": np.floor,
    "ceiling": np.ceil,
    "trunc": np.trunc,
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
    "sinh": np.sinh,
    "cosh": np.cosh,
    "tanh": np.tanh,
    "asinh": np.arcsinh,
    "acosh": np.arccosh,
    "atanh": np.arctanh,
}


def _elementwise(
    apply: Callable[[Floats], Floats], arguments: Arguments, run: RowContext
) -> Floats:
    x = run.numbers(arguments.x)
    return run.computed(apply(x), x)


def _log(arguments: Arguments, run: RowContext) -> Floats:
    if "base" not in arguments.given:
        return _elementwise(np.log, arguments, run)
    x = run.numbers(arguments.x)
    base = run.numbers(arguments.given["base"])
    # The quotient misses whole numbers: log(1000) / log(10) is just under 3.
    logs = np.select([base == 10, base == 2], [np.log10(x), np.log2(x)], np.log(x) / np.log(base))
    return run.computed(logs, x, base)


def _atan2(arguments: Arguments, run: RowContext) -> Floats:
    return np.arctan2(run.numbers(arguments.given["y"]), run.numbers(arguments.x))


def _round(arguments: Arguments, run: RowContext) -> Floats:
    """To the nearer candidate, as R does. numpy goes by 10 * 0.15, which is exactly a half."""
    x = run.numbers(arguments.x)
    power = 10.0 ** arguments.count("digits", default=0, least=-15, most=15)
    steps = np.floor(x * power)
    down = steps / power
    up = np.ceil(x * power) / power
    goes_down = (x - down < up - x) | ((x - down == up - x) & (steps % 2 == 0))
    return np.where(goes_down, down, up)


def _extreme(pick: np.ufunc, arguments: Arguments, run: RowContext) -> Floats:
    return reduce(pick, map(run.numbers, arguments.given.values()))


def _is_missing(arguments: Arguments, run: RowContext) -> Truth:
    return Truth(values.absent(run(arguments.x)).astype(float))


def _choose(arguments: Arguments, run: RowContext) -> Value:
    given = arguments.given
    test = run.numbers(given["test"])
    chosen = test != 0
    unknown = np.isnan(test)
    yes_run = run.branch()
    no_run = run.branch()
    yes = yes_run(given["yes"])
    no = no_run(given["no"])
    run.undefined |= np.where(chosen, yes_run.undefined, no_run.undefined) & ~unknown
    run.provisional |= yes_run.provisional or no_run.provisional
    if isinstance(yes, Labels) or isinstance(no, Labels):
        yes, no = values.on_common_levels(
            values.as_labels(yes, given["yes"]), values.as_labels(no, given["no"])
        )
        codes = np.where(chosen, yes.codes, no.codes)
        return Labels(np.where(unknown, np.int32(-1), codes), yes.levels)
    numbers = np.where(
        chosen, values.as_numbers(yes, given["yes"]), values.as_numbers(no, given["no"])
    )
    numbers[unknown] = np.nan
    return Truth(numbers) if isinstance(yes, Truth) and isinstance(no, Truth) else numbers


def _cbind(arguments: Arguments, run: RowContext) -> Floats:
    """Rows x 2, both missing where either is."""
    pair = np.column_stack([run.numbers(arguments.given[name]) for name in ("hits", "misses")])
    pair[np.isnan(pair).any(axis=1)] = np.nan
    return pair


def _refuse(message: str, hint: str, arguments: Arguments, run: RowContext) -> Value:
    raise FitbenchError(message, hint, arguments.call.span)


FUNCTIONS = {
    "I": Function(parameters="x", compute=lambda arguments, run: run(arguments.x)),
    "log": Function(parameters="x base?", compute=_log),
    **{
        name: Function(parameters="x", compute=partial(_elementwise, apply))
        for name, apply in ELEMENTWISE.items()
    },
    "atan2": Function(parameters="y x", compute=_atan2),
    "round": Function(parameters="x digits?", compute=_round),
    "pmin": Function(parameters="...", compute=partial(_extreme, np.minimum)),
    "pmax": Function(parameters="...", compute=partial(_extreme, np.maximum)),
    "is.na": Function(parameters="x", compute=_is_missing),
    "ifelse": Function(parameters="test yes no", compute=_choose),
    "cbind": Function(parameters="hits misses", compute=_cbind),
    "c": Function(
        parameters="...",
        compute=partial(
            _refuse, "c() lists constants.", "Use it after %in%, or for levels, breaks or knots."
        ),
    ),
    "offset": Function(
        parameters="x",
        compute=partial(
            _refuse,
            "An offset cannot be part of an expression.",
            "Add it to the other terms, as in y ~ x + offset(log(exposure)).",
        ),
    ),
}
