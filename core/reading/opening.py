"""From files or a data frame to a source: parse all chunks, settle all columns, hold or stream."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd

from ..errors import FitbenchError, Remedy, unknown_column
from ..jobs import each
from ..notes import Note, counted, listed
from ..settings import ColumnType, Reading
from ..table import Column, Part, Piece, Source
from .columns import Stack
from .first_pass import FirstPass, first_pass
from .formats.detection import open_table
from .formats.frames import frame_table
from .names import Names, match_names
from .pieces import HeldPiece, StreamedPiece
from .raw import RawTable
from .text.chunk import TextChunk
from .text.delimited import joined
from .text.plan import Plan
from .totals import PossibleTotal, find_totals
from .types.traits import Trait

AS_FOUND = Reading()


def open_source(
    files: Sequence[str | Path],
    reading: Reading = AS_FOUND,
    *,
    like: Sequence[Column] = (),
    hold: bool | None = None,
) -> Source:
    """The files, stacked; "-" is standard input.

    Columns named in `like`, a saved model's, are read as they were in training.
    With `hold` as None, the table is held if it fits comfortably in memory, and otherwise streamed.
    """
    source = _source(_open(files, reading), reading, like, hold)
    paths = ("-" if file == "-" else str(Path(file).absolute()) for file in files)
    return replace(source, files=tuple(paths))


def from_frame(
    frame: pd.DataFrame, reading: Reading = AS_FOUND, *, like: Sequence[Column] = ()
) -> Source:
    """Every row of the frame, typed by the same rules as a file. Its index is not a column."""
    return _source([frame_table(frame, "the data frame")], reading, like, hold=True)


def first_rows(files: Sequence[str | Path], reading: Reading, count: int) -> Source:
    """About `count` rows from the top of the first file, typed by those rows alone."""
    (table,) = _open(files[:1], reading, max(count, 1))
    names = match_names([table], reading.literal).order
    types = tuple(pair for pair in reading.types if pair[0] in names and pair[1] != "binary")
    skipped = tuple(row for row in reading.skip_rows if row <= min(count, table.rows // 2))
    return _source([table], replace(reading, types=types, skip_rows=skipped), (), hold=True)


def possible_totals(files: Sequence[str | Path], reading: Reading) -> list[PossibleTotal]:
    """The rows that might be totals, each with its verdict, counted before any is left out."""
    tables = list(joined(_open(files, reading)))
    found = first_pass(tables, match_names(tables, reading.literal), reading, hold=False)
    return [
        replace(one, is_apart=found.line(one.row) > found.line(one.row - 1) + 1)
        if one.at_end and one.row
        else one
        for one in _totals(tables, found, reading, ())
    ]


def _open(
    files: Sequence[str | Path], reading: Reading, most_rows: int | None = None
) -> list[RawTable]:
    if not files:
        raise FitbenchError("There is no file to read.", "Name one.")
    plans: list[Plan] = []
    return [open_table(file, reading, most_rows, plans) for file in files]


def _source(
    files: Sequence[RawTable], reading: Reading, like: Sequence[Column], hold: bool | None
) -> Source:
    tables = list(joined(files))
    names = match_names(tables, reading.literal, [column.name for column in like])
    reading = _with_checked_types(reading, names)
    found = first_pass(tables, names, reading, hold)
    possible = _totals(tables, found, reading, like)
    notes = [*_file_notes(files), *_notes_on_rows(possible, reading.skip_rows, found)]
    left_out = [one.row for one in possible if one.is_total]
    left_out += [row - 1 for row in reading.skip_rows]
    if left_out:
        tables = _without(left_out, tables, found)
        del found  # its cells make room for the new ones
        found = first_pass(tables, names, reading, hold)
    parts = tuple(
        Part(name, own.rows[file])
        for table, own in zip(tables, found.tables, strict=True)
        for file, name in enumerate(table.files)
    )
    if not found.runs:
        message = f"There are no rows of data in {listed(part.name for part in parts)}."
        raise FitbenchError(message, "Open a table with some.")
    stack = Stack(tables=tables, names=names, found=found, reading=reading, like=like)
    columns, converters = stack.settle()
    streamed = stack.pieces(converters)
    found.runs.clear()  # so that each piece's untyped cells can go as soon as it is typed
    pieces: Sequence[Piece] = _held(streamed) if found.held else streamed
    own = set(map(str.strip, tables[0].headers))
    return Source(
        columns=columns,
        parts=parts,
        pieces=tuple(pieces),
        held=found.held,
        notes=(*notes, *_notes_on_lines(found, parts), *stack.decisions.notes()),
        headers={name: typed for name, typed in names.respelled.items() if name not in own},
    )


def _with_checked_types(reading: Reading, names: Names) -> Reading:
    known = {typed: name for name, typed in names.respelled.items() if typed not in names.order}
    types = tuple((known.get(name, name), kind) for name, kind in reading.types)
    for name, kind in types:
        if name not in names.order:
            raise unknown_column(name, names.order)
        if kind not in get_args(ColumnType):
            hint = f"The types are {listed(get_args(ColumnType), 6)}."
            raise FitbenchError(f"There is no type called {kind}.", hint)
    return replace(reading, types=types)


def _totals(
    tables: Sequence[RawTable], found: FirstPass, reading: Reading, like: Sequence[Column]
) -> list[PossibleTotal]:
    levels = tuple(level for column in like for level in column.levels)
    reading = replace(reading, not_missing=reading.not_missing + levels)
    possible = []
    for number, own in enumerate(found.tables):
        if own.may_hold_totals:
            runs = [run for run in found.runs if run.table == number]
            numeric = [place for place, cells in own.cells.items() if cells.count(Trait.NUMBER)]
            width = len(tables[number].headers)
            own_totals = find_totals(runs, width, numeric, reading, scoring=bool(like))
            earlier = sum(len(table.files) for table in tables[:number])
            possible += [replace(one, file=earlier + one.file) for one in own_totals]
    return possible


def _without(
    left_out: Sequence[int], tables: Sequence[RawTable], found: FirstPass
) -> list[RawTable]:
    rows = np.unique(left_out)
    count = sum(own.rows.total() for own in found.tables)
    if not 0 <= rows[0] <= rows[-1] < count:
        raise FitbenchError(f"The rows run from 1 to {count:,}.", "Check --skip-row.")
    chunks = defaultdict(list)
    for run in found.runs:
        chunk = run.chunk
        own = rows[(rows >= run.start) & (rows < run.start + sum(run.sizes))] - run.start
        if isinstance(chunk, TextChunk):
            chunk = replace(chunk, left_out=tuple(own.tolist()))
        elif len(own):
            raise FitbenchError("--skip-row is for text files and workbooks.", "Use --where.")
        chunks[run.table].append(chunk)
    return [replace(table, chunks=chunks[number]) for number, table in enumerate(tables)]


def _held(pieces: list[StreamedPiece]) -> list[HeldPiece]:
    held = []
    for place, piece in enumerate(each(_typed, pieces, "Typing columns", algebra=False)):
        held.append(piece)
        pieces[place] = piece.origin
    return held


def _typed(piece: StreamedPiece) -> HeldPiece:
    origin = replace(piece, run=replace(piece.run, kept={}))
    return HeldPiece(origin, piece.load(piece.converters).values)


def _file_notes(files: Sequence[RawTable]) -> Iterator[Note]:
    """What was decided for several files is said once."""
    names = defaultdict(list)
    for table in files:
        for note in table.notes:
            names[note].append(table.files[0])
    for note, which in names.items():
        is_for_all = len(which) == len(files)
        yield note if is_for_all else replace(note, message=f"{listed(which, 3)}: {note.message}")


def _notes_on_lines(found: FirstPass, parts: Sequence[Part]) -> Iterator[Note]:
    for own in found.tables:
        for kind, (count, where) in own.skipped.items():
            yield Note("reading", f"Skipped {counted(count, kind)}, from {where}.", 0.3)
    if empty := [part.name for part in parts if not part.rows]:
        yield Note("reading", f"There are no rows in {listed(empty, 3)}.", 0.3)


def _notes_on_rows(
    possible: Sequence[PossibleTotal], skipped: Sequence[int], found: FirstPass
) -> Iterator[Note]:
    if skipped:
        rows = listed(f"row {row:,}" for row in skipped)
        yield Note("reading", f"Left out the file's {rows}, as --skip-row asks.", 0.3)
    doubts = [one for one in possible if one.is_doubtful and one.row + 1 not in skipped]
    if totals := [one for one in possible if one.is_total]:
        first = totals[0]
        label = f' ("{first.label}")' if first.label else ""
        message = (
            f"Left out {counted(len(totals), 'row')} of totals, from {found.where(first.row)}"
            f"{label}; --keep-totals overrules."
        )
        remedy = Remedy("Keep the totals as rows", ("--keep-totals",))
        yield Note("totals", message, 0.3, row=first.row + 1, remedy=remedy)
    for doubt in doubts[:1]:
        message = (
            f'Kept "{doubt.label}" on {found.where(doubt.row)} as a row, since its numbers do not '
            "add up; --drop-last-total overrules."
        )
        remedy = Remedy(f"Leave out {doubt.label}", ("--drop-last-total",))
        yield Note("kept total", message, 0.35, remedy=remedy)
