"""Opens delimited text: settles its separator, header and end, and cuts it into chunks."""

from __future__ import annotations

import codecs
import csv
import re
from dataclasses import replace
from itertools import islice

import numpy as np

from ..errors import FitbenchError
from ..notes import counted, listed
from ..settings import Reading
from . import cutting
from .chunks import Table
from .dialect import (
    GAP,
    NONE,
    SEPARATOR_NAMES,
    SPACE,
    Row,
    find_separator,
    named_separator,
    rows_of,
    top_lines,
)
from .faults import SAVE_AS_CSV, not_text
from .footer import find_footer
from .header import Top, find_header, has_row_names, subheadings
from .hints import likely_decimal, likely_text
from .names import check_width
from .parsing import Layout
from .rewriting import is_wrapped, unwrapped, with_tabs
from .scan import Scan
from .shapes import is_value, shapes_of
from .store import Span, Store, blocks_of
from .text import TextChunk, check_text

_NOT_TABLES = {
    "JSON": rb'\s*(\[\s*)?\{\s*"',
    "HTML or XML": rb"(?i)\s*<(\?xml|!doctype|html|table)",
    "PDF": rb"%PDF-",
}


def open_delimited(
    store: Store, name: str, reading: Reading, most_rows: int | None, hasty: bool
) -> Table:
    """`store` holds UTF-8."""
    notes: list[str] = []
    store, separator, top = _separated(store, name, reading, notes)
    header, start = _header_and_start(top, reading, notes)
    if header:
        _check_header(Span(store, header.start, header.stop), separator, name)
    headers = _headers(top, header, separator)
    check_width(len(headers), name)
    # Among text alone, a row may well equal the header.
    typed = store.read(header.start, header.stop).rstrip(b"\r\n") if header and top.valued else b""
    layout = Layout(
        name, separator, len(headers), max(place for place, cell in enumerate(headers, 1) if cell),
        max(len(headers), top.width), typed, likely_decimal(top, separator, reading),
        ("",) if "NA" in reading.not_missing else ("", "NA"), 0 in top.valued, reading.literal,
    )  # fmt: skip
    if store.size > 2 * cutting.PIECE_BYTES:
        # Once a block this large has been freed, glibc reuses smaller buffers, which saves a sixth of the time.
        np.empty(30 << 20, np.uint8)
    cuts = cutting.cut(
        Span(store, start, store.size),
        name,
        separator,
        layout.width,
        most_rows or cutting.PIECE_ROWS,
        hasty,
    )
    spans = _without_footer(
        list(islice(cuts, 1 if most_rows else None)), top, layout, reading, notes
    )
    textual = likely_text(top, layout.decimal, separator, reading)
    chunks = [TextChunk(span, layout, textual) for span in spans]
    rows = (store.size - start) * len(top.body) // sum(row.stop - row.start for row in top.body)
    return Table(name, headers, chunks, most_rows or rows, separator, notes=notes)


def _separated(
    store: Store, name: str, reading: Reading, notes: list[str]
) -> tuple[Store, str, Top]:
    """The text with a separator of one character, that character, and the first rows."""
    start, line, declared = _opening(store, name, reading.header)
    given = declared if reading.separator is None else named_separator(reading.separator)
    lines = top_lines(store, start)
    if not given and not reading.literal and is_wrapped(lines):
        notes.append("Read each line's one cell as a row with commas; --literal overrules.")
        return _separated(unwrapped(store), name, replace(reading, separator=","), notes)
    separator = given or find_separator(lines)
    if (
        not given
        and separator not in (",", NONE)
        and not (separator == "\t" and ".tsv" in name.lower())
    ):
        notes.append(
            f"Read the cells as separated by {SEPARATOR_NAMES[separator]}; --separator overrules."
        )
    if separator in (SPACE, GAP):
        store, separator = with_tabs(store, separator), "\t"
        start, line, _ = _opening(store, name, reading.header)
        lines = top_lines(store, start)
    top = Top(rows_of(lines, separator, start, line))
    if not top.rows and any(len(text) > csv.field_size_limit() or b'"' in text for text in lines):
        raise FitbenchError(
            f"{name} does not start like a table.", "Check its first line, or give --header."
        )
    if not top.rows:
        raise FitbenchError(
            f"{name} is empty.", "Open a file that has a header and some rows of data."
        )
    check_width(top.width, name)
    return store, separator, top


