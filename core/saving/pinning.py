"""Keeps an older project on its own rows, where the reader has since changed.

Edits name rows by number, and the split is drawn by number too. So wherever 0.2.0 saw other rows in
the data, the ordinary options that give those rows join the project's reading.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import takewhile

import numpy as np

from ..errors import FitbenchError
from ..reading import csv_cell, open_source, possible_totals
from ..reading.text.dialect import Row, rows_of
from ..reading.text.header import describes_values
from ..reading.text.top import Top
from ..reading.totals import PossibleTotal
from ..reading.types.shapes import numbers_in
from ..rows.split import end_to_end, part_slices
from ..settings import Reading
from ..table import Source
from ..workspace import Project

# What 0.2.0 took for a last total, whatever its numbers, and for a subtotal if they all added up.
_LAST_TOTAL = re.compile(
    r"((grand|sub|overall)[- ]?)?(totals?|sum|mean|average|avg|median|gesamt|summe|totaal|totale"
    r"|合计|合計) ?:?",
    re.IGNORECASE,
)
_GRADES = ("average", "mean", "median")
_SUBTOTAL = re.compile(r"total|sum|gesamt|ergebnis|totaal|合计|合計|小計", re.IGNORECASE)
_FIRST_PIECE_ROWS = 65_536  # it saw subtotals only if one lay within these
_SAMPLE_ROWS = 99  # by which it judged a file's first rows
_TAIL_ROWS = 60  # among which a last total's label had to be new
_NOT_TEXT = (".parquet", ".dta")


@dataclass(frozen=True, kw_only=True)
class _TextFile:
    number: int  # among all the files
    rows: range
    first_records: list[bytes]
    last_records: list[bytes]


def pinned(project: Project) -> Project:
    workspace = project.workspace
    paths = [file.path for file in workspace.files]
    if "-" in paths or not (workspace.recipe or workspace.spec):
        return project
    try:
        source = _opened(paths, workspace.reading)
    except FitbenchError:
        return project  # whoever opens the data next reports it
    as_one = _as_one_table(paths, _with_dates(workspace.reading, source), source)
    reading = _with_old_header(paths, as_one, source)
    if reading is None and any(step.row for step in workspace.recipe):
        raise FitbenchError(
            "This work has edits by row, and an earlier fitbench counted its rows in a way that "
            "no option restores.",
            "Open the data afresh, or export the cleaned table with fitbench 0.2.0.",
        )
    reading = reading or as_one
    if reading.numbering != workspace.reading.numbering:
        source = _opened(paths, reading)
    files = list(_text_files(source))
    skipped = set(_rows_of_words(source, files)) if workspace.reading.header is None else set()
    reading = _with_old_rows(paths, reading, files, skipped)
    return replace(project, workspace=replace(workspace, reading=reading))


def _with_old_rows(
    paths: Sequence[str], reading: Reading, files: Sequence[_TextFile], skipped: set[int]
) -> Reading:
    possible = possible_totals(paths, replace(reading, types=()))
    then = skipped.union(_old_totals(possible, files, reading.literal))
    now = {one.row for one in possible if one.is_total}
    if now <= then:
        return replace(reading, skip_rows=tuple(sorted(row + 1 for row in then - now)))
    return replace(reading, skip_rows=tuple(sorted(row + 1 for row in then)), keep_totals=True)


def _opened(paths: Sequence[str], reading: Reading) -> Source:
    return open_source(paths, replace(reading, types=(), keep_totals=True), hold=False)


def _with_dates(reading: Reading, source: Source) -> Reading:
    """0.2.0 read a spreadsheet's counts of days as dates."""
    dates = (
        column.name
        for note in source.notes
        for column in source.columns
        if note.kind == "day numbers" and column.type == "number" and column.name in note.message
    )
    return replace(reading, types=(*((name, "date") for name in dates), *reading.types))


def _as_one_table(paths: Sequence[str], reading: Reading, source: Source) -> Reading:
    """0.2.0 read all of a file's tables as one, if they were alike enough to open at all."""
    if any(note.kind == "more tables" for note in source.notes):
        with suppress(FitbenchError):
            _opened(paths, replace(reading, table=0))
            return replace(reading, table=0)
    return reading


def _with_old_header(paths: Sequence[str], reading: Reading, source: Source) -> Reading | None:
    """0.2.0 kept a survey's second header row, and most rows of numbers. None if no option does."""
    kinds = ["second header", *(["numeric header"] if _was_headerless(source) else [])]
    remedies = [note.remedy for note in source.notes if note.remedy and note.kind in kinds]
    if not remedies:
        return reading
    lines = {int(remedy.options[-1]) for remedy in remedies}
    reading = replace(reading, header=min(lines))
    with suppress(FitbenchError):
        if len(lines) == 1 and len(_opened(paths, reading).columns) == len(source.columns):
            return reading
    return None


