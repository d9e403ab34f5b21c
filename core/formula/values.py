"""What an expression can be worth, and the operators on those values."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import FitbenchError
from ..table import Flags, Floats, Labels, is_missing, number_label
from .tree import Node


@dataclass(frozen=True, eq=False)
class Truth:
    """1, 0, or NaN for missing."""

    numbers: Floats


Value = Floats | Labels | Truth  # poly() and ns() give Floats with a column for each basis function

ARITHMETIC: dict[str, Callable[[Floats, Floats], Floats]] = {
    "+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power, "%%": np.mod,
}  # fmt: skip
COMPARISONS: dict[str, Callable[[Floats, Floats], Flags]] = {
    "<": np.less, ">": np.greater, "<=": np.less_equal, ">=": np.greater_equal, "==": np.equal, "!=": np.not_equal,
}  # fmt: skip


def absent(value: Value) -> Flags:
    missing = is_missing(value.numbers if isinstance(value, Truth) else value)
    return missing[:, 0] if missing.ndim == 2 else missing


def as_numbers(value: Value, node: Node) -> Floats:
    if isinstance(value, Labels):
        hint = f'Compare it with a level, as in {node.text} == "a", or change the column\'s type.'
        raise FitbenchError(f"{node.label} is text, and a number is needed here.", hint, node.span)
    if isinstance(value, Truth):
        return value.numbers
    if value.ndim == 2:
        raise FitbenchError(f"{node.text} makes several columns.", "Use it as a term of its own.", node.span)
    return value


def as_labels(value: Value, node: Node) -> Labels:
    if isinstance(value, Labels):
        return value
    if isinstance(value, Truth):
        return Labels(np.nan_to_num(value.numbers, nan=-1).astype(np.int32), ("FALSE", "TRUE"))
    codes, distinct = pd.factorize(as_numbers(value, node))
    names = [number_label(number) for number in distinct.tolist()]
    # Numbers that differ only past 15 digits share a name, and so a level.
    known = {name: code for code, name in enumerate(dict.fromkeys(names))}
    return Labels(Labels(codes.astype(np.int32), names).positions(known), list(known))


def on_common_levels(left: Labels, right: Labels) -> tuple[Labels, Labels]:
    known = {level: code for code, level in enumerate(dict.fromkeys([*left.levels, *right.levels]))}
    levels = list(known)
    return Labels(left.positions(known), levels), Labels(right.positions(known), levels)


def truth(holds: Flags, unknown: Flags) -> Truth:
    return Truth(np.where(unknown, np.nan, holds))


def both(left: Floats, right: Floats) -> Truth:
    """R's `&`: false if either side is, even when the other is missing."""
    false = (left == 0) | (right == 0)
    return truth(~false, ~false & (np.isnan(left) | np.isnan(right)))


def negated(numbers: Floats) -> Truth:
    return truth(numbers == 0, np.isnan(numbers))


def either(left: Floats, right: Floats) -> Truth:
    return negated(both(negated(left).numbers, negated(right).numbers).numbers)


def parse_date(text: str) -> float:
    """Days since 1970 for an ISO date; ValueError for anything else."""
    if not (len(text) >= 10 and text[:4].isdigit() and text[4] == "-"):
        raise ValueError(text)
    return float(np.datetime64(text, "s").astype(np.int64)) / 86400
