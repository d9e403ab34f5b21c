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
SHOWN_ON_SPACES: tuple[Style, ...] = ("cursor", "error")


class HarmlessText(LineFilter):
    """No cell or name can send a control code to the terminal, whichever widget draws it."""

    def __init__(self, ascii_only: bool) -> None:
        super().__init__()
        self.ascii_only = ascii_only

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(self._harmless(segment.text), segment.style) for segment in segments]

    def _harmless(self, text: str) -> str:
        return in_ascii(plain(text)) if self.ascii_only else plain(text)


def in_few_runs(line: Line) -> Line:
    """The same text in as few styled runs as it can be, since each costs an escape sequence."""
    runs: Line = []
    for text, style in line:
        if not text:
            continue
        if runs:
            last_text, last_style = runs[-1]
            shows_style = style in SHOWN_ON_SPACES or last_style in SHOWN_ON_SPACES
            if style == last_style or (text.isspace() and not shows_style):
                runs[-1] = (last_text + plain(text), last_style)
                continue
        runs.append((plain(text), style))
    return runs


def as_strip(line: Line, width: int) -> Strip:
    segments = [Segment(text, STYLES[style]) for text, style in line]
    return Strip(segments).adjust_cell_length(width, STYLES[""])


def as_text(lines: Iterable[Line]) -> Text:
    """For Textual's stock widgets, which would read a plain string as markup."""
    return Text("\n").join(
        Text.assemble(*((text, STYLES[style]) for text, style in in_few_runs(line)))
        for line in lines
    )


def literal(text: str) -> Text:
    return as_text([[(text, "")]])
