"""The quadratic part of an elastic net's objective, and equations in some of its columns.

Along a path the columns in the model change by a few at a time. So the Cholesky factor of the last
system is kept, and only its part after the first column that has left is made again.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ...libraries import lapack
from ...table import Flags, Floats, Indices

DAMPING = 1e-11  # keeps a solve possible where columns determine each other
LEAST_RIDGE = 1e-8  # that is safe to divide by
STALE_RIDGE = 1.5  # a factor whose ridge is up to this many times too large is still used


class Curvature:
    """`rootᵀ root`, for standardised columns. One serves many lambdas."""

    def __init__(self, root: Floats) -> None:
        self.root = root  # (at most width + 1, width)
        self._is_wide = 2 * len(root) <= root.shape[1]  # the root is then cheaper than the Gram
        self._factored: Indices = np.empty(0, np.intp)
        self._triangle = np.empty((0, 0))  # of those columns, in that order, with `_ridge` added
        self._ridge = 0.0
        self._summed = np.zeros(root.shape[1], dtype=bool)
        self._row_products: Floats | float = 0.0  # of the rows, over those columns

    @cached_property
    def _gram(self) -> Floats:
        return self.root.T @ self.root

    def block(self, rows: Indices, columns: Indices) -> Floats:
        """Of the Gram matrix."""
        if self._is_wide:
            return self.root[:, rows].T @ self.root[:, columns]
        return self._gram.take(rows, axis=0).take(columns, axis=1)

    def times(self, slopes: Floats) -> Floats:
        return self.root.T @ (self.root @ slopes) if self._is_wide else self._gram @ slopes

    def times_within(self, columns: Indices, moves: Floats) -> Floats:
        """`moves @ block(columns, columns)`, without making the block."""
        if self._is_wide:
            part = self.root[:, columns]
            return moves @ part.T @ part
        padded = np.zeros((len(moves), len(self._gram)))
        padded[:, columns] = moves
        return (padded @ self._gram)[:, columns]

    @cached_property
    def spectrum(self) -> tuple[Floats, Floats]:
        """Its eigenvalues that need not be zero, and their vectors as rows."""
        if self._is_wide:
            _, singular, vectors = np.linalg.svd(self.root, full_matrices=False)
            return singular**2, vectors
        values, vectors = np.linalg.eigh(self._gram)
        return np.maximum(values, 0), vectors.T

    def solve(self, columns: Indices, ridge: float, vector: Floats) -> Floats:
        """`(block(columns, columns) + ridge I)⁻¹ vector`.

        The ridge may be taken as a little larger, which gives a shorter step that still gains.
        """
        if len(columns) > len(self.root) and ridge >= LEAST_RIDGE:
            return self._solve_by_rows(columns, ridge, vector)
        self._factor(columns, ridge)
        spread = np.empty(self.root.shape[1])  # to change between the two orders of the columns
        spread[columns] = vector
        spread[self._factored] = lapack.dpotrs(self._triangle, spread[self._factored])[0]
        return spread[columns]

    def _solve_by_rows(self, columns: Indices, ridge: float, vector: Floats) -> Floats:
        """With more columns than rows, Woodbury's identity makes it a system of the rows."""
        wanted = self._flags(columns)
        joined = self.root[:, wanted & ~self._summed]
        left = self.root[:, self._summed & ~wanted]
        products = self._row_products + joined @ joined.T - left @ left.T
        self._summed = wanted
        self._row_products = products.copy()
        part = self.root[:, columns]
        by_row = lapack.dpotrs(_cholesky(products, ridge), part @ vector)[0]
        return np.asarray((vector - by_row @ part) / ridge)

    def _flags(self, columns: Indices) -> Flags:
        flags = np.zeros(self.root.shape[1], dtype=bool)
        flags[columns] = True
        return flags

    def _factor(self, columns: Indices, ridge: float) -> None:
        if not ridge <= self._ridge <= STALE_RIDGE * ridge:
            self._ridge = ridge
            self._factored = self._factored[:0]
        wanted = self._flags(columns)
        staying = wanted[self._factored]
        count = len(staying) if staying.all() else int(staying.argmin())
        if count == len(staying) == len(columns):
            return
        old = self._factored[:count]
        wanted[old] = False
        new = columns[wanted[columns]]
        self._factored = np.concatenate([old, new])
        triangle = np.zeros((len(columns), len(columns)), order="F")
        triangle[:count, :count] = self._triangle[:count, :count]
        self._triangle = triangle
        if not len(new):
            return
        products = self.block(new, self._factored).T
        corner = products[count:]
        damping = DAMPING * corner.diagonal()
        if count:
            border = lapack.dtrtrs(triangle[:, :count], products[:count], trans=1)[0]
            triangle[:count, count:] = border
            corner -= border.T @ border
        triangle[count:, count:] = _cholesky(corner, self._ridge + damping)


def _cholesky(square: Floats, ridge: Floats | float) -> Floats:
    """The ridge grows if rounding has left `square` indefinite. `square` is overwritten."""
    diagonal = square.diagonal() + ridge
    for more in (0, 1e-8, 1e-4, 1):
        np.fill_diagonal(square, diagonal + more * max(diagonal.max(), 1))
        triangle, failed = lapack.dpotrf(square)
        if not failed:
            break
    return np.asarray(triangle)
