"""All that the running app knows. Commands and views get this; a pane gets only its `results`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...core.errors import FitbenchError
from ...core.saving.state import Autosave
from ...core.workspace import ViewState
from ..options import Options
from .controller import Controller, Failed
from .draft import Draft
from .engine import Built, Engine
from .opening import Opened, open_work
from .results import Results
from .saver import Saver
from .tasks import Host, Tasks


class AppState:
    # These four are made anew for each table that is opened, and exist once `started` is true.
    controller: Controller
    results: Results
    draft: Draft
    saver: Saver

    def __init__(self, host: Host, options: Options, ascii_only: bool) -> None:
        self.host = host
        self.tasks = Tasks(host, options.job())
        self.ascii_only = ascii_only
        self.started = False
        self.message: str | FitbenchError = ""  # on the status line until the next key
        self.sought = ""  # the text of the last Find
        self.jumped = False  # to a row or a column, whose pane is yet to get the focus
        self.open(options["files"] or (), options, host.leave)

    def open(self, paths: Sequence[str], options: Options, failed: Failed) -> None:
        """The work on screen stays until the new file has opened."""

        def show_first_rows(built: Built) -> None:
            if not self.started:
                opened = Opened(
                    engine=Engine(), built=built, view_state=ViewState(), autosave=Autosave(())
                )
                self.host.post(lambda: self._adopt(opened))

        if self.started:
            self.saver.save()
        self.tasks.start(
            "open", lambda: open_work(paths, options, show_first_rows), self._adopt, failed
        )

    def _adopt(self, opened: Opened) -> None:
        built = opened.built
        if self.started:
            self.saver.save()
            self.saver.autosave.release()
        if not built.partial:
            self.tasks.forget()
        self.controller = Controller(opened, self.tasks, self.say, self.complain)
        self.results = Results(self.controller, self.ascii_only)
        self.draft = Draft(self.controller)
        self.saver = Saver(self.controller, opened)
        self.started = True
        self.say(opened.message)
        if opened.view_state.draft is not None:
            self.draft.begin(opened.view_state.draft)
        elif built.error and built.workspace.spec:
            self.draft.begin(built.workspace.spec.formula, built.error)

    @property
    def view_name(self) -> str:
        return self.controller.view_state.view

    def show_view(self, name: str) -> None:
        self.controller.view_state = replace(self.controller.view_state, view=name)
        self.tasks.drop_cancelled()

    def go_to(self, row: int | None, column: str | None) -> None:
        """Show a cell in the data or, with no row, a column among the columns."""
        table = self.controller.built.table
        cursor = self.results.cursor
        cursor.column = column or cursor.column
        if row:
            cursor.place = table.place_of(row)
            if table.index[cursor.place] != row - 1:
                self.say(f"Row {row:,} is not in the sample; this is the nearest.")
        if row or column:
            self.show_view("Model" if row else "Columns")
            self.jumped = True

    def say(self, text: str) -> None:
        self.message = text or self.message

    def complain(self, error: FitbenchError) -> None:
        self.message = error
        self.host.drop_waiting_keys()

    def clear_message(self) -> None:
        self.message = ""

    def cancel_work(self) -> None:
        if not self.tasks.cancel_all():
            self.say("Nothing is running. q quits.")

    def after_change(self) -> None:
        """Keep the cursor inside the table, and save where the user is."""
        table = self.controller.built.table
        cursor = self.results.cursor
        cursor.keep_within(table)
        self.controller.view_state = replace(
            self.controller.view_state,
            row=int(table.index[cursor.place]) + 1,
            draft=self.draft.text,
        )
        self.saver.save_soon()

    def close(self) -> None:
        self.tasks.cancel_all()
        if self.started:
            self.saver.save()