def _opening(store: Store, name: str, header: int | None) -> tuple[int, int, str]:
    """The byte and the line to start from, and the separator that a first line of `sep=;` declares."""
    head = store.read(0, 1024)
    start = len(codecs.BOM_UTF8) if head.startswith(codecs.BOM_UTF8) else 0
    if b"\0" in head:
        raise not_text(name, 1 + head[: head.index(b"\0")].count(b"\n"))
    for kind, pattern in _NOT_TABLES.items():
        if re.match(pattern, head[start:]):
            raise FitbenchError(f"{name} holds {kind}, which fitbench does not read.", SAVE_AS_CSV)
    declared = re.match(rb'"?sep=([,;|:\t ])"?[,;\t\r]*\n', head[start:], re.IGNORECASE)
    separator = declared[1].decode() if declared else ""
    if header is not None and header > 1:
        return _start_of_line(store, name, header), header, separator
    return (start + declared.end(), 2, separator) if declared else (start, 1, "")


def _start_of_line(store: Store, name: str, line: int) -> int:
    place, left = 0, line - 1
    for block in blocks_of(store):
        if (count := block.count(b"\n")) >= left:
            place += len(block) - len(block.split(b"\n", left)[-1])
            break
        place, left = place + len(block), left - count
    if place >= store.size:
        raise FitbenchError(
            f"{name} has no line {line}.",
            "Give --header the number of the line that has the names.",
        )
    return place


def _header_and_start(top: Top, reading: Reading, notes: list[str]) -> tuple[Row | None, int]:
    """The header, and the byte at which the data start."""
    first = top.rows[0]
    if reading.header is not None:
        return (first, first.stop) if reading.header else (None, first.start)
    header = find_header(top)
    first = header or next(row for row in top.rows if len(row.cells) == top.width)
    if above := sum(row.line < first.line for row in top.rows):
        notes.append(
            f"Skipped {counted(above, 'line')} above the table at line {first.line}; --header overrules."
        )
    if header is None:
        notes.append(
            f"Found no header, so the columns are V1, V2, ...; --header {first.line} reads that line as names."
        )
        return None, first.start
    if 2 * sum(map(is_value, shapes_of(header.filled))) >= len(header.filled):
        notes.append(
            f"Read line {header.line} as names, though it has numbers; --header 0 reads it as data."
        )
    if between := subheadings(top, header):
        lines = listed(f"line {row.line}" for row in between)
        notes.append(
            f"Skipped {lines}, as units or other headings; --header {header.line} keeps all that follows."
        )
    return header, [header, *between][-1].stop


def _check_header(header: Span, separator: str, name: str) -> None:
    check_text(Scan(header.read().replace(b"\r", b""), separator), name, header)


def _headers(top: Top, header: Row | None, separator: str) -> list[str]:
    if header is None:
        return [f"V{place + 1}" for place in range(top.width)]
    if has_row_names(top, header, separator):
        return ["", *header.cells]
    named = max(place for place, cell in enumerate(header.cells, 1) if cell)
    return header.cells[: max(named, top.width)]


def _without_footer(
    spans: list[Span], top: Top, layout: Layout, reading: Reading, notes: list[str]
) -> list[Span]:
    if not spans or (last := spans[-1]).stop < last.store.size:
        return spans
    footer = find_footer(last, layout.separator, top, reading.not_missing, len(spans) == 1)
    if footer is None:
        return spans
    text, line = footer.filled[0], last.store.line_at(footer.start)
    overrule = f'; --not-missing "{text}" keeps it' if len(text) <= 20 else ""
    shown = text if len(text) <= 30 else text[:27] + "..."
    notes.append(f'Left out the totals or notes from line {line} on ("{shown}"){overrule}.')
    return [*spans[:-1], replace(last, stop=footer.start)]
