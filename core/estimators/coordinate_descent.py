"""The minimum of a quadratic under an elastic-net penalty.

scikit-learn's coordinate descent finds which coefficients are not zero, and their signs. Alone, it
creeps where columns are nearly collinear, as in spectra. So each few sweeps are followed by an
exact solve for those coefficients, until the conditions for a minimum hold in every column.
"""

from __future__ import annotations

import warnings
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..jobs import checkpoint
from ..libraries import Deferred, lapack
from ..table import Floats, Indices

linear_model = Deferred("sklearn.linear_model")

EXACT = 1e-10  # of the L1 strength: by how much a condition for the minimum may fail
ROUGH = 1e-3  # likewise, along a path
ROUNDING = 1e-13  # of the terms that a gradient is summed from
DAMPING = 1e-11  # keeps a solve possible where columns determine each other
LEAST_RIDGE = 1e-8  # that is safe to divide by
SWEEPS = 3
LEAST_ENTERING = 10  # columns that may join at once
MOST_ROUNDS = 2_000
TRIED_SHARES = 0.25 ** np.arange(4)  # of a step that takes coefficients across zero


@dataclass(frozen=True, eq=False)
class Curvature:
    """`rootᵀ root`, for standardised columns. One serves many lambdas."""

    root: Floats  # (at most width + 1, width)
    known_gram: Floats | None = None

    @cached_property
    def gram(self) -> Floats:
        return self.root.T @ self.root if self.known_gram is None else self.known_gram

    def among(self, columns: Indices) -> Curvature:
        """Of some of the columns. Where they may be most of them, one Gram matrix serves all."""
        rows, width = self.root.shape
        shares_gram = 2 * rows > width or len(columns) > rows
        return Curvature(self.root[:, columns], _block(self.gram, columns) if shares_gram else None)

    def solve(self, columns: Indices, ridge: float, vector: Floats) -> Floats:
        """With more columns than rows, Woodbury's identity makes it a system of the rows."""
        if len(columns) <= len(self.root) or ridge < LEAST_RIDGE:
            return _solve_damped(_raised(_block(self.gram, columns), ridge), vector)
        part = self.root[:, columns]
        by_row = _solve_damped(_raised(part @ part.T, ridge), part @ vector, damping=0)
        return np.asarray((vector - by_row @ part) / ridge)

    def times(self, slopes: Floats) -> Floats:
        return self.root.T @ (self.root @ slopes)

    @cached_property
    def spectrum(self) -> tuple[Floats, Floats]:
        """Its eigenvalues that need not be zero, and their vectors as rows."""
        _, singular, vectors = np.linalg.svd(self.root, full_matrices=False)
        return singular**2, vectors


@dataclass(frozen=True, eq=False, kw_only=True)
class Objective:
    """`bᵀ curvature b / 2 - products . b + l1 |b|₁ + l2 |b|₂² / 2`."""

    curvature: Curvature
    products: Floats  # (width,)
    l1: float
    l2: float

    def minimum(self, start: Floats, tolerance: float = EXACT) -> Floats:
        if not self.l1:
            values, vectors = self.curvature.spectrum
            return np.asarray((vectors @ self.products / (values + self.l2)) @ vectors)
        slopes = start.copy()
        for _ in range(MOST_ROUNDS):
            checkpoint()
            failures = self._failures(slopes)
            size = np.abs(self.products).max(initial=0) + np.abs(slopes).sum()
            allowed = tolerance * self.l1 + ROUNDING * size
            if failures.max(initial=0) <= allowed:
                break
            working = _working_set(slopes, np.where(failures > allowed, failures, 0))
            curvature = self.curvature.among(working)
            part = replace(self, curvature=curvature, products=self.products[working])
            swept = part._swept(slopes[working])
            swept[np.abs(swept) < ROUNDING * size] = 0
            slopes[working] = part._with_signs_held(swept)
        return slopes + 0.0  # no negative zeros

    def _swept(self, slopes: Floats) -> Floats:
        """After a few sweeps of coordinate descent. Given a Gram matrix, it reads no rows."""
        descend = linear_model.enet_path
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Objective did not converge")
            _, found, _ = descend(
                np.zeros((1, len(slopes))),
                np.full(1, 1e100),  # so large that the duality gap never ends the sweeps
                l1_ratio=self.l1 / (self.l1 + self.l2),
                alphas=[self.l1 + self.l2],
                precompute=self.curvature.gram,
                Xy=self.products,
                coef_init=slopes,
                check_input=False,
                max_iter=SWEEPS,
                tol=0.0,
                do_screening=False,
            )
        return np.asarray(found[:, 0])

    def _with_signs_held(self, slopes: Floats) -> Floats:
        """The minimum if no coefficient may cross zero. Those that reach it stay there."""
        while len(present := np.flatnonzero(slopes)):
            signs = np.sign(slopes)
            pull = self._pull(slopes) - self.l1 * signs
            step = np.zeros(len(slopes))
            step[present] = self.curvature.solve(present, self.l2, pull[present])
            crossing = (slopes + step) * signs < 0
            if not crossing.any():
                return slopes + step
            # Going to the first zero always gains. Going further, and stopping each coefficient at
            # zero, often gains more, and saves solving again for every one of them.
            first = np.min(-slopes[crossing] / step[crossing]) * (1 + 1e-12)
            shares = np.append(first, TRIED_SHARES[first < TRIED_SHARES])
            trials = np.maximum((slopes + shares[:, None] * step) * signs, 0) * signs
            moves = trials - slopes
            bends = np.sum((moves @ self.curvature.root.T) ** 2, axis=1)
            bends += self.l2 * np.sum(moves**2, axis=1)
            slopes = trials[np.argmax(moves @ pull - bends / 2)]
        return slopes

    def _pull(self, slopes: Floats) -> Floats:
        """Minus the gradient of all but the L1 part."""
        return self.products - self.curvature.times(slopes) - self.l2 * slopes

    def _failures(self, slopes: Floats) -> Floats:
        """How far each column is from the Karush-Kuhn-Tucker conditions."""
        pull = self._pull(slopes)
        return np.where(slopes, np.abs(pull - self.l1 * np.sign(slopes)), np.abs(pull) - self.l1)


def _block(square: Floats, places: Indices) -> Floats:
    return square.take(places, axis=0).take(places, axis=1)


def _raised(square: Floats, ridge: float) -> Floats:
    square.flat[:: len(square) + 1] += ridge
    return square


def _solve_damped(square: Floats, vector: Floats, damping: float = DAMPING) -> Floats:
    """Zero if it fails, so that the sweeps carry on alone. `square` is overwritten."""
    square.flat[:: len(square) + 1] *= 1 + damping
    _, solution, failed = lapack.dposv(square.T, vector, overwrite_a=True)
    return np.zeros(len(vector)) if failed else np.asarray(solution)


def _working_set(slopes: Floats, failures: Floats) -> Indices:
    """The columns that are in the model, and those that most want to join it."""
    present = np.flatnonzero(slopes)
    waiting = np.flatnonzero((slopes == 0) & (failures > 0))
    # Of columns that are copies of each other, the first joins, as in glmnet.
    keenest = waiting[np.argsort(-failures[waiting].astype(np.float32), kind="stable")]
    return np.union1d(present, keenest[: max(LEAST_ENTERING, len(present))])
