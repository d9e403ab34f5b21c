"""Branching, a batch of nodes at a time. The package's docstring explains the tree."""

from __future__ import annotations

import math

import numpy as np

from ...table import Flags, Floats, Indices
from .bounds import Goals, surviving_goals
from .nodes import DROP, KEEP, OPEN, Frontier, Nodes, root
from .pairs import settle_last_pair
from .subset_problem import Records, SubsetProblem

COLLINEAR = 1e10  # a variance inflation past which an update would keep fewer than 11 digits
GUESS_FROM = 200  # goals in a batch; for fewer, guessing costs more than it saves
GUESS_MISSES = 3  # in a row, after which guessing stops


class SearchTree:
    def __init__(self, problem: SubsetProblem, records: Records) -> None:
        self._problem = problem
        self._records = records
        self._frontier = Frontier(problem)
        self._guesses = 0
        # From 0 to 1, on the scale of the logarithm of the number of subsets that are left.
        self.progress = 0.0

    def search(self) -> None:
        """Improve the records until they are proven.

        The empty and the full model must be on record already.
        """
        open_sizes = 1 + np.flatnonzero(self._records.to_beat[1:-1] > 0)
        self._frontier.push(root(self._problem, open_sizes))
        while self._frontier:
            self.progress = 1 - math.log2(self._frontier.subsets()) / self._problem.width
            nodes = self._settle_near_cap(self._frontier.pop())
            if len(nodes.goal):
                self._branch(nodes)

    def _settle_near_cap(self, nodes: Nodes) -> Nodes:
        """Settle the nodes that have room for only two more columns, and return the others."""
        cap = self._problem.cap
        if cap == self._problem.width:
            return nodes
        near = nodes.size - nodes.level >= cap - 2
        if not near.any():
            return nodes
        kept = nodes.kept()[near].nonzero()[1].reshape(near.sum(), -1)
        settle_last_pair(self._problem, self._records, kept, nodes.free[near])
        return nodes.where(~near)

    def _branch(self, nodes: Nodes) -> None:
        inverse_factor = nodes.rows[:, :, :-1]
        inverse = inverse_factor @ inverse_factor.mT  # (nodes, free, free)
        pivot = self._pivot(nodes)
        goals = surviving_goals(self._problem, nodes, inverse, pivot, self._records.to_beat)
        if len(goals.goal) >= GUESS_FROM:
            self._guess(nodes, goals)
        children, parent = self._children(nodes, inverse, pivot, goals)
        collinear = inverse.diagonal(axis1=1, axis2=2) > COLLINEAR
        if collinear.any():
            # Shedding an inexact factor has it computed afresh from the data.
            inexact = collinear[parent].any(axis=1) & (children.size < nodes.size[parent])
            self._frontier.push(children.where(inexact).shed())
            children = children.where(~inexact)
        self._frontier.push(children)

    def _pivot(self, nodes: Nodes) -> Indices:
        """(nodes,): the place among the free columns of the one to branch on.

        It is one whose fate is decided, or else the one with the largest slope. Slopes are large
        for important columns and also for collinear ones, and both are best decided early.
        """
        priority = nodes.slopes**2
        if not self._problem.unconstrained:
            free = (np.arange(nodes.node_count)[:, None], nodes.free)
            by_column = np.zeros(nodes.fate.shape)
            by_column[free] = priority
            with_dependants = (by_column @ self._problem.needs)[free]
            priority = np.where(nodes.fate[free] == OPEN, with_dependants, np.inf)
        pivot: Indices = priority.argmax(axis=1)
        return pivot

    def _children(
        self, nodes: Nodes, inverse: Floats, pivot: Indices, goals: Goals
    ) -> tuple[Nodes, Indices]:
        """The children that inherit a goal, and each one's parent (children,).

        Those that keep the pivot come first.
        """
        count, level = nodes.free.shape
        every_node = np.arange(count)
        column = nodes.free[every_node, pivot]
        variance = inverse[every_node, pivot, pivot]
        rss_without = nodes.rss + nodes.slopes[every_node, pivot] ** 2 / variance

        # Possible child i keeps node i's pivot, and possible child count + i drops it.
        side, inherited = self._inheritance(nodes, column, rss_without, goals).nonzero()
        goal_parent = goals.owner[inherited]
        goal_child = side * count + goal_parent
        exists = np.zeros(2 * count, bool)
        exists[goal_child] = True
        columns_dropped, parent = np.divmod(exists.nonzero()[0], count)
        keeping_count = np.count_nonzero(exists[:count])
        keeping = slice(None, keeping_count)
        dropping = slice(keeping_count, None)

        # A child has its parent's rows, less the pivot's. `still_free` indexes flattened rows.
        not_pivot = np.arange(level) != pivot[:, None]
        still_free = not_pivot.ravel().nonzero()[0].reshape(count, level - 1)[parent]
        rows = nodes.rows.reshape(count * level, -1).take(still_free, axis=0)
        # Dropping the pivot projects its row out of the others.
        ratio = (inverse[every_node, pivot] / variance[:, None]).take(still_free[dropping])
        pivot_rows = nodes.rows[parent[dropping], pivot[parent[dropping]]]
        rows[dropping] -= np.einsum("ni,nj->nij", ratio, pivot_rows)

        needs = self._problem.needs
        fate = nodes.fate[parent]
        fate[keeping][needs[column[parent[keeping]]]] = KEEP
        fate[dropping][needs.T[column[parent[dropping]]]] = DROP
        children = Nodes(
            rows=rows,
            free=nodes.free.take(still_free),
            fate=fate,
            size=nodes.size[parent] - columns_dropped,
            rss=np.concatenate((nodes.rss, rss_without))[exists],
            owner=(exists.cumsum() - 1)[goal_child],
            goal=goals.goal[inherited],
            dual=goals.dual[inherited][not_pivot[goal_parent]].reshape(len(inherited), level - 1),
        )
        return children, parent

    def _inheritance(
        self, nodes: Nodes, column: Indices, rss_without: Floats, goals: Goals
    ) -> Flags:
        """(2, goals): which pass to the child that keeps `column`, and to the one that drops it.

        A goal that leaves the child no choice is settled here.
        """
        problem = self._problem
        owner = goals.owner
        size = nodes.size[owner]
        passes = goals.margins > 0
        if_kept, if_dropped = passes  # views, so that changing them changes `passes`
        if_dropped &= rss_without[owner] < self._records.to_beat[goals.goal]
        if not problem.unconstrained:
            fate = nodes.fate[owner, column[owner]]
            if_kept &= fate != DROP
            if_dropped &= fate != KEEP
        room = goals.goal - (size - nodes.level)  # for more columns than are kept already
        for node in owner[if_kept & (room == 1)]:
            self._records.offer((nodes.fate[node] == KEEP) | problem.needs[column[node]])
            problem.tick()
        for node in owner[if_dropped & (goals.goal == size - 1)]:
            self._records.offer((nodes.fate[node] != DROP) & ~problem.needs[:, column[node]])
            problem.tick()
        if_kept &= room > 1
        if_dropped &= goals.goal < size - 1
        return passes

    def _guess(self, nodes: Nodes, goals: Goals) -> None:
        """Try the model that the bound points to, size after size while that sets records.

        Better records prune more.
        """
        by_margin = np.argsort(-goals.margins.max(axis=0))
        best_of_each_size = by_margin[np.unique(goals.goal[by_margin], return_index=True)[1]]
        misses = 0
        for goal in np.roll(best_of_each_size, -self._guesses):
            node = goals.owner[goal]
            model = nodes.fate[node] != DROP
            model[nodes.free[node, goals.cheapest[goal]]] = False
            self._guesses += 1
            if self._problem.allowed(model) and self._records.offer(model):
                misses = 0
            else:
                misses += 1
            self._problem.tick()
            if misses == GUESS_MISSES:
                return
