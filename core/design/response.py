"""The response: its value on the fitted scale, and the way back to the column's own units."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..formula.evaluate import check, evaluate
from ..formula.functions import Arguments, learns
from ..formula.tree import Call, Name, Node, Number, unwrapped
from ..formula.values import as_labels, as_numbers
from ..libraries import special
from ..table import Block, Column, Floats

_LOG_BASES = {"log": math.e, "log1p": math.e, "log2": 2.0, "log10": 10.0}


@dataclass(frozen=True)
class Classes:
    positive: str
    negative: str
    rest: bool = False  # every other class counts as negative


@dataclass(frozen=True)
class Scale:
    """own units = (inverse(fitted) - shift) / stretch"""

    kind: Literal["identity", "log", "sqrt", "logit"] = "identity"
    rate: float = 1.0  # the natural log of a logarithm's base
    shift: float = 0.0
    stretch: float = 1.0

    @property
    def gives_medians(self) -> bool:
        return self.kind in ("log", "sqrt")

    def to_own(self, fitted: Floats) -> Floats:
        if self.kind == "identity":
            return fitted
        if self.kind == "logit":
            return special.expit(fitted)
        with np.errstate(over="ignore"):
            inner = np.exp(self.rate * fitted) if self.kind == "log" else np.maximum(fitted, 0) ** 2
        return (inner - self.shift) / self.stretch

    def log_jacobian(self, own: Floats) -> float:
        """What a likelihood on the fitted scale gains when it is restated in the column's own units."""
        if not self.gives_medians:
            return 0.0
        inner = own * self.stretch + self.shift
        with np.errstate(divide="ignore"):
            slopes = self.stretch / (
                inner * self.rate if self.kind == "log" else 2 * np.sqrt(inner)
            )
        return float(np.log(np.abs(slopes)).sum())


def scale_of(response: Node, columns: Mapping[str, Column]) -> tuple[Scale, Node]:
    """The scale of a numeric response, and the expression that predictions are compared with."""
    call = unwrapped(response)
    if not isinstance(call, Call) or call.function not in (*_LOG_BASES, "sqrt"):
        return Scale(), response
    given = Arguments.of(call).given
    base = given.get("base", Number(call.span, _LOG_BASES.get(call.function, math.e)))
    if not isinstance(base, Number) or base.value <= 1:
        return Scale(), response
    shift, stretch, own = _as_straight_line(given["x"], columns)
    kind: Literal["log", "sqrt"] = "sqrt" if call.function == "sqrt" else "log"
    return Scale(kind, math.log(base.value), shift + (call.function == "log1p"), stretch), own


def _as_straight_line(node: Node, columns: Mapping[str, Column]) -> tuple[float, float, Node]:
    """`y + 1` or `y / 1000` as a shift and a stretch of their column, which is what users want predicted."""
    if (
        len(node.names) == 1
        and columns[node.names[0]].storage == "number"
        and not any(map(learns, node.walk()))
    ):
        probes = np.array([0, 1e6, 1, -7.5, 1e-3, -1e12, 1e12])
        if isinstance(check(node, columns), np.ndarray):
            found = as_numbers(
                evaluate(node, Block(np.arange(len(probes)), {node.names[0]: probes}), {}).value,
                node,
            )
            shift, stretch = float(found[0]), float(found[1] - found[0]) / 1e6
            if stretch > 0 and np.allclose(found, shift + stretch * probes, rtol=1e-9, atol=0):
                return shift, stretch, Name(node.span, node.names[0])
    return 0.0, 1.0, node


def response_values(
    node: Node, classes: Classes | None, block: Block, learned: Mapping[str, tuple[float, ...]]
) -> Floats:
    """NaN where it is missing, or is a class that the model does not know."""
    value = evaluate(node, block, learned).value
    if classes is None:
        return as_numbers(value, node)
    known = {classes.negative: 0, classes.positive: 1}
    codes = as_labels(value, node).positions(known, unknown=0 if classes.rest else -1)
    return np.where(codes < 0, np.nan, codes)
