"""The first pass: parses every chunk, summarises its cells, and keeps them while they fit."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..jobs import each
from ..limits import memory_budget
from ..settings import Reading
from ..table import Labels, Values, is_missing
from .bytes.spill import Spill
from .names import Names, is_id_like
from .pieces import Run
from .raw import Parsed, RawChunk, RawTable
from .totals import may_hold_totals
from .types.summary import CellSummary, summarise
from .types.traits import Trait

ID_ROWS = 1_000_000  # an id has no repeats within a file in this many rows, nor within any piece
_PROGRAM_BYTES = 130 << 20
_SHARE_FOR_TABLE = 0.4  # fitting needs the rest
_BYTES_A_STRING = 80
Hashes = NDArray[np.uint64]


@dataclass(kw_only=True)
class TableSummary:
    cells: dict[int, CellSummary] = field(default_factory=lambda: defaultdict(CellSummary))
    rows: Counter[int] = field(default_factory=Counter)  # by file
    # For each column that might be an id and has no repeats so far, its first cells.
    ids: dict[int, list[Hashes]]
    skipped: dict[str, tuple[int, str]] = field(default_factory=dict)
    may_hold_totals: bool = False


@dataclass
class FirstPass:
    tables: list[TableSummary]
    runs: list[Run]
    held: bool

    def where(self, row: int) -> str:
        run = next(run for run in self.runs if row < run.start + sum(run.sizes))
        return run.chunk.where(row - run.start)

    def line(self, row: int) -> int:
        return int(self.where(row).split()[1])


@dataclass(frozen=True, kw_only=True)
class _ChunkTask:
    table: int
    chunk: RawChunk
    ids: Collection[int]
    undecided: Collection[int]


@dataclass(frozen=True, kw_only=True)
class _ChunkResult:
    parsed: Parsed
    cells: dict[int, CellSummary]
    ids: dict[int, Hashes]  # of the columns that have no repeats
    may_hold_totals: bool


def first_pass(
    tables: Sequence[RawTable], names: Names, reading: Reading, hold: bool | None
) -> FirstPass:
    room = np.inf if hold else max((memory_budget() - _PROGRAM_BYTES) * _SHARE_FOR_TABLE, 1 << 20)
    least = 8 * sum(table.rows for table in tables) * len(names.order)
    found = FirstPass([], [], held=hold is not False and least <= room)
    tasks = []
    for number, (table, places) in enumerate(zip(tables, names.places, strict=True)):
        ids = [place for name, place in places.items() if name in names.blank or is_id_like(name)]
        found.tables.append(TableSummary(ids={place: [] for place in ids}))
        task = partial(_ChunkTask, table=number, ids=ids, undecided=table.undecided)
        tasks += [task(chunk=chunk) for chunk in table.chunks]
    spill = Spill()
    start = 0
    results = each(partial(_parse, reading, hold is not False), tasks, "Reading", algebra=False)
    for done, result in zip(tasks, results, strict=True):
        _add(found.tables[done.table], result, start)
        parsed = result.parsed
        if sum(parsed.sizes):
            run = Run(
                chunk=parsed.chunk,
                table=done.table,
                start=start,
                sizes=parsed.sizes,
                harmless=not any(cells.count(Trait.RUNS) for cells in result.cells.values()),
                kept=parsed.cells if found.held else spill.keep(parsed.cells),
            )
            found.runs.append(run)
        start += sum(parsed.sizes)
        room -= sum(map(_bytes, parsed.cells.values()))
        if room < 0 and found.held:  # text took more room than the number of columns suggested
            found.held = False
            found.runs = [replace(run, kept=spill.keep(run.kept)) for run in found.runs]
    for own in found.tables:
        own.ids = {
            n: [] for n, runs in own.ids.items() if not runs or _differ(np.concatenate(runs))
        }
    return found


def _add(own: TableSummary, result: _ChunkResult, start: int) -> None:
    parsed = result.parsed
    own.ids = {place: runs for place, runs in own.ids.items() if place in result.ids}
    for place, runs in own.ids.items() if own.rows.total() < ID_ROWS else ():
        runs.append(result.ids[place])
    own.rows.update(dict(enumerate(parsed.sizes, parsed.chunk.first_file)))
    own.may_hold_totals |= result.may_hold_totals
    for place, cells in result.cells.items():
        own.cells[place].add(cells, start)
    for kind, (count, where) in parsed.skipped.items():
        earlier, first = own.skipped.get(kind, (0, where))
        own.skipped[kind] = (earlier + count, first)


def _parse(reading: Reading, keep: bool, task: _ChunkTask) -> _ChunkResult:
    parsed = task.chunk.parse()
    decimal = task.chunk.decimal
    cells = {}
    summaries = {}
    for place, column in parsed.cells.items():
        cells[place], summaries[place] = summarise(
            column, decimal, reading, place in task.undecided
        )
    for place, marks in parsed.marks.items():
        summaries[place].add(summarise(marks, decimal, reading)[1])
    files = np.repeat(np.arange(len(parsed.sizes)) + task.chunk.first_file, parsed.sizes)
    hashes = {place: _hashes(cells[place], files) for place in task.ids}
    return _ChunkResult(
        parsed=replace(parsed, cells=cells if keep else {}, marks={}),
        cells=summaries,
        ids={place: found for place, found in hashes.items() if _differ(found)},
        may_hold_totals=bool(decimal) and may_hold_totals(cells, parsed.sizes, decimal),
    )


def _hashes(cells: Values, files: NDArray[np.intp]) -> Hashes:
    """One number for each filled cell. The same cell in another file gets another."""
    if isinstance(cells, Labels):
        levels = np.array([*cells.levels, ""], dtype=object)
        hashes = pd.util.hash_array(levels, categorize=False)[cells.codes]
    else:
        hashes = cells.view(np.uint64)
    filled: Hashes = (hashes + files.astype(np.uint64))[~is_missing(cells)]
    return filled


def _differ(hashes: Hashes) -> bool:
    return bool(np.diff(np.sort(hashes)).all())


def _bytes(cells: Values) -> int:
    if isinstance(cells, Labels):
        return 8 * len(cells) + _BYTES_A_STRING * len(cells.levels) + sum(map(len, cells.levels))
    return cells.nbytes
