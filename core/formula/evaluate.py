"""Expressions evaluated on a block of rows, in float64."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..errors import FitbenchError, unknown_column
from ..table import Block, Column, Flags, Floats, Labels
from . import values
from .bases import State
from .functions import Arguments, call, constant_nodes
from .tree import Call, Chain, Constant, Name, Node, Number, Prefix, RandomIntercept, Text
from .values import Truth, Value

Learned = Mapping[str, State]  # by the text of the call that learned it


@dataclass(frozen=True, eq=False)
class Evaluated:
    value: Value
    outside: Flags | None  # rows that have no value because of a function's domain

    @cached_property
    def missing(self) -> Flags:
        """For that reason or any other."""
        return values.absent(self.value)


def evaluate(node: Node, block: Block, learned: Learned) -> Evaluated:
    """A transform that has not been learned yet gives zeros, which is enough to see what is missing."""
    if isinstance(node, Name) and node.name in block.values:
        return Evaluated(block.values[node.name], None)
    evaluator = Evaluator(block, learned)
    with np.errstate(all="ignore"):
        value = evaluator(node)
    outside = values.absent(value) & evaluator.undefined
    if isinstance(value, np.ndarray):
        infinite = np.isinf(value) if value.ndim == 1 else np.isinf(value).any(axis=1)
        if infinite.any():
            value = np.where(infinite, np.nan, value.T).T
            outside |= infinite
    return Evaluated(value, outside if outside.any() else None)


def check(node: Node, columns: Mapping[str, Column]) -> Value:
    """Raise whatever is wrong with an expression before any row is read. The result shows its kind."""
    for part in node.walk():
        if isinstance(part, Call):
            Arguments.of(part)
    for part in (part for part in node.walk() if isinstance(part, Name)):
        if part.name not in columns:
            raise unknown_column(part.name, columns, part.span)
        if columns[part.name].problem:
            raise FitbenchError(columns[part.name].problem, span=part.span)
    _check_dates(node, columns)
    return evaluate(node, no_rows([columns[name] for name in node.names]), {}).value


def _check_dates(node: Node, columns: Mapping[str, Column]) -> None:
    """Unquoted, 2024-06-01 is a sum that comes to 2017, and nearly every date would be later than that day."""
    for chain in (
        part
        for part in node.walk()
        if isinstance(part, Chain) and part.rest[0][0] in values.COMPARISONS
    ):
        for date, other in (chain.children[:2], chain.children[1::-1]):
            dated = isinstance(date, Name) and columns[date.name].storage == "date"
            if dated and not other.names and not isinstance(other, Text):
                hint = f'Put a date in quotes, as in {date.text} > "2024-06-01".'
                raise FitbenchError(
                    f"{date.label} holds dates, but is compared with a number.", hint, other.span
                )


def no_rows(columns: Sequence[Column]) -> Block:
    """Text gets a few levels, so that it is not taken for a column of TRUE and FALSE."""
    codes = np.empty(0, np.int32)
    empty = {
        c.name: Labels(codes, c.levels[:3] or ("",)) if c.storage == "label" else np.empty(0)
        for c in columns
    }
    return Block(np.empty(0, np.intp), empty)


class Evaluator:
    def __init__(self, block: Block, learned: Learned) -> None:
        self.block = block
        self.learned = learned
        self.undefined = np.zeros(
            len(block), dtype=bool
        )  # rows where a function made NaN out of numbers

    def __call__(self, node: Node) -> Value:
        match node:
            case Name():
                return self.block.values[node.name]
            case Number():
                return self.constant(node.value)
            case Constant():
                return Truth(self.constant({"TRUE": 1.0, "FALSE": 0.0, "NA": np.nan}[node.word]))
            case Text():
                return Labels(np.zeros(len(self.block), np.int32), (node.value,))
            case Prefix(operator="("):
                return self(node.operand)
            case Prefix():
                inner = self.numbers(node.operand)
                return (
                    values.negated(inner)
                    if node.operator == "!"
                    else -inner
                    if node.operator == "-"
                    else inner
                )
            case Chain():
                result = self(node.first)
                for operator, operand in node.rest:
                    result = self.operate(result, node.first, operator, operand)
                return result
            case Call():
                return call(node, self)
            case RandomIntercept():
                parts = [values.as_labels(self(factor), factor) for factor in node.factors]
                return values.crossed(parts, ":")
        raise FitbenchError(
            "A . can only stand for terms, on the right of the ~.", "Name a column.", node.span
        )

    def branch(self) -> Evaluator:
        """An evaluator whose trouble with domains counts only where the caller says so."""
        return Evaluator(self.block, self.learned)

    def constant(self, number: float) -> Floats:
        return np.broadcast_to(np.float64(number), len(self.block))

    def numbers(self, node: Node) -> Floats:
        return values.as_numbers(self(node), node)

    def computed(self, result: Floats, *inputs: Floats) -> Floats:
        """`result`, made missing wherever an input is, with any other NaN put down to the domain."""
        missing = np.logical_or.reduce([np.isnan(numbers) for numbers in inputs])
        self.undefined |= np.isnan(result) & ~missing
        return np.where(missing, np.nan, result) if missing.any() else result

    def operate(self, left: Value, left_node: Node, operator: str, node: Node) -> Value:
        if operator == "%in%":
            found = np.zeros(len(self.block), dtype=bool)
            for item in constant_nodes(node):
                found |= self.compare(left, left_node, "==", item).numbers == 1
            return Truth(found.astype(float))
        if operator in values.COMPARISONS:
            return self.compare(left, left_node, operator, node)
        if operator == ":":
            raise FitbenchError(
                "A : joins terms, and has no meaning in arithmetic.", "Multiply with *.", node.span
            )
        first, second = values.as_numbers(left, left_node), self.numbers(node)
        if operator in "&|":
            return (values.both if operator == "&" else values.either)(first, second)
        return self.computed(values.ARITHMETIC[operator](first, second), first, second)

    def compare(self, left: Value, left_node: Node, operator: str, node: Node) -> Truth:
        right = self(node)
        left, right = self.like(left, left_node, right), self.like(right, node, left)
        unknown = values.absent(left) | values.absent(right)
        if operator in ("==", "!=") and (isinstance(left, Labels) or isinstance(right, Labels)):
            one, other = values.as_labels(left, left_node), values.as_labels(right, node)
            if not (isinstance(left, Labels) and isinstance(right, Labels)):
                one, other = values.spelled_as_numbers(one), values.spelled_as_numbers(other)
            one, other = values.on_common_levels(one, other)
            return values.truth((one.codes == other.codes) == (operator == "=="), unknown)
        holds = values.COMPARISONS[operator](
            values.as_numbers(left, left_node), values.as_numbers(right, node)
        )
        return values.truth(holds, unknown)

    def like(self, value: Value, node: Node, other: Value) -> Value:
        """Quoted text that is compared with numbers is itself a number or a date."""
        if not isinstance(node, Text) or not isinstance(other, np.ndarray):
            return value
        for read in (float, values.parse_date):
            try:
                return self.constant(read(node.value))
            except ValueError:
                continue
        hint = 'Give a number, or a date such as "2024-12-31".'
        raise FitbenchError(f"{node.text} is compared with numbers.", hint, node.span)
