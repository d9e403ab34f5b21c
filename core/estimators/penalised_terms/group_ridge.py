"""The penalty of penalised terms: a ridge on each group of columns, which tunes itself."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import get_args

import numpy as np

from ...design.encoding import Design
from ...design.penalty_groups import GroupKey, PenaltyGroup, PenaltyPart
from ...libraries import lapack
from ...table import Floats, Indices
from ..factor import Factor, stacked, triangle_of_columns
from ..likelihood_fits.likelihood import Evaluation
from ..likelihood_fits.reweighting import solve_information
from .variances import Dispersion, Prior, RidgeProblem, learn_variances

POOLING = 3.0  # degrees of freedom, under `shrink`
POOLED_TOLERANCE = 0.03  # degrees of freedom
REML_TOLERANCE = 1e-5
MOST_STEPS = 300
MOST_POOLED_STEPS = 30  # later ones only creep towards an exact fit of more columns than rows
STEPS_PER_PASS = 5  # the weights change with the next pass over the rows, so more would be wasted
TUNING_PASSES = 25
POOLED_TUNING_PASSES = 10
LONGEST_STEP = 3.0  # of a standardised coefficient; a rare class would otherwise overshoot
LARGEST_ON_A_LINK = 400.0  # a variance; without a limit, separation would raise it for ever


class GroupRidge:
    """It is also the `Regulariser` of a generalised linear model.

    Vectors and matrices run over `parameters.ravel()`: the level and then each column, by class.
    """

    def __init__(
        self,
        design: Design,
        factor: Factor,
        groups: Sequence[PenaltyGroup],
        free_columns: Indices,
        start: Mapping[GroupKey, float],
    ) -> None:
        self.family = design.family
        self.groups = groups
        self.rows = factor.rows
        self.classes = math.prod(design.family.shape)
        columns = np.array([column for group in groups for column in group.columns], np.intp)
        self.scales = _column_scales(design, factor, groups)[columns]
        self.penalised = self._places(columns + 1)
        level = [0] if design.formula.intercept else []
        self.free = self._places(np.array([*level, *(free_columns + 1)], np.intp))
        self.used = np.sort(np.concatenate([self.free, self.penalised]))
        self.prior = _prior(design, groups, self.classes)
        # No class is special: their effects are independent, and each is measured from the first's.
        between_classes = (np.eye(self.classes) + 1) / 2
        self.class_precision_root = np.linalg.cholesky(np.linalg.inv(between_classes)).T
        usual = factor.rows / factor.weight / len(groups)
        self.variances = np.array([start.get(group.key, usual) for group in groups])
        self.effective = np.zeros((design.width + 1) * self.classes)  # degrees of freedom
        self.effective[self.free] = 1
        self._tuning_passes = POOLED_TUNING_PASSES if design.shrinks else TUNING_PASSES

    def _places(self, rows: Indices) -> Indices:
        return (rows[:, None] * self.classes + np.arange(self.classes)).ravel()

    @property
    def strengths(self) -> Floats:
        """For each penalised column, what its squared coefficient adds to the deviance."""
        variances: Floats = self.variances[self.prior.group_of[:: self.classes]]
        return 1 / (variances * self.scales**2)

    def _to_standard(self, values: Floats) -> Floats:
        """Columns of X, or their products, for coefficients that are alike within a group."""
        by_class = values.reshape(*values.shape[:-1], -1, self.classes) * self.scales[:, None]
        if self.classes > 1:
            by_class = by_class @ np.linalg.inv(self.class_precision_root)
        return by_class.reshape(values.shape)

    def tune(self, root: Floats, products: Floats, dispersion: Dispersion, steps: int) -> None:
        """From a triangular root of `XᵀWX`, and `XᵀWy`."""
        count = len(self.free)
        triangle = triangle_of_columns(root, np.concatenate([self.free, self.penalised]))
        along_free = np.empty(0)
        if count:
            along_free = lapack.dtrtrs(triangle[:count, :count], products[self.free], trans=1)[0]
        left = products[self.penalised] - triangle[:count, count:].T @ along_free
        problem = RidgeProblem(
            self._to_standard(triangle[count:, count:]),
            self._to_standard(left),
            self.rows * self.classes,
        )
        squares = max(dispersion.squares - float(along_free @ along_free), 0)
        dispersion = Dispersion(dispersion.known, squares, dispersion.df - count)
        self.variances, fit = learn_variances(
            problem, self.prior, dispersion, self.variances, steps
        )
        self.effective[self.penalised] = fit.effective

    def penalised_root(self, root: Floats) -> Floats:
        """The triangular root of `XᵀWX` plus the penalty, over the parameters that are `used`."""
        roots = np.zeros(len(self.effective) // self.classes)
        roots[self.penalised[:: self.classes] // self.classes] = np.sqrt(self.strengths)
        used = roots[self.used[:: self.classes] // self.classes]
        penalty = np.kron(np.diag(used), self.class_precision_root)
        return stacked(triangle_of_columns(root, self.used), penalty)

    def _pull(self, point: Floats) -> Floats:
        """Half the penalty's gradient."""
        precision = self.class_precision_root.T @ self.class_precision_root
        by_class = point[self.penalised].reshape(-1, self.classes) @ precision
        pull = np.zeros(len(point))
        pull[self.penalised] = (self.strengths[:, None] * by_class).ravel()
        return pull

    def value(self, point: Floats) -> float:
        return float(point @ self._pull(point))

    def step(self, point: Floats, at: Evaluation) -> Floats:
        root = at.information_root
        assert root is not None
        known = 1.0
        if self.family.has_dispersion:
            known = max(at.deviance, 1e-300) / max(self.rows - self.effective.sum(), 1)
        self._tuning_passes -= 1
        steps = STEPS_PER_PASS if self._tuning_passes >= 0 else 0
        self.tune(root, root.T @ (root @ point) + at.score, Dispersion(known), steps)
        step = np.zeros(len(point))
        gradient = (at.score - self._pull(point))[self.used]
        step[self.used] = solve_information(self.penalised_root(root), gradient)
        longest = np.abs(step[self.penalised] / np.repeat(self.scales, self.classes)).max()
        return step * min(1, LONGEST_STEP / (longest + 1e-300))


