"""Styled lines, measured in terminal cells. All text passes through `plain` on its way out."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable
from typing import Literal

from ...core.results.characters import cells as cells
from ...core.results.characters import clip as clip
from ...core.results.characters import clip_middle as clip_middle
from ...core.results.characters import first_cells, wrapped
from ...core.results.characters import pad as pad
from ...core.results.characters import plain as plain

Style = Literal[
    "", "dim", "bold", "accent", "good", "bad", "warn", "rule", "cursor", "marked", "error"
]
Span = tuple[str, Style]
Line = list[Span]

_ASCII = str.maketrans(
    {
        **dict(zip("─━│┬┴├┤┼┌┐└┘", "-=|+++++++++", strict=True)),
        **dict(zip("▁▂▃▄▅▆▇█", "_.-=+*##", strict=True)),
        **dict(zip("■▲▼×", "#Avx", strict=True)),
        **dict(zip("…²≥·●◆▶↑↓←→▸▾┊", "~2>.*X>^v<>>v:", strict=True)),
    }
)


def in_ascii(text: str) -> str:
    """For a terminal that is not UTF-8. Accents are dropped, and the width stays the same."""
    if text.isascii():
        return text
    letters = ((unicodedata.normalize("NFD", c)[0], c) for c in text.translate(_ASCII))
    return "".join(base if base.isascii() else "?" * cells(c) for base, c in letters)


def length(line: Iterable[Span]) -> int:
    return sum(cells(text) for text, _ in line)


def take(line: Line, width: int) -> Line:
    """The first `width` cells."""
    head: Line = []
    for text, style in line:
        if cells(text) >= width:
            return [*head, (first_cells(text, width), style)]
        head.append((text, style))
        width -= cells(text)
    return [*head, (" " * width, "")]


def fit_line(line: Line, width: int) -> Line:
    """Exactly this wide: filled out, or cut with an ellipsis."""
    spare = width - length(line)
    if spare >= 0:
        return [*line, (" " * spare, "")]
    only_blanks_are_cut = not unstyled(skip(line, width))
    if only_blanks_are_cut or width < 1:
        return take(line, width)
    return [*take(line, width - 1), ("…", "dim")]


def overlay(line: Line, start: int, piece: Line) -> Line:
    """The line with `piece` written over it, from the cell `start`."""
    return [*take(line, start), *piece, *skip(line, start + length(piece))]


def skip(line: Line, width: int) -> Line:
    """What lies beyond the first `width` cells."""
    rest: Line = []
    for text, style in line:
        if cells(text) <= width:
            width -= cells(text)
            continue
        while width > 0:
            width -= cells(text[0])
            text = text[1:]
        if width < 0:  # a wide character was cut in two, and leaves a blank
            text = " " * -width + text
        rest.append((text, style))
        width = max(width, 0)
    return rest


def restyled(line: Line, style: Style) -> Line:
    return [(text, style) for text, _ in line]


def unstyled(line: Line) -> str:
    return plain("".join(text for text, _ in line)).rstrip()


def wrap(
    text: str, width: int, style: Style = "", first: str = "", indent: int | None = None
) -> list[Line]:
    """Words over as many lines as they need; the lines after the first hang under `first`."""
    return [[(line, style)] for line in wrapped(text, width, first, indent)]


def flow(items: Iterable[Line], width: int, gap: str = "  ") -> Line:
    """As many whole items as fit, side by side."""
    line: Line = []
    for item in items:
        joined: Line = [*line, (gap, ""), *item] if line else item
        line = joined if length(joined) <= width else line
    return line
