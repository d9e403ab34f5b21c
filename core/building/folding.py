"""Build's own folds, which hold out what the split holds out: whole groups, or later rows.

Under such a split, leaving one row out would flatter any term that can tell the row's group or its
time, since its neighbours stay in.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..rows.dataset import Dataset
from ..rows.folds import make_folds, most_folds
from ..rows.samplers import row_hash
from ..table import Flags, Floats, Indices

FOLDS = 5
LATEST_FOLDS = 3  # in order; earlier ones learn from too few rows to speak for the whole
RUNS_OF_A_FOLD = 6  # in order: stretches of time whose errors count as independent
DRIFTING_SHARE = 0.2


@dataclass(frozen=True, eq=False, kw_only=True)
class Fold:
    train: Flags
    held: Flags
    units: Indices  # for each held row: its group, or its stretch of time


def needs_folds(dataset: Dataset) -> bool:
    return dataset.split.method in ("grouped", "in-order")


def split_folds(dataset: Dataset, classes: Floats | None = None) -> list[Fold]:
    """Of a dataset whose rows all train. There are none if its split takes rows one by one.

    A row is not held out if its fold could not learn to tell its class from another.
    """
    rows = np.ones(dataset.rows, dtype=bool)
    if not needs_folds(dataset):
        return []
    count = min(FOLDS, most_folds(dataset, rows))
    if count < 2:
        return []
    folds = make_folds(dataset, rows, count)
    units = np.arange(dataset.rows) if dataset.split_keys is None else dataset.split_keys
    scored = folds.scored
    if folds.forward:
        places = np.argsort(np.argsort(units, kind="stable"))
        units = places * (folds.count * RUNS_OF_A_FOLD) // dataset.rows
        scored = scored[-LATEST_FOLDS:]
    found = []
    for fold in scored:
        train = folds.training_rows(fold)
        held = folds.of_row == fold
        if classes is not None:
            known = np.unique(classes[train])
            held &= np.isin(classes, known) & (len(known) > 1)
        if held.any():
            found.append(Fold(train=train, held=held, units=units[held].astype(np.intp)))
    return found


def random_folds(rows: int) -> list[Fold]:
    folds = np.argsort(row_hash(0, np.arange(rows))) % FOLDS
    return [
        Fold(train=folds != fold, held=folds == fold, units=np.flatnonzero(folds == fold))
        for fold in range(FOLDS)
    ]


def drifts(values: Floats, folds: list[Fold]) -> bool:
    """Whether the held-out rows often lie beyond the range of those that train."""
    shares = []
    for fold in folds:
        seen = values[fold.train]
        new = values[fold.held]
        shares.append(np.mean((new < np.fmin.reduce(seen)) | (new > np.fmax.reduce(seen))))
    return bool(shares and np.mean(shares) > DRIFTING_SHARE)
