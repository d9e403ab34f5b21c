"""The Textual app. It imports nothing heavy, so that it draws before pandas has loaded."""

from __future__ import annotations

import asyncio
import contextvars
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import RenderableType
from textual import events
from textual._compositor import ChopsUpdate, LayoutUpdate
from textual.app import App, ComposeResult
from textual.driver import Driver
from textual.filter import LineFilter
from textual.geometry import Offset
from textual.screen import Screen
from textual.widgets import Static

from ..core.errors import FitbenchError
from .keyboard import ALT_LETTERS, Stroke, TypeAhead, key_name
from .options import Options
from .painter import Changes, Painter
from .process import load_quickly
from .state.faults import as_error
from .state.tasks import Pending
from .widgets.messages import Intent, Refused
from .widgets.text import HarmlessText

if TYPE_CHECKING:
    from .screens.main import MainScreen
    from .state.app_state import AppState

# While a key is held, frames are skipped to suit a 128 kbit/s link, so that no backlog builds.
BYTES_A_SECOND = 16_000
SHOW_CURSOR = "\x1b[{row};{column}H\x1b[?25h"
HIDE_CURSOR = "\x1b[?25l"


class FitbenchApp(App[FitbenchError | None], inherit_bindings=False):
    """Runs each key, click and finished task through `attempt`, and then redraws."""

    CSS = "#splash-name { text-style: bold; } #splash { text-style: dim; }"
    ENABLE_COMMAND_PALETTE = False  # `:` opens it, through the command table
    ALLOW_SELECT = False
    AUTO_FOCUS = None

    def __init__(
        self, options: Options, ascii_only: bool = False, driver: type[Driver] | None = None
    ) -> None:
        super().__init__(driver_class=driver, ansi_color=True)
        self.theme = "ansi-dark"
        self.animation_level = "none"
        self.options = options
        self.ascii_only = ascii_only
        self.state: AppState | None = None
        self.main: MainScreen | None = None
        self.keyboard = TypeAhead(self, self._deliver, self._interrupt)
        self.redraw_due = False
        self._harmless = HarmlessText(ascii_only)
        self._painter = Painter()
        self._link_clear_at = 0.0  # when a slow link would have sent the last frame
        self._shown_cursor: Offset | None = None

    def compose(self) -> ComposeResult:
        yield Static(" fitbench", id="splash-name")
        names = ", ".join(Path(file).name for file in self.options["files"] or ())
        self._splash = Static(f" Opening {names or 'the example'}…", id="splash", markup=False)
        yield self._splash

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), self._harmless]

    def on_mount(self) -> None:
        self._event_loop = asyncio.get_running_loop()
        self._ui_context = contextvars.copy_context()
        self.app_resume_signal.subscribe(self, lambda app: self._repaint())
        self.run_worker(self.keyboard.run())
        self.call_after_refresh(threading.Thread(target=self._load, daemon=True).start)

    def _load(self) -> None:
        try:
            load_quickly(".screens.main", __package__)
        except Exception as error:
            self.post(partial(self.leave, as_error(error, [])))
        else:
            self.post(self._start)

    def _start(self) -> None:
        from .state.app_state import AppState

        self.state = AppState(self, self.options, self.ascii_only)

    # Keys

    async def on_event(self, event: events.Event) -> None:
        if not isinstance(event, events.Key | events.Paste) or event.is_forwarded:
            await super().on_event(event)
        elif isinstance(event, events.Paste):
            self.keyboard.add(events.Paste(" ".join(event.text.splitlines())))
        elif event.key == "ctrl+z":
            self.action_suspend_process()
        elif event.key == "ctrl+l":
            self._repaint()
        elif event.key == "ctrl+c" and self.state is None:
            self.leave()
        else:
            self.keyboard.add(events.Key("escape", None) if event.key == "ctrl+g" else event)

    @property
    def _in_field(self) -> bool:
        return self.focused is not None and self.focused.check_consume_key("a", "a")

    @property
    def _in_dialog(self) -> bool:
        """Or in a field of the main screen: letters are then not commands."""
        return self.screen.is_modal or self._in_field

    async def _deliver(self, stroke: Stroke) -> bool:
        if callable(stroke):
            return self.attempt(stroke)
        if isinstance(stroke, events.Key) and (alt := ALT_LETTERS.get(stroke.character or "")):
            parted = (events.Key("escape", None), events.Key(alt.letter, alt.letter))
            self.keyboard.add_first(*[events.Key(alt.in_field, None)] if self._in_field else parted)
            return True
        if self.main is None:
            if isinstance(stroke, events.Key) and stroke.key == "q":
                self.leave()
            return False
        if self._in_dialog:
            return await self._forward(stroke)
        if isinstance(stroke, events.Paste):
            return self.attempt(self.main.refuse_paste)
        return self.attempt(partial(self.main.press, key_name(stroke)))

    async def _forward(self, event: events.Key | events.Paste) -> bool:
        """To the focused widget, in Textual's usual way."""
        if isinstance(event, events.Key):
            if event.key == "ctrl+c":
                event = events.Key("escape", None)
            if self.screen.has_class("-working") and event.key != "escape":
                return False
        if self.state and self.state.message:
            self.attempt(self.state.clear_message)
        await super().on_event(event)
        return True

    def _interrupt(self) -> None:
        if self._in_dialog:
            self.keyboard.add_first(events.Key("escape", None))
        elif self.state:
            self.attempt(self.state.cancel_work)

    def on_intent(self, intent: Intent) -> None:
        self.keyboard.add_first(intent.action)

    def on_refused(self, refused: Refused) -> None:
        """The form comes back with what was typed, unless the user has moved on to another."""
        self.keyboard.drop_held_up()
        if self.state and self._in_dialog:
            self.attempt(partial(self.state.complain, refused.error))
        else:
            self.attempt(refused.reopen)

    # What the state needs from its host

    def post(self, action: Callable[[], None], delay: float = 0) -> None:
        def run() -> None:
            self.attempt(action)
            self.keyboard.wake()

        loop = self._event_loop
        with suppress(RuntimeError):  # the app has ended
            loop.call_soon_threadsafe(loop.call_later, delay, run, context=self._ui_context)

    def drop_waiting_keys(self) -> None:
        self.keyboard.drop_held_up()

    def leave(self, error: FitbenchError | None = None) -> None:
        if self.state:
            self.state.close()
        self.exit(error)

    # Drawing

    def attempt(self, action: Callable[[], None]) -> bool:
        """Run anything that may change the state. False if it must wait for a result."""
        if self._exit or not self.screen_stack:
            return True
        done = True
        try:
            action()
        except Pending:
            done = False
        except Exception as error:
            if self.state is None:
                self._handle_exception(error)
            else:
                self.state.complain(as_error(error, self.state.tasks.faults))
        self._follow_state()
        return done

    def _follow_state(self) -> None:
        """The view and the focus follow at once, for the next key. The drawing may lag."""
        state = self.state
        if state is None:
            return
        if not state.started:
            if progress := state.tasks.progress():
                self._splash.update(f" {progress}")
            return
        state.after_change()
        if self.main is None or self.main.results is not state.results:
            self._show_new_table(state)
        elif self.main.is_mounted:
            self.main.arrange_widgets()
        if not self.redraw_due:
            self.redraw_due = True
            backlog = self._link_clear_at - time.monotonic() if self.keyboard.repeating else 0
            self._event_loop.call_later(max(backlog, 0), self._redraw)

    def _show_new_table(self, state: AppState) -> None:
        from .screens.main import MainScreen

        while len(self.screen_stack) > 1:
            self.pop_screen()
        self.main = MainScreen(state)
        self.push_screen(self.main)

    def _redraw(self) -> None:
        self.redraw_due = False
        self.keyboard.repeating = False
        if self._exit or not (self.state and self.main and self.main.is_attached):
            return
        try:
            self.main.redraw()
        except Exception as error:
            self.state.complain(as_error(error, self.state.tasks.faults))
            return
        if not self.keyboard.held_up:
            self.state.tasks.drop_unwanted()

    def _repaint(self) -> None:
        self._painter.forget()
        self._shown_cursor = None
        self.screen.refresh()

    def on_resize(self) -> None:
        if self.screen_stack:
            self._repaint()

    def _display(self, screen: Screen[Any], renderable: RenderableType | None) -> None:
        if isinstance(renderable, LayoutUpdate | ChopsUpdate):
            super()._display(screen, Changes(self._painter, renderable, screen.outer_size))
            self._link_clear_at = time.monotonic() + self._painter.sent / BYTES_A_SECOND
        else:
            super()._display(screen, renderable)

    def post_display_hook(self) -> None:
        if self.main and self.main._layout_required:
            self.main.check_idle()  # Textual can forget a layout that is due behind a dialog
        self._place_cursor()

    def _place_cursor(self) -> None:
        """Textual hides the terminal's cursor. Input methods and screen readers need to see it."""
        if self._driver is None or not self.screen_stack:
            return
        cursor: Offset | None = getattr(self.focused, "cursor_screen_offset", None)
        if cursor == self._shown_cursor:
            return
        self._shown_cursor = cursor
        if cursor is None:
            self._driver.write(HIDE_CURSOR)
        else:
            self.cursor_position = cursor
            self._driver.write(SHOW_CURSOR.format(row=cursor.y + 1, column=cursor.x + 1))

    def _handle_exception(self, error: Exception) -> None:
        """Textual's own crash screen prints local variables, and so the user's data."""
        self.leave(as_error(error, self.state.tasks.faults if self.state else []))
