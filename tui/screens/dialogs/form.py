"""A few labelled entries, typed or chosen, that are accepted together."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.widgets import Label, OptionList

from ....core.errors import FitbenchError
from ...render.lines import Line, cells, pad, wrap
from ...state.remedies import with_offer
from ...widgets.bars import TextBar
from ...widgets.field import Choice, Field, KeyHints
from ...widgets.messages import Refused
from ...widgets.text import as_text
from .dialog import Dialog

AUTOMATIC = "automatic"
NONE = "(none)"


@dataclass(eq=False)
class Entry:
    """One line of a form. `value` holds what the user gave once the form is accepted."""

    label: str
    value: str = ""
    _: KW_ONLY
    hint: str = ""
    choices: Sequence[str] = ()  # with none, the value is typed

    @property
    def chosen(self) -> str | None:
        """The value, unless it is empty or stands for no choice."""
        return None if self.value in ("", AUTOMATIC, NONE) else self.value

    @property
    def listed(self) -> tuple[str, ...]:
        """The parts of a value that has ; between them."""
        return tuple(filter(None, map(str.strip, self.value.split(";"))))

    def whole_number(self, what: str, least: int | None = None) -> int:
        try:
            number = int(self.value.replace(",", ""))
        except ValueError:
            raise FitbenchError(f"{what} must be a whole number, not {self.value!r}.") from None
        if least is not None and number < least:
            raise FitbenchError(f"{what} must be {least} or more.")
        return number

    def number(self, what: str) -> float:
        try:
            return float(self.value)
        except ValueError:
            raise FitbenchError(f"{what} must be a number, not {self.value!r}.") from None


class Form(Dialog):
    """If `accept` raises, or later calls `refuse`, the form comes back with the message.

    With `mend`, Enter on an error that has a remedy hands the error to it.
    """

    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "accept", priority=True),
        Binding("tab,down", "step(1)", priority=True),
        Binding("shift+tab,up", "step(-1)", priority=True),
    ]
    DEFAULT_CSS = """
    Form {
        #box { max-width: 80; }
        VerticalScroll { height: auto; max-height: 55vh; }
        .entry { height: 1; }
        Field { width: 1fr; }
    }
    """

    def __init__(
        self,
        title: str,
        entries: Sequence[Entry],
        accept: Callable[[], None],
        *,
        about: str = "",
        mend: Callable[[FitbenchError], None] | None = None,
    ) -> None:
        super().__init__(title)
        self._heading = title
        self._entries = entries
        self._accept = accept
        self._about = about
        self._mend = mend
        self._active = 0
        self._error: FitbenchError | None = None
        self._reopened: Form | None = None
        self._labels = [Label() for _ in entries]
        self._fields = [
            Choice(entry.choices, entry.value)
            if entry.choices
            else Field(entry.value, replacing=True)
            for entry in entries
        ]

    def content(self) -> ComposeResult:
        if self._about:
            yield TextBar(lambda width: [*wrap(self._about, width), []])
        with VerticalScroll(can_focus=False):
            for label, field in zip(self._labels, self._fields, strict=True):
                yield Horizontal(label, field, classes="entry")
        yield TextBar(self._footnotes)

    def on_mount(self) -> None:
        field = self._fields[self._active]
        if self._error and isinstance(field, Field):
            field.select_on_focus = False  # it is to be corrected, not typed again
        self.set_focus(field)
        self._mark_active()

    def key_hints(self) -> KeyHints:
        hints = [("Enter", "accept"), ("Esc", "cancel")]
        if len(self._entries) > 1:
            hints.append(("Tab ↑↓", "entry"))
        if self._entries[self._active].choices:
            hints += [("←→", "choose"), ("Space", "list")]
        return hints

    def _footnotes(self, width: int) -> list[Line]:
        """The active entry's hint, in room enough for any, so that the box keeps its size."""
        hints = [wrap(_hint(entry), width, "dim", first=" ") for entry in self._entries]
        lines: list[Line] = []
        if any(map(_hint, self._entries)):
            lines = hints[self._active]
            lines += [[] for _ in range(max(map(len, hints)) - len(lines))]
        if self._error:
            message = with_offer(self._error) if self._mend else str(self._error)
            lines += wrap(message, width, "bad", first=" ")
        return lines

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if self.focused in self._fields:
            self._active = self._fields.index(self.focused)
            self._mark_active()

    def _mark_active(self) -> None:
        margin = max(cells(entry.label) for entry in self._entries) + 2
        for number, (entry, label) in enumerate(zip(self._entries, self._labels, strict=True)):
            active = number == self._active
            text = (">" if active else " ") + pad(entry.label, margin)
            label.update(as_text([[(text, "marked" if active else "")]]))
        self.redraw()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """An open list of choices has the keys."""
        return not isinstance(self.focused, OptionList)

    def action_step(self, step: int) -> None:
        self.set_focus(self._fields[(self._active + step) % len(self._fields)])

    def action_accept(self) -> None:
        before = [entry.value for entry in self._entries]
        for entry, field in zip(self._entries, self._fields, strict=True):
            entry.value = field.value.strip() if isinstance(field, Field) else str(field.value)
        unchanged = before == [entry.value for entry in self._entries]

        def accept() -> None:
            try:
                if unchanged and self._mend and self._error and self._error.remedy:
                    self._mend(self._error)
                else:
                    self._accept()
            except FitbenchError as error:
                self.refuse(error)

        self.close(accept)

    def refuse(self, error: FitbenchError) -> None:
        """A screen cannot be shown twice, so a copy comes back."""

        def reopen() -> None:
            again = Form(
                self._heading, self._entries, self._accept, about=self._about, mend=self._mend
            )
            again._active = (self._reopened or self)._active
            again._error = error
            self._reopened = again
            again.open()

        self.app.post_message(Refused(error, reopen))


def _hint(entry: Entry) -> str:
    """A few choices are named, if there is nothing else to say."""
    few = 0 < len(entry.choices) <= 5
    return entry.hint or (f"One of: {', '.join(entry.choices)}." if few else "")
