"""Folds of the training rows. Under a split in order they never look ahead."""

from __future__ import annotations

import heapq
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..errors import FitbenchError
from ..notes import counted
from ..settings import Folding
from ..table import Flags, Indices
from .dataset import Dataset
from .split import TRAIN, cut_in_time, part_slices
from .split_keys import Keys

_STEP = 1 << 18
_USUAL_RUN = 10  # rows; the first run must train a model by itself


@dataclass(frozen=True, eq=False)
class Folds:
    count: int  # of the numbers in `of_row`: K, or K + 1 if `forward`
    of_row: NDArray[np.signedinteger]  # -1 for a row that is in none
    forward: bool = False  # the folds are runs in time order, each predicted from those before it

    @property
    def scored(self) -> range:
        """The folds that are predicted."""
        return range(1 if self.forward else 0, self.count)

    def trains(self, fold: int) -> Sequence[int]:
        """The folds whose rows train the model that predicts this one."""
        return range(fold) if self.forward else [*range(fold), *range(fold + 1, self.count)]

    def training_rows(self, fold: int) -> Flags:
        """The rows of `trains(fold)`."""
        others: Flags = self.of_row < fold if self.forward else self.of_row != fold
        return others & (self.of_row >= 0)


def most_folds(dataset: Dataset, usable: Flags) -> int:
    """One for each usable row, group or time; in order, the first of those is not predicted."""
    keys = dataset.split_keys
    units = int(usable.sum()) if keys is None else len(np.unique(keys[usable]))
    return max(units - 1, 0) if dataset.split.method == "in-order" else units


def usual_folding(dataset: Dataset, usable: Flags) -> Folding:
    """Ten folds, or as many as there can be."""
    count = min(Folding().folds, most_folds(dataset, usable))
    if dataset.split.method == "in-order":
        count = min(count, max(int(usable.sum()) // _USUAL_RUN - 1, 2))
    return Folding(count)


def make_folds(dataset: Dataset, usable: Flags, count: int, repeat: int = 0) -> Folds:
    """`count` folds to predict, none without a usable row; 0 asks for as many as there can be.

    All the training rows are divided, so that every model meets the same folds. Only if that
    would leave a fold empty are the usable rows divided instead.
    """
    forward = dataset.split.method == "in-order"
    if forward and not count:
        message = "Leaving one row out would look ahead, and the split is in order."
        raise FitbenchError(message, "Give a number of folds, such as 5.")
    if forward and repeat:
        message = "The split is in order, so every repeat would have the same folds."
        raise FitbenchError(message, "Leave the repeats out.")
    most = most_folds(dataset, usable)
    count = count or most
    if not 2 <= count <= most:
        unit = "usable training row"
        if dataset.split_keys is not None:
            unit = "distinct time" if forward else "group"
        hint = f"Ask for 2 to {most:,} folds." if most >= 2 else "Give the training set more rows."
        message = f"{counted(most + forward, unit)} cannot make {counted(count, 'fold')}."
        raise FitbenchError(message, hint)

    def divide(rows: Flags) -> Folds:
        return _in_order(dataset, rows, count) if forward else _deal(dataset, rows, count, repeat)

    folds = divide(dataset.partition == TRAIN)
    filled = np.zeros(folds.count, dtype=bool)
    for start in range(0, len(usable), _STEP):  # an index is eight bytes a row
        step = slice(start, start + _STEP)
        filled[folds.of_row[step][usable[step]]] = True
    return folds if filled.all() else divide(usable)


def _in_order(dataset: Dataset, rows: Flags, count: int) -> Folds:
    """As in scikit-learn's TimeSeriesSplit, the first run takes the rows that are left over."""
    total = int(rows.sum())
    size = total // (count + 1)
    sizes = [total - count * size] + [size] * count
    of_row = np.full(len(rows), -1, np.min_scalar_type(-count - 2))
    if dataset.split_keys is None:
        of_row[rows] = np.repeat(np.arange(count + 1, dtype=of_row.dtype), sizes)
    else:
        _, times, counts = np.unique(
            dataset.split_keys[rows], return_inverse=True, return_counts=True
        )
        of_row[rows] = cut_in_time(counts, sizes)[times]
    return Folds(count + 1, of_row, forward=True)


def _deal(dataset: Dataset, rows: Flags, count: int, repeat: int) -> Folds:
    # numpy promises that this older generator's stream never changes.
    shuffler = np.random.RandomState([dataset.split.seed % 2**32, repeat])
    of_row = np.full(len(rows), -1, np.min_scalar_type(-count - 1))
    if (groups := dataset.split_keys) is not None:
        by_file = [groups[part][rows[part]] for part in part_slices(dataset.source)]
        of_row[rows] = _balanced(by_file, count, shuffler)[groups[rows]]
        return Folds(count, of_row)
    done = 0
    for part in part_slices(dataset.source):
        size = int(rows[part].sum())
        numbers = np.resize(np.roll(np.arange(count, dtype=of_row.dtype), -done), size)
        shuffler.shuffle(numbers)
        of_row[part][rows[part]] = numbers
        done += size
    return Folds(count, of_row)


def _balanced(by_file: list[Keys], count: int, shuffler: np.random.RandomState) -> Indices:
    """A fold for each group: file by file and in random order, each joins the smallest so far."""
    folds = np.full(max(groups.max(initial=0) for groups in by_file) + 1, -1, np.intp)
    loads = [(0, fold) for fold in range(count)]
    for groups in by_file:
        sizes = np.bincount(groups, minlength=len(folds))
        for group in shuffler.permutation(np.flatnonzero((sizes > 0) & (folds < 0))):
            load, smallest = loads[0]
            folds[group] = smallest
            heapq.heapreplace(loads, (load + int(sizes[group]), smallest))
    return folds
