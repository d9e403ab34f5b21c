"""The Model view: the split, the coefficients, the chart, the errors and the data, as one model."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ...core.errors import FitbenchError
from ...core.families.class_scores import ClassScores, total_cost
from ...core.formula.terms import Term
from ...core.notes import figure
from ...core.rows.split import PARTITIONS, Partition
from ..app.results import places_in
from ..render import plots
from ..render.grid import Col, grid, natural_width
from ..render.lines import Line, flow, length, wrap
from ..render.models import coefficient_columns, confusion_columns
from ..widgets.chart import Picture, Points, RowChartPane
from ..widgets.data import DataPane
from ..widgets.pane import ListPane, OnTerm, Pane, View, after, beside, inset
from .errors import ROOMY, ErrorsPane

if TYPE_CHECKING:
    from ..app.workbench import Workbench

WIDE = 140
SET_NAMES = {
    "train": "training",
    "validation": "validation",
    "cv": "cross-validation",
    "test": "test",
}


class SplitPane(Pane):
    titled = False

    def draw(self, width: int, height: int) -> list[Line]:
        state = self.app.state
        dataset, fit, looks = state.built.table.dataset, state.fit, state.view_state.looks
        if state.built.partial:
            return []
        key = dataset, "counts"
        counts = (
            fit.rows
            if fit
            else self.app.tasks.now("counts", key, lambda: _counts(dataset.partition))
        )
        opened, split = bool(fit and fit.test_open), dataset.split
        test = (
            f"test {counts['test']:,} {'OPEN' if opened else 'sealed'}"
            if counts["test"]
            else "no test"
        )
        extras: list[Line] = (
            [[(f"dropped {counts['dropped']:,}", "warn")]] if counts.get("dropped") else []
        )
        # The counts matter most, so the words for the split give way to them.
        whole = str(split).replace("  ", " ")
        for words, name in (
            (f"{whole} ", "validation"),
            (whole, "valid"),
            (split.shares_text, "valid"),
        ):
            lead: Line = [(" Split    ", "dim"), (f"{words}  ", "")]
            items: list[Line] = [
                [(f"train {counts['train']:,}", "")],
                [(f"{name} {counts['validation']:,}", "")],
            ]
            items += [[(test, "warn" if opened else "")], *extras]
            if length(lead) + length(flow(items, 10 * width)) <= width:
                break
        items += [[(f"looked at test {looks}x", "dim")]] if looks else []
        return [[*lead, *flow(items, width - length(lead))]]


def _counts(partition: Partition) -> dict[str, int]:
    return {name: int((partition == role).sum()) for role, name in enumerate(PARTITIONS)}


class CoefficientsPane(ListPane, OnTerm):
    name = "Coefficients"
    about = "Each estimate, with more figures as room allows; z shows them all. A level is measured against its baseline."
    heads_in_title = True
    marks_unfocused = False

    def columns(self) -> list[Col]:
        fit = self.app.results.fit

        def work() -> list[Col]:
            names, *figures = coefficient_columns(fit)
            return [
                replace(names, head=" " * 15, least=15),
                *figures,
            ]  # the title lies over that header

        return self.app.tasks.now("coefficients", fit.estimated, work)

    def labels(self) -> Sequence[str]:
        return [row.name for row in self.app.results.fit.coefficients]

    @property
    def term(self) -> Term:
        design = self.app.results.fit.design
        if self.cursor < design.formula.intercept:
            raise FitbenchError("That is the intercept.", "To drop it, add - 1 to the formula.")
        return design.term_of[self.cursor - design.formula.intercept]

    def title(self) -> str:
        return f"Coef.{self.position()}" if self.position() else self.name

    def best_width(self, screen: int) -> int:
        """A little over half of the screen; more where odds ratios or baselines need it, or there is plenty."""
        columns = self.columns()
        needed = natural_width([column for column in columns if column.spare <= 2], gap=1) + 2
        most = (
            screen * 3 // 5
            if screen >= WIDE
            else min(max(needed, screen * 11 // 20), screen * 3 // 5)
        )
        return max(min(natural_width(columns) + 3, most), 36)

    def draw(self, width: int, height: int) -> list[Line]:
        columns = self.columns()
        table = self.app.tasks.now(
            "estimates", (columns[0], width), lambda: grid(columns, width - 2, tight=True)
        )
        return self.listed(table, height)


class MatrixPane(Pane):
    heads_in_title = True

    def title(self) -> str:
        return {"train": "Training", "cv": "CV"}.get(
            self.app.results.shown_set, self.app.results.shown_set.title()
        )

    def draw(self, width: int, height: int) -> list[Line]:
        results = self.app.results
        found = results.tally(results.shown_set).metrics(results.fit.spec.cutoff)
        return inset(grid(confusion_columns(results.fit.design, " " * 13, found), width - 2))


class FitChartPane(RowChartPane):
    about = "Dotted is a perfect prediction, and solid is the line through the points. ◆ is the row under the cursor."

    @property
    def kind(self) -> str:
        return self.app.results.classifier_chart

    def title(self) -> str:
        results = self.app.results
        fit, name = results.fit, results.shown_set
        what = "Predicted vs observed" if not fit.family.has_threshold else self.kind
        if what == "Cost by threshold":
            cost = total_cost(results.tally(name).metrics(fit.spec.cutoff), fit.spec.miss_cost)
            what = f"Cost {figure(cost)} by threshold"
        brief = what.replace("Predicted", "Pred.").replace("threshold", "thresh.")
        titles = f"{what}: {SET_NAMES[name]}", f"{what}: {name[:5]}", f"{brief}: {name[:5]}"
        return next((title for title in titles if len(title) <= self.width - 4), titles[-1])

    def mark(self) -> tuple[float, float]:
        results, spec = self.app.results, self.app.results.fit.spec
        if not results.fit.family.has_threshold:
            return super().mark()
        return plots.operating_point(
            self.kind,
            results.tally(results.shown_set).metrics(spec.cutoff),
            spec.cutoff,
            spec.miss_cost or 1,
        )

    def picture(self) -> tuple[Hashable, Callable[[], Picture]]:
        results, table, kind = self.app.results, self.app.state.built.table, self.kind
        fit, name = results.fit, results.shown_set
        tally, predicted, cost = (
            results.tally(name),
            results.predicted(name),
            fit.spec.miss_cost or 1,
        )

        def make() -> Picture:
            places = places_in(name, fit, table.partition, predicted)
            x, y = fit.predictions.observed[places], predicted[places]
            points = Points(places, x, y, np.abs(x - y))
            if isinstance(tally, ClassScores):
                return plots.CLASSIFIER_PLOTS[kind](tally, cost), points
            return plots.predicted_against_observed(x, y, fit.design.target.label), points

        return (fit.estimated, name, results.cv() if name == "cv" else None, kind, cost), make


class NotesPane(Pane):
    name = "Notes"

    def draw(self, width: int, height: int) -> list[Line]:
        lines: list[Line] = []
        for note in self.app.results.notes():
            more = wrap(note.message, width - 1, first=" ! ")
            lines += more if len(lines) + len(more) <= height else []
        return lines or [[(" Nothing to report.", "dim")]]


class ModelView(View):
    def __init__(self, app: Workbench) -> None:
        super().__init__(app)
        self.split, self.errors, self.matrix = SplitPane(app), ErrorsPane(app), MatrixPane(app)
        self.data, self.coefficients, self.chart = (
            DataPane(app),
            CoefficientsPane(app),
            FitChartPane(app),
        )
        self.notes_pane = NotesPane(app)
        self.panes = [self.data, self.coefficients, self.chart]

    def hint_keys(self) -> list[str]:
        if (fit := self.app.state.fit) is None:
            return ["y", "f", "p", "s", "/", "e", "o", ":"]
        own = {
            self.data: ["s", "/", "e", "x"],
            self.coefficients: [" "],
            self.chart: ["enter", "x"],
        }
        first = ["[", "$", "c"] if fit.family.has_threshold else ["p", "i"]
        here = [key for pane, keys in own.items() if pane is self.focus for key in keys]
        return ["f", *first, "w", "tab", "z", "v", *["T"] * bool(fit.rows["test"]), *here, "o", ":"]

    def next_chart(self) -> None:
        if not self.app.results.fit.family.has_threshold:
            raise FitbenchError("A linear model's other charts are in the Checks view: press 3.")
        self.app.results.classifier_chart = after(self.chart.kind, list(plots.CLASSIFIER_PLOTS))

    def lay_out(self, width: int, height: int) -> list[Line]:
        fit, top = self.app.state.fit, self.split.frame(width, 1)
        if fit is None:
            self.give_focus(self.data)
            return [*top, *self.data.frame(width, height - 1)]
        matrix = 3 * (fit.family.has_threshold)
        wanted = len(fit.coefficients) + 1 + matrix
        left = self.coefficients.best_width(width)
        errors = self.errors.height(width, height)
        if width >= WIDE and height >= ROOMY and wanted + errors <= height * 2 // 3:
            # The errors fit under the coefficients, and notes take what is left beside a taller chart.
            left, middle = max(left, 84), height * 2 // 3
            errors = self.errors.height(left, height)
            column = self._estimates(left, wanted, matrix) + self.errors.frame(left, errors)
            column += self.notes_pane.frame(left, middle - len(column))
            below = self.data.frame(width, height - 1 - middle)
        else:
            room = height - 1 - errors
            data = (
                3 if wanted == room - 3 else 4
            )  # it gives way first, to one row if every coefficient then shows
            middle = min(room - data, max(wanted, 12, room * 3 // 5), max(12, room * 3 // 4))
            column = self._estimates(left, middle, matrix)
            below = self.errors.frame(width, errors) + self.data.frame(width, room - middle)
        return [*top, *beside(column, self.chart.frame(width - left - 1, middle)), *below]

    def _estimates(self, width: int, height: int, matrix: int) -> list[Line]:
        return self.coefficients.frame(width, height - matrix) + self.matrix.frame(width, matrix)
