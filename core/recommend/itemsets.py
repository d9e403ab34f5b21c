"""Every set of items that enough baskets hold: Eclat, on bits that cover only the baskets of a set's rarest item."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ..jobs import checkpoint
from ..table import Indices
from .purchases import Baskets, Integers

Bits = NDArray[np.uint64]

# Work is counted, never timed, so that a search which passes once always passes. A unit is one word of bits.
CALL_WORK = 25_000  # the fixed cost of one round of array calls
ENTRY_WORK = 5  # of handling one purchase or one candidate set
CHUNK_WORDS = 1 << 16  # stays in the processor's cache


class OverBudget(Exception):
    """The search needs more than it was given."""


@dataclass
class Budget:
    sets: int
    work: int

    def spend(self, work: int = 0, sets: int = 0) -> None:
        self.work -= work
        self.sets -= sets
        if self.work < 0 or self.sets < 0:
            raise OverBudget


@dataclass(frozen=True, eq=False)
class Level:
    """The sets of one size, in order of `parent` and then `last`."""

    parent: Integers  # the set without its last item, as a place in the level before
    last: Integers  # that item, as a place in the first level
    count: Integers  # baskets that hold the set


def frequent_sets(baskets: Baskets, least: int, budget: Budget) -> tuple[Indices, list[Level]]:
    """The numbers of the items in at least `least` baskets, rarest first, and their sets by size from 1."""
    order = np.argsort(baskets.popularity, kind="stable")
    items = order[baskets.popularity[order] >= least]
    tree = _Tree(least, budget, longest=budget.sets.bit_length())
    tree.add(0, Level(np.zeros_like(items), np.arange(len(items)), baskets.popularity[items]))
    for first, (partners, bits) in enumerate(_partners(baskets, items, least, budget)):
        checkpoint("Finding rules", first / len(items))
        if len(partners):
            tree.grow(1, Level(np.full_like(partners, first), partners, _ones(bits)), bits)
    return items, [_joined(run) for run in tree.runs.values()]


@dataclass
class _Tree:
    """The sets found so far. It grows depth first, a chunk at a time, so that few bits are held at once."""

    least: int
    budget: Budget
    longest: int  # a longer set has more subsets than the budget allows
    runs: dict[int, list[Level]] = field(default_factory=dict)
    sizes: Counter[int] = field(default_factory=Counter)

    def add(self, depth: int, sets: Level) -> None:
        if depth >= self.longest:
            raise OverBudget
        self.runs.setdefault(depth, []).append(sets)
        self.sizes[depth] += len(sets.last)

    def grow(self, depth: int, sets: Level, bits: Bits) -> None:
        """Add these sets and all that start with them. Two sets with one parent join into a longer one."""
        offset = self.sizes[depth]
        self.budget.spend(CALL_WORK, sets=len(sets.last))
        self.add(depth, sets)
        for left, right in _sibling_pairs(sets.parent, bits.shape[1]):
            checkpoint()
            self.budget.spend(CALL_WORK + len(left) * (bits.shape[1] + 3 * ENTRY_WORK))
            shared = bits.take(left, axis=0) & bits.take(right, axis=0)
            count = _ones(shared)
            if len(kept := np.flatnonzero(count >= self.least)):
                self.grow(
                    depth + 1,
                    Level(offset + left[kept], sets.last[right[kept]], count[kept]),
                    shared[kept],
                )


def _sibling_pairs(parents: Integers, words: int) -> Iterator[tuple[Indices, Indices]]:
    """Each row with each later row of the same parent, in chunks that never divide one row's pairs."""
    later = np.searchsorted(parents, parents, side="right") - np.arange(len(parents)) - 1
    if len(rows := np.flatnonzero(later)):
        chunks = later[rows].cumsum() * words // CHUNK_WORDS
        for run in np.split(rows, np.flatnonzero(chunks[1:] != chunks[:-1]) + 1):
            yield np.repeat(run, later[run]), _ranges(run + 1, later[run])


def _joined(levels: list[Level]) -> Level:
    fields = zip(*((level.parent, level.last, level.count) for level in levels), strict=True)
    return Level(*(np.concatenate(runs).astype(np.int64) for runs in fields))


def _partners(
    baskets: Baskets, items: Indices, least: int, budget: Budget
) -> Iterator[tuple[Indices, Bits]]:
    """For each item, the later items that it is often with, and for each of those a bit for each of its baskets."""
    matrix = baskets.by_item[items].T.tocsr()
    held = matrix.indices.astype(np.intp)
    row_ends = np.repeat(matrix.indptr[1:], np.diff(matrix.indptr))
    places = csr_array(
        (np.arange(matrix.nnz, dtype=np.int32), matrix.indices, matrix.indptr), matrix.shape
    ).tocsc()
    for first in range(len(items)):
        own = places.data[places.indptr[first] : places.indptr[first + 1]]
        lengths = row_ends[own] - own - 1
        budget.spend(CALL_WORK + len(items) + ENTRY_WORK * int(lengths.sum()))
        later = held[_ranges(own + 1, lengths)]
        often = np.bincount(later, minlength=len(items)) >= least
        partners = np.flatnonzero(often)
        words = -(-len(own) // 64)
        budget.spend(8 * words * len(partners))
        flags = np.zeros((len(partners), 64 * words), dtype=np.bool_)
        if len(partners):
            slots = np.zeros(len(items), dtype=np.intp)
            slots[partners] = np.arange(len(partners)) * 64 * words
            cells = slots[later] + np.repeat(np.arange(len(own)), lengths)
            flags.ravel()[cells[often[later]]] = True
        yield partners, np.packbits(flags, axis=1).view(np.uint64)


def _ones(bits: Bits) -> Indices:
    counts: Indices = np.einsum("ij->i", np.bitwise_count(bits), dtype=np.intp)
    return counts


def _ranges(starts: Integers, lengths: Integers) -> Indices:
    """`range(start, start + length)` for each pair, end to end."""
    shifts: Indices = np.repeat(starts - lengths.cumsum() + lengths, lengths)
    return shifts + np.arange(len(shifts))
