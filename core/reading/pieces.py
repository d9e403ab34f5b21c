"""The pieces of a source. A held piece is a streamed one that has been loaded once."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from ..settings import Reading
from ..table import Block, Labels, Values
from .bytes.spill import Kept, fetch
from .raw import RawChunk
from .types.converter import Converter


@dataclass(frozen=True, kw_only=True)
class Run:
    """A parsed chunk, placed in the stacked table."""

    chunk: RawChunk
    table: int
    start: int
    sizes: list[int]  # its rows in each file that it touches
    harmless: bool  # no cell would run in a spreadsheet
    kept: Kept  # whichever columns found room

    def cells(self, places: Collection[int], as_text: Collection[int] = ()) -> dict[int, Values]:
        """Parses only what is not already there in the form that is needed."""
        cells = {place: fetch(self.kept[place]) for place in places if place in self.kept}
        lacking = [
            place
            for place in places
            if place not in cells or (place in as_text and not isinstance(cells[place], Labels))
        ]
        return cells | (self.chunk.read(lacking, as_text) if lacking else {})


@dataclass(frozen=True, eq=False, kw_only=True)
class StreamedPiece:
    run: Run
    places: Mapping[str, int]  # of the columns that its table has
    converters: Mapping[str, Converter]  # for every column, in order
    reading: Reading

    @property
    def size(self) -> int:
        return sum(self.run.sizes)

    def load(self, names: Collection[str]) -> Block:
        run = self.run
        places = {name: self.places[name] for name in names if name in self.places}
        as_text = {
            place
            for name, place in places.items()
            if self.converters[name].needs_text(run.table, run.chunk.decimal)
        }
        cells = run.cells(places.values(), as_text)
        gaps = Labels(np.full(self.size, -1, np.int32), [])
        values = {
            name: self.converters[name].apply(
                cells[places[name]] if name in places else gaps, run.table, self.reading
            )
            for name in names
        }
        return Block(np.arange(run.start, run.start + self.size), values)

    def records(self) -> list[bytes]:
        places = [self.places.get(name) for name in self.converters]
        return self.run.chunk.records(places, self.run.harmless)


@dataclass(frozen=True, eq=False)
class HeldPiece:
    origin: StreamedPiece
    values: Mapping[str, Values]

    @property
    def size(self) -> int:
        return self.origin.size

    def load(self, names: Collection[str]) -> Block:
        index = np.arange(self.origin.run.start, self.origin.run.start + self.size)
        return Block(index, {name: self.values[name] for name in names})

    def records(self) -> list[bytes]:
        return self.origin.records()
