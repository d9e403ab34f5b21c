"""From styled lines to Textual's text, and the filter that every drawn character passes through."""

from __future__ import annotations

from collections.abc import Iterable

from rich.segment import Segment
from rich.style import Style as RichStyle
from rich.text import Text
from textual.color import Color
from textual.filter import LineFilter
from textual.strip import Strip

from ..render.lines import Line, Style, in_ascii, plain

# The terminal's own 16 colours on its own background, so that light and dark themes both work.
_STYLE_WORDS: dict[Style, str] = {
    "": "none",
    "dim": "dim",
    "bold": "bold",
    "accent": "cyan",
    "good": "green",
    "bad": "bold red",
    "warn": "magenta",
    "rule": "bright_black",
    "cursor": "reverse",
    "marked": "bold cyan",
    "error": "bold red underline",
}
STYLES = {name: RichStyle.parse(words) for name, words in _STYLE_WORDS.items()}


class HarmlessText(LineFilter):
    """No cell or name can send a control code to the terminal, whichever widget draws it."""

    def __init__(self, ascii_only: bool) -> None:
        super().__init__()
        self.ascii_only = ascii_only

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(self._harmless(segment.text), segment.style) for segment in segments]

    def _harmless(self, text: str) -> str:
        return in_ascii(plain(text)) if self.ascii_only else plain(text)


def as_strip(line: Line, width: int) -> Strip:
    segments = [Segment(plain(text), STYLES[style]) for text, style in line if text]
    return Strip(segments).adjust_cell_length(width, STYLES[""])


def as_text(lines: Iterable[Line]) -> Text:
    """For Textual's stock widgets, which would read a plain string as markup."""
    return Text("\n").join(
        Text.assemble(*((plain(text), STYLES[style]) for text, style in line)) for line in lines
    )


def literal(text: str) -> Text:
    return as_text([[(text, "")]])
