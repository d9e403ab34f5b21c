"""The family that a response gets and, if it is a class, which class is the positive one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from functools import partial

import numpy as np

from .. import limits
from ..errors import FitbenchError
from ..families import FAMILIES, Binomial, Family, Linear, Logistic, Multinomial
from ..formula.evaluate import check, evaluate
from ..formula.functions import ordered_levels
from ..formula.tree import Name, Node, is_call
from ..formula.values import as_number_label, as_numbers, no_such_level
from ..notes import listed
from ..rows.dataset import Dataset, Rows
from ..rows.split import TRAIN
from ..settings import Spec
from ..table import Column, in_level_order
from .response import Classes

_YES = {"yes", "y", "true", "t"}


def numeric_family(dataset: Dataset, response: Node, spec: Spec) -> Family | None:
    """None if the response is a class, whose family waits until its levels are counted."""
    asked = FAMILIES[spec.family] if spec.family else None
    if is_call(response, "cbind"):
        if asked not in (None, Logistic) or spec.positive is not None:
            hint = "Leave the family and the positive class out."
            raise FitbenchError("Hits and misses get a logistic model.", hint, response.span)
        return Binomial()
    if spec.positive is not None or not isinstance(check(response, dataset.columns), np.ndarray):
        return None
    if asked is None:
        binary = isinstance(response, Name) and dataset.columns[response.name].type == "binary"
        return None if binary else Linear()
    if asked is Logistic and spec.weights and _has_shares(dataset, response):
        return Binomial()
    return None if asked.classifies else asked()


def _has_shares(dataset: Dataset, response: Node) -> bool:
    return any(dataset.map(partial(_block_has_shares, response), response.names))


def _block_has_shares(response: Node, rows: Rows) -> bool:
    values = as_numbers(evaluate(response, rows.block, {}).value, response)[rows.within(TRAIN)]
    return bool(((values > 0) & (values < 1)).any())


def class_family(
    response: Node, columns: Mapping[str, Column], counts: Counter[str], spec: Spec
) -> tuple[Family, Classes | None]:
    """From the training rows' count of each class."""
    asked = FAMILIES[spec.family] if spec.family else None
    levels = in_level_order(counts)
    _check_count(response, levels, spec)
    if asked is Multinomial and spec.positive is not None:
        hint = "Leave --positive out, or use the logistic family for one class against the rest."
        raise FitbenchError("A multinomial model has no positive class.", hint)
    if asked is Multinomial or (asked is None and spec.positive is None and len(levels) > 2):
        return Multinomial(levels=tuple(ordered_levels(response, columns, counts))), None
    positive = _positive(response, columns, counts, spec)
    others = [level for level in levels if level != positive]
    negative = others[0] if len(others) == 1 else f"not {positive}"
    return (asked or Logistic)(), Classes(positive, negative, rest=len(others) > 1)


def _check_count(response: Node, levels: list[str], spec: Spec) -> None:
    if len(levels) == 1:
        message = (
            f"Every training row of {response.label} is {levels[0]},"
            " so there is nothing to tell apart."
        )
        raise FitbenchError(message, "Try a stratified split, or another response.", response.span)
    if len(levels) > limits.CATEGORY_LEVELS and spec.positive is None:
        message = f"{response.label} has {len(levels):,} different values, so it is not a class."
        hint = (
            "Predict a number or a comparison, or name a --positive."
            " A share needs its trials in --weights."
        )
        raise FitbenchError(message, hint, response.span)


def _positive(
    response: Node, columns: Mapping[str, Column], counts: Counter[str], spec: Spec
) -> str:
    """The higher number or code, yes or true, and otherwise the rarer text."""
    levels = in_level_order(counts)
    if spec.positive is not None:
        return _named(spec.positive, response, levels)
    if len(levels) > 2:
        message = f"{response.label} has {len(levels):,} classes: {listed(levels)}."
        hint = (
            "Use --family multinomial, or choose one against the rest with --positive."
            " A share needs its trials in --weights."
        )
        raise FitbenchError(message, hint, response.span)
    if isinstance(response, Name) and columns[response.name].ordered:
        return ordered_levels(response, columns, counts)[1]
    if all(as_number_label(level) for level in levels):
        return levels[1]
    return min(reversed(levels), key=lambda level: (level.casefold() not in _YES, counts[level]))


def _named(wanted: str, response: Node, levels: list[str]) -> str:
    alike = [level for level in levels if _plain(level) == _plain(wanted)]
    if wanted not in levels and len(alike) != 1:
        raise no_such_level(f"In the training rows, {response.label}", wanted, levels, response)
    return wanted if wanted in levels else alike[0]


def _plain(level: str) -> str:
    return as_number_label(level) or level.casefold()
