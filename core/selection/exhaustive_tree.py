"""Branch and bound on batches of nodes. exhaustive.py explains the tree and the bounds."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from ..table import Flags, Floats
from .exhaustive_pairs import finish
from .exhaustive_problem import Indices, Problem, Records

BATCH_BYTES = 1 << 20  # about what a core's cache holds
WAITING_BYTES = 64 << 20
KEEP, OPEN, DROP = 1, 0, -1
POWER = 0.0


class Nodes(NamedTuple):
    """Nodes with equally many free columns; the first axis of each array runs over the nodes."""

    rows: Floats  # (free, width + 1): each free column's row of the inverse factor, then its slope
    free: Indices  # (free,)
    fate: NDArray[np.int8]  # (width,): a free column's fate is already sealed if its term or a relative was decided
    size: Indices  # kept and free columns
    rss: Floats  # of the model with all of those
    hopeful: Flags  # (free + 1,): whether dropping that many might still set a record

    def take(self, which: Indices | slice) -> Nodes:
        return Nodes._make(array[which] for array in self)


class Tree:
    def __init__(self, problem: Problem, records: Records) -> None:
        self.problem, self.records = problem, records
        self.waiting: list[list[Nodes]] = [[] for _ in range(problem.width + 1)]  # by number of free columns
        self.counts = [0] * (problem.width + 1)
        self.bytes = 0
        self.visited = 0
        if not problem.plain:
            self.needs = problem.needs.astype(float)
            same_term = problem.needs & problem.needs.T
            self.term_mean = same_term / same_term.sum(axis=0)

    def search(self) -> Iterator[None]:
        """Runs to the proof, yielding after each batch."""
        width = self.problem.width
        self._push(Nodes(
            np.empty((1, 0, 0)), np.arange(width)[None], np.zeros((1, width), np.int8), np.array([width]),
            np.array([self.problem.rss(np.ones(width, bool))]), np.ones((1, width + 1), bool),
        ))  # fmt: skip
        while (nodes := self._pop()) is not None:
            self.visited += len(nodes.rss)
            if self.problem.cap < width:
                nodes = yield from self._finish_capped(nodes)
            if len(nodes.rss):
                self._branch(nodes)
            yield

    def _batch(self, level: int) -> int:
        return max(1, BATCH_BYTES // (8 * level * (self.problem.width + 1)))

    def _push(self, nodes: Nodes) -> None:
        level = nodes.free.shape[1]
        if level and len(nodes.rss):
            self.waiting[level].append(nodes)
            self.counts[level] += len(nodes.rss)

    def _pop(self) -> Nodes | None:
        levels = [level for level, count in enumerate(self.counts) if count]
        if not levels:
            return None
        level = next((level for level in levels if self.counts[level] >= self._batch(level)), levels[-1])
        parts, self.waiting[level], self.counts[level] = self.waiting[level], [], 0
        parts = [part if part.rows.size else self._rebuilt(part) for part in parts]
        nodes = parts[0] if len(parts) == 1 else Nodes._make(map(np.concatenate, zip(*parts, strict=True)))
        if len(nodes.rss) >= 2 * self._batch(level):
            half = len(nodes.rss) // 2
            self._push(nodes.take(np.arange(half, len(nodes.rss))))
            return nodes.take(slice(half))
        return nodes

    def _rebuilt(self, nodes: Nodes) -> Nodes:
        count, level = nodes.free.shape
        rows = np.zeros((count, level, self.problem.width + 1))
        for node, (free, kept) in enumerate(zip(nodes.free, _kept(nodes), strict=True)):
            factor = self.problem.factor(np.concatenate((kept.nonzero()[0], free)))[-level - 1 : -1, -level - 1 :]
            inverse = np.triu(lapack.dtrtri(factor[:, :-1])[0])
            rows[node, :, :level], rows[node, :, -1] = inverse, inverse @ factor[:, -1]
        return nodes._replace(rows=rows)

    def _finish_capped(self, nodes):
        kept = nodes.size - nodes.free.shape[1]
        near = kept == max(self.problem.cap - 2, 0)
        if not near.any() or self.problem.cap < 2:
            return nodes
        last = nodes.take(near.nonzero()[0])
        yield from finish(self.problem, self.records, _kept(last).nonzero()[1].reshape(len(last.rss), -1), last.free)
        return nodes.take((~near).nonzero()[0])

    def _branch(self, nodes: Nodes) -> None:
        count, level = nodes.free.shape
        each = np.arange(count)
        vectors, slopes = nodes.rows[:, :, :-1], nodes.rows[:, :, -1]
        inverse = vectors @ vectors.mT
        variance = inverse.diagonal(axis1=1, axis2=2).copy()
        cost = slopes * slopes / variance
        share = _shares(inverse, variance, slopes, cost)
        to_beat = self.records.to_beat[nodes.size[:, None] - np.arange(1, level + 1)]
        room = to_beat - nodes.rss[:, None]
        hopeful = nodes.hopeful[:, 1:]
        if self.problem.plain:
            pivot = cost.argmax(axis=1)
            least = np.maximum(np.sort(share).cumsum(axis=1), np.sort(cost))
            hopeful = hopeful & (least < room)
            may_keep = hopeful[:, :-1].any(axis=1)
            whole = True
        else:
            fate = nodes.fate[each[:, None], nodes.free]
            doomed = fate == DROP
            spread = np.zeros((2, count, self.problem.width))
            spread[0, each[:, None], nodes.free], spread[1, each[:, None], nodes.free] = share, cost
            share = (spread[0] @ self.term_mean)[each[:, None], nodes.free]
            stake = (spread[1] @ self.needs)[each[:, None], nodes.free]
            pivot = np.where(fate == OPEN, stake, np.inf).argmax(axis=1)
            due = doomed.sum(axis=1)
            least = np.sort(np.where(doomed, 0, np.where(fate == KEEP, np.inf, share))).cumsum(axis=1)
            least += np.vecdot(share, doomed)[:, None]
            least = np.maximum(least, np.sort(cost))
            hopeful = hopeful & (least < room) & (np.arange(1, level + 1) >= due[:, None])
            may_keep = hopeful[:, :-1].any(axis=1) & (fate[each, pivot] != DROP)
        price = cost[each, pivot]
        after = hopeful & (price[:, None] < room)
        may_drop = after.any(axis=1)
        if not self.problem.plain:
            may_drop &= fate[each, pivot] != KEEP
        keeping, dropping = may_keep.nonzero()[0], may_drop.nonzero()[0]
        source = np.concatenate((keeping, dropping))
        split = len(keeping)
        others = np.arange(level - 1) + (np.arange(level - 1) >= pivot[source, None])
        flat = others + level * source[:, None]
        rows = nodes.rows.reshape(count * level, -1).take(flat, axis=0)
        gone = nodes.rows[dropping, pivot[dropping]]
        ratio = np.matvec(rows[split:, :, :-1], gone[:, :-1]) / variance[dropping, pivot[dropping], None]
        rows[split:] -= np.einsum("ni,nj->nij", ratio, gone)
        child = Nodes(
            rows,
            nodes.free.take(flat),
            nodes.fate[source],
            nodes.size[source],
            nodes.rss[source],
            np.zeros((len(source), level), bool),
        )
        child.hopeful[:split, 1:], child.hopeful[split:] = hopeful[keeping, :-1], after[dropping]
        child.size[split:] -= 1
        child.rss[split:] += price[dropping]
        column = nodes.free[source, pivot[source]]
        child.fate[:split][self.problem.needs[column[:split]]] = KEEP
        child.fate[split:][self.problem.needs.T[column[split:]]] = DROP
        for node in sorted(child.hopeful[:, 0].nonzero()[0], key=child.rss.__getitem__):
            if child.rss[node] < self.records.to_beat[child.size[node]]:
                self.records.offer(child.fate[node] != DROP)
        self._push(child)


def _shares(inverse, variance, slopes, cost):
    weight = variance**-0.5
    if POWER:
        weight = weight * (cost + 0.3 * np.median(cost, axis=1, keepdims=True) + 1e-300) ** POWER
    signed = np.copysign(weight, slopes)
    load = np.matvec(inverse, signed) * signed + np.matvec(np.abs(inverse, out=inverse), weight) * weight
    return 2 * (slopes * weight) ** 2 / load


def _kept(nodes: Nodes) -> Flags:
    kept: Flags = nodes.fate == KEEP
    np.put_along_axis(kept, nodes.free, False, axis=1)
    return kept
