"""What Build does about size: it searches on a sample of many rows, and screens many columns."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from functools import partial

import numpy as np

from ..design.sample import Sample
from ..rows.dataset import Dataset, Rows, sampled
from ..table import Flags, Floats
from .association import chances
from .folding import needs_folds
from .predictors import Predictor

MOST_ROWS = 16_000
MOST_ROWS_IN_FOLDS = 8_000  # each fold has its own copy of the curves
MOST_CELLS = 4_000_000  # of the table that is searched
MOST_ROWS_BY_PAIRS = 50_000  # a fit passes over the rows once for each pair of classes
FEWEST_ROWS = 1_500
ROWS_OF_A_RARE_CLASS = 1_000


def rows_to_search(dataset: Dataset, sample: Sample, names: Collection[str]) -> Rows:
    """The usable training rows or, of many, a random share in which no class is too rare."""
    design = sample.design
    rows = int(sample.train.sum())
    pairs_of_classes = math.comb(max(len(design.family.levels), 2), 2)
    affordable = min(MOST_CELLS / max(len(names), 1), MOST_ROWS_BY_PAIRS / pairs_of_classes)
    most = MOST_ROWS_IN_FOLDS if needs_folds(dataset) else MOST_ROWS
    share = np.clip(affordable, FEWEST_ROWS, most) / rows
    shares = {}
    if share < 1 and design.family.classifies:
        counts = sample.level_counts[design.formula.response.text]
        places = dict(enumerate(design.family.levels))
        if design.classes:
            places = {0: design.classes.negative, 1: design.classes.positive}
        shares = {
            place: min(ROWS_OF_A_RARE_CLASS, share * rows / len(places)) / counts[level]
            for place, level in places.items()
            if counts[level]
        }
    wanted = partial(_wanted, sample, share, shares)
    return dataset.gather({*names, *design.columns}, wanted, sample.train)


def _wanted(sample: Sample, share: float, class_shares: dict[int, float], rows: Rows) -> Flags:
    wanted = sampled(rows.block.index, share)
    for place, own in class_shares.items():
        if own > share:
            in_class = sample.design.observed(rows.block) == place
            wanted |= in_class & sampled(rows.block.index, own)
    return np.asarray(wanted & rows.marks)


def those_that_fit(
    predictors: Sequence[Predictor], residuals: Floats, room: int
) -> list[Predictor]:
    """In their own order: all of them if their columns fit the room, or else the most related."""
    if sum(predictor.width for predictor in predictors) <= room:
        return list(predictors)
    kept = set()
    for predictor in chances(predictors, residuals):
        if predictor.width <= room:
            kept.add(predictor)
            room -= predictor.width
    return [predictor for predictor in predictors if predictor in kept]
