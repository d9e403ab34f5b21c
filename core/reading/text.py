"""A byte range of delimited text: checked row by row, so that no cell can shift."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..errors import FitbenchError
from ..notes import counted
from ..table import Indices, Labels, Values
from .chunks import Look
from .faults import not_text, unclosed_quote
from .numbers import any_long
from .parsing import QUICK_MARKS, Layout, first_parse, parse
from .records import records_of
from .scan import Scan, with_line_feeds
from .store import Span
from .subtotals import are_subtotals, labelled_as_totals


@dataclass(frozen=True)
class _Rows:
    data: bytes  # the rows alone, each ended by a line feed
    records: Indices  # which of the span's records they are
    skipped: dict[str, list[int]]
    changed: bool


@dataclass(frozen=True)
class TextChunk:
    span: Span
    layout: Layout
    textual: frozenset[int]  # columns known to hold more than plain numbers
    marked: frozenset[int] = frozenset()  # columns of plain numbers and marks for missing
    regular: bool = False  # known to need no tidying
    subtotals: tuple[int, ...] = ()  # the records that are left out as such

    @property
    def decimal(self) -> str:
        return self.layout.decimal

    def first_look(self) -> Look:
        found = self._scan()
        check_text(found, self.layout.name, self.span)
        rows = self._rows(found)
        # Skipping spaces slows pandas by a third. Only quotes after them need it, since text is trimmed later.
        layout = replace(
            self.layout,
            padded=not found.strict or f"{found.separator} ".encode() in rows.data[:4096],
        )
        cells, marks = first_parse(rows.data, layout, self.textual)
        without_totals = None
        if not (layout.literal or self.subtotals) and len(
            places := labelled_as_totals(cells.values())
        ):
            without_totals = replace(self, subtotals=tuple(rows.records[places].tolist()))
            if are_subtotals(places, cells.values(), layout.decimal):
                return without_totals.first_look()
        codes = self._codes(rows, found, cells)
        cells |= parse(rows.data, layout, codes, codes, layout.blanks)
        textual = frozenset(place for place, column in cells.items() if isinstance(column, Labels))
        marks = {place: column for place, column in marks.items() if place not in textual}
        settled = replace(
            self, layout=layout, textual=textual, marked=frozenset(marks), regular=not rows.changed
        )
        return Look(settled, len(rows.records), cells, rows.skipped, marks, without_totals)

    def read(self, places: Collection[int], as_text: Collection[int] = ()) -> dict[int, Values]:
        data, layout, textual = self._data(), self.layout, self.textual.union(as_text)
        marked = self.marked.intersection(places) - textual
        cells = parse(data, layout, set(places) - marked, textual, layout.blanks)
        return cells | parse(data, layout, marked, (), layout.blanks + QUICK_MARKS)

    def records(self, places: Sequence[int | None], harmless: bool) -> list[bytes]:
        data, layout = self._data(), self.layout
        if harmless and list(places) == list(range(layout.most)) and layout.most == layout.width:
            if (
                b"," not in data
                and b'"' not in data
                and b"\t" not in data.replace(layout.separator.encode(), b"")
            ):
                return data.replace(layout.separator.encode(), b",").split(b"\n")[:-1]
            if layout.separator == "," and b"\t" not in data and (found := Scan(data, ",")).strict:
                return found.records()
        present = [place for place in places if place is not None]
        cells = parse(data, layout, present, present, missing=())
        return records_of([None if place is None else cells[place] for place in places])

    def where(self, row: int) -> str:
        found = self._scan()
        above = found.lines_before(found.starts[self._rows(found).records[[row]]])
        return f"line {self.first_line + above[0]} of {self.layout.name}"

    @property
    def first_line(self) -> int:
        return self.span.store.line_at(self.span.start)

    def _scan(self) -> Scan:
        return Scan(with_line_feeds(self.span.read()), self.layout.separator)

    def _data(self) -> bytes:
        return with_line_feeds(self.span.read()) if self.regular else self._rows(self._scan()).data

    def _rows(self, found: Scan) -> _Rows:
        layout, starts, ends, counts = self.layout, found.starts, found.ends, found.cell_counts()
        keep = ~found.blank_records()
        doubtful = keep & (counts != layout.width)
        if layout.most > layout.width:
            doubtful &= ~(
                (counts == layout.width + 1) & found.separators.at(np.maximum(ends - 1, 0))
            )
        firsts, lengths = found.codes[starts], ends - starts
        if layout.starts_with_value:
            doubtful |= firsts == ord("#")
        for header in layout.repeats:
            doubtful |= (lengths == len(header)) & (firsts == header[0])
        skipped, mended = defaultdict(list), {}
        if subtotals := list(self.subtotals):
            skipped["subtotal"] = found.lines_before(starts[subtotals]).tolist()
            keep[subtotals] = doubtful[subtotals] = False
        places = np.flatnonzero(doubtful)
        for place, above in zip(
            places.tolist(), found.lines_before(starts[places]).tolist(), strict=True
        ):
            record, count = found.data[starts[place] : ends[place]], int(counts[place])
            if record in layout.repeats or layout.is_comment(record, count):
                skipped["repeated header" if record in layout.repeats else "comment"].append(above)
                keep[place] = False
            elif count != layout.width:
                mended[place] = self._mended(record, count, above)
        if keep.all() and not mended:
            return _Rows(found.data, np.arange(len(ends)), {}, False)
        records, kept = found.records(), np.flatnonzero(keep)
        data = b"\n".join([*(mended.get(place, records[place]) for place in kept.tolist()), b""])
        return _Rows(data, kept, dict(skipped), True)

    def _mended(self, record: bytes, count: int, above: int) -> bytes:
        """A row may lack only unnamed last cells, and may have only such empty extra ones as its neighbours have."""
        layout, separator = self.layout, self.layout.separator.encode()
        if layout.fewest <= count < layout.width:
            return record + separator * (layout.width - count)
        if layout.width < count <= layout.most:
            row, *extra = record.rsplit(separator, count - layout.width)
            if all(cell.strip() in (b"", b'""') for cell in extra):
                return row
        line = self.first_line + above
        message = f"Line {line} of {layout.name} has {counted(count, 'cell')}, but the table has {layout.width:,}."
        fix = (
            "Put quotes round a cell that holds the separator"
            if count > layout.width
            else "Add the missing cells"
        )
        raise FitbenchError(message, f"{fix}, or check --separator and --header.")

    def _codes(self, rows: _Rows, found: Scan, cells: dict[int, Values]) -> set[int]:
        """Columns of whole numbers that, as floats, would lose leading zeros or last digits."""
        whole = {place: values for place, values in cells.items() if _may_be_whole(values)}
        if not whole or not rows.data:
            return set()
        found = Scan(rows.data, self.layout.separator) if rows.changed else found
        long = {place for place, values in whole.items() if any_long(np.asarray(values))}
        return long | (whole.keys() & found.columns_with_leading_zeros())


def check_text(found: Scan, name: str, origin: Span) -> None:
    """Refuses bytes that are not text, and quotes that run away."""

    def line_of(place: int) -> int:
        return origin.store.line_at(origin.start) + found.data.count(b"\n", 0, place)

    bad = found.data.find(b"\0")
    if not found.data.isascii():
        try:
            found.data.decode()
        except UnicodeDecodeError as error:
            bad = error.start
    if bad >= 0:
        raise not_text(name, line_of(bad))
    if (quote := found.runaway_quote()) is not None:
        raise unclosed_quote(name, line_of(quote))


def _may_be_whole(values: Values) -> bool:
    return not isinstance(values, Labels) and not (values[:32] > np.floor(values[:32])).any()
