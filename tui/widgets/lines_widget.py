"""The base of our Line API widgets. They repaint only the cells that changed, for a slow link."""

from __future__ import annotations

from collections.abc import Sequence

from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from ..render.lines import Line, Span, fit_line, length, take
from .text import SHOWN_ON_SPACES, as_strip, in_few_runs

ESCAPE_BYTES = 10  # roughly, for each styled run


class LinesWidget(Widget):
    """Draws what `lines` returns. With `height: auto` in CSS it is `wanted_height` lines high."""

    def __init__(self, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self._drawn: list[Line] = []
        self._drawn_size: Size | None = None
        self._laid_out_height: int | None = None

    def lines(self, width: int, height: int) -> list[Line]:
        raise NotImplementedError

    def wanted_height(self, width: int) -> int:
        return 1

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        self._laid_out_height = self.wanted_height(width)
        return self._laid_out_height

    def render_line(self, y: int) -> Strip:
        size = self.size
        if self._drawn_size != size:
            self._draw(size)
        return as_strip(self._drawn[y] if y < len(self._drawn) else [], size.width)

    def _draw(self, size: Size) -> None:
        lines = sized(self.lines(size.width, size.height), size.width, size.height)
        self._drawn = [in_few_runs(line) for line in lines]
        self._drawn_size = size

    def redraw(self) -> int:
        """Follow the state. Returns roughly how many bytes that will send."""
        size = self.size
        if size.width and self._laid_out_height not in (None, self.wanted_height(size.width)):
            self.refresh(layout=True)
        if not (size.area and self.display):
            self.forget_drawing()
            return 0
        old = self._drawn if self._drawn_size == size else None
        self._draw(size)
        if old is None:
            self.refresh()
            return size.area
        sent = 0
        for y, (before, after) in enumerate(zip(old, self._drawn, strict=True)):
            if before != after:
                start, stop = _difference(before, after)
                self.refresh(Region(start, y, stop - start, 1))
                sent += sum(len(text.encode()) + ESCAPE_BYTES for text, _ in take(after, stop))
        return sent

    def forget_drawing(self) -> None:
        """While it is hidden it does not follow the state, so it must draw afresh when shown."""
        if self._drawn_size is not None:
            self._drawn_size = None
            self.refresh()


def sized(lines: Sequence[Line], width: int, height: int) -> list[Line]:
    blank: list[Line] = [[] for _ in range(height - len(lines))]
    return [fit_line(line, width) for line in [*lines, *blank][: max(height, 0)]]


def _characters(line: Line) -> list[Span]:
    return [
        (character, style if character != " " or style in SHOWN_ON_SPACES else "")
        for text, style in line
        for character in text
    ]


def _difference(before: Line, after: Line) -> tuple[int, int]:
    """The first cell that differs, and the one after the last."""
    old = _characters(before)
    new = _characters(after)
    width = length(after)
    if len(old) != width or len(new) != width:  # wide characters: places are not cells
        return 0, width
    changed = [x for x in range(width) if old[x] != new[x]]
    return (changed[0], changed[-1] + 1) if changed else (0, 1)
