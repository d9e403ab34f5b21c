"""Batches of nodes of the search tree, and the store in which they wait within a fixed memory."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...libraries import lapack
from ...table import Flags, Floats, Indices
from .problem import SubsetProblem

BATCH_BYTES = 1 << 20  # about what a core's cache holds
WAITING_BYTES = 32 << 20
KEEP, OPEN, DROP = 1, 0, -1


class Nodes(NamedTuple):
    """Nodes with equally many free columns, and their goals: the sizes at which each might still set a record."""

    rows: Floats  # (nodes, free, width + 1): each free column's row of the inverse factor, then its slope; empty if shed
    free: Indices  # (nodes, free), ascending
    fate: NDArray[
        np.int8
    ]  # (nodes, width): a free column's is sealed once its term or a relative is decided
    size: Indices  # (nodes,): kept and free columns
    rss: Floats  # (nodes,): of the model with all of those
    owner: Indices  # (goals,): the node, ascending
    goal: Indices  # (goals,): the size
    dual: Floats  # (goals, free): where the ascent of the bound has got to; empty if shed

    @property
    def level(self) -> int:
        return int(self.free.shape[1])

    @property
    def slopes(self) -> Floats:
        return self.rows[:, :, -1]

    def kept(self) -> Flags:
        kept: Flags = self.fate == KEEP
        np.put_along_axis(kept, self.free, False, axis=1)
        return kept

    def where(self, chosen: Flags) -> Nodes:
        goals = chosen[self.owner]
        return Nodes(
            self.rows[chosen], self.free[chosen], self.fate[chosen], self.size[chosen], self.rss[chosen],
            (chosen.cumsum() - 1)[self.owner[goals]], self.goal[goals], self.dual[goals],
        )  # fmt: skip

    def shed(self) -> Nodes:
        return self._replace(
            rows=np.empty((len(self.rss), 0, 0)), dual=np.empty((len(self.goal), 0))
        )


def root(problem: SubsetProblem, sizes: Indices) -> Nodes:
    """The node with every column free. It starts as if shed, so its factor and RSS are computed on first use."""
    width = problem.width
    return Nodes(
        np.empty((1, 0, 0)), np.arange(width)[None], np.full((1, width), OPEN, np.int8), np.array([width]),
        np.zeros(1), np.zeros_like(sizes), sizes, np.empty((len(sizes), 0)),
    )  # fmt: skip


def _restored(problem: SubsetProblem, nodes: Nodes) -> Nodes:
    """Shed nodes with their factors computed afresh from the data."""
    level, rss = nodes.level, np.empty_like(nodes.rss)
    rows = np.zeros((len(nodes.rss), level, problem.width + 1))
    for node, (free, kept) in enumerate(zip(nodes.free, nodes.kept(), strict=True)):
        factor = problem.factor(np.concatenate((kept.nonzero()[0], free)))[
            -level - 1 :, -level - 1 :
        ]
        inverse = np.triu(lapack.dtrtri(factor[:-1, :-1])[0])
        rows[node, :, :level], rows[node, :, -1] = inverse, inverse @ factor[:-1, -1]
        rss[node] = factor[-1, -1] ** 2
        problem.tick()
    return nodes._replace(rows=rows, rss=rss, dual=np.zeros((len(nodes.goal), level)))


def _joined(parts: Sequence[Nodes]) -> Nodes:
    if len(parts) == 1:
        return parts[0]
    starts = np.cumsum([0, *(len(part.rss) for part in parts[:-1])])
    moved = [
        part._replace(owner=part.owner + start) for part, start in zip(parts, starts, strict=True)
    ]
    return Nodes._make(map(np.concatenate, zip(*moved, strict=True)))


class Waiting:
    """Nodes yet to be searched, by level: their number of free columns."""

    def __init__(self, problem: SubsetProblem) -> None:
        self._problem = problem
        self._parts: dict[int, list[Nodes]] = {}
        self._counts: dict[int, int] = {}
        self._bytes = 0

    def __bool__(self) -> bool:
        return bool(self._parts)

    def subsets(self) -> int:
        """How many subsets of the columns are not yet ruled out."""
        return sum(count << level for level, count in self._counts.items())

    def push(self, nodes: Nodes) -> None:
        if len(nodes.rss):
            self._parts.setdefault(nodes.level, []).append(nodes)
            self._counts[nodes.level] = self._counts.get(nodes.level, 0) + len(nodes.rss)
            self._bytes += _weight([nodes])
        if self._bytes > WAITING_BYTES:
            self._shed()

    def pop(self) -> Nodes:
        """The deepest full batch, so that no level piles up; failing that the top level, to fill those below."""
        full = (level for level, count in self._counts.items() if count >= self._batch(level))
        level = min(full, default=max(self._counts))
        parts, count = self._parts.pop(level), self._counts.pop(level)
        self._bytes -= _weight(parts)
        nodes = _joined(
            [part if part.rows.size else _restored(self._problem, part) for part in parts]
        )
        if count < 2 * self._batch(level):
            return nodes
        later = np.arange(count) >= count // 2
        self.push(nodes.where(later))
        return nodes.where(~later)

    def _batch(self, level: int) -> int:
        return max(1, BATCH_BYTES // (8 * level * (self._problem.width + 1)))

    def _shed(self) -> None:
        """Forget the factors nearest the root, which will be wanted last."""
        for level in sorted(self._parts, reverse=True):
            self._bytes -= _weight(self._parts[level])
            self._parts[level] = [part.shed() for part in self._parts[level]]
            if self._bytes <= WAITING_BYTES * 3 // 4:
                return


def _weight(parts: Sequence[Nodes]) -> int:
    return sum(part.rows.nbytes + part.dual.nbytes for part in parts)
