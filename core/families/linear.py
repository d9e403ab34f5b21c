"""Ordinary and weighted least squares, and its measures of error."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..design.encoding import Design
from ..estimators.estimates import Estimates, wald
from ..estimators.factor import Factor, Solution, triangle_of
from ..libraries import linalg, special
from ..notes import Note
from ..rows.dataset import Rows
from ..rows.learning import RowSet
from ..table import Floats
from .base import Dropped, DropTest, Estimated, Problem

FULL_LEVERAGE = 1 - 1e-8


def ratio(top: float, bottom: float) -> float:
    return top / bottom if bottom else math.nan


@dataclass(frozen=True)
class Errors:
    """Sums that merge across blocks. Spreads are taken about the means, so that large values lose no digits."""

    rows: int = 0
    squared: float = 0.0
    absolute: float = 0.0
    observed_mean: float = 0.0
    predicted_mean: float = 0.0
    observed_spread: float = 0.0
    predicted_spread: float = 0.0
    joint_spread: float = 0.0

    def __add__(self, other: Errors) -> Errors:
        if not (self.rows and other.rows):
            return self if self.rows else other
        share = other.rows / (self.rows + other.rows)
        across, along = (
            other.observed_mean - self.observed_mean,
            other.predicted_mean - self.predicted_mean,
        )
        return Errors(
            self.rows + other.rows,
            self.squared + other.squared,
            self.absolute + other.absolute,
            self.observed_mean + share * across,
            self.predicted_mean + share * along,
            self.observed_spread + other.observed_spread + self.rows * share * across * across,
            self.predicted_spread + other.predicted_spread + self.rows * share * along * along,
            self.joint_spread + other.joint_spread + self.rows * share * across * along,
        )

    @property
    def error(self) -> float:
        return math.sqrt(ratio(self.squared, self.rows))

    def metrics(self, threshold: float = 0.5) -> dict[str, float]:
        observed = self._beyond_rounding(self.observed_spread, self.observed_mean)
        predicted = self._beyond_rounding(self.predicted_spread, self.predicted_mean)
        return {
            "rmse": self.error,
            "mse": ratio(self.squared, self.rows),
            "mae": ratio(self.absolute, self.rows),
            "r2": 1 - ratio(self.squared, observed),
            "pseudo_r2": ratio(self.joint_spread, observed) * ratio(self.joint_spread, predicted),
        }

    def _beyond_rounding(self, spread: float, mean: float) -> float:
        return spread if spread > self.rows * (1e-14 * mean) * (1e-14 * mean) else 0.0


def least_squares(factor: Factor, solution: Solution, intercept: bool) -> Estimates:
    df = factor.rows - len(solution.kept) - intercept
    root = linalg.block_diag(
        np.full((1, 1), intercept / math.sqrt(factor.weight)), solution.inverse
    )
    sigma = math.sqrt(ratio(solution.rss, df))
    return Estimates(
        solution.kept,
        solution.centre[:-1],
        float(solution.centre[-1]),
        solution.slopes,
        root,
        sigma,
        df,
    )


def information(factor: Factor, rss: float, rank: int) -> tuple[float, float]:
    """R's AIC() and BIC()."""
    rows = factor.rows
    deviance = (
        rows * (math.log(2 * math.pi * rss / rows) + 1) - factor.log_weights
        if rss > 0
        else -math.inf
    )
    return deviance + 2 * (rank + 1), deviance + math.log(rows) * (rank + 1)


def f_tail(statistic: float, df: int, residual_df: int) -> float:
    return (
        float(special.fdtrc(df, residual_df, max(statistic, 0.0)))
        if df and residual_df
        else math.nan
    )


