"""The two lines at the foot of the screen: the status, and the keys."""

from __future__ import annotations

from collections.abc import Callable

from ..render.lines import Line, flow, length
from .field import KeyHints
from .lines_widget import LinesWidget


class TextBar(LinesWidget):
    """As many lines as `text` gives for the width."""

    DEFAULT_CSS = "TextBar { width: 1fr; height: auto; }"

    def __init__(self, text: Callable[[int], list[Line]], *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._text = text

    def wanted_height(self, width: int) -> int:
        return len(self._text(width))

    def lines(self, width: int, height: int) -> list[Line]:
        return self._text(width)


def key_line(hints: KeyHints, width: int, always: KeyHints = ()) -> Line:
    """As many of `hints` as fit, and then all of `always`."""

    def spelled(keys: KeyHints) -> list[Line]:
        return [[(key, "marked"), (f" {words}", "dim")] for key, words in keys]

    end: Line = [("  ", ""), *flow(spelled(always), width)] if always else []
    return [(" ", ""), *flow(spelled(hints), width - length(end) - 1), *end]
