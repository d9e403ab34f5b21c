"""A run of records of delimited text, checked row by row so that no cell can shift."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from ...errors import FitbenchError
from ...notes import counted
from ...table import Flags, Indices, Labels, Values
from ..bytes.decoding import not_text
from ..bytes.store import Span
from ..raw import Parsed
from ..records import records_of
from ..types.numbers import any_long
from .parsing import Layout, first_parse, parse, parse_as_typed
from .scan import Scan, scan, unclosed_quote, with_line_feeds


class ScannedText:
    """Spans of one file or several, joined and scanned. Bad bytes and open quotes are refused."""

    def __init__(self, spans: Sequence[Span], separator: str) -> None:
        parts = [with_line_feeds(span.read()) for span in spans]
        self.spans = spans
        self.bounds = list(accumulate(map(len, parts), initial=0))
        self.typed = b"".join(parts)
        self.scan = scan(self.typed, separator)
        bad = self.typed.find(b"\0")
        if not self.typed.isascii():
            try:
                self.typed.decode()
            except UnicodeDecodeError as error:
                bad = error.start
        if bad >= 0:
            raise not_text(self.where(bad))
        if (quote := self.scan.runaway_quote()) is not None:
            raise unclosed_quote(self.where(quote))

    def where(self, place: int) -> str:
        part = int(np.searchsorted(self.bounds, place, side="right")) - 1
        span = self.spans[part]
        line = span.store.line_at(span.start) + self.typed.count(b"\n", self.bounds[part], place)
        return f"line {line} of {span.store.name}"


@dataclass(frozen=True)
class _RowBytes:
    data: bytes  # the rows alone, each ended by a line feed
    starts: Indices  # of each, in the text as it was typed
    skipped: dict[str, list[int]]  # the starts of other lines, by kind


@dataclass(frozen=True, kw_only=True)
class TextChunk:
    spans: tuple[Span, ...]  # one in each file that it touches
    layout: Layout
    textual: frozenset[int]  # columns known to hold more than plain numbers
    first_file: int = 0
    left_out: tuple[int, ...] = ()  # rows, counted as if none were
    regular: bool = False  # known to need no tidying

    @property
    def decimal(self) -> str:
        return self.layout.decimal

    def parse(self) -> Parsed:
        text = ScannedText(self.spans, self.layout.separator)
        rows = self._rows(text)
        # Skipping spaces slows pandas by a third, and text is trimmed later in any case.
        padded = not text.scan.strict or f"{self.layout.separator} ".encode() in rows.data[:4096]
        layout = replace(self.layout, padded=padded)
        cells, marks = first_parse(rows.data, layout, self.textual)
        codes = _columns_of_codes(rows.data, text.scan, cells)
        cells |= parse(rows.data, layout, codes, codes)
        textual = frozenset(place for place, column in cells.items() if isinstance(column, Labels))
        return Parsed(
            chunk=replace(self, layout=layout, textual=textual, regular=rows.data is text.typed),
            sizes=np.diff(np.searchsorted(rows.starts, text.bounds)).tolist(),
            cells=cells,
            skipped={kind: (len(at), text.where(at[0])) for kind, at in rows.skipped.items()},
            marks={place: column for place, column in marks.items() if place not in textual},
        )

    def read(self, places: Collection[int], as_text: Collection[int] = ()) -> dict[int, Values]:
        return parse(self._data(), self.layout, places, self.textual.union(as_text))

    def records(self, places: Sequence[int | None], harmless: bool) -> list[bytes]:
        data = self._data()
        layout = self.layout
        is_whole = list(places) == list(range(layout.most)) and layout.most == layout.width
        if layout.separator != "," and b"," not in data and b'"' not in data:
            data = data.replace(layout.separator.encode(), b",")
            layout = replace(layout, separator=",")
        if harmless and is_whole and layout.separator == "," and b"\t" not in data:
            found = Scan(data, ",")
            if found.strict:
                return found.records()
        cells = parse_as_typed(data, layout, [place for place in places if place is not None])
        return records_of([None if place is None else cells[place] for place in places])

    def where(self, row: int) -> str:
        text = ScannedText(self.spans, self.layout.separator)
        return text.where(int(self._rows(text).starts[row]))

    def _data(self) -> bytes:
        if self.regular:
            return b"".join(with_line_feeds(span.read()) for span in self.spans)
        return self._rows(ScannedText(self.spans, self.layout.separator)).data

    def _rows(self, text: ScannedText) -> _RowBytes:
        found = text.scan
        counts = found.cell_counts()
        keep = ~found.blank_records()
        skipped = defaultdict(list)
        mended = {}
        for place in np.flatnonzero(keep & self._doubtful(found, counts)).tolist():
            start = int(found.starts[place])
            record = found.data[start : found.ends[place]]
            count = int(counts[place])
            if record in self.layout.repeats or self._is_comment(record, count):
                kind = "repeated header" if record in self.layout.repeats else "comment"
                skipped[kind].append(start)
                keep[place] = False
            elif count != self.layout.width:
                mended[place] = self._mended(record, count, text, start)
        kept = np.delete(np.flatnonzero(keep), list(self.left_out))
        if len(kept) == len(keep) and not mended:
            return _RowBytes(found.data, found.starts, {})
        records = found.records()
        data = b"\n".join([*(mended.get(place, records[place]) for place in kept.tolist()), b""])
        return _RowBytes(data, found.starts[kept], skipped)

    def _doubtful(self, found: Scan, counts: Indices) -> Flags:
        """The records that may not be plain rows."""
        layout = self.layout
        doubtful: Flags = counts != layout.width
        if layout.most > layout.width:  # pandas itself drops one spare separator
            ends_in_separator = found.codes[found.ends - 1] == ord(layout.separator)
            doubtful &= ~((counts == layout.width + 1) & ends_in_separator)
        firsts = found.firsts
        if layout.starts_with_value:
            doubtful |= firsts == ord("#")
        for header in layout.repeats:
            doubtful |= (found.ends - found.starts == len(header)) & (firsts == header[0])
        return doubtful

    def _is_comment(self, record: bytes, count: int) -> bool:
        if record.startswith((b"# ", b"## ")):
            return count != self.layout.width or self.layout.starts_with_value
        return record.startswith(b"#") and count == 1 < self.layout.width

    def _mended(self, record: bytes, count: int, text: ScannedText, start: int) -> bytes:
        """A row may lack unnamed last cells, or have such empty extra ones as its neighbours."""
        width = self.layout.width
        separator = self.layout.separator.encode()
        if self.layout.fewest <= count < width:
            return record + separator * (width - count)
        if width < count <= self.layout.most:
            row, *extra = record.rsplit(separator, count - width)
            if all(cell.strip() in (b"", b'""') for cell in extra):
                return row
        cells = counted(count, "cell")
        message = f"L{text.where(start)[1:]} has {cells}, but the table has {width:,}."
        fix = "Quote a cell that holds the separator" if count > width else "Add the missing cells"
        raise FitbenchError(message, f"{fix}, or check --separator and --header.")


def _columns_of_codes(data: bytes, found: Scan, cells: dict[int, Values]) -> set[int]:
    """Columns of whole numbers that, as floats, would lose leading zeros or last digits."""
    whole = {
        place: values
        for place, values in cells.items()
        if not isinstance(values, Labels) and not (values[:32] > np.floor(values[:32])).any()
    }
    if not whole or not data:
        return set()
    if data is not found.data:
        found = Scan(data, found.separator)
    long = {place for place, values in whole.items() if any_long(values)}
    return long | (whole.keys() & found.columns_with_leading_zeros())
