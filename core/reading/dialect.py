"""The top of a text file as rows of cells, and the separator that makes the best table of it."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate

from ..errors import FitbenchError
from .cutting import LONGEST_RECORD
from .shapes import is_value, shapes_of
from .store import Store

SPACE, GAP = " ", "  "  # any run of blanks; a run of two or more, which leaves "New York" whole
NONE = "\x1f"  # for a single column
SEPARATOR_NAMES = {
    "\t": "tabs",
    ";": "semicolons",
    "|": "bars",
    ",": "commas",
    SPACE: "spaces",
    GAP: "spaces",
}
_CELLS = {
    SPACE: re.compile(r'"(?:[^"]|"")*+"(?!\S)|[^ \t\r]+'),
    GAP: re.compile(r"[^ \t\r]+(?: [^ \t\r]+)*"),
}
_SAMPLE_LINES, _FEWEST_LINES, _SAMPLE_BYTES = 100, 12, 1 << 16


@dataclass(frozen=True)
class Row:
    cells: list[str]  # trimmed
    line: int
    start: int  # in bytes
    stop: int
    gaps: int  # blank rows above it

    @property
    def filled(self) -> list[str]:
        return list(filter(None, self.cells))

    @property
    def comment(self) -> bool:
        """Not a row that starts with #12 or #FF0000."""
        first = self.cells[0]
        return first.startswith(("# ", "##")) or (first.startswith("#") and len(self.filled) == 1)


def named_separator(given: str) -> str:
    separator = {"tab": "\t", "\\t": "\t", "space": SPACE, "comma": ",", "semicolon": ";"}.get(
        given.lower(), given
    )
    if (
        len(separator) != 1
        or not separator.isascii()
        or separator in '"\r\n\0'
        or separator.isalnum()
    ):
        raise FitbenchError(
            f"{given!r} cannot be a separator.", "Give one punctuation mark, or tab or space."
        )
    return separator


def top_lines(store: Store, start: int) -> list[bytes]:
    """Enough whole lines to judge by, past however many comments."""
    reach = _SAMPLE_BYTES
    while True:
        lines = store.read(start, start + reach).split(b"\n")
        whole = start + reach >= store.size or reach >= LONGEST_RECORD
        lines = lines if whole else lines[:-1]
        telling = [
            place for place, line in enumerate(lines[:5000]) if line[:2] not in (b"# ", b"##", b"")
        ][:_SAMPLE_LINES]
        if whole or len(telling) >= _FEWEST_LINES or len(lines) > 5000:
            return lines[: telling[-1] + 1] if telling else lines
        reach *= 4


def rows_of(lines: Sequence[bytes], separator: str, start: int = 0, line: int = 1) -> list[Row]:
    """The rows that are not blank."""
    places = list(accumulate((len(text) + 1 for text in lines), initial=start))
    texts = [
        text.decode(errors="replace").replace("\r", "").replace("\0", "\ufffd") for text in lines
    ]
    if separator in _CELLS:
        texts, separator = [tabbed(text, separator) for text in texts], "\t"
    reader = csv.reader((text + "\n" for text in texts), delimiter=separator, skipinitialspace=True)
    rows, done, gaps, ends_as_dos = [], 0, 0, any(b"\x1a" in text for text in lines)
    with suppress(csv.Error):  # a cell too large for this module ends the sample
        for cells in reader:
            trimmed = list(map(str.strip, cells))
            if any(trimmed := [cell.strip("\x1a") for cell in trimmed] if ends_as_dos else trimmed):
                rows.append(Row(trimmed, line + done, places[done], places[reader.line_num], gaps))
            else:
                gaps += 1
            done = reader.line_num
    return rows


def without_comments(rows: Sequence[Row]) -> Sequence[Row]:
    return [row for row in rows if not row.comment] or rows


def usual_width(rows: Sequence[Row]) -> int:
    """The number of cells in most rows; the larger among equals."""
    counts = Counter(len(row.cells) for row in without_comments(rows))
    return max(counts, key=lambda width: (counts[width] * min(width, 2), width), default=0)


def find_separator(lines: Sequence[bytes]) -> str:
    text, scores = b"\n".join(lines), dict[str, float]()
    for separator in SEPARATOR_NAMES:
        if separator.encode() in text and not (
            separator in _CELLS and max(scores.values(), default=0) >= 1.25
        ):
            scores[separator] = _score(rows_of(lines, separator), separator)
    best = max(scores, key=scores.__getitem__, default=",")
    if scores.get(best, 0) > 0 and not _one_column(
        rows_of(lines[:30], best), rows_of(lines[:30], NONE), best
    ):
        return best
    return (
        NONE
        if b"," in text and all(len(row.cells) == 1 for row in rows_of(lines, ",")[:1])
        else ","
    )


def _score(rows: Sequence[Row], separator: str) -> float:
    """Up to 1 for rows of one width, a half for cells that are values, and a quarter for a header of words."""
    width, rows = usual_width(rows), without_comments(rows)
    even = [row for row in rows if len(row.cells) == width]
    if width < 2 or (separator in _CELLS and len(even) < len(rows) / 2):
        return 0
    shapes = shapes_of([cell for row in even[-8:] for cell in row.filled[:20]])
    top = rows[0] if len(rows[0].cells) == width - 1 > 1 else even[0]
    header = not any(cell[0] in "-0123456789" for cell in top.filled)
    return len(even) / len(rows) + sum(map(is_value, shapes)) / len(shapes) / 2 + header / 4


def _one_column(rows: Sequence[Row], whole: Sequence[Row], separator: str) -> bool:
    """One name above cells such as `1,5` or `New York`, which only seem to hold a separator."""
    if len(rows) < 2 or len(rows[0].cells) > 1 or rows[0].comment:
        return False
    if all(
        is_value(shape) or shape == "mark"
        for shape in shapes_of([row.cells[0] for row in whole[1:]])
    ):
        return True
    return separator in _CELLS and not any(
        map(is_value, shapes_of([c for row in rows for c in row.cells[:20]]))
    )


def tabbed(line: str, separator: str) -> str:
    if line.startswith("# "):
        return line.replace("\t", " ")
    return "\t".join(_CELLS[separator].findall(line))
