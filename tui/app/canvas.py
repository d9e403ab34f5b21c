"""The one widget. It is handed whole frames, and repaints only the cells that changed, which spares a slow link."""

from __future__ import annotations

from rich.segment import Segment
from rich.style import Style as RichStyle
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from ..render.lines import Line, Style, cells, fit_line, in_ascii, plain, take, unstyled

# The terminal's own 16 colours on its own background, so that light and dark themes both work.
STYLES: dict[Style, str] = {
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
_PARSED = {name: RichStyle.parse(style) for name, style in STYLES.items()}


class Canvas(Widget):
    ALLOW_SELECT = False

    def __init__(self, ascii_only: bool) -> None:
        super().__init__()
        self.ascii_only = ascii_only
        self.frame: list[Line] = []

    @property
    def text(self) -> str:
        return "\n".join(map(unstyled, self.frame))

    def show(self, frame: list[Line], width: int) -> int:
        """Returns roughly how many bytes that will send."""
        old, self.frame, sent = self.frame, [self._safe(fit_line(line, width)) for line in frame], 0
        if len(old) != len(frame):
            self.refresh()
        for y, (before, after) in enumerate(zip(old, self.frame, strict=False)):
            if before != after:
                start, stop = _difference(before, after)
                self.refresh(Region(start, y, stop - start, 1))
                sent += sum(len(text.encode()) + 10 for text, _ in take(after, stop))
        return sent

    def _safe(self, line: Line) -> Line:
        """Harmless text, in as few runs as it can be: each costs an escape sequence."""
        merged: Line = []
        for text, style in line:
            text = in_ascii(plain(text)) if self.ascii_only else plain(text)
            blank = text.isspace() and not {style, merged[-1][1] if merged else ""} & {
                "cursor",
                "error",
            }
            if merged and (blank or not text or merged[-1][1] == style):
                merged[-1] = merged[-1][0] + text, merged[-1][1]
            elif text:
                merged.append((text, style))
        return merged

    def render_line(self, y: int) -> Strip:
        line = self.frame[y] if y < len(self.frame) else []
        return Strip([Segment(text, _PARSED[style]) for text, style in line]).adjust_cell_length(
            self.size.width, _PARSED[""]
        )


def _difference(before: Line, after: Line) -> tuple[int, int]:
    """The first cell that differs, and the one after the last."""
    old, new = (
        [
            (c, style if c != " " or style in ("cursor", "error") else "")
            for text, style in line
            for c in text
        ]
        for line in (before, after)
    )
    width = sum(cells(text) for text, _ in after)
    changed = [x for x, (one, other) in enumerate(zip(old, new, strict=False)) if one != other]
    if len(old) != width or len(new) != width:  # wide characters: places are not cells
        return 0, width
    return (changed[0], changed[-1] + 1) if changed else (0, 1)
