"""A few lines of text as rows of cells, and the separator that makes the best table of them."""

from __future__ import annotations

import csv
import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from ...errors import FitbenchError
from ..bytes.store import Spool, Store
from ..types.shapes import CellShape, is_value, shapes_of
from ..types.traits import Trait
from .scan import scan

SPACE = " "  # any run of blanks
GAP = "  "  # a run of two or more, which leaves "New York" whole
NONE = "\x1f"  # for a single column
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}
ALIGNED_CELLS = {
    SPACE: re.compile(r'"(?:[^"]|"")*+"(?!\S)|[^ \t\r]+'),
    GAP: re.compile(r"[^ \t\r]+(?: [^ \t\r]+)*"),
}
LONGEST_RECORD = 32 << 20
_SAMPLE_LINES = 100
_FEWEST_LINES = 12
_MOST_COMMENTS = 5000
_ONE_CELL = re.compile(r'"(?:[^"]|"")*+"')


@dataclass(frozen=True, kw_only=True)
class Row:
    cells: list[str]  # trimmed
    line: int
    start: int  # in bytes
    stop: int
    gaps: int  # blank rows above it, in the whole sample

    @cached_property
    def filled(self) -> list[str]:
        return list(filter(None, self.cells))

    @cached_property
    def shapes(self) -> list[CellShape]:
        return shapes_of(self.cells)

    @property
    def values(self) -> int:
        """How many cells are numbers, dates or times."""
        return sum(map(is_value, self.shapes))

    @property
    def comment(self) -> bool:
        """Not a row that starts with #12 or #FF0000."""
        first = self.cells[0]
        return first.startswith(("# ", "##")) or (first.startswith("#") and len(self.filled) == 1)


def named_separator(given: str) -> str:
    names = {"tab": "\t", "\\t": "\t", "space": SPACE, "comma": ",", "semicolon": ";"}
    separator = names.get(given.lower(), given)
    if not re.fullmatch(r"[\t\x01-\x08\x1c-!#-/:-@\[-`{-~]", separator):
        message = f"{given!r} cannot be a separator."
        raise FitbenchError(message, "Give one punctuation mark, or tab or space.")
    return separator


def top_text(store: Store, start: int) -> bytes:
    """Enough whole lines to judge by, past however many comments."""
    reach = 1 << 16
    while True:
        lines = store.read(start, start + reach).split(b"\n", _MOST_COMMENTS)
        is_all = start + reach >= store.size or reach >= LONGEST_RECORD
        is_many = len(lines) > _MOST_COMMENTS
        if is_many or not is_all:
            lines.pop()
        telling = [n for n, line in enumerate(lines) if line[:2] not in (b"# ", b"##", b"")]
        if is_all or is_many or len(telling) >= _FEWEST_LINES:
            return b"\n".join(lines[: telling[:_SAMPLE_LINES][-1] + 1] if telling else lines)
        reach *= 4


def rows_of(data: bytes, separator: str, start: int = 0, line: int = 1) -> list[Row]:
    """The rows that are not blank. `data` begins at the byte `start` and the line `line`."""
    if b'\\"' in data and separator not in ALIGNED_CELLS:
        data = scan(data, separator).data
    places = list(accumulate((len(text) + 1 for text in data.split(b"\n")), initial=start))
    whole = data.decode(errors="replace").replace("\0", "\ufffd")
    texts = whole.replace("\r", "").replace("\x1a", "").split("\n")  # DOS ends files with \x1a
    if separator in ALIGNED_CELLS:
        texts = [tabbed(text, separator) for text in texts]
        separator = "\t"
    reader = csv.reader((text + "\n" for text in texts), delimiter=separator, skipinitialspace=True)
    rows = []
    done = 0
    gaps = 0
    with suppress(csv.Error):  # a cell too large for this module ends the sample
        for typed in reader:
            cells = list(map(str.strip, typed))
            if any(cells):
                stop = places[reader.line_num]
                rows.append(
                    Row(cells=cells, line=line + done, start=places[done], stop=stop, gaps=gaps)
                )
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


def find_separator(text: bytes) -> str:
    scores: dict[str, float] = {}
    for separator in (*SEPARATORS, *ALIGNED_CELLS):
        is_needless = separator in ALIGNED_CELLS and max(scores.values(), default=0) >= 1.25
        if separator.encode() in text and not is_needless:
            scores[separator] = _score(rows_of(text, separator), separator)
    best = max(scores, key=scores.__getitem__, default=",")
    if scores.get(best, 0) > 0 and not _is_one_column(text, best):
        return best
    has_one_name = all(len(row.cells) == 1 for row in rows_of(text, ",")[:1])
    return NONE if b"," in text and has_one_name else ","


def _score(rows: Sequence[Row], separator: str) -> float:
    """Up to 1 for rows of one width, a half for cells that are values, a quarter for a header."""
    width = usual_width(rows)
    rows = without_comments(rows)
    even = [row for row in rows if len(row.cells) == width]
    if width < 2 or (separator in ALIGNED_CELLS and len(even) < len(rows) / 2):
        return 0
    shapes = shapes_of([cell for row in even[-8:] for cell in row.filled[:20]])
    top = rows[0] if len(rows[0].cells) == width - 1 > 1 else even[0]
    has_header = not any(cell[0] in "-0123456789" for cell in top.filled)
    return len(even) / len(rows) + sum(map(is_value, shapes)) / len(shapes) / 2 + has_header / 4


def _is_one_column(text: bytes, separator: str) -> bool:
    """One name above cells such as `1,5` or `New York`, which only seem to hold a separator."""
    rows = rows_of(text, separator)[:30]
    if len(rows) < 2 or len(rows[0].cells) > 1 or rows[0].comment:
        return False
    if all(row.values or row.shapes[0] is Trait.MARK for row in rows_of(text, NONE)[1:30]):
        return True
    return separator in ALIGNED_CELLS and not any(row.values for row in rows)


def tabbed(line: str, separator: str) -> str:
    """A line that is aligned with spaces, with one tab between its cells."""
    if line.startswith("# "):
        return line.replace("\t", " ")
    return "\t".join(ALIGNED_CELLS[separator].findall(line))


def is_wrapped(text: bytes) -> bool:
    """Whether each row is one cell, as a spreadsheet that expects semicolons saves a CSV file."""
    lines = [line.decode(errors="replace").strip() for line in text.split(b"\n", 2)[:2]]
    if not all(_ONE_CELL.fullmatch(line) or line.endswith(";") for line in lines):
        return False
    rows = rows_of(text, ";")
    if len(rows) < 2 or any(row.filled != row.cells[:1] for row in rows):
        return False
    inner = rows_of("\n".join(row.cells[0] for row in rows).encode(), ",")
    widths = {len(row.cells) for row in inner}
    return bool(inner) and widths == {len(inner[0].filled)} != {1} and not inner[0].values


def unwrapped(line: str) -> str:
    line = line.rstrip(";\r")
    return line[1:-1].replace('""', '"') if _ONE_CELL.fullmatch(line) else line


def rewritten(store: Store, change: Callable[[str], str]) -> Store:
    """A copy that is made line for line, so that messages keep their line numbers."""

    def changed(block: bytes) -> bytes:
        lines = block.removeprefix(BOM_UTF8).decode(errors="surrogateescape").split("\n")
        return "\n".join(map(change, lines)).encode(errors="surrogateescape")

    return Spool(store.name, map(changed, store.blocks()))