class Linear:
    name = "linear"
    has_threshold = False
    is_gaussian = True
    error_name = "RMSE"

    def estimate(self, problem: Problem) -> Estimated:
        factor, solution, intercept = (
            problem.factor,
            problem.solution,
            problem.design.formula.intercept,
        )
        estimates = least_squares(factor, solution, intercept)
        root, notes = (
            _robust_root(problem, estimates)
            if problem.spec.robust
            else (estimates.sigma * estimates.root, ())
        )
        slopes, df = len(solution.kept), estimates.df or 0
        varies = solution.total > factor.weight * (1e-14 * solution.centre[-1]) ** 2
        unexplained = solution.rss / solution.total if varies else math.nan
        explained = float(np.sum(solution.triangle[:-1, -1] ** 2))
        f = ratio(
            wald(estimates.slopes, root[1:])
            if problem.spec.robust
            else ratio(explained, estimates.sigma**2),
            slopes,
        )
        aic, bic = information(factor, solution.rss, problem.rank)
        summary = {
            "r2": 1 - unexplained,
            "adj_r2": 1 - unexplained * ratio(factor.rows - intercept, df),
            "sigma": estimates.sigma,
            "df_residual": df,
            "f": f if varies else math.nan,
            "df_model": slopes,
            "f_p_value": f_tail(f, slopes, df) if varies else math.nan,
            "aic": aic,
            "bic": bic,
        }
        if not df:
            notes += (
                Note(
                    "exact", "As many coefficients as rows: nothing can be tested. Drop terms.", 1
                ),
            )
        elif not varies:
            notes += (
                Note(
                    "exact", f"{problem.design.target.label} is the same in every training row.", 1
                ),
            )
        elif unexplained < 1e-24:
            notes += (
                Note(
                    "exact",
                    "The fit is exact to rounding, so its errors and tests mean little.",
                    0.9,
                ),
            )
        return Estimated(estimates, root, summary, notes=notes)

    def drop_tests(
        self, problem: Problem, estimated: Estimated, terms: list[Dropped]
    ) -> list[DropTest]:
        statistics, df = (
            [ratio(term.wald(estimated), term.df) for term in terms],
            estimated.estimates.df or 0,
        )
        return [
            DropTest("F", f, f_tail(f, term.df, df))
            for f, term in zip(statistics, terms, strict=True)
        ]

    def tally(self, observed: Floats, predicted: Floats) -> Errors:
        if not len(observed):
            return Errors()
        with np.errstate(all="ignore"):
            misses, means = observed - predicted, (float(observed.mean()), float(predicted.mean()))
            across, along = observed - means[0], predicted - means[1]
            spreads = float(across @ across), float(along @ along), float(across @ along)
            return Errors(
                len(observed), float(misses @ misses), float(np.abs(misses).sum()), *means, *spreads
            )

    def losses(self, observed: Floats, predicted: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return (observed - predicted) ** 2

    def error(self, mean_loss: float) -> float:
        return math.sqrt(max(mean_loss, 0))


def _robust_root(problem: Problem, estimates: Estimates) -> tuple[Floats, tuple[Note, ...]]:
    """HC3. The meat is kept as a triangular factor too."""
    work = partial(_meat, problem.design, estimates)
    parts = list(problem.dataset.map(work, problem.design.columns, "Robust errors", problem.train))
    meat = triangle_of(np.vstack([triangle for triangle, _ in parts]))
    alone = sum((rows for _, rows in parts), RowSet())
    message = f"HC3 is undefined at leverage 1 ({alone}): the ordinary variance stands in."
    return estimates.root @ meat.T, (Note("robust", message, 0.3, alone.first[0]),) if alone else ()


def _meat(design: Design, estimates: Estimates, rows: Rows) -> tuple[Floats, RowSet]:
    frame, alone = design.frame(rows.block), RowSet()
    meat = np.zeros_like(estimates.root)
    for chunk in design.chunks(np.flatnonzero(rows.marks)):
        part = frame.take(chunk)
        roots = np.ones(len(part)) if part.weights is None else np.sqrt(part.weights)
        whitened = estimates.whitened(design, part) * roots[:, None]
        leverage = np.einsum("ij,ij->i", whitened, whitened)
        fixed = leverage > FULL_LEVERAGE
        residuals = (
            roots
            * (part.response - estimates.fitted(design, part))
            / np.where(fixed, 1, 1 - leverage)
        )
        meat = triangle_of(
            np.vstack([meat, whitened * np.where(fixed, estimates.sigma, residuals)[:, None]])
        )
        alone += RowSet.of(rows.block.index[chunk], fixed)
    return meat, alone
