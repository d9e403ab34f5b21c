"""Each row's partition. It depends on the row's own file alone, so adding a file moves no row."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from ..errors import FitbenchError
from ..formula.tree import Name
from ..formula.values import as_labels
from ..jobs import each
from ..settings import Split
from ..table import Indices, Labels, Source, Values, find_column, in_level_order, join_values
from .samplers import RStream, row_hash

Partition = NDArray[np.int8]
TRAIN, VALIDATION, TEST, UNUSED = range(4)
PARTITIONS = ("train", "validation", "test")
LARGEST_FOR_R = 100_000
STRATA = 5  # for a column of numbers
_HASH_STEP = 1 << 16
_WORDS = {
    **dict.fromkeys(["train", "training"], TRAIN),
    **dict.fromkeys(["valid", "validation", "validate", "val", "dev"], VALIDATION),
    **dict.fromkeys(["test", "testing"], TEST),
    **dict.fromkeys(["unused", "excluded"], UNUSED),
}


def settled(split: Split, source: Source) -> Split:
    if abs(split.seed) >= 2**31:
        raise FitbenchError(
            f"The seed {split.seed} is too large.", "Give a whole number below 2,147,483,648."
        )
    # By the first file alone: adding a second must not change the sampler, and with it every row.
    return replace(
        split, sampler=split.sampler or ("r" if source.parts[0].rows <= LARGEST_FOR_R else "hash")
    )


def end_to_end(sizes: Iterable[int]) -> list[slice]:
    return [slice(start, stop) for start, stop in pairwise(accumulate(sizes, initial=0))]


def part_slices(source: Source) -> list[slice]:
    return end_to_end(part.rows for part in source.parts)


def partition(source: Source, split: Split) -> Partition:
    if split.method == "column":
        return _from_column(source, split)
    if split.method == "grouped":
        return _by_group(source, split)
    if split.method == "stratified":
        values = _whole_column(source, split)
        return np.concatenate([_stratified(values[rows], split) for rows in part_slices(source)])
    lay_out = _in_order if split.method == "in-order" else draw
    return np.concatenate([lay_out(part.rows, split) for part in source.parts])


def once_trained(source: Source, present: Partition, past: Iterable[Split]) -> int:
    """How many of today's test rows were training or validation rows under an earlier split."""
    trained = np.zeros(len(present), dtype=bool)
    for split in past:
        with suppress(FitbenchError):  # its column may be gone
            trained |= partition(source, settled(split, source)) < TEST
    return int((trained & (present == TEST)).sum())


def draw(rows: int, split: Split) -> Partition:
    train, validation, test = split.shares
    if train == 100:
        return np.zeros(rows, np.int8)
    if split.sampler == "hash":
        result = np.empty(rows, np.int8)
        for start in range(0, rows, _HASH_STEP):
            chance = 100 * row_hash(split.seed, np.arange(start, min(rows, start + _HASH_STEP)))
            result[start : start + _HASH_STEP] = (chance >= train) + np.int8(bool(test)) * (
                chance >= train + validation
            )
        return result
    return _drawn(rows, int(train / 100 * rows), int(validation / 100 * rows), split)


def _drawn(rows: int, train: int, validation: int, split: Split) -> Partition:
    """As R would draw them. With no test share, all the rest is validation."""
    result = np.full(rows, TEST if split.shares[2] else VALIDATION, np.int8)
    stream = RStream(split.seed, rounding=split.sampler == "r-old")
    result[stream.sample(np.arange(rows), train)] = TRAIN
    if split.shares[2]:
        result[stream.sample(np.flatnonzero(result), validation)] = VALIDATION
    return result


def group_numbers(source: Source, split: Split) -> Indices:
    """Each row's group, numbered in level order. Rows with no group form the last one."""
    labels = _labels(_whole_column(source, split), split)
    known = {level: code for code, level in enumerate(in_level_order(labels.levels))}
    return (labels.positions(known) % (len(known) + 1)).astype(np.intp)


def _whole_column(source: Source, split: Split) -> Values:
    if not split.column:
        raise FitbenchError(f"A {split.method} split needs a column.", "Name one.")
    name = find_column(source.columns, split.column).name
    return join_values(
        list(each(lambda piece: piece.load([name]).values[name], source.pieces, "Splitting"))
    )


def _labels(values: Values, split: Split) -> Labels:
    return as_labels(values, Name((0, 0), split.column or ""))


def _in_order(rows: int, split: Split) -> Partition:
    train = int(split.shares[0] / 100 * rows)
    validation = int(split.shares[1] / 100 * rows) if split.shares[2] else rows - train
    return np.repeat(np.arange(3, dtype=np.int8), [train, validation, rows - train - validation])


def _by_group(source: Source, split: Split) -> Partition:
    groups = group_numbers(source, split)
    placed = np.full(groups.max(initial=0) + 1, -1, np.int8)
    for rows in part_slices(source):
        new = np.unique(groups[rows][placed[groups[rows]] < 0])
        # Groups are few, so rounding down could leave a share with none.
        validation, test = (
            max(round(share / 100 * len(new)), bool(share)) for share in split.shares[1:]
        )
        train = max(len(new) - validation - test, min(len(new), 1))
        placed[new] = _drawn(len(new), train, min(validation, len(new) - train), split)
    return placed[groups]


def _stratified(values: Values, split: Split) -> Partition:
    """Rows shuffled within strata and dealt at even steps, so that every stratum gets its shares."""
    if isinstance(values, Labels):
        strata = values.positions(
            {level: code for code, level in enumerate(in_level_order(values.counts()))}
        )
    elif len(distinct := np.unique(values)) <= 4 * STRATA:
        strata = np.searchsorted(distinct, values).astype(np.int32)
    else:
        strata = np.searchsorted(
            np.nanquantile(values, np.arange(1, STRATA) / STRATA), values
        ).astype(np.int32)
    left = np.lexsort((row_hash(split.seed, np.arange(len(strata))), strata))
    result = np.full(len(strata), TEST, np.int8)
    train, validation, test = split.shares
    for role, share in ((TRAIN, train / 100), (VALIDATION, validation / (validation + test or 1))):
        dealt = np.diff(np.floor(np.arange(len(left) + 1) * share + 0.5)) > 0
        result[left[dealt]], left = role, left[~dealt]
    return result


def _from_column(source: Source, split: Split) -> Partition:
    labels = _labels(_whole_column(source, split), split)
    for level in labels.counts():
        if level.casefold() not in _WORDS:
            message = f"{split.column} holds {level!r}, which names no partition."
            raise FitbenchError(
                message,
                "A split column holds train, validation, test, or nothing for an unused row.",
            )
    roles = labels.positions(
        {level: _WORDS.get(level.casefold(), UNUSED) for level in labels.levels}
    )
    return np.where(roles < 0, UNUSED, roles).astype(np.int8)
