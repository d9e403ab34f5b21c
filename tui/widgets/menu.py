"""A list to choose from, which typing narrows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from ...core.errors import FitbenchError
from ..render.lines import Line, cells, clip, fit_line, wrap
from ..state.tasks import Pending
from .dialog import Dialog, boxed
from .field import Field
from .pane import Scroller, pointed

if TYPE_CHECKING:
    from ..app.workbench import Workbench


@dataclass(frozen=True)
class Item:
    label: str
    choose: Callable[[], None]
    detail: str = ""  # on the right
    remove: Callable[[], None] | None = None
    completion: str = ""  # what Tab makes of the typed text


def narrowed(items: Sequence[Item], typed: str) -> list[Item]:
    """Those that hold every typed word; those that start so come first."""
    words = typed.casefold().split()
    found = [item for item in items if all(word in item.label.casefold() for word in words)]
    return sorted(found, key=lambda item: not item.label.casefold().startswith(typed.casefold()))


class Menu(Dialog):
    def __init__(
        self,
        app: Workbench,
        title: str,
        items: Callable[[str], Sequence[Item]],
        typing: str = "",
        empty: str = "Nothing matches.",
        keys: Sequence[tuple[str, str]] = (("Enter", "choose"),),
    ) -> None:
        """`items` gets what has been typed. `typing` is the field's prompt; without one there is no field."""
        super().__init__(app)
        self.title, self.items, self.typing, self.empty = title, items, typing, empty
        self.field, self.scroller = Field(), Scroller()
        self.choosing = [("↑↓", "move"), *keys]

    def press(self, key: str) -> None:
        steps = {
            "down": 1,
            "up": -1,
            "pagedown": 10,
            "pageup": -10,
            **({} if self.typing else {"j": 1, "k": -1}),
        }
        if key == "escape" or (key in ("q", "!") and not self.typing):
            return self.close()
        if self.typing and self.field.press(key):
            self.scroller.cursor = 0
            return None
        items = self.items(self.field.text)
        self.scroller.count = len(items)
        self.scroller.move(steps.get(key, 0))
        if not items:
            return self.close() if key == "enter" and not self.typing else None
        item = items[self.scroller.cursor]
        if key == "enter":
            self.close()
            item.choose()
        elif key == "tab" and item.completion:
            self.field, self.scroller.cursor = Field(item.completion), 0
        elif key in ("x", "delete") and item.remove:
            item.remove()
        return None

    def paste(self, text: str) -> None:
        if self.typing:
            self.field.insert(text)

    def _lines(self, width: int, most: int) -> list[Line]:
        head: list[Line] = []
        if self.typing:
            head = [[*self.field.lines(width)[0], ("" if self.field.text else self.typing, "dim")]]
        try:
            items = self.items(self.field.text)
        except (Pending, FitbenchError) as problem:
            return head + wrap(str(problem) or "Working…", width, "dim")
        if not items:
            return head + wrap(self.empty, width, "dim")
        detail = min(max(cells(item.detail) for item in items), width // 2)
        room = width - 1 - detail - 2 * bool(detail)
        entries: list[list[Line]] = [
            wrap(item.label, room, indent=2) if len(items) < 300 else [[(item.label, "")]]
            for item in items
        ]
        tallest = max(map(len, entries))
        fitting = (
            len(items)
            if sum(map(len, entries)) <= most - len(head)
            else (most - len(head) - 1) // tallest
        )
        lines = head
        for place in (shown := self.scroller.window(len(items), fitting)):
            for number, line in enumerate(entries[place]):
                line = [
                    *fit_line(line, room),
                    ("  " * bool(detail) + clip(items[place].detail, detail) * (not number), "dim"),
                ]
                margin, *rest = pointed(
                    fit_line(line, width - 1), place == self.scroller.cursor, True
                )
                lines.append([(" ", "") if number else margin, *rest])
        below = len(items) - shown.stop
        return (
            [*lines, [(f" ↓ {below:,} more" if below else "", "dim")]]
            if len(shown) < len(items)
            else lines
        )

    def status(self, width: int) -> list[Line]:
        """Only the keys that would do something are offered."""
        self.keys = [("Esc", "close")]
        with suppress(Pending, FitbenchError):
            self.keys = [*(self.choosing if self.items(self.field.text) else ()), *self.keys]
        return []

    def draw(self, frame: list[Line], width: int) -> list[Line]:
        return boxed(frame, width, self.title, self._lines)


def choose(app: Workbench, title: str, names: Sequence[str], chosen: Callable[[str], None]) -> None:
    items = [Item(name, partial(chosen, name)) for name in names]
    Menu(app, title, lambda typed: narrowed(items, typed), typing="type to narrow the list").open()
