"""A linear model with random intercepts, nested or crossed, by REML as in R's lme4."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from ... import limits
from ...design.encoding import Design
from ...errors import FitbenchError
from ...families.tallies import ratio
from ...notes import Note, counted, listed
from ...table import Floats
from ..base import Estimated, Estimator, Problem
from ..estimates import Estimates, LevelEffects
from ..least_squares import least_squares
from .level_sums import LevelSums, level_sums, within_factor
from .reml import LARGEST_RATIO, MixedModel, Point, satterthwaite

FEW_LEVELS = 5
SINGULAR = 1e-6  # a ratio times a level's usual weight, below which the variance counts as 0


@dataclass(frozen=True, eq=False, kw_only=True)
class MixedEstimated(Estimated):
    best: Point

    def likelihood_ratio(self, grouping: int) -> float:
        """Against the model without this random intercept, by REML, as lmerTest's ranova."""
        without = self.best.model.best(True, self.best.ratios, zero=[grouping])
        return max(without.criterion() - self.best.criterion(), 0)


class RandomIntercepts(Estimator):
    def estimate(self, problem: Problem) -> Estimated:
        try:
            return _estimate(problem)
        except np.linalg.LinAlgError:
            raise _exact(problem.design) from None


def _estimate(problem: Problem) -> MixedEstimated:
    design = problem.design
    factor = problem.factor
    intercept = design.formula.intercept
    _refuse_levels(design, factor.rows)
    if problem.solution.rss <= 1e-24 * (problem.solution.total + factor.mean[-1] ** 2):
        raise _exact(design)
    sums = level_sums(problem)
    _refuse_crossing(design, sums)

    # The fit is of least squares' residuals on orthonormal columns, so cross products lose nothing.
    start = least_squares(factor, problem.solution, intercept)
    basis = start.root[:, not intercept :]
    columns, residual = _mappings(problem, start)
    model = _model(problem, sums, np.column_stack([columns @ basis, residual]))
    _refuse_confounded(design, model.sums)
    best = model.best(restricted=True)
    if np.max(best.ratios * model.usual_weights) > LARGEST_RATIO / 10:
        raise _exact(design)

    change = basis @ best.coefficients
    mapping = np.column_stack([columns, residual - columns @ change])
    effects = sums.times(mapping).effects(best.gains, best.solve)
    pairs = zip(effects, best.ratios, strict=True)
    rss = best.squares - sum(part[:, -1] @ part[:, -1] / size for part, size in pairs if size)
    estimates = replace(
        start,
        parameters=start.parameters + change,
        root=basis @ best.root,
        sigma=math.sqrt(best.dispersion),
        df=float(rss / best.dispersion),  # at REML's maximum: the rows less the hat matrix's trace
        effects=tuple(map(_level_effects, effects, sums.level_weights, best.ratios.tolist())),
    )
    return MixedEstimated(
        design=design,
        estimates=estimates,
        rank=factor.rows - float(rss / best.dispersion),
        deviance=float(rss),
        summary=_summary(problem, best, estimates, basis),
        aliases=problem.solution.aliases,
        notes=tuple(_notes(design, best)),
        best=best,
        satterthwaite=satterthwaite(best, estimates.root),
    )


def _mappings(problem: Problem, start: Estimates) -> tuple[Floats, Floats]:
    """From the columns of `level_sums` to `[1, x - centre]`, and to least squares' residual."""
    mean = problem.factor.mean
    identity = np.eye(len(mean) + 1)
    columns = identity[:, [0, *(start.kept + 1)]]
    columns[0, 1:] = mean[start.kept] - start.centre
    response = identity[-1] + mean[-1] * identity[0]
    return columns, response - columns @ start.parameters


def _model(problem: Problem, sums: LevelSums, mapping: Floats) -> MixedModel:
    means: list[Floats | None] = [None] * len(problem.design.groupings)
    means[sums.largest] = sums.sums[:, 1:] / sums.weights[:, None]
    within = within_factor(problem, means).triangle @ mapping[1:]
    return MixedModel(
        sums=sums.times(mapping),
        within=within.T @ within,
        rows=problem.factor.rows,
        log_weights=problem.factor.log_weights,
    )


def _level_effects(effects: Floats, weights: Floats, size: float) -> LevelEffects:
    return LevelEffects.of(
        values=effects[:, -1],
        shifts=effects[:, :-1],
        variances=size / (1 + size * weights),
        new_variance=size,
    )


