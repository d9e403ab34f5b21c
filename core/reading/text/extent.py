"""Finds where a table ends, above notes or another table, and cuts it into runs of records."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from ...errors import FitbenchError
from ...jobs import checkpoint
from ...table import Flags, Indices
from .. import raw
from ..bytes.store import Store
from ..types.shapes import NO_VALUE, is_value
from ..types.traits import Trait
from .dialect import LONGEST_RECORD, Row, rows_of
from .scan import Scan, scan, unclosed_quote
from .top import Top

_NOTE = re.compile(
    r"(?:(?:data )?sources?|notes?|quelle|exported|generated)\b.*:|[#*] |©|```|\+-{3}|\(\d+ rows?",
    re.IGNORECASE,
)
_MOST_SUSPECTS = 100  # records of one run that are examined as the header of another table
_NEARBY = 6  # records on each side of one
_TAIL_RECORDS = 60


@dataclass(frozen=True, kw_only=True)
class Extent:
    cuts: list[int]  # from the table's first byte to its end
    footer: Row | None  # the first row of the notes below it
    next_table: int | None  # the byte at which another starts


@dataclass(frozen=True, kw_only=True)
class EndFinder:
    top: Top
    header: Row | None
    separator: str
    piece_bytes: int
    one_table: bool  # the user says that there is no other
    kept: Collection[str]  # cells that start a row of data, however like a note it looks

    @property
    def _stretch(self) -> int:
        """Bytes that are scanned at once: few enough to stay in the processor's cache."""
        return self.piece_bytes // 8

    def extent(self, store: Store, start: int, most_rows: int | None) -> Extent:
        cuts = [start]
        recent = [start]  # the starts of the last records
        next_table = None
        step = most_rows or raw.PIECE_ROWS
        uncut = 0  # records since the last cut
        for offset, found in self._scans(store, start):
            stops = offset + found.ends + 1
            cuts += stops[step - uncut - 1 :: step].tolist()
            uncut = (uncut + len(stops)) % step
            if uncut and stops[-1] - cuts[-1] > self.piece_bytes - self._stretch:
                cuts.append(int(stops[-1]))
                uncut = 0
            starts = np.concatenate([recent, offset + found.starts])
            blank = found.blank_records()
            next_table = None if self.one_table else self._next_table(store, found, starts, blank)
            filled = np.delete(starts, len(recent) + np.flatnonzero(blank))
            last = np.searchsorted(filled, next_table or store.size)
            recent = filled[:last][-_TAIL_RECORDS:].tolist() or recent
            if most_rows and len(cuts) > 1 and cuts[1] < (next_table or store.size):
                return Extent(cuts=cuts[:2], footer=None, next_table=None)
            if next_table:
                break
        end = next_table or store.size
        footer = self._footer(store, recent, end)
        end = footer.start if footer else end
        cuts = [*(cut for cut in cuts if cut < end), end]
        return Extent(cuts=cuts, footer=footer, next_table=next_table)

    def _scans(self, store: Store, start: int) -> Iterator[tuple[int, Scan]]:
        """Stretches of the text that hold whole records, each with its first byte."""
        reach = self._stretch
        while start < store.size:
            checkpoint(f"Opening {store.name}")
            is_last = start + reach >= store.size
            data = store.read(start, start + reach)
            found = scan(data + b"\n" if is_last and data[-1:] != b"\n" else data, self.separator)
            if len(found.ends):
                yield start, found
                start += int(found.ends[-1]) + 1
            elif is_last or reach >= LONGEST_RECORD:
                quote = found.runaway_quote()
                where = f"line {store.line_at(start + (quote or 0))} of {store.name}"
                if quote is not None:
                    raise unclosed_quote(where)
                message = f"The row on {where} is longer than {LONGEST_RECORD >> 20} MB."
                raise FitbenchError(message, "Check that the file has a row on each line.")
            else:
                reach *= 2

    def _next_table(self, store: Store, found: Scan, starts: Indices, blank: Flags) -> int | None:
        """`starts` are those of some earlier records, and then of the records of `found`."""
        suspects = np.append(True, blank[:-1]) | np.append([False, False], blank[:-2])[: len(blank)]
        if self.top.valued:
            suspects |= found.digitless_records()
        earlier = len(starts) - len(blank)
        for record in (np.flatnonzero(suspects & ~blank)[:_MOST_SUSPECTS] + earlier).tolist():
            start = int(starts[record])
            first = int(starts[max(record - _NEARBY, 0)])
            own = record - earlier
            line = rows_of(found.data[found.starts[own] : found.ends[own]], self.separator)
            if first == start or not line or not self._may_be_header(line[0]):
                continue
            stop = start + _NEARBY * max(200, 3 * line[0].stop)
            rows = rows_of(store.read(first, stop), self.separator, first)
            above = [row for row in rows if row.start < start]
            titles = list(takewhile(lambda row: len(row.filled) == 1, reversed(above[1:])))
            below = [row for row in rows if row.start >= start]
            if (
                above
                and len(below) > 1
                and self._starts_table(above[-1 - len(titles)], titles, below)
            ):
                return [below[0], *titles][-1].start
        return None

    def _may_be_header(self, row: Row) -> bool:
        if row.comment or len(set(row.filled)) < max(2, len(row.filled) / 2):
            return False
        words = set(map(str.lower, self.top.words(row))) - NO_VALUE
        is_repeat = self.header is not None and row.cells == self.header.cells
        is_unlike = len(row.cells) != self.top.width or bool(words) or not self.top.valued
        return is_unlike or is_repeat or self._shares_name(row)

    def _shares_name(self, row: Row) -> bool:
        first = self.header and self.header.cells[0]
        return bool(first) and row.cells[0] == first and not is_value(row.shapes[0])

    def _starts_table(self, last: Row, titles: Sequence[Row], rows: Sequence[Row]) -> bool:
        """Whether `rows` are another table. Above them are `titles`, and above those is `last`."""
        header, first = rows[:2]
        has_gap = header.gaps > last.gaps
        is_titled = any(
            not row.comment and (has_gap or len(row.cells) != self.top.width) for row in titles
        )
        if len(first.cells) != len(header.cells):
            return False
        if self.header and header.filled == self.header.filled:
            return is_titled  # otherwise files that were joined end to end
        if len(header.cells) != self.top.width:
            fits = len(header.filled) == len(self.top.used) and header.values > 0
            return (has_gap and not fits) or (not header.values and first.values > 0)
        if self.top.valued and self._shares_name(header):
            return has_gap or bool(self.top.words(header))
        if header.values or _has_a_level(header, [*self.top.body, *rows[1:]]):
            return False
        if self.top.valued and not first.values:
            return False
        has_other_rows = first.values > 0 and not self.top.is_data(first)
        return is_titled or (has_gap and (has_other_rows or self.top.misfits(header) > 1))

    def _footer(self, store: Store, starts: Sequence[int], end: int) -> Row | None:
        last = rows_of(store.read(starts[-1], end), self.separator)
        if not last or (len(last[-1].filled) == self.top.width and self.top.is_data(last[-1])):
            return None
        rows = rows_of(store.read(starts[0], end), self.separator, starts[0])
        first = len(rows)
        for place in range(len(rows) - 1, 0, -1):
            row = rows[place]
            is_full = len(row.cells) == self.top.width and len(row.filled) > 1
            is_note = self._is_note(row, rows[:place])
            if is_full and not is_note and not self.top.words(row):
                break
            # Below a blank row and one note, all is notes unless the table goes on.
            if is_note and (place == first - 1 or row.gaps > rows[place - 1].gaps):
                first = place
        return rows[first] if first < len(rows) else None

    def _is_note(self, row: Row, above: Sequence[Row]) -> bool:
        text = row.filled[0]
        place = row.cells.index(text)
        if text in self.kept or is_value(row.shapes[place]) or row.shapes[place] is Trait.MARK:
            return False
        width = self.top.width
        table = [other for other in above if len(other.cells) == width and len(other.filled) > 1]
        earlier = [other for other in (*table, *self.top.body) if other.start < row.start]
        column = [other.cells[place] for other in earlier if place < width]
        if _NOTE.match(text):
            return sum(bool(_NOTE.match(cell)) for cell in column) <= len(column) / 4
        if width == 1 or text in column:
            return False
        gaps = [other.gaps for other in table]
        is_apart = bool(gaps) and row.gaps > gaps[-1] and gaps[-1] - gaps[0] < len(gaps) / 2
        is_misplaced = place in self.top.valued or (place >= width and len(row.filled) == 1)
        if len(row.cells) == width and len(row.filled) > 1:
            return is_apart and is_misplaced and len(row.filled) < len(self.top.used)
        if row.values > 1:
            return False  # more like a damaged row, which is an error
        is_prose = len(text.split()) > 2 + max((len(cell.split()) for cell in column), default=0)
        is_misplaced &= text.lower() not in NO_VALUE
        is_caption = (len(row.cells) == 1 and " " in text) or (
            len(row.cells) < width and "total" in text.lower()
        )
        return is_apart or is_prose or is_misplaced or is_caption


def _has_a_level(row: Row, others: Sequence[Row]) -> bool:
    """A cell that stands in the same column of other rows is a value, and not a column's name."""
    return any(
        cell and cell == theirs
        for other in others
        if other.cells != row.cells
        for cell, theirs in zip(row.cells, other.cells, strict=False)
    )
