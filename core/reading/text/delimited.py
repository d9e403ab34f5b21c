"""Opens delimited text as a raw table, and joins files that are laid out alike."""

from __future__ import annotations

import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby, pairwise

from ...errors import FitbenchError
from ...notes import Note, counted
from ...settings import Reading
from .. import raw
from ..bytes.store import Span, Store
from ..raw import RawTable, overruled
from . import dialect
from .chunk import TextChunk
from .extent import Extent
from .plan import Plan, make_plan


def open_delimited(
    store: Store, reading: Reading, most_rows: int | None, plans: list[Plan]
) -> RawTable:
    """`store` holds UTF-8. `plans` are those of the files before it; a new one is added."""
    plan = next((plan for plan in plans[::-1][:4] if plan.suits(store)), None)
    if plan is None:
        text, plan = _planned(store, reading)
        if text is store:
            plans.append(plan)
        store = text
    extent = plan.ends.extent(store, plan.start, None if reading.table else most_rows)
    for found in range(1, reading.table or 1):
        if extent.next_table is None:
            message = f"{store.name} has {counted(found, 'table')}, not {reading.table}."
            raise FitbenchError(message, "Give --header the line of the names that you want.")
        below = replace(reading, header=None)
        plan = make_plan(store, extent.next_table, plan.layout.separator, below)
        extent = plan.ends.extent(store, plan.start, None)
    body = plan.ends.top.body
    row_bytes = sum(row.stop - row.start for row in body) / len(body)
    return RawTable(
        files=[store.name],
        headers=plan.headers,
        chunks=[
            TextChunk(spans=(Span(store, start, stop),), layout=plan.layout, textual=plan.textual)
            for start, stop in pairwise(extent.cuts)
        ],
        rows=int((extent.cuts[-1] - plan.start) / row_bytes),
        separator=plan.layout.separator,
        undecided=plan.undecided,
        notes=[*plan.notes, *_notes_on_the_end(store, extent, reading)],
    )


def _planned(store: Store, reading: Reading) -> tuple[Store, Plan]:
    """The text with a separator of one character, and its plan."""
    start, declared = _opening(store, reading.header)
    given = declared if reading.separator is None else dialect.named_separator(reading.separator)
    top = dialect.top_text(store, start)
    notes = []
    if not given and not reading.literal and dialect.is_wrapped(top):
        message = "Read each line's one cell as a row with commas; --literal overrules."
        notes.append(overruled(message, "Read the cells as typed", "--literal", effect=0.05))
        store = dialect.rewritten(store, dialect.unwrapped)
        given = ","
    separator = given or dialect.find_separator(top)
    expected = (",", dialect.NONE, "\t" if ".tsv" in store.name.lower() else ",")
    if not given and separator not in expected:
        name = dialect.SEPARATORS.get(separator, "spaces")
        message = f"Read the cells as separated by {name}; --separator overrules."
        notes.append(Note("reading", message, 0.05))
    if separator in dialect.ALIGNED_CELLS:
        store = dialect.rewritten(store, partial(dialect.tabbed, separator=separator))
        separator = "\t"
    plan = make_plan(store, _opening(store, reading.header)[0], separator, reading)
    return store, replace(plan, notes=[*notes, *plan.notes])


def _opening(store: Store, header: int | None) -> tuple[int, str]:
    """The byte to start from, and the separator that a first line of `sep=;` declares."""
    head = store.read(0, 1024)
    start = len(BOM_UTF8) if head.startswith(BOM_UTF8) else 0
    declared = re.match(rb'"?sep=([,;|:\t ])"?[,;\t\r]*\n', head[start:], re.IGNORECASE)
    if header is not None and header > 1:
        start = _start_of_line(store, header)
    elif declared:
        start += declared.end()
    return start, declared[1].decode() if declared else ""


def _start_of_line(store: Store, line: int) -> int:
    place = 0
    left = line - 1
    for block in store.blocks():
        lines = block.split(b"\n", left)
        if len(lines) > left and lines[-1]:
            return place + len(block) - len(lines[-1])
        place += len(block)
        left -= len(lines) - 1
    hint = "Give --header the number of the line that has the names."
    raise FitbenchError(f"{store.name} has no line {line}.", hint)


def _notes_on_the_end(store: Store, extent: Extent, reading: Reading) -> Iterator[Note]:
    if extent.footer:
        text = extent.footer.filled[0]
        shown = text if len(text) <= 30 else text[:27] + "..."
        line = store.line_at(extent.footer.start)
        message = f'Left out the notes from line {line} on ("{shown}")'
        if len(text) > 20:
            yield Note("reading", f"{message}.", 0.3)
        else:
            message += f'; --not-missing "{text}" keeps it.'
            yield overruled(message, f"Keep line {line}", "--not-missing", text)
    if extent.next_table:
        following = str((reading.table or 1) + 1)
        line = store.line_at(extent.next_table)
        message = f"Another table starts at line {line}; --table {following} reads it instead."
        label = f"Read table {following}"
        yield overruled(message, label, "--table", following, effect=0.5, kind="more tables")


def joined(tables: Sequence[RawTable]) -> Iterator[RawTable]:
    """Neighbours that share a plan as one table, so that small files make pieces of full size."""
    for _, group in groupby(tables, key=lambda table: id(table.headers)):
        alike = list(group)
        first, *others = alike
        if not others:
            yield first
            continue
        rows = sum(table.rows for table in alike)
        files = [table.files[0] for table in alike]
        yield replace(first, files=files, rows=rows, chunks=_packed(alike))


def _packed(tables: Sequence[RawTable]) -> list[TextChunk]:
    chunks: list[TextChunk] = []
    most = raw.piece_bytes(len(tables[0].headers))
    room = 0
    for file, table in enumerate(tables):
        for chunk in table.chunks:
            assert isinstance(chunk, TextChunk)
            (span,) = chunk.spans
            size = span.stop - span.start
            follows = chunks and chunks[-1].first_file + len(chunks[-1].spans) == file
            if follows and size <= room:
                chunks[-1] = replace(chunks[-1], spans=(*chunks[-1].spans, span))
            else:
                chunks.append(replace(chunk, first_file=file))
                room = min(most, raw.PIECE_ROWS * size // max(table.rows, 1))
            room -= size
    return chunks
