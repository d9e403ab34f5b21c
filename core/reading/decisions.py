"""The notes about columns. Each kind of decision makes one note, however many columns it was made for."""

from __future__ import annotations

from collections import defaultdict
from shlex import quote

from ..notes import Note, listed

# A kind's effect, and its wording.
_NOTES = {
    "stray": (
        0.5,
        "Read {details} as missing; --not-missing WORD or --type {column}=category keeps such cells.",
    ),
    "unreadable": (
        0.5,
        "Read {details} as missing, to suit the column's type; --type COLUMN=TYPE overrules.",
    ),
    "absent": (0.5, "Not every file has {columns}: missing in the rows of {details}."),
    "infinite": (0.4, "Read infinite values as missing in {details}."),
    "nines": (
        0.38,
        "{example} stands far apart in {columns}; if it means missing, give --missing {example}.",
    ),
    "mark": (0.2, "Read {details} as missing in {columns}; --not-missing MARK overrules."),
    "decimal comma": (
        0.1,
        "Read the comma as the decimal mark in {columns}; --decimal . overrules.",
    ),
    "thousands": (
        0.2,
        "Dropped the thousands marks in {columns}, as in {example}; --decimal overrules.",
    ),
    "unit": (0.1, "Read {columns} as numbers, without {details}; --type {column}=text overrules."),
    "percent": (0.2, "Read 12% as 12 in {columns}; --type {column}=text overrules."),
    "accounting": (
        0.2,
        "Read cells such as {example} as negative in {columns}; --type {column}=text overrules.",
    ),
    "day first": (0.1, "Read dates with the day first in {columns}; --month-first overrules."),
    "month first": (0.1, "Read dates with the month first in {columns}; --day-first overrules."),
    "short year": (
        0.1,
        "Read two-digit years as 1969 to 2068 in {columns}: {example}; --type {column}=text overrules.",
    ),
    "counted days": (
        0.3,
        "Read numbers as dates in {columns}: {example}; --type {column}=number overrules.",
    ),
    "zeros": (
        0.2,
        "Kept {columns} as labels, for leading zeros as in {example}; --type {column}=number overrules.",
    ),
    "mixed": (
        0.1,
        "Read {columns} as labels, for cells such as {example}; --type {column}=number overrules.",
    ),
    "case": (
        0.2,
        "Merged levels that differ only in letter case in {columns}, as {example}; --keep-case overrules.",
    ),
    "looks": (
        0.2,
        "Merged levels that look alike in {columns}, as {example}; --literal overrules.",
    ),
    "row names": (
        0.05,
        "Read the unnamed first column as an id, {columns}; --type {column}=TYPE overrules.",
    ),
    "blank name": (
        0.1,
        "Named the columns that have no header {columns}; --header chooses another line.",
    ),
    "same name": (0.2, "Renamed repeated headers as {columns}; --header chooses another line."),
    "name case": (0.1, "Matched {columns} to headers in another letter case."),
    "empty": (0.0, "Left out {details}, with no header and no values."),
}


class Decisions:
    def __init__(self) -> None:
        self._made: dict[str, list[tuple[str, str, int | None]]] = defaultdict(list)

    def add(self, kind: str, column: str, detail: str = "", row: int | None = None) -> None:
        """`row` counts from 0."""
        self._made[kind].append((column, detail, row))

    def notes(self) -> list[Note]:
        return [self._note(kind) for kind in _NOTES if kind in self._made]

    def _note(self, kind: str) -> Note:
        (effect, wording), made = _NOTES[kind], self._made[kind]
        columns, details = (listed(dict.fromkeys(entry[part] for entry in made)) for part in (0, 1))
        column, example, row = made[0]
        message = wording.format(
            columns=columns, details=details, column=quote(column), example=example
        )
        return Note(
            "reading",
            message,
            effect,
            None if row is None else row + 1,
            None if kind == "empty" else column,
        )
