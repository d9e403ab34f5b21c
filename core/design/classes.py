"""Whether a response is a class, and which class is the positive one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

import numpy as np

from .. import limits
from ..errors import FitbenchError
from ..formula.evaluate import check
from ..formula.tree import Name, Node
from ..formula.values import as_number_label, no_such_level
from ..notes import listed
from ..settings import Spec
from ..table import Column, in_level_order
from .response import Classes

_YES = {"yes", "y", "true", "t"}


def is_classified(response: Node, columns: Mapping[str, Column], spec: Spec) -> bool:
    if (
        not isinstance(check(response, columns), np.ndarray)
        or spec.family == "logistic"
        or spec.positive is not None
    ):
        return True
    return (
        spec.family is None
        and isinstance(response, Name)
        and columns[response.name].type == "binary"
    )


def choose_classes(response: Node, counts: Counter[str], spec: Spec) -> Classes:
    """From the training rows: the higher number, yes or true, and otherwise the rarer text."""
    levels = in_level_order(counts)
    if len(levels) == 1:
        message = f"Every training row of {response.label} is {levels[0]}, so there is nothing to tell apart."
        raise FitbenchError(message, "Try a stratified split, or another response.", response.span)
    if spec.positive is not None:
        positive = _named(spec.positive, response, levels)
    elif len(levels) > limits.CATEGORY_LEVELS:
        message = f"{response.label} has {len(levels):,} different values, so it is not a class."
        raise FitbenchError(
            message, "Predict a number or a comparison, or name a --positive.", response.span
        )
    elif len(levels) > 2:
        message = f"{response.label} has {len(levels):,} classes: {listed(levels)}."
        hint = f'Choose one against the rest with --positive, or write {response.text} == "{levels[0]}" ~ ...'
        raise FitbenchError(message, hint, response.span)
    elif all(as_number_label(level) for level in levels):
        positive = levels[1]
    else:
        positive = min(
            reversed(levels), key=lambda level: (level.casefold() not in _YES, counts[level])
        )
    others = [level for level in levels if level != positive]
    return Classes(
        positive, others[0] if len(others) == 1 else f"not {positive}", rest=len(others) > 1
    )


def _named(wanted: str, response: Node, levels: list[str]) -> str:
    alike = [level for level in levels if _plain(level) == _plain(wanted)]
    if wanted not in levels and len(alike) != 1:
        raise no_such_level(f"In the training rows, {response.label}", wanted, levels, response)
    return wanted if wanted in levels else alike[0]


def _plain(level: str) -> str:
    return as_number_label(level) or level.casefold()
