"""The rows that a user may look at: all, or a sample if streamed, with the test set sealed."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..errors import FitbenchError
from ..formula.evaluate import check, evaluate
from ..formula.parser import parse_expression
from ..formula.values import Truth, as_numbers
from ..jobs import checkpoint
from ..reading import parse_cell
from ..table import Block, Flags, Indices, Labels, Values, in_level_order, is_missing, join_values
from .dataset import Dataset, Rows, join_rows, sampled
from .learning import learn_transforms
from .split import TEST, TRAIN, Partition


@dataclass(frozen=True, eq=False)
class ShownRows:
    """Rows are addressed by their place here, which is their row number unless sampled."""

    dataset: Dataset
    runs: tuple[Rows, ...]  # left in their blocks, which share memory with the source
    sealed: frozenset[str] = frozenset()  # columns that are hidden in test rows

    @staticmethod
    def of(dataset: Dataset) -> ShownRows:
        share = dataset.shown_share

        def shown(rows: Rows) -> Rows:
            return rows if share >= 1 else rows.take(sampled(rows.block.index, share))

        runs = tuple(dataset.map(shown, dataset.columns, "Sampling"))
        return ShownRows(dataset, runs if share >= 1 else (join_rows(runs),))

    def sealing(self, response: Iterable[str]) -> ShownRows:
        sealed = frozenset(self.dataset.recipe.relatives(response))
        if sealed not in self._sealings:
            dataset = self.dataset.sealing(sealed)
            runs = tuple(map(dataset.refiltered, self.runs)) if dataset.sealed else self.runs
            self._sealings[sealed] = ShownRows(dataset, runs, sealed)
        return self._sealings[sealed]

    @cached_property
    def _sealings(self) -> dict[frozenset[str], ShownRows]:
        """The same value for the same response, so that results can be kept by it."""
        return {}

    def __len__(self) -> int:
        return len(self.index)

    @property
    def is_sample(self) -> bool:
        return self.dataset.shown_share < 1

    @property
    def index(self) -> Indices:
        return self.dataset.shown_index

    @cached_property
    def partition(self) -> Partition:
        return np.concatenate([run.partition for run in self.runs])

    @cached_property
    def kept(self) -> Flags:
        return np.concatenate([run.kept for run in self.runs])

    @cached_property
    def _starts(self) -> Indices:
        return np.cumsum([0, *map(len, self.runs)])

    def place_of(self, row: int) -> int:
        """Where the row with this number is, or the next one if it was not sampled."""
        return min(int(np.searchsorted(self.index, row - 1)), len(self) - 1)

    def values(self, name: str, rows: Rows) -> Values:
        """One column of some rows, missing wherever it is sealed."""
        values = rows.block.values[name]
        return rows.sealed(values, test_open=False) if name in self.sealed else values

    def column(self, name: str) -> Values:
        return join_values([self.values(name, run) for run in self.runs])

    def row(self, place: int, names: Iterable[str]) -> Block:
        run = int(np.searchsorted(self._starts, place, "right")) - 1
        at = slice(place - self._starts[run], place - self._starts[run] + 1)
        rows = self.runs[run]
        block = Block(rows.block.index[at], {name: rows.block.values[name][at] for name in names})
        one = Rows(
            block=block, partition=rows.partition[at], kept=rows.kept[at], marks=rows.marks[at]
        )
        return Block(block.index, {name: self.values(name, one) for name in block.values})


def sort_order(values: Values, descending: bool) -> Indices:
    """Stable, with missing and sealed values last either way."""
    if isinstance(values, Labels):
        in_order = in_level_order(values.levels)
        ranks = values.positions({level: rank for rank, level in enumerate(in_order)})
        values = np.where(ranks < 0, np.nan, ranks)
    return np.argsort(-values if descending else values, kind="stable")


def find_rows(table: ShownRows, text: str) -> dict[str, Flags]:
    """By column, the rows that hold `text`: part of a word in any case, or a number or date.

    A condition such as `CC > 5000` finds the rows where it is true, under its first column.
    """
    columns = table.dataset.columns
    found: dict[str, Flags] = {}
    with suppress(FitbenchError):
        node = parse_expression(text, columns)
        if node.names and isinstance(check(node, columns), Truth):
            block = Block(table.index, {name: table.column(name) for name in node.names})
            dataset = table.dataset
            learned = learn_transforms(dataset, [node], dataset.partition == TRAIN)
            rows = as_numbers(evaluate(node, block, learned).value, node) == 1
            return {node.names[0]: rows} if rows.any() else {}
    for column in columns.values():
        checkpoint()
        with suppress(FitbenchError):
            cell = text.casefold() if column.storage == "label" else parse_cell(text, column)
            values = table.column(column.name)
            if isinstance(values, Labels):
                hits = {level: 1 for level in values.levels if str(cell) in level.casefold()}
                rows = values.positions(hits) == 1
            else:
                rows = values == cell
            if text == "NA":
                rows = is_missing(values)
                if column.name in table.sealed:  # its test rows are hidden, not missing
                    rows = rows & (table.partition != TEST)
            if rows.any():
                found[column.name] = rows
    return found
