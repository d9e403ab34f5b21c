"""Cuts delimited text into runs of whole records."""

from __future__ import annotations

from collections.abc import Iterator

from ..jobs import checkpoint
from ..limits import memory_budget
from .faults import TextFault, unclosed_quote
from .scan import Scan
from .store import Span, Store

PIECE_ROWS = 65_536
PIECE_BYTES = 3 << 20
ROOMY_BYTES = 1 << 30
LONGEST_RECORD = 32 << 20
_SHORTEST_TAIL = (
    4096  # a shorter end joins the piece before it, so that notes below the table lie in one piece
)
_GLANCE = 16 << 10


def piece_bytes(width: int) -> int:
    """Each column of each piece has a fixed cost, so pieces are larger where memory allows, and for wide tables."""
    least = PIECE_BYTES * (2 if memory_budget() > ROOMY_BYTES else 1)
    return min(max(least, width * PIECE_BYTES // 512), 4 * PIECE_BYTES)


def cut(
    text: Span, name: str, separator: str, width: int, rows: int, hasty: bool
) -> Iterator[Span]:
    """Runs of at most about `rows` records.

    A hasty cut reads only a little at each end of a run. If it falls inside quotes, the run's own check finds out.
    """
    store, start, most = text.store, text.start, piece_bytes(width)
    while start < text.stop:
        checkpoint(f"Opening {name}")
        glance = store.read(start, start + _GLANCE)
        reach = min(most, rows * len(glance) // max(glance.count(b"\n"), 1))
        if start > text.start:  # smaller pieces at the end let the threads finish together
            reach = min(reach, max((text.stop - start) // 2, reach // 4))
        stop = hasty and _likely_end(store, start, start + reach)
        stop = stop or _sure_end(store, start, min(most, 2 * reach), name, separator, rows)
        stop = text.stop if text.stop - stop < _SHORTEST_TAIL else stop
        yield Span(store, start, stop)
        start = stop


def _likely_end(store: Store, start: int, near: int) -> int | None:
    """The last line's end before `near`, unless the lines there hint at cells that run over several."""
    if near >= store.size:
        return store.size
    lines = store.read(max(start, near - _GLANCE), near).split(b"\n")
    sure = len(lines) > 2 and not any(line.count(b'"') % 2 for line in lines[1:-1])
    return near - len(lines[-1]) if sure else None


def _sure_end(store: Store, start: int, reach: int, name: str, separator: str, rows: int) -> int:
    while True:
        found = Scan(store.read(start, start + reach), separator)
        if start + reach >= store.size and len(found.ends) <= rows:
            return store.size
        if len(found.ends):
            return start + int(found.ends[:rows][-1]) + 1
        if reach >= LONGEST_RECORD:
            if (quote := found.runaway_quote()) is not None:
                raise unclosed_quote(name, store.line_at(start + quote))
            message = (
                f"Line {store.line_at(start)} of {name} is longer than {LONGEST_RECORD >> 20} MB."
            )
            raise TextFault(message, "Check that the file is a table, with a row on each line.")
        reach *= 2
