"""An elastic net on all the training rows and on each fold's, moved from lambda to lambda."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from ...families import Family
from ...table import Floats
from ..base import FoldFactors, Problem
from ..estimates import Estimates
from ..factor import PENALISED
from ..likelihood_fits.glm import Glm
from ..likelihood_fits.likelihood import Likelihood, Query
from ..likelihood_fits.model_matrix import Chunk
from ..likelihood_fits.reweighting import Submodel
from .coordinate_descent import ROUGH
from .standardised import LikelihoodNet, LinearNet, Moments, pooled

PATH_TOLERANCE = 1e-4  # of the deviance: the step that gains less is still taken, but not checked
INFORMATION_CELLS = 20_000_000  # over the models that share a pass


@dataclass(frozen=True, eq=False, kw_only=True)
class Stretch:
    parameters: Floats  # (lambdas, 1 + width), from all the training rows
    deviances: Floats  # (lambdas,): of those rows
    fold_deviances: Floats  # (lambdas, folds that are scored)


class FoldPaths:
    """Its models are one for each fold that is scored, and then one for all the rows.

    Each standardises the columns by its own rows.
    """

    null_deviance: float
    largest_pull: float  # the least lambda at which a lasso on all the rows has no slopes

    def __init__(self, problem: Problem, by_fold: FoldFactors, alpha: float) -> None:
        folds = by_fold.folds
        factors = by_fold.factors
        self.folds = folds
        self.alpha = alpha
        self.intercept = problem.design.formula.intercept
        parts = [Moments.of(factor) for factor in factors]
        self.held_out = [parts[fold] for fold in folds.scored]
        self.held_out_rows = sum(factors[fold].rows for fold in folds.scored)
        self.whole = Moments.of(problem.factor)
        self.training = [*pooled(parts, map(folds.trains, folds.scored)), self.whole]
        self.parameters = np.zeros((len(self.training), problem.design.width + 1))
        self.earlier = self.parameters  # at the lambda before
        self.centre = np.zeros(problem.design.width)  # where the first parameter is the level

    def advance(self, strengths: Floats) -> Stretch:
        """Through these lambdas, from wherever the models are."""
        raise NotImplementedError

    def near(self, whole: Estimates, strength: float) -> list[Estimates]:
        """Each fold's model at one lambda, found from that of all the rows."""
        self.parameters = np.tile(whole.parameters, (len(self.training), 1))
        self.earlier = self.parameters
        self.advance(np.array([strength]))
        models = []
        for moments, parameters in zip(self.training[:-1], self.parameters[:-1], strict=True):
            kept = np.flatnonzero(moments.scales)  # a level that the fold lacks has no estimate
            level = parameters[0] - self.centre @ parameters[1:]
            model = Estimates(
                kept=kept,
                centre=np.zeros(len(kept)),
                parameters=np.append(level, parameters[1:][kept]),
                root=np.zeros((len(kept) + 1, 0)),
            )
            models.append(model)
        return models


class LinearPaths(FoldPaths):
    """It reads no rows once it has the folds' factors. Parameters start with the intercept."""

    def __init__(self, problem: Problem, by_fold: FoldFactors, alpha: float) -> None:
        super().__init__(problem, by_fold, alpha)
        self.nets = [LinearNet(moments, self.intercept, alpha) for moments in self.training]
        self.null_deviance = self.nets[-1].total
        self.largest_pull = float(np.abs(self.nets[-1].products).max(initial=0))

    def advance(self, strengths: Floats) -> Stretch:
        # Each model goes through all the lambdas in turn, while its matrices are in the cache.
        found = np.empty((len(self.nets), len(strengths), self.parameters.shape[1]))
        for net, parameters, path in zip(self.nets, self.parameters, found, strict=True):
            for place, strength in enumerate(strengths):
                path[place] = net.solve(strength, path[place - 1] if place else parameters, ROUGH)
        self.parameters = found[:, -1]
        judges = zip([*self.held_out, self.whole], found, strict=True)
        return _stretch(found[-1], np.array([rows.squares(path) for rows, path in judges]).T)


class LikelihoodPaths(FoldPaths):
    """The models share each pass over the rows. Parameters start with the level at the centre."""

    def __init__(self, problem: Problem, by_fold: FoldFactors, alpha: float) -> None:
        super().__init__(problem, by_fold, alpha)
        folds = self.folds
        marks = np.where(problem.sample.train, folds.of_row, -1)
        self.glm = Glm.on(problem.dataset, problem.design, marks, problem.factor)
        every = np.arange(folds.count)
        self.trains = [*(np.isin(every, folds.trains(fold)) for fold in folds.scored), every >= 0]
        self.nets = [
            LikelihoodNet(
                moments=moments, intercept=self.intercept, alpha=alpha, strength=0, tolerance=ROUGH
            )
            for moments in self.training
        ]
        self.centre = self.glm.matrix.centre
        self.parameters += self.glm.cold_start
        self.earlier = self.parameters
        likelihood = Likelihood(matrix=self.glm.matrix, family=self.glm.family)
        null = likelihood.evaluate([Query(parameters=self.glm.cold_start)])[0]
        pulls = null.score[1:] * self.whole.inverse_scales / self.whole.weight
        self.null_deviance = null.deviance
        self.largest_pull = float(np.abs(pulls).max(initial=0))

    def advance(self, strengths: Floats) -> Stretch:
        found = np.array([self._move(one, borrows=one != strengths[0]) for one in strengths])
        work = partial(_deviances, self.glm.family, self.folds.scored, found.T)
        return _stretch(found[:, -1], self.glm.matrix.total(work).T)

    def _move(self, strength: float, borrows: bool) -> Floats:
        """Information is dear and changes slowly, so a stretch borrows that of its first lambda."""
        ahead = 2 * self.parameters - self.earlier  # where the path was heading
        models = []
        for net, start, trains in zip(self.nets, ahead, self.trains, strict=True):
            net.strength = strength
            model = Submodel(
                start=start,
                free=self.glm.free(range(len(start) - 1)),
                folds=trains,
                borrowed=net.information_root if borrows else None,
                inflation=PENALISED,
                regulariser=net,
                tolerance=PATH_TOLERANCE,
            )
            models.append(model)
        at_once = max(INFORMATION_CELLS // ahead.shape[1] ** 2, 1)
        batches = [models[first : first + at_once] for first in range(0, len(models), at_once)]
        self.earlier = self.parameters
        self.parameters = np.array(
            [best.parameters for batch in batches for best in self.glm.refit(batch)]
        )
        return self.parameters


def _stretch(parameters: Floats, deviances: Floats) -> Stretch:
    """`deviances` is (lambdas, models)."""
    return Stretch(
        parameters=parameters, deviances=deviances[:, -1], fold_deviances=deviances[:, :-1]
    )


def _deviances(family: Family, scored: range, parameters: Floats, chunk: Chunk) -> Floats:
    """From (1 + width, models, lambdas) to (models, lambdas), each on the rows that judge it."""
    linear = chunk.linear(parameters)
    judges = [*(chunk.folds == fold for fold in scored), np.ones(len(chunk), dtype=bool)]
    totals = []
    for model, rows in enumerate(judges):
        own = linear[rows, model]
        deviances = family.deviances(chunk.response[rows, None], own, family.mean(own))
        totals.append(chunk.prior_weights[rows] @ deviances)
    return np.array(totals)
