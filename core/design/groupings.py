"""Groupings: categories whose levels get an effect each, but no column in the design.

Absorbed effects are groupings, as are the random intercepts of a linear mixed model and the
clusters of clustered errors. They may have any number of levels.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import FitbenchError
from ..families import Family
from ..formula.evaluate import Learned, evaluate
from ..formula.terms import Formula
from ..formula.tree import Name, Node, RandomIntercept, is_call
from ..formula.values import Value, as_labels, as_numbers
from ..settings import Spec
from ..table import Block, Flags
from .frame import UNSEEN, Codes

Levels = NDArray[Any]  # numbers, or strings. Ids are not spelled out, since that takes long.


@dataclass(frozen=True, eq=False)
class Grouping:
    node: Node  # what is absorbed, a whole `(1 | g)`, or the column of clusters
    levels: Levels  # those of the training rows

    @property
    def is_random(self) -> bool:
        return isinstance(self.node, RandomIntercept)

    @property
    def name(self) -> str:
        return self.node.group.label if isinstance(self.node, RandomIntercept) else self.node.label

    @property
    def ids(self) -> list[str]:
        """The columns whose values it takes as levels, even if they are numbers."""
        if isinstance(self.node, RandomIntercept):
            return [node.name for node in self.node.factors if isinstance(node, Name)]
        parts = self.node.children if is_call(self.node, "interaction") else (self.node,)
        return [node.name for node in parts if isinstance(node, Name)]

    @cached_property
    def _index(self) -> pd.Index[Any]:
        index: pd.Index[Any] = pd.Index(self.levels, dtype=self.levels.dtype)
        index.get_indexer(index[:1])  # builds its hash table, which threads must not race to do
        return index

    def codes(self, block: Block, learned: Learned) -> Codes:
        """Each row's place among the levels, or -1 if it has no value.

        A new level is one past the last for a random intercept, and UNSEEN otherwise.
        """
        node = source_of(self.node)
        value = evaluate(node, block, learned).value
        if isinstance(value, np.ndarray):
            return np.where(np.isnan(value), np.int32(-1), self._places(value))
        labels = as_labels(value, node)
        places = self._places(np.array(labels.levels, dtype=object))
        return np.append(places, np.int32(-1)).take(labels.codes)

    def _places(self, values: Levels) -> Codes:
        places = self._index.get_indexer(pd.Index(values, dtype=values.dtype)).astype(np.int32)
        places[places < 0] = len(self.levels) if self.is_random else UNSEEN
        return places


def source_of(node: Node) -> Node:
    """The expression whose values are a grouping's levels."""
    return node.group if isinstance(node, RandomIntercept) and len(node.factors) == 1 else node


def levels_in(value: Value, node: Node, rows: Flags) -> Levels:
    if isinstance(value, np.ndarray):
        return np.asarray(pd.unique(as_numbers(value, node)[rows]))
    labels = as_labels(value, node)
    return np.array(labels.levels, dtype=object)[pd.unique(labels.codes[rows])]


def grouping_nodes(formula: Formula, spec: Spec, family: Family | None) -> tuple[Node, ...]:
    """Beside a smooth or a penalty, or in another family, `(1 | g)` is a penalised term instead."""
    is_linear = family is not None and family.is_gaussian
    if not is_linear or spec.penalty or any(is_call(node, "s") for node in formula.variables):
        return formula.absorbed
    random = (node for node in formula.variables if isinstance(node, RandomIntercept))
    return (*formula.absorbed, *random)


def refuse_absorbing(formula: Formula, spec: Spec, family: Family) -> None:
    """Only plain least squares absorbs effects."""
    if not formula.absorbed:
        return
    first = formula.absorbed[0]
    if not family.is_gaussian:
        obstacle = f"A {family.title} model"
    elif spec.penalty:
        obstacle = "A penalised model"
    elif any(is_call(node, "s") for node in formula.variables):
        obstacle = "A model with a smooth"
    elif any(isinstance(node, RandomIntercept) for node in formula.variables):
        obstacle = "A model with random intercepts"
    else:
        return
    hint = f"Leave the | out, and add factor({first.text}) or (1 | {first.text}) as a term."
    raise FitbenchError(f"{obstacle} cannot absorb effects.", hint, first.span)
