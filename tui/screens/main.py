"""The main screen: the tabs and the formula, the current view, and the status and the keys."""

from __future__ import annotations

import re
from functools import partial
from pathlib import Path
from typing import Any

from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.screen import Screen
from textual.widgets import Tabs

from ...core.errors import FitbenchError
from ...core.notes import Note, counted
from ..render.lines import Line, cells, wrap
from ..state.app_state import AppState
from ..state.remedies import with_offer
from ..state.tasks import Pending
from ..widgets.bars import TextBar, key_line
from ..widgets.field import Field
from ..widgets.formula_editor import FormulaEditor
from ..widgets.lines_widget import LinesWidget
from ..widgets.messages import Intent
from ..widgets.view_tabs import ViewTabs
from .command import Command
from .commands.table import COMMANDS
from .dialogs.dialog import Dialog
from .views.registry import VIEWS

SMALLEST_WIDTH = 60
SMALLEST_HEIGHT = 18


class MainScreen(Screen[None], inherit_bindings=False):
    CSS_PATH = "main.tcss"
    DEFAULT_CSS = """
    MainScreen {
        overflow: hidden;
        layers: base above;
        #views { height: 1fr; padding-bottom: 2; }
        /* A long message rises over the view, so that no pane has to move. */
        #foot { layer: above; dock: bottom; height: auto; }
        #too-small { display: none; layer: above; dock: top; height: 100%; }
        &.-too-small #too-small { display: block; }
        &.-too-small #foot { display: none; }
    }
    """

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.state = state
        self.results = state.results
        self.view = VIEWS[self._view_name](state)
        self._views = {self.view.heading: self.view}  # each is made when it is first shown
        self._holder = Container(self.view, id="views")
        self._tabs = ViewTabs({name: view.key for name, view in VIEWS.items()}, self._view_name)
        self._editor = FormulaEditor(state.results, state.draft)
        self._foot = Vertical(TextBar(self._status_lines), TextBar(self._key_lines), id="foot")
        self._too_small = TextBar(self._too_small_lines, id="too-small")

    def compose(self) -> ComposeResult:
        yield self._tabs
        yield self._editor
        yield self._holder
        yield self._foot
        yield self._too_small

    def on_mount(self) -> None:
        self.arrange_widgets()
        self._show_tabs()
        self._size_panes()

    def on_resize(self) -> None:
        self.post_message(Intent())

    def on_tabs_tab_activated(self, event: Tabs.TabActivated) -> None:
        if event.tab.id and event.tab.id == event.tabs.active != self.view.heading:
            self.post_message(Intent(partial(self.state.show_view, event.tab.id)))

    # Keys

    def press(self, key: str) -> None:
        """Run the command that has this key here. Raises Pending if that must wait."""
        message = self.state.message
        if key == "enter" and isinstance(message, FitbenchError) and message.remedy:
            self.state.clear_message()
            self.state.controller.mend(message)
            return
        command = COMMANDS.for_key(self.view, key)
        if command and self._must_wait(command):
            raise Pending
        self.state.clear_message()
        if command:
            command.run(self.view)

    def _must_wait(self, command: Command[Any]) -> bool:
        running = self.state.tasks.running
        if "ctrl+c" in command.keys:
            return False
        if "q" in command.keys:
            return "write" in running
        if "open" in running or "find" in running:
            return command.listed or command.waits
        return command.waits and ("build" in running or "write" in running)

    def refuse_paste(self) -> None:
        self.state.say("A paste is never run as commands. Open a field first: f for the formula.")

    # Following the state

    @property
    def _view_name(self) -> str:
        return self.state.view_name if self.state.view_name in VIEWS else next(iter(VIEWS))

    def arrange_widgets(self) -> None:
        """Show the current view, open or close the formula's field, and place the focus."""
        if self.view.heading != self._view_name:
            self._switch_view(self._view_name)
        view = self.view
        if self.state.jumped:
            self.state.jumped = False
            view.activate(view.panes[0])
        editing = self.state.draft.text is not None
        self._editor.display = view.shows_formula or editing
        self._editor.follow_draft()
        view.arrange_panes()
        target = self._editor.field if editing else view.focus_target
        self.set_focus(target if target.is_attached else None, scroll_visible=False)

    def _switch_view(self, name: str) -> None:
        self.view.display = False
        for widget in self.view.query(LinesWidget):
            widget.forget_drawing()
        if name not in self._views:
            self._views[name] = VIEWS[name](self.state)
            self._holder.mount(self._views[name])
            self.call_next(self.post_message, Intent())  # once its panes are there
        self.view = self._views[name]
        self.view.display = True

    def redraw(self) -> None:
        if not self.is_mounted:
            return
        width, height = self.app.size
        self.set_class(width < SMALLEST_WIDTH or height < SMALLEST_HEIGHT, "-too-small")
        self._show_tabs()
        self._size_panes()
        if isinstance(self.app.screen, Dialog) and self.app.screen.is_mounted:
            self.app.screen.redraw()
        for part in (self._editor, self.view, self._foot, self._too_small):
            for widget in part.walk_children(LinesWidget, with_self=True):
                widget.redraw()

    def _show_tabs(self) -> None:
        current = self.view.heading
        names = [name for name, view in VIEWS.items() if view.always_has_tab or name == current]
        self._tabs.show(self._file_name(), names, current, self.app.size.width)

    def _size_panes(self) -> None:
        width, height = self.app.size
        formula_lines = self._editor.wanted_height(width) if self._editor.display else 0
        self.view.fit_to(width, max(height, SMALLEST_HEIGHT) - 3 - formula_lines)

    def _file_name(self) -> str:
        first, *others = self.results.built.workspace.files
        return Path(first.path).name + (f" +{len(others)}" if others else "")

    def _too_small_lines(self, width: int) -> list[Line]:
        size = f"{width}x{self.app.size.height}"
        least = f"{SMALLEST_WIDTH}x{SMALLEST_HEIGHT}"
        return wrap(
            f"This window is too small, at {size}. Make it {least} or more; q quits.", width
        )

    def _status_lines(self, width: int) -> list[Line]:
        message = self.state.message
        if self.state.draft.text is not None and not isinstance(message, FitbenchError):
            return self._editor.field.status(width)
        lines: list[Line] = []
        if isinstance(message, FitbenchError):
            lines = wrap(with_offer(message), width, "bad", first=" ")[:5]
        elif message:
            lines = wrap(message, width, "good", first=" ")[:4]
        if progress := self.state.tasks.progress():
            lines.append([(f" {progress}", "accent")])
        if lines:
            return lines
        notes = self.view.all_notes()
        return [[(" ! ", "warn"), (_opening_words(notes[0], width - 3), "")] if notes else []]

    def _key_lines(self, width: int) -> list[Line]:
        notes = self.view.all_notes()
        if isinstance(self.focused, Field):
            return [key_line(self.focused.key_hints, width)]
        always = [("!", counted(len(notes), "note"))] if notes else []
        always += [("?", "help"), ("q", "quit")]
        return [key_line(COMMANDS.hints(self.view), width, always)]


def _opening_words(note: Note, width: int) -> str:
    """A long note loses its last sentences first. `!` shows it whole."""
    message = note.message
    breaks = [found.start() for found in re.finditer(r"\. (?=[A-Z-])|: ", message)]
    ends = [end for end in breaks if 30 < end < width - 1]
    return f"{message[: ends[-1]]}." if ends and cells(message) > width else message
