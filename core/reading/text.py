"""A byte range of delimited text: checked row by row, so that no cell can shift."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..errors import FitbenchError
from ..notes import counted
from ..table import Flags, Indices, Labels, Values
from .chunks import Look
from .numbers import EXACT_DIGITS
from .parsing import QUICK_MARKS, Layout, first_parse, parse
from .records import records_of
from .scan import NEWLINE, QUOTE, SPACE, Scan, count_before, scan, unclosed_quote
from .store import Span
from .unpack import not_text


@dataclass(frozen=True)
class _Rows:
    data: bytes  # the rows alone, each ended by a line feed
    records: Indices  # which of the span's records they are
    skipped: dict[str, list[int]]
    changed: bool


@dataclass(frozen=True)
class TextChunk:
    span: Span
    line: int
    layout: Layout
    textual: frozenset[int]  # columns known to hold more than plain numbers
    marked: frozenset[int] = frozenset()  # columns of plain numbers and marks for missing
    regular: bool = False  # known to need no tidying

    @property
    def decimal(self) -> str:
        return self.layout.decimal

    def first_look(self) -> Look:
        found = self._scan()
        check_text(found, self.layout.separator, self.layout.name, self.line)
        rows = self._rows(found)
        cells, marks = first_parse(rows.data, self.layout, self.textual)
        codes = self._codes(rows, found, cells)
        cells |= parse(rows.data, self.layout, codes, codes, self.layout.blanks)
        textual = frozenset(place for place, column in cells.items() if isinstance(column, Labels))
        marks = {place: column for place, column in marks.items() if place not in textual}
        settled = replace(self, textual=textual, marked=frozenset(marks), regular=not rows.changed)
        return Look(settled, len(rows.records), cells, rows.skipped, marks)

    def read(self, places: Collection[int], as_text: Collection[int] = ()) -> dict[int, Values]:
        data, layout, textual = self._data(), self.layout, self.textual.union(as_text)
        marked = self.marked.intersection(places) - textual
        cells = parse(data, layout, set(places) - marked, textual, layout.blanks)
        return cells | parse(data, layout, marked, (), layout.blanks + QUICK_MARKS)

    def records(self, places: Sequence[int | None], harmless: bool) -> list[bytes]:
        data, layout = self._data(), self.layout
        if harmless and list(places) == list(range(layout.most)) and layout.most == layout.width:
            if b"," not in data and b'"' not in data and b"\t" not in data.replace(layout.separator.encode(), b""):
                return data.replace(layout.separator.encode(), b",").split(b"\n")[:-1]
            if layout.separator == "," and b"\t" not in data and (found := scan(data, ",")).strict:
                return _split(found)
        present = [place for place in places if place is not None]
        cells = parse(data, layout, present, present, missing=())
        return records_of([None if place is None else cells[place] for place in places])

    def where(self, row: int) -> str:
        found = self._scan()
        start = _starts(found.record_ends())[self._rows(found).records[row]]
        return f"line {self.line + found.lines_before(start)} of {self.layout.name}"

    def _bytes(self) -> bytes:
        data = self.span.read()
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        return data if data.endswith(b"\n") else data + b"\n"

    def _scan(self) -> Scan:
        return scan(self._bytes(), self.layout.separator)

    def _data(self) -> bytes:
        return self._bytes() if self.regular else self._rows(self._scan()).data

    def _rows(self, found: Scan) -> _Rows:
        layout, ends = self.layout, found.record_ends()
        starts, separators = _starts(ends), found.find(ord(layout.separator))
        counts = np.diff(count_before(separators, ends), prepend=0) + 1
        keep = ~_blank(found, separators, starts, ends)
        spare = (counts == layout.width + 1) & (counts <= layout.most) & separators[ends - 1]
        doubtful = keep & (counts != layout.width) & ~spare
        if layout.starts_with_value:
            doubtful |= found.codes[starts] == ord("#")
        if layout.header:
            doubtful |= (ends - starts == len(layout.header)) & (found.codes[starts] == layout.header[0])
        skipped, mended = defaultdict(list), {}
        places = np.flatnonzero(doubtful)
        lines = count_before(found.codes == NEWLINE, starts[places]) + self.line if len(places) else places
        for place, line in zip(places.tolist(), lines.tolist(), strict=True):
            record, count = found.data[starts[place] : ends[place]], int(counts[place])
            if record == layout.header or layout.is_comment(record, count):
                skipped["repeated header" if record == layout.header else "comment"].append(line)
                keep[place] = False
            elif count != layout.width:
                mended[place] = self._mended(record, count, line)
        if keep.all() and not mended:
            return _Rows(found.data, np.arange(len(ends)), {}, False)
        records, kept = _split(found), np.flatnonzero(keep)
        data = b"\n".join([*(mended.get(place, records[place]) for place in kept.tolist()), b""])
        return _Rows(data, kept, dict(skipped), True)

    def _mended(self, record: bytes, count: int, line: int) -> bytes:
        """A row may lack only unnamed last cells, and may have only such empty extra ones as its neighbours have."""
        layout, separator = self.layout, self.layout.separator.encode()
        if layout.fewest <= count < layout.width:
            return record + separator * (layout.width - count)
        if layout.width < count <= layout.most:
            row, *extra = record.rsplit(separator, count - layout.width)
            if all(cell.strip() in (b"", b'""') for cell in extra):
                return row
        message = f"Line {line} of {layout.name} has {counted(count, 'cell')}, but the table has {layout.width:,}."
        fix = "Put quotes round a cell that holds the separator" if count > layout.width else "Add the missing cells"
        raise FitbenchError(message, f"{fix}, or check --separator and --header.")

    def _codes(self, rows: _Rows, found: Scan, cells: dict[int, Values]) -> set[int]:
        """Columns of whole numbers that, as floats, would lose leading zeros or last digits."""
        whole = {place: values for place, values in cells.items() if _may_be_whole(values)}
        if not whole or not rows.data:
            return set()
        found = scan(rows.data, self.layout.separator) if rows.changed else found
        long = {place for place, values in whole.items() if (np.abs(np.asarray(values)) >= 10.0**EXACT_DIGITS).any()}
        return long | (whole.keys() & _with_leading_zeros(found, ord(self.layout.separator)))


def check_text(found: Scan, separator: str, name: str, line: int) -> None:
    """Refuses bytes that are not text, and quotes that run away. `line` is the first line's number."""
    bad = found.data.find(b"\0")
    if not found.data.isascii():
        try:
            found.data.decode()
        except UnicodeDecodeError as error:
            bad = error.start
    if bad >= 0:
        raise not_text(name, line + found.lines_before(bad))
    if (quote := found.runaway_quote(separator)) is not None:
        raise unclosed_quote(name, line + found.lines_before(quote))


