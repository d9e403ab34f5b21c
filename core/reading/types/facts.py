"""All that is known about one column when its type is settled."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from shlex import quote

from ...settings import ColumnType, Reading
from ...table import Column
from .decisions import Decision, Decisions
from .summary import CellSummary, Seen


@dataclass(frozen=True)
class Habits:
    """What one table's columns say about a column that could be read in two ways."""

    separator: str
    decimals: Collection[str]
    day_first: Collection[bool]


@dataclass(frozen=True)
class InTable:
    """A column's part in one of the stacked tables."""

    cells: CellSummary
    habits: Habits
    is_percentage: bool | None  # a workbook shows its 0.12 as 12%; None if it does not tell


@dataclass(frozen=True, kw_only=True)
class ColumnFacts:
    name: str
    cells: CellSummary
    tables: Sequence[InTable]
    reading: Reading
    given: ColumnType | None  # by the user
    model: Column | None  # that the file is to be scored with
    category: Sequence[str] | None  # if the format calls it one: its order, where it has one
    is_id: bool  # by its header, and by having no repeats
    where: Callable[[int], str]
    decisions: Decisions

    @property
    def imposed(self) -> bool:
        return self.given is not None or self.model is not None

    def option(self, kind: str) -> str:
        return f"--type {quote(self.name)}={kind}"

    def has(self, seen: Seen) -> str:
        """The start of a message about a cell."""
        return f"{self.name} has {self.cite(seen)}"

    def cite(self, seen: Seen) -> str:
        return f'"{seen.text}" on {self.where(seen.row)}'

    def note(self, kind: Decision, detail: str = "", row: int | None = None) -> None:
        self.decisions.add(kind, self.name, detail, row)

    def note_missing(self, seen: Seen, kind: Decision | None = None) -> None:
        """For cells that have no place in the column's type."""
        more = f" and {seen.cells - 1:,} more" if seen.cells > 1 else ""
        # A cell such as <5 tells of its value, which might be a sealed response.
        cell = "a cell" if any(map(str.isdigit, seen.text)) else f'"{seen.text}"'
        detail = f"{cell} ({self.name}, row {seen.row + 1:,}{more})"
        self.note(
            kind or (Decision.UNREADABLE if self.imposed else Decision.STRAY), detail, seen.row
        )

    def quietly(self) -> ColumnFacts:
        return replace(self, decisions=Decisions())
