"""The notes about columns. Each kind of decision makes one note, however many columns it is for."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from enum import Enum
from shlex import join

from ...errors import Remedy
from ...notes import Note, listed


@dataclass(frozen=True)
class _Wording:
    effect: float
    message: str
    options: str = ""  # those that overrule it
    label: str = ""  # what they do


_AS_TEXT = ("--type {column}=text", "Read {column} as text")
_AS_NUMBER = ("--type {column}=number", "Read {column} as numbers")


class Decision(Enum):
    """No wording quotes a value of the column's own, since it might be a sealed response."""

    STRAY = _Wording(
        0.5, "Read {details} as missing", "--type {column}=category", "Make {column} a category"
    )
    UNREADABLE = _Wording(0.5, "Read {details} as missing, to suit the column's type")
    ABSENT = _Wording(0.5, "Not every file has {columns}: missing in the rows of {details}")
    INFINITE = _Wording(0.4, "Read infinite values as missing in {details}")
    MARK = _Wording(
        0.2, "Read {quoted} as missing in {columns}", "--not-missing {example}", "Keep {example}"
    )
    DECIMAL_COMMA = _Wording(
        0.1, "Read the comma as the decimal mark in {columns}", "--decimal .", "Use the point"
    )
    THOUSANDS_COMMA = _Wording(
        0.2, "Read 1,234 as 1234 in {columns}", "--decimal ,", "Use the decimal comma"
    )
    THOUSANDS_POINT = _Wording(
        0.2, "Read 1.234 as 1234 in {columns}", "--decimal .", "Use the decimal point"
    )
    UNIT = _Wording(0.1, "Read {columns} as numbers, without {quoted}", *_AS_TEXT)
    PERCENT = _Wording(0.2, "Read 12% as {example} in {columns}", *_AS_TEXT)
    CLOCK = _Wording(0.1, "Read times in {columns} as seconds: 1:30 is {example}", *_AS_TEXT)
    ACCOUNTING = _Wording(0.2, "Read (3) and 3- as negative in {columns}", *_AS_TEXT)
    DAY_FIRST = _Wording(
        0.1, "Read dates with the day first in {columns}", "--month-first", "Put the month first"
    )
    MONTH_FIRST = _Wording(
        0.1, "Read dates with the month first in {columns}", "--day-first", "Put the day first"
    )
    SHORT_YEAR = _Wording(0.1, "Read two-digit years as 1969 to 2068 in {columns}", *_AS_TEXT)
    COUNTED_DAYS = _Wording(0.3, "Read numbers such as 20240131 as dates in {columns}", *_AS_NUMBER)
    DAY_NUMBERS = _Wording(
        0.1,
        "Kept {columns} as numbers, though a spreadsheet may mean dates",
        "--type {column}=date",
        "Read {column} as dates",
    )
    ZEROS = _Wording(0.2, "Kept {columns} as labels, for their leading zeros", *_AS_NUMBER)
    MIXED = _Wording(0.1, 'Read {columns} as labels, for cells such as "{example}"', *_AS_NUMBER)
    CASE = _Wording(
        0.2,
        "Merged levels that differ only in letter case in {columns}, as {example}",
        "--keep-case",
        "Keep them apart",
    )
    LOOKS = _Wording(
        0.2, "Merged levels that look alike in {columns}, as {example}", "--literal", "Keep them"
    )
    ROW_NAMES = _Wording(0.05, "Read the unnamed first column as an id, {columns}")
    BLANK_NAME = _Wording(0.1, "Named the columns that have no header {columns}")
    SAME_NAME = _Wording(0.2, "Renamed repeated headers as {columns}")
    NAME_CASE = _Wording(0.1, "Matched {columns} to headers in another letter case")
    EMPTY = _Wording(0.0, "Left out {details}, with no header and no values")


class Decisions:
    def __init__(self) -> None:
        self._made: dict[Decision, list[tuple[str, str, int | None]]] = defaultdict(list)

    def add(self, kind: Decision, column: str, detail: str = "", row: int | None = None) -> None:
        """`row` counts from 0."""
        self._made[kind].append((column, detail, row))

    def notes(self) -> list[Note]:
        return [self._note(kind) for kind in Decision if kind in self._made]

    def _note(self, kind: Decision) -> Note:
        wording = kind.value
        column, example, row = self._made[kind][0]
        details = dict.fromkeys(detail for _, detail, _ in self._made[kind])
        words = {
            "columns": listed(dict.fromkeys(name for name, _, _ in self._made[kind])),
            "details": listed(details),
            "quoted": listed(f'"{detail}"' for detail in details),
            "column": column,
            "example": example,
        }
        options = tuple(option.format(**words) for option in wording.options.split())
        overrule = f"; {join(options)} overrules" if options else ""
        return Note(
            "day numbers" if kind is Decision.DAY_NUMBERS else "reading",
            f"{wording.message.format(**words)}{overrule}.",
            wording.effect,
            row=None if row is None else row + 1,
            column=None if kind is Decision.EMPTY else column,
            remedy=Remedy(wording.label.format(**words), options) if options else None,
        )
