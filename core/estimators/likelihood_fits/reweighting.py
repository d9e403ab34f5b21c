"""Iteratively reweighted least squares: the one loop that maximises every family's likelihood.

Several models can climb at once, sharing each pass over the rows. A model that starts near its
maximum, such as a fold or a model less one term, borrows the information of the fit that it starts
from and corrects it by BFGS. It asks for its own only now and then.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ...jobs import checkpoint
from ...libraries import lapack
from ...table import Flags, Floats, Indices
from ..factor import MILD_INFLATION, stacked, triangle_of_columns
from .likelihood import Evaluation, Likelihood, Query

MOST_PASSES = 200
TOLERANCE = 1e-13  # of the deviance: a step that would gain less is the last
DAMPING = 1e-7  # of each column's length
DEVIANCE_TOLERANCE = 1e-10  # where the parameters themselves are not read
SEPARATED = 1e-8  # a classifier with less deviance has every row right, and can go on to 0
FAR = 100.0  # a step with a longer reach may be rounding, and is damped before it is tried

# The root mean square of how far a step moves the rows' linear predictors.
Reach = Callable[[Floats], float]


class Regulariser(Protocol):
    """A penalty that is added to the deviance. Vectors run over `parameters.ravel()`."""

    def step(self, point: Floats, at: Evaluation) -> Floats:
        """To the minimum of the penalty plus the deviance's quadratic approximation at `point`.

        The penalty may also tune itself here; `value` is asked afresh afterwards.
        """

    def value(self, point: Floats) -> float: ...


@dataclass(frozen=True, eq=False, kw_only=True)
class Submodel:
    start: Floats  # (1 + width, *family.shape)
    free: Indices  # the rows of `start` that may move; the level is row 0
    folds: Flags | None = None  # which folds' rows it learns from; None for all
    borrowed: Floats | None = None  # the triangular root of the information near the start
    only_free: bool = False  # that and its own information leave out the other parameters
    inflation: float = MILD_INFLATION  # as in `triangle_of`, for its own information
    ceiling: float = math.inf  # a start with a larger deviance is given up
    tolerance: float = TOLERANCE
    regulariser: Regulariser | None = None  # it then decides each step, and `free` does not


@dataclass(frozen=True, eq=False, kw_only=True)
class Maximum:
    parameters: Floats
    deviance: float
    information_root: Floats  # at the maximum, unless it was borrowed
    last_step: Floats  # shaped like the parameters. Only under separation is it not tiny
    converged: bool
    separated: bool  # completely: the deviance has no minimum above 0


def maximise(
    likelihood: Likelihood, models: Sequence[Submodel], unit: float, reach: Reach
) -> list[Maximum]:
    """`unit` is the mean weight of a row, which sets the scale of the deviance."""
    climbs = [_Climb(model, unit, reach, likelihood.family.classifies) for model in models]
    for _ in range(MOST_PASSES):
        checkpoint()
        if not (active := [climb for climb in climbs if not climb.done]):
            break
        evaluations = likelihood.evaluate([climb.query() for climb in active])
        for climb, evaluation in zip(active, evaluations, strict=True):
            climb.advance(evaluation)
    return [climb.result() for climb in climbs]


def flat_places(rows: Indices, parameters: Floats) -> Indices:
    """Where these rows of the parameters are in `parameters.ravel()`."""
    return np.arange(parameters.size).reshape(len(parameters), -1)[rows].ravel()


def solve_information(triangle: Floats, score: Floats) -> Floats:
    """`(RᵀR)⁻¹ score`, by two triangular solves."""
    if not len(score):
        return score
    return np.asarray(lapack.dtrtrs(triangle, lapack.dtrtrs(triangle, score, trans=1)[0])[0])


def damped(triangle: Floats) -> Floats:
    """Under separation the information ends singular, and rounding alone makes a huge step."""
    return stacked(triangle, np.diag(DAMPING * np.hypot.reduce(triangle, axis=0)))


class _Climb:
    """One model's way up. `point` is the best so far, and `point + step` is tried next."""

    def __init__(self, model: Submodel, unit: float, reach: Reach, classifies: bool) -> None:
        self.model = model
        self.unit = unit
        self.reach = reach
        self.free = flat_places(model.free, model.start)
        self.point = model.start.ravel()
        self.step = np.zeros(len(self.point))
        self.best: Evaluation | None = None  # at the point
        self.gain = math.inf  # that the step should bring
        self.done = False
        self.converged = False
        self.may_separate = classifies and not model.regulariser
        self.may_double = self.may_separate
        self.doubling = False  # the step is the point itself
        self.stride = math.inf  # the length of the last step that was taken
        # Information costs about as much as a pass without it for every few parameters.
        self.patience = 0 if model.borrowed is None else 4 + len(self.free) // 8
        if model.regulariser:  # whose steps get no corrections
            self.patience = min(self.patience, 2)
        self.stale = 0  # passes since the information was taken
        self.root = np.empty((0, 0))
        self.triangle = self.root  # of the free parameters
        self.corrections: list[tuple[Floats, Floats]] = []  # BFGS: a step, and the score's fall
        if model.borrowed is not None:
            self._take_information(model.borrowed)

    def query(self) -> Query:
        parameters = (self.point + self.step).reshape(self.model.start.shape)
        informed = None
        if self.stale >= self.patience:
            informed = self.model.free if self.model.only_free else np.arange(len(parameters))
        return Query(
            parameters=parameters,
            folds=self.model.folds,
            informed=informed,
            inflation=self.model.inflation,
        )

    def advance(self, found: Evaluation) -> None:
        self.stale += 1
        if self.best is None and not found.deviance < self.model.ceiling:
            self.done = True
        elif self.best is None or self._rise(found, self.best) <= self._rounding(self.best):
            self._accept(found)
        elif self.doubling:
            self.may_double = False
            self._plan(self.best)
        elif self.patience:  # borrowed information has misled it, so it takes its own from now on
            self.patience = 0
            self.step = np.zeros(len(self.point))
        elif not self._damp(self.best):
            self._shorten(self._rise(found, self.best), self.best)

    def _rounding(self, at: Evaluation) -> float:
        return TOLERANCE * (at.deviance + 0.1 * self.unit)

    def _is_separated(self, at: Evaluation) -> bool:
        return self.may_separate and at.deviance < SEPARATED * self.unit

    def _is_settled(self, at: Evaluation) -> bool:
        if self._is_separated(at):
            return True
        return self.gain <= self.model.tolerance / TOLERANCE * self._rounding(at)

    def _penalty_change(self) -> float:
        penalty = self.model.regulariser
        return penalty.value(self.point + self.step) - penalty.value(self.point) if penalty else 0

    def _rise(self, found: Evaluation, before: Evaluation) -> float:
        return found.deviance - before.deviance + self._penalty_change()

    def _accept(self, found: Evaluation) -> None:
        if found.information_root is not None:
            self._take_information(found.information_root)
        elif self.best is not None:
            taken = self.step[self.free]
            fall = (self.best.score - found.score)[self.free]
            if taken @ fall > 0:
                self.corrections.append((taken, fall))
        self.point = self.point + self.step
        self.stride = float(np.linalg.norm(self.step)) or self.stride
        self.best = found
        self._plan(found)

    def _take_information(self, root: Floats) -> None:
        self.root = root
        self.stale = 0
        self.corrections = []
        if not self.model.regulariser:
            self.triangle = root if self.model.only_free else triangle_of_columns(root, self.free)

    def _plan(self, at: Evaluation) -> None:
        if self.model.regulariser:
            self.step = self.model.regulariser.step(self.point, at)
            curvature = float(np.sum((self.root @ self.step) ** 2))
            self.gain = 2 * float(at.score @ self.step) - curvature - self._penalty_change()
        else:
            self.step = np.zeros(len(self.point))
            self.step[self.free] = self._newton_step(at.score[self.free])
            self.gain = float(at.score @ self.step)
            if self.reach(self.step) > FAR:
                self._damp(at)
        self.converged = self._is_settled(at)
        self.done = self.converged or not math.isfinite(self.gain)
        # Once every row is on its own side, Newton's steps divide the deviance only by e.
        all_right = at.deviance < self.unit and bool(self.point.any())
        self.doubling = self.may_double and all_right and not self.done
        if self.doubling or self._is_separated(at):
            self.step = self.point

    def _newton_step(self, score: Floats) -> Floats:
        """With BFGS's corrections, if there are any, by the usual two loops."""
        shares = []
        for taken, fall in reversed(self.corrections):
            shares.append(taken @ score / (taken @ fall))
            score = score - shares[-1] * fall
        step = solve_information(self.triangle, score)
        for (taken, fall), share in zip(self.corrections, reversed(shares), strict=True):
            step = step + (share - fall @ step / (taken @ fall)) * taken
        return step

    def _damp(self, at: Evaluation) -> bool:
        """Takes the damped step instead, if that is far shorter."""
        if self.model.regulariser or not len(self.free):
            return False
        lengths = np.hypot.reduce(self.triangle, axis=0)
        step = solve_information(damped(self.triangle), at.score[self.free])
        if not np.abs(step) @ lengths < 0.01 * np.abs(self.step[self.free]) @ lengths:
            return False
        self.step[self.free] = step
        self.gain = float(at.score @ self.step)
        self.converged = self._is_settled(at)
        self.done = self.converged
        return True

    def _shorten(self, rise: float, at: Evaluation) -> None:
        """To the bottom of a parabola through what is known, but by no more than a tenth."""
        share = max(self.gain / (2 * self.gain + rise), 0.1) if math.isfinite(rise) else 0.1
        self.step = share * self.step
        self.gain *= share
        self.converged = self._is_settled(at)  # the rest is rounding
        self.done = self.converged

    def result(self) -> Maximum:
        shape = self.model.start.shape
        # The last step is too small to change the deviance, but it still sharpens the estimates.
        # Under separation the steps do not shrink, and one that was not tried is not safe.
        shrinks = np.linalg.norm(self.step) < self.stride / 100 or self.model.regulariser
        final = self.point + self.step if self.converged and shrinks else self.point
        return Maximum(
            parameters=final.reshape(shape),
            deviance=self.best.deviance if self.best else math.inf,
            information_root=self.root,
            last_step=self.step.reshape(shape),
            converged=self.converged,
            separated=self.best is not None and self._is_separated(self.best),
        )