def _may_be_whole(values: Values) -> bool:
    return not isinstance(values, Labels) and not (values[:32] > np.floor(values[:32])).any()


def _with_leading_zeros(found: Scan, separator: int) -> set[int]:
    codes = found.codes
    zeros = codes[:-1] == ord("0")
    zeros &= (codes[1:] >= ord("0")) & (codes[1:] <= ord("9"))
    zeros[1:] &= (codes[:-2] == separator) | (codes[:-2] <= QUOTE)
    if not len(places := np.flatnonzero(zeros)):
        return set()
    ends, separators = found.record_ends(), found.find(separator)
    starts = _starts(ends)[np.searchsorted(ends, places)]
    return set(np.unique(count_before(separators, places) - count_before(separators, starts)).tolist())


def _blank(found: Scan, separators: Flags, starts: Indices, ends: Indices) -> Flags:
    first = found.codes[starts]
    if not ((first <= QUOTE) | separators[starts]).any():
        return np.zeros(len(starts), bool)
    content = (found.codes > SPACE) & (found.codes != QUOTE) & ~separators
    blank: Flags = np.diff(count_before(content, ends), prepend=0) == 0
    return blank


def _starts(ends: Indices) -> Indices:
    return np.concatenate([[0], ends[:-1] + 1])


def _split(found: Scan) -> list[bytes]:
    lines = found.data.split(b"\n")[:-1]
    if found.outside is None or len(ends := found.record_ends()) == len(lines):
        return lines
    return [found.data[start:end] for start, end in zip(_starts(ends).tolist(), ends.tolist(), strict=True)]
