"""Least squares with absorbed fixed effects: every column is taken about its groupings' effects."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from ...design.encoding import Design
from ...errors import FitbenchError
from ...families.tallies import ratio
from ...jobs import checkpoint
from ...libraries import Deferred, lapack, linalg
from ...notes import Note, listed
from ...table import Flags, Floats
from ..base import Estimated, Estimator, Problem
from ..estimates import LevelEffects
from ..factor import EXACT, ROUNDED, Factor, solve
from ..least_squares import least_squares_result
from .level_sums import LevelSums, Sparse, level_sums, sparse, within_factor

csgraph = Deferred("scipy.sparse.csgraph")
sparse_linalg = Deferred("scipy.sparse.linalg")

DIRECT_LEVELS = 2_000  # outside the largest grouping; with more, the system is solved by iteration
REDUNDANT = 1e-10  # the share of a level's weight that the other levels must leave unexplained
TOLERANCE = 1e-12  # of the iteration, as a share of a column's spread
MOST_ITERATIONS = 20_000


class AbsorbedEffects(Estimator):
    def estimate(self, problem: Problem) -> Estimated:
        design = problem.design
        raw = problem.factor
        sums = level_sums(problem)
        spreads = np.hypot.reduce(raw.triangle, axis=0)
        effects, spent = _column_effects(sums, spreads)

        within = within_factor(problem, effects)
        noise = ROUNDED * spreads + EXACT * math.sqrt(raw.weight) * np.abs(raw.mean)
        left = np.hypot.reduce(within.triangle, axis=0)
        if left[-1] <= noise[-1]:
            raise _nothing_left(design)
        swallowed = left[:-1] <= noise[:-1]
        within = _without(within, swallowed, raw.mean)
        # The effects are known only to rounding, as is any column that was read from a file.
        solution = solve(replace(within, mean=0 * raw.mean), True, np.ones(design.width, bool))
        solution = replace(solution, centre=raw.mean[[*solution.kept, -1]])

        result = least_squares_result(design, within, solution, absorbed=spent - 1)
        unexplained = ratio(solution.rss, float(spreads[-1] ** 2))
        summary = result.summary | {
            "r2": 1 - unexplained,
            "adj_r2": 1 - unexplained * ratio(raw.rows - 1, result.summary["df_residual"]),
            "within_r2": result.summary["r2"],
            "absorbed": [{"name": one.name, "levels": len(one.levels)} for one in design.groupings],
        }
        by_level = tuple(
            LevelEffects.of(
                values=part[:, -1] - part[:, solution.kept] @ solution.slopes,
                shifts=np.insert(part[:, solution.kept], 0, 0, axis=1),
                variances=1 / weights - 1 / raw.weight,
            )
            for part, weights in zip(effects, sums.level_weights, strict=True)
        )
        swallowed &= spreads[:-1] > noise[:-1]  # a constant column has a note of its own
        return replace(
            result,
            estimates=replace(result.estimates, effects=by_level),
            summary=summary,
            swallowed=frozenset(np.flatnonzero(swallowed).tolist()),
            notes=(*result.notes, *_swallowed_notes(design, swallowed)),
            within=within,
        )


def _without(factor: Factor, columns: Flags, mean: Floats) -> Factor:
    """With these columns of X at exactly 0."""
    return replace(factor, mean=mean, triangle=factor.triangle * np.append(~columns, True))


def _column_effects(sums: LevelSums, spreads: Floats) -> tuple[list[Floats], int]:
    """The effects on each column of `[X y]`, which average 0; and how many are independent."""
    gains = 1 / sums.weights
    centred = replace(sums, sums=sums.sums[:, 1:], other_sums=sums.other_sums[:, 1:])
    is_small = sums.table.shape[1] <= DIRECT_LEVELS
    system = _Direct(sums, gains) if is_small else _Iterative(sums, gains, spreads)
    pairs = zip(centred.effects(gains, system.solve), sums.level_weights, strict=True)
    effects = [part - weights @ part / weights.sum() for part, weights in pairs]
    return effects, len(gains) + system.rank


class _Direct:
    """Pivoted Cholesky, which finds exactly the levels that others determine."""

    def __init__(self, sums: LevelSums, gains: Floats) -> None:
        self.scales = sums.other_table.diagonal() ** -0.5
        matrix = sums.reduced_table(gains).toarray() * np.outer(self.scales, self.scales)
        self.rank = 0
        if matrix.diagonal().max(initial=0) > REDUNDANT:
            triangle, pivots, self.rank, _ = lapack.dpstrf(matrix, tol=REDUNDANT)
            self.triangle = triangle[: self.rank, : self.rank]
            self.free = pivots[: self.rank] - 1

    def solve(self, sums: Floats) -> Floats:
        effects = np.zeros_like(sums)
        if self.rank:
            scales = self.scales[self.free, None]
            scaled = linalg.cho_solve((self.triangle, False), sums[self.free] * scales)
            effects[self.free] = scaled * scales
        return effects


class _Iterative:
    """Conjugate gradients, which never form the reduced table."""

    def __init__(self, sums: LevelSums, gains: Floats, spreads: Floats) -> None:
        self.sums = sums
        self.gains = gains
        self.spreads = spreads
        self.scales = sums.other_table.diagonal() ** -0.5

    @property
    def rank(self) -> int:
        """Each set of levels that rows connect loses one. Three groupings may lose more."""
        sums = self.sums
        lost = dict.fromkeys(sums.spans, 0)
        for earlier, later in combinations([sums.largest, *sums.spans], 2):
            lost[later] = max(lost[later], _components(sums.pairs(earlier, later)))
        return len(self.scales) - sum(lost.values())

    def solve(self, sums: Floats) -> Floats:
        system = sparse_linalg.LinearOperator((len(sums),) * 2, self._times, dtype=float)
        effects = np.zeros_like(sums)
        for column in np.flatnonzero(self.spreads):
            checkpoint("Absorbing effects", column / len(self.spreads))
            scaled, failed = sparse_linalg.cg(
                system,
                sums[:, column] * self.scales,
                rtol=0,
                atol=TOLERANCE * self.spreads[column],
                maxiter=MOST_ITERATIONS,
            )
            if failed:
                message = "The absorbed effects did not converge: few rows connect their levels."
                raise FitbenchError(message, "Absorb fewer of them.")
            effects[:, column] = scaled * self.scales
        return effects

    def _times(self, scaled: Floats) -> Floats:
        table = self.sums.table
        effects = scaled * self.scales
        product = self.sums.other_table @ effects - table.T @ (self.gains * (table @ effects))
        return np.asarray(product * self.scales)


def _components(table: Sparse) -> int:
    graph = sparse.block_array([[None, table], [table.T, None]])
    return int(csgraph.connected_components(graph, directed=False)[0])


def _nothing_left(design: Design) -> FitbenchError:
    groupings = listed(grouping.name for grouping in design.groupings)
    message = f"The effects of {groupings} fit {design.target.label} exactly: nothing is left."
    return FitbenchError(message, "Absorb only columns within whose levels it varies.")


def _swallowed_notes(design: Design, swallowed: Flags) -> Iterator[Note]:
    if not swallowed.any():
        return
    pairs = zip(design.formula.terms, design.spans, strict=True)
    whole = [term for term, span in pairs if span and swallowed[span].all()]
    names = dict.fromkeys(
        design.term_of[column].label if design.term_of[column] in whole else design.names[column]
        for column in np.flatnonzero(swallowed)
    )
    groupings = listed(grouping.name for grouping in design.groupings)
    message = f"{listed(names, 8)}: absorbed by the effects of {groupings}, so no estimate."
    formula = design.formula.changed(drop=whole) if whole else None
    yield Note("redundant", message, 0.45, formula=formula)
