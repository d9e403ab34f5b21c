"""A source with its split and its recipe. All work on rows goes through `Dataset.map`."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..jobs import each
from ..settings import Reading, Split
from ..table import Block, Column, Flags, Indices, Labels, Part, Piece, Source, Values, join_blocks
from .recipe import Recipe
from .samplers import row_hash
from .split import TEST, TRAIN, UNUSED, VALIDATION, Partition, end_to_end
from .split_keys import Keys

Result = TypeVar("Result")
SHOWN_WHEN_STREAMED = 100_000
# Out of reach of a user's seed, so that a sample never lines up with a hashed split.
_SAMPLE_SEED = 2**40


@dataclass(frozen=True, eq=False, kw_only=True)
class Rows:
    """A cleaned block, with each row's part in the work."""

    block: Block
    partition: Partition
    kept: Flags  # not filtered out or excluded
    marks: NDArray[Any]  # these rows' share of whatever the caller passed to `map`

    def __len__(self) -> int:
        return len(self.block)

    def within(self, role: int) -> Flags:
        found: Flags = self.kept & (self.partition == role)
        return found

    def seen(self, test_open: bool) -> Flags:
        """The rows whose response may be shown or used. The one rule that seals the test set."""
        return np.ones(len(self), dtype=bool) if test_open else self.partition != TEST

    def sealed(self, values: Values, test_open: bool) -> Values:
        """A column of these rows, missing wherever it may not be seen."""
        seen = self.seen(test_open)
        if isinstance(values, Labels):
            return Labels(np.where(seen, values.codes, np.int32(-1)), values.levels)
        return np.where(seen, values, np.nan)

    def take(self, rows: Indices | Flags | slice) -> Rows:
        return Rows(
            block=self.block.take(rows),
            partition=self.partition[rows],
            kept=self.kept[rows],
            marks=self.marks[rows],
        )


def join_rows(runs: Iterable[Rows]) -> Rows:
    parts = list(runs)
    return Rows(
        block=join_blocks([part.block for part in parts]),
        partition=np.concatenate([part.partition for part in parts]),
        kept=np.concatenate([part.kept for part in parts]),
        marks=np.concatenate([part.marks for part in parts]),
    )


def sampled(index: Indices, share: float) -> Flags:
    """The same random share of the rows, whichever blocks they come in."""
    return np.ones(len(index), dtype=bool) if share >= 1 else row_hash(_SAMPLE_SEED, index) < share


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset:
    source: Source
    reading: Reading
    split: Split
    partition: Partition
    columns: dict[str, Column]  # after the recipe
    recipe: Recipe
    split_keys: Keys | None = None  # each row's group or time, if the split goes by one
    to_fill: frozenset[str] = frozenset()  # the columns that a formula's terms get inside fill()
    sealed: frozenset[str] = frozenset()  # columns that no filter reads in a test row

    @property
    def rows(self) -> int:
        return len(self.partition)

    @cached_property
    def shown_share(self) -> float:
        """How much of the table is browsed and charted: all of it, unless it is streamed."""
        return 1.0 if self.source.held else min(1.0, SHOWN_WHEN_STREAMED / max(self.rows, 1))

    @cached_property
    def shown_index(self) -> Indices:
        starts = range(0, self.rows, SHOWN_WHEN_STREAMED)
        runs = (np.arange(start, min(start + SHOWN_WHEN_STREAMED, self.rows)) for start in starts)
        return np.concatenate([run[sampled(run, self.shown_share)] for run in runs])

    def map(
        self,
        work: Callable[[Rows], Result],
        names: Iterable[str],
        label: str = "",
        marks: NDArray[Any] | None = None,
    ) -> Iterator[Result]:
        """`work` on each block in order, with these columns. `marks` has a value for each row."""
        marks = self.partition if marks is None else marks
        runs = end_to_end(piece.size for piece in self.source.pieces)
        tasks = [
            (piece, self.partition[run], marks[run])
            for piece, run in zip(self.source.pieces, runs, strict=True)
        ]
        raw = self.recipe.raw_names(names)
        return each(partial(_run, work, self.recipe, self.sealed, raw), tasks, label)

    def sealing(self, response: Iterable[str]) -> Dataset:
        """Which test rows a filter on the response removes would give it away, so it waits."""
        sealed = frozenset(self.recipe.relatives(response))
        sealed = sealed if self.recipe.filters_on(sealed) else frozenset()
        return self if sealed == self.sealed else replace(self, sealed=sealed)

    def refiltered(self, rows: Rows) -> Rows:
        """Rows that were cleaned before `sealing`, with the verdicts that they get after it."""
        return replace(rows, kept=_spared(self.recipe, self.sealed, rows.block, rows))

    def gather(
        self, names: Collection[str], wanted: Callable[[Rows], Flags], marks: Flags | None = None
    ) -> Rows:
        """The wanted rows, in memory."""
        return join_rows(
            self.map(lambda rows: _subset(rows, wanted(rows)), names, "Sampling", marks)
        )

    def holding(self, rows: Rows) -> Dataset:
        """Some gathered rows as a small dataset of their own, numbered afresh."""
        columns = {
            name: column for name, column in self.columns.items() if name in rows.block.values
        }
        piece = _Gathered(Block(np.arange(len(rows)), rows.block.values))
        source = Source(
            columns=tuple(columns.values()),
            parts=(Part("sample", len(rows)),),
            pieces=(piece,),
            held=True,
        )
        keys = None if self.split_keys is None else self.split_keys[rows.block.index]
        return replace(
            self,
            source=source,
            partition=rows.partition,
            columns=columns,
            recipe=Recipe(),
            split_keys=keys,
        )

    def training_on(self, train: Flags, validate: Flags | None = None) -> Dataset:
        """The same table with other rows to learn from. See `relearned` for its recipe."""
        roles = np.where(train, np.int8(TRAIN), np.int8(UNUSED))
        if validate is not None:
            roles[validate] = VALIDATION
        return replace(self, partition=roles)


@dataclass(frozen=True, eq=False)
class _Gathered:
    block: Block

    @property
    def size(self) -> int:
        return len(self.block)

    def load(self, names: Collection[str]) -> Block:
        return Block(self.block.index, {name: self.block.values[name] for name in names})

    def records(self) -> list[bytes]:
        raise TypeError("gathered rows are cleaned, so they have no records as typed")


def _subset(rows: Rows, wanted: Flags) -> Rows:
    return rows if wanted.all() else rows.take(wanted)


# Each thread has its own setting. An overflow shows in the result, as Inf or NA.
@np.errstate(all="ignore")
def _run(
    work: Callable[[Rows], Result],
    recipe: Recipe,
    sealed: frozenset[str],
    names: set[str],
    task: tuple[Piece, Partition, NDArray[Any]],
) -> Result:
    piece, partition, marks = task
    raw = piece.load(names)
    block, kept = recipe.apply(raw)
    rows = Rows(block=block, partition=partition, kept=kept, marks=marks)
    return work(replace(rows, kept=_spared(recipe, sealed, raw, rows)) if sealed else rows)


def _spared(recipe: Recipe, sealed: frozenset[str], block: Block, rows: Rows) -> Flags:
    """The rows that are kept when no filter reads a sealed column in a test row."""
    return np.where(rows.partition == TEST, recipe.apply(block, unread=sealed)[1], rows.kept)
