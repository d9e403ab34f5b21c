"""A few labelled entries, typed or chosen, that are accepted together."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from ...core.errors import FitbenchError
from ..render.lines import Line, cells, length, pad, wrap
from .dialog import Dialog, boxed
from .field import Field

if TYPE_CHECKING:
    from ..app.workbench import Workbench

WIDTH = 72
AUTOMATIC, NONE = "automatic", "(none)"
ENTRY_STEPS = {"tab": 1, "down": 1, "shift+tab": -1, "up": -1}


class Entry:
    """With `choices`, the arrows step through them and typing picks the first that starts so."""

    def __init__(
        self, label: str, value: str = "", hint: str = "", choices: Sequence[str] = ()
    ) -> None:
        self.label, self.hint, self.choices = label, hint, list(choices)
        self.field = Field(value, replacing=True)
        self._typed = ""

    @property
    def value(self) -> str:
        return self.field.text if self.choices else self.field.text.strip()

    def press(self, key: str) -> None:
        if not self.choices:
            self.field.press(key)
        elif key in ("left", "right") or (key == " " and not self._typed):
            place = self.choices.index(self.value) if self.value in self.choices else -1
            self.field = Field(
                self.choices[(place + (-1 if key == "left" else 1)) % len(self.choices)]
            )
            self._typed = ""
        elif len(key) == 1:
            for typed in (self._typed + key.casefold(), key.casefold()):
                if found := [
                    choice for choice in self.choices if choice.casefold().startswith(typed)
                ]:
                    self.field, self._typed = Field(found[0]), typed
                    break

    def line(self, width: int, active: bool) -> Line:
        if not active:
            return [(self.field.text, "")]
        if not self.choices:
            return self.field.lines(width)[0]
        every: Line = [
            span
            for c in self.choices
            for span in ((c, "cursor" if c == self.value else "dim"), ("  ", ""))
        ]
        return (
            every
            if length(every) <= width + 2
            else [("← ", "dim"), (self.value, "cursor"), (" →", "dim")]
        )


class Form(Dialog):
    def __init__(
        self,
        app: Workbench,
        title: str,
        entries: Sequence[Entry],
        accept: Callable[..., None],
        about: str = "",
    ) -> None:
        """`accept` gets each entry's value. If it raises, the form stays open with the message."""
        super().__init__(app)
        self.title, self.entries, self.accept, self.about = title, entries, accept, about
        self.active, self.error = 0, ""
        self.keys += [("Tab ↑↓", "entry")] * (len(entries) > 1) + [("←→", "choose")] * any(
            e.choices for e in entries
        )

    def press(self, key: str) -> None:
        if key == "escape":
            self.close()
        elif key == "enter":
            self.close()
            try:
                self.accept(*(entry.value for entry in self.entries))
            except FitbenchError as error:
                self.refuse(error)
        elif key in ENTRY_STEPS:
            self.active = (self.active + ENTRY_STEPS[key]) % len(self.entries)
        else:
            self.entries[self.active].press(key)

    def refuse(self, error: FitbenchError) -> None:
        """Come back with what was typed, unless the user has moved on to another dialog."""
        if self.app.dialog is None:
            self.error = str(error)
            self.app.waiting.clear()
            self.open()
        else:
            self.app.complain(error)

    def paste(self, text: str) -> None:
        if not self.entries[self.active].choices:
            self.entries[self.active].field.insert(text)

    def _lines(self, width: int, most: int) -> list[Line]:
        margin = max(cells(entry.label) for entry in self.entries) + 2
        lines = [*wrap(self.about, width), []] if self.about else []
        for place, entry in enumerate(self.entries):
            active = place == self.active
            label = (">" if active else " ") + pad(entry.label, margin)
            lines.append(
                [(label, "marked" if active else ""), *entry.line(width - margin - 1, active)]
            )
        lines += (
            wrap(self.entries[self.active].hint, width, "dim", first=" ")
            if any(e.hint for e in self.entries)
            else []
        )
        lines += wrap(self.error, width, "bad", first=" ") if self.error else []
        return lines[-most:]

    def draw(self, frame: list[Line], width: int) -> list[Line]:
        return boxed(frame, width, self.title, self._lines, WIDTH)


def whole_number(text: str, what: str, least: int | None = None) -> int:
    try:
        number = int(text.replace(",", ""))
    except ValueError:
        raise FitbenchError(f"{what} must be a whole number, not {text!r}.") from None
    if least is not None and number < least:
        raise FitbenchError(f"{what} must be {least} or more.")
    return number


def any_number(text: str, what: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise FitbenchError(f"{what} must be a number, not {text!r}.") from None
