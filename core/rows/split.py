"""Each row's partition. Unless the split is in order, adding a file moves no row."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from ..errors import FitbenchError
from ..formula.tree import Name
from ..formula.values import as_labels
from ..notes import counted
from ..settings import Split
from ..table import Indices, Labels, Source, Values, in_level_order
from .samplers import RStream, row_hash
from .split_keys import Keys, split_keys, whole_column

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
        hint = "Give a whole number below 2,147,483,648."
        raise FitbenchError(f"The seed {split.seed} is too large.", hint)
    # By the first file alone: adding a second must not change the sampler, and with it every row.
    small = source.parts[0].rows <= LARGEST_FOR_R
    return replace(split, sampler=split.sampler or ("r" if small else "hash"))


def end_to_end(sizes: Iterable[int]) -> list[slice]:
    return [slice(start, stop) for start, stop in pairwise(accumulate(sizes, initial=0))]


def part_slices(source: Source) -> list[slice]:
    return end_to_end(part.rows for part in source.parts)


def partition(source: Source, split: Split, keys: Keys | None = None) -> Partition:
    """`keys` saves reading the split's column again, for a caller that has its `split_keys`."""
    if split.method == "column":
        return _from_column(source, split)
    keys = split_keys(source, split) if keys is None else keys
    if keys is not None:
        return (
            _by_group(source, split, keys) if split.method == "grouped" else _by_time(split, keys)
        )
    if split.method == "in-order":
        sizes = [part.rows for part in source.parts] if split.files_alike else [source.rows]
        roles = np.arange(UNUSED, dtype=np.int8)
        return np.concatenate([np.repeat(roles, _sizes(size, split)) for size in sizes])
    values = whole_column(source, split) if split.method == "stratified" else None
    result = np.empty(source.rows, np.int8)
    placed = np.zeros(UNUSED, np.intp)
    for number, rows in enumerate(part_slices(source)):
        own = _for_file(split, number)
        if values is None:
            result[rows] = draw(rows.stop - rows.start, own, placed.tolist())
        else:
            result[rows] = _stratified(values[rows], own)
        if not split.files_alike:
            placed += [np.count_nonzero(result[rows] == role) for role in range(UNUSED)]
    return result


def _for_file(split: Split, number: int) -> Split:
    """With one seed, files of one length would all hold out the same places, such as 2 o'clock."""
    return split if split.files_alike else replace(split, seed=split.seed + number)


def once_trained(source: Source, present: Partition, past: Iterable[Split]) -> int:
    """How many of today's test rows were training or validation rows under an earlier split."""
    trained = np.zeros(len(present), dtype=bool)
    for split in past:
        with suppress(FitbenchError):  # its column may be gone
            trained |= partition(source, settled(split, source)) < TEST
    return int((trained & (present == TEST)).sum())


def draw(rows: int, split: Split, placed: Sequence[int] = (0, 0, 0)) -> Partition:
    """One file's rows at random. `placed` counts each partition's rows in the files before it."""
    train, validation, test = split.shares
    if train == 100:
        return np.zeros(rows, np.int8)
    if split.sampler != "hash":
        return _drawn(_sizes(rows, split, placed), split)
    bounds = [train, train + validation] if test else [train]
    result = np.empty(rows, np.int8)
    for start in range(0, rows, _HASH_STEP):
        chance = 100 * row_hash(split.seed, np.arange(start, min(rows, start + _HASH_STEP)))
        result[start : start + _HASH_STEP] = np.searchsorted(bounds, chance, "right")
    return result


def _sizes(rows: int, split: Split, placed: Sequence[int] = (0, 0, 0)) -> tuple[int, int, int]:
    """Shares are rounded down over the whole stack so far, so that small files get theirs too."""
    total = rows + sum(placed)
    train = min(max(int(split.shares[0] / 100 * total) - placed[TRAIN], 0), rows)
    validation = rows - train
    if split.shares[2]:
        owed = int(split.shares[1] / 100 * total) - placed[VALIDATION]
        validation = min(max(owed, 0), validation)
    return train, validation, rows - train - validation


def _drawn(sizes: tuple[int, int, int], split: Split) -> Partition:
    """As R would draw them. With no test share, all the rest is validation."""
    result = np.full(sum(sizes), TEST if split.shares[2] else VALIDATION, np.int8)
    stream = RStream(split.seed, rounding=split.sampler == "r-old")
    result[stream.sample(np.arange(len(result)), sizes[TRAIN])] = TRAIN
    if split.shares[2]:
        result[stream.sample(np.flatnonzero(result), sizes[VALIDATION])] = VALIDATION
    return result


