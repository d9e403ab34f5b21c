"""Keeps an older project on its own rows, where the reader has since changed.

Edits name rows by number, and the split is drawn by number too. So wherever 0.2.0 saw other rows in
the data, the ordinary options that give those rows join the project's reading.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate, groupby, islice

from ..errors import FitbenchError
from ..reading import csv_cell, open_source, possible_totals
from ..reading.text.dialect import rows_of
from ..reading.text.header import describes_values
from ..reading.text.top import Top
from ..reading.totals import PossibleTotal
from ..settings import Reading
from ..table import Source
from ..workspace import Project

# What 0.2.0 took for a last total, whatever its numbers, and for a subtotal if they all added up.
_LAST_TOTAL = re.compile(
    r"((grand|sub|overall)[- ]?)?(totals?|sum|mean|average|avg|median|gesamt|summe|totaal|totale"
    r"|合计|合計) ?:?",
    re.IGNORECASE,
)
_SUBTOTAL = re.compile(r"total|sum|gesamt|ergebnis|totaal|合计|合計|小計", re.IGNORECASE)
_FIRST_PIECE_ROWS = 65_536  # it saw subtotals only if one lay within these
_SAMPLE_ROWS = 99  # by which it judged a file's first rows
_TAIL_ROWS = 60  # among which a last total's label had to be new
_NOT_TEXT = (".parquet", ".dta")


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
    skipped = set(_rows_of_words(source)) if workspace.reading.header is None else set()
    reading = _with_old_rows(paths, reading, source, skipped)
    return replace(project, workspace=replace(workspace, reading=reading))


def _with_old_rows(
    paths: Sequence[str], reading: Reading, source: Source, skipped: set[int]
) -> Reading:
    possible = possible_totals(paths, replace(reading, types=()))
    then = skipped.union(_old_totals(possible, source, reading.literal))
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


def _rows_of_words(source: Source) -> Iterator[int]:
    """0.2.0 skipped up to two first rows of each file, such as `no data, no data`, as units."""
    records = (record for piece in source.pieces for record in piece.records())
    passed = 0
    # Below names that are numbers, it even took such a row for the header.
    has_years = any(note.kind == "numeric header" for note in source.notes)
    for part, start in zip(source.parts, _starts(source), strict=True):
        size = min(part.rows, _SAMPLE_ROWS)
        top = _top(list(islice(records, start - passed, start - passed + size)))
        passed = start + size
        for place, row in enumerate(() if part.name.endswith(_NOT_TEXT) else top.rows[:2]):
            is_telling = len(top.words(row)) > 1 or describes_values(top, row)
            is_new = {cell for cells in top.columns for cell in cells}.isdisjoint(row.filled)
            is_header = has_years and not place and top.words(row) and not top.is_data(row)
            if not is_header and (row.values or not is_telling or not is_new):
                break
            yield start + place


def _old_totals(possible: Sequence[PossibleTotal], source: Source, literal: bool) -> Iterator[int]:
    starts = _starts(source)
    for file, group in groupby(possible, key=lambda one: one.file):
        rows = list(group)
        while rows and rows[-1].at_end and _was_last_total(rows[-1], rows[:-1]):
            yield rows.pop().row
        subtotals = [one for one in rows if _SUBTOTAL.search(one.label)]
        add_up = all(one.covers for one in subtotals) and any(one.covers > 1 for one in subtotals)
        if add_up and not literal and subtotals[0].row - starts[file] < _FIRST_PIECE_ROWS:
            yield from (one.row for one in subtotals)


def _was_last_total(last: PossibleTotal, above: Sequence[PossibleTotal]) -> bool:
    if not last.label:
        is_alone = not any(one.is_total for one in above)
        return last.is_total and is_alone and last.covers < _FIRST_PIECE_ROWS
    seen = [x.label for x in above if last.row - x.row < _TAIL_ROWS or x.row < _SAMPLE_ROWS]
    return bool(_LAST_TOTAL.fullmatch(last.label)) and last.label not in seen


def _starts(source: Source) -> list[int]:
    """The first row of each file."""
    return list(accumulate((part.rows for part in source.parts[:-1]), initial=0))
