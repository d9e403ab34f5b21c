"""Frequent itemsets, found with the Eclat algorithm.

A set's baskets are kept as bits, so that joining two sets is a bitwise and. The bits cover only the
baskets of the set's rarest item.
"""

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

BasketBits = NDArray[np.uint64]  # (sets, words): a bit for each basket, set if it holds the set

# Work is counted, never timed, so that a search which passes once always passes.
# The unit of work is one word of bits.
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
class Itemsets:
    """One level of the search: the sets of one size, in order of `parent` and then `last`."""

    parent: Integers  # the set without its last item, as a place in the level before
    last: Integers  # that item, as a place in the first level
    count: Integers  # baskets that hold the set


def frequent_sets(baskets: Baskets, least: int, budget: Budget) -> tuple[Indices, list[Itemsets]]:
    """The items that are in at least `least` baskets, and the sets of them that are.

    The items are numbers, rarest first. The list has a level for each size of set, from 1.
    """
    order = np.argsort(baskets.popularity, kind="stable")
    items = order[baskets.popularity[order] >= least]
    tree = _PrefixTree(least=least, budget=budget, longest=budget.sets.bit_length())
    singles = Itemsets(
        parent=np.zeros_like(items), last=np.arange(len(items)), count=baskets.popularity[items]
    )
    tree.add(0, singles)
    for first, (partners, bits) in enumerate(_partners(baskets, items, least, budget)):
        checkpoint("Finding rules", first / len(items))
        if len(partners):
            pairs = Itemsets(parent=np.full_like(partners, first), last=partners, count=_ones(bits))
            tree.grow(1, pairs, bits)
    return items, [_joined(run) for run in tree.runs.values()]


@dataclass(kw_only=True)
class _PrefixTree:
    """The sets found so far.

    It grows depth first, a chunk at a time, so that few bits are held at once.
    """

    least: int  # baskets that a set must be in
    budget: Budget
    longest: int  # a longer set has more subsets than the budget allows
    runs: dict[int, list[Itemsets]] = field(default_factory=dict)  # by depth, in chunks
    sizes: Counter[int] = field(default_factory=Counter)  # sets at each depth

    def add(self, depth: int, sets: Itemsets) -> None:
        if depth >= self.longest:
            raise OverBudget
        self.runs.setdefault(depth, []).append(sets)
        self.sizes[depth] += len(sets.last)

    def grow(self, depth: int, sets: Itemsets, bits: BasketBits) -> None:
        """Add these sets and all that start with them, by joining sets that share a parent."""
        offset = self.sizes[depth]
        self.budget.spend(CALL_WORK, sets=len(sets.last))
        self.add(depth, sets)
        words = bits.shape[1]
        for left, right in _sibling_pairs(sets.parent, words):
            checkpoint()
            self.budget.spend(CALL_WORK + len(left) * (words + 3 * ENTRY_WORK))
            shared = bits.take(left, axis=0) & bits.take(right, axis=0)
            count = _ones(shared)
            kept = np.flatnonzero(count >= self.least)
            if len(kept):
                longer = Itemsets(
                    parent=offset + left[kept], last=sets.last[right[kept]], count=count[kept]
                )
                self.grow(depth + 1, longer, shared[kept])


def _sibling_pairs(parents: Integers, words: int) -> Iterator[tuple[Indices, Indices]]:
    """Each row with each later row of the same parent, in chunks that keep a row's pairs whole."""
    later = np.searchsorted(parents, parents, side="right") - np.arange(len(parents)) - 1
    if len(rows := np.flatnonzero(later)):
        chunks = later[rows].cumsum() * words // CHUNK_WORDS
        for run in np.split(rows, np.flatnonzero(chunks[1:] != chunks[:-1]) + 1):
            yield np.repeat(run, later[run]), _ranges(run + 1, later[run])


def _joined(chunks: list[Itemsets]) -> Itemsets:
    return Itemsets(
        parent=np.concatenate([chunk.parent for chunk in chunks], dtype=np.int64),
        last=np.concatenate([chunk.last for chunk in chunks], dtype=np.int64),
        count=np.concatenate([chunk.count for chunk in chunks], dtype=np.int64),
    )


def _partners(
    baskets: Baskets, items: Indices, least: int, budget: Budget
) -> Iterator[tuple[Indices, BasketBits]]:
    """For each item, the later items that it is often with, and their bits (partners, words).

    A partner has one bit for each of the first item's baskets.
    """
    matrix = baskets.by_item[items].T.tocsr()  # (baskets, items)
    # For each purchase, in the order of the baskets: its item, and where its basket ends.
    held = matrix.indices.astype(np.intp)
    row_ends = np.repeat(matrix.indptr[1:], np.diff(matrix.indptr))
    # A column for each item, which holds the places of its purchases in that order.
    places = csr_array(
        (np.arange(matrix.nnz, dtype=np.int32), matrix.indices, matrix.indptr), matrix.shape
    ).tocsc()
    for first in range(len(items)):
        own = places.data[places.indptr[first] : places.indptr[first + 1]]
        lengths = row_ends[own] - own - 1
        budget.spend(CALL_WORK + len(items) + ENTRY_WORK * int(lengths.sum()))
        # The purchases that follow one of this item in the same basket.
        later = held[_ranges(own + 1, lengths)]
        often = np.bincount(later, minlength=len(items)) >= least
        partners = np.flatnonzero(often)
        words = (len(own) + 63) // 64
        budget.spend(8 * words * len(partners))
        flags = np.zeros((len(partners), 64 * words), dtype=np.bool_)
        if len(partners):
            slots = np.zeros(len(items), dtype=np.intp)
            slots[partners] = np.arange(len(partners)) * 64 * words
            cells = slots[later] + np.repeat(np.arange(len(own)), lengths)
            flags.ravel()[cells[often[later]]] = True
        yield partners, np.packbits(flags, axis=1).view(np.uint64)


def _ones(bits: BasketBits) -> Indices:
    """(sets,): the number of bits that are set in each row."""
    counts: Indices = np.einsum("ij->i", np.bitwise_count(bits), dtype=np.intp)
    return counts


def _ranges(starts: Integers, lengths: Integers) -> Indices:
    """`range(start, start + length)` for each pair, end to end."""
    shifts: Indices = np.repeat(starts - lengths.cumsum() + lengths, lengths)
    return shifts + np.arange(len(shifts))
