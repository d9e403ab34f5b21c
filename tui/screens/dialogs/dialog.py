"""The box that every dialog is drawn in, and a page of text in such a box."""

from __future__ import annotations

from collections.abc import Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen

from ...render.lines import Line, wrap
from ...widgets.bars import TextBar, key_line
from ...widgets.field import KeyHints
from ...widgets.lines_widget import LinesWidget
from ...widgets.messages import Intent
from ...widgets.text import literal


class Dialog(ModalScreen[None]):
    """It takes the keyboard until Enter or Escape. The status line stays in view behind it."""

    AUTO_FOCUS = "*"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "close")]
    DEFAULT_CSS = """
    Dialog {
        align-horizontal: center;
        overflow: hidden;
        #box {
            width: 100%;
            max-width: 104;
            height: auto;
            margin-top: 2;
            padding: 0 1;
            border: solid ansi_cyan;
            border-title-color: ansi_cyan;
            border-title-style: bold;
            border-subtitle-color: ansi_default;
            background: ansi_default;
        }
        #keys { dock: bottom; background: ansi_default; }
    }
    """
    FRAME_LINES = 6  # above and below the box's content

    def __init__(self, title: str) -> None:
        super().__init__()
        self.box = Vertical(id="box")
        self.box.border_title = literal(title)

    def content(self) -> ComposeResult:
        raise NotImplementedError

    def key_hints(self) -> KeyHints:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        with self.box:
            yield from self.content()
        yield TextBar(lambda width: [key_line(self.key_hints(), width)], id="keys")

    @property
    def most_lines(self) -> int:
        return max(self.app.size.height - self.FRAME_LINES, 1)

    def open(self) -> None:
        self.app.push_screen(self)

    def action_close(self) -> None:
        self.close()

    def close(self, then: Callable[[], None] = lambda: None) -> None:
        """`then` runs as a command does, and may open another dialog."""
        if self.is_active:
            self.dismiss()
            self.app.post_message(Intent(then))

    def redraw(self) -> None:
        """Follow the state."""
        for widget in self.query(LinesWidget):
            widget.redraw()


class Page(Dialog):
    """Text to read. `body` gives its lines for a width."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,q,question_mark", "close"),
        Binding("j", "scroll_text(1)"),
        Binding("k", "scroll_text(-1)"),
        Binding("space", "next_page"),
    ]
    DEFAULT_CSS = "Page VerticalScroll { height: auto; }"

    def __init__(self, title: str, body: Callable[[int], list[Line]]) -> None:
        super().__init__(title)
        self._scroller = VerticalScroll(TextBar(body))

    def content(self) -> ComposeResult:
        self.on_resize()
        yield self._scroller

    def key_hints(self) -> KeyHints:
        return [("↑↓ Space", "scroll"), ("Esc", "close")]

    def on_mount(self) -> None:
        for attribute in ("scroll_y", "virtual_size"):
            self.watch(self._scroller, attribute, self._show_lines_below, init=False)
        self.call_after_refresh(self._show_lines_below)

    def on_resize(self) -> None:
        self._scroller.styles.max_height = self.most_lines

    def _show_lines_below(self) -> None:
        below = self._scroller.max_scroll_y - round(self._scroller.scroll_y)
        self.box.border_subtitle = f"↓ {below} more lines" if below > 0 else ""

    def action_scroll_text(self, lines: int) -> None:
        self._scroller.scroll_relative(y=lines, animate=False)

    def action_next_page(self) -> None:
        self._scroller.scroll_page_down(animate=False)


class Question(Page):
    """Enter or y answers yes."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter,y", "confirm"), Binding("n", "close")]
    DEFAULT_CSS = "Question #box { max-width: 80; }"

    def __init__(self, title: str, words: str, confirmed: Callable[[], None]) -> None:
        super().__init__(title, lambda width: wrap(words, width))
        self._confirmed = confirmed

    def key_hints(self) -> KeyHints:
        return [("Enter or y", "yes"), ("Esc or n", "no")]

    def action_confirm(self) -> None:
        self.close(self._confirmed)
