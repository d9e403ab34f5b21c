"""Satterthwaite's degrees of freedom for a linear mixed model, as in R's lmerTest.

A contrast's estimated variance is taken to be a multiple of a chi-square. Its degrees of freedom
are then 2 over the variance of its log, which the delta method gives.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...table import Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class Satterthwaite:
    root: Floats  # the estimates'
    # (directions, the root's columns, the same): how the covariance moves, in the root's terms,
    # when the variances move by one standard error in each of some independent directions.
    changes: Floats
    residual_df: int

    def df_of(self, contrasts: Floats) -> Floats:
        """For each row of `contrasts`, which is (rows, parameters)."""
        return self._df(contrasts @ self.root)

    def joint_df(self, whitened: Floats, count: int) -> float:
        """The denominator's, for an F test of contrasts of this rank, given times the root."""
        each = self._df(np.linalg.svd(whitened, full_matrices=False)[2][:count])
        if count == 1:
            return float(each[0])
        if each.min() <= 2:
            return 2.0
        mean = float(np.sum(each / (each - 2)))
        return 2 * mean / (mean - count)

    def _df(self, whitened: Floats) -> Floats:
        moves = np.sum((whitened @ self.changes) * whitened, axis=2) / np.sum(whitened**2, axis=1)
        return np.asarray(2 / (np.sum(moves**2, axis=0) + 2 / self.residual_df))
