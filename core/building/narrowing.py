"""With fewer rows than predictors, Build first asks how many of them to keep.

Where a few predictors carry the signal, the others only add noise. Where many carry a little each,
any choice among them is luck. Only a cross-validation that chooses again in each fold can tell.
"""

from __future__ import annotations

import numpy as np

from .folding import random_folds
from .pruning import importances
from .trials import Trial, Trials

SIZES = (0, 1, 2, 3, 5, 8, 12, 20, 32, 64)
LEAD = 0.5  # standard errors by which a few must beat them all
LEAD_OVER_NONE = 1.0


def strongest_terms(trials: Trials, whole: Trial) -> list[str]:
    """As many of its terms as predict best, which may be all of them, or none."""
    count = len(whole.terms)
    sizes = [size for size in SIZES if size <= min(count, trials.rows) / 2]
    by_fold = []
    for fold in trials.folds or random_folds(trials.rows):
        of_all = trials.held_out(whole.response, whole.terms, fold)
        ranked = _ranked(of_all.trial)
        of_few = [trials.held_out(whole.response, ranked[:size], fold) for size in sizes]
        by_fold.append([one.losses(one.linear) for one in (of_all, *of_few)])
    losses = np.hstack(by_fold)
    best = int(np.argmin(np.nan_to_num(losses.mean(axis=1), nan=np.inf)))
    if not whole.lead(losses[1] - losses[best]) > LEAD_OVER_NONE:
        return []
    if not whole.lead(losses[0] - losses[best]) > LEAD:
        return list(whole.terms)
    return _ranked(whole)[: sizes[best - 1]]


def _ranked(trial: Trial) -> list[str]:
    sizes = importances(trial)
    return sorted(sizes, key=lambda term: -sizes[term])
