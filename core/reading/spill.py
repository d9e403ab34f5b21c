"""Parsed cells that do not fit in memory, set aside on disk so that later passes need not parse them again."""

from __future__ import annotations

import pickle
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ..table import Values
from .store import Span, Spool


@dataclass(frozen=True, eq=False)
class _Spilled(Mapping[int, Values]):
    spans: dict[int, Span]

    def __getitem__(self, place: int) -> Values:
        values: Values = pickle.loads(
            self.spans[place].read()
        )  # written by this process, in a file with no name
        return values

    def __iter__(self) -> Iterator[int]:
        return iter(self.spans)

    def __len__(self) -> int:
        return len(self.spans)


class Spill:
    def __init__(self, room: int) -> None:
        self.room = room
        self._spool: Spool | None = None

    def keep(self, cells: Mapping[int, Values]) -> Mapping[int, Values]:
        """The same cells, or none once there is no room: those are then parsed again."""
        spans = {}
        try:
            for place, values in cells.items() if self.room > 0 else ():
                spool = self._spool = self._spool or Spool()
                start = spool.size
                spool.append(pickle.dumps(values, pickle.HIGHEST_PROTOCOL))
                spans[place] = Span(spool, start, spool.size)
                self.room -= spool.size - start
        except OSError:
            self.room = 0
        return _Spilled(spans)
