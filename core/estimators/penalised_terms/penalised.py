"""Penalised terms, in any family: smooths, random intercepts, and every term under `shrink`."""

from __future__ import annotations

import math
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from ...design.encoding import Design
from ...design.penalty_groups import GroupKey, penalty_groups
from ...design.remedies import SHRINK
from ...errors import FitbenchError
from ...families.tallies import ratio
from ...notes import Note, counted
from ...table import Floats, Indices
from ..base import Estimated, Estimator, Problem
from ..estimates import Estimates
from ..factor import inverse_of, solve
from ..least_squares import response_sums
from ..likelihood_fits.glm import Glm
from ..likelihood_fits.maximum_likelihood import likelihood_summary, pearson_squares
from ..likelihood_fits.reweighting import solve_information
from .group_ridge import MOST_POOLED_STEPS, MOST_STEPS, GroupRidge
from .variances import Dispersion


@dataclass(frozen=True, eq=False, kw_only=True)
class PenalisedEstimated(Estimated):
    """Its covariance is the Bayesian one, which serves intervals for predictions."""

    variances: dict[GroupKey, float]  # over the dispersion, of standardised columns
    strengths: Floats  # (width,): each column's ridge penalty, or 0 if it is free
    information_root: Floats  # as in `Evaluation`: without the penalty


@dataclass(frozen=True, eq=False, kw_only=True)
class _Solved:
    design: Design
    centre: Floats  # (width,)
    parameters: Floats  # (1 + width, *family.shape)
    information_root: Floats
    triangle: Floats  # `GroupRidge.penalised_root`
    deviance: float
    dispersion: float | None  # None where the family fixes it
    summary: dict[str, Any]
    notes: tuple[Note, ...] = ()


@dataclass
class PenalisedTerms(Estimator):
    start: Mapping[GroupKey, float] = field(default_factory=dict)  # a similar model's variances

    needs_more_rows_than_columns = False
    has_tests = False

    def estimate(self, problem: Problem) -> PenalisedEstimated:
        design = problem.design
        groups = penalty_groups(design)
        penalised = [column for group in groups for column in group.columns]
        free, aliases = _free_columns(problem, np.delete(np.arange(design.width), penalised))
        ridge = GroupRidge(design, problem.factor, groups, free, self.start)
        solved = (_least_squares if design.family.is_gaussian else _likelihood)(problem, ridge)

        kept = np.union1d(free, penalised).astype(np.intp)
        parameters = solved.parameters[np.append(0, kept + 1)]
        root = np.zeros((parameters.size, len(ridge.used)))
        root[len(root) - len(ridge.used) :] = inverse_of(solved.triangle)
        estimates = Estimates(
            kept=kept, centre=solved.centre[kept], parameters=parameters, root=root
        )
        if solved.dispersion is not None:
            df = max(solved.summary["df_residual"], 1)
            estimates = replace(estimates, sigma=math.sqrt(solved.dispersion), df=df)
        strengths = np.zeros(design.width)
        strengths[penalised] = ridge.strengths
        withheld = None
        if not design.shrinks:  # the free columns get mgcv's tests, from the Bayesian covariance
            withheld = np.zeros(parameters.shape, dtype=bool)
            withheld[1:][strengths[kept] > 0] = True
        return PenalisedEstimated(
            design=solved.design,
            estimates=estimates,
            rank=float(ridge.effective.sum()),
            deviance=solved.deviance,
            summary=solved.summary,
            aliases=aliases,
            withheld=withheld,
            notes=solved.notes,
            variances=dict(zip((g.key for g in groups), ridge.variances.tolist(), strict=True)),
            strengths=strengths,
            information_root=solved.information_root,
            effective=ridge.effective.reshape(design.width + 1, -1).sum(axis=1)[1:],
        )


