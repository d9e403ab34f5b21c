"""Settles every column of the stacked table from the summaries of the first pass."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from ..jobs import checkpoint, each
from ..settings import Reading
from ..table import Column, Labels
from .first_pass import FirstPass, TableSummary
from .names import Names
from .pieces import StreamedPiece
from .raw import RawTable
from .types.converter import Converter
from .types.date_columns import orders_shown, settle_dates
from .types.decimals import marks_shown, may_be_choices
from .types.decisions import Decision, Decisions
from .types.facts import ColumnFacts, Habits, InTable
from .types.label_columns import label_converter, needs_counting, settle_labels
from .types.number_columns import settle_numbers
from .types.storage import apparent_storage, storage_of
from .types.summary import CellSummary, level_counts, more_levels
from .types.traits import EITHER, TEXT, Trait

LevelCounts = dict[str, Counter[str] | None]


@dataclass(frozen=True, kw_only=True)
class Stack:
    """Raw tables after the first pass, with all else that their types depend on."""

    tables: Sequence[RawTable]
    names: Names
    found: FirstPass
    reading: Reading
    like: Sequence[Column]
    decisions: Decisions = field(default_factory=Decisions)

    def settle(self) -> tuple[tuple[Column, ...], dict[str, Converter]]:
        columns = list(self._facts())
        settled = {}
        labels = {}
        for facts in columns:
            checkpoint()
            storage = storage_of(facts)
            must_be_binary = facts.given == "binary" and not facts.model
            if storage != "label":
                settle = settle_dates if storage == "date" else settle_numbers
                settled[facts.name] = settle(facts.quietly() if must_be_binary else facts)
            if storage == "label" or (must_be_binary and not settled[facts.name][0].levels):
                labels[facts.name] = (facts, label_converter(facts))
        unseen = {name: found[1] for name, found in labels.items() if needs_counting(*found)}
        counts = self._level_counts(unseen)
        for name, (facts, converter) in labels.items():
            settled[name] = settle_labels(facts, converter, counts.get(name, facts.cells.levels))
        typed = tuple(self._with_problem(settled[facts.name][0]) for facts in columns)
        return typed, {facts.name: settled[facts.name][1] for facts in columns}

    def pieces(self, converters: Mapping[str, Converter]) -> list[StreamedPiece]:
        piece = partial(StreamedPiece, converters=converters, reading=self.reading)
        return [piece(run=run, places=self.names.places[run.table]) for run in self.found.runs]

    def _places(self, name: str) -> dict[int, int]:
        """The column's place in each table that has it."""
        return {table: own[name] for table, own in enumerate(self.names.places) if name in own}

    def _facts(self) -> Iterator[ColumnFacts]:
        names = self.names
        summaries = self.found.tables
        habits = list(map(_habits, self.tables, summaries))
        given = dict(self.reading.types)
        models = {column.name: column for column in self.like}
        for name in names.order:
            places = self._places(name)
            parts = []
            cells = CellSummary()
            for number, table in enumerate(self.tables):
                place = places.get(number, -1)
                own = summaries[number].cells.get(place) or CellSummary()
                is_percentage = None if table.percentages is None else place in table.percentages
                parts.append(InTable(own, habits[number], is_percentage))
                cells.add(own)
                for file in table.files if place < 0 and summaries[number].rows.total() else ():
                    self.decisions.add(Decision.ABSENT, name, file)
            is_blank = name in names.blank
            is_spare = is_blank and name not in models and len(names.blank) < len(names.order)
            if is_spare and not cells.traits:
                self.decisions.add(Decision.EMPTY, name, f"column {min(places.values()) + 1}")
                continue
            is_row_names = is_blank and set(places.values()) == {0}
            is_unique = all(place in summaries[table].ids for table, place in places.items())
            is_id = _is_id(cells, is_unique, is_row_names)
            if is_blank:
                is_index = is_row_names and is_id and name not in given
                self.decisions.add(Decision.ROW_NAMES if is_index else Decision.BLANK_NAME, name)
            orders = [self.tables[table].categories.get(place) for table, place in places.items()]
            declared = [level for order in orders for level in order or ()]
            yield ColumnFacts(
                name=name,
                cells=cells,
                tables=parts,
                reading=self.reading,
                given=given.get(name),
                model=models.get(name),
                category=declared if any(order is not None for order in orders) else None,
                is_id=is_id,
                where=self.found.where,
                decisions=self.decisions,
            )
        for name in names.repeated:
            self.decisions.add(Decision.SAME_NAME, name)
        for name in names.respelled:
            self.decisions.add(Decision.NAME_CASE, name)

    def _with_problem(self, column: Column) -> Column:
        places = self._places(column.name).items()
        problem = max(self.tables[table].problems.get(place, "") for table, place in places)
        return replace(column, problem=problem) if problem else column

    def _level_counts(self, converters: Mapping[str, Converter]) -> LevelCounts:
        totals: LevelCounts = {name: Counter() for name in converters}
        pieces = self.pieces(converters) if converters else []
        for counts in each(_levels_in, pieces, "Counting levels", algebra=False):
            totals = {name: more_levels(totals[name], counts[name]) for name in totals}
        return totals


def _levels_in(piece: StreamedPiece) -> LevelCounts:
    values = piece.load(piece.converters).values
    return {name: level_counts(x) for name, x in values.items() if isinstance(x, Labels)}


def _habits(table: RawTable, summary: TableSummary) -> Habits:
    decimals = set()
    orders = set()
    for cells in summary.cells.values():
        storage = apparent_storage(cells)
        if storage == "number" and len(marks_shown(cells)) == 1 and not may_be_choices(cells):
            decimals.update(marks_shown(cells))
        elif storage == "date":
            orders.update(orders_shown(cells))
    return Habits(table.separator, decimals, orders)


def _is_id(cells: CellSummary, is_unique: bool, is_row_names: bool) -> bool:
    """Measurements are no ids, even under the header NO. R names repeated rows 3, 3.1 and 3.2."""
    fractions = 0 if is_row_names else cells.count(Trait.FRACTION, *EITHER.values())
    measured = cells.count(Trait.DATE, Trait.CLOCK) + fractions
    is_names = is_unique or (is_row_names and not cells.count(*TEXT))
    return is_names and cells.count(Trait.NUMBER, Trait.DATE, *TEXT) > 2 * measured
