"""Branching, a batch of nodes at a time. exhaustive.py explains the tree."""

from __future__ import annotations

import math

import numpy as np

from ...table import Flags, Floats, Indices
from .bounds import Goals, hopes
from .nodes import DROP, KEEP, OPEN, Nodes, Waiting, root
from .pairs import finish
from .problem import Records, SubsetProblem

COLLINEAR = 1e10  # a variance inflation past which an update would keep fewer than 11 digits
GUESS_FROM = 200  # goals in a batch; for fewer, guessing costs more than it saves
GUESS_MISSES = 3


class Tree:
    def __init__(self, problem: SubsetProblem, records: Records) -> None:
        self._problem, self._records = problem, records
        self._waiting = Waiting(problem)
        self._guesses = 0
        self.done = (
            0.0  # the share of powers of two in the number of subsets that has been ruled out
        )

    def search(self) -> None:
        """Returns once the records are proven. The empty and the full model must be on record already."""
        problem, waiting = self._problem, self._waiting
        waiting.push(root(problem, 1 + np.flatnonzero(self._records.to_beat[1:-1] > 0)))
        while waiting:
            self.done = 1 - math.log2(waiting.subsets()) / problem.width
            nodes = self._finish_capped(waiting.pop())
            if len(nodes.goal):
                self._branch(nodes)

    def _finish_capped(self, nodes: Nodes) -> Nodes:
        """Settle the nodes that have room for only two more columns, and return the others."""
        cap = self._problem.cap
        if cap == self._problem.width or not (near := nodes.size - nodes.level >= cap - 2).any():
            return nodes
        kept = nodes.kept()[near].nonzero()[1].reshape(near.sum(), -1)
        finish(self._problem, self._records, kept, nodes.free[near])
        return nodes.where(~near)

    def _branch(self, nodes: Nodes) -> None:
        vectors = nodes.rows[:, :, :-1]
        inverse = vectors @ vectors.mT
        pivot = self._pivot(nodes)
        left = hopes(self._problem, nodes, inverse, pivot, self._records.to_beat)
        if len(left.goal) >= GUESS_FROM:
            self._guess(nodes, left)
        children, parent = self._children(nodes, inverse, pivot, left)
        collinear = inverse.diagonal(axis1=1, axis2=2) > COLLINEAR
        if collinear.any():
            inexact = collinear[parent].any(axis=1) & (children.size < nodes.size[parent])
            self._waiting.push(children.where(inexact).shed())
            children = children.where(~inexact)
        self._waiting.push(children)

    def _pivot(self, nodes: Nodes) -> Indices:
        """The free column to branch on: one whose fate is sealed, or else the one with most at stake.

        Slopes are large for important columns and also for collinear ones, and both are best decided early.
        """
        stake = nodes.slopes**2
        if not self._problem.plain:
            place = np.arange(len(stake))[:, None], nodes.free
            spread = np.zeros(nodes.fate.shape)
            spread[place] = stake
            stake = np.where(
                nodes.fate[place] == OPEN, (spread @ self._problem.needs)[place], np.inf
            )
        pivot: Indices = stake.argmax(axis=1)
        return pivot

    def _children(
        self, nodes: Nodes, inverse: Floats, pivot: Indices, left: Goals
    ) -> tuple[Nodes, Indices]:
        """The children that inherit a goal, those that keep the pivot first, and each one's parent."""
        count, level = nodes.free.shape
        each, needs = np.arange(count), self._problem.needs
        column, variance = nodes.free[each, pivot], inverse[each, pivot, pivot]
        rss = nodes.rss, nodes.rss + nodes.slopes[each, pivot] ** 2 / variance
        side, passed = self._inheritance(nodes, column, rss[1], left).nonzero()
        heir = side * count + left.owner[passed]
        born = np.zeros(2 * count, bool)
        born[heir] = True
        dropped, parent = np.divmod(born.nonzero()[0], count)
        split = np.count_nonzero(born[:count])
        keeping, dropping = parent[:split], parent[split:]

        others = np.arange(level) != pivot[:, None]
        staying = others.ravel().nonzero()[0].reshape(count, level - 1)[parent]
        rows = nodes.rows.reshape(count * level, -1).take(staying, axis=0)
        ratio = (inverse[each, pivot] / variance[:, None]).take(staying[split:])
        rows[split:] -= np.einsum("ni,nj->nij", ratio, nodes.rows[dropping, pivot[dropping]])
        fate = nodes.fate[parent]
        fate[:split][needs[column[keeping]]] = KEEP
        fate[split:][needs.T[column[dropping]]] = DROP
        dual = left.dual[passed][others[left.owner[passed]]].reshape(len(passed), level - 1)
        return Nodes(
            rows, nodes.free.take(staying), fate, nodes.size[parent] - dropped, np.concatenate(rss)[born],
            (born.cumsum() - 1)[heir], left.goal[passed], dual,
        ), parent  # fmt: skip

    def _inheritance(
        self, nodes: Nodes, column: Indices, rss_without: Floats, left: Goals
    ) -> Flags:
        """Which goals pass to the child that keeps `column`, and which to the child that drops it.

        A goal that leaves the child no choice is settled here.
        """
        problem, owner, size = self._problem, left.owner, nodes.size[left.owner]
        passes = left.margins > 0
        keeps, drops = passes
        drops &= rss_without[owner] < self._records.to_beat[left.goal]
        if not problem.plain:
            fate = nodes.fate[owner, column[owner]]
            keeps &= fate != DROP
            drops &= fate != KEEP
        room = left.goal - (size - nodes.level)
        for node in owner[keeps & (room == 1)]:
            self._records.offer((nodes.fate[node] == KEEP) | problem.needs[column[node]])
            problem.tick()
        for node in owner[drops & (left.goal == size - 1)]:
            self._records.offer((nodes.fate[node] != DROP) & ~problem.needs[:, column[node]])
            problem.tick()
        keeps &= room > 1
        drops &= left.goal < size - 1
        return passes

    def _guess(self, nodes: Nodes, left: Goals) -> None:
        """Try the models that the bound points to, size after size while that pays: better records prune more."""
        order = np.argsort(-left.margins.max(axis=0))
        leaders = order[np.unique(left.goal[order], return_index=True)[1]]
        misses = 0
        for hope in np.roll(leaders, -self._guesses):
            model = nodes.fate[left.owner[hope]] != DROP
            model[nodes.free[left.owner[hope], left.cheapest[hope]]] = False
            self._guesses += 1
            misses = (
                0 if self._problem.allowed(model) and self._records.offer(model) else misses + 1
            )
            self._problem.tick()
            if misses == GUESS_MISSES:
                return
