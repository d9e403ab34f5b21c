"""The one place where the workspace is replaced."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce

from ...core.building.build import raw_spec
from ...core.design.resolve import resolve
from ...core.errors import FitbenchError, Remedy
from ...core.formula.terms import Formula
from ...core.models.fit import Fit
from ...core.rows.browse import ShownRows
from ...core.rows.dataset import Dataset
from ...core.settings import Spec, Step
from ...core.workspace import Project, Workspace
from .building import Outcome, build_beside_plain, plain_or_built
from .engine import Built, Engine
from .opening import Opened
from .remedies import remedied
from .specs import response_names, spec_with_formula
from .tasks import Tasks

UNDO_DEPTH = 200
Failed = Callable[[FitbenchError], None]


@dataclass(frozen=True)
class History:
    present: Workspace
    past: tuple[Workspace, ...] = ()
    future: tuple[Workspace, ...] = ()


class Controller:
    """A change is built on a thread. `said` is shown if it works, and `failed` is called if not."""

    def __init__(
        self, opened: Opened, tasks: Tasks, say: Callable[[str], None], complain: Failed
    ) -> None:
        self.engine = opened.engine
        self.built = opened.built
        self.view_state = opened.view_state
        self.tasks = tasks
        self.say = say
        self.complain = complain
        self.history = History(self.built.workspace, opened.overruled)
        self.preview: Fit | None = None
        self.before_cleaning: Fit | None = None  # if the last change was to the recipe
        self._built_history = self.history
        self._refused: tuple[FitbenchError, Workspace] | None = None  # the last change that failed

    @property
    def workspace(self) -> Workspace:
        """The latest one asked for, so that quick changes build on each other."""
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
        """With test rows sealed in the response of every model so far, and of a preview.

        Until a model has been accepted any column may become the response, so all are sealed.
        """
        fit = self.fit
        table = self.built.table
        if fit and fit.test_open:
            return table
        if self.built.fit is None:
            return table.sealing(table.dataset.columns)
        formulas = {model.spec.formula for model in self.built.workspace.models}
        formulas |= {fit.spec.formula} if fit else set()
        return table.sealing(name for formula in formulas for name in response_names(formula))

    @property
    def project(self) -> Project:
        """With a model that is still being fitted, so that a hang-up does not lose its formula."""
        built = self.built.workspace
        asked = self.workspace
        if replace(asked, spec=built.spec, previous=built.previous, models=built.models) == built:
            return Project(asked, self.view_state.after(built, asked))
        return Project(built, self.view_state)

    def formula(self) -> Formula | None:
        spec = self.workspace.spec
        return resolve(self.built.table.dataset, spec)[0] if spec else None

    def spec_for(self, formula: str) -> Spec:
        """The present settings under another formula."""
        old = self.workspace.spec
        return spec_with_formula(old, formula) if old else Spec(formula)

    def accept(self, spec: Spec, said: str = "", failed: Failed | None = None) -> None:
        self.change(self.workspace.accepting(spec), said, failed)

    def build_model(self, spec: Spec, then: Callable[[], None] | None = None) -> None:
        """Build from its columns. `then` is called if that works."""
        self._search(build_beside_plain, replace(self.workspace, spec=spec), then)

    def accept_or_build(self, spec: Spec) -> None:
        self._search(plain_or_built, replace(self.workspace, spec=spec))

    def _search(
        self,
        find: Callable[[Engine, Dataset, Spec], Outcome],
        asked: Workspace,
        then: Callable[[], None] | None = None,
    ) -> None:
        """Nothing changes until the models have been found, so a cancel leaves no trace."""
        spec = asked.spec
        assert spec is not None
        now = self.workspace
        base = replace(asked, spec=now.spec, previous=now.previous, models=now.models)

        def work() -> Outcome:
            return find(self.engine, self.engine.load(base).table.dataset, spec)

        def take(outcome: Outcome) -> None:
            workspace = reduce(Workspace.accepting, outcome.specs, base)
            if workspace == self.workspace:
                self.say(outcome.said)
            self.change(workspace, outcome.said)
            if then:
                then()

        def refuse(error: FitbenchError) -> None:
            self._refused = (error, asked)
            self.complain(error)

        self.tasks.start("build", work, take, refuse)

    def add_step(self, step: Step, failed: Failed | None = None) -> None:
        """A later edit of a cell, or baseline of a column, takes the place of the earlier one."""

        def is_replaced(old: Step) -> bool:
            same_place = (old.kind, old.column, old.row) == (step.kind, step.column, step.row)
            return old == step or (same_place and step.kind in ("edit", "baseline", "fill"))

        kept = [old for old in self.workspace.recipe if not is_replaced(old)]
        changed = replace(self.workspace, recipe=(*kept, step))
        self.change(changed, f"Done: {step}. u undoes.", failed)

    def remove_step(self, step: Step) -> None:
        kept = tuple(other for other in self.workspace.recipe if other != step)
        self.change(replace(self.workspace, recipe=kept), f"Removed: {step}.")

    def toggle_step(self, step: Step) -> None:
        if step in self.workspace.recipe:
            self.remove_step(step)
        else:
            self.add_step(step)

    def apply_remedy(self, remedy: Remedy, over: Workspace | None = None) -> None:
        """Over the present workspace, unless another is given."""
        base = over or self.workspace
        if remedy.builds and base.spec:
            asked = remedied(replace(base, spec=raw_spec(base.spec)), remedy)
            self._search(build_beside_plain, asked)
            return
        changed = remedied(base, remedy)
        if base.spec and base.spec != self.workspace.spec and changed.spec:
            # The model that failed is not to be listed, or compared with.
            models = self.workspace.accepting(changed.spec)
            changed = replace(changed, previous=models.previous, models=models.models)
        self.change(changed, f"Done: {remedy.label}. u undoes.")

    def mend(self, error: FitbenchError) -> None:
        """Apply an error's remedy, together with the change that the error refused."""
        if error.remedy:
            refused = self._refused
            self.apply_remedy(error.remedy, refused[1] if refused and refused[0] is error else None)

    def change(self, workspace: Workspace, said: str = "", failed: Failed | None = None) -> None:
        """A change that cannot be built is refused whole, and the last good workspace stays."""
        if workspace == self.workspace:
            self.show_preview(None)
            return
        past = (*self.history.past[-UNDO_DEPTH:], self.workspace)
        self._build(History(workspace, past), said, failed)

    def undo(self) -> None:
        past = self.history.past
        if not past:
            raise FitbenchError("There is nothing to undo.")
        history = History(past[-1], past[:-1], (self.workspace, *self.history.future))
        self._build(history, "Undone. U redoes.", lenient=True)

    def redo(self) -> None:
        future = self.history.future
        if not future:
            raise FitbenchError("There is nothing to redo.")
        history = History(future[0], (*self.history.past, self.workspace), future[1:])
        self._build(history, "Redone.", lenient=True)

    def open_test(self, opened: bool) -> None:
        looks = self.view_state.looks + opened
        self.view_state = replace(self.view_state, test_open=opened, looks=looks)
        self._build(self.history, "")

    def _build(
        self, history: History, said: str, failed: Failed | None = None, lenient: bool = False
    ) -> None:
        """With `lenient`, the workspace is taken even if its model does not fit."""
        before = self.built
        view_state = self.view_state.after(before.workspace, history.present)
        self.history = history
        self.tasks.drop("preview")
        self.tasks.drop_cancelled()

        def refuse(error: FitbenchError) -> None:
            self._refused = (error, history.present)
            self.history = self._built_history
            self.preview = None
            test_open = bool(self.built.fit and self.built.fit.test_open)
            self.view_state = replace(self.view_state, test_open=test_open)
            (failed or self.complain)(error)

        def commit(built: Built) -> None:
            # A model that was broken already must not block the cleaning that would mend it.
            was_broken = before.error and built.workspace.spec == before.workspace.spec
            if built.error and not lenient and not was_broken:
                refuse(built.error)
                return
            self._take(built, history)
            self.view_state = replace(
                self.view_state, test_open=view_state.test_open, past_splits=view_state.past_splits
            )
            resealed = before.fit and before.fit.test_open and not view_state.test_open
            words = f"{said} The test set is sealed again.".strip() if resealed else said
            self.say(built.warning or words)

        self.tasks.start(
            "build", lambda: self.engine.build(history.present, view_state), commit, refuse
        )

    def _take(self, built: Built, history: History) -> None:
        before = self.built
        if built.workspace != before.workspace:
            cleaned = replace(before.workspace, recipe=built.workspace.recipe) == built.workspace
            self.before_cleaning = before.fit if cleaned else None
        self.built = built
        self.preview = None
        self.history = replace(history, present=built.workspace)
        self._built_history = self.history

    def show_preview(self, spec: Spec | None, failed: Failed | None = None) -> None:
        """Typing only previews: nothing is added to the history."""
        self.tasks.drop("preview")
        if spec is None or spec == self.built.workspace.spec or self.busy:
            self.preview = None
            return
        dataset = self.built.table.dataset

        def show(fit: Fit) -> None:
            self.preview = fit

        self.tasks.start(
            "preview", lambda: self.engine.fit(dataset, spec), show, failed or self.complain
        )
