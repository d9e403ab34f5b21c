"""With fewer rows than predictors, Build first asks how many of them to keep.

Where a few predictors carry the signal, the others only add noise. Where many carry a little each,
any choice among them is luck. Only a cross-validation that chooses again in each fold can tell.
"""

from __future__ import annotations

import numpy as np

from ..rows.samplers import row_hash
from .pruning import importances
from .trials import Trial, Trials, standard_errors

FOLDS = 5
SIZES = (0, 1, 2, 3, 5, 8, 12, 20, 32, 64)
LEAD = 0.5  # standard errors by which a few must beat them all
LEAD_OVER_NONE = 1.0


def strongest_terms(trials: Trials, whole: Trial) -> list[str]:
    """As many of its terms as predict best, which may be all of them, or none."""
    count = len(whole.terms)
    sizes = [size for size in SIZES if size <= min(count, trials.rows) / 2]
    folds = np.argsort(row_hash(0, np.arange(trials.rows))) % FOLDS
    losses = np.empty((len(sizes) + 1, trials.rows))
    for fold in range(FOLDS):
        held = folds == fold
        of_all = trials.fit(whole.response, whole.terms, rows=~held)
        ranked = _ranked(of_all)
        of_few = [trials.fit(whole.response, ranked[:size], rows=~held) for size in sizes]
        losses[:, held] = [trials.losses(trial, held) for trial in (of_all, *of_few)]
    best = int(np.argmin(np.nan_to_num(losses.mean(axis=1), nan=np.inf)))
    if not standard_errors(losses[1] - losses[best]) > LEAD_OVER_NONE:
        return []
    if not standard_errors(losses[0] - losses[best]) > LEAD:
        return list(whole.terms)
    return _ranked(whole)[: sizes[best - 1]]


def _ranked(trial: Trial) -> list[str]:
    sizes = importances(trial)
    return sorted(sizes, key=lambda term: -sizes[term])
