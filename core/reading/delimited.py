"""Opens delimited text: settles its separator, header and end, and cuts it into chunks."""

from __future__ import annotations

import codecs
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from ..errors import FitbenchError
from ..notes import counted
from ..settings import Reading
from . import scan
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
    with_tabs,
)
from .footer import find_footer
from .header import Top, find_header, subheadings
from .names import check_width
from .numbers import NumberShape
from .store import Span, Store, blocks_of
from .text import Layout, TextChunk
from .unpack import SAVE_AS_CSV, not_text

_NOT_TABLES = {"JSON": rb'\s*(\[\s*)?\{\s*"', "HTML or XML": rb"(?i)\s*<(\?xml|!doctype|html|table)", "PDF": rb"%PDF-"}


def open_delimited(store: Store, name: str, reading: Reading, most_rows: int | None = None) -> Table:
    """`store` holds UTF-8."""
    start, line, declared = _opening(store, name, reading.header)
    given = declared if reading.separator is None else named_separator(reading.separator)
    lines = top_lines(store, start)
    separator = given or find_separator(lines)
    notes = []
    if not given and separator not in (",", NONE) and not (separator == "\t" and ".tsv" in name.lower()):
        notes.append(f"Read the cells as separated by {SEPARATOR_NAMES[separator]}; --separator overrules.")
    if separator in (SPACE, GAP):
        store, separator = with_tabs(store, separator, 0), "\t"
        start, line, _ = _opening(store, name, reading.header)
        lines = top_lines(store, start)
    top = Top(rows_of(lines, separator, start, line))
    if not top.rows:
        raise FitbenchError(f"{name} is empty.", "Open a file that has a header and some rows of data.")
    check_width(top.width, name)
    header, first = _header_and_data(top, reading, notes)
    start, line = (first.start, first.line) if first else (store.size, line)
    if header and (quote := scan.scan(store.read(header.start, start), separator).runaway_quote(separator)) is not None:
        raise scan.unclosed_quote(name, header.line + store.read(header.start, header.start + quote).count(b"\n"))
    headers, layout = _layout(store, name, separator, top, header, reading)
    cuts = scan.cut(store, name, start, line, separator, layout.width, most_rows or scan.PIECE_ROWS)
    spans = _without_footer(list(islice(cuts, 1 if most_rows else None)), top, layout, reading, notes)
    textual = _textual(top, layout.decimal, separator, reading)
    chunks = [TextChunk(span, line, layout, textual) for span, line in spans]
    rows = (store.size - start) * len(top.body) // sum(row.stop - row.start for row in top.body)
    return Table(name, headers, chunks, most_rows or rows, separator, notes=notes)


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
        raise FitbenchError(f"{name} has no line {line}.", "Give --header the number of the line that has the names.")
    return place


def _header_and_data(top: Top, reading: Reading, notes: list[str]) -> tuple[Row | None, Row | None]:
    """The header, and a row that marks where the data start."""
    header = find_header(top) if reading.header is None else top.rows[0] if reading.header else None
    between = subheadings(top, header) if header and reading.header is None else []
    if header is None:
        first = next((row for row in top.rows if reading.header == 0 or len(row.filled) >= min(2, top.width)), None)
        first = (
            next((row for row in top.rows if len(row.cells) == top.width), None) if reading.header is None else first
        )
    else:
        last = [header, *between][-1]
        inside = sum(cell.count("\n") for cell in last.cells)
        below = next((row for row in top.rows if row.line > last.line), None)
        first = below or Row([], last.line + inside + 1, last.stop, last.stop, 0)
    if header is None and reading.header is None:
        notes.append("Found no header, so the columns are V1, V2 and so on; --header 1 reads line 1 as names.")
    opening = header or first
    if opening and (above := sum(row.line < opening.line for row in top.rows)):
        notes.append(f"Skipped {counted(above, 'line')} above the table at line {opening.line}; --header overrules.")
    if header and between:
        what = f"line {between[0].line}" if len(between) == 1 else f"lines {between[0].line} and {between[1].line}"
        notes.append(f"Skipped {what}, as units or other headings; --header {header.line} keeps all that follows.")
    return header, first


def _layout(
    store: Store, name: str, separator: str, top: Top, header: Row | None, reading: Reading
) -> tuple[Sequence[str], Layout]:
    names = header.cells if header else [f"V{place + 1}" for place in range(top.width)]
    typed = store.read(header.start, header.stop).rstrip(b"\r\n") if header else b""
    if "\ufffd" in "".join(names) and "\ufffd".encode() not in typed and header:
        raise not_text(name, header.line)
    if header and top.lacks_first_name(header):
        labels = [row.cells[0] for row in top.rows if row.line > header.line and len(row.cells) == top.width]
        if len(set(labels)) == len(labels) and not any(
            row.line > header.line and top.lacks_first_name(row) for row in top.rows[:-1]
        ):
            names = ["", *names]
    named = max(place for place, cell in enumerate(names) if cell) + 1
    names = names[: max(named, top.width)]
    check_width(len(names), name)
    most = max(len(names), top.width)
    blanks = ("",) if "NA" in reading.not_missing else ("", "NA")
    repeated = typed if top.valued else b""  # among text alone, a row may well equal the header
    return names, Layout(name, separator, len(names), named, most, repeated, _decimal(top, separator, reading), blanks)


def _marks_shown(top: Top) -> set[str]:
    numbers = {shape for place in top.valued for shape in top.shapes[place] if isinstance(shape, NumberShape)}
    return {shape.marks for shape in numbers if len(shape.marks) == 1}


def _decimal(top: Top, separator: str, reading: Reading) -> str:
    """The mark for pandas to try. A column that does not suit it is read as text, and judged on all its cells."""
    shown = _marks_shown(top)
    mark = reading.decimal or ("," if shown == {","} or (not shown and separator == ";") else ".")
    return mark if mark != separator else ".,".replace(mark, "")


def _textual(top: Top, decimal: str, separator: str, reading: Reading) -> frozenset[int]:
    """Columns whose first cells are more than plain numbers, or might have either decimal mark."""
    shown = _marks_shown(top)
    sure = reading.decimal == decimal or shown == {decimal} or (not shown and separator != ";")
    plain = {"number", "bare", "not digits", "fraction", f"decimal {decimal}"} | (
        {f"either {decimal}"} if sure else set()
    )

    def is_plain(place: int) -> bool:
        shapes = set(top.shapes[place])
        marked = "mark" in shapes and any(row.cells[place] == "NA" for row in top.body)
        return all(
            shape.traits <= plain if isinstance(shape, NumberShape) else shape == "mark" and marked for shape in shapes
        )

    return frozenset(place for place in range(top.width) if not is_plain(place))


def _without_footer(
    spans: list[tuple[Span, int]], top: Top, layout: Layout, reading: Reading, notes: list[str]
) -> list[tuple[Span, int]]:
    if not spans or spans[-1][0].stop < spans[-1][0].store.size:
        return spans
    span, line = spans[-1]
    footer = find_footer(span.read(), line, layout.separator, top, reading.not_missing, len(spans) == 1)
    if footer is None:
        return spans
    overrule = f'; --not-missing "{footer.text}" keeps it' if len(footer.text) <= 20 else ""
    shown = footer.text if len(footer.text) <= 30 else footer.text[:27] + "..."
    notes.append(f'Left out the totals or notes from line {footer.line} on ("{shown}"){overrule}.')
    return [*spans[:-1], (replace(span, stop=span.start + footer.start), line)]
