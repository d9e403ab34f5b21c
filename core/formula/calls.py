"""What a formula's function is made of. `functions.py` has the table of them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from .. import limits
from ..errors import FitbenchError
from ..table import Column, Flags, Floats, Labels, number_label
from . import values
from .bases import State
from .tree import Call, Constant, Node, Number, Prefix, Text
from .values import LARGEST, Value


@dataclass(frozen=True, eq=False)
class Arguments:
    """A call's arguments, by the name of their parameter. Those of `...` are named 0, 1, 2."""

    call: Call
    given: dict[str, Node]

    @property
    def x(self) -> Node:
        return self.given["x"]

    def flag(self, name: str, default: bool) -> bool:
        node = self.given.get(name)
        if node is not None and not (isinstance(node, Constant) and node.word != "NA"):
            raise FitbenchError(f"{name} is {node.text}.", "Write TRUE or FALSE.", node.span)
        return default if node is None else node.text == "TRUE"

    def count(self, name: str, default: int = 1, least: int = 1, most: int = limits.DEGREE) -> int:
        node = self.given.get(name)
        if node is None:
            return default
        number = _signed(node)
        if not isinstance(number, Number) or number.value % 1 or not least <= number.value <= most:
            hint = f"Give a whole number from {least} to {most:,}."
            raise FitbenchError(f"{name} is {node.text}.", hint, node.span)
        return int(number.value)

    def levels(self, name: str) -> list[str]:
        items = constants(self.given[name]) if name in self.given else []
        names = (item if isinstance(item, str) else number_label(item) for item in items)
        return list(dict.fromkeys(names))

    def numbers(self, name: str, most: int) -> list[float] | None:
        if name not in self.given:
            return None
        items = constants(self.given[name])
        numbers = [item for item in items if isinstance(item, float)]
        if len(numbers) < len(items) or len(items) > most:
            hint = f"Give at most {most:,} numbers, as in {name} = c(10, 20)."
            raise FitbenchError(f"These are not {name}.", hint, self.given[name].span)
        return numbers


class RowContext(Protocol):
    """The rows that a function is computed on."""

    undefined: Flags  # where a function has made NaN out of numbers
    provisional: bool  # some call has not learned yet, so the values so far are stand-ins

    def __call__(self, node: Node) -> Value: ...

    def numbers(self, node: Node) -> Floats: ...

    def labels(self, node: Node) -> Labels: ...

    def constant(self, number: float) -> Floats: ...

    def computed(self, result: Floats, *inputs: Floats) -> Floats:
        """`result`, missing wherever an input is, with any other NaN put down to the domain."""

    def branch(self) -> RowContext:
        """The same rows, with an `undefined` of its own."""

    def state(self, call: Call) -> State | None:
        """What the call learned. Before that, it gives stand-ins that show which rows it loses."""


LevelOrder = Callable[[Node, Collection[str]], list[str]]  # sorts an expression's levels


@dataclass(frozen=True, eq=False)
class Training:
    """A call's `x` in the training rows. Errors here continue a sentence that names the call."""

    node: Node
    values: Floats | Labels  # with their holes
    order: LevelOrder

    @cached_property
    def holes(self) -> int:
        return int(values.absent(self.values).sum())

    @cached_property
    def numbers(self) -> Floats:
        """Without the holes; never empty."""
        self._require_some()
        numbers = values.as_numbers(self.values, self.node)
        numbers = numbers[~np.isnan(numbers)] if self.holes else numbers
        if np.abs(numbers).max() > LARGEST:
            hint = "Rescale the column, or take its log."
            raise FitbenchError("has values too large to square.", hint)
        return numbers

    @cached_property
    def counts(self) -> dict[str, int]:
        """The rows of each level, in the levels' order; never empty."""
        self._require_some()
        counts = values.as_labels(self.values, self.node).counts()
        return {level: counts[level] for level in self.order(self.node, counts)}

    def _require_some(self) -> None:
        if self.holes == len(self.values):
            raise FitbenchError("has no training rows to learn from.", "Check for missing values.")


@dataclass(frozen=True, eq=False)
class LevelsOfCall:
    """What a function needs to put its own levels in order."""

    present: Collection[str]
    columns: Mapping[str, Column]
    order: LevelOrder


@dataclass(frozen=True, kw_only=True)
class Function:
    parameters: str  # in R's order; those marked ? may be left out, and ... takes any number
    compute: Callable[[Arguments, RowContext], Value]
    learn: Callable[[Arguments, Training], State] | None = None
    learns_if: Callable[[Arguments], bool] = lambda arguments: True
    # With an intercept, its columns span the same space whichever rows it learned from.
    same_span: bool = False
    # Its levels with the baseline first. Any that it leaves out follow in their usual order.
    order: Callable[[Arguments, LevelsOfCall], list[str]] | None = None
    # Columns that it adds as a term's variable, but not inside an expression, by their suffix.
    extra_columns: Callable[[Arguments, RowContext], dict[str, Floats]] | None = None
    takes_dates: bool = False


def _signed(node: Node) -> Node:
    match node:
        case Prefix(operator="-", operand=Number(value=value)):
            return Number(node.span, -value)
    return node


def constant_nodes(node: Node) -> list[Number | Text | Constant]:
    match signed := _signed(node):
        case Number() | Text() | Constant(word="TRUE" | "FALSE"):
            return [signed]
        case Call(function="c"):
            return [item for child in node.children for item in constant_nodes(child)]
    hint = 'Give a number, "quoted text" or c(...).'
    raise FitbenchError(f"{node.text} is not a constant.", hint, node.span)


def constants(node: Node) -> list[float | str]:
    items = constant_nodes(node)
    return [item.word if isinstance(item, Constant) else item.value for item in items]
