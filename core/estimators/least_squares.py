"""Ordinary and weighted least squares, from the factor alone."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from ..design.encoding import Design
from ..design.remedies import SHRINK
from ..distributions import f_tail
from ..families.base import ResponseSums
from ..families.tallies import ratio
from ..libraries import linalg
from ..notes import Note
from .base import Estimated, Estimator, FoldFactors, Problem
from .estimates import Estimates
from .factor import Factor, Solution, solve
from .folding import training_factors


class LeastSquares(Estimator):
    can_be_searched = True
    reuses_factors = True
    has_leverage_shortcut = True

    def estimate(self, problem: Problem) -> Estimated:
        return least_squares_result(problem.design, problem.factor, problem.solution)

    def estimate_folds(
        self, problem: Problem, estimated: Estimated, by_fold: FoldFactors
    ) -> list[Estimates]:
        intercept = problem.design.formula.intercept
        return [
            least_squares(factor, solve(factor, intercept, problem.design.from_file), intercept)
            for factor in training_factors(by_fold.folds, by_fold.factors)
        ]


def least_squares_result(
    design: Design, factor: Factor, solution: Solution, absorbed: int = 0
) -> Estimated:
    """`absorbed` counts the parameters that were spent before the factor was made."""
    intercept = design.formula.intercept
    estimates = least_squares(factor, solution, intercept, absorbed)
    rank = len(solution.kept) + intercept + absorbed
    df = factor.rows - rank
    varies = solution.total > factor.weight * (1e-14 * solution.centre[-1]) ** 2
    unexplained = solution.rss / solution.total if varies else math.nan
    slopes = len(solution.kept)
    explained = float(np.sum(solution.triangle[:-1, -1] ** 2))
    f = ratio(ratio(explained, slopes), estimates.sigma**2) if varies else math.nan
    aic, bic = design.family.information_criteria(solution.rss, rank, response_sums(factor))
    return Estimated(
        design=design,
        estimates=estimates,
        rank=rank,
        deviance=solution.rss,
        summary={
            "r2": 1 - unexplained,
            "adj_r2": 1 - unexplained * ratio(factor.rows - intercept, df),
            "sigma": estimates.sigma,
            "df_residual": df,
            "f": f,
            "df_model": slopes,
            "f_p_value": f_tail(f, slopes, df),
            "aic": aic,
            "bic": bic,
        },
        aliases=solution.aliases,
        notes=tuple(_exactness(design, df, unexplained)),
    )


def least_squares(
    factor: Factor, solution: Solution, intercept: bool, absorbed: int = 0
) -> Estimates:
    df = factor.rows - len(solution.kept) - intercept - absorbed
    of_level = np.full((1, 1), intercept / math.sqrt(factor.weight))
    return Estimates(
        kept=solution.kept,
        centre=solution.centre[:-1],
        parameters=np.append(solution.centre[-1], solution.slopes),
        root=linalg.block_diag(of_level, solution.inverse),
        sigma=math.sqrt(solution.rss / df) if df > 0 else math.nan,
        df=df,
    )


def response_sums(factor: Factor) -> ResponseSums:
    """For the normal family, whose likelihood needs no pass of its own."""
    return ResponseSums(rows=factor.rows, weight=factor.weight, constant=factor.log_weights)


def _exactness(design: Design, df: int, unexplained: float) -> Iterator[Note]:
    if not df:
        message = "As many coefficients as rows: nothing can be tested. Drop terms, or shrink them."
        yield Note("exact", message, 1, remedy=SHRINK)
    elif math.isnan(unexplained):
        yield Note("exact", f"{design.target.label} is the same in every training row.", 1)
    elif unexplained < 1e-24:
        message = "The fit is exact to rounding, so its errors and tests mean little."
        yield Note("exact", message, 0.9)
