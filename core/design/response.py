"""The response: its value on the fitted scale, and the way back to the column's own units."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..formula.evaluate import check, evaluate
from ..formula.functions import arguments_of, learns
from ..formula.tree import Name, Node, Number, is_call, unwrapped
from ..formula.values import Value, as_labels, as_numbers
from ..table import Block, Column, Floats

_LOG_BASES = {"log": math.e, "log1p": math.e, "log2": 2.0, "log10": 10.0}


@dataclass(frozen=True)
class Classes:
    positive: str
    negative: str
    rest: bool = False  # every other class counts as negative


@dataclass(frozen=True, kw_only=True)
class Scale:
    """A linear model's transform of its response: own = (inverse(fitted) - shift) / stretch."""

    kind: Literal["identity", "log", "sqrt"] = "identity"
    rate: float = 1.0  # the natural log of a logarithm's base
    shift: float = 0.0
    stretch: float = 1.0

    @property
    def gives_medians(self) -> bool:
        return self.kind != "identity"

    def to_own(self, fitted: Floats) -> Floats:
        if self.kind == "identity":
            return fitted
        with np.errstate(over="ignore"):
            inner = np.exp(self.rate * fitted) if self.kind == "log" else np.maximum(fitted, 0) ** 2
        return (inner - self.shift) / self.stretch

    def smearing_terms(self, residuals: Floats) -> Floats:
        """Their mean over the training rows is what `to_mean` needs."""
        return np.exp(self.rate * residuals) if self.kind == "log" else residuals**2

    def to_mean(self, fitted: Floats, smearing: float) -> Floats:
        """Duan's smearing: `to_own` of the fitted value plus each training residual, averaged."""
        if self.kind == "log":
            return self.to_own(fitted + math.log(smearing) / self.rate)
        return self.to_own(fitted) + smearing / self.stretch

    def log_jacobian(self, own: Floats) -> float:
        """What a log-likelihood on the fitted scale gains when restated in the column's units."""
        if self.kind == "identity":
            return 0.0
        inner = own * self.stretch + self.shift
        with np.errstate(divide="ignore"):
            run = inner * self.rate if self.kind == "log" else 2 * np.sqrt(inner)
            return float(np.log(np.abs(self.stretch / run)).sum())


def scale_of(response: Node, columns: Mapping[str, Column]) -> tuple[Scale, Node]:
    """The scale of a numeric response, and the expression that predictions are compared with."""
    call = unwrapped(response)
    if not is_call(call, *_LOG_BASES, "sqrt"):
        return Scale(), response
    given = arguments_of(call).given
    base = given.get("base", Number(call.span, _LOG_BASES.get(call.function, math.e)))
    if not isinstance(base, Number) or base.value <= 1:
        return Scale(), response
    shift, stretch, own = _as_straight_line(given["x"], columns)
    scale = Scale(
        kind="sqrt" if call.function == "sqrt" else "log",
        rate=math.log(base.value),
        shift=shift + (call.function == "log1p"),
        stretch=stretch,
    )
    return scale, own


def _as_straight_line(node: Node, columns: Mapping[str, Column]) -> tuple[float, float, Node]:
    """`y + 1` or `y / 1000` as a shift and a stretch of y, which is what users want predicted."""
    as_written = 0.0, 1.0, node
    if len(node.names) != 1 or columns[node.names[0]].storage != "number":
        return as_written
    if any(map(learns, node.walk())) or not isinstance(check(node, columns), np.ndarray):
        return as_written
    probes = np.array([0, 1e6, 1, -7.5, 1e-3, -1e12, 1e12])
    block = Block(np.arange(len(probes)), {node.names[0]: probes})
    found = as_numbers(evaluate(node, block, {}).value, node)
    shift = float(found[0])
    stretch = float(found[1] - found[0]) / 1e6
    if stretch > 0 and np.allclose(found, shift + stretch * probes, rtol=1e-9, atol=0):
        return shift, stretch, Name(node.span, node.names[0])
    return as_written


def response_values(
    value: Value, node: Node, classes: Classes | None, levels: Sequence[str]
) -> Floats:
    """A number, or a class's place. NaN where it is missing, or is a class that the model lacks."""
    if classes is None and not levels:
        return as_numbers(value, node)
    names = (classes.negative, classes.positive) if classes else levels
    known = {name: place for place, name in enumerate(names)}
    codes = as_labels(value, node).positions(known, unknown=0 if classes and classes.rest else -1)
    return np.where(codes < 0, np.nan, codes)
