"""Sends the terminal only the cells that differ from what it shows, which spares a slow link.

Textual repaints a whole widget for any change, and the whole screen when the focus moves.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from rich.cells import cell_len
from rich.console import Console
from rich.control import Control
from rich.segment import Segment
from rich.style import Style
from textual._compositor import ChopsUpdate, CompositorUpdate, LayoutUpdate
from textual.geometry import Size
from textual.strip import Strip

ScreenCell = tuple[str, Style | None]
SKIPPED_CELLS = 8  # fewer unchanged cells cost less to send again than to jump over


class Painter:
    def __init__(self) -> None:
        self.sent = 0  # bytes, by the last update
        self._lines: dict[int, Strip] = {}
        self._size = Size()

    def forget(self) -> None:
        """Something else may have drawn on the terminal."""
        self._lines = {}

    def changes(self, update: LayoutUpdate | ChopsUpdate, size: Size, console: Console) -> str:
        """The escape sequences that bring the terminal up to date."""
        if size != self._size:
            self._size = size
            self.forget()
        before = dict(self._lines)
        for y, x, strip in _pieces(update):
            line = self._lines.get(y) or Strip.blank(size.width)
            rest = line.crop(x + strip.cell_length, size.width)
            self._lines[y] = Strip.join([line.crop(0, x), strip, rest])
        output = "".join(
            Control.move_to(x, y).segment.text + run.render(console)
            for y, line in self._lines.items()
            if line is not before.get(y)
            for x, run in _changed_runs(before.get(y), line)
        )
        self.sent = len(output.encode())
        return output


@dataclass
class Changes(CompositorUpdate):
    """Stands in for an update, and is worked out only if Textual does send it."""

    painter: Painter
    update: LayoutUpdate | ChopsUpdate
    size: Size

    def render_segments(self, console: Console) -> str:
        return self.painter.changes(self.update, self.size, console)

    def __rich__(self) -> LayoutUpdate | ChopsUpdate:
        return self.update


def _pieces(update: LayoutUpdate | ChopsUpdate) -> Iterator[tuple[int, int, Strip]]:
    """Each with its line and its first cell."""
    if isinstance(update, LayoutUpdate):
        for y, strips in enumerate(update.strips, update.region.y):
            yield y, update.region.x, Strip.join(strips)
        return
    for y, start, stop in update.spans:
        for end, (x, strip) in zip(update.chop_ends[y], update.chops[y].items(), strict=False):
            if strip is not None and x < stop and end > start:
                yield y, x, strip if end <= stop else strip.crop(0, stop - x)


def _changed_runs(old: Strip | None, new: Strip) -> Iterator[tuple[int, Strip]]:
    """Each with its first cell. A line with wide characters is sent whole."""
    cells = _cells(new)
    old_cells = _cells(old) if old else []
    if cells == old_cells:
        return
    if not old or len(cells) != len(old_cells) or not _is_narrow(old.text + new.text):
        yield 0, _joined(cells)
        return
    changed = [x for x, cell in enumerate(cells) if cell != old_cells[x]]
    start = changed[0]
    for x, following in zip(changed, [*changed[1:], len(cells) + SKIPPED_CELLS], strict=True):
        if following - x > SKIPPED_CELLS:
            yield start, _joined(cells[start : x + 1])
            start = following


def _is_narrow(text: str) -> bool:
    return all(cell_len(character) == 1 for character in set(text))


def _cells(line: Strip) -> list[ScreenCell]:
    cells: list[ScreenCell] = []
    for text, full_style, _ in line:
        style = _visible(full_style)
        on_space = style if _shows_on_spaces(style) else None
        cells += [(character, on_space if character == " " else style) for character in text]
    return cells


@lru_cache(maxsize=1024)
def _visible(style: Style | None) -> Style | None:
    """Without the default colours, which Textual would spell out."""
    if style is None:
        return None
    visible = Style(
        color=style.color if style.color and not style.color.is_default else None,
        bgcolor=style.bgcolor if style.bgcolor and not style.bgcolor.is_default else None,
        bold=style.bold or None,
        dim=style.dim or None,
        underline=style.underline or None,
        reverse=style.reverse or None,
    )
    return visible or None


def _shows_on_spaces(style: Style | None) -> bool:
    return bool(style and (style.bgcolor or style.underline or style.reverse))


def _joined(cells: list[ScreenCell]) -> Strip:
    """In as few runs as it can be, since each costs an escape sequence."""
    segments: list[Segment] = []
    for style, run in groupby(cells, key=lambda cell: cell[1]):
        text = "".join(character for character, _ in run)
        last = segments[-1] if segments else None
        is_gap = style is None and text.isspace()
        if last and (style == last.style or (is_gap and not _shows_on_spaces(last.style))):
            segments[-1] = Segment(last.text + text, last.style)
        else:
            segments.append(Segment(text, style))
    return Strip(segments)
