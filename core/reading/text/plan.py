"""Settles how the table at the top of a text is laid out: its header and its columns."""

from __future__ import annotations

import csv
from codecs import BOM_UTF8
from dataclasses import dataclass

from ...errors import FitbenchError
from ...notes import Note, counted, listed
from ...settings import Reading
from ..bytes.store import Span, Store
from ..names import check_width
from ..raw import overruled, piece_bytes
from ..types.numbers import NumberShape
from ..types.traits import DECIMAL, EITHER, Trait
from .chunk import ScannedText
from .dialect import Row, rows_of, top_text
from .extent import EndFinder
from .header import describes_values, find_header, first_table, has_row_names, subheadings
from .parsing import Layout
from .top import Top

_GLANCE = 4096


@dataclass(frozen=True, kw_only=True)
class Plan:
    headers: list[str]
    layout: Layout
    ends: EndFinder
    start: int  # the byte at which the data start
    textual: frozenset[int]  # columns whose first cells are more than plain numbers
    undecided: frozenset[int]  # columns whose first cells are like 1.234
    notes: list[Note]
    opening: bytes  # the text up to a little way into the data

    def suits(self, store: Store) -> bool:
        """Whether another file has the same header above the same kind of rows."""
        other = store.read(0, self.start + _GLANCE)
        if not self.ends.header or other[: self.start] != self.opening[: self.start]:
            return False
        ours = self.opening[self.start :]
        theirs = other[self.start :]
        first = rows_of(theirs.partition(b"\n")[0], self.layout.separator)
        same_marks = all((mark in ours) == (mark in theirs) for mark in (b".", b","))
        return same_marks and bool(first) and self.ends.top.is_data(first[0])


def make_plan(store: Store, start: int, separator: str, reading: Reading) -> Plan:
    text = top_text(store, start)
    rows = rows_of(text, separator, start, store.line_at(start))
    if not rows and (len(text) > csv.field_size_limit() or b'"' in text):
        message = f"{store.name} does not start like a table."
        raise FitbenchError(message, "Check its first line, or give --header.")
    if not rows:
        raise FitbenchError(f"{store.name} is empty.", "Open a file that has some rows of data.")
    top = Top(rows) if reading.table == 0 else first_table(rows)
    check_width(top.width, store.name)
    if reading.header is None:
        header, start, notes = _found_header(top, rows)
    else:
        header = rows[0] if reading.header else None
        start = header.stop if header else rows[0].start
        notes = []
    typed = b""
    if header:
        typed = ScannedText([Span(store, header.start, header.stop)], separator).typed.rstrip(b"\n")
    headers = _headers(top, header, separator)
    check_width(len(headers), store.name)
    # Joined files keep their byte order marks. Among text alone, a row may well equal the header.
    repeats = (typed,) if reading.literal else (typed, BOM_UTF8 + typed)
    layout = Layout(
        separator=separator,
        decimal=_likely_decimal(top, separator, reading),
        width=len(headers),
        fewest=max(place for place, name in enumerate(headers, 1) if name),
        most=max(len(headers), top.width),
        repeats=repeats if typed and top.valued else (),
        blanks=("",) if "NA" in reading.not_missing else ("", "NA"),
        starts_with_value=0 in top.valued,
    )
    textual, undecided = _likely_columns(top, layout, reading)
    return Plan(
        headers=headers,
        layout=layout,
        ends=EndFinder(
            top=top,
            header=header,
            separator=separator,
            piece_bytes=piece_bytes(layout.width),
            one_table=reading.table == 0,
            kept=reading.not_missing,
        ),
        start=start,
        textual=textual,
        undecided=undecided,
        notes=notes,
        opening=store.read(0, start + _GLANCE),
    )


def _found_header(top: Top, rows: list[Row]) -> tuple[Row | None, int, list[Note]]:
    """The header, the byte at which the data start, and what to say about them."""
    header = find_header(top)
    first = header or next(row for row in top.rows if len(row.cells) == top.width)
    line = str(first.line)
    notes = []
    if above := sum(row.line < first.line for row in rows):
        message = f"Skipped {counted(above, 'line')} above the table at line {line}"
        notes.append(Note("reading", f"{message}; --header overrules.", 0.3))
    if header is None:
        message = f"Found no header, so the columns are V1, V2, ...; --header {line} reads names."
        notes.append(overruled(message, f"Read line {line} as names", "--header", line))
        return None, first.start, notes
    if 2 * header.values >= len(header.filled):
        message = f"Read line {line} as names, though it has numbers; --header 0 reads it as data."
        label = f"Read line {line} as data"
        notes.append(overruled(message, label, "--header", "0", effect=0.05, kind="numeric header"))
    if between := subheadings(top, header):
        lines = listed(f"line {row.line}" for row in between)
        message = f"Skipped {lines}, as units or headings; --header {line} keeps all that follows."
        worded = [row for row in between if any(map(str.isalpha, "".join(row.cells)))]
        is_survey = not all(describes_values(top, row) for row in worded)
        kind = "second header" if is_survey else "reading"
        notes.append(overruled(message, f"Keep {lines}", "--header", line, kind=kind))
    return header, [header, *between][-1].stop, notes


def _headers(top: Top, header: Row | None, separator: str) -> list[str]:
    if header is None:
        return [f"V{place + 1}" for place in range(top.width)]
    if has_row_names(top, header, separator):
        return ["", *header.cells]
    named = max(place for place, cell in enumerate(header.cells, 1) if cell)
    return header.cells[: max(named, top.width)]


def _likely_decimal(top: Top, separator: str, reading: Reading) -> str:
    """A guess, as is the next, that spares pandas a second try. Types are judged on all rows."""
    is_comma = top.decimal_marks == {","} or (not top.decimal_marks and separator == ";")
    mark = reading.decimal or ("," if is_comma else ".")
    return mark if mark != separator else ".,".replace(mark, "")


def _likely_columns(
    top: Top, layout: Layout, reading: Reading
) -> tuple[frozenset[int], frozenset[int]]:
    """Those that are more than plain numbers, and those of plain numbers such as 1.234."""
    mark = layout.decimal
    plain = {Trait.NUMBER, Trait.NOT_DIGITS, Trait.FRACTION, DECIMAL[mark]}
    if mark == reading.decimal or top.decimal_marks <= {mark}:
        plain.add(EITHER[mark])
    textual = set()
    undecided = set[int]()
    for place, shapes in enumerate(top.shapes):
        numbers = {shape for shape in shapes if isinstance(shape, NumberShape)}
        traits = {trait for shape in numbers for trait in shape.traits}
        has_unit = any(shape.unit for shape in numbers)
        if has_unit or traits - plain or set(shapes) - numbers - {Trait.MARK}:
            textual.add(place)
        elif EITHER[mark] in traits and DECIMAL[mark] not in traits:
            has_zero = any(cell.lstrip("-").startswith("0") for cell in top.columns[place])
            undecided.update(() if has_zero else [place])
    return frozenset(textual), frozenset(undecided)
