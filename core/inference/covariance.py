"""The covariance that tests and confidence intervals use: classical, robust or clustered."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from ..design.encoding import Design
from ..errors import FitbenchError, Remedy
from ..estimators.base import Estimated, Estimator, Problem
from ..estimators.estimates import Estimates
from ..estimators.factor import inverse_of, triangle_of
from ..notes import Note
from ..rows.dataset import Rows
from ..rows.learning import RowSet
from ..table import Floats
from .clusters import cluster_notes, clustered
from .influence import FULL_LEVERAGE, row_influence

SINGULAR = 1e-13  # the share of an estimate's error that the others must leave, for a joint test


@dataclass(frozen=True, eq=False, kw_only=True)
class Covariance:
    kind: Literal["classical", "robust", "clustered"]
    estimates: Estimates  # the fit's, with this covariance and its degrees of freedom
    notes: tuple[Note, ...] = ()
    parameters_counted: float | None = None  # the K of clustered errors' scale

    @property
    def root(self) -> Floats:
        """The covariance of `parameters.ravel()` is `root rootᵀ`."""
        return self.estimates.sigma * self.estimates.root


def covariance_of(problem: Problem, estimator: Estimator, estimated: Estimated) -> Covariance:
    """Clustered errors are robust too, so they win where both are asked for."""
    clusters = problem.sample.clusters
    if not (clusters or problem.spec.robust):
        return Covariance(kind="classical", estimates=estimated.estimates)
    kind, option = ("clustered", "--cluster") if clusters else ("robust", "--robust")
    if not estimator.has_tests:
        message = f"Penalised coefficients have no standard errors, {kind} or not."
        raise FitbenchError(message, f"Leave {option} out.")
    groupings = problem.design.groupings
    if any(grouping.is_random for grouping in groupings):
        message = f"A model with random intercepts has no {kind} errors."
        raise FitbenchError(message, f"Leave {option} out, or drop the random intercepts.")
    if clusters:
        sandwich, spent = clustered(problem, estimated, clusters)
        notes = tuple(cluster_notes(clusters))
        return Covariance(
            kind="clustered", estimates=sandwich, notes=notes, parameters_counted=spent
        )
    if len(groupings) > 1:
        column = groupings[0].node.names[0]
        message = "HC3 errors need exact leverages, which several absorbed effects do not give."
        hint = f"Use --cluster {column}, or absorb one and make the others factor() terms."
        remedy = Remedy(f"Cluster the errors by {column}", ("--cluster", column))
        raise FitbenchError(message, hint, remedy=remedy)
    return _robust(problem, estimated)


def wald(values: Floats, root: Floats) -> float:
    """The chi-square statistic for these values being zero, from their covariance's root."""
    triangle = triangle_of(root.T.copy())
    least = SINGULAR * np.hypot.reduce(triangle, axis=0, initial=0)
    if not np.all(np.isfinite(triangle)) or not np.all(np.abs(triangle.diagonal()) > least):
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
        notes = (Note("robust", message, 0.3, row=alone.first[0]),)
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
