"""A line of text being typed, with the usual shell keys."""

from __future__ import annotations

import re
from itertools import groupby

from ...core.errors import Span as Place
from ..render.lines import Line, Style, cells, plain


class Field:
    def __init__(self, text: str = "", replacing: bool = False) -> None:
        self.text, self.cursor = text, len(text)
        self.replacing = replacing and bool(
            text
        )  # the first character typed takes the place of it all

    def insert(self, text: str) -> None:
        self.splice(
            *((0, len(self.text)) if self.replacing else (self.cursor, self.cursor)), plain(text)
        )

    def splice(self, start: int, stop: int, text: str = "") -> None:
        self.text, self.cursor, self.replacing = (
            self.text[:start] + text + self.text[stop:],
            start + len(text),
            False,
        )

    def press(self, key: str) -> bool:
        """Whether the key was one for a field."""
        at, end = self.cursor, len(self.text)
        word_start = (
            len(re.sub(r"(\w+|[^\w\s]+)?\s*$", "", self.text[:at], count=1))
            if key in ("ctrl+w", "ctrl+left")
            else 0
        )
        word_end = end - len(re.sub(r"^\W*\w*", "", self.text[at:]))
        moves = {"left": at - 1, "right": at + 1, "home": 0, "ctrl+a": 0, "end": end, "ctrl+e": end}
        moves |= {"ctrl+left": word_start, "ctrl+right": word_end}
        cuts = {"backspace": (max(at - 1, 0), at), "delete": (at, at + 1), "ctrl+d": (at, at + 1)}
        cuts |= {"ctrl+w": (word_start, at), "ctrl+u": (0, at), "ctrl+k": (at, end)}
        if len(key) == 1:
            self.insert(key)
        elif key in moves:
            self.cursor, self.replacing = max(min(moves[key], end), 0), False
        elif key in cuts:
            self.splice(*cuts[key])
        return len(key) == 1 or key in moves or key in cuts

    def lines(self, width: int, most: int = 1, error: Place | None = None) -> list[Line]:
        """Broken at the width, and no more than `most` lines of it, around the cursor."""
        text, rows, used = self.text + " ", [[0, 0]], 0
        for place, character in enumerate(text):
            if used + cells(character) > width:
                rows, used = [*rows, [place, place]], 0
            rows[-1][1], used = place + 1, used + cells(character)
        if (
            most == 1 and len(rows) > 1
        ):  # one line slides by half its width, so some context is always there
            half = max(width // (2 if text.isascii() else 4), 1)
            start = max(self.cursor // half - 1, 0) * half
            rows = [[start, min(start + 2 * half, len(text))]]
        first = max(
            next(number for number, (_, stop) in enumerate(rows) if self.cursor < stop) - most + 1,
            0,
        )

        def style(place: int) -> Style:
            if place == self.cursor or self.replacing:
                return "cursor"
            return "error" if error and error[0] <= place < error[1] else ""

        runs = (
            [(key, [*run]) for key, run in groupby(range(*row), style)]
            for row in rows[first : first + most]
        )
        return [[(text[run[0] : run[-1] + 1], key) for key, run in row] for row in runs]
