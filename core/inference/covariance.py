"""The covariance that tests and confidence intervals use: classical or robust."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from ..design.encoding import Design
from ..errors import FitbenchError
from ..estimators.base import Estimated, Estimator, Problem
from ..estimators.estimates import Estimates
from ..estimators.factor import inverse_of, triangle_of
from ..notes import Note
from ..rows.dataset import Rows
from ..rows.learning import RowSet
from ..table import Floats
from .influence import FULL_LEVERAGE, row_influence


@dataclass(frozen=True, eq=False, kw_only=True)
class Covariance:
    kind: Literal["classical", "robust", "clustered"]
    estimates: Estimates  # the fit's, with this covariance and its degrees of freedom
    notes: tuple[Note, ...] = ()

    @property
    def root(self) -> Floats:
        """The covariance of `parameters.ravel()` is `root rootᵀ`."""
        return self.estimates.sigma * self.estimates.root


def covariance_of(problem: Problem, estimator: Estimator, estimated: Estimated) -> Covariance:
    if problem.spec.cluster:
        raise FitbenchError("Clustered errors are not supported.")
    if not problem.spec.robust:
        return Covariance(kind="classical", estimates=estimated.estimates)
    if not estimator.has_tests:
        message = "Penalised coefficients have no standard errors, robust or not."
        raise FitbenchError(message, "Leave --robust out.")
    return _robust(problem, estimated)


def wald(values: Floats, root: Floats) -> float:
    """The chi-square statistic for these values being zero, from their covariance's root."""
    triangle = triangle_of(root.T.copy())
    if not np.all(np.isfinite(triangle)) or not np.all(triangle.diagonal()):
        return np.nan
    return float(np.sum((values @ inverse_of(triangle)) ** 2))


def _robust(problem: Problem, estimated: Estimated) -> Covariance:
    """HC3. The meat of the sandwich is kept as a triangular factor too."""
    design = estimated.design
    estimates = estimated.estimates
    work = partial(_meat, design, estimates)
    parts = list(problem.dataset.map(work, design.columns, "Robust errors", problem.sample.train))
    meat = triangle_of(np.vstack([triangle for triangle, _ in parts]))
    notes: tuple[Note, ...] = ()
    if alone := sum((rows for _, rows in parts), RowSet()):
        message = f"HC3 is undefined at leverage 1 ({alone}): the ordinary variance stands in."
        notes = (Note("robust", message, 0.3, alone.first[0]),)
    sandwich = replace(estimates, root=estimates.root @ meat.T, sigma=1.0)
    return Covariance(kind="robust", estimates=sandwich, notes=notes)


def _meat(design: Design, estimates: Estimates, rows: Rows) -> tuple[Floats, RowSet]:
    frame = design.frame(rows.block)
    meat = np.zeros((estimates.root.shape[1],) * 2)
    alone = RowSet()
    for chunk in design.chunks(np.flatnonzero(rows.marks)):
        found = row_influence(design, estimates, frame.take(chunk))
        exact = found.leverage > FULL_LEVERAGE
        scores = found.scores / (1 - found.leverage[:, None])
        scores[exact] = found.typical_scores[exact]
        meat = triangle_of(np.vstack([meat, found.pulls(scores)]))
        alone += RowSet.of(rows.block.index[chunk], exact)
    return meat, alone
