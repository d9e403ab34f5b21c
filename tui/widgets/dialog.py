"""Whatever takes the keyboard until Enter or Escape, and the box that most such things are drawn in."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from ..render.lines import Line, clip, fit_line, length, overlay

if TYPE_CHECKING:
    from ..app.workbench import Workbench

WIDEST = 100


class Dialog:
    def __init__(self, app: Workbench) -> None:
        self.app = app
        self.keys = [("Enter", "accept"), ("Esc", "cancel")]

    def open(self) -> None:
        self.app.dialog = self

    def close(self) -> None:
        self.app.dialog = None

    def press(self, key: str) -> None:
        raise NotImplementedError

    def paste(self, text: str) -> None:
        """Ignored where there is no field."""

    def status(self, width: int) -> list[Line]:
        """What to show on the status line, in place of the usual."""
        return []

    def draw(self, frame: list[Line], width: int) -> list[Line]:
        return frame


def boxed(
    frame: list[Line],
    width: int,
    title: str,
    body: Callable[[int, int], Sequence[Line]],
    wanted: int = WIDEST,
) -> list[Line]:
    """`body` is given the width and the most lines that it may have. The status and key lines stay in view."""
    inner = (
        wanted if wanted + 20 <= width else width - 4
    )  # slivers of the view at each side would only distract
    lines = body(inner, len(frame) - 5)[: len(frame) - 5]
    heading: Line = [("┌─", "accent"), (f" {clip(title, inner - 2)} ", "marked")]
    box: list[Line] = [[*heading, ("─" * (inner + 3 - length(heading)) + "┐", "accent")]]
    box += [[("│ ", "accent"), *fit_line(line, inner), (" │", "accent")] for line in lines]
    box.append([("└" + "─" * (inner + 2) + "┘", "accent")])
    top, left = min(max(len(frame) // 8, 1), len(frame) - 2 - len(box)), (width - inner - 4) // 2
    return [
        overlay(line, left, box[y - top]) if 0 <= y - top < len(box) else line
        for y, line in enumerate(frame)
    ]


class Page(Dialog):
    """Text to read. With `confirmed`, a question that Enter or y answers."""

    def __init__(
        self,
        app: Workbench,
        title: str,
        body: Callable[[int], list[Line]],
        confirmed: Callable[[], None] | None = None,
    ) -> None:
        super().__init__(app)
        self.title, self.body, self.confirmed = title, body, confirmed
        self.top, self.page = 0, 10
        self.keys = (
            [("Enter or y", "yes"), ("Esc or n", "no")]
            if confirmed
            else [("↑↓ Space", "scroll"), ("Esc", "close")]
        )

    def press(self, key: str) -> None:
        steps = {
            "down": 1,
            "j": 1,
            "up": -1,
            "k": -1,
            "pagedown": self.page,
            " ": self.page,
            "pageup": -self.page,
        }
        if key in steps:
            self.top = max(self.top + steps[key], 0)
        elif key in ("enter", "y", "escape", "n", "q", "?"):
            self.close()
            if self.confirmed and key in ("enter", "y"):
                self.confirmed()

    def _lines(self, width: int, most: int) -> list[Line]:
        lines = self.body(width)
        if len(lines) <= most:
            return lines
        self.page = most - 1
        self.top = min(self.top, len(lines) - self.page)
        below = len(lines) - self.top - self.page
        return [
            *lines[self.top : self.top + self.page],
            [(f"↓ {below} more lines" if below else "", "dim")],
        ]

    def draw(self, frame: list[Line], width: int) -> list[Line]:
        return boxed(frame, width, self.title, self._lines, 66 if self.confirmed else WIDEST)
