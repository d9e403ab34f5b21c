"""The formula while it is being typed: its history, completions, preview and error."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ...core.design.resolve import resolve
from ...core.errors import FitbenchError
from ...core.formula.functions import SIGNATURES
from ...core.formula.tree import quote_name
from .controller import Controller

PAUSE_SECONDS = 0.35  # before a preview


@dataclass(frozen=True)
class Completion:
    start: int  # of the word that it replaces
    text: str


class Draft:
    def __init__(self, controller: Controller) -> None:
        self._controller = controller
        self.text: str | None = None  # None while the editor is closed
        self.error: FitbenchError | None = None
        self.refused = False  # the error came from Enter, and not from a preview
        self.openings = 0
        self._abandoned = ""  # the last formula that was cancelled, which can still be recalled
        self._history: list[str] = []
        self._recalled = 0
        self._edits = 0

    @property
    def previewed(self) -> bool:
        return self._controller.preview is not None

    def begin(self, text: str, error: FitbenchError | None = None) -> None:
        self.text = text
        self.error = error
        self.refused = error is not None
        self.openings += 1
        accepted = [model.spec.formula for model in reversed(self._controller.workspace.models)]
        self._history = list(dict.fromkeys([text, *filter(None, [self._abandoned]), *accepted]))
        self._recalled = 0

    def edit(self, text: str) -> None:
        if self.text is None or text == self.text:
            return
        self.text = text
        self.error = None
        self.refused = False
        self._edits += 1
        edits = self._edits
        tasks = self._controller.tasks
        tasks.drop("preview")
        tasks.host.post(lambda: self._preview(edits), PAUSE_SECONDS)

    def _preview(self, edits: int) -> None:
        def mark(error: FitbenchError) -> None:
            self.error = error

        if self.text is not None and edits == self._edits and not self.refused:
            self._controller.show_preview(self._controller.spec_for(self.text.strip()), mark)

    def recall(self, step: int) -> str:
        """An earlier formula, or with a step of -1 a later one."""
        self._history[self._recalled] = self.text or ""
        self._recalled = max(min(self._recalled + step, len(self._history) - 1), 0)
        return self._history[self._recalled]

    def cancel(self) -> None:
        self._abandoned = self.text or ""
        self.text = None
        self._controller.show_preview(None)

    def accept(self) -> None:
        """A second Enter on an error that has a remedy applies the remedy."""
        controller = self._controller
        text = self.text or ""
        spec = controller.spec_for(text.strip())
        if self.refused and self.error and self.error.remedy:
            self.text = None
            controller.apply_remedy(self.error.remedy, controller.workspace.accepting(spec))
            return
        try:
            if not controller.busy:
                resolve(controller.built.table.dataset, spec)
        except FitbenchError as error:
            self.error = error
            self.refused = True
            return

        def reopen(error: FitbenchError) -> None:
            controller.tasks.host.drop_waiting_keys()
            if self.text is None:
                self.begin(text, error)
            else:
                controller.complain(error)

        self.text = None
        controller.accept(spec, failed=reopen)

    def completions(self, before: str) -> list[Completion]:
        """For the word that ends `before`: columns and functions that begin so, then columns that
        hold it."""
        quoted = before.count("`") % 2
        word = before[before.rfind("`") :] if quoted else re.split(r"[^\w.]", before[-200:])[-1]
        typed = word.lstrip("`").casefold()
        columns = self._controller.built.table.dataset.columns
        found = [quote_name(name) for name in columns if name.casefold().startswith(typed)]
        if typed and not quoted:
            found += [f"{name}(" for name in SIGNATURES if name.casefold().startswith(typed)]
        if len(typed) > 1:
            found += [quote_name(name) for name in columns if typed in name.casefold()[1:]]
        return [Completion(len(before) - len(word), text) for text in dict.fromkeys(found)]
