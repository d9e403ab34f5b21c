"""Batches of the search tree's nodes, and the frontier where they wait in a fixed memory."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...libraries import lapack
from ...table import Flags, Floats, Indices
from .subset_problem import SubsetProblem

BATCH_BYTES = 1 << 20  # about what a core's cache holds
FRONTIER_BYTES = 32 << 20

# The fates of a column.
KEEP = 1
OPEN = 0
DROP = -1


class Nodes(NamedTuple):
    """Nodes with equally many free columns, and their goals.

    A goal is a size at which a node might still set a record. The goals of all the nodes are in
    one list. `rows` and `dual` are empty when they have been shed to save memory.
    """

    rows: Floats  # (nodes, free, width + 1): a column's row of the inverse factor, then its slope
    free: Indices  # (nodes, free): the free columns, ascending
    fate: NDArray[np.int8]  # (nodes, width): a free column's is set once a relative is decided
    size: Indices  # (nodes,): the number of kept and free columns
    rss: Floats  # (nodes,): of the model with all of those
    owner: Indices  # (goals,): the goal's node, ascending
    goal: Indices  # (goals,): the goal's size
    dual: Floats  # (goals, free): the bound's vector a, as far as it has been improved

    @property
    def node_count(self) -> int:
        return len(self.rss)

    @property
    def level(self) -> int:
        """The number of free columns."""
        return int(self.free.shape[1])

    @property
    def slopes(self) -> Floats:
        """(nodes, free): the free columns' coefficients in each node's largest model."""
        return self.rows[:, :, -1]

    def kept(self) -> Flags:
        """(nodes, width): the columns that have been branched on and kept."""
        kept: Flags = self.fate == KEEP
        np.put_along_axis(kept, self.free, False, axis=1)
        return kept

    def where(self, chosen: Flags) -> Nodes:
        """The nodes that are `chosen` (nodes,), with their goals."""
        chosen_goals = chosen[self.owner]
        new_place = chosen.cumsum() - 1
        return Nodes(
            rows=self.rows[chosen],
            free=self.free[chosen],
            fate=self.fate[chosen],
            size=self.size[chosen],
            rss=self.rss[chosen],
            owner=new_place[self.owner[chosen_goals]],
            goal=self.goal[chosen_goals],
            dual=self.dual[chosen_goals],
        )

    def shed(self) -> Nodes:
        """The same nodes without their large arrays, which can be computed again."""
        return self._replace(
            rows=np.empty((self.node_count, 0, 0)), dual=np.empty((len(self.goal), 0))
        )


def root(problem: SubsetProblem, sizes: Indices) -> Nodes:
    """The node with every column free, and these sizes as its goals.

    It starts as if shed, so its factor and RSS are computed on first use.
    """
    width = problem.width
    return Nodes(
        rows=np.empty((1, 0, 0)),
        free=np.arange(width)[None],
        fate=np.full((1, width), OPEN, np.int8),
        size=np.array([width]),
        rss=np.zeros(1),
        owner=np.zeros_like(sizes),
        goal=sizes,
        dual=np.empty((len(sizes), 0)),
    )


class Frontier:
    """The nodes that are yet to be searched, by level."""

    def __init__(self, problem: SubsetProblem) -> None:
        self._problem = problem
        self._batches: dict[int, list[Nodes]] = {}
        self._counts: dict[int, int] = {}
        self._bytes = 0

    def __bool__(self) -> bool:
        return bool(self._batches)

    def subsets(self) -> int:
        """How many subsets of the columns are not yet ruled out."""
        return sum(count << level for level, count in self._counts.items())

    def push(self, nodes: Nodes) -> None:
        if nodes.node_count:
            self._batches.setdefault(nodes.level, []).append(nodes)
            self._counts[nodes.level] = self._counts.get(nodes.level, 0) + nodes.node_count
            self._bytes += _bytes_of([nodes])
        if self._bytes > FRONTIER_BYTES:
            self._shed()

    def pop(self) -> Nodes:
        """The deepest full batch, so that no level piles up.

        Failing that, it is the level nearest the root, whose children will fill those below.
        """
        full = (level for level, count in self._counts.items() if count >= self._batch_size(level))
        level = min(full, default=max(self._counts))
        batches = self._batches.pop(level)
        count = self._counts.pop(level)
        self._bytes -= _bytes_of(batches)
        nodes = _joined([_restored(self._problem, batch) for batch in batches])
        if count < 2 * self._batch_size(level):
            return nodes
        later = np.arange(count) >= count // 2
        self.push(nodes.where(later))
        return nodes.where(~later)

    def _batch_size(self, level: int) -> int:
        node_bytes = 8 * level * (self._problem.width + 1)
        return max(1, BATCH_BYTES // node_bytes)

    def _shed(self) -> None:
        """Forget the factors nearest the root, which will be wanted last."""
        for level in sorted(self._batches, reverse=True):
            self._bytes -= _bytes_of(self._batches[level])
            self._batches[level] = [batch.shed() for batch in self._batches[level]]
            if self._bytes <= FRONTIER_BYTES * 3 // 4:
                return


def _restored(problem: SubsetProblem, nodes: Nodes) -> Nodes:
    """The nodes with their factors, which are computed afresh from the data if they were shed."""
    if nodes.rows.size:
        return nodes
    level = nodes.level
    rss = np.empty_like(nodes.rss)
    rows = np.zeros((nodes.node_count, level, problem.width + 1))
    for node, (free, kept) in enumerate(zip(nodes.free, nodes.kept(), strict=True)):
        whole = problem.factor(np.concatenate((kept.nonzero()[0], free)))
        factor = whole[-level - 1 :, -level - 1 :]  # of the free columns and the response
        inverse = np.triu(lapack.dtrtri(factor[:-1, :-1])[0])
        rows[node, :, :level] = inverse
        rows[node, :, -1] = inverse @ factor[:-1, -1]
        rss[node] = factor[-1, -1] ** 2
        problem.tick()
    return nodes._replace(rows=rows, rss=rss, dual=np.zeros((len(nodes.goal), level)))


def _joined(batches: Sequence[Nodes]) -> Nodes:
    if len(batches) == 1:
        return batches[0]
    starts = np.cumsum([0, *(batch.node_count for batch in batches[:-1])])
    renumbered = [
        batch._replace(owner=batch.owner + start)
        for batch, start in zip(batches, starts, strict=True)
    ]
    return Nodes._make(np.concatenate(arrays) for arrays in zip(*renumbered, strict=True))


def _bytes_of(batches: Sequence[Nodes]) -> int:
    return sum(batch.rows.nbytes + batch.dual.nbytes for batch in batches)
