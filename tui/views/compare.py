"""The Compare view: every accepted model on the same rows, and how much of each difference is luck."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ...core.errors import FitbenchError
from ...core.notes import Note, figure
from ...core.selection import compare as core
from ...core.selection import variations
from ..render import choosing
from ..render.grid import grid
from ..render.lines import Line, wrap
from ..render.models import fold_phrase
from ..widgets.chart import ChartPane, Picture
from ..widgets.form import Entry, Form
from ..widgets.menu import choose
from ..widgets.pane import ListPane, Pane, View, after, beside
from . import luck

if TYPE_CHECKING:
    from ..app.workbench import Workbench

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


class ModelsPane(ListPane):
    name = "Models"
    about = (
        "Every accepted model, refitted on the rows that all of them can use; * is the present one."
    )

    def __init__(self, app: Workbench) -> None:
        super().__init__(app)
        self.sorting = "order"
        self._count = 0

    def comparison(self) -> core.Comparison:
        fit, workspace = self.app.results.accepted, self.app.state.built.workspace
        specs = tuple(
            replace(model.spec.essence, tuned=model.spec.tuned) for model in workspace.models
        )
        key, present = (
            (fit.dataset, specs, fit.design.formula.response.text, fit.design.classes),
            self.present,
        )
        return self.app.tasks.need(
            "comparison", key, lambda: core.compare(fit.dataset, specs, present, known=[fit])
        )

    @property
    def present(self) -> int:
        workspace = self.app.state.built.workspace
        return next(
            (place for place, model in enumerate(workspace.models) if model.spec == workspace.spec),
            0,
        )

    def entries(self) -> list[core.Entry]:
        entries = sorted(
            self.comparison().entries,
            key=lambda e: np.nan_to_num(e.figures.get(SORTS[self.sorting], 0), nan=np.inf),
        )
        if len(entries) != self._count:
            self._count = len(entries)
            self.scroller.cursor = next(
                (place for place, e in enumerate(entries) if e.position == self.present), 0
            )
        return entries

    @property
    def entry(self) -> core.Entry:
        return self.entries()[self.cursor]

    def labels(self) -> Sequence[str]:
        models = self.app.state.built.workspace.models

        def label(entry: core.Entry) -> str:
            if entry.position is None:
                return "    the mean alone"
            text = models[entry.position].name or choosing.short_name(self.comparison(), entry)
            return f"{entry.position + 1:>2}{'*' if entry.position == self.present else ' '} {text}"

        return [label(entry) for entry in self.entries()]

    def title(self) -> str:
        found = self.comparison()
        by = f", by {self.sorting}" * (self.sorting != "order")
        train, validation = found.rows
        return f"{found.reference.family.error_name} on {train:,} training and {validation:,} validation rows{by}"

    def draw(self, width: int, height: int) -> list[Line]:
        return self.listed(
            grid(choosing.comparison_columns(self.entries(), self.labels()), width - 2), height
        )


class VerdictPane(Pane):
    def __init__(self, app: Workbench, models: ModelsPane) -> None:
        super().__init__(app)
        self.models = models

    def title(self) -> str:
        position = self.models.entry.position
        return "The mean alone" if position is None else f"Model {position + 1}"

    def draw(self, width: int, height: int) -> list[Line]:
        found, entry = self.models.comparison(), self.models.entry
        # The present model is set against the one before it; any other, against the present one.
        place = next(
            (n for n, e in enumerate(found.entries) if e.position == self.models.present), 0
        )
        other = found.entries[place - 1 if entry is found.entries[place] else place]
        name = "the mean alone" if other.position is None else f"model {other.position + 1}"
        sentences = choosing.difference_sentences(found, core.difference(found, entry, other), name)
        if not np.isnan(entry.figures["low"]):
            low, high = figure(entry.figures["low"]), figure(entry.figures["high"])
            sentences.insert(0, f"95% interval of its validation error: {low} to {high}.")
        if entry.spec.tuned and not entry.spec.chosen_by:
            sentences.append("Its cv error is optimistic: terms were picked on those rows.")
        lines = [line for text in sentences for line in wrap(text, width - 1, first=" ", indent=3)]
        return lines + wrap(
            entry.spec.formula[: width * height], width - 1, "dim", first=" ", indent=3
        )


class LuckPane(ChartPane):
    def __init__(self, app: Workbench, models: ModelsPane) -> None:
        super().__init__(app)
        self.models, self.kind, self.column = models, "intervals", ""

    def numbers(self) -> list[str]:
        fit = self.app.results.fit
        return [
            name
            for name in fit.design.formula.predictors
            if fit.dataset.columns[name].type in ("number", "date")
        ]

    @property
    def degree_of(self) -> str:
        if not (numbers := self.numbers()):
            raise FitbenchError("The model has no number to raise to a power.")
        return self.column if self.column in numbers else numbers[0]

    def title(self) -> str:
        return CHARTS[self.kind] + (self.degree_of if self.kind == "degree" else "")

    def quick(self) -> bool:
        return True

    def _seeds(self) -> list[float]:
        fit = self.app.results.fit
        return self.app.tasks.need("seeds", fit.estimated, lambda: variations.errors_over_seeds(fit))

    def draw(self, width: int, height: int) -> list[Line]:
        name, caption = self.app.results.fit.family.error_name, ""
        if self.kind == "seeds":
            caption = choosing.seeds_sentence(self._seeds(), name)
        elif self.kind == "folds":
            caption = fold_phrase(self.app.results.cv(), name)
        elif self.kind == "degree" and height < 14:
            caption = "Dotted: training. Solid: cv. Dashes: validation."
        lines = wrap(caption, width - 1, "dim", first=" ") if caption else []
        return super().draw(width, height - len(lines)) + lines

    def picture(self) -> tuple[Hashable, Callable[[], Picture]]:
        fit = self.app.results.fit
        name = fit.family.error_name
        if self.kind == "degree":
            column = self.degree_of
            table = self.app.tasks.need(
                "degrees", (fit.estimated, column), lambda: variations.errors_by_degree(fit, column)
            )
            return (fit.estimated, column), lambda: (luck.degree_plot(table, name), None)
        if self.kind == "intervals":
            entries = tuple(self.models.entries())
            return entries, lambda: (luck.interval_plot(entries, name), None)
        if self.kind == "folds":
            cv = self.app.results.cv()
            return cv, lambda: (luck.errors_plot(cv.fold_errors, "fold", name), None)
        errors = tuple(sorted(self._seeds()))
        return errors, lambda: (luck.errors_plot(errors, "seeds, by their error", name), None)


class CompareView(View):
    hinted = "enter s c a e x tab z"

    def __init__(self, app: Workbench) -> None:
        super().__init__(app)
        self.models = ModelsPane(app)
        self.verdict, self.chart = VerdictPane(app, self.models), LuckPane(app, self.models)
        self.panes = [self.models, self.chart]

    def notes(self) -> Sequence[Note]:
        return self.models.comparison().notes

    def next_chart(self) -> None:
        self.chart.kind = after(self.chart.kind, list(CHARTS))

    def choose_column(self) -> None:
        def show(name: str) -> None:
            self.chart.kind, self.chart.column = "degree", name

        choose(self.app, "Raise the degree of", self.chart.numbers(), show)

    def sort(self) -> None:
        self.models.sorting, self.models.scroller.cursor = (
            after(self.models.sorting, list(SORTS)),
            0,
        )

    def _position(self) -> int:
        if (position := self.models.entry.position) is None:
            raise FitbenchError("That is the baseline, not one of your models.")
        return position

    def go_back(self) -> None:
        position = self._position()
        self.app.state.accept(
            self.app.state.workspace.models[position].spec, f"Back at model {position + 1}."
        )

    def rename(self) -> None:
        position, state = self._position(), self.app.state

        def accept(name: str) -> None:
            models = tuple(
                replace(m, name=name) if n == position else m
                for n, m in enumerate(state.workspace.models)
            )
            state.change(replace(state.workspace, models=models))

        entry = Entry("Name", state.workspace.models[position].name)
        Form(self.app, f"Name model {position + 1}", [entry], accept).open()

    def forget(self) -> None:
        position, workspace = self._position(), self.app.state.workspace
        if position == self.models.present:
            raise FitbenchError("That is the present model.", "Go back to another first.")
        others = workspace.models[:position] + workspace.models[position + 1 :]
        self.app.state.change(replace(workspace, models=others), "Removed. u undoes.")

    def lay_out(self, width: int, height: int) -> list[Line]:
        if self.app.state.fit is None:
            return self.models.frame(width, height)
        top, left = min(len(self.app.state.built.workspace.models) + 3, height // 2), width // 2
        both = beside(
            self.verdict.frame(left, height - top), self.chart.frame(width - left - 1, height - top)
        )
        return [*self.models.frame(width, top), *both]
