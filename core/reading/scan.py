"""Where the quotes, separators and record ends of delimited text are, found without parsing its cells."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..errors import FitbenchError
from ..jobs import checkpoint
from ..limits import memory_budget
from ..table import Flags, Indices
from .store import Span, Store

PIECE_ROWS = 65_536
PIECE_BYTES = 3 << 20
ROOMY_BYTES = 1 << 30
LONGEST_RECORD = 32 << 20
_SHORTEST_TAIL = 4096  # a shorter end joins the piece before it, so that notes below the table lie in one piece
QUOTE, NEWLINE, RETURN, SPACE = b'"\n\r '


@dataclass(frozen=True)
class Scan:
    data: bytes
    codes: NDArray[np.uint8]
    quotes: Indices  # each quoted stretch's start, then its end; one more start if the last is left open
    strict: bool  # quoted as RFC 4180 has it, so that any program would see the same cells
    outside: Flags | None  # of quotes; None if there are none

    def find(self, byte: int) -> Flags:
        found: Flags = self.codes == byte
        return found if self.outside is None else found & self.outside

    def record_ends(self) -> Indices:
        return np.flatnonzero(self.find(NEWLINE))

    def whole_records(self, most: int) -> tuple[int, int]:
        """How many there are, and the bytes in the first `most` of them."""
        if self.outside is None and (count := self.lines_before(len(self.data))) <= most:
            return count, self.data.rfind(b"\n") + 1
        ends = self.record_ends()
        return len(ends), int(ends[:most][-1]) + 1 if len(ends) else 0

    def lines_before(self, place: int) -> int:
        return int(np.count_nonzero(self.codes[:place] == NEWLINE))

    def runaway_quote(self, separator: str) -> int | None:
        """The place of a quote that is never closed, or only by a later line's opening quote."""
        if not self.strict:
            follows = re.compile(rb" *(?:[%b\n]|\Z)" % re.escape(separator.encode()))
            for start, end in zip(self.quotes[::2].tolist(), self.quotes[1::2].tolist(), strict=False):
                if self.data.find(b"\n", start, end) >= 0 and not follows.match(self.data, end + 1):
                    return int(start)
        return int(self.quotes[-1]) if len(self.quotes) % 2 else None


def scan(data: bytes, separator: str) -> Scan:
    codes = np.frombuffer(data, np.uint8)
    if b'"' not in data:
        return Scan(data, codes, np.empty(0, np.intp), True, None)
    quotes = np.flatnonzero(codes == QUOTE)
    opening, closing = quotes[::2], quotes[1::2]
    beside = np.concatenate([codes[opening[opening > 0] - 1], codes[closing[closing < len(codes) - 1] + 1]])
    strict = bool(np.isin(beside, [ord(separator), NEWLINE, RETURN, QUOTE], kind="table").all())
    if not strict:
        quotes = _opening_and_closing(data, separator)
    lengths = np.diff(quotes, prepend=0, append=len(data))
    return Scan(data, codes, quotes, strict, np.repeat(np.arange(len(lengths)) % 2 == 0, lengths))


def _opening_and_closing(data: bytes, separator: str) -> Indices:
    """A quote opens only at the start of a cell: the one in `5" pipe` is a letter like any other."""
    quoted = re.compile(rb'(?<![^%b\r\n]) *+(")(?:[^"]++|"")*+(")?' % re.escape(separator.encode()))
    places = [place for match in quoted.finditer(data) for place in (match.start(1), match.start(2))]
    return np.array([place for place in places if place >= 0], np.intp)


def count_before(flags: Flags, places: Indices) -> Indices:
    """`cumsum(flags)` just before each place, counted 64 flags at a time."""
    packed = np.packbits(flags, bitorder="little")
    words = np.concatenate([packed, np.zeros(16 - len(packed) % 8, np.uint8)]).view("<u8")
    whole = np.cumsum(np.bitwise_count(words), dtype=np.intp)
    word = places >> 6
    counts: Indices = whole[word] - np.bitwise_count(words[word] >> (places & 63).astype(np.uint64))
    return counts


def unclosed_quote(name: str, line: int) -> FitbenchError:
    message = f"Line {line} of {name} opens a quote that is not closed."
    return FitbenchError(message, 'Close it or remove it; inside quotes, write a quote as "".')


def piece_bytes(width: int) -> int:
    """Each column of each piece has a fixed cost, so pieces are larger where memory allows, and for wide tables."""
    least = PIECE_BYTES * (2 if memory_budget() > ROOMY_BYTES else 1)
    return min(max(least, width * PIECE_BYTES // 512), 4 * PIECE_BYTES)


def cut(
    store: Store, name: str, start: int, line: int, separator: str, width: int, rows: int
) -> Iterator[tuple[Span, int]]:
    """Runs of at most about `rows` whole records, each with the number of its first line."""
    reach = most = piece_bytes(width)
    while start < store.size:
        checkpoint(f"Opening {name}")
        found = scan(store.read(start, start + reach), separator)
        count, length = found.whole_records(rows)
        at_end = start + reach >= store.size
        if store.size - start - length < _SHORTEST_TAIL or (at_end and count <= rows):
            length = store.size - start
        if length:
            yield Span(store, start, start + length), line
            lines = min(count, rows) if found.outside is None else found.lines_before(length)
            start, line = start + length, line + lines
            reach = min(most, 2 * length)
        elif reach < LONGEST_RECORD:
            reach *= 2
        elif len(found.quotes) % 2:
            raise unclosed_quote(name, line + found.lines_before(found.quotes[-1]))
        else:
            message = f"Line {line} of {name} is longer than {LONGEST_RECORD >> 20} MB."
            raise FitbenchError(message, "Check that the file is a table, with a row on each line.")
