"""Parsed cells that do not fit in memory, set aside on disk so that they are parsed only once."""

from __future__ import annotations

import pickle
from collections.abc import Mapping
from functools import cached_property

from ...limits import scratch_budget
from ...table import Values
from .store import Span, Spool

Kept = Mapping[int, Values | Span]  # columns by place, in memory or on disk


class Spill:
    def __init__(self) -> None:
        self._spool = Spool("parsed cells")

    @cached_property
    def _room(self) -> int:
        """Found on first use, since a table that is held never looks at the disk."""
        return scratch_budget()

    def keep(self, cells: Kept) -> Kept:
        """The same cells, or none once there is no room: those are then parsed again."""
        spans = {}
        try:
            for place, values in cells.items():
                if self._spool.size < self._room:
                    spans[place] = self._spool.append(pickle.dumps(values, pickle.HIGHEST_PROTOCOL))
        except OSError:
            self._room = 0
        return spans


def fetch(kept: Values | Span) -> Values:
    values: Values = kept.unpickle() if isinstance(kept, Span) else kept
    return values
