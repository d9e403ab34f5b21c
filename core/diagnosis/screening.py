"""Score tests for terms that a model lacks, which need no refit."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..design.sample import estimation_sample
from ..distributions import chi_square_tail, f_tail
from ..errors import FitbenchError
from ..families.tallies import ratio
from ..formula.values import LARGEST
from ..inference.covariance import wald
from ..jobs import checkpoint
from ..models.fit import Fit
from ..models.residuals import Residuals
from ..table import Floats, Indices
from .checks import training_residuals

CHANCE = 0.001  # that noise passes, over all the terms that are tried
ROBUST_CHANCE = 0.1
CLUSTERED_CHANCE = 0.01


@dataclass(frozen=True, eq=False, kw_only=True)
class _WorkingProblem:
    """The last least-squares step of a fit, for one linear predictor."""

    roots: Floats  # (rows, 1): of the working weights
    basis: Floats  # (rows, rank): orthonormal, of the model's weighted columns
    pearson: Floats  # (rows,)
    groups: Indices | None  # (rows,): where the split keeps groups whole


def promise(fit: Fit, terms: Sequence[str]) -> list[float | None]:
    """What each term would save of the deviance, beyond its cost; None if that could be chance."""
    residuals = training_residuals(fit)
    problems = _working_problems(residuals)
    chance = CHANCE / max(len(terms) * len(problems), 1)
    found: list[float | None] = []
    for term in terms:
        checkpoint()
        columns = _encoded(fit, residuals, term)
        gains = [] if columns is None else [_gain(fit, one, columns, chance) for one in problems]
        found.append(max((gain for gain in gains if gain is not None), default=None))
    return found


def _working_problems(residuals: Residuals) -> list[_WorkingProblem]:
    fit = residuals.fit
    frame = residuals.frame
    count = math.prod(fit.family.shape)
    prior = frame.prior_weights
    scores = fit.family.scores(frame.response, residuals.means).reshape(-1, count)
    weights = fit.family.working_weights(residuals.means).reshape(-1, count, count)
    used = fit.estimates.slopes.reshape(len(fit.estimates.kept), count).any(axis=1)
    columns = fit.design.matrix(frame)[:, fit.estimates.kept[used]] - fit.estimates.centre[used]
    if fit.design.formula.intercept:
        columns = np.column_stack([np.ones(len(frame)), columns])
    groups = None
    if fit.dataset.split.method == "grouped" and (keys := fit.dataset.split_keys) is not None:
        groups = np.unique(keys[residuals.rows.block.index], return_inverse=True)[1]
    problems = []
    for outcome in range(count):
        roots = np.sqrt(prior * weights[:, outcome, outcome])
        problems.append(
            _WorkingProblem(
                roots=roots[:, None],
                basis=np.linalg.qr(columns * roots[:, None])[0].astype(float),
                pearson=prior * scores[:, outcome] / roots,
                groups=groups,
            )
        )
    return problems


def _gain(fit: Fit, problem: _WorkingProblem, columns: Floats, needed: float) -> float | None:
    columns = columns * problem.roots
    columns /= np.maximum(np.linalg.norm(columns, axis=0), 1e-300)
    new = columns - problem.basis @ (problem.basis.T @ columns)
    directions, sizes, _ = np.linalg.svd(new, full_matrices=False)
    df = int((sizes > 1e-6).sum())
    room = len(columns) - problem.basis.shape[1] - df
    if not df or room <= 2:
        return None
    pulls = problem.pearson[:, None] * directions[:, :df]
    explained = float(np.sum(pulls.sum(axis=0) ** 2))
    chance = chi_square_tail(explained, df)
    if fit.family.has_dispersion:
        left = float(problem.pearson @ problem.pearson) - explained
        chance = f_tail(ratio(explained / df, left / room), df, room)
    # The same test with a sandwich variance, which a few far rows cannot pass on their own.
    bar = ROBUST_CHANCE
    if problem.groups is not None:  # nor a few groups; and the first test then means little
        pulls = np.column_stack([np.bincount(problem.groups, column) for column in pulls.T])
        bar = CLUSTERED_CHANCE
    if chance < needed and chi_square_tail(wald(pulls.sum(axis=0), pulls.T), df) < bar:
        return explained - 2 * df * fit.estimates.sigma**2
    return None


def _encoded(fit: Fit, residuals: Residuals, term: str) -> Floats | None:
    """A term's centred columns on the fit's rows, with 0 in a row where it is missing."""
    spec = replace(fit.spec, formula=f"{fit.design.formula.response.text} ~ {term}")
    try:
        design = estimation_sample(fit.dataset, spec).design
    except FitbenchError:
        return None
    block = fit.dataset.source.pieces[0].load(design.columns)
    frame = design.frame(block.take(residuals.rows.block.index))
    if frame.complete.mean() < 0.8 or not design.width:
        return None
    columns = design.matrix(frame)[:, :-1]
    columns = np.where(frame.complete[:, None], columns - columns[frame.complete].mean(axis=0), 0)
    return columns if np.abs(columns).max() < LARGEST else None
