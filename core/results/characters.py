"""Text measured in a terminal's cells. All of users' text passes through `plain` on its way out."""

from __future__ import annotations

import re
from collections.abc import Sequence

# Controls, lone surrogates, line separators, and marks that reorder text.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_FIRST_COMBINING = "\u0300"


def plain(text: str) -> str:
    """Users' text as harmless characters, one for one, so that places in it still hold."""
    if text.isprintable():
        return text
    return _UNSAFE.sub(lambda found: " " if found[0] in "\t\r\n" else "\ufffd", text)


def cells(text: str) -> int:
    # R² alone should not cost a command the loading of Rich's tables of widths.
    if text.isascii() or max(text) < _FIRST_COMBINING:
        return len(text)
    from rich.cells import cell_len

    return cell_len(plain(text))


def first_cells(text: str, width: int) -> str:
    if text.isascii():
        return text[:width]
    from rich.cells import set_cell_size

    return set_cell_size(plain(text[: 4 * width + 4]), width)


def clip(text: str, width: int) -> str:
    if cells(text) <= width:
        return text
    return first_cells(text, width - 1) + "…" if width > 0 else ""


def clip_middle(text: str, width: int) -> str:
    """For names, whose ends tell them apart: FuelType[Diesel], Airbag_1."""
    if cells(text) <= width or width < 8:
        return clip(text, width)
    tail = text[-(width // 2 - 1) :]
    return clip(text, width - cells(tail)) + tail if cells(tail) < width - 2 else clip(text, width)


def pad(text: str, width: int, left: bool = True) -> str:
    space = " " * (width - cells(text))
    return text + space if left else space + text


def wrapped(text: str, width: int, first: str = "", indent: int | None = None) -> list[str]:
    """Words over as many lines as they need; the lines after the first hang under `first`."""
    margin = " " * (cells(first) if indent is None else indent)
    lines = []
    line = first
    fresh = True
    for word in plain(text).split(" "):
        if not fresh and cells(line) + 1 + cells(word) > width:
            lines.append(line)
            line = margin
            fresh = True
        while fresh and cells(word) > (room := max(width - cells(line), 4)):
            head = first_cells(word, room).rstrip(" ") or word[0]
            lines.append(line + head)
            line = margin
            word = word[len(head) :]
        line += word if fresh else f" {word}"
        fresh = False
    return [*lines, line]


def narrowed(widths: Sequence[int], floors: Sequence[int], room: int) -> list[int]:
    """Widths that add up to `room` if they can: the widest gives way first, down to its floor."""
    result = list(widths)
    for place in sorted(range(len(widths)), key=lambda place: -widths[place]):
        result[place] -= max(0, min(sum(result) - room, widths[place] - floors[place]))
    return result
