"""Saves the work soon after each change."""

from __future__ import annotations

from dataclasses import replace

from ...core.errors import FitbenchError
from ...core.workspace import Project
from .controller import Controller
from .opening import Opened

SAVE_SECONDS = 0.05  # a burst of keys is saved once
CURSOR_SECONDS = 1.0  # a mere move can wait: home folders are often on slow network disks


class Saver:
    def __init__(self, controller: Controller, opened: Opened) -> None:
        self.autosave = opened.autosave
        self._controller = controller
        # A new start in place of work that would not open is saved only once it is used.
        self._stand_in = opened.built.workspace if opened.displaced else None
        self._saved: Project | None = None
        self._failing = False
        self._delays_due: set[float] = set()

    @property
    def _unsaved(self) -> bool:
        controller = self._controller
        return (
            controller.project != self._saved
            and not controller.built.partial
            and controller.workspace != self._stand_in
        )

    @property
    def _only_moved(self) -> bool:
        project = self._controller.project
        saved = self._saved
        if saved is None:
            return False
        moved = replace(saved.view_state, row=project.view_state.row)
        return replace(saved, view_state=moved) == project

    def save_soon(self) -> None:
        if not self._unsaved:
            return
        delay = CURSOR_SECONDS if self._only_moved else SAVE_SECONDS

        def save() -> None:
            self._delays_due.discard(delay)
            self.save()

        if delay not in self._delays_due:
            self._delays_due.add(delay)
            self._controller.tasks.host.post(save, delay)

    def save(self) -> None:
        """A disk that refuses is reported once, and tried again at each change."""
        if not self._unsaved:
            return
        self._saved = self._controller.project
        try:
            self.autosave.save(self._saved)
            self._failing = False
        except FitbenchError as error:
            if not self._failing:
                message = "Your work is not being saved; W saves it elsewhere."
                self._controller.complain(FitbenchError(message, error.message))
            self._failing = True
