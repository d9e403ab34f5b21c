"""The pieces of a source. A held piece is a streamed one that has been loaded once."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from ..settings import Reading
from ..table import Block, Labels, Values
from .chunks import Chunk
from .rules import Rule


@dataclass(frozen=True, eq=False)
class StreamedPiece:
    chunk: Chunk
    file: int
    start: int
    size: int
    harmless: bool
    places: Mapping[str, int]  # of the columns that its file has
    rules: Mapping[str, Rule]  # for every column, in order
    reading: Reading
    parsed: Mapping[int, Values]  # whichever columns the survey kept

    def load(self, names: Collection[str]) -> Block:
        """Parses only what is not already there in the form that the rules need."""
        places = {name: self.places[name] for name in names if name in self.places}
        as_text = {
            p
            for name, p in places.items()
            if self.rules[name].needs_text(self.file, self.chunk.decimal)
        }
        cells = {
            place: found
            for place in places.values()
            if (found := self.parsed.get(place)) is not None
        }
        lacking = [
            p
            for p in places.values()
            if p not in cells or (p in as_text and not isinstance(cells[p], Labels))
        ]
        cells |= self.chunk.read(lacking, as_text) if lacking else {}
        values = {
            name: self.rules[name].apply(
                cells[places[name]] if name in places else self._gaps(), self.file, self.reading
            )
            for name in names
        }
        return Block(np.arange(self.start, self.start + self.size), values)

    def records(self) -> list[bytes]:
        return self.chunk.records([self.places.get(name) for name in self.rules], self.harmless)

    def _gaps(self) -> Labels:
        return Labels(np.full(self.size, -1, np.int32), [])


@dataclass(frozen=True, eq=False)
class HeldPiece:
    origin: StreamedPiece
    values: Mapping[str, Values]

    @property
    def size(self) -> int:
        return self.origin.size

    def load(self, names: Collection[str]) -> Block:
        start = self.origin.start
        return Block(
            np.arange(start, start + self.size), {name: self.values[name] for name in names}
        )

    def records(self) -> list[bytes]:
        return self.origin.records()
