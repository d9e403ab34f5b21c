"""The likelihood of a linear model with random intercepts, from sums by level.

It is profiled: a function of the ratios alone, each a grouping's variance over the residual one.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import combinations

import numpy as np

from ...jobs import checkpoint
from ...libraries import Deferred, linalg
from ...table import Floats
from ..factor import inverse_of
from .level_sums import DENSE_SHARE, LevelSums, Sparse, sparse
from .satterthwaite import Satterthwaite

optimize = Deferred("scipy.optimize")
sparse_linalg = Deferred("scipy.sparse.linalg")

LARGEST_RATIO = 1e12  # times a level's usual weight
STEP = 2e-3  # of the numerical derivatives, as a share of the deviation of a level's mean
FLAT = 1e-6  # a direction in which the criterion curves less than this is not estimated


@dataclass(frozen=True, eq=False, kw_only=True)
class MixedModel:
    """Its columns are the fixed ones, which are independent, and last the response."""

    sums: LevelSums
    within: Floats  # the columns' cross products about the means of the largest grouping's levels
    rows: int
    log_weights: float

    @property
    def df(self) -> int:
        """The rows, less the fixed columns."""
        return self.rows - (len(self.within) - 1)

    @cached_property
    def usual_weights(self) -> Floats:
        """Of a level of each grouping."""
        return np.array([weights.mean() for weights in self.sums.level_weights])

    def best(
        self, restricted: bool, start: Floats | None = None, zero: Sequence[int] = ()
    ) -> Point:
        """By REML or by maximum likelihood, with the ratios of the groupings in `zero` at 0."""
        # On this scale the criterion curves alike in every direction, and has a slope at 0.
        scales = np.sqrt([len(weights) for weights in self.sums.level_weights])

        def at(position: Floats) -> Point:
            checkpoint("Estimating variances")
            return Point(self, np.expm1(position / scales) / self.usual_weights)

        limits = scales * math.log(LARGEST_RATIO)
        limits[list(zero)] = 0
        first = scales * (1 if start is None else np.log1p(start * self.usual_weights))
        first = np.minimum(first, limits)
        baseline = at(first).criterion(restricted)
        found = optimize.minimize(
            lambda position: at(position).criterion(restricted) - baseline,
            first,
            method="L-BFGS-B",
            jac="3-point",
            bounds=optimize.Bounds(0, limits),
            options={"ftol": 1e-13, "gtol": 1e-5, "maxls": 10},
        )
        return at(found.x)


@dataclass(frozen=True, eq=False)
class Point:
    """The model at some ratios."""

    model: MixedModel
    ratios: Floats  # (groupings,)

    @cached_property
    def _inflation(self) -> Floats:
        """The variance of the mean of each level of the largest grouping, over its error's."""
        sums = self.model.sums
        return np.asarray(1 + self.ratios[sums.largest] * sums.weights)

    @cached_property
    def gains(self) -> Floats:
        return np.asarray(self.ratios[self.model.sums.largest] / self._inflation)

    @cached_property
    def _deviations(self) -> Floats:
        """Of the effect of each level of the other groupings."""
        sums = self.model.sums
        deviations = np.zeros(len(sums.other_sums))
        for place, span in sums.spans.items():
            deviations[span] = math.sqrt(self.ratios[place])
        return deviations

    @cached_property
    def _system(self) -> tuple[Callable[[Floats], Floats], float]:
        if not len(self._deviations):
            return np.asarray, 0.0
        scaling = sparse.diags_array(self._deviations)
        table = scaling @ self.model.sums.reduced_table(self.gains) @ scaling
        return _factorised(table + sparse.eye_array(len(self._deviations)))

    def solve(self, sums: Floats) -> Floats:
        """The other groupings' effects, from their reduced sums."""
        deviations = self._deviations[:, None]
        return deviations * self._system[0](deviations * sums)

    @cached_property
    def triangle(self) -> Floats:
        """R of the columns under generalised least squares."""
        sums = self.model.sums
        between = (sums.sums.T / (sums.weights * self._inflation)) @ sums.sums
        reduced = sums.reduced_sums(self.gains)
        products = self.model.within + between - reduced.T @ self.solve(reduced)
        return np.asarray(linalg.cholesky(products))

    @cached_property
    def root(self) -> Floats:
        """Of the coefficients' covariance, over the residual variance."""
        return inverse_of(self.triangle[:-1, :-1])

    @property
    def coefficients(self) -> Floats:
        return self.root @ self.triangle[:-1, -1]

    @property
    def squares(self) -> float:
        """Of the residuals, plus the effects' penalty."""
        return float(self.triangle[-1, -1] ** 2)

    @property
    def dispersion(self) -> float:
        """REML's estimate of the residual variance."""
        return self.squares / self.model.df

    def criterion(self, restricted: bool = True) -> float:
        """-2 log likelihood. The restricted one depends on the scale of the fixed columns."""
        model = self.model
        count = model.df if restricted else model.rows
        log_determinant = np.log(self._inflation).sum() + self._system[1] - model.log_weights
        if restricted:
            log_determinant += 2 * np.log(self.triangle.diagonal()[:-1]).sum()
        return float(log_determinant + count * (1 + math.log(2 * math.pi * self.squares / count)))


def satterthwaite(best: Point, root: Floats) -> Satterthwaite:
    """By central differences in the standard deviations, in which 0 is no boundary."""
    model = best.model
    deviations = np.sqrt(best.ratios)
    steps = np.diag(np.sqrt(best.ratios + 1 / model.usual_weights)) * STEP
    whitening = best.triangle[:-1, :-1]

    def either_side(step: Floats) -> tuple[float, Floats]:
        """The criterion's second difference, and the covariance's first."""
        points = [Point(model, (deviations + sign * step) ** 2) for sign in (1, -1)]
        roots = [whitening @ p.root * np.sqrt(p.dispersion / best.dispersion) for p in points]
        bend = sum(point.criterion() - best.criterion() for point in points)
        return bend / STEP**2, (roots[0] @ roots[0].T - roots[1] @ roots[1].T) / (2 * STEP)

    bends, slopes = zip(*map(either_side, steps), strict=True)
    hessian = np.diag(bends)
    for one, other in combinations(range(len(steps)), 2):
        crossed = either_side(steps[one] + steps[other])[0] - bends[one] - bends[other]
        hessian[one, other] = crossed / 2
        hessian[other, one] = crossed / 2
    curvatures, directions = np.linalg.eigh(hessian)
    estimated = curvatures > FLAT
    errors = directions[:, estimated] * np.sqrt(2 / curvatures[estimated])
    changes = np.tensordot(errors.T, np.array(slopes), axes=1)
    return Satterthwaite(root=root, changes=changes, residual_df=model.df)


def _factorised(matrix: Sparse) -> tuple[Callable[[Floats], Floats], float]:
    """What solves a positive definite system, and its log determinant."""
    if matrix.nnz >= DENSE_SHARE**2 * matrix.shape[0] ** 2:  # it would fill in as it is factorised
        factor = linalg.cho_factor(matrix.toarray(), overwrite_a=True, check_finite=False)
        solve = partial(linalg.cho_solve, factor, check_finite=False)
        return solve, 2 * float(np.log(factor[0].diagonal()).sum())
    found = sparse_linalg.splu(
        matrix.tocsc(), "COLAMD", diag_pivot_thresh=0, options={"SymmetricMode": True}
    )
    return found.solve, float(np.log(np.abs(found.U.diagonal())).sum())
