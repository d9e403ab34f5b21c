"""What panes draw from. A slow result is worked out when first asked for, and raises Pending."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from ...core.diagnosis.findings import all_notes
from ...core.errors import FitbenchError
from ...core.inference.term_tests import TermTest
from ...core.models.crossval import CrossValidation
from ...core.models.fit import Fit
from ...core.models.model import Model
from ...core.models.residuals import model_of
from ...core.notes import Note, counted, merged, ranked
from ...core.rows.browse import ShownRows
from ...core.rows.folds import usual_folding
from ...core.selection.compare import changes
from ...core.selection.search import cross_validate
from ...core.settings import Folding
from ...core.workspace import ViewState, Workspace
from .controller import Controller
from .cursor import Cursor
from .engine import ALL_ROWS, Built
from .tasks import Pending

AT_ONCE_ROWS = 50_000  # work on more rows than this is done off the UI thread
NO_MODEL = FitbenchError(
    "There is no model yet.", "Press y on the column to predict, or f to type a formula."
)


class Results:
    """It cannot change the workspace. A fit's `estimated` is the key for what follows from the
    fit, since a new threshold leaves that the same."""

    def __init__(self, controller: Controller, ascii_only: bool) -> None:
        self._controller = controller
        self.tasks = controller.tasks
        self.ascii_only = ascii_only
        fit = controller.built.fit
        self.cursor = Cursor(
            place=controller.built.table.place_of(controller.view_state.row),
            column=fit.design.formula.response.names[0] if fit else "",
        )
        # Choices of what to show, which commands in other views can make.
        self.folding: Folding | None = None  # None: ten folds, or as many as there can be
        self.asked_for_cv = False
        self.chosen_set = "validation"
        self.fit_chart = ""  # the name of the Model view's chart
        self.describes_training = False  # the Columns view leaves out the held-out rows
        self.residuals_against: str | None = None

    @property
    def built(self) -> Built:
        return self._controller.built

    @property
    def asked(self) -> Workspace:
        """The latest workspace, whose results may still be on the way."""
        return self._controller.workspace

    @property
    def view_state(self) -> ViewState:
        return self._controller.view_state

    @property
    def table(self) -> ShownRows:
        """The rows, with sealed values hidden."""
        return self._controller.table

    @property
    def is_small(self) -> bool:
        return len(self.built.table) <= AT_ONCE_ROWS

    @property
    def fit_if_any(self) -> Fit | None:
        return self._controller.fit

    @property
    def fit(self) -> Fit:
        """The one on show, which may be a preview."""
        if fit := self._controller.fit:
            return fit
        if {"open", "build"} & self.tasks.running.keys():
            raise Pending
        raise (self.built.error or NO_MODEL).with_traceback(None)

    @property
    def accepted(self) -> Fit:
        """For work that is too slow to follow a preview."""
        return self.built.fit or self.fit

    @property
    def judged_by_cv(self) -> bool:
        """With no rows held out, cross-validation gives the honest error."""
        split = self.built.workspace.split
        return split.shares == ALL_ROWS and split.method != "column"

    @property
    def wants_cv(self) -> bool:
        return self.asked_for_cv or self.judged_by_cv

    @property
    def sets(self) -> list[str]:
        """The sets of rows that the chart can show, in the order in which `v` shows them."""
        names = ("validation", "train", "cv", "test")
        return [name for name in names if name == "cv" or name in self.fit.tallies]

    @property
    def shown_set(self) -> str:
        if self.chosen_set in self.sets:
            return self.chosen_set
        return "cv" if self.judged_by_cv and self._has_cv() else self.sets[0]

    def _has_cv(self) -> bool:
        """Or will have. Too few rows cannot be cross-validated."""
        try:
            self.cv()
        except FitbenchError:
            return False
        except Pending:
            pass
        return True

    def cv(self) -> CrossValidation:
        fit = self.fit
        folding = self.folding

        def work() -> CrossValidation:
            return cross_validate(fit, folding or usual_folding(fit.dataset, fit.sample.train))

        return self.tasks.need("cv", (fit.estimated, folding), work)

    def shown_metrics(self) -> dict[str, float]:
        name = self.shown_set
        tally = self.cv().tally if name == "cv" else self.fit.tallies[name]
        return tally.metrics(self.fit.spec.cutoff)

    def term_tests(self) -> Sequence[TermTest]:
        fit = self.fit
        return self.tasks.need("terms", fit.estimated, lambda: fit.terms)

    def model(self) -> Model:
        fit = self.fit
        quick = fit.dataset.rows < AT_ONCE_ROWS
        found = self.tasks.need("model", fit.estimated, lambda: model_of(fit), quick)
        return replace(found, spec=fit.spec)

    def changes(self) -> dict[str, float]:
        """In the error since the last model or cleaning step, by partition. It may be empty."""
        controller = self._controller
        fit = self.fit
        workspace = self.built.workspace
        spec = workspace.spec if controller.preview else workspace.previous
        uncleaned = None if controller.preview else controller.before_cleaning

        def work() -> dict[str, float]:
            before = uncleaned or (spec and controller.engine.fit(fit.dataset, spec))
            return changes(fit, before) if before else {}

        with suppress(Pending, FitbenchError):
            quick = fit.dataset.rows * fit.design.width < 100_000
            return self.tasks.need("changes", (fit.estimated, spec, uncleaned), work, quick)
        return {}

    def notes(self, first: Sequence[Note] = ()) -> list[Note]:
        """The findings join the others when they are ready; nothing waits for them."""
        fit = self.built.fit
        dataset = self.built.table.dataset
        notes = list(merged([*(fit.notes if fit else ()), *dataset.source.notes]))
        if fit:
            with suppress(Pending, FitbenchError):
                notes = list(self.tasks.need("notes", fit.estimated, lambda: all_notes(fit)))
        notes += [
            Note("unclear", column.problem, 0.2, column=column.name)
            for column in dataset.columns.values()
            if column.problem
        ]
        if error := self.built.error:
            notes.append(Note("error", str(error), 1.0, remedy=error.remedy))
        if count := self.built.once_trained:
            rows = counted(count, "test row")
            message = f"An earlier split trained or validated on {rows}: the test may flatter."
            notes.append(Note("test-reused", message, 0.5))
        dismissed = self.view_state.dismissed
        every = dict.fromkeys([*first, *ranked(notes)])
        return [note for note in every if note.message not in dismissed]
