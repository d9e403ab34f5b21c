"""Quick fits of many subsets of one design, for each family."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Protocol

import numpy as np

from ..estimators.factor import Factor, inverse_of, triangle_of, without_column
from ..families.logistic import maximise
from ..jobs import checkpoint
from ..table import Floats, Indices
from .space import Space, Terms

FOLD_RIDGE = (
    1e-6  # gives a column that is constant within one fold a slope of 0, and changes nothing else
)


@dataclass(frozen=True, eq=False)
class Fits:
    losses: Floats  # for each model: the residual sum of squares, or the deviance
    # A column for each model: a slope for every column of the design, then the intercept. Few criteria ask for it.
    coefficients: Callable[[], Floats]


class Fitter(Protocol):
    def around(self, current: Terms, changes: Sequence[int]) -> Fits:
        """The current model, then that model with each of these terms added or dropped."""


class LinearFitter:
    """Works on the factor alone, with columns scaled to length 1, so its cost does not grow with the rows."""

    def __init__(self, space: Space, factor: Factor, ridge: float = 0.0) -> None:
        self.space, intercept = space, space.design.formula.intercept
        lengths = np.hypot.reduce(space.factor.about(intercept), axis=0)
        self.lengths = np.append(np.where(lengths > 0, lengths, 1)[:-1], 1)
        self.mean = factor.mean * intercept
        self.triangle = (factor.about(intercept) / self.lengths)[: factor.rows + 1]
        self._last: tuple[list[int], Floats] = [], self.triangle
        if ridge:
            self.triangle = np.vstack([self.triangle, ridge * np.eye(len(lengths))[:-1]])

    def _triangle_of(self, columns: list[int]) -> Floats:
        """Backward elimination asks for the last columns less a few, which needs no new decomposition."""
        last, triangle = self._last
        wanted = set(columns)
        gone = [place for place, column in enumerate(last) if column not in wanted]
        if len(gone) < 4 and [column for column in last if column in wanted] == columns and last:
            triangle = reduce(without_column, reversed(gone), triangle)
        else:
            triangle = triangle_of(self.triangle[:, [*columns, -1]])
        self._last = columns, triangle
        return triangle

    def around(self, current: Terms, changes: Sequence[int]) -> Fits:
        space = self.space
        inside = space.columns_of(current)
        columns = inside + space.columns_of(set(changes) - current)
        triangle = self._triangle_of(columns)[: max(len(self.triangle), len(inside) + 1)]
        base, place = (
            _Base.of(triangle, len(inside)),
            {column: number for number, column in enumerate(columns)},
        )
        losses, moves = np.full(len(changes) + 1, base.loss), []
        # Changes of one direction and one width are solved together, as a stack of small problems.
        kinds = [(term in current, len(space.columns[term])) for term in changes]
        for dropping, width in set(kinds):
            models = np.array(
                [number + 1 for number, kind in enumerate(kinds) if kind == (dropping, width)]
            )
            at = np.array(
                [
                    [place[column] for column in space.columns[changes[model - 1]]]
                    for model in models
                ]
            )
            losses[models], *move = base.dropping(at) if dropping else base.adding(at, space.wide)
            moves.append((models, at, *move))

        def coefficients() -> Floats:
            slopes = np.zeros((len(columns), len(losses)))
            slopes[: len(inside)] = base.slopes[:, None]
            for models, at, pull, own in moves:
                slopes[: len(inside), models] -= base.inverse @ pull
                slopes[at, models[:, None]] = own
            found = np.zeros((len(self.mean), len(losses)))
            found[columns] = slopes / self.lengths[columns, None]
            found[-1] = self.mean[-1] - self.mean[:-1] @ found[:-1]
            return found

        return Fits(losses, coefficients)


@dataclass(frozen=True, eq=False)
class _Base:
    """A fit on the first columns of a triangle. Each row of `at` is one change's columns.

    A change gives its loss, its pull on the present slopes (before the inverse), and its own slopes.
    """

    upper: Floats
    residuals: Floats
    inverse: Floats
    slopes: Floats
    loss: float

    @staticmethod
    def of(triangle: Floats, size: int) -> _Base:
        inverse, left = inverse_of(triangle[:size, :size]), triangle[size:, -1]
        return _Base(
            triangle[:size],
            triangle[size:],
            inverse,
            inverse @ triangle[:size, -1],
            float(left @ left),
        )

    def dropping(self, at: Indices) -> tuple[Floats, Floats, Floats]:
        basis, small = np.linalg.qr(self.inverse[at].transpose(0, 2, 1))
        lost = np.linalg.solve(small.transpose(0, 2, 1), self.slopes[at][..., None])
        return self.loss + (lost**2).sum(axis=(1, 2)), (basis @ lost)[..., 0].T, np.zeros(at.shape)

    def adding(self, at: Indices, may_repeat: bool) -> tuple[Floats, Floats, Floats]:
        left = self.residuals[:, -1]
        if at.shape[1] >= len(left):
            return (
                np.full(len(at), np.inf),
                np.zeros((len(self.slopes), len(at))),
                np.zeros(at.shape),
            )
        basis, small = np.linalg.qr(self.residuals.T[at].transpose(0, 2, 1))
        spent = np.abs(small.diagonal(axis1=1, axis2=2)).min(axis=1) <= (1e-7 if may_repeat else 0)
        small[spent] = np.eye(at.shape[1])
        found = (left @ basis)[..., None]
        own = np.asarray(np.linalg.solve(small, found)[..., 0], float)
        losses = np.where(spent, np.inf, ((left - (basis @ found)[..., 0]) ** 2).sum(axis=1))
        return losses, np.einsum("kmw,mw->km", self.upper[:, at], own), own


class LogisticFitter:
    def __init__(self, space: Space, matrix: Floats, weights: Floats | None) -> None:
        self.space, self.weights, self.y = space, weights, matrix[:, -1].copy()
        factor, intercept = space.factor, space.design.formula.intercept
        lengths = np.hypot.reduce(factor.about(intercept), axis=0) / np.sqrt(factor.weight)
        self.lengths, self.mean = (
            np.where(lengths > 0, lengths, 1)[:-1],
            factor.mean[:-1] * intercept,
        )
        self.x = np.asfortranarray(
            np.column_stack([(matrix[:, :-1] - self.mean) / self.lengths, np.ones(len(matrix))])
        )
        self.varies = np.ptp(self.x, axis=0) > 0 if intercept else np.abs(self.x).max(axis=0) > 0
        self.known: dict[Terms, tuple[float, Floats]] = {}

    def around(self, current: Terms, changes: Sequence[int]) -> Fits:
        start = self._fit(current, None)
        found = [start, *(self._fit(current ^ {term}, start[1]) for term in changes)]
        coefficients = np.array([parameters for _, parameters in found]).T
        coefficients[:-1] /= self.lengths[:, None]
        coefficients[-1] -= self.mean @ coefficients[:-1]
        return Fits(np.array([deviance for deviance, _ in found]), lambda: coefficients)

    def _fit(self, terms: Terms, start: Floats | None) -> tuple[float, Floats]:
        if terms not in self.known:
            checkpoint()
            columns = [column for column in self.space.columns_of(terms) if self.varies[column]]
            columns += [-1] * self.space.design.formula.intercept
            best = maximise(
                self.x[:, columns], self.y, self.weights, None if start is None else start[columns]
            )
            parameters = np.zeros(self.x.shape[1])
            parameters[columns] = best.parameters
            self.known[terms] = best.deviance, parameters
        return self.known[terms]
