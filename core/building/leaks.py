"""Columns that give the answer away: rows that are alike in one are alike in the response."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..rows.samplers import row_hash
from ..table import Floats
from .predictors import Predictor

FEWEST_ROWS = 30
UNEXPLAINED_RANKS = 0.004  # of the variance of a number's ranks
UNEXPLAINED_CLASSES = 0.02  # of the changes of class that a random order would have


def unexplained_shares(predictors: Sequence[Predictor], observed: Floats, classes: bool) -> Floats:
    """For each predictor: how much neighbours in its order differ, as a share of any two rows."""
    shuffled = np.argsort(row_hash(0, np.arange(len(observed))))  # a sorted file must not count
    response = observed[shuffled]
    ranks = pd.Series(response).rank().to_numpy()
    sizes = np.unique(response, return_counts=True)[1]
    shares = []
    for predictor in predictors:
        values = predictor.values[shuffled]
        order = np.argsort(values, kind="stable")
        # From one level to the next, or from one class to the next, a jump is no error.
        is_levels = predictor.is_category or predictor.distinct <= 2
        alike = np.diff(np.nan_to_num(values[order], nan=-1)) == 0 if is_levels else None
        steps = np.diff(ranks[order])[alike]
        if classes:
            changes = int(np.count_nonzero(steps)) - (0 if is_levels else len(sizes) - 1)
            by_chance = steps.size * (1 - np.sum((sizes / len(response)) ** 2))
            shares.append((max(changes, 0) + 0.2) / by_chance)
        else:
            shares.append(np.mean(steps**2) / (2 * ranks.var()))
    return np.nan_to_num(shares, nan=1)


def find_leaks(predictors: Sequence[Predictor], observed: Floats, classes: bool) -> list[Predictor]:
    if len(observed) < FEWEST_ROWS:
        return []
    limit = UNEXPLAINED_CLASSES if classes else UNEXPLAINED_RANKS
    shares = unexplained_shares(predictors, observed, classes)
    return [
        predictor
        for predictor, share in zip(predictors, shares, strict=True)
        if share < limit and not (predictor.is_category and predictor.distinct > len(observed) / 2)
    ]
