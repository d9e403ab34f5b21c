"""The base of our Line API widgets. They repaint only the lines that changed."""

from __future__ import annotations

from collections.abc import Sequence

from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from ..render.lines import Line, fit_line
from .text import as_strip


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
        self._drawn = sized(self.lines(size.width, size.height), size.width, size.height)
        self._drawn_size = size

    def redraw(self) -> None:
        """Follow the state."""
        size = self.size
        if size.width and self._laid_out_height not in (None, self.wanted_height(size.width)):
            self.refresh(layout=True)
        if not (size.area and self.display) or self._drawn_size != size:
            self.forget_drawing()
            return
        old = self._drawn
        self._draw(size)
        for y, (before, after) in enumerate(zip(old, self._drawn, strict=True)):
            if before != after:
                self.refresh(Region(0, y, size.width, 1))

    def forget_drawing(self) -> None:
        """While it is hidden it does not follow the state, so it must draw afresh when shown."""
        if self._drawn_size is not None:
            self._drawn_size = None
            self.refresh()


def sized(lines: Sequence[Line], width: int, height: int) -> list[Line]:
    blank: list[Line] = [[] for _ in range(height - len(lines))]
    return [fit_line(line, width) for line in [*lines, *blank][: max(height, 0)]]
