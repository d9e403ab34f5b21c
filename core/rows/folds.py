"""Folds of the training rows, for cross-validation."""

from __future__ import annotations

import heapq
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..errors import FitbenchError
from ..notes import counted
from ..settings import Folding
from ..table import Flags, Indices
from .dataset import Dataset
from .split import TRAIN, group_numbers, part_slices

_RUN = 1 << 18


@dataclass(frozen=True, eq=False)
class Folds:
    count: int
    of_row: NDArray[np.signedinteger]  # -1 for a row that is in none


def most_folds(dataset: Dataset, usable: Flags) -> int:
    """As many folds as there can be: one for each usable training row or, in a grouped split, each group."""
    if dataset.split.method == "grouped":
        return len(np.unique(group_numbers(dataset.source, dataset.split)[usable]))
    return int(usable.sum())


def usual_folding(dataset: Dataset, usable: Flags) -> Folding:
    """Ten folds, or as many as there can be."""
    return Folding(min(Folding().folds, most_folds(dataset, usable)))


def make_folds(dataset: Dataset, usable: Flags, count: int, repeat: int = 0) -> Folds:
    """`count` folds, none without a usable row; 0 asks for as many as there can be.

    Folds are dealt to all training rows, so that every model meets the same ones. Only if that
    would leave a fold empty are they dealt to the usable rows instead.
    """
    most = most_folds(dataset, usable)
    count = count or most
    if not 2 <= count <= most:
        units = counted(
            most, "group" if dataset.split.method == "grouped" else "usable training row"
        )
        hint = f"Ask for 2 to {most:,} folds." if most >= 2 else "Give the training set more rows."
        raise FitbenchError(f"{units} cannot make {counted(count, 'fold')}.", hint)
    folds = _deal(dataset, dataset.partition == TRAIN, count, repeat)
    filled = np.zeros(count, dtype=bool)
    for start in range(0, len(usable), _RUN):  # an index is eight bytes a row
        filled[folds.of_row[start : start + _RUN][usable[start : start + _RUN]]] = True
    return folds if filled.all() else _deal(dataset, usable, count, repeat)


def _deal(dataset: Dataset, rows: Flags, count: int, repeat: int) -> Folds:
    # numpy promises that this older generator's stream never changes.
    shuffler = np.random.RandomState([dataset.split.seed % 2**32, repeat])
    of_row = np.full(len(rows), -1, np.min_scalar_type(-count - 1))
    if dataset.split.method == "grouped":
        groups = group_numbers(dataset.source, dataset.split)
        by_file = [groups[part][rows[part]] for part in part_slices(dataset.source)]
        of_row[rows] = _balanced(by_file, count, shuffler)[groups[rows]]
        return Folds(count, of_row)
    dealt = 0
    for part in part_slices(dataset.source):
        size = int(rows[part].sum())
        hand = np.resize(np.roll(np.arange(count, dtype=of_row.dtype), -dealt), size)
        shuffler.shuffle(hand)
        of_row[part][rows[part]] = hand
        dealt += size
    return Folds(count, of_row)


def _balanced(by_file: list[Indices], count: int, shuffler: np.random.RandomState) -> Indices:
    """A fold for each group: file by file and in random order, each goes to the fold with the fewest rows so far."""
    folds = np.full(max(groups.max(initial=0) for groups in by_file) + 1, -1, np.intp)
    loads = [(0, fold) for fold in range(count)]
    for groups in by_file:
        sizes = np.bincount(groups, minlength=len(folds))
        for group in shuffler.permutation(np.flatnonzero((sizes > 0) & (folds < 0))).tolist():
            load, folds[group] = loads[0]
            heapq.heapreplace(loads, (load + int(sizes[group]), int(folds[group])))
    return folds
