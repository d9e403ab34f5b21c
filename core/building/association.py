"""How the predictors go with the response, one at a time and before any model is tuned."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..libraries import special
from ..table import Floats
from .predictors import Predictor

BINS = 5
SHUFFLES = 399
MOST_SHUFFLED_ROWS = 2_000


def _ranks(values: Floats) -> Floats:
    """From 0 to 1, with holes in the middle."""
    ranks = pd.Series(values).rank(pct=True).to_numpy()
    return np.asarray(np.nan_to_num(ranks, nan=0.5))


def _standard(columns: Floats) -> Floats:
    centred = columns - columns.mean(axis=0)
    return np.asarray(centred / (np.linalg.norm(centred, axis=0) + 1e-300))


def chances(predictors: Sequence[Predictor], residuals: Floats) -> dict[Predictor, float]:
    """Each one's p-value in a one-way analysis of (rows, outcomes) residuals, smallest first."""
    scaled = _standard(residuals) * np.sqrt(len(residuals))
    scores = {}
    for predictor in predictors:
        values = predictor.values
        if predictor.has_order:
            values = np.ceil(_ranks(values) * BINS)
        bins = pd.factorize(values, use_na_sentinel=False)[0]
        sizes = np.bincount(bins)
        between = sum(np.sum(np.bincount(bins, column) ** 2 / sizes) for column in scaled.T)
        df = max(len(sizes) - 1, 1) * scaled.shape[1]
        # The second part orders those whose p-values are all 0.
        scores[predictor] = (float(special.chdtrc(df, between)), -between / df)
    return {one: scores[one][0] for one in sorted(scores, key=scores.__getitem__)}


def chance_of_noise(predictors: Sequence[Predictor], residuals: Floats) -> float:
    """A permutation test of whether any predictor matters: one a lot, or many a little."""
    rows = slice(None, None, -(-len(residuals) // MOST_SHUFFLED_ROWS))
    residuals = _standard(residuals[rows])
    generator = np.random.default_rng(0)
    shuffles = [residuals, *(generator.permutation(residuals) for _ in range(SHUFFLES))]
    responses = np.hstack(shuffles)
    largest = np.zeros(len(shuffles))
    total = np.zeros(len(shuffles))
    for predictor in predictors:
        for columns in _test_columns(predictor, predictor.values[rows]):
            squares = np.sum((columns.T @ responses) ** 2, axis=0)
            squares = squares.reshape(len(shuffles), -1).sum(axis=1)
            excess = (squares - squares.mean()) / (squares.std() + 1e-300)
            largest = np.maximum(largest, excess)
            total += excess
    return min(2 * float(np.mean(found >= found[0])) for found in (largest, total))


def _test_columns(predictor: Predictor, values: Floats) -> list[Floats]:
    """For a category, its levels; for a number, a rise and then a bend."""
    if not predictor.has_order:
        codes = pd.factorize(values, use_na_sentinel=False)[0]
        return [_standard(np.eye(codes.max() + 1)[codes])]
    rise = _standard(_ranks(values)[:, None])
    return [rise, _standard(rise**2)]
