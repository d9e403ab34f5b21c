"""What an expression can be worth, and the operators on those values."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import FitbenchError, nearest
from ..notes import listed
from ..table import Flags, Floats, Labels, is_missing, number_label
from .tree import Node


@dataclass(frozen=True, eq=False)
class Truth:
    """1, 0, or NaN for missing."""

    numbers: Floats


Value = Floats | Labels | Truth  # poly() and ns() give Floats with a column for each basis function

LARGEST = 1e150  # past this, or below its inverse, sums of squares leave the range of float64
_LOGICAL = {"false": 0, "true": 1}
ARITHMETIC: dict[str, Callable[[Floats, Floats], Floats]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "%%": np.mod,
    "%/%": np.floor_divide,
}
COMPARISONS: dict[str, Callable[[Floats, Floats], Flags]] = {
    "<": np.less,
    ">": np.greater,
    "<=": np.less_equal,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
}


def absent(value: Value) -> Flags:
    missing = is_missing(value.numbers if isinstance(value, Truth) else value)
    return missing[:, 0] if missing.ndim == 2 else missing


def is_logical(value: Value) -> bool:
    """A comparison, or a column of TRUE and FALSE, which a file holds as text."""
    if isinstance(value, Labels):
        return all(level.casefold() in _LOGICAL for level in value.levels)
    return isinstance(value, Truth)


def as_numbers(value: Value, node: Node) -> Floats:
    if isinstance(value, Labels) and is_logical(value):
        return np.array([*(_LOGICAL[level.casefold()] for level in value.levels), np.nan])[
            value.codes
        ]
    if isinstance(value, Labels):
        hint = f'Compare it with a level, as in {node.text} == "a", or change the column\'s type.'
        raise FitbenchError(f"{node.label} is text, and a number is needed here.", hint, node.span)
    if isinstance(value, Truth):
        return value.numbers
    if value.ndim == 2:
        raise FitbenchError(
            f"{node.text} makes several columns.", "Use it as a term of its own.", node.span
        )
    return value


def no_such_level(
    name: str, level: str, levels: Sequence[str], node: Node | None = None
) -> FitbenchError:
    guess = nearest(level, levels)
    hint = f"Did you mean {guess}?" if guess else f"Its levels are {listed(levels, 8)}."
    return FitbenchError(f"{name} has no level {level!r}.", hint, node.span if node else None)


def as_labels(value: Value, node: Node) -> Labels:
    if isinstance(value, Labels):
        return value
    if isinstance(value, Truth):
        return Labels(np.nan_to_num(value.numbers, nan=-1).astype(np.int32), ("FALSE", "TRUE"))
    codes, distinct = pd.factorize(as_numbers(value, node))
    # Numbers that differ only past 15 digits share a name, and so a level.
    return _merged(codes.astype(np.int32), [number_label(number) for number in distinct.tolist()])


def spelled_as_numbers(labels: Labels) -> Labels:
    """For comparing with numbers: the level 007 is 7, and the level true is 1."""
    return _merged(labels.codes, [as_number_label(level) or level for level in labels.levels])


def as_number_label(text: str) -> str | None:
    try:
        return number_label(float(_LOGICAL.get(text.casefold(), text)))
    except ValueError:
        return None


def _merged(codes: NDArray[np.int32], names: list[str]) -> Labels:
    known = {name: code for code, name in enumerate(dict.fromkeys(names))}
    return Labels(Labels(codes, names).positions(known), list(known))


def with_level(labels: Labels, rows: Flags, level: str) -> Labels:
    """These rows get the level, which may be a new one."""
    levels = labels.levels if level in labels.levels else [*labels.levels, level]
    return Labels(np.where(rows, np.int32(levels.index(level)), labels.codes), levels)


def crossed(parts: Sequence[Labels], separator: str) -> Labels:
    """A level for each combination of the parts' levels that some row has."""
    result = parts[0]
    for part in parts[1:]:
        known = (result.codes >= 0) & (part.codes >= 0)
        width = len(part.levels)
        pairs = result.codes[known].astype(np.int64) * width + part.codes[known]
        found, distinct = pd.factorize(pairs)
        codes = np.full(len(part), -1, np.int32)
        codes[known] = found
        names = [
            result.levels[pair // width] + separator + part.levels[pair % width]
            for pair in distinct.tolist()
        ]
        result = _merged(codes, names or [""])
    return result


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
