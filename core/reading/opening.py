"""From files or a data frame to a source: survey every chunk, judge every column, then hold or stream the pieces."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import get_args

import pandas as pd

from ..errors import FitbenchError, unknown_column
from ..jobs import checkpoint, each
from ..notes import Note, counted, listed
from ..settings import ColumnType, Reading
from ..table import Column, Labels, Part, Piece, Source
from .chunks import Table
from .decisions import Decisions
from .evidence import Evidence, level_counts, more_levels
from .faults import TextFault
from .formats import open_table
from .frames import frame_table
from .judge import Case, storage_of
from .levels import judge_labels, label_rule, needs_counting
from .measures import habits_of, judge_dates, judge_numbers
from .names import Names, match_names
from .pieces import HeldPiece, StreamedPiece
from .rules import Rule
from .survey import Survey, survey

AS_FOUND = Reading()


def open_source(
    files: Sequence[str | Path],
    reading: Reading = AS_FOUND,
    *,
    like: Sequence[Column] = (),
    hold: bool | None = None,
) -> Source:
    """The files, stacked; "-" is standard input.

    Columns named in `like`, a saved model's, get its storage whatever they look like here.
    With `hold` as None, the table is held if it fits comfortably in memory, and otherwise streamed.
    """
    source = None
    with suppress(TextFault):  # nearly every file can be read in one pass
        source = _source(_tables(files, reading, hasty=True), reading, like, hold)
    source = source or _source(_tables(files, reading), reading, like, hold)
    paths = ("-" if file == "-" else str(Path(file).absolute()) for file in files)
    return replace(source, files=tuple(paths))


def from_frame(
    frame: pd.DataFrame, reading: Reading = AS_FOUND, *, like: Sequence[Column] = ()
) -> Source:
    """Every row of the frame, typed by the same rules as a file. Its index is not a column."""
    return _source([frame_table(frame, "the data frame")], reading, like, True)


def first_rows(files: Sequence[str | Path], reading: Reading, count: int) -> Source:
    """About `count` rows from the top of the first file, typed by those rows alone."""
    tables = _tables(files[:1], reading, max(count, 1))
    names = match_names(tables, reading.literal).order
    types = tuple(
        (name, kind) for name, kind in reading.types if name in names and kind != "binary"
    )
    return _source(tables, replace(reading, types=types), (), True)


def _tables(
    files: Sequence[str | Path], reading: Reading, most_rows: int | None = None, hasty: bool = False
) -> list[Table]:
    if not files:
        raise FitbenchError("There is no file to read.", "Name one.")
    return [open_table(file, reading, most_rows, hasty) for file in files]


def _source(
    tables: Sequence[Table], reading: Reading, like: Sequence[Column], hold: bool | None
) -> Source:
    names, decisions = (
        match_names(tables, reading.literal, [column.name for column in like]),
        Decisions(),
    )
    known = {typed: name for name, typed in names.respelled.items() if typed not in names.order}
    reading = replace(
        reading, types=tuple((known.get(name, name), kind) for name, kind in reading.types)
    )
    for name, kind in reading.types:
        if name not in names.order:
            raise unknown_column(name, names.order)
        if kind not in get_args(ColumnType):
            raise FitbenchError(
                f"There is no type called {kind}.",
                f"The types are {listed(get_args(ColumnType), 6)}.",
            )
    found = survey(tables, names, reading, hold)
    if not found.runs:
        raise FitbenchError(
            f"There are no rows of data in {listed(t.name for t in tables)}.",
            "Open a table with some.",
        )
    cases = list(_cases(tables, names, found, reading, like, decisions))
    columns, rules = _judge(cases, tables, names, found, reading)
    streamed = _pieces(found, names, rules, reading)
    pieces: Sequence[Piece] = _held(streamed, found) if found.held else streamed
    parts = tuple(
        Part(table.name, own.rows) for table, own in zip(tables, found.files, strict=True)
    )
    notes, own = (
        (*_file_notes(tables, found), *decisions.notes()),
        set(map(str.strip, tables[0].headers)),
    )
    headers = {name: typed for name, typed in names.respelled.items() if name not in own}
    return Source(columns, parts, tuple(pieces), found.held, notes, headers)


def _cases(
    tables: Sequence[Table],
    names: Names,
    found: Survey,
    reading: Reading,
    like: Sequence[Column],
    decisions: Decisions,
) -> Iterator[Case]:
    given, models = dict(reading.types), {column.name: column for column in like}
    for name in names.order:
        places = {file: own[name] for file, own in enumerate(names.places) if name in own}
        by_file = [
            own.evidence[places[file]] if file in places else Evidence()
            for file, own in enumerate(found.files)
        ]
        evidence = by_file[0] if len(by_file) == 1 else _merged(by_file)
        if (
            name in names.blank
            and not evidence.traits
            and name not in models
            and len(names.blank) < len(names.order)
        ):
            decisions.add("empty", name, f"column {next(iter(places.values())) + 1}")
            continue
        unique = all(place in found.files[file].unique for file, place in places.items())
        row_names = name in names.blank and set(places.values()) == {0}
        is_id = _could_be_id(evidence, row_names) and (
            unique or (row_names and not evidence.count("word", "odd"))
        )
        categorical = any(place in tables[file].categories for file, place in places.items())
        if name in names.blank:
            decisions.add(
                "row names" if row_names and is_id and name not in given else "blank name", name
            )
        for file, table in enumerate(tables):
            if file not in places and found.files[file].rows:
                decisions.add("absent", name, table.name)
        yield Case(
            name,
            evidence,
            by_file,
            reading,
            given.get(name),
            models.get(name),
            categorical,
            is_id,
            found.where,
            decisions,
        )
    for kind, columns in (("same name", names.repeated), ("name case", names.respelled)):
        for name in columns:
            decisions.add(kind, name)


def _merged(by_file: Sequence[Evidence]) -> Evidence:
    evidence = Evidence()
    for own in by_file:
        evidence.add(own)
    return evidence


def _could_be_id(evidence: Evidence, row_names: bool) -> bool:
    """Measurements are not ids, even if they are headed NO and never repeat. R names repeated rows 3, 3.1, 3.2."""
    measured = evidence.count("date") + (
        0 if row_names else evidence.count("fraction", "either .", "either ,")
    )
    return evidence.count("number", "date", "word", "odd") > 2 * measured


def _judge(
    cases: Sequence[Case], tables: Sequence[Table], names: Names, found: Survey, reading: Reading
) -> tuple[tuple[Column, ...], dict[str, Rule]]:
    habits = [
        habits_of(table.separator, own.evidence.values())
        for table, own in zip(tables, found.files, strict=True)
    ]
    judged, labels = {}, {}
    for case in cases:
        checkpoint()
        if (storage := storage_of(case)) != "label":
            judged[case.name] = (judge_dates if storage == "date" else judge_numbers)(
                case.quietly() if case.given == "binary" else case, habits
            )
        if storage == "label" or (
            case.given == "binary" and not case.model and not judged[case.name][0].levels
        ):
            labels[case.name] = label_rule(case, habits)
    unseen = {
        c.name: labels[c.name]
        for c in cases
        if c.name in labels and needs_counting(c, labels[c.name])
    }
    counts = _count_levels(_pieces(found, names, unseen, reading), list(unseen)) if unseen else {}
    for case in cases:
        if case.name in labels:
            judged[case.name] = judge_labels(
                case, labels[case.name], counts.get(case.name, case.evidence.levels)
            )
    return tuple(judged[case.name][0] for case in cases), {
        case.name: judged[case.name][1] for case in cases
    }


def _pieces(
    found: Survey, names: Names, rules: Mapping[str, Rule], reading: Reading
) -> list[StreamedPiece]:
    return [
        StreamedPiece(
            run.chunk,
            run.file,
            run.start,
            run.size,
            run.harmless,
            names.places[run.file],
            rules,
            reading,
            run.cells,
        )
        for run in found.runs
    ]


def _count_levels(
    pieces: Sequence[StreamedPiece], names: Sequence[str]
) -> dict[str, Counter[str] | None]:
    totals: dict[str, Counter[str] | None] = {name: Counter() for name in names}
    for counts in each(partial(_levels_in, names), pieces, "Counting levels", algebra=False):
        totals = {name: more_levels(totals[name], counts[name]) for name in names}
    return totals


def _levels_in(names: Sequence[str], piece: StreamedPiece) -> dict[str, Counter[str] | None]:
    return {
        name: level_counts(x)
        for name, x in piece.load(names).values.items()
        if isinstance(x, Labels)
    }


def _held(pieces: list[StreamedPiece], found: Survey) -> list[HeldPiece]:
    """Each piece's untyped cells are let go as soon as it is typed."""
    found.runs = [replace(run, cells={}) for run in found.runs]
    held = []
    for place, piece in enumerate(each(_typed, pieces, "Typing columns", algebra=False)):
        held.append(piece)
        pieces[place] = piece.origin
    return held


def _typed(piece: StreamedPiece) -> HeldPiece:
    return HeldPiece(replace(piece, parsed={}), piece.load(piece.rules).values)


def _file_notes(tables: Sequence[Table], found: Survey) -> Iterator[Note]:
    """What was decided for several files is said once."""
    files = defaultdict(list)
    for table, own in zip(tables, found.files, strict=True):
        skipped = [_skipped(kind, *lines) for kind, lines in own.skipped.items()]
        for message in (*table.notes, *skipped, *["There are no rows."] * (not own.rows)):
            files[message].append(table.name)
    for message, which in files.items():
        effect = 0.05 if message.startswith("Read") else 0.3
        yield Note(
            "reading",
            message if len(which) == len(tables) else f"{listed(which, 3)}: {message}",
            effect,
        )


def _skipped(kind: str, count: int, line: int) -> str:
    overrule = "; --literal overrules" if kind == "subtotal" else ""
    return f"Skipped {counted(count, kind)} among the rows, from line {line}{overrule}."
