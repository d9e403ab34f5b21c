"""Where the quotes, separators and record ends of delimited text are, found without parsing its cells."""

from __future__ import annotations

import re

import numpy as np

from ..table import Flags, Indices
from .bits import Bits

QUOTE, NEWLINE, RETURN, SPACE, TAB, ZERO = b'"\n\r \t0'


class Scan:
    def __init__(self, data: bytes, separator: str) -> None:
        self.data, self.separator, self.codes = data, separator, np.frombuffer(data, np.uint8)
        self._newlines, self._all_separators = self._find(NEWLINE), self._find(ord(separator))
        self._quotes = self._find(QUOTE)
        self._marks, self._inside = (
            self._quotes,
            self._quotes,
        )  # each quoted stretch's two ends; its whole length
        self.strict = (
            True  # quoted as RFC 4180 has it, so that any program would see the same cells
        )
        self.separators, ends = self._all_separators, self._newlines
        if self._quotes:
            self._inside = self._marks.toggled()
            if not self._quoted_strictly():
                self.strict, self._marks = False, self._quotes_at_cell_edges()
                self._inside = self._marks.toggled()
            self.separators, ends = self.separators - self._inside, ends - self._inside
        self.left_open = bool(self._inside.at(np.array([len(data)]))[0])
        self.ends = ends.places()  # of the records
        self.starts = np.concatenate([[0], self.ends[:-1] + 1])

    def cell_counts(self) -> Indices:
        return np.diff(self.separators.count_before(self.ends), prepend=0) + 1

    def blank_records(self) -> Flags:
        first = self.codes[self.starts]
        if not ((first <= QUOTE) | (first == ord(self.separator))).any():
            return np.zeros(len(first), bool)
        content = Bits.of(self.codes > SPACE) - self._quotes - self.separators
        blank: Flags = np.diff(content.count_before(self.ends), prepend=0) == 0
        return blank

    def records(self) -> list[bytes]:
        lines = self.data.split(b"\n")[:-1]
        if len(lines) == len(self.ends):
            return lines
        return [
            self.data[start:end]
            for start, end in zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        ]

    def columns_with_leading_zeros(self) -> set[int]:
        openers = (self._all_separators | Bits.of(self.codes <= QUOTE)).following(first=True)
        digits = Bits.of(self.codes >= ZERO) - Bits.of(self.codes > ZERO + 9)
        if not (after_zeros := (openers & Bits.of(self.codes == ZERO)).following() & digits):
            return set()
        places = after_zeros.places()
        starts = self.starts[np.searchsorted(self.ends, places)]
        columns = self.separators.count_before(places) - self.separators.count_before(starts)
        return set(np.flatnonzero(np.bincount(columns)).tolist())

    def quoted(self) -> Flags:
        """For each byte."""
        return self._inside.flags(len(self.data))

    def lines_before(self, places: Indices) -> Indices:
        return self._newlines.count_before(places)

    def runaway_quote(self) -> int | None:
        """The place of a quote that is never closed, or only by a later line's opening quote."""
        if self.strict and not self.left_open:
            return None
        marks = self._marks.places().tolist()
        follows = re.compile(rb" *(?:[%b\r\n]|\Z)" % re.escape(self.separator.encode()))
        for start, end in () if self.strict else zip(marks[::2], marks[1::2], strict=False):
            if self.data.find(b"\n", start, end) >= 0 and not follows.match(self.data, end + 1):
                return int(start)
        return int(marks[-1]) if self.left_open else None

    def _find(self, byte: int) -> Bits:
        return Bits.of(self.codes == byte) if byte in self.data else Bits.none(len(self.data))

    def _quoted_strictly(self) -> bool:
        edges = self._all_separators | self._newlines | self._quotes | self._find(RETURN)
        opens_late = (self._quotes & self._inside) - edges.following(first=True)
        closes_early = (self._quotes - self._inside).following() - edges
        return not opens_late and not closes_early.count_before(np.array([len(self.data)]))[0]

    def _quotes_at_cell_edges(self) -> Bits:
        """A quote opens only at the start of a cell: the one in `5" pipe` is a letter like any other."""
        quoted = re.compile(
            rb'(?<![^%b\r\n]) *+(")(?:[^"]++|"")*+(")?' % re.escape(self.separator.encode())
        )
        places = [
            place
            for match in quoted.finditer(self.data)
            for place in (match.start(1), match.start(2))
        ]
        flags = np.zeros(len(self.data), bool)
        flags[[place for place in places if place >= 0]] = True
        return Bits.of(flags)


def with_line_feeds(data: bytes) -> bytes:
    """Each line, the last too, ended by a line feed alone."""
    if b"\r" in data:
        codes = np.frombuffer(data, np.uint8)
        if Bits.of(codes == RETURN).following() - Bits.of(codes == NEWLINE):
            data = data.replace(b"\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        else:  # ten times quicker, for the usual file from Windows
            data = data.replace(b"\r", b"")
    return data if data.endswith(b"\n") else data + b"\n"
