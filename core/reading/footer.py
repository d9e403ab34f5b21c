"""Finds totals and notes below the table."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Sequence

from .dialect import Row, rows_of
from .header import Top
from .scan import Scan
from .shapes import is_value, numbers_in, shapes_of
from .store import Span

_TOTAL = re.compile(
    r"(?:(?:grand|sub|overall)[- ]?)?(?:totals?|sum|mean|average|avg|median|gesamt|summe|totaal|totale|合计|合計) ?:?",
    re.IGNORECASE,
)
_NOTE = re.compile(
    r"(?:(?:data )?sources?|notes?|quelle|exported|generated)\b.*:|[#*] |©|```|\+-{3}|\(\d+ rows?",
    re.I,
)
_TAIL_RECORDS, _TAIL_CELLS = 60, 4000


def find_footer(
    last: Span, separator: str, top: Top, kept: Collection[str], whole: bool
) -> Row | None:
    """The footer's first row. `last` holds the last records; `whole` says that there are no others."""
    found = Scan(data := last.read(), separator)
    if found.left_open:
        return None
    reach = max(12, min(_TAIL_RECORDS, _TAIL_CELLS // top.width))
    ends = found.ends[found.ends < len(data.rstrip(b" \t\r\n" + separator.encode()))]
    start = int(ends[-reach]) + 1 if len(ends) >= reach else 0
    rows = rows_of(data[start:].split(b"\n"), separator, last.start + start)
    end = _start_of_notes(rows, top, kept)
    while end > 1 and _is_footer(rows[end - 1], rows[: end - 1], top, kept):
        end -= 1
    if whole and end > 3 and _towers(row := rows[end - 1], rows[: end - 1]):
        above = rows_of(data[: row.start - last.start].split(b"\n"), separator)
        end -= _is_sum(row, above, row.gaps > rows[end - 2].gaps) and row.filled[0] not in kept
    return rows[end] if end < len(rows) else None


def _start_of_notes(rows: Sequence[Row], top: Top, kept: Collection[str]) -> int:
    """Below a blank row and one note, all is notes unless the table goes on."""
    start = len(rows)
    for place in range(len(rows) - 1, 0, -1):
        row = rows[place]
        if (
            len(row.cells) == top.width
            and not top.words(row)
            and len(row.filled) >= min(2, top.width)
        ):
            break
        if row.gaps > rows[place - 1].gaps and _is_footer(row, rows[:place], top, kept):
            start = place
    return start


def _is_footer(row: Row, above: Sequence[Row], top: Top, kept: Collection[str]) -> bool:
    first = row.filled[0]
    place, shape = row.cells.index(first), shapes_of([first])[0]
    if first in kept or is_value(shape) or shape == "mark":
        return False
    table = [other for other in above if len(other.cells) == top.width and len(other.filled) > 1]
    others = [
        other.cells[place]
        for other in (*table, *top.body)
        if place < top.width and other.start < row.start
    ]
    if _TOTAL.fullmatch(first):
        graded = first.lower() in ("average", "mean", "median") and 2 * len(set(others)) < len(
            others
        )
        return (
            top.width > 1
            and first not in others
            and not (graded and len(row.filled) >= len(top.used))
        )
    if _NOTE.match(first):
        return sum(bool(_NOTE.match(other)) for other in others) <= len(others) / 4
    apart = (
        bool(table)
        and row.gaps > table[-1].gaps
        and table[-1].gaps - table[0].gaps < len(table) / 2
    )
    if top.width == 1 or (len(row.cells) == top.width and len(row.filled) > 1):
        return (
            top.width > 1
            and apart
            and place in top.valued
            and shape == "word"
            and first not in others
        )
    prose = len(first.split()) > 2 + max((len(other.split()) for other in others), default=0)
    if len(row.filled) > 1 and sum(map(is_value, shapes_of(row.filled))) > 1:
        return False  # more like a damaged row, which is an error
    return (
        apart
        or prose
        or place in top.valued
        or (len(row.cells) == 1 and " " in first and first not in others)
    )


def _towers(row: Row, above: Sequence[Row]) -> bool:
    """A quick sign of a row of sums: most of its numbers are far larger than those just above."""
    rows = [numbers_in(other.cells[:12]).tolist() for other in (row, *above[-3:])]
    larger = [
        abs(last) >= abs(sum(rest)) > 0
        for last, *rest in zip(*rows, strict=False)
        if not math.isnan(last)
    ]
    return 2 * sum(larger) > len(larger)


def _is_sum(row: Row, above: Sequence[Row], apart: bool) -> bool:
    """Each number is its column's sum, and that is no accident: there are several, or the row is set off."""
    sums = {
        place: number
        for place, number in enumerate(numbers_in(row.cells).tolist())
        if not math.isnan(number)
    }
    for place, number in sums.items():
        column = numbers_in(
            [other.cells[place] for other in above if place < len(other.cells)]
        ).tolist()
        if not math.isclose(number, sum(x for x in column if not math.isnan(x)), rel_tol=1e-6):
            return False
    signs = [
        apart,
        len(row.filled) < len(above[-1].filled),
        "total" in row.filled[0].lower(),
        len(above) >= 8,
    ]
    return bool(sums) and len(sums) + sum(signs) > 2
