"""The order in which the data browser lists its rows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...core.errors import FitbenchError
from ...core.rows.browse import ShownRows, find_rows, sort_order
from ...core.table import Indices, Values


@dataclass(frozen=True, eq=False)
class RowOrder:
    """A row has a place in the table and a position on the screen. Unsorted, they are the same."""

    count: int
    places: Indices | None = None
    positions: Indices | None = None

    @staticmethod
    def by(values: Values, descending: bool) -> RowOrder:
        places = sort_order(values, descending)
        positions = np.empty_like(places)
        positions[places] = np.arange(len(places))
        return RowOrder(len(places), places, positions)

    def place(self, position: int) -> int:
        position = max(min(position, self.count - 1), 0)
        return position if self.places is None else int(self.places[position])

    def position(self, place: int) -> int:
        return place if self.positions is None else int(self.positions[place])

    def next_holding(self, table: ShownRows, text: str, after: int) -> tuple[int, str]:
        """The place and the column of the next match, going round."""
        if not (hits := find_rows(table, text)):
            raise FitbenchError(f"No cell holds {text}.")
        anywhere = np.logical_or.reduce(list(hits.values()))
        positions = np.flatnonzero(anywhere if self.places is None else anywhere[self.places])
        following = np.searchsorted(positions, self.position(after), "right") % len(positions)
        place = self.place(int(positions[following]))
        return place, next(name for name, rows in hits.items() if rows[place])
