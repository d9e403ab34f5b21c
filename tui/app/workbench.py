"""The running app: which view, pane, row and dialog the user is on, and where each key goes."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace

from ...core.errors import FitbenchError
from ...core.saving.state import Autosave
from ...core.workspace import ViewState
from ..options import Options
from ..render.lines import Line, Span
from ..state.controller import Controller
from ..state.engine import Built, Engine
from ..state.faults import as_error
from ..state.opening import Opened, open_work
from ..state.tasks import Host, Pending, Tasks
from ..views import VIEWS, view_class
from ..widgets.dialog import Dialog
from ..widgets.formula_editor import FormulaEditor
from ..widgets.pane import View
from . import chrome
from .command import Command
from .commands import COMMANDS
from .results import Results

SAVE_SECONDS = 0.05  # a burst of keys is saved once
CURSOR_SECONDS = 1.0  # a mere move can wait: home folders are often on slow network disks


class Workbench:
    commands = COMMANDS

    def __init__(self, host: Host, options: Options, ascii_only: bool) -> None:
        self.host, self.ascii_only = host, ascii_only
        self.tasks = Tasks(host, options.job())
        self.results = Results(self)
        self.state: Controller
        self.started = False  # whether there is a `state` yet
        self.views: dict[str, View] = {}
        self.dialog: Dialog | None = None
        self.message: Span | None = None
        self.place = 0  # the row that all panes are on, as its place in the table
        self.column = ""  # and the column
        self.sought = ""
        self.abandoned = (
            ""  # the last formula that was cancelled, which the editor can still recall
        )
        self.waiting: deque[str] = deque()  # keys that need results which are on their way
        self._saves_due: set[float] = set()
        self.open(options["files"] or (), options, host.leave)

    def open(
        self, paths: Sequence[str], options: Options, failed: Callable[[FitbenchError], None]
    ) -> None:
        """The work on screen stays until the new file has opened."""

        def first_look(built: Built) -> None:
            if not self.started:
                self.host.post(
                    lambda: self._adopt(Opened(Engine(), built, ViewState(), Autosave(()), ""))
                )

        if self.started:
            self.state.save()
        self.tasks.start("open", lambda: open_work(paths, options, first_look), self._adopt, failed)

    def _adopt(self, opened: Opened) -> None:
        if self.started:
            self.state.save()
            self.state.autosave.release()
        if not opened.built.partial:
            self.tasks.forget()
        self.state, self.started = Controller(opened, self.tasks, self.say, self.complain), True
        self.views, self.dialog, self.results = {}, None, Results(self)
        self.place = opened.built.table.place_of(opened.view_state.row)
        fit, spec = opened.built.fit, opened.built.workspace.spec
        self.column = fit.design.formula.response.names[0] if fit else ""
        self.say(opened.message)
        if opened.built.error and spec:
            self.dialog = FormulaEditor(
                self,
                opened.view_state.draft or spec.formula,
                None if opened.view_state.draft else opened.built.error,
            )
        elif opened.view_state.draft is not None:
            self.dialog = FormulaEditor(self, opened.view_state.draft)

    @property
    def view(self) -> View:
        name = self.state.view_state.view if self.state.view_state.view in VIEWS else VIEWS[0]
        if name not in self.views:
            self.views[name] = view_class(name)(self)
        return self.views[name]

    def show_view(self, name: str) -> None:
        self.state.view_state = replace(self.state.view_state, view=name)
        self.tasks.drop_cancelled()

    def go_to(self, row: int | None, column: str | None) -> None:
        """Show a cell in the data or, with no row, a column among the columns."""
        table = self.state.built.table
        self.column = column or self.column
        if row:
            self.place = table.place_of(row)
            if table.index[self.place] != row - 1:
                self.say(f"Row {row:,} is not in the sample; this is the nearest.")
        if row or column:
            self.show_view("Model" if row else "Columns")
            self.view.give_focus(self.view.panes[0])

    @property
    def busy(self) -> bool:
        return not self.started or bool({"open", "build", "write"} & self.tasks.running.keys())

    def say(self, text: str) -> None:
        self.message = (text, "good") if text else self.message

    def complain(self, error: FitbenchError) -> None:
        self.message = str(error), "bad"
        self.waiting.clear()  # they were typed on the understanding that this would work

    def attempt(self, action: Callable[[], None]) -> None:
        """Run anything that may change the state, then whatever keys were waiting for it."""
        try:
            action()
            self._keep_cursor()
            while self.waiting and self._dispatch(self.waiting[0], waited=True):
                self._keep_cursor()
        except Exception as error:
            self.complain(as_error(error, self.tasks.faults))
        if self.started and self.state.unsaved:
            delay = CURSOR_SECONDS if self.state.only_moved else SAVE_SECONDS
            if delay not in self._saves_due:
                self._saves_due.add(delay)
                self.host.post(lambda: self._save(delay), delay)

    def _keep_cursor(self) -> None:
        if self.started:
            table = self.state.built.table
            self.place = max(min(self.place, len(table) - 1), 0)
            self.column = (
                self.column
                if self.column in table.dataset.columns
                else next(iter(table.dataset.columns))
            )
            draft = self.dialog.field.text if isinstance(self.dialog, FormulaEditor) else None
            self.state.view_state = replace(
                self.state.view_state, row=int(table.index[self.place]) + 1, draft=draft
            )

    def _save(self, delay: float) -> None:
        self._saves_due.discard(delay)
        self.state.save()

    def press(self, key: str) -> None:
        """`key` is a printable character, or a name such as enter."""
        key = "escape" if key == "ctrl+g" else key
        if key == "ctrl+z":
            self.host.pause()
        elif key == "ctrl+c" or (key == "escape" and self.waiting):
            self.interrupt()
        elif key == "q" and not self.waiting and (not self.started or self.state.built.partial):
            self.host.leave()
        elif self.waiting or not self._dispatch(key):
            self.waiting.append(key)

    def interrupt(self) -> None:
        self.waiting.clear()
        if self.dialog:
            self.dialog.press("escape")
        elif not self.tasks.cancel_all():
            self.say("Nothing is running. q quits.")

    def _dispatch(self, key: str, waited: bool = False) -> bool:
        """False if the key must wait."""
        command = COMMANDS.for_key(self, key) if self.started and not self.dialog else None
        if not self.started or (command and self._must_wait(command)):
            return False
        if waited:
            self.waiting.popleft()
        self.message = None
        try:
            if self.dialog:
                self.dialog.press(key)
            elif command:
                command.run_in(self)
        except (
            Pending
        ):  # nothing was changed, so the key can be tried again when the result is there
            if waited:
                self.waiting.appendleft(key)
            return False
        return True

    def _must_wait(self, command: Command) -> bool:
        running = self.tasks.running
        if "open" in running:
            return command.listed
        if "q" in command.keys:
            return "write" in running
        return bool(command.listed and "find" in running) or (command.waits and self.busy)

    def paste(self, text: str) -> None:
        if self.dialog:
            self.dialog.paste(" ".join(text.splitlines()))
        else:
            self.say("A paste is never run as commands. Open a field first: f for the formula.")

    def frame(self, width: int, height: int) -> list[Line]:
        try:
            return chrome.frame(self, width, height)
        except Exception as error:
            self.dialog = None
            return [
                [(f" {as_error(error, self.tasks.faults)}", "bad")],
                *[[] for _ in range(height - 1)],
            ]

    def close(self) -> None:
        self.tasks.cancel_all()
        if self.started:
            self.state.save()
