"""The lasso, ridge and elastic net, with glmnet's numbers. docs/methods.md has the method."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ...design.encoding import Design
from ...design.penalty_groups import is_penalised
from ...design.remedies import SHRINK
from ...design.sample import Sample
from ...errors import FitbenchError, Remedy
from ...families.tallies import ratio
from ...notes import Note, figure
from ...rows.dataset import Dataset
from ...rows.folds import make_folds, usual_folding
from ...settings import Penalty
from ...table import Floats
from ..base import Estimated, Estimator, FoldFactors, Problem
from ..estimates import Estimates
from ..factor import inverse_of, triangle_of
from ..folding import factors_by_fold
from ..least_squares import response_sums
from ..likelihood_fits.glm import Glm
from ..likelihood_fits.maximum_likelihood import likelihood_summary, pearson_squares
from ..likelihood_fits.reweighting import Submodel
from .curvature import DAMPING
from .fold_paths import FoldPaths, LikelihoodPaths, LinearPaths
from .lambda_path import LambdaPath, trace_path
from .standardised import LikelihoodNet, LinearNet, Moments

TALL = 100  # rows for each column


@dataclass(frozen=True, eq=False, kw_only=True)
class NetEstimated(Estimated):
    penalty: Penalty
    strength: float  # the lambda that was used
    path: LambdaPath | None = None  # where that was chosen by cross-validation
    spread_is_out_of_fold: bool = False  # sigma comes from the folds' errors


@dataclass(frozen=True)
class _Hat:
    """A fit taken as a ridge regression on the columns that it kept."""

    root: Floats  # as in `Estimates`
    effective: Floats  # (width,): each column's degrees of freedom


@dataclass
class ElasticNet(Estimator):
    penalty: Penalty

    needs_more_rows_than_columns = False
    has_tests = False
    ranks_from_factors = True

    def own_folds(self, dataset: Dataset, sample: Sample) -> int | None:
        """With few rows, a second pass costs less than summing wide factors."""
        count = usual_folding(dataset, sample.train).folds
        is_tall = sample.train.sum() > TALL * sample.design.width
        return count if count >= 2 and is_tall else None

    def estimate(self, problem: Problem) -> NetEstimated:
        strength = self.penalty.strength
        is_gaussian = problem.design.family.is_gaussian
        by_fold = _by_fold(problem) if is_gaussian or isinstance(strength, str) else None
        paths = None if by_fold is None else self._paths(problem, by_fold)
        path = None
        start = None
        held_out = None
        if isinstance(strength, str):
            if paths is None:
                message = "There are too few training rows or groups to choose lambda by folds."
                raise FitbenchError(message, "Give --lambda a number.")
            path = trace_path(paths)
            place = path.place(strength)
            strength = float(path.strengths[place])
            start = path.parameters[place]
            held_out = path.fold_deviances[place].sum() / paths.held_out_rows
        elif paths is not None:
            stretch = paths.advance(np.array([strength]))
            start = stretch.parameters[0]
            held_out = stretch.fold_deviances.sum() / paths.held_out_rows
        if is_gaussian:
            return replace(
                _least_squares(problem, self.penalty, strength, start, held_out), path=path
            )
        return replace(_likelihood(problem, self.penalty, strength, start), path=path)

    def estimate_folds(
        self, problem: Problem, estimated: Estimated, by_fold: FoldFactors
    ) -> list[Estimates]:
        assert isinstance(estimated, NetEstimated)
        return self._paths(problem, by_fold).near(estimated.estimates, estimated.strength)

    def _paths(self, problem: Problem, by_fold: FoldFactors) -> FoldPaths:
        kind = LinearPaths if problem.design.family.is_gaussian else LikelihoodPaths
        return kind(problem, by_fold, self.penalty.lasso_share)


def check_elastic_net(penalty: Penalty, design: Design) -> None:
    formula = design.formula
    family = design.family
    if family.shape or family.has_shape:
        message = f"A {family.title} model cannot have the {penalty.kind} penalty."
        raise FitbenchError(message, "Use --penalty shrink.", remedy=SHRINK)
    for term in filter(is_penalised, formula.terms):
        message = (
            f"{term.label} has a penalty of its own, so it cannot have the {penalty.kind} one."
        )
        span = term.variables[-1].span
        raise FitbenchError(message, "Use --penalty shrink.", span, formula.text, SHRINK)


def _by_fold(problem: Problem) -> FoldFactors | None:
    """None if there are too few rows or groups for folds."""
    if problem.by_fold:
        return problem.by_fold
    dataset = problem.dataset
    sample = problem.sample
    count = usual_folding(dataset, sample.train).folds
    if count < 2:
        return None
    return factors_by_fold(dataset, sample, make_folds(dataset, sample.train, count))


def _least_squares(
    problem: Problem,
    penalty: Penalty,
    strength: float,
    start: Floats | None,
    held_out: float | None,
) -> NetEstimated:
    """`held_out` is the mean squared error of a row of weight 1, out of fold."""
    design = problem.design
    factor = problem.factor
    intercept = design.formula.intercept
    moments = Moments.of(factor)
    net = LinearNet(moments, intercept, penalty.lasso_share)
    parameters = net.solve(strength, np.zeros(design.width + 1) if start is None else start)
    rss = float(moments.squares(parameters[None])[0])
    parameters[0] = net.centre[-1]

    information_root = np.pad(moments.about(net.centre)[:, :-1], ((1, 0), (1, 0)))
    information_root[0, 0] = math.sqrt(factor.weight)
    hat = _hat(information_root, parameters, moments, net.l2(strength), intercept)
    rank = float(hat.effective.sum()) + intercept
    df = max(factor.rows - rank, 0)
    # An interval adds a row's leverage to the spread, and the folds' errors have that in them
    # already: on average, a new row's 1 + leverage is rows / df.
    variance = ratio(rss, df) if held_out is None else held_out * max(df, 1) / factor.rows
    unexplained = ratio(rss, net.total)
    aic, bic = design.family.information_criteria(rss, rank, response_sums(factor))
    return NetEstimated(
        design=design,
        estimates=Estimates(
            kept=np.arange(design.width),
            centre=net.centre[:-1],
            parameters=parameters,
            root=hat.root,
            sigma=math.sqrt(variance),
            df=max(factor.rows - intercept if held_out is not None else df, 1),
        ),
        rank=rank,
        deviance=rss,
        summary={
            "r2": 1 - unexplained,
            "adj_r2": 1 - unexplained * ratio(factor.rows - intercept, df),
            "sigma": math.sqrt(variance),
            "df_residual": df,
            "df_model": rank - intercept,
            "aic": aic,
            "bic": bic,
        },
        effective=hat.effective,
        notes=tuple(_emptiness(parameters)),
        penalty=penalty,
        strength=strength,
        spread_is_out_of_fold=held_out is not None,
    )


def _likelihood(
    problem: Problem, penalty: Penalty, strength: float, start: Floats | None
) -> NetEstimated:
    design = problem.design
    family = design.family
    intercept = design.formula.intercept
    glm = Glm.on(problem.dataset, design, problem.sample.train, problem.factor)
    moments = Moments.of(problem.factor)
    net = LikelihoodNet(
        moments=moments, intercept=intercept, alpha=penalty.lasso_share, strength=strength
    )
    model = Submodel(
        start=glm.cold_start if start is None else start,
        free=glm.free(range(design.width)),
        regulariser=net,
    )
    best = glm.refit([model])[0]
    assert net.information_root is not None
    hat = _hat(net.information_root, best.parameters, moments, net.l2(strength), intercept)
    rank = float(hat.effective.sum()) + intercept
    summary: dict[str, Any] = likelihood_summary(glm, best, rank)
    estimates = Estimates(
        kept=np.arange(design.width),
        centre=glm.matrix.centre,
        parameters=best.parameters,
        root=hat.root,
    )
    notes = list(_emptiness(best.parameters))
    df = max(summary["df_residual"], 1)
    if not family.classifies:
        pearson = glm.matrix.total(partial(pearson_squares, family, best.parameters))
        if family.has_dispersion:
            summary["dispersion"] = pearson / df
            estimates = replace(estimates, sigma=math.sqrt(pearson / df), df=df)
        elif family.has_prediction_intervals and family.notes(pearson, round(df)):
            notes.append(_overdispersion(pearson / df))
    if not best.converged:
        notes.append(Note("unconverged", "The fit did not converge. Use a larger lambda.", 1.0))
    return NetEstimated(
        design=design,
        estimates=estimates,
        rank=rank,
        deviance=best.deviance,
        summary=summary,
        effective=hat.effective,
        notes=tuple(notes),
        penalty=penalty,
        strength=strength,
    )


def _hat(
    information_root: Floats, parameters: Floats, moments: Moments, l2: float, intercept: bool
) -> _Hat:
    """With the signs held, the lasso's part of the penalty adds no curvature."""
    used = np.flatnonzero(np.append(intercept, parameters[1:]))
    ridge = np.append(0, (l2 + DAMPING) * moments.weight * moments.scales**2)[used]
    stacked = np.vstack([information_root[:, used], np.diag(np.sqrt(ridge))])
    inverse = inverse_of(triangle_of(stacked))
    root = np.zeros((len(parameters), max(len(used), 1)))
    root[used, : len(used)] = inverse
    effective = np.zeros(len(parameters))
    effective[used] = 1 - ridge * np.sum(inverse**2, axis=1)
    return _Hat(root, effective[1:].round(6))


def _emptiness(parameters: Floats) -> Iterator[Note]:
    if len(parameters) > 1 and not parameters[1:].any():
        message = (
            "The penalty set every coefficient to 0: no column earns its place at this lambda."
        )
        yield Note("all-zero", message, 0.8)


def _overdispersion(times: float) -> Note:
    """The family's own note speaks of standard errors, and of a family that has no lasso."""
    message = (
        f"Overdispersion: the counts vary {figure(times, 2)} times as much as the model allows, so"
        " its intervals are too narrow. Use --family negbin --penalty shrink."
    )
    options = ("--family", "negbin", *SHRINK.options)
    return Note("overdispersed", message, 0.7, remedy=Remedy("Use a negative binomial", options))
