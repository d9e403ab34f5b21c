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
from .calls import constant_nodes
from .functions import FUNCTIONS, arguments_of
from .tree import (
    Call,
    Chain,
    Constant,
    Name,
    NamedNumber,
    Node,
    Number,
    Prefix,
    RandomIntercept,
    Text,
)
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
    """A call that has not learned yet gives stand-ins, which are enough to see what is missing."""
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


def evaluate_variable(node: Node, block: Block, learned: Learned) -> Evaluated:
    """A term's variable, with any columns that it adds, such as the one that flags fill()'s holes.

    Numbers come as a vector or as rows x columns, to match `variable_suffixes`.
    """
    found = evaluate(node, block, learned)
    if isinstance(found.value, np.ndarray) and (extra := _extra_columns(node, block, learned)):
        return Evaluated(np.array([found.value, *extra.values()]).T, found.outside)
    return found


def variable_suffixes(node: Node, columns: Mapping[str, Column], learned: Learned) -> list[str]:
    """What follows the variable's label in the name of each of its columns, if it is numbers."""
    if isinstance(node, Name):
        return [""]
    block = no_rows([columns[name] for name in node.names])
    value = evaluate(node, block, learned).value
    if isinstance(value, np.ndarray) and value.ndim == 2:
        return [f"[{number + 1}]" for number in range(value.shape[1])]
    return ["", *_extra_columns(node, block, learned)] if isinstance(value, np.ndarray) else [""]


@np.errstate(all="ignore")
def _extra_columns(node: Node, block: Block, learned: Learned) -> dict[str, Floats]:
    if isinstance(node, Call) and (extra := FUNCTIONS[node.function].extra_columns):
        return extra(arguments_of(node), Evaluator(block, learned))
    return {}


def check(node: Node, columns: Mapping[str, Column]) -> Value:
    """Raise whatever is wrong with an expression before any row is read. Gives its kind."""
    parts = list(node.walk())
    for part in parts:
        if isinstance(part, Call):
            arguments_of(part)
    for part in parts:
        if isinstance(part, Name) and part.name not in columns:
            raise unknown_column(part.name, columns, part.span)
        if isinstance(part, Name) and columns[part.name].problem:
            raise FitbenchError(columns[part.name].problem, span=part.span)
        if isinstance(part, NamedNumber) and part.word in columns:
            hint = f"Write `{part.word}` for the column."
            raise FitbenchError(f"{part.word} is both a number and a column.", hint, part.span)
        if isinstance(part, Chain) and part.rest[0][0] in values.COMPARISONS:
            _check_comparison(part, columns)
        if isinstance(part, Call) and FUNCTIONS[part.function].takes_dates:
            _check_date(arguments_of(part).x, columns)
    return evaluate(node, no_rows([columns[name] for name in node.names]), {}).value


def _check_date(node: Node, columns: Mapping[str, Column]) -> None:
    """The number 2024, taken as days since 1970, would be a day in 1975."""
    if not any(columns[name].storage == "date" for name in node.names):
        hint = "Name a column of dates, or change this one's type to date."
        raise FitbenchError(f"{node.label} does not hold dates.", hint, node.span)


def _check_comparison(chain: Chain, columns: Mapping[str, Column]) -> None:
    """Unquoted, 2024-06-01 is a sum that comes to 2017, a day that nearly every date follows."""
    for date, other in (chain.children[:2], chain.children[1::-1]):
        dated = isinstance(date, Name) and columns[date.name].storage == "date"
        if dated and not other.names and not isinstance(other, Text):
            message = f"{date.label} holds dates, but is compared with a number."
            hint = f'Put a date in quotes, as in {date.text} > "2024-06-01".'
            raise FitbenchError(message, hint, other.span)


def no_rows(columns: Sequence[Column]) -> Block:
    """Text gets a few levels, so that it is not taken for a column of TRUE and FALSE."""
    codes = np.empty(0, np.int32)
    empty = {
        c.name: Labels(codes, c.levels[:3] or ("",)) if c.storage == "label" else np.empty(0)
        for c in columns
    }
    return Block(np.empty(0, np.intp), empty)


class Evaluator:
    """Walks an expression over one block. Functions know it as a `RowContext`."""

    def __init__(self, block: Block, learned: Learned) -> None:
        self.block = block
        self.learned = learned
        self.undefined = np.zeros(len(block), dtype=bool)
        self.provisional = False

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
            case Prefix(operator="!"):
                return values.negated(self.numbers(node.operand))
            case Prefix(operator="-"):
                return -self.numbers(node.operand)
            case Prefix():
                return self.numbers(node.operand)
            case Chain():
                result = self(node.first)
                for operator, operand in node.rest:
                    result = self.operate(result, node.first, operator, operand)
                return result
            case Call():
                arguments = arguments_of(node)
                return FUNCTIONS[node.function].compute(arguments, self)
            case RandomIntercept():
                return values.crossed([self.labels(factor) for factor in node.factors], ":")
        raise FitbenchError(
            "A . can only stand for terms, on the right of the ~.", "Name a column.", node.span
        )

    def branch(self) -> Evaluator:
        return Evaluator(self.block, self.learned)

    def constant(self, number: float) -> Floats:
        return np.broadcast_to(np.float64(number), len(self.block))

    def numbers(self, node: Node) -> Floats:
        return values.as_numbers(self(node), node)

    def labels(self, node: Node) -> Labels:
        return values.as_labels(self(node), node)

    def state(self, call: Call) -> State | None:
        self.provisional |= call.text not in self.learned
        return self.learned.get(call.text)

    def computed(self, result: Floats, *inputs: Floats) -> Floats:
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
        first = values.as_numbers(left, left_node)
        second = self.numbers(node)
        if operator in "&|":
            return (values.both if operator == "&" else values.either)(first, second)
        return self.computed(values.ARITHMETIC[operator](first, second), first, second)

    def compare(self, left: Value, left_node: Node, operator: str, node: Node) -> Truth:
        right = self(node)
        original_left = left
        left = self.like(left, left_node, right)
        right = self.like(right, node, original_left)
        unknown = values.absent(left) | values.absent(right)
        if operator in ("==", "!=") and (isinstance(left, Labels) or isinstance(right, Labels)):
            one = values.as_labels(left, left_node)
            other = values.as_labels(right, node)
            if not (isinstance(left, Labels) and isinstance(right, Labels)):
                one = values.spelled_as_numbers(one)
                other = values.spelled_as_numbers(other)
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
