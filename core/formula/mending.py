"""fill() and lump(), which keep the rows that holes and rare levels would cost."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from ..table import Floats, Labels, in_level_order
from . import values
from .bases import State, median
from .calls import Arguments, Function, LevelsOfCall, RowContext, Training
from .tree import Call, Chain, Name, Node, Prefix, is_call
from .values import Value

MISSING = "(missing)"  # the level of a category's holes
OTHER = "(other)"  # the level of its rare and new values
USUAL_LUMP = 5  # training rows that a level needs to stay out of the pool
_LARGEST_COUNT = 10**9


def filler(training: Training) -> float | str:
    """What goes in a hole. If training had none, a level for them could not be estimated."""
    if isinstance(training.values, Labels):
        return MISSING if training.holes else commonest(training)
    # A sparse column may be all holes in one fold. It is then constant, whatever fills it.
    return median(training.numbers) if training.holes < len(training.values) else 1.0


def commonest(training: Training) -> str:
    """Among equals, the first in the usual order."""
    return max(in_level_order(training.counts), key=training.counts.__getitem__)


def _learn_fill(arguments: Arguments, training: Training) -> State:
    """The filler, and how many training rows got it."""
    return filler(training), float(training.holes)


def _fill(arguments: Arguments, run: RowContext) -> Value:
    value = run(arguments.x)
    state = run.state(arguments.call)
    holes = values.absent(value) & ~run.undefined  # log(-1) is an error, not a hole
    if isinstance(value, np.ndarray):
        numbers = values.as_numbers(value, arguments.x)
        return np.where(holes, float(state[0]) if state else 1.0, numbers)
    labels = values.as_labels(value, arguments.x)
    return values.with_level(labels, holes, str(state[0]) if state else MISSING)


def _hole_flags(arguments: Arguments, run: RowContext) -> dict[str, Floats]:
    state = run.state(arguments.call)
    if state is None or not state[1]:
        return {}
    return {"[missing]": np.isnan(run.branch().numbers(arguments.x)).astype(float)}


def _least_rows(arguments: Arguments) -> int:
    return arguments.count("n", most=_LARGEST_COUNT)


def _learn_lump(arguments: Arguments, training: Training) -> State:
    """How many levels were pooled, then those that were not."""
    least = _least_rows(arguments)
    common = [level for level, rows in training.counts.items() if rows >= least]
    return float(len(training.counts) - len(common)), *common


def _lump(arguments: Arguments, run: RowContext) -> Labels:
    _least_rows(arguments)
    labels = run.labels(arguments.x)
    state = run.state(arguments.call)
    # With no pool to join, a new level keeps its name, so that it can be reported.
    if state is None or not state[0]:
        return labels
    levels = dict.fromkeys([*map(str, state[1:]), OTHER])
    known = {level: code for code, level in enumerate(levels)}
    return Labels(labels.positions(known, unknown=known[OTHER]), list(known))


def _own_levels_first(arguments: Arguments, levels: LevelsOfCall) -> list[str]:
    own = [level for level in levels.present if level not in (MISSING, OTHER)]
    return [*levels.order(arguments.x, own), MISSING, OTHER]


def filling(node: Node, names: Collection[str]) -> Node:
    """A variable with these columns put in fill()."""
    if not any(name in names for name in node.names) or is_call(node, "fill", "is.na", "offset"):
        return node
    # Filled from inside, a category's holes would join the level of the median.
    if isinstance(node, Name) or is_call(node, "factor", "as.factor", "cut"):
        already = any(is_call(part, "fill") for part in node.walk())
        return node if already else Call(node.span, "fill", ((None, node),))
    if isinstance(node, Call):
        filled = tuple((keyword, filling(child, names)) for keyword, child in node.arguments)
        return replace(node, arguments=filled)
    if isinstance(node, Chain):
        rest = tuple((operator, filling(child, names)) for operator, child in node.rest)
        return replace(node, first=filling(node.first, names), rest=rest)
    return replace(node, operand=filling(node.operand, names)) if isinstance(node, Prefix) else node


def unfilled(variable: Node, name: str) -> str:
    """A variable's text without the fill() around this column."""
    text = variable.text
    for part in variable.walk():
        if is_call(part, "fill") and name in part.names:
            text = text.replace(part.text, part.children[0].text)
    return text


def lumped(variable: Node, least: int = USUAL_LUMP) -> str:
    inner = variable.children[0] if is_call(variable, "lump") else variable
    return f"lump({inner.text}, {least})"


FUNCTIONS = {
    "fill": Function(
        parameters="x",
        compute=_fill,
        learn=_learn_fill,
        order=_own_levels_first,
        extra_columns=_hole_flags,
    ),
    "lump": Function(parameters="x n", compute=_lump, learn=_learn_lump, order=_own_levels_first),
}
