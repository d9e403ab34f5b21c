"""A category with many levels is folded by its level means, so that its dummies are never written out for each row."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..table import Floats
from .factor import Factor, triangle_of


@dataclass(frozen=True, eq=False)
class ByLevel:
    """A factor with one category held apart: each level's weight and means, and R of the rows about those means."""

    rows: int
    log_weights: float
    weights: Floats
    means: Floats
    within: Floats

    @staticmethod
    def of(matrix: Floats, levels: NDArray[Any], count: int, row_weights: Floats | None) -> ByLevel:
        """`matrix` is `[X y]` without the category, whose level in each row is one of `count`."""
        codes, each = (
            levels.astype(np.intp),
            np.ones(len(matrix)) if row_weights is None else row_weights,
        )
        weights = np.bincount(codes, each, count).astype(float)
        sums = np.array([np.bincount(codes, each * column, count) for column in matrix.T])
        means = sums / np.where(weights > 0, weights, 1)
        within = triangle_of(((matrix.T - means[:, codes]) * np.sqrt(each)).T)
        return ByLevel(len(matrix), float(np.log(each).sum()), weights, means.T, within)

    def __add__(self, other: ByLevel) -> ByLevel:
        weights, gaps = self.weights + other.weights, other.means - self.means
        shares = other.weights / np.where(weights > 0, weights, 1)
        within = triangle_of(
            np.vstack([self.within, other.within, np.sqrt(self.weights * shares)[:, None] * gaps])
        )
        means = self.means + gaps * shares[:, None]
        return ByLevel(
            self.rows + other.rows, self.log_weights + other.log_weights, weights, means, within
        )

    def spelled_out(self, span: range) -> Factor:
        """The ordinary factor: each level's rows collapse into one weighted row, whose dummies are known."""
        present = self.weights > 0
        dummies = np.eye(len(self.weights))[present, len(self.weights) - len(span) :]
        levels = np.hstack(
            [self.means[present, : span.start], dummies, self.means[present, span.start :]]
        )
        between = Factor.of(levels, self.weights[present])
        within = np.insert(self.within, [span.start] * len(span), 0, axis=1)
        triangle = triangle_of(np.vstack([between.triangle, within]))
        return Factor(self.rows, between.weight, self.log_weights, between.mean, triangle)
