"""Styled lines, measured in terminal cells. All text passes through `plain` on its way out."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from typing import Literal

Style = Literal[
    "", "dim", "bold", "accent", "good", "bad", "warn", "rule", "cursor", "marked", "error"
]
Span = tuple[str, Style]
Line = list[Span]

# Controls, lone surrogates, line separators, and marks that reorder text.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_FIRST_COMBINING = "\u0300"
_ASCII = str.maketrans(
    {
        **dict(zip("─━│┬┴├┤┼┌┐└┘", "-=|+++++++++", strict=True)),
        **dict(zip("▁▂▃▄▅▆▇█", "_.-=+*##", strict=True)),
        **dict(zip("…²≥·●◆▶↑↓←→", "~2>.*X>^v<>", strict=True)),
    }
)


def plain(text: str) -> str:
    """Users' text as harmless characters, one for one, so that places in it still hold."""
    return (
        text
        if text.isprintable()
        else _UNSAFE.sub(lambda found: " " if found[0] in "\t\r\n" else "\ufffd", text)
    )


def in_ascii(text: str) -> str:
    """For a terminal that is not UTF-8. Accents are dropped, and the width stays the same."""
    if text.isascii():
        return text
    letters = ((unicodedata.normalize("NFD", c)[0], c) for c in text.translate(_ASCII))
    return "".join(base if base.isascii() else "?" * cells(c) for base, c in letters)


def cells(text: str) -> int:
    if (
        text.isascii() or max(text) < _FIRST_COMBINING
    ):  # R² alone should not cost a command Rich's tables
        return len(text)
    from rich.cells import cell_len

    return cell_len(plain(text))


def _first(text: str, width: int) -> str:
    if text.isascii():
        return text[:width]
    from rich.cells import set_cell_size

    return set_cell_size(plain(text[: 4 * width + 4]), width)


def clip(text: str, width: int) -> str:
    return text if cells(text) <= width else _first(text, max(width - 1, 0)) + "…" * (width > 0)


def clip_middle(text: str, width: int) -> str:
    """For names, whose ends tell them apart: FuelType[Diesel], Airbag_1."""
    if cells(text) <= width or width < 8:
        return clip(text, width)
    tail = text[-(width // 2 - 1) :]
    return clip(text, width - cells(tail)) + tail if cells(tail) < width - 2 else clip(text, width)


def pad(text: str, width: int, left: bool = True) -> str:
    space = " " * (width - cells(text))
    return text + space if left else space + text


def length(line: Iterable[Span]) -> int:
    return sum(cells(text) for text, _ in line)


def take(line: Line, width: int) -> Line:
    """The first `width` cells."""
    head: Line = []
    for text, style in line:
        if cells(text) >= width:
            return [*head, (_first(text, width), style)]
        head.append((text, style))
        width -= cells(text)
    return [*head, (" " * width, "")]


def fit_line(line: Line, width: int) -> Line:
    """Exactly this wide: filled out, or cut with an ellipsis."""
    spare = width - length(line)
    if spare >= 0:
        return [*line, (" " * spare, "")]
    return (
        take(line, width)
        if not unstyled(skip(line, width)) or width < 1
        else [*take(line, width - 1), ("…", "dim")]
    )


def overlay(line: Line, start: int, piece: Line) -> Line:
    return [*take(line, start), *piece, *skip(line, start + length(piece))]


def skip(line: Line, width: int) -> Line:
    """What lies beyond the first `width` cells."""
    rest: Line = []
    for text, style in line:
        if cells(text) <= width:
            width -= cells(text)
            continue
        while width > 0:
            width, text = width - cells(text[0]), text[1:]
        rest.append((" " * -width + text if width < 0 else text, style))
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
    indent = cells(first) if indent is None else indent
    lines, line, fresh = list[str](), first, True
    for word in plain(text).split(" "):
        if not fresh and cells(line) + 1 + cells(word) > width:
            lines, line, fresh = [*lines, line], " " * indent, True
        while fresh and cells(word) > (room := max(width - cells(line), 4)):
            head = _first(word, room).rstrip(" ") or word[0]
            lines, line, word = [*lines, line + head], " " * indent, word[len(head) :]
        line, fresh = line + ("" if fresh else " ") + word, False
    return [[(line, style)] for line in (*lines, line)]


def flow(items: Iterable[Line], width: int, gap: str = "  ") -> Line:
    """As many whole items as fit, side by side."""
    line: Line = []
    for item in items:
        joined: Line = [*line, (gap, ""), *item] if line else item
        line = joined if length(joined) <= width else line
    return line