def _prior(design: Design, groups: Sequence[PenaltyGroup], classes: int) -> Prior:
    sizes = [len(group.columns) * classes for group in groups]
    return Prior(
        group_of=np.repeat(np.arange(len(groups)), sizes),
        kind_of=np.array([get_args(PenaltyPart).index(group.kind) for group in groups]),
        pooling=POOLING if design.shrinks else 0,
        tolerance=POOLED_TOLERANCE if design.shrinks else REML_TOLERANCE,
        largest=np.inf if design.family.has_dispersion else LARGEST_ON_A_LINK,
    )


def _column_scales(design: Design, factor: Factor, groups: Sequence[PenaltyGroup]) -> Floats:
    """(width,): multipliers that give every group a spread near 1, so that they can be pooled.

    An indicator is scaled as if half the rows had it: a rare one has no larger effect for that.
    """
    means = factor.mean[:-1]
    variances = np.sum(factor.triangle[:, :-1] ** 2, axis=0) / factor.weight
    varies = variances > (1e-13 * means) ** 2
    scales = np.where(varies, 1 / np.sqrt(np.where(varies, variances, 1)), 1e-9 / (1 + abs(means)))
    scales[varies & np.isclose(variances, means * (1 - means), rtol=1e-9, atol=0)] = 2
    for group in groups:
        span = slice(group.columns.start, group.columns.stop)
        if design.formula.terms[group.term].text in design.levels and len(group.columns) > 1:
            scales[span] = math.sqrt(2)
        elif group.kind != "slope" and varies[span].any():
            scales[span] = 1 / math.sqrt(variances[span].sum())
    return scales