def _summary(problem: Problem, best: Point, estimates: Estimates, basis: Floats) -> dict[str, Any]:
    rows = problem.factor.rows
    sizes = [*best.ratios.tolist(), 1.0]
    variances: list[dict[str, Any]] = [
        {"name": grouping.name, "levels": len(grouping.levels)}
        for grouping in problem.design.groupings
    ]
    variances.append({"name": "Residual"})
    for entry, size in zip(variances, sizes, strict=True):
        entry |= {"variance": size * best.dispersion, "share": size / sum(sizes)}
    # REML's criterion cannot compare models whose terms differ, so AIC and BIC do not use it.
    deviance = best.model.best(restricted=False, start=best.ratios).criterion(restricted=False)
    count = basis.shape[1] + len(sizes)
    scales = np.abs(basis[len(basis) - basis.shape[1] :].diagonal())
    return {
        "r2": 1 - ratio(best.dispersion * (estimates.df or 0), problem.solution.total),
        "sigma": estimates.sigma,
        "df_residual": estimates.df,
        "variances": variances,
        "reml": best.criterion() - 2 * float(np.log(scales).sum()),
        "aic": deviance + 2 * count,
        "bic": deviance + math.log(rows) * count,
    }


def _notes(design: Design, best: Point) -> Iterator[Note]:
    terms = {term.text: term for term in design.formula.terms}
    sizes = best.ratios * best.model.usual_weights
    for grouping, size in zip(design.groupings, sizes, strict=True):
        if size < SINGULAR:
            message = f"The variance of {grouping.name} is estimated as 0 (a singular fit)."
            without = design.formula.changed(drop=[terms[grouping.node.text]])
            yield Note("singular", f"{message} Drop {grouping.node.label}.", 0.3, formula=without)
        elif len(grouping.levels) < FEW_LEVELS:
            message = (
                f"{grouping.name} has only {len(grouping.levels)} levels, so its variance is"
                " poorly estimated. It may do better as an ordinary category."
            )
            yield Note("few-groups", message, 0.25)


def _refuse_levels(design: Design, rows: int) -> None:
    for grouping in design.groupings:
        count = len(grouping.levels)
        if not 1 < count < rows:
            found = f"{counted(count, 'level')} in {counted(rows, 'training row')}"
            message = f"{grouping.name} has {found}, so its variance cannot be estimated."
            hint = "A random intercept needs several groups, and some with several rows."
            raise FitbenchError(message, hint, grouping.node.span, design.formula.text)


def _refuse_crossing(design: Design, sums: LevelSums) -> None:
    """The system of the groupings that do not contain the largest is, in general, dense."""
    crossed = [
        design.groupings[place]
        for place in sums.spans
        if sums.pairs(sums.largest, place).nnz > len(sums.weights)
    ]
    if (count := sum(len(grouping.levels) for grouping in crossed)) > limits.CROSSED_LEVELS:
        message = (
            f"{count:,} levels of {listed(grouping.name for grouping in crossed)} are crossed with"
            f" {design.groupings[sums.largest].name}, past the limit of {limits.CROSSED_LEVELS:,}."
        )
        raise FitbenchError(message, "Absorb them instead, as in y ~ x | a + b.")


def _refuse_confounded(design: Design, sums: LevelSums) -> None:
    """Variances that the rows cannot tell apart. The sums are of orthonormal fixed columns."""
    groupings = design.groupings
    by_level = sums.by_grouping(sums.sums, sums.other_sums)
    for grouping, part in zip(groupings, by_level, strict=True):
        if np.sum(part[:, :-1] ** 2) >= (1 - 1e-9) * sums.weights.sum():
            message = f"The other terms fit every level of {grouping.name}, so it has no variance."
            hint = f"Drop either them or {grouping.node.label}."
            raise FitbenchError(message, hint, grouping.node.span, design.formula.text)
    for one, other in combinations(range(len(groupings)), 2):
        if len(groupings[one].levels) == len(groupings[other].levels) == sums.pairs(one, other).nnz:
            message = f"{groupings[one].name} and {groupings[other].name} make the same groups."
            span = groupings[other].node.span
            raise FitbenchError(message, "Keep one of them.", span, design.formula.text)


def _exact(design: Design) -> FitbenchError:
    message = f"The model fits {design.target.label} exactly, so it has no variances to estimate."
    return FitbenchError(message, "Drop the random intercepts, or a term that gives it away.")
