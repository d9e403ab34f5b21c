"""Least squares on triangular factors: rows are folded into the R of their QR, and factors merge by stacking."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..libraries import lapack
from ..table import Flags, Floats, Indices

EXACT = 1e-13  # of a column's own norm plus those of the columns that explain it
ROUNDED = (
    1e-7  # of its centred norm, for a column straight from the file, which may be a rounded total
)
TALL = 1000  # rows; from here on, a quicker way to R is worth trying
MILD_INFLATION = 1000  # of variance; cross products then lose three of their sixteen digits at most


def triangle_of(matrix: Floats) -> Floats:
    """The square R of a QR decomposition. The matrix may be overwritten."""
    rows, width = matrix.shape
    if (
        rows >= max(TALL, 2 * width)
        and width
        and (quick := _from_cross_products(matrix)) is not None
    ):
        return quick
    result = np.zeros((width, width))
    if rows and width:
        packed = lapack.dgeqrf(matrix, lwork=64 * width, overwrite_a=True)[0]
        result[: min(rows, width)] = np.triu(packed[:width])
    return result


@np.errstate(all="ignore")
def _from_cross_products(matrix: Floats) -> Floats | None:
    """R in a third of the time, if no column is nearly determined by the others."""
    products = matrix.T @ matrix
    lengths = np.sqrt(products.diagonal())
    empty = ~((lengths > 1e-100) & (lengths < 1e100))
    if matrix[:, empty].any():  # its squares have lost digits, or overflowed
        return None
    correlations = products / np.outer(lengths + empty, lengths + empty)
    np.fill_diagonal(correlations, 1)
    triangle, failed = lapack.dpotrf(correlations)
    if failed or not np.sum(inverse_of(triangle) ** 2, axis=1).max() <= MILD_INFLATION:
        return None
    return np.asarray(triangle * lengths)


def inverse_of(triangle: Floats) -> Floats:
    return np.asarray(lapack.dtrtri(triangle)[0]) if len(triangle) else triangle


def without_column(triangle: Floats, column: int) -> Floats:
    """The factor of the other columns: the row that is left over is folded into the triangle below it."""
    others = np.delete(np.arange(len(triangle)), column)
    result = triangle[np.ix_(others, others)]
    if column < len(others):
        below, spare = result[column:, column:], triangle[column : column + 1, column + 1 :]
        result[column:, column:] = lapack.dtpqrt(0, min(8, len(below)), below, spare)[0]
    return result


@dataclass(frozen=True, eq=False)
class Factor:
    """All that least squares needs from some rows of `[X y]`: their means, and R of the centred columns."""

    rows: int
    weight: float
    log_weights: float  # their sum, for the likelihood
    mean: Floats
    triangle: Floats

    @staticmethod
    def of(matrix: Floats, weights: Floats | None) -> Factor:
        """From at least one row. The matrix is overwritten."""
        rows = len(matrix)
        weight = rows if weights is None else float(weights.sum())
        mean = matrix.mean(axis=0) if weights is None else weights @ matrix / weight
        matrix -= mean
        if weights is not None:
            matrix *= np.sqrt(weights)[:, None]
        return Factor(
            rows,
            weight,
            0 if weights is None else float(np.log(weights).sum()),
            mean,
            triangle_of(matrix),
        )

    def __add__(self, other: Factor) -> Factor:
        weight, gap = self.weight + other.weight, other.mean - self.mean
        below = np.vstack([np.sqrt(self.weight * other.weight / weight) * gap, other.triangle])
        triangle = lapack.dtpqrt(len(gap), min(16, len(gap)), self.triangle, below)[0]
        mean = self.mean + gap * (other.weight / weight)
        return Factor(
            self.rows + other.rows, weight, self.log_weights + other.log_weights, mean, triangle
        )

    def of_columns(self, columns: Sequence[int] | Indices) -> Factor:
        """The factor of these columns of X, and y."""
        wanted = [*columns, len(self.mean) - 1]
        return Factor(
            self.rows,
            self.weight,
            self.log_weights,
            self.mean[wanted],
            triangle_of(self.triangle[:, wanted]),
        )

    def about(self, intercept: bool) -> Floats:
        """R about the means or, for a model with no intercept, about zero."""
        return (
            self.triangle
            if intercept
            else triangle_of(np.vstack([self.triangle, np.sqrt(self.weight) * self.mean]))
        )


@dataclass(frozen=True, eq=False)
class Solution:
    """Least squares on the columns that earlier ones do not determine."""

    kept: Indices
    aliases: dict[int, tuple[int, ...]]  # each other column, with the kept ones that determine it
    triangle: Floats  # of the kept columns and y
    inverse: Floats  # of its part without y
    centre: Floats  # the means of the kept columns and y; zeros with no intercept

    @property
    def slopes(self) -> Floats:
        if not len(self.kept):
            return np.empty(0)
        return np.asarray(lapack.dtrtrs(self.triangle[:-1, :-1], self.triangle[:-1, -1])[0])

    @property
    def rss(self) -> float:
        return float(self.triangle[-1, -1] ** 2)

    @property
    def total(self) -> float:
        return float(np.sum(self.triangle[:, -1] ** 2))


def solve(factor: Factor, intercept: bool, from_file: Flags) -> Solution:
    """Whether a column is dropped depends on its norm alone, so units never change a fit."""
    triangle = factor.about(intercept)
    spreads = np.hypot.reduce(triangle, axis=0)[:-1]
    norms = np.hypot(spreads, np.sqrt(factor.weight) * factor.mean[:-1]) if intercept else spreads
    constant = spreads <= EXACT * norms
    aliases: dict[int, tuple[int, ...]] = dict.fromkeys(np.flatnonzero(constant).tolist(), ())
    kept = np.flatnonzero(~constant)
    if aliases:
        triangle = triangle_of(triangle[:, [*kept, -1]])
    while True:
        residuals = np.abs(triangle.diagonal()[:-1])
        pivots = np.where(residuals > 0, triangle.diagonal()[:-1], spreads[kept] * EXACT**2)
        with np.errstate(
            all="ignore"
        ):  # columns after the first dependent one may overflow, and are not read
            inverse = inverse_of(np.triu(triangle[:-1, :-1], 1) + np.diag(pivots))
            # Column j of the inverse is (-b, 1) / residual, with b the coefficients of column j on those before it.
            determined = EXACT * (norms[kept] @ np.abs(inverse)) >= 1
        determined |= from_file[kept] & (residuals <= ROUNDED * spreads[kept])
        if not determined.any():
            centre = factor.mean[[*kept, -1]] * intercept
            return Solution(kept, dict(sorted(aliases.items())), triangle, inverse, centre)
        first = int(determined.argmax())
        shares = (
            np.abs(inverse[:first, first] * pivots[first])
            * spreads[kept[:first]]
            / spreads[kept[first]]
        )
        aliases[int(kept[first])] = tuple(kept[:first][shares > 1e-6].tolist())
        triangle, kept = without_column(triangle, first), np.delete(kept, first)
