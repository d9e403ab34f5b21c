"""A category with many levels is folded by its level means, so its dummies are never written."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..table import Floats
from .factor import Factor, triangle_of, with_rows


@dataclass(frozen=True, eq=False, kw_only=True)
class ByLevel:
    """A factor with one category held apart."""

    rows: int
    log_weights: float
    weights: Floats  # (levels,)
    means: Floats  # (levels, columns)
    within: Floats  # R of the rows about their level's means

    @staticmethod
    def of(
        matrix: Floats,
        levels: NDArray[Any],
        count: int,
        row_weights: Floats | None,
        inflation: float,
    ) -> ByLevel:
        """`matrix` is `[X y]` without the category, whose level in each row is one of `count`."""
        codes = levels.astype(np.intp)
        each = np.ones(len(matrix)) if row_weights is None else row_weights
        weights = np.bincount(codes, each, count).astype(float)
        sums = np.array([np.bincount(codes, each * column, count) for column in matrix.T])
        means = sums / np.where(weights > 0, weights, 1)
        return ByLevel(
            rows=len(matrix),
            log_weights=float(np.log(each).sum()),
            weights=weights,
            means=means.T,
            within=triangle_of(((matrix.T - means[:, codes]) * np.sqrt(each)).T, inflation),
        )

    def __add__(self, other: ByLevel) -> ByLevel:
        weights = self.weights + other.weights
        gaps = other.means - self.means
        shares = other.weights / np.where(weights > 0, weights, 1)
        between = np.sqrt(self.weights * shares)[:, None] * gaps
        return ByLevel(
            rows=self.rows + other.rows,
            log_weights=self.log_weights + other.log_weights,
            weights=weights,
            means=self.means + gaps * shares[:, None],
            within=triangle_of(np.vstack([self.within, other.within, between])),
        )

    def spelled_out(self, span: range) -> Factor:
        """The ordinary factor: each level's rows become one weighted row, with known dummies."""
        present = self.weights > 0
        dummies = np.eye(len(self.weights))[present, len(self.weights) - len(span) :]
        means = self.means[present]
        levels = np.hstack([means[:, : span.start], dummies, means[:, span.start :]])
        between = Factor.of(levels, self.weights[present])
        within = np.insert(self.within, [span.start] * len(span), 0, axis=1)
        return Factor(
            rows=self.rows,
            weight=between.weight,
            log_weights=self.log_weights,
            mean=between.mean,
            triangle=with_rows(between.triangle, within),
        )
