"""Sums by level: all that absorbed effects and random intercepts need from the rows.

The grouping with the most levels is called the largest. Its own block of the normal equations is
diagonal, so it is eliminated in closed form, which leaves a system in the other groupings' levels.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from itertools import accumulate, chain, pairwise
from operator import add
from typing import Any

import numpy as np

from ...design.encoding import Design
from ...design.frame import Frame
from ...libraries import Deferred
from ...rows.dataset import Rows
from ...table import Floats
from ..base import Problem
from ..factor import Factor

sparse = Deferred("scipy.sparse")
Sparse = Any  # a scipy.sparse array
DENSE_SHARE = 0.2  # of cells that are not zero; from here on, dense products are quicker


@dataclass(frozen=True, eq=False, kw_only=True)
class LevelSums:
    """Weighted sums of some columns. The other groupings' levels are numbered end to end."""

    largest: int  # its place among the design's groupings
    spans: dict[int, slice]  # each other grouping's levels, by its place
    weights: Floats  # (levels of the largest,)
    sums: Floats  # (levels of the largest, columns)
    other_sums: Floats  # (other levels, columns)
    table: Sparse  # (levels of the largest, other levels): the weight of each pair
    other_table: Sparse  # (other levels, other levels)

    def times(self, mapping: Floats) -> LevelSums:
        """The sums of the columns `columns @ mapping`."""
        return replace(self, sums=self.sums @ mapping, other_sums=self.other_sums @ mapping)

    def by_grouping(self, of_largest: Floats, of_others: Floats) -> list[Floats]:
        """Rows for levels, cut into the design's groupings."""
        parts = {place: of_others[span] for place, span in self.spans.items()}
        parts[self.largest] = of_largest
        return [parts[place] for place in sorted(parts)]

    def pairs(self, one: int, other: int) -> Sparse:
        """The weight of each pair of levels of two groupings, by their places in the design."""
        if other == self.largest:
            return self.pairs(other, one).T
        rows = self.table if one == self.largest else self.other_table[self.spans[one]]
        return rows[:, self.spans[other]]

    @cached_property
    def level_weights(self) -> list[Floats]:
        return self.by_grouping(self.weights, self.other_table.diagonal())

    def reduced_table(self, gains: Floats) -> Sparse:
        """The others' normal equations once the largest is eliminated: its Schur complement.

        `gains` turn the sum of a level of the largest into its effect: 1 / weight, if not shrunk.
        """
        if self._dense_table is not None:
            explained = sparse.csr_array((self._dense_table.T * gains) @ self._dense_table)
        else:
            explained = self.table.T @ (sparse.diags_array(gains) @ self.table)
        return self.other_table - explained

    @cached_property
    def _dense_table(self) -> Floats | None:
        is_dense = self.table.nnz >= DENSE_SHARE * np.prod(self.table.shape)
        return self.table.toarray() if is_dense else None

    def reduced_sums(self, gains: Floats) -> Floats:
        """The right sides that go with `reduced_table`."""
        return np.asarray(self.other_sums - self.table.T @ (gains[:, None] * self.sums))

    def effects(self, gains: Floats, solve: Callable[[Floats], Floats]) -> list[Floats]:
        """Each column regressed on the groupings: (levels, columns) for each grouping.

        `solve` gives the other groupings' effects from the reduced sums.
        """
        of_others = solve(self.reduced_sums(gains))
        of_largest = gains[:, None] * (self.sums - self.table @ of_others)
        return self.by_grouping(of_largest, of_others)


def level_sums(problem: Problem) -> LevelSums:
    """Of the columns `[1, X - mean, y - mean]`, in one pass."""
    design = problem.design
    sizes = [len(grouping.levels) for grouping in design.groupings]
    largest = int(np.argmax(sizes))
    others = [place for place in range(len(sizes)) if place != largest]
    edges = list(accumulate((sizes[place] for place in others), initial=0))
    work = partial(_sum_block, design, problem.factor.mean, [largest, *others])
    blocks = problem.dataset.map(work, design.columns, "Summing by level", problem.sample.train)
    sums, table = reduce(_added, chain.from_iterable(blocks))
    count = sizes[largest]
    return LevelSums(
        largest=largest,
        spans={place: slice(*ends) for place, ends in zip(others, pairwise(edges), strict=True)},
        weights=sums[:count, 0],
        sums=sums[:count],
        other_sums=sums[count:],
        table=table[:count],
        other_table=table[count:],
    )


def within_factor(problem: Problem, effects: Sequence[Floats | None]) -> Factor:
    """Of `[X y]` less each grouping's (levels, columns) effects, if it has any. One more pass.

    Subtracting sums of squares instead would lose the digits that tell a swallowed column.
    """
    design = problem.design
    by_column = [None if part is None else np.ascontiguousarray(part.T) for part in effects]
    work = partial(_fold_block, design, by_column)
    blocks = problem.dataset.map(work, design.columns, "Fitting", problem.sample.train)
    return reduce(add, chain.from_iterable(blocks))


def _parts(design: Design, rows: Rows) -> Iterator[Frame]:
    frame = design.frame(rows.block)
    for chunk in design.chunks(np.flatnonzero(rows.marks)):
        yield frame if len(chunk) == len(frame) else frame.take(chunk)


def _added(one: tuple[Floats, Sparse], other: tuple[Floats, Sparse]) -> tuple[Floats, Sparse]:
    return one[0] + other[0], one[1] + other[1]


def _sum_block(
    design: Design, mean: Floats, order: list[int], rows: Rows
) -> list[tuple[Floats, Sparse]]:
    parts = (_sum_frame(design, mean, order, frame) for frame in _parts(design, rows))
    return [reduce(_added, parts)] if rows.marks.any() else []


def _sum_frame(
    design: Design, mean: Floats, order: list[int], frame: Frame
) -> tuple[Floats, Sparse]:
    """For the levels of all groupings in this order: their sums, and their table by the others."""
    sizes = [len(design.groupings[place].levels) for place in order]
    starts = np.cumsum([0, *sizes], dtype=np.int32)
    codes = np.column_stack([frame.groups[place] for place in order]) + starts[:-1]
    weights = np.repeat(frame.prior_weights, len(order))
    row_starts = np.arange(0, codes.size + 1, len(order), dtype=np.int32)
    layout = (codes.ravel(), row_starts)
    shape = (len(frame), starts[-1])
    weighted = sparse.csr_array((weights, *layout), shape=shape).T
    dummies = sparse.csr_array((np.ones(codes.size), *layout), shape=shape)
    columns = np.ones((len(frame), design.width + 2))
    np.subtract(design.matrix(frame), mean, out=columns[:, 1:])
    return weighted @ columns, weighted.tocsr() @ dummies[:, sizes[0] :]


def _fold_block(design: Design, effects: Sequence[Floats | None], rows: Rows) -> list[Factor]:
    factors = []
    for frame in _parts(design, rows):
        matrix = design.matrix(frame)
        for by_column, codes in zip(effects, frame.groups, strict=True):
            if by_column is not None:
                matrix -= by_column.take(codes, axis=1).T
        factors.append(Factor.of(matrix, frame.weights))
    return [reduce(add, factors)] if factors else []
