"""Least squares on triangular factors: rows are folded into the R of their QR, and Rs merge."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..libraries import lapack
from ..table import Flags, Floats, Indices

# A column is redundant when the earlier ones leave no more of it than:
EXACT = 1e-13  # this share of its own norm plus the norms of the columns that explain it; or,
ROUNDED = 1e-7  # for a column from the file, which may have been rounded, this share of its norm,
NEARLY_ALL = 1e-4  # if that is also at most this share of its spread about its mean.

TALL = 1000  # rows; from here on, a quicker way to R is worth trying
MILD_INFLATION = 1000  # of variance; cross products then lose three of their sixteen digits at most
STEERING_INFLATION = 1e10  # will do where the factor only steers a search for a maximum
PENALISED = math.inf  # if every column is, those that determine each other need no special care
ROUNDING_RIDGE = 1e-12  # keeps correlations positive definite, and is lost beside any penalty


def triangle_of(matrix: Floats, inflation: float = MILD_INFLATION) -> Floats:
    """The square R of a QR decomposition. The matrix may be overwritten.

    Cross products may stand in while no column's variance inflation is above `inflation`.
    """
    rows, width = matrix.shape
    tall = rows >= max(TALL, 2 * width)
    if tall and width and (quick := _from_cross_products(matrix, inflation)) is not None:
        return quick
    result = np.zeros((width, width))
    if rows and width:
        packed = lapack.dgeqrf(matrix, lwork=64 * width, overwrite_a=True)[0]
        result[: min(rows, width)] = np.triu(packed[:width])
    return result


@np.errstate(all="ignore")
def _from_cross_products(matrix: Floats, inflation: float) -> Floats | None:
    """R in a third of the time, if no column is nearly determined by the others."""
    products = matrix.T @ matrix
    lengths = np.sqrt(products.diagonal())
    empty = ~((lengths > 1e-100) & (lengths < 1e100))
    if matrix[:, empty].any():  # its squares have lost digits, or overflowed
        return None
    correlations = products / np.outer(lengths + empty, lengths + empty)
    penalised = inflation == PENALISED
    np.fill_diagonal(correlations, 1 + ROUNDING_RIDGE * penalised)
    triangle, failed = lapack.dpotrf(correlations)
    if failed:
        return None
    if not penalised and not np.sum(inverse_of(triangle) ** 2, axis=1).max() <= inflation:
        return None
    return np.asarray(triangle * lengths)


def triangle_of_products(products: Floats) -> Floats:
    """Redundant columns make the matrix singular, so its diagonal is raised by a rounding error."""
    lengths = np.sqrt(products.diagonal())
    divisors = np.where(lengths > 0, lengths, 1)
    correlations = products / np.outer(divisors, divisors)
    for ridge in 10.0 ** np.arange(-14, 0):
        np.fill_diagonal(correlations, 1 + ridge)
        triangle, failed = lapack.dpotrf(correlations)
        if not failed:
            break
    return np.asarray(triangle * lengths)


def inverse_of(triangle: Floats) -> Floats:
    return np.asarray(lapack.dtrtri(triangle)[0]) if len(triangle) else triangle


def longest_rows(triangle: Floats, count: int) -> Floats:
    """Where the rank is at most `count`, the others are rounding. They need not be the last."""
    if count >= len(triangle):
        return triangle
    lengths = np.hypot.reduce(triangle, axis=0)
    shares = np.abs(triangle / np.where(lengths > 0, lengths, 1)).max(axis=1)
    return np.asarray(triangle[np.sort(np.argsort(-shares)[:count])])


def with_rows(triangle: Floats, rows: Floats) -> Floats:
    """The R of a triangle with more rows below it."""
    return np.asarray(lapack.dtpqrt(0, min(8, len(triangle)), triangle, rows)[0])


def triangle_of_columns(triangle: Floats, columns: Indices) -> Floats:
    """The R of some of a triangle's columns. In their own order, most of it is already there."""
    if not len(columns) or (columns[1:] <= columns[:-1]).any():
        return triangle_of(triangle[:, columns])
    if len(columns) == len(triangle):
        return triangle
    part = triangle[:, columns]
    return with_rows(part[columns], np.delete(part, columns, axis=0))


def stacked(triangle: Floats, other: Floats) -> Floats:
    """The R of two triangles, one below the other."""
    return np.asarray(lapack.dtpqrt(len(other), min(16, len(other)), triangle, other)[0])


def without_column(triangle: Floats, column: int) -> Floats:
    """The factor of the other columns: the spare row is folded into the triangle below it."""
    size = len(triangle) - 1
    result = np.zeros((size, size))
    result[:column, :column] = triangle[:column, :column]
    result[:column, column:] = triangle[:column, column + 1 :]
    result[column:, column:] = triangle[column + 1 :, column + 1 :]
    if column < size:
        spare = triangle[column : column + 1, column + 1 :]
        result[column:, column:] = with_rows(result[column:, column:], spare)
    return result


