from dataclasses import dataclass

import numpy as np
import pytest

from fitbench.core.reading import open_source, raw
from fitbench.core.settings import Reading
from fitbench.core.table import Labels, Source, find_column, join_blocks


@dataclass
class Opened:
    """A source as plain lists, with None for missing."""

    source: Source

    @property
    def cells(self):
        names = [column.name for column in self.source.columns]
        block = join_blocks([piece.load(names) for piece in self.source.pieces])
        assert block.index.tolist() == list(range(self.source.rows))
        return {name: _plain(values) for name, values in block.values.items()}

    @property
    def types(self):
        return {column.name: column.type for column in self.source.columns}

    @property
    def notes(self):
        return "\n".join(note.message for note in self.source.notes)

    @property
    def records(self):
        return [record.decode() for piece in self.source.pieces for record in piece.records()]

    def column(self, name):
        return find_column(self.source.columns, name)


def _plain(values):
    if isinstance(values, Labels):
        assert values.codes.dtype == np.int32
        return [values.levels[code] if code >= 0 else None for code in values.codes]
    assert values.dtype == np.float64 and values.flags.contiguous
    return [None if np.isnan(value) else value for value in values.tolist()]


@pytest.fixture
def opened():
    return Opened


@pytest.fixture
def write(tmp_path):
    def write(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(write):
    """Opens texts or paths both held and streamed, and checks that the two agree."""

    def read(*contents, like=(), **options):
        files = [
            write(c, f"data{n}.csv") if isinstance(c, str | bytes) else c
            for n, c in enumerate(contents)
        ]
        held, streamed = (
            Opened(open_source(files, Reading(**options), like=like, hold=h)) for h in (True, False)
        )
        assert held.source.held and not streamed.source.held
        assert (
            held.source.columns == streamed.source.columns
            and held.source.notes == streamed.source.notes
        )
        assert [piece.size for piece in held.source.pieces] == [
            piece.size for piece in streamed.source.pieces
        ]
        assert held.cells == streamed.cells
        return held

    return read


@pytest.fixture
def column_of(read):
    """A file of these cells under `x`, beside a column that says nothing about the decimal mark."""

    def column_of(cells, separator="\t", **options):
        rows = "".join(f"{cell}{separator}{row % 3}\n" for row, cell in enumerate(cells))
        return read(f"x{separator}other\n{rows}", separator=separator, **options)

    return column_of


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(raw, "PIECE_ROWS", 40)
