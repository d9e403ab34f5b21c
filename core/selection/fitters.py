"""Quick fits of many subsets of one design, for each family."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..jobs import checkpoint
from ..models.factor import Factor, inverse_of, triangle_of
from ..models.logistic import maximise
from ..table import Floats
from .space import Space, Terms

FOLD_RIDGE = 1e-6  # gives a column that is constant within one fold a slope of 0, and changes nothing else


@dataclass(frozen=True, eq=False)
class Fits:
    losses: Floats  # for each model: the residual sum of squares, or the deviance
    coefficients: Floats  # a column for each model: a slope for every column of the design, then the intercept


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
        if ridge:
            self.triangle = np.vstack([self.triangle, ridge * np.eye(len(lengths))[:-1]])

    def around(self, current: Terms, changes: Sequence[int]) -> Fits:
        space = self.space
        inside, outside = space.columns_of(current), space.columns_of(set(changes) - current)
        size, place = len(inside), {column: number for number, column in enumerate([*inside, *outside])}
        triangle = triangle_of(self.triangle[:, [*place, -1]])[: max(len(self.triangle), size + 1)]
        inverse, residuals = inverse_of(triangle[:size, :size]), triangle[size:]
        base = inverse @ triangle[:size, -1]
        slopes = np.zeros((len(place), len(changes) + 1))
        slopes[:size] = base[:, None]
        losses = np.full(len(changes) + 1, residuals[:, -1] @ residuals[:, -1])

        # Changes of one direction and one width are solved together, as a stack of small problems.
        kinds = [(term in current, len(space.columns[term])) for term in changes]
        for dropping, width in set(kinds):
            models = np.array([number + 1 for number, kind in enumerate(kinds) if kind == (dropping, width)])
            at = np.array([[place[column] for column in space.columns[changes[model - 1]]] for model in models])
            if dropping:
                basis, small = np.linalg.qr(inverse[at].transpose(0, 2, 1))
                lost = np.linalg.solve(small.transpose(0, 2, 1), base[at][..., None])
                losses[models] += (lost**2).sum(axis=(1, 2))
                slopes[:size, models] -= inverse @ (basis @ lost)[..., 0].T
                slopes[at, models[:, None]] = 0
            elif width >= len(residuals):
                losses[models] = np.inf
            else:
                basis, small = np.linalg.qr(residuals.T[at].transpose(0, 2, 1))
                spent = np.abs(small.diagonal(axis1=1, axis2=2)).min(axis=1) <= (1e-7 if space.wide else 0)
                small[spent] = np.eye(width)
                found = (residuals[:, -1] @ basis)[..., None]
                own = np.linalg.solve(small, found)[..., 0]
                losses[models] = np.where(
                    spent, np.inf, ((residuals[:, -1] - (basis @ found)[..., 0]) ** 2).sum(axis=1)
                )
                slopes[:size, models] -= inverse @ np.einsum("kmw,mw->km", triangle[:size, at], own)
                slopes[at, models[:, None]] = own
        coefficients = np.zeros((len(self.mean), len(losses)))
        coefficients[list(place)] = slopes / self.lengths[list(place), None]
        coefficients[-1] = self.mean[-1] - self.mean[:-1] @ coefficients[:-1]
        return Fits(losses, coefficients)


class LogisticFitter:
    def __init__(self, space: Space, matrix: Floats, weights: Floats | None) -> None:
        self.space, self.weights, self.y = space, weights, matrix[:, -1].copy()
        factor, intercept = space.factor, space.design.formula.intercept
        lengths = np.hypot.reduce(factor.about(intercept), axis=0) / np.sqrt(factor.weight)
        self.lengths, self.mean = np.where(lengths > 0, lengths, 1)[:-1], factor.mean[:-1] * intercept
        self.x = np.asfortranarray(np.column_stack([(matrix[:, :-1] - self.mean) / self.lengths, np.ones(len(matrix))]))
        self.varies = np.ptp(self.x, axis=0) > 0 if intercept else np.abs(self.x).max(axis=0) > 0
        self.known: dict[Terms, tuple[float, Floats]] = {}

    def around(self, current: Terms, changes: Sequence[int]) -> Fits:
        start = self._fit(current, None)
        found = [start, *(self._fit(current ^ {term}, start[1]) for term in changes)]
        coefficients = np.array([parameters for _, parameters in found]).T
        coefficients[:-1] /= self.lengths[:, None]
        coefficients[-1] -= self.mean @ coefficients[:-1]
        return Fits(np.array([deviance for deviance, _ in found]), coefficients)

    def _fit(self, terms: Terms, start: Floats | None) -> tuple[float, Floats]:
        if terms not in self.known:
            checkpoint()
            columns = [column for column in self.space.columns_of(terms) if self.varies[column]]
            columns += [-1] * self.space.design.formula.intercept
            best = maximise(self.x[:, columns], self.y, self.weights, None if start is None else start[columns])
            parameters = np.zeros(self.x.shape[1])
            parameters[columns] = best.parameters
            self.known[terms] = best.deviance, parameters
        return self.known[terms]
