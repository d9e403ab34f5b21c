"""The first pass over every chunk: counts its rows, gathers evidence, and keeps its cells while they fit."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..jobs import each
from ..limits import memory_budget, scratch_budget
from ..settings import Reading
from ..table import Labels, Values
from .chunks import Chunk, Look, Table
from .evidence import Evidence, gather
from .names import Names, is_id_like
from .spill import Spill

ID_ROWS = 1_000_000  # an id has no repeats in this many first rows of a file, nor within any piece
_PROGRAM_BYTES = 130 << 20
_SHARE_FOR_TABLE = 0.4  # fitting needs the rest
_BYTES_A_STRING = 80


@dataclass
class Run:
    """A chunk, placed in the stacked table."""

    chunk: Chunk
    file: int
    start: int
    size: int
    harmless: bool  # no cell would run in a spreadsheet
    cells: Mapping[
        int, Values
    ]  # in memory if the table is being held; otherwise on disk, or lacking


@dataclass
class FileSurvey:
    evidence: dict[int, Evidence] = field(default_factory=lambda: defaultdict(Evidence))
    unique: set[int] = field(default_factory=set)  # among the columns that might be ids
    skipped: dict[str, tuple[int, int]] = field(
        default_factory=dict
    )  # by kind: how many lines, and the first
    rows: int = 0


@dataclass
class Survey:
    files: list[FileSurvey]
    runs: list[Run]
    held: bool

    def where(self, row: int) -> str:
        run = next(run for run in self.runs if row < run.start + run.size)
        return run.chunk.where(row - run.start)


_Task = tuple[int, Chunk, Collection[int]]
_Found = tuple[Look, dict[int, Evidence], dict[int, NDArray[np.uint64]]]


def survey(tables: Sequence[Table], names: Names, reading: Reading, hold: bool | None) -> Survey:
    room = (memory_budget() - _PROGRAM_BYTES) * _SHARE_FOR_TABLE if hold is None else np.inf
    room = max(room, 1 << 20)
    held = hold is not False and 8 * sum(table.rows for table in tables) * len(names.order) <= room
    ids = [
        {place for name, place in own.items() if name in names.blank or is_id_like(name)}
        for own in names.places
    ]
    found = Survey([FileSurvey(unique=set(places)) for places in ids], [], held)
    tasks = [
        (file, chunk, ids[file]) for file, table in enumerate(tables) for chunk in table.chunks
    ]
    hashes: dict[int, list[NDArray[np.uint64]]] = defaultdict(list)
    start = 0
    spill = cache(
        lambda: Spill(scratch_budget() if hold is None else 0)
    )  # a held table never looks at the disk
    work = partial(_look, reading, hold is not False)
    results = each(work, tasks, "Reading", algebra=False)
    for (file, chunk, _), (look, evidence, distinct) in zip(tasks, results, strict=True):
        own = found.files[file]
        if (
            look.without_totals and "subtotal" in own.skipped
        ):  # their groups began in earlier chunks
            look, evidence, distinct = work((file, look.without_totals, ids[file]))
        _merge(own, look, evidence, start)
        own.unique &= distinct.keys()
        for place in own.unique if own.rows - look.size < ID_ROWS else ():
            hashes[place].append(distinct[place])
        if chunk is tables[file].chunks[-1]:
            own.unique = {
                place for place in own.unique if _all_differ(np.concatenate(hashes.pop(place)))
            }
            hashes.clear()
        harmless = not any("would run" in column.traits for column in evidence.values())
        if look.size:
            cells = look.cells if found.held else spill().keep(look.cells)
            found.runs.append(Run(look.chunk, file, start, look.size, harmless, cells))
        start, room = start + look.size, room - sum(map(_bytes, look.cells.values()))
        if room < 0 and found.held:  # text took more room than its columns' number suggested
            found.held = False
            for run in found.runs:
                run.cells = spill().keep(run.cells)
    return found


def _merge(own: FileSurvey, look: Look, evidence: dict[int, Evidence], start: int) -> None:
    own.rows += look.size
    for place, column in evidence.items():
        own.evidence[place].add(column, start)
    for kind, lines in look.skipped.items():
        count, first = own.skipped.get(kind) or (0, look.chunk.first_line + lines[0])
        own.skipped[kind] = (count + len(lines), first)


def _look(reading: Reading, keep: bool, task: _Task) -> _Found:
    _, chunk, ids = task
    look = chunk.first_look()
    cells, evidence = {}, {}
    for place, column in look.cells.items():
        cells[place], evidence[place] = gather(column, chunk.decimal, reading)
    for place, marks in look.marks.items():
        evidence[place].add(gather(marks, chunk.decimal, reading)[1])
    hashes = {place: _hashes(cells[place]) for place in ids}
    distinct = {place: found for place, found in hashes.items() if found is not None}
    return replace(look, cells=cells if keep else {}, marks={}), evidence, distinct


def _hashes(cells: Values) -> NDArray[np.uint64] | None:
    """One number for each filled cell, or None if any two are the same."""
    if not isinstance(cells, Labels):
        bits = cells[~np.isnan(cells)].view(np.uint64)
        return bits if _all_differ(bits.copy()) else None
    if len(cells.levels) < np.count_nonzero(cells.codes >= 0):
        return None
    return pd.util.hash_array(np.array(cells.levels, dtype=object), categorize=False)


def _all_differ(hashes: NDArray[np.uint64]) -> bool:
    hashes.sort()
    return not (hashes[1:] == hashes[:-1]).any()


def _bytes(cells: Values) -> int:
    if isinstance(cells, Labels):
        return 8 * len(cells) + _BYTES_A_STRING * len(cells.levels) + sum(map(len, cells.levels))
    return cells.nbytes
