"""Maximum likelihood for every family but the normal one."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ...families import Family
from ...families.tallies import ratio
from ...notes import Note, listed
from ...table import Flags, Floats
from ..base import Estimated, Estimator, FoldFactors, Problem
from ..estimates import Estimates
from ..factor import solve
from ..folding import training_factors
from .glm import Glm
from .model_matrix import Chunk
from .reweighting import Maximum
from .separation import separation


@dataclass(frozen=True, eq=False, kw_only=True)
class LikelihoodEstimated(Estimated):
    maximum: Maximum  # from which folds and term tests start


@dataclass
class MaximumLikelihood(Estimator):
    can_be_searched = True
    reuses_factors: bool = True

    def estimate(self, problem: Problem) -> Estimated:
        kept = problem.solution.kept
        glm = Glm.on(problem.dataset, problem.design, problem.sample.train, problem.factor)
        glm, best = glm.fit(kept)
        family = glm.family
        estimates = glm.estimates(best, kept)
        rank = len(glm.free(kept)) * math.prod(family.shape)
        summary = likelihood_summary(glm, best, rank)
        df = summary["df_residual"]
        pearson = math.nan
        if not family.classifies:
            pearson = glm.matrix.total(partial(pearson_squares, family, best.parameters))
        if family.has_dispersion:
            summary["dispersion"] = ratio(pearson, df)
            estimates = replace(estimates, sigma=math.sqrt(summary["dispersion"]), df=df)
        withheld = np.zeros(estimates.parameters.shape, dtype=bool)
        notes = family.notes(pearson, df)
        for doubtful, note in _doubts(problem, glm, best):
            withheld |= doubtful
            notes.append(note)
        return LikelihoodEstimated(
            design=replace(problem.design, family=family) if family.has_shape else problem.design,
            estimates=estimates,
            rank=rank,
            deviance=best.deviance,
            summary=summary,
            aliases=problem.solution.aliases,
            withheld=withheld,
            notes=tuple(notes),
            maximum=best,
        )

    def estimate_folds(
        self, problem: Problem, estimated: Estimated, by_fold: FoldFactors
    ) -> list[Estimates]:
        """All folds start from the full fit, and climb together."""
        assert isinstance(estimated, LikelihoodEstimated)
        design = estimated.design
        folds = by_fold.folds
        marks = np.where(problem.sample.train, folds.of_row, -1)
        glm = Glm.on(problem.dataset, design, marks, problem.factor)
        models = []
        columns = []
        for fold, factor in zip(
            folds.scored, training_factors(folds, by_fold.factors), strict=True
        ):
            columns.append(solve(factor, design.formula.intercept, design.from_file).kept)
            trains = np.isin(np.arange(len(by_fold.factors)), folds.trains(fold))
            share = factor.weight / problem.factor.weight
            models.append(glm.near(estimated.maximum, columns[-1], trains, share))
        return [
            Estimates(
                kept=kept,
                centre=glm.matrix.centre[kept],
                parameters=best.parameters[np.append(0, kept + 1)],
                root=np.empty((0, 0)),
            )
            for kept, best in zip(columns, glm.refit(models), strict=True)
        ]


def likelihood_summary(glm: Glm, best: Maximum, rank: float) -> dict[str, Any]:
    count = math.prod(glm.family.shape)
    observations = glm.factor.rows * count
    aic, bic = glm.family.information_criteria(best.deviance, rank, glm.response_sums)
    return {
        "deviance": best.deviance,
        "null_deviance": glm.null.deviance,
        "df_residual": observations - rank,
        "df_null": observations - glm.design.formula.intercept * count,
        "aic": aic,
        "bic": bic,
        **glm.family.summary(),
    }


def pearson_squares(family: Family, parameters: Floats, chunk: Chunk) -> float:
    mean = family.mean(chunk.linear(parameters))
    return float(chunk.prior_weights @ ((chunk.response - mean) ** 2 / family.variance(mean)))


def _doubts(problem: Problem, glm: Glm, best: Maximum) -> Iterator[tuple[Flags, Note]]:
    """Each reason to withhold tests, with the parameters that it touches."""
    everything = np.ones(1, dtype=bool)
    if not best.converged:
        message = (
            "The fit did not converge, so its estimates are unreliable and its tests are withheld."
            " Rescale extreme columns, or use fewer terms."
        )
        yield everything, Note("unconverged", message, 1.0)
    elif glm.may_diverge(best) and (found := separation(problem, glm, best)):
        yield found
    elif glm.family.has_dispersion and best.deviance <= 1e-13 * glm.null.deviance:
        yield everything, Note("exact", "The fit is exact to rounding, so tests are withheld.", 0.9)
    design = problem.design
    counts = problem.sample.level_counts.get(design.formula.response.text, Counter())
    classes = design.family.levels or ((design.classes.positive,) if design.classes else ())
    if design.classes and not design.classes.rest:
        classes += (design.classes.negative,)
    if lone := [level for level in classes if counts[level] == 1]:
        message = (
            f"{design.target.label} is {listed(lone)} in only one training row, so tests are"
            " withheld. Merge rare classes, or filter them out."
        )
        by_class = design.family.shape and classes[0] not in lone
        yield np.isin(classes[1:], lone) if by_class else everything, Note("rare-class", message, 1)
