"""Results that several panes share, each worked out when first asked for. They raise Pending until then."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ...core.diagnosis.findings import all_notes
from ...core.errors import FitbenchError
from ...core.families.tallies import Tally
from ...core.models.crossval import CrossValidation
from ...core.models.fit import Fit
from ...core.models.model import Model
from ...core.models.residuals import model_of
from ...core.notes import Note, counted, ranked
from ...core.rows.folds import usual_folding
from ...core.rows.split import PARTITIONS, TRAIN, Partition
from ...core.selection.compare import changes
from ...core.selection.search import cross_validate
from ...core.settings import Folding
from ...core.table import Floats, Indices
from ..state.tasks import Pending

if TYPE_CHECKING:
    from .workbench import Workbench

NO_MODEL = FitbenchError(
    "There is no model yet.", "Press y on the column to predict, or f to type a formula."
)


class Results:
    """A fit's `estimated` is the key for what follows from it, since a new threshold leaves that the same."""

    def __init__(self, app: Workbench) -> None:
        self.app = app
        self.folding: Folding | None = None  # None: ten folds, or as many as there can be
        self.wants_cv = False
        self.chosen_set = "validation"
        self.classifier_chart = "ROC"
        self.residuals_against: str | None = None
        self.training_only = False  # in the Columns view

    @property
    def fit(self) -> Fit:
        if (fit := self.app.state.fit) is None:
            raise (
                Pending
                if self.app.busy
                else (self.app.state.built.error or NO_MODEL).with_traceback(None)
            )
        return fit

    @property
    def accepted(self) -> Fit:
        """For work that is too slow to follow a preview."""
        return self.app.state.built.fit or self.fit

    @property
    def sets(self) -> list[str]:
        """The sets of rows that the chart can show."""
        return [
            name
            for name in ("train", "validation", "cv", "test")
            if name == "cv" or name in self.fit.tallies
        ]

    @property
    def shown_set(self) -> str:
        return (
            self.chosen_set
            if self.chosen_set in self.sets
            else "validation"
            if "validation" in self.sets
            else "train"
        )

    def cv(self) -> CrossValidation:
        fit, folding = self.fit, self.folding

        def work() -> CrossValidation:
            return cross_validate(fit, folding or usual_folding(fit.dataset, fit.sample.train))

        return self.app.tasks.need("cv", (fit.estimated, folding), work)

    def tally(self, name: str) -> Tally:
        return self.cv().tally if name == "cv" else self.fit.tallies[name]

    def predicted(self, name: str) -> Floats:
        return self.cv().predicted if name == "cv" else self.fit.predictions.predicted

    def model(self) -> Model:
        fit = self.fit
        found = self.app.tasks.need(
            "model", fit.estimated, lambda: model_of(fit), at_once=fit.dataset.rows < 50_000
        )
        return replace(found, spec=fit.spec)

    def changes(self) -> dict[str, float]:
        """From the last accepted model or cleaning step, by partition; empty where there is nothing to compare with."""
        state, fit = self.app.state, self.fit
        spec = state.built.workspace.spec if state.preview else state.built.workspace.previous
        uncleaned = None if state.preview else state.before_cleaning

        def work() -> dict[str, float]:
            before = uncleaned or (spec and state.engine.fit(fit.dataset, spec))
            return changes(fit, before) if before else {}

        with suppress(Pending, FitbenchError):
            quick = fit.dataset.rows * fit.design.width < 100_000
            return self.app.tasks.need("changes", (fit.estimated, spec, uncleaned), work, quick)
        return {}

    def notes(self) -> list[Note]:
        """The findings join the others when they are ready; nothing waits for them."""
        state = self.app.state
        dataset, fit = state.built.table.dataset, state.built.fit
        notes = [
            *dataset.source.notes,
            *(
                Note("unclear", c.problem, 0.2, column=c.name)
                for c in dataset.columns.values()
                if c.problem
            ),
        ]
        if fit:
            notes += fit.notes
            with suppress(Pending, FitbenchError):
                notes += self.app.tasks.need("notes", fit.estimated, lambda: all_notes(fit))
        if count := state.built.once_trained:
            message = f"An earlier split trained or validated on {counted(count, 'test row')}: the test may flatter."
            notes.append(Note("test-reused", message, 0.5))
        own: Sequence[Note] = ()
        with suppress(Pending, FitbenchError):
            own = self.app.view.notes()
        return [
            note
            for note in dict.fromkeys([*own, *ranked(notes)])
            if note.message not in state.view_state.dismissed
        ]


def places_in(name: str, fit: Fit, partition: Partition, predicted: Floats) -> Indices:
    """The shown rows that count in a set's error."""
    role = TRAIN if name == "cv" else PARTITIONS.index(name)
    return np.flatnonzero(fit.predictions.scored & (partition == role) & np.isfinite(predicted))
