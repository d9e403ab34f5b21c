"""Textual's `Input` and `Select`, on one line each and with the keys of a shell."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from rich.cells import cell_len
from rich.highlighter import Highlighter
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Offset
from textual.widgets import Input, Select

from .text import literal

KeyHints = Sequence[tuple[str, str]]  # a key's name, and what it does


class Field(Input):
    """With `replacing`, the text starts selected, so the first character typed takes its place."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("alt+left", "cursor_left_word"),
        Binding("alt+right", "cursor_right_word"),
        Binding("alt+shift+left", "cursor_left_word(True)"),
        Binding("alt+shift+right", "cursor_right_word(True)"),
        Binding("alt+backspace,ctrl+backspace", "delete_left_word"),
        Binding("alt+d", "delete_right_word"),
    ]
    key_hints: KeyHints = ()  # for the bottom line, while it is open on the main screen

    def __init__(
        self,
        value: str = "",
        placeholder: str = "",
        *,
        replacing: bool = False,
        highlighter: Highlighter | None = None,
    ) -> None:
        super().__init__(value, placeholder, highlighter, select_on_focus=replacing, compact=True)
        self.cursor_blink = False  # it would send bytes while nothing happens

    def load(self, text: str) -> None:
        """Show a text that the user did not type."""
        with self.prevent(Input.Changed):
            self.value = text
        self.cursor_position = len(text)

    @property
    def cursor_screen_offset(self) -> Offset:
        """Textual's own is one cell too far right at the end of the text."""
        before = cell_len(self.value[: self.cursor_position])
        return self.content_region.offset + Offset(before - self.scroll_offset.x, 0)


class Choice(Select[str], inherit_bindings=False):
    """The arrows step through the choices, typing picks one by its start, and Space lists them."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "step(-1)"),
        Binding("right", "step(1)"),
        Binding("space", "show_overlay"),
    ]
    DEFAULT_CSS = """
    Choice {
        width: 1fr;
        & > SelectCurrent { background: ansi_default; }
        & > SelectCurrent .arrow { display: none !important; }
        & > SelectCurrent Static#label { width: auto; height: 1; }
        &:focus > SelectCurrent { background-tint: transparent; }
    }
    """

    def __init__(self, choices: Sequence[str], value: str) -> None:
        self.choices = list(choices) if value in choices else [value, *choices]
        options = [(literal(choice), choice) for choice in self.choices]
        super().__init__(options, value=value, allow_blank=False, compact=True)
        self._typed = ""

    def action_step(self, step: int) -> None:
        place = self.choices.index(str(self.value))
        self.value = self.choices[(place + step) % len(self.choices)]
        self._typed = ""

    def on_key(self, event: events.Key) -> None:
        if not (event.is_printable and event.character) or (
            event.key == "space" and not self._typed
        ):
            return
        event.stop()
        letter = event.character.casefold()
        for typed in (self._typed + letter, letter):
            begun = [choice for choice in self.choices if choice.casefold().startswith(typed)]
            if begun:
                self.value = begun[0]
                self._typed = typed
                return
