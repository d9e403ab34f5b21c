"""The fixed list of functions that a formula may call."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING

import numpy as np

from .. import limits
from ..errors import FitbenchError, nearest
from ..notes import counted
from ..table import Column, Floats, Labels, in_level_order, number_label
from . import bases, values
from .tree import Call, Constant, Name, Node, Number, Prefix, Text, unwrapped
from .values import LARGEST, Truth, Value

if TYPE_CHECKING:
    from .evaluate import Evaluator

ELEMENTWISE: dict[str, Callable[[Floats], Floats]] = {
    "log2": np.log2, "log10": np.log10, "log1p": np.log1p, "exp": np.exp, "sqrt": np.sqrt, "abs": np.abs,
    "floor": np.floor, "sin": np.sin, "cos": np.cos,
}  # fmt: skip
# Parameters in R's order; those marked ? may be left out, and ... takes any number.
SIGNATURES = {
    **dict.fromkeys(["I", "is.na", "as.factor", *ELEMENTWISE], "x"),
    "log": "x base?",
    "pmin": "...",
    "pmax": "...",
    "c": "...",
    "offset": "x",
    "cbind": "hits misses",
    "interaction": "...",
    "ifelse": "test yes no",
    "factor": "x levels?",
    "relevel": "x ref",
    "scale": "x center? scale?",
    "poly": "x degree? raw?",
    "ns": "x df? knots?",
}


@dataclass(frozen=True, eq=False)
class Arguments:
    """A call's arguments, by the name of their parameter."""

    call: Call
    given: dict[str, Node]

    @staticmethod
    def of(node: Call) -> Arguments:
        if node.function not in SIGNATURES:
            guess = nearest(node.function, SIGNATURES)
            hint = (
                f"Did you mean {guess}()?"
                if guess
                else f"The functions are {', '.join(SIGNATURES)}."
            )
            raise FitbenchError(f"There is no function called {node.function}.", hint, node.span)
        signature = SIGNATURES[node.function].split()
        names = [word.rstrip("?") for word in signature] if signature != ["..."] else []
        given = {keyword: argument for keyword, argument in node.arguments if keyword}
        free = (
            [name for name in names if name not in given]
            if names
            else map(str, range(len(node.arguments)))
        )
        known = set(given) <= set(names)
        given.update(
            zip(
                free,
                (argument for keyword, argument in node.arguments if not keyword),
                strict=False,
            )
        )
        needed = {word for word in signature if word in names} or {"0"}
        if not known or len(given) != len(node.arguments) or not needed <= set(given):
            hint = f"Write {node.function}({', '.join(names or signature)})."
            raise FitbenchError(f"{node.text} has the wrong arguments.", hint, node.span)
        return Arguments(node, given)

    def flag(self, name: str, default: bool) -> bool:
        node = self.given.get(name)
        if node is not None and not (isinstance(node, Constant) and node.word != "NA"):
            raise FitbenchError(f"{name} is {node.text}.", "Write TRUE or FALSE.", node.span)
        return default if node is None else node.text == "TRUE"

    def count(self, name: str) -> int:
        node = self.given.get(name, Number(self.call.span, 1))
        if not isinstance(node, Number) or node.value % 1 or not 1 <= node.value <= limits.DEGREE:
            raise FitbenchError(
                f"{name} is {node.text}.",
                f"Give a whole number from 1 to {limits.DEGREE}.",
                node.span,
            )
        return int(node.value)

    def levels(self, name: str) -> list[str]:
        items = constants(self.given[name]) if name in self.given else []
        return list(
            dict.fromkeys(item if isinstance(item, str) else number_label(item) for item in items)
        )

    def knots(self) -> list[float] | None:
        if "knots" not in self.given:
            return None
        items = constants(self.given["knots"])
        numbers = [item for item in items if isinstance(item, float)]
        if len(numbers) < len(items) or len(items) >= limits.DEGREE:
            hint = f"Give fewer than {limits.DEGREE} numbers, as in knots = c(10, 20)."
            raise FitbenchError("These are not knots.", hint, self.given["knots"].span)
        return numbers


def constant_nodes(node: Node) -> list[Number | Text | Constant]:
    match node:
        case Number() | Text() | Constant(word="TRUE" | "FALSE"):
            return [node]
        case Prefix(operator="-", operand=Number(value=value)):
            return [Number(node.span, -value)]
        case Call(function="c"):
            return [item for child in node.children for item in constant_nodes(child)]
    raise FitbenchError(
        f"{node.text} is not a constant.", 'Give a number, "quoted text" or c(...).', node.span
    )


def constants(node: Node) -> list[float | str]:
    return [
        item.word if isinstance(item, Constant) else item.value for item in constant_nodes(node)
    ]


def learns(node: Node) -> bool:
    if not isinstance(node, Call) or node.function not in ("scale", "poly", "ns"):
        return False
    return not Arguments.of(node).flag("raw", False)


def learn(node: Call, x: Floats) -> bases.State:
    """What a call that `learns` keeps from the training values of its first argument."""
    arguments = Arguments.of(node)
    try:
        if len(x) == 0:
            raise FitbenchError("has no training rows to learn from.", "Check for missing values.")
        if np.abs(x).max() > LARGEST:
            raise FitbenchError(
                "has values too large to square.", "Rescale the column, or take its log."
            )
        if node.function == "scale":
            return bases.learn_scale(
                x, arguments.flag("center", True), arguments.flag("scale", True)
            )
        if node.function == "poly":
            return bases.learn_polynomial(x, arguments.count("degree"))
        return bases.learn_spline(x, arguments.count("df"), arguments.knots())
    except FitbenchError as error:
        raise FitbenchError(f"{node.text} {error.message}", error.hint, node.span) from None