@dataclass(frozen=True, eq=False, kw_only=True)
class Factor:
    """All that least squares needs from some rows of `[X y]`."""

    rows: int
    weight: float
    log_weights: float  # their sum, for the likelihood
    mean: Floats  # (columns,)
    triangle: Floats  # (columns, columns): R of the centred columns

    @staticmethod
    def of(matrix: Floats, weights: Floats | None, inflation: float = MILD_INFLATION) -> Factor:
        """From at least one row. The matrix is overwritten."""
        weight = len(matrix) if weights is None else float(weights.sum())
        mean = matrix.mean(axis=0) if weights is None else weights @ matrix / weight
        matrix -= mean
        if weights is not None:
            matrix *= np.sqrt(weights)[:, None]
        return Factor(
            rows=len(matrix),
            weight=weight,
            log_weights=0 if weights is None else float(np.log(weights).sum()),
            mean=mean,
            triangle=triangle_of(matrix, inflation),
        )

    def __add__(self, other: Factor) -> Factor:
        weight = self.weight + other.weight
        share = other.weight / weight
        gap = other.mean - self.mean
        below = np.vstack([np.sqrt(self.weight * share) * gap, other.triangle])
        return Factor(
            rows=self.rows + other.rows,
            weight=weight,
            log_weights=self.log_weights + other.log_weights,
            mean=self.mean + gap * share,
            triangle=lapack.dtpqrt(len(gap), min(16, len(gap)), self.triangle, below)[0],
        )

    def of_columns(self, columns: Sequence[int] | Indices) -> Factor:
        """The factor of these columns of X, and y."""
        wanted = np.array([*columns, len(self.mean) - 1])
        triangle = triangle_of_columns(self.triangle, wanted)
        return replace(self, mean=self.mean[wanted], triangle=triangle)

    @cached_property
    def root(self) -> Floats:
        """The triangle without the rows that hold only rounding, as most do in a wide table."""
        return longest_rows(self.triangle, self.rows)

    def about(self, intercept: bool) -> Floats:
        """R about the means or, for a model with no intercept, about zero."""
        if intercept:
            return self.triangle
        return triangle_of(np.vstack([self.triangle, np.sqrt(self.weight) * self.mean]))


@dataclass(frozen=True, eq=False, kw_only=True)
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
    rounding = np.minimum(ROUNDED * norms, NEARLY_ALL * spreads) * from_file
    constant = spreads <= EXACT * norms
    aliases: dict[int, tuple[int, ...]] = dict.fromkeys(np.flatnonzero(constant).tolist(), ())
    kept = np.flatnonzero(~constant)
    if aliases:
        triangle = triangle_of(triangle[:, [*kept, -1]])
    # Column j of the inverse is (-b, 1) / residual, with b its coefficients on those before it.
    # So it is built from the left, and stays true when a later column is dropped.
    inverse = np.zeros((len(kept), len(kept)), order="F")
    done = 0
    while done < len(kept):
        residuals = np.abs(triangle.diagonal()[done:-1])
        surely = residuals <= np.maximum(rounding, EXACT * norms)[kept[done:]]
        stop = done + int(surely.argmax()) if surely.any() else len(kept)
        with np.errstate(all="ignore"):  # past a redundant column it may overflow, and is not read
            _extend_inverse(inverse, triangle, done, stop)
            determined = EXACT * (norms[kept[:stop]] @ np.abs(inverse[:stop, done:stop])) >= 1
        done = done + int(determined.argmax()) if determined.any() else stop
        if done < len(kept):
            parts = np.abs(inverse[:done, :done] @ triangle[:done, done]) * spreads[kept[:done]]
            least = max(1e-6 * spreads[kept[done]], 10 * abs(triangle[done, done]))
            aliases[int(kept[done])] = tuple(kept[:done][parts > least].tolist())
            triangle = without_column(triangle, done)
            kept = np.delete(kept, done)
    return Solution(
        kept=kept,
        aliases=dict(sorted(aliases.items())),
        triangle=triangle,
        inverse=inverse[:done, :done],
        centre=factor.mean[[*kept, -1]] * intercept,
    )


def _extend_inverse(inverse: Floats, triangle: Floats, start: int, stop: int) -> None:
    """From the inverse of the first `start` columns to that of the first `stop`."""
    new = slice(start, stop)
    inverse[new, new] = inverse_of(triangle[new, new])
    inverse[:start, new] = -inverse[:start, :start] @ triangle[:start, new] @ inverse[new, new]
