"""Passes that learn from training rows, shared by recipes and models."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..errors import FitbenchError
from ..formula.bases import State
from ..formula.evaluate import Learned, evaluate
from ..formula.functions import arguments_of, learn, learns
from ..formula.tree import Call, Node
from ..formula.values import as_labels, as_numbers
from ..notes import counted, listed
from ..table import Flags, Indices, Values, join_values
from .dataset import Dataset, Rows

EXAMPLES = 5


@dataclass(frozen=True)
class RowSet:
    """How many rows, and the first few of their numbers."""

    count: int = 0
    first: tuple[int, ...] = ()

    @staticmethod
    def of(index: Indices, rows: Flags) -> RowSet:
        found = index[rows]
        return RowSet(len(found), tuple((found[:EXAMPLES] + 1).tolist()))

    def __add__(self, other: RowSet) -> RowSet:
        return RowSet(self.count + other.count, (self.first + other.first)[:EXAMPLES])

    def __bool__(self) -> bool:
        return self.count > 0

    def __str__(self) -> str:
        noun = "rows" if self.count > 1 else "row"
        return f"{noun} {listed(self.first, EXAMPLES, self.count)}"


def outside_domain(node: Node, rows: RowSet) -> FitbenchError:
    message = f"{node.text} has no finite value in {counted(rows.count, 'row')}: {rows}."
    hint = "Correct or filter those rows, or use another function, such as log1p() for zeros."
    return FitbenchError(message, hint, node.span)


def learning_calls(nodes: Iterable[Node]) -> list[Call]:
    """Every call that learns, inner ones first."""
    calls = {
        part.text: part
        for node in nodes
        for part in node.walk()
        if isinstance(part, Call) and learns(part)
    }
    return list(calls.values())


def learn_transforms(dataset: Dataset, nodes: Iterable[Node], rows: Flags) -> dict[str, State]:
    """What each call learns from these rows. Each holds one column in memory while it does."""
    learned: dict[str, State] = {}
    for call in learning_calls(nodes):
        x = training_values(dataset, arguments_of(call).x, learned, rows)
        learned[call.text] = learn(call, x, dataset.columns)
    return learned


def training_values(dataset: Dataset, node: Node, learned: Learned, rows: Flags) -> Values:
    """An expression in those of the rows that the recipe keeps, holes included."""
    work = partial(_values, node, dict(learned))
    return join_values(list(dataset.map(work, node.names, "Learning", rows)))


def _values(node: Node, learned: Learned, rows: Rows) -> Values:
    value = evaluate(node, rows.block, learned).value
    wanted: Flags = rows.marks & rows.kept
    if isinstance(value, np.ndarray):
        return as_numbers(value, node)[wanted]
    return as_labels(value, node)[wanted]