def _was_headerless(source: Source) -> bool:
    """0.2.0 took numbers for names if they were years or counted from 0, or stood beside a word."""
    if not any(note.kind == "numeric header" for note in source.notes):
        return False
    header = ",".join(csv_cell(column.name) for column in source.columns).encode()
    top = _top([header, *source.pieces[0].records()[:_SAMPLE_ROWS]])
    names = top.rows[0].cells
    years = [place for place in top.valued if re.fullmatch(r"(18|19|20|21)\d\d", names[place])]
    is_counting = len(top.valued) == len(names) and names == list(map(str, range(len(names))))
    return not (top.words(top.rows[0]) or len(years) > 1 or is_counting)


def _top(records: Sequence[bytes]) -> Top:
    return Top(rows_of(b"\n".join(records), ","))


def _text_files(source: Source) -> Iterator[_TextFile]:
    """The ends of each text file or workbook. 0.2.0 kept all the rows of the others."""
    runs = end_to_end(piece.size for piece in source.pieces)
    # Many small files share a piece, which is then read once for them all.
    records_of = lru_cache(maxsize=2)(lambda place: source.pieces[place].records())

    def records(rows: range) -> list[bytes]:
        return [
            record
            for place, run in enumerate(runs)
            if run.start < rows.stop and rows.start < run.stop
            for record in records_of(place)[max(rows.start - run.start, 0) : rows.stop - run.start]
        ]

    for number, (part, run) in enumerate(zip(source.parts, part_slices(source), strict=True)):
        rows = range(run.start, run.stop)
        if rows and not part.name.endswith(_NOT_TEXT):
            yield _TextFile(
                number=number,
                rows=rows,
                first_records=records(rows[:_SAMPLE_ROWS]),
                last_records=records(rows[-_TAIL_ROWS:]),
            )


def _rows_of_words(source: Source, files: Sequence[_TextFile]) -> Iterator[int]:
    """0.2.0 skipped up to two first rows of each file, such as `no data, no data`, as units."""
    # Below names that are numbers, it even took such a row for the header.
    has_years = any(note.kind == "numeric header" for note in source.notes)
    for file in files:
        top = _top(file.first_records)
        for place, row in enumerate(top.rows[:2]):
            is_telling = len(top.words(row)) > 1 or describes_values(top, row)
            is_new = {cell for cells in top.columns for cell in cells}.isdisjoint(row.filled)
            is_header = has_years and not place and top.words(row) and not top.is_data(row)
            if not is_header and (row.values or not is_telling or not is_new):
                break
            yield file.rows[place]


def _old_totals(
    possible: Sequence[PossibleTotal], files: Sequence[_TextFile], literal: bool
) -> Iterator[int]:
    for file in files:
        rows = file.rows
        candidates = {one.row: one for one in possible if one.file == file.number}
        end = _old_end(file, candidates)
        yield from range(end, rows.stop)
        subtotals = [x for x in candidates.values() if x.row < end and _SUBTOTAL.search(x.label)]
        add_up = all(x.agreeing for x in subtotals) and any(x.covers > 1 for x in subtotals)
        if add_up and not literal and subtotals[0].row - rows.start < _FIRST_PIECE_ROWS:
            yield from (one.row for one in subtotals)


def _old_end(file: _TextFile, candidates: Mapping[int, PossibleTotal]) -> int:
    """The first of a file's last rows that 0.2.0 left out."""
    rows = file.rows
    top = _top(file.first_records)
    tail = list(_top(file.last_records).rows)
    first = rows.stop - len(tail)
    # Below a blank line and a total, all rows went if they had words where numbers belong.
    for place in takewhile(lambda place: top.words(tail[place]), range(len(tail) - 1, 0, -1)):
        one = candidates.get(first + place)
        if one and one.is_apart and _was_last_total(tail[place], tail[:place], top):
            del tail[place:]
            break
    while len(tail) > 1 and top.width > 1 and _was_last_total(tail[-1], tail[:-1], top):
        tail.pop()
    last = candidates.get(first + len(tail) - 1)
    if last and last.is_total and not last.label and len(rows) < _FIRST_PIECE_ROWS:
        has_others = sum(one.is_total for one in candidates.values()) > 1
        return last.row + (has_others or not _towers(tail))
    return first + len(tail)


def _was_last_total(row: Row, above: Sequence[Row], top: Top) -> bool:
    """Its first cell had to be the label, and a new one; an Average among grades was a grade."""
    label = row.filled[0]
    place = row.cells.index(label)
    earlier = [*above, *(other for other in top.body if other.cells != row.cells)]
    column = [other.cells[place] for other in earlier]
    is_graded = label.lower() in _GRADES and 2 * len(set(column)) < len(column)
    is_grade = is_graded and len(row.filled) >= len(top.used)
    return bool(_LAST_TOTAL.fullmatch(label)) and label not in column and not is_grade


def _towers(rows: Sequence[Row]) -> bool:
    """Whether most of the last row's numbers outweigh the three above, as a bare sum's had to."""
    *above, last = (numbers_in(row.cells[:12]) for row in rows[-4:])
    sums = np.abs(np.sum(above, axis=0))
    return bool(2 * np.sum((np.abs(last) >= sums) & (sums > 0)) > np.sum(~np.isnan(last)))
