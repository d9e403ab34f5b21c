"""The minimum of a quadratic under an elastic-net penalty.

scikit-learn's coordinate descent finds which columns join the model, and their signs. Alone, it
creeps where columns are nearly collinear, as in spectra. So each few sweeps are followed by an
exact solve for the whole model, until the conditions for a minimum hold in every column. Along a
path the same columns often serve the next lambda, and then the solve is enough.
"""

from __future__ import annotations

import warnings
from dataclasses import dataclass

import numpy as np

from ...jobs import checkpoint
from ...libraries import Deferred
from ...table import Floats, Indices
from .curvature import Curvature

sklearn = Deferred("sklearn")
linear_model = Deferred("sklearn.linear_model")

EXACT = 1e-10  # of the L1 strength: by how much a condition for the minimum may fail
ROUGH = 1e-3  # likewise, along a path
ROUNDING = 1e-13  # of the terms that a gradient is summed from
SWEEPS = 3
LEAST_ENTERING = 10  # columns that may join at once
MOST_ROUNDS = 2_000
TRIED_SHARES = 0.25 ** np.arange(4)  # of a step that takes coefficients across zero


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
        largest = np.abs(self.products).max(initial=0)
        for _ in range(MOST_ROUNDS):
            checkpoint()
            pull = self._pull(slopes)
            signs = np.sign(slopes)
            # How far each column is from the Karush-Kuhn-Tucker conditions.
            failures = np.abs(pull - self.l1 * signs) - self.l1 * (signs == 0)
            rounding = ROUNDING * (largest + np.abs(slopes).sum())
            allowed = tolerance * self.l1 + rounding
            if failures.max(initial=0) <= allowed:
                break
            # Until the model's own columns have settled, those that are like them seem to fail too.
            unsettled = failures[signs != 0].max(initial=0)
            entering = self._entering(signs, failures, max(allowed, 2 * unsettled))
            if len(entering):
                slopes[entering] = self._swept(entering, pull[entering])
                slopes[np.abs(slopes) < rounding] = 0
                pull = self._pull(slopes)
            self._descend(slopes, pull)
            slopes[np.abs(slopes) < rounding] = 0
        return slopes + 0.0  # no negative zeros

    def _pull(self, slopes: Floats) -> Floats:
        """Minus the gradient of all but the L1 part."""
        return self.products - self.curvature.times(slopes) - self.l2 * slopes

    def _swept(self, columns: Indices, pull: Floats) -> Floats:
        """These columns' slopes after a few sweeps from 0, while the other slopes are held."""
        descend = linear_model.enet_path
        with warnings.catch_warnings(), sklearn.config_context(skip_parameter_validation=True):
            warnings.filterwarnings("ignore", "Objective did not converge")
            _, found, _ = descend(
                np.zeros((1, len(columns))),
                np.full(1, 1e100),  # so large that the duality gap never ends the sweeps
                l1_ratio=self.l1 / (self.l1 + self.l2),
                alphas=[self.l1 + self.l2],
                precompute=self.curvature.block(columns, columns),
                Xy=pull,
                check_input=False,
                max_iter=SWEEPS,
                tol=0.0,
                do_screening=False,
            )
        return np.asarray(found[:, 0])

    def _entering(self, signs: Floats, failures: Floats, allowed: float) -> Indices:
        """The columns that most want to join the model."""
        waiting = np.flatnonzero((signs == 0) & (failures > allowed))
        keenness = failures[waiting].astype(np.float32)
        order = np.argsort(-keenness)
        if not self.l2:  # of columns that are copies only the first joins, as in glmnet
            order = np.unique(-keenness, return_index=True)[1]
        return waiting[order[: max(LEAST_ENTERING, np.count_nonzero(signs))]]

    def _descend(self, slopes: Floats, pull: Floats) -> None:
        """Moves `slopes` to the minimum if none may cross zero. Those that reach it stay there."""
        present = np.flatnonzero(slopes)
        present = present[np.argsort(-np.abs(slopes[present]))]  # the likeliest to leave are last
        pull = pull[present] - self.l1 * np.sign(slopes[present])
        while len(present):
            values = slopes[present]
            held = np.sign(values)
            step = self.curvature.solve(present, self.l2, pull)
            crossing = (values + step) * held < 0
            if not crossing.any():
                slopes[present] += step
                return
            # Going to the first zero always gains. Going further, and stopping each coefficient at
            # zero, often gains more, and saves solving again for every one of them.
            first = np.min(-values[crossing] / step[crossing]) * (1 + 1e-12)
            shares = np.append(first, TRIED_SHARES[first < TRIED_SHARES])
            trials = np.maximum((values + shares[:, None] * step) * held, 0) * held
            moves = trials - values
            changes = self.curvature.times_within(present, moves) + self.l2 * moves
            best = np.argmax(np.sum(moves * (pull - changes / 2), axis=1))
            slopes[present] = trials[best]
            staying = trials[best] != 0
            pull = (pull - changes[best])[staying]
            present = present[staying]
