"""Where the quotes, separators and record ends of delimited text are, found without parsing it."""

from __future__ import annotations

import re
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...errors import FitbenchError
from ...table import Flags, Indices
from .bits import Bits

QUOTE, NEWLINE, RETURN, SPACE, ZERO = b'"\n\r 0'


class Scan:
    def __init__(self, data: bytes, separator: str) -> None:
        self.data = data
        self.separator = separator
        self.codes = np.frombuffer(data, np.uint8)
        self._newlines = self._find(NEWLINE)
        self._has_quotes = QUOTE in data
        self._quotes = self._find(QUOTE) if self._has_quotes else Bits.none(len(data))
        self._edges = self._quotes  # the quotes that open or close a stretch of text
        self._quoted = self._quotes.toggled() if self._has_quotes else self._quotes
        # Quoted as RFC 4180 has it, so that any program would see the same cells.
        self.strict = not self._has_quotes or self._is_strict()
        if not self.strict:
            self._edges = self._quotes_at_cell_edges()
            self._quoted = self._edges.toggled()
        self.left_open = bool(self._quoted.words[-1] >> 63)
        self.ends = self._unquoted(self._newlines).places()  # of the records
        self.starts = np.zeros_like(self.ends)
        np.add(self.ends[:-1], 1, out=self.starts[1:])

    @cached_property
    def firsts(self) -> NDArray[np.uint8]:
        """Each record's first byte."""
        return self.codes.take(self.starts)

    @cached_property
    def _leading(self) -> NDArray[np.uint8]:
        """Each record's first and second byte, which often spare a look at all the others."""
        return np.stack([self.firsts, self.codes.take(np.minimum(self.starts + 1, self.ends))])

    @cached_property
    def _separators(self) -> Bits:
        """Quoted ones included."""
        return self._find(ord(self.separator))

    @cached_property
    def _digits(self) -> Bits:
        return Bits.where(self.codes, ZERO, ZERO + 9)

    def cell_counts(self) -> Indices:
        return self._in_each_record(self._unquoted(self._separators)) + 1

    def blank_records(self) -> Flags:
        leading = self._leading
        if ((leading > QUOTE) & (leading != ord(self.separator))).any(axis=0).all():
            return np.zeros(len(self.ends), bool)
        visible = Bits.where(self.codes, SPACE + 1, 255)
        content = visible - self._quotes - self._unquoted(self._separators)
        blank: Flags = self._in_each_record(content) == 0
        return blank

    def digitless_records(self) -> Flags:
        if (self._leading - ZERO < 10).any(axis=0).all():
            return np.zeros(len(self.ends), bool)
        digitless: Flags = self._in_each_record(self._digits) == 0
        return digitless

    def records(self) -> list[bytes]:
        lines = self.data.split(b"\n")[:-1]
        if len(lines) == len(self.ends):
            return lines
        bounds = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        return [self.data[start:end] for start, end in bounds]

    def columns_with_leading_zeros(self) -> set[int]:
        openers = (self._separators | Bits.where(self.codes, 0, QUOTE)).following(first=True)
        after_zeros = (openers & self._find(ZERO)).following() & self._digits
        if not after_zeros:
            return set()
        places = after_zeros.places()
        starts = self.starts[np.searchsorted(self.ends, places)]
        separators = self._unquoted(self._separators)
        columns = separators.count_before(places) - separators.count_before(starts)
        return set(np.flatnonzero(np.bincount(columns)).tolist())

    def runaway_quote(self) -> int | None:
        """The place of a quote that is never closed, or only by a later line's opening quote."""
        if self.strict and not self.left_open:
            return None
        edges: list[int] = self._edges.places().tolist()
        cell_end = re.compile(rb" *(?:[%b\r\n]|\Z)" % re.escape(self.separator.encode()))
        for start, end in () if self.strict else zip(edges[::2], edges[1::2], strict=False):
            if self.data.find(b"\n", start, end) >= 0 and not cell_end.match(self.data, end + 1):
                return start
        return edges[-1] if self.left_open else None

    def _find(self, byte: int) -> Bits:
        return Bits.where(self.codes, byte, byte)

    def _unquoted(self, flags: Bits) -> Bits:
        return flags - self._quoted if self._has_quotes else flags

    def _in_each_record(self, flags: Bits) -> Indices:
        return np.diff(flags.count_before(self.ends), prepend=0)

    def _is_strict(self) -> bool:
        edges = self._separators | self._newlines | self._quotes | self._find(RETURN)
        opens_late = (self._quotes & self._quoted) - edges.following(first=True)
        closes_early = (self._quotes - self._quoted).following() - edges
        return not opens_late and not closes_early.count_before(np.array([len(self.data)]))[0]

    def _quotes_at_cell_edges(self) -> Bits:
        """A quote opens only at the start of a cell: the one in `5" pipe` is a mere letter."""
        quoted = rb'(?<![^%b\r\n]) *+(")(?:[^"]++|"")*+(")?' % re.escape(self.separator.encode())
        places = [match.start(end) for match in re.finditer(quoted, self.data) for end in (1, 2)]
        flags = np.zeros(len(self.data), np.uint8)
        flags[[place for place in places if place >= 0]] = 1
        return Bits.where(flags, 1, 1)


def scan(data: bytes, separator: str) -> Scan:
    r"""With each \" turned into "", if that is what makes sense of the quotes. No byte moves."""
    found = Scan(data, separator)
    if found.strict and not found.left_open:
        return found
    if b"\\" not in data or b'\\"' not in data:  # one byte is far quicker to search for
        return found
    doubled = re.sub(rb'\\[\\"]', lambda match: b'""' if b'"' in match[0] else match[0], data)
    unescaped = Scan(doubled, separator)
    is_better = unescaped.strict and not (found.strict and unescaped.left_open)
    return unescaped if is_better else found


def unclosed_quote(where: str) -> FitbenchError:
    message = f"L{where[1:]} opens a quote that is not closed."
    return FitbenchError(message, 'Close it or remove it; inside quotes, write a quote as "".')


def with_line_feeds(data: bytes) -> bytes:
    """Each line, the last too, ended by a line feed alone."""
    if b"\r" in data:
        codes = np.frombuffer(data, np.uint8)
        if Bits.where(codes, RETURN, RETURN).following() - Bits.where(codes, NEWLINE, NEWLINE):
            data = re.sub(rb"\r{1,2}\n|\r", b"\n", data)
        data = data.replace(b"\r", b"")
    return data if data.endswith(b"\n") else data + b"\n"
