"""The Compare view's panes: the models, the verdict on one of them, and charts of their errors."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ....core.errors import FitbenchError
from ....core.notes import figure
from ....core.results import comparison as tables
from ....core.results.measures import fold_phrase
from ....core.results.plot import Figure
from ....core.results.table import Table
from ....core.selection import compare, variations
from ....core.selection.differences import difference
from ...render.lines import Line, wrap
from ...state.tasks import Pending, Stopped
from ...widgets.chart_pane import ChartPane
from ...widgets.list_pane import TablePane
from ...widgets.pane import Pane

SORTS = {
    "order": "",
    "validation": "validation",
    "cv": "cv",
    "AIC": "aic",
    "BIC": "bic",
    "Cp": "cp",
    "training": "train",
}
CHARTS = {
    "intervals": "Validation error, 95% intervals",
    "folds": "Error in each fold",
    "seeds": "Other seeds",
    "degree": "Error by degree of ",
}


class ModelsPane(TablePane):
    heading = "Models"
    about = "Every accepted model, refitted on the rows that all can use; * is the present one."
    sorting = "order"
    _count = 0

    def comparison(self) -> compare.Comparison:
        fit = self.results.accepted
        models = self.results.built.workspace.models
        specs = tuple(replace(model.spec.essence, tuned=model.spec.tuned) for model in models)
        present = self.present
        key = (fit.dataset, specs, fit.design.formula.response.text, fit.design.classes)
        work = partial(compare.compare, fit.dataset, specs, present, known=[fit])
        tasks = self.results.tasks
        if not any(spec.as_built for spec in specs):
            return tasks.need("comparison", key, work)
        # Each fold repeats the whole build, so the other figures do not wait for that.
        first = tasks.need("comparison without cv", key, partial(work, with_cv=False))
        try:
            return tasks.need("comparison", key, work)
        except (Pending, Stopped):
            return first

    @property
    def present(self) -> int:
        workspace = self.results.built.workspace
        specs = [model.spec for model in workspace.models]
        return specs.index(workspace.spec) if workspace.spec in specs else 0

    def entries(self) -> list[compare.ComparedModel]:
        """In the order shown. A new model puts the cursor on the present one."""
        key = SORTS[self.sorting]
        entries = sorted(
            self.comparison().entries,
            key=lambda entry: np.nan_to_num(entry.figures.get(key, 0), nan=np.inf),
        )
        if len(entries) != self._count:
            self._count = len(entries)
            positions = [entry.position for entry in entries]
            self.scroller.cursor = positions.index(self.present) if self.present in positions else 0
        return entries

    @property
    def entry(self) -> compare.ComparedModel:
        return self.entries()[self.cursor]

    def labels(self) -> Sequence[str]:
        models = self.results.built.workspace.models

        def label(entry: compare.ComparedModel) -> str:
            if entry.position is None:
                return "    the mean alone"
            name = models[entry.position].name or tables.short_name(self.comparison(), entry)
            return f"{entry.position + 1:>2}{'*' if entry.position == self.present else ' '} {name}"

        return [label(entry) for entry in self.entries()]

    def title(self) -> str:
        by = "" if self.sorting == "order" else f", by {self.sorting}"
        return tables.comparison_title(self.comparison()) + by

    def result(self) -> Table:
        entries = tuple(self.entries())
        labels = tuple(self.labels())
        return self.need((entries, labels), lambda: tables.comparison_table(entries, labels))


class VerdictPane(Pane):
    def __init__(self, models: ModelsPane) -> None:
        super().__init__(models.results)
        self._models = models

    def title(self) -> str:
        position = self._models.entry.position
        return "The mean alone" if position is None else f"Model {position + 1}"

    def draw(self, width: int, height: int) -> list[Line]:
        found = self._models.comparison()
        entry = self._models.entry
        # The present model is set against the one before it; any other, against the present one.
        positions = [other.position for other in found.entries]
        place = positions.index(self._models.present) if self._models.present in positions else 0
        other = found.entries[place - 1 if entry is found.entries[place] else place]
        name = "the mean alone" if other.position is None else f"model {other.position + 1}"
        sentences = tables.difference_sentences(found, difference(entry, other), name)
        if not np.isnan(entry.figures["low"]):
            ends = f"{figure(entry.figures['low'])} to {figure(entry.figures['high'])}"
            sentences.insert(0, f"95% interval of its validation error: {ends}.")
        if entry.spec.tuned and not entry.spec.chosen_by:
            sentences.append("Its cv error is optimistic: terms were picked on those rows.")
        lines = [line for text in sentences for line in wrap(text, width - 1, first=" ", indent=3)]
        formula = entry.spec.formula[: width * height]
        return lines + wrap(formula, width - 1, "dim", first=" ", indent=3)


class ErrorChartPane(ChartPane):
    about = "How much the errors owe to the split, to the folds and to overfitting."

    def __init__(self, models: ModelsPane) -> None:
        super().__init__(models.results, classes="right")
        self._models = models
        self.kind = "folds" if models.results.judged_by_cv else "intervals"
        self.column = ""  # whose degree is raised

    def numbers(self) -> list[str]:
        fit = self.results.fit
        names = fit.design.formula.predictors
        return [name for name in names if fit.dataset.columns[name].type in ("number", "date")]

    def _raised_column(self) -> str:
        numbers = self.numbers()
        if not numbers:
            raise FitbenchError("The model has no number to raise to a power.")
        return self.column if self.column in numbers else numbers[0]

    def title(self) -> str:
        return CHARTS[self.kind] + (self._raised_column() if self.kind == "degree" else "")

    def _seeds(self) -> list[float]:
        fit = self.results.fit
        return self.results.tasks.need(
            "seeds", fit.estimated, lambda: variations.errors_over_seeds(fit)
        )

    def caption(self) -> str:
        error = self.results.fit.family.error_name
        if self.kind == "seeds":
            return tables.seeds_sentence(self._seeds(), error)
        return fold_phrase(self.results.cv(), error) if self.kind == "folds" else ""

    def result(self) -> Figure:
        fit = self.results.fit
        error = fit.family.error_name
        if self.kind == "degree":
            column = self._raised_column()
            return self.need(
                (fit.estimated, column),
                lambda: tables.degree_plot(variations.errors_by_degree(fit, column), error),
                at_once=False,
            )
        if self.kind == "intervals":
            entries = tuple(self._models.entries())
            names = tuple(" ".join(label.split()) for label in self._models.labels())
            chosen = self._models.entry
            return self.need(
                (entries, names, chosen),
                lambda: tables.validation_intervals(entries, names, error, chosen),
            )
        if self.kind == "folds":
            cv = self.results.cv()
            return self.need(cv, lambda: tables.errors_plot(cv.fold_errors, "fold", error))
        errors = tuple(sorted(self._seeds()))
        return self.need(errors, lambda: tables.errors_plot(errors, "seeds, by their error", error))