def ordered_levels(
    node: Node, columns: Mapping[str, Column], present: Collection[str]
) -> list[str]:
    """The levels that the training rows have, the baseline first."""
    node, first = unwrapped(node), list[str]()
    if isinstance(node, Name):
        first = list(columns[node.name].levels)
    elif isinstance(node, Call) and node.function in ("factor", "as.factor", "relevel"):
        arguments = Arguments.of(node)
        inner = ordered_levels(arguments.given["x"], columns, present)
        first = (
            [_baseline(arguments, inner)]
            if node.function == "relevel"
            else arguments.levels("levels")
        )
        first += inner
    return [
        level for level in dict.fromkeys([*first, *in_level_order(present)]) if level in present
    ]


def _baseline(arguments: Arguments, levels: list[str]) -> str:
    """As in R, a bare number is a position among the levels."""
    ref, name = arguments.given["ref"], arguments.given["x"].label
    if isinstance(ref, Number):
        if ref.value not in range(1, len(levels) + 1):
            hint = f'A bare number counts levels; quote one to name it, as in ref = "{levels[-1]}".'
            raise FitbenchError(
                f"{name} has {counted(len(levels), 'level')}, so no level {ref.text}.",
                hint,
                ref.span,
            )
        return levels[int(ref.value) - 1]
    if len(named := arguments.levels("ref")) != 1:
        raise FitbenchError(
            f"{ref.text} is not one level.", 'Name the baseline, as in ref = "a".', ref.span
        )
    if named[0] not in levels:
        raise values.no_such_level(f"In the training rows, {name}", named[0], levels, ref)
    return named[0]


def call(node: Call, run: Evaluator) -> Value:
    arguments = Arguments.of(node)
    given = arguments.given
    match node.function:
        case "I":
            return run(given["x"])
        case "is.na":
            return Truth(values.absent(run(given["x"])).astype(float))
        case "c":
            raise FitbenchError(
                "c() lists constants.", "Use it after %in%, or for levels or knots.", node.span
            )
        case "offset":
            hint = "Add it to the other terms, as in y ~ x + offset(log(exposure))."
            raise FitbenchError("An offset cannot be part of an expression.", hint, node.span)
        case "cbind":
            pair = np.column_stack([run.numbers(given["hits"]), run.numbers(given["misses"])])
            pair[np.isnan(pair).any(axis=1)] = np.nan
            return pair
        case "interaction":
            return values.crossed([values.as_labels(run(x), x) for x in given.values()], ".")
        case "pmin" | "pmax":
            return reduce(
                np.minimum if node.function == "pmin" else np.maximum,
                map(run.numbers, given.values()),
            )
        case "ifelse":
            return _choose(given, run)
        case "factor" | "as.factor" | "relevel":
            return _factor(arguments, run)
        case "scale" | "poly" | "ns":
            return _basis(arguments, run)
    x = run.numbers(given["x"])
    if "base" in given:
        base = run.numbers(given["base"])
        # The quotient misses whole numbers: log(1000) / log(10) is just under 3.
        logs = np.select(
            [base == 10, base == 2], [np.log10(x), np.log2(x)], np.log(x) / np.log(base)
        )
        return run.computed(logs, x, base)
    return run.computed(ELEMENTWISE.get(node.function, np.log)(x), x)


def _choose(given: dict[str, Node], run: Evaluator) -> Value:
    test = run.numbers(given["test"])
    chosen, unknown = test != 0, np.isnan(test)
    yes_run, no_run = run.branch(), run.branch()
    yes, no = yes_run(given["yes"]), no_run(given["no"])
    run.undefined |= np.where(chosen, yes_run.undefined, no_run.undefined) & ~unknown
    if isinstance(yes, Labels) or isinstance(no, Labels):
        yes, no = values.on_common_levels(
            values.as_labels(yes, given["yes"]), values.as_labels(no, given["no"])
        )
        return Labels(
            np.where(unknown, np.int32(-1), np.where(chosen, yes.codes, no.codes)), yes.levels
        )
    numbers = np.where(
        chosen, values.as_numbers(yes, given["yes"]), values.as_numbers(no, given["no"])
    )
    numbers[unknown] = np.nan
    return Truth(numbers) if isinstance(yes, Truth) and isinstance(no, Truth) else numbers


def _factor(arguments: Arguments, run: Evaluator) -> Labels:
    labels = values.as_labels(run(arguments.given["x"]), arguments.given["x"])
    arguments.levels("ref")
    if levels := arguments.levels("levels"):
        return Labels(labels.positions({level: code for code, level in enumerate(levels)}), levels)
    return labels


def _basis(arguments: Arguments, run: Evaluator) -> Floats:
    node = arguments.call
    x, state = run.numbers(arguments.given["x"]), run.learned.get(node.text)
    if node.function == "scale":
        arguments.flag("center", True), arguments.flag("scale", True)
        return x * 0 if state is None else bases.scaled(x, state)
    if not learns(node):
        return np.array([x**power for power in range(1, arguments.count("degree") + 1)]).T
    x = run.computed(np.where(np.isinf(x), np.nan, x), x)
    if state is None:
        knots = arguments.knots()
        width = (
            arguments.count("degree" if node.function == "poly" else "df")
            if knots is None
            else len(knots) + 1
        )
        return np.broadcast_to((x * 0)[:, None], (len(x), width))
    return bases.polynomial(x, state) if node.function == "poly" else bases.natural_spline(x, state)
