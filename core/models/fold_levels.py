"""The rows that cross-validation can score: those whose levels are in the folds that train them."""

from __future__ import annotations

from functools import partial, reduce
from operator import add

import numpy as np

from ..design.encoding import Design
from ..rows.dataset import Dataset, Rows
from ..rows.folds import Folds
from ..table import Flags, Indices


def rows_with_known_levels(dataset: Dataset, design: Design, train: Flags, folds: Folds) -> Flags:
    if not design.levels:
        return train
    marks = np.where(train, folds.of_row, -1)
    blocks = dataset.map(partial(_counts, design, folds.count), design.columns, marks=marks)
    counts = reduce(add, blocks)
    in_training = (counts.cumsum(axis=0) if folds.forward else counts.sum(axis=0)) - counts
    known = dataset.map(partial(_known, design, in_training > 0), design.columns, marks=marks)
    return np.concatenate(list(known))


def _cells(design: Design, rows: Rows) -> tuple[Indices, Indices]:
    """The marked rows' folds, (rows,), and their places among all levels, (categories, rows)."""
    frame = design.frame(rows.block.take(rows.marks >= 0))
    starts = np.cumsum([0, *map(len, design.levels.values())])[:-1, None]
    codes = np.array([frame.variables[key] for key in design.levels], np.intp)
    return rows.marks[rows.marks >= 0].astype(np.intp), starts + codes


def _counts(design: Design, fold_count: int, rows: Rows) -> Indices:
    """(folds, the levels of all categories)."""
    folds, levels = _cells(design, rows)
    size = sum(map(len, design.levels.values()))
    counts = np.bincount((folds * size + levels).ravel(), minlength=fold_count * size)
    return counts.reshape(fold_count, size)


def _known(design: Design, in_training: Flags, rows: Rows) -> Flags:
    folds, levels = _cells(design, rows)
    known = np.zeros(len(rows), dtype=bool)
    known[rows.marks >= 0] = in_training[folds, levels].all(axis=0)
    return known
