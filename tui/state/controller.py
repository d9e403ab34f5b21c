"""The one place where the workspace is replaced. Panes ask for changes, and draw from what comes of them."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache

from ...core.design.resolve import resolve
from ...core.errors import FitbenchError
from ...core.formula.parser import parse_expression
from ...core.formula.terms import Formula
from ...core.models.fit import Fit
from ...core.rows.browse import ShownRows
from ...core.settings import Spec, Step
from ...core.workspace import Project, Workspace
from .engine import Built
from .opening import Opened
from .tasks import Tasks

UNDO_DEPTH = 200
Say = Callable[[str], None]


@dataclass(frozen=True)
class History:
    present: Workspace
    past: tuple[Workspace, ...] = ()
    future: tuple[Workspace, ...] = ()


class Controller:
    def __init__(
        self, opened: Opened, tasks: Tasks, say: Say, complain: Callable[[FitbenchError], None]
    ) -> None:
        self.engine, self.autosave, self.tasks = opened.engine, opened.autosave, tasks
        self.built, self.view_state = opened.built, opened.view_state
        self.say, self.complain = say, complain
        self.history = self._built_history = History(self.built.workspace, opened.overruled)
        self.before_cleaning: Fit | None = (
            None  # the fit before the last change, if that was to the recipe
        )
        self._stand_in = self.built.workspace if opened.displaced else None
        self.preview: Fit | None = None
        self._saved: Project | None = None
        self._unsavable = False

    @property
    def workspace(self) -> Workspace:
        """The latest one asked for, so that quick changes build on each other. Its results may still be on the way."""
        return self.history.present

    @property
    def busy(self) -> bool:
        return "build" in self.tasks.running

    @property
    def fit(self) -> Fit | None:
        """The one on show."""
        return self.preview or self.built.fit

    @property
    def table(self) -> ShownRows:
        """With test rows sealed in the response of every model so far, and of a preview."""
        fit, specs = self.fit, [model.spec for model in self.built.workspace.models]
        if fit and fit.test_open:
            return self.built.table
        formulas = {spec.formula for spec in specs} | ({fit.spec.formula} if fit else set())
        return self.built.table.sealing(
            name for formula in formulas for name in _response_names(formula)
        )

    def formula(self) -> Formula | None:
        spec = self.workspace.spec
        return resolve(self.built.table.dataset, spec)[0] if spec else None

    def spec_for(self, formula: str) -> Spec:
        """The present settings under another formula; those about the response go when it does."""
        old = self.workspace.spec
        if old is None or old.formula == formula:
            return old or Spec(formula)
        same = _response_names(old.formula) == _response_names(formula)
        if not same:
            return Spec(formula, weights=old.weights)
        return replace(
            old, formula=formula, chosen_by=None, tuned=old.tuned or old.chosen_by is not None
        )

    def accept(
        self, spec: Spec, said: str = "", failed: Callable[[FitbenchError], None] | None = None
    ) -> None:
        self.change(self.workspace.accepting(spec), said, failed)

    def add_step(self, step: Step, failed: Callable[[FitbenchError], None] | None = None) -> None:
        """A later edit of a cell, or baseline of a column, takes the place of the earlier one."""
        single = step.kind in ("edit", "baseline", "fill")
        same = (step.kind, step.column, step.row)
        kept = [
            old
            for old in self.workspace.recipe
            if old != step and not (single and (old.kind, old.column, old.row) == same)
        ]
        self.change(
            replace(self.workspace, recipe=(*kept, step)), f"Done: {step}. u undoes.", failed
        )

    def remove_step(self, step: Step) -> None:
        kept = tuple(other for other in self.workspace.recipe if other != step)
        self.change(replace(self.workspace, recipe=kept), f"Removed: {step}.")

    def change(
        self,
        workspace: Workspace,
        said: str = "",
        failed: Callable[[FitbenchError], None] | None = None,
    ) -> None:
        """A change that cannot be built is refused whole, and the last good workspace stays."""
        if workspace != self.workspace:
            self._build(
                History(workspace, (*self.history.past[-UNDO_DEPTH:], self.workspace)), said, failed
            )
        else:
            self.show_preview(None)

    def undo(self) -> None:
        if not (past := self.history.past):
            raise FitbenchError("There is nothing to undo.")
        self._build(
            History(past[-1], past[:-1], (self.workspace, *self.history.future)),
            "Undone. U redoes.",
            lenient=True,
        )

    def redo(self) -> None:
        if not (future := self.history.future):
            raise FitbenchError("There is nothing to redo.")
        self._build(
            History(future[0], (*self.history.past, self.workspace), future[1:]),
            "Redone.",
            lenient=True,
        )

    def open_test(self, opened: bool) -> None:
        self.view_state = replace(
            self.view_state, test_open=opened, looks=self.view_state.looks + opened
        )
        self._build(self.history, "")

    def _build(
        self,
        history: History,
        said: str,
        failed: Callable[[FitbenchError], None] | None = None,
        lenient: bool = False,
    ) -> None:
        self.history, before = history, self.built
        view_state = self.view_state.after(before.workspace, history.present)
        self.tasks.drop("preview")
        self.tasks.drop_cancelled()

        def refuse(error: FitbenchError) -> None:
            self.history, self.preview = self._built_history, None
            self.view_state = replace(
                self.view_state, test_open=bool(self.built.fit and self.built.fit.test_open)
            )
            (failed or self.complain)(error)

        def commit(built: Built) -> None:
            # A model that was broken already must not block the cleaning that would mend it.
            if (
                built.error
                and not lenient
                and not (before.error and built.workspace.spec == before.workspace.spec)
            ):
                return refuse(built.error)
            self.built, self.preview = built, None
            self.history = self._built_history = replace(history, present=built.workspace)
            self.view_state = replace(
                self.view_state, test_open=view_state.test_open, past_splits=view_state.past_splits
            )
            if built.workspace != before.workspace:
                cleaned = (
                    replace(before.workspace, recipe=built.workspace.recipe) == built.workspace
                )
                self.before_cleaning = before.fit if cleaned else None
            resealed = before.fit and before.fit.test_open and not view_state.test_open
            return self.say(
                built.warning
                or (f"{said} The test set is sealed again.".strip() if resealed else said)
            )

        self.tasks.start(
            "build", lambda: self.engine.build(history.present, view_state), commit, refuse
        )

    def show_preview(
        self, spec: Spec | None, failed: Callable[[FitbenchError], None] | None = None
    ) -> None:
        """Typing only previews: nothing is added to the history."""
        self.tasks.drop("preview")
        if spec is None or spec == self.built.workspace.spec or self.busy:
            self.preview = None
            return
        dataset = self.built.table.dataset
        self.tasks.start(
            "preview",
            lambda: self.engine.fit(dataset, spec),
            lambda fit: setattr(self, "preview", fit),
            failed or self.complain,
        )

    @property
    def project(self) -> Project:
        """With a model that is still being fitted, so that a hang-up does not lose its formula."""
        built, asked = self.built.workspace, self.workspace
        only_model = (
            replace(asked, spec=built.spec, previous=built.previous, models=built.models) == built
        )
        return (
            Project(asked, self.view_state.after(built, asked))
            if only_model
            else Project(built, self.view_state)
        )

    @property
    def unsaved(self) -> bool:
        """A new start in place of work that would not open is saved only once it is used: that work may open again."""
        return (
            self.project != self._saved
            and not self.built.partial
            and self.workspace != self._stand_in
        )

    @property
    def only_moved(self) -> bool:
        saved = self._saved
        return (
            saved is not None
            and replace(saved, view_state=replace(saved.view_state, row=self.view_state.row))
            == self.project
        )

    def save(self) -> None:
        """If anything has changed. A disk that refuses is reported once, and tried again at each change."""
        if not self.unsaved:
            return
        self._saved = project = self.project
        try:
            self.autosave.save(project)
            self._unsavable = False
        except FitbenchError as error:
            if not self._unsavable:
                self.complain(
                    FitbenchError(
                        "Your work is not being saved; W saves it elsewhere.", error.message
                    )
                )
            self._unsavable = True


@lru_cache(maxsize=1024)
def _response_names(formula: str) -> tuple[str, ...]:
    """Even of a formula whose right side is broken. A ~ may also stand inside a name."""
    for tilde in re.finditer("~", formula[:1000]):
        with suppress(FitbenchError):
            return parse_expression(formula[: tilde.start()]).names
    return ()
