"""The row and the column that all panes are on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from ...core.rows.browse import ShownRows

Choice = TypeVar("Choice")


@dataclass
class Cursor:
    place: int  # of the row, among those shown
    column: str

    def keep_within(self, table: ShownRows) -> None:
        self.place = max(min(self.place, len(table) - 1), 0)
        if self.column not in table.dataset.columns:
            self.column = next(iter(table.dataset.columns))


def after(present: Choice, choices: Sequence[Choice]) -> Choice:
    """The next, going round."""
    return choices[(choices.index(present) + 1) % len(choices) if present in choices else 0]