def cut_in_time(counts: Indices, sizes: Sequence[int]) -> Indices:
    """A run for each distinct time, given the rows at each time and the rows wanted in each run.

    Equal times stay together, so each cut moves to the nearest change of time. There must be at
    least as many times as runs that want rows, and each of those runs gets one.
    """
    edges = np.concatenate([[0], np.cumsum(counts)])
    waiting = sum(size > 0 for size in sizes)
    cuts = [0]
    for size, end in zip(sizes, accumulate(sizes), strict=True):
        waiting -= size > 0
        after = max(int(np.searchsorted(edges, end)), 1)
        nearest = after - int(end - edges[after - 1] < edges[after] - end)
        cuts.append(min(max(nearest, cuts[-1] + 1), len(counts) - waiting) if size else cuts[-1])
    return np.repeat(np.arange(len(sizes)), np.diff(cuts))


def _by_time(split: Split, times: Keys) -> Partition:
    """Rows with no time are unused: nothing says whether they are past or future."""
    counts = np.bincount(times[times >= 0])
    sizes = _sizes(int(counts.sum()), split)
    if len(counts) < max(int(np.count_nonzero(sizes)), 1):
        distinct = counted(len(counts), "distinct value")
        message = f"{split.column} has {distinct}, too few to split in order."
        raise FitbenchError(message, "Order by another column, or hold out fewer partitions.")
    roles = np.append(cut_in_time(counts, sizes), UNUSED).astype(np.int8)
    return roles[times]


def _by_group(source: Source, split: Split, groups: Keys) -> Partition:
    role_of = np.full(groups.max(initial=0) + 1, -1, np.int8)
    placed = np.zeros(UNUSED, np.intp)
    for number, rows in enumerate(part_slices(source)):
        new = np.unique(groups[rows][role_of[groups[rows]] < 0])
        sizes = _group_sizes(len(new), split, placed.tolist())
        role_of[new] = _drawn(sizes, _for_file(split, number))
        if not split.files_alike:
            placed += sizes
    return role_of[groups]


def _group_sizes(groups: int, split: Split, placed: Sequence[int]) -> tuple[int, int, int]:
    """Groups are few, so each share is rounded to the nearest, and is at least one."""
    total = groups + sum(placed)
    validation, test = (
        max(max(round(share / 100 * total), bool(share)) - already, 0)
        for share, already in zip(split.shares[1:], placed[1:], strict=True)
    )
    train = max(groups - validation - test, 0 if placed[TRAIN] else min(groups, 1))
    validation = min(validation, groups - train)
    return train, validation, groups - train - validation


def _stratified(values: Values, split: Split) -> Partition:
    """Rows shuffled within strata and dealt at even steps, so that each gets its shares."""
    strata: NDArray[np.signedinteger]
    if isinstance(values, Labels):
        levels = in_level_order(values.counts())
        strata = values.positions({level: code for code, level in enumerate(levels)})
    elif len(distinct := np.unique(values)) <= 4 * STRATA:
        strata = np.searchsorted(distinct, values)
    else:
        strata = np.searchsorted(np.nanquantile(values, np.arange(1, STRATA) / STRATA), values)
    left = np.lexsort((row_hash(split.seed, np.arange(len(strata))), strata))
    result = np.full(len(strata), TEST, np.int8)
    train, validation, test = split.shares
    for role, share in ((TRAIN, train / 100), (VALIDATION, validation / (validation + test or 1))):
        chosen = np.diff(np.floor(np.arange(len(left) + 1) * share + 0.5)) > 0
        result[left[chosen]] = role
        left = left[~chosen]
    return result


def _from_column(source: Source, split: Split) -> Partition:
    labels = as_labels(whole_column(source, split), Name((0, 0), split.column or ""))
    for level in labels.counts():
        if level.casefold() not in _WORDS:
            message = f"{split.column} holds {level!r}, which names no partition."
            hint = "A split column holds train, validation, test, or nothing for an unused row."
            raise FitbenchError(message, hint)
    role_of = {level: _WORDS.get(level.casefold(), UNUSED) for level in labels.levels}
    roles = labels.positions(role_of)
    return np.where(roles < 0, UNUSED, roles).astype(np.int8)