def _free_columns(problem: Problem, free: Indices) -> tuple[Indices, dict[int, tuple[int, ...]]]:
    """Of the columns without a penalty: those that get an estimate, and the others' aliases."""
    design = problem.design
    size = len(free) + design.formula.intercept
    if len(free) and problem.factor.rows <= size:
        rows = counted(problem.factor.rows, "training row")
        message = f"The model has {size:,} coefficients without a penalty, and only {rows}."
        raise FitbenchError(message, "Use --penalty shrink, or fewer terms.", remedy=SHRINK)
    factor = problem.factor.of_columns(free)
    solution = solve(factor, design.formula.intercept, design.from_file[free])
    aliases = {
        int(free[column]): tuple(free[list(others)].tolist())
        for column, others in solution.aliases.items()
    }
    return free[solution.kept], aliases


def _least_squares(problem: Problem, ridge: GroupRidge) -> _Solved:
    design = problem.design
    factor = problem.factor
    intercept = design.formula.intercept
    triangle = factor.about(intercept)
    response = triangle[:, -1]
    total = float(response @ response)
    root = np.zeros_like(triangle)
    root[0, 0] = math.sqrt(factor.weight)
    root[1:, 1:] = triangle[:-1, :-1]
    products = np.append(0, triangle[:, :-1].T @ response)
    steps = MOST_POOLED_STEPS if design.shrinks else MOST_STEPS
    ridge.tune(root, products, Dispersion(squares=total, df=factor.rows), steps)

    penalised_root = ridge.penalised_root(root)
    parameters = np.zeros(design.width + 1)
    parameters[ridge.used] = solve_information(penalised_root, products[ridge.used])
    rss = float(np.sum((response - triangle[:, :-1] @ parameters[1:]) ** 2))
    # REML's estimate. At the maximum it is also the residual squares over their degrees of freedom.
    dispersion = ratio(rss + ridge.value(parameters), factor.rows - len(ridge.free))
    parameters[0] = factor.mean[-1] * intercept
    rank = float(ridge.effective.sum())
    df = factor.rows - rank
    aic, bic = design.family.information_criteria(rss, rank, response_sums(factor))
    return _Solved(
        design=design,
        centre=factor.mean[:-1] * intercept,
        parameters=parameters,
        information_root=root,
        triangle=penalised_root,
        deviance=rss,
        dispersion=dispersion,
        summary={
            "r2": 1 - ratio(rss, total),
            "adj_r2": 1 - ratio(rss, total) * ratio(factor.rows - intercept, df),
            "sigma": math.sqrt(dispersion),
            "df_residual": df,
            "df_model": rank - intercept,
            "aic": aic,
            "bic": bic,
        },
    )


def _likelihood(problem: Problem, ridge: GroupRidge) -> _Solved:
    """Each pass of the reweighting loop tunes the variances on that pass's working model."""
    glm = Glm.on(problem.dataset, problem.design, problem.sample.train, problem.factor)
    columns = range(problem.design.width)
    start = None
    if thinned := glm.thinned():
        on_few = deepcopy(ridge)
        on_few.rows = thinned.factor.rows
        start = thinned.fit(columns, on_few)[1].parameters
        ridge.variances = on_few.variances
    glm, best = glm.fit(columns, ridge, start)
    family = glm.family
    summary = likelihood_summary(glm, best, float(ridge.effective.sum()))
    pearson = math.nan
    if not family.classifies:
        pearson = glm.matrix.total(partial(pearson_squares, family, best.parameters))
    if family.has_dispersion:
        summary["dispersion"] = ratio(pearson, summary["df_residual"])
    notes = family.notes(pearson, round(summary["df_residual"]))
    if not best.converged:
        message = "The fit did not converge. Use --penalty shrink, or fewer terms."
        notes.append(Note("unconverged", message, 1.0))
    return _Solved(
        design=replace(problem.design, family=family) if family.has_shape else problem.design,
        centre=glm.matrix.centre,
        parameters=best.parameters,
        information_root=best.information_root,
        triangle=ridge.penalised_root(best.information_root),
        deviance=best.deviance,
        dispersion=summary.get("dispersion"),
        summary=summary,
        notes=tuple(notes),
    )
