"""The formula line while it is being typed: completion, history, a preview, and errors marked in place."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from ...core.design.resolve import resolve
from ...core.errors import FitbenchError
from ...core.formula.functions import SIGNATURES
from ...core.formula.tree import quote_name
from ..render.lines import Line, cells, flow, wrap
from .dialog import Dialog
from .field import Field

if TYPE_CHECKING:
    from ..app.workbench import Workbench

LABEL = " Formula  "
PAUSE_SECONDS = 0.35
MOST_LINES = 4


class FormulaEditor(Dialog):
    def __init__(self, app: Workbench, text: str, error: FitbenchError | None = None) -> None:
        super().__init__(app)
        self.field, self.error = Field(text), error
        self.keys += [("Tab", "complete"), ("↑↓", "history"), ("Ctrl-W", "rub out a word")]
        accepted = (model.spec.formula for model in reversed(app.state.workspace.models))
        self._history = list(dict.fromkeys([text, *filter(None, [app.abandoned]), *accepted]))
        self._recalled = 0
        self._cycle: list[tuple[int, str]] = []  # the completions that Tab is stepping through
        self._edits = 0
        self._refused = (
            error is not None
        )  # by Enter; until then, a half-typed name is not yet an error

    def press(self, key: str) -> None:
        before, cycle, self._cycle = self.field.text, self._cycle, []
        if key == "escape":
            self.close()
            self.app.abandoned = before
            self.app.state.show_preview(None)
        elif key == "enter":
            self._accept()
        elif key == "tab" and (cycle := cycle or self._completions()):
            self.field.splice(cycle[0][0], self.field.cursor, cycle[0][1])
            self._cycle = [*cycle[1:], cycle[0]]
        elif key in ("up", "down"):
            self._history[self._recalled] = before
            self._recalled = max(
                min(self._recalled + (1 if key == "up" else -1), len(self._history) - 1), 0
            )
            self.field = Field(self._history[self._recalled])
        else:
            self.field.press(key)
        if self.field.text != before:
            self._changed()

    def paste(self, text: str) -> None:
        self.field.insert(text)
        self._changed()

    def _changed(self) -> None:
        self.error, self._refused, self._edits = None, False, self._edits + 1
        edits = self._edits
        self.app.tasks.drop("preview")
        self.app.host.post(
            lambda: self._preview() if self._edits == edits and self.app.dialog is self else None,
            PAUSE_SECONDS,
        )

    def _preview(self) -> None:
        self.app.state.show_preview(self.app.state.spec_for(self.field.text.strip()), self._mark)

    def _mark(self, error: FitbenchError) -> None:
        self.error = error

    def _accept(self) -> None:
        state, self._refused = self.app.state, True
        spec = state.spec_for(self.field.text.strip())
        try:
            if not state.busy:
                resolve(state.built.table.dataset, spec)
        except FitbenchError as error:
            self.error = error
            return
        self.close()
        state.accept(spec, failed=self._reopen)

    def _reopen(self, error: FitbenchError) -> None:
        self.app.complain(error)
        if self.app.dialog is None:
            self.error, self.app.message = error, None
            self.open()

    def _completions(self) -> list[tuple[int, str]]:
        """Each with the place where it starts: columns that begin so, functions that do, then columns that hold it."""
        before = self.field.text[: self.field.cursor][-200:]
        quoted = self.field.text[: self.field.cursor].count("`") % 2
        word = before[before.rfind("`") :] if quoted else re.split(r"[^\w.]", before)[-1]
        typed, columns = word.lstrip("`").casefold(), self.app.state.built.table.dataset.columns
        found = [quote_name(name) for name in columns if name.casefold().startswith(typed)]
        found += [
            f"{name}("
            for name in SIGNATURES
            if name.casefold().startswith(typed) and typed and not quoted
        ]
        found += [
            quote_name(name) for name in columns if len(typed) > 1 and typed in name.casefold()[1:]
        ]
        return [(self.field.cursor - len(word), text) for text in dict.fromkeys(found)]

    def status(self, width: int) -> list[Line]:
        offered = self._cycle or self._completions()
        typing = [
            (start, text)
            for start, text in offered
            if start < self.field.cursor and text != self.field.text[start : self.field.cursor]
        ]
        unfinished = (
            typing
            and self.error
            and self.error.span
            and self.error.span[0] == typing[0][0]
            and not self._refused
        )
        if self.error and not unfinished:
            return wrap(str(self.error), width, "bad", first=" ")[:3]
        if typing:
            return [
                [
                    (" Tab: ", "dim"),
                    *flow(([(text, "accent")] for _, text in typing[:12]), width - 6),
                ]
            ]
        return [
            [(" This is a preview. Enter accepts it." if self.app.state.preview else " ", "dim")]
        ]

    def draw(self, frame: list[Line], width: int) -> list[Line]:
        indent = len(self.field.text) - len(self.field.text.lstrip())
        span = (
            self.error.span if self.error and self.error.text == self.field.text.strip() else None
        )
        span = span and (span[0] + indent, span[1] + indent)
        lines = self.field.lines(width - cells(LABEL), MOST_LINES, span)
        lines = [
            [(" " * len(LABEL) if number else LABEL, "marked"), *line]
            for number, line in enumerate(lines)
        ]
        return [frame[0], *lines, *frame[1 + len(lines) :]]
