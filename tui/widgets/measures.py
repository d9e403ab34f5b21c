"""The Model view's chart, its errors for each set of rows, and its notes."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from ...core.errors import FitbenchError
from ...core.families.class_scores import total_cost
from ...core.notes import figure
from ...core.results import measures
from ...core.results.class_plots import operating_point
from ...core.results.fit_plots import chart_kinds, fit_chart
from ...core.results.plot import Figure
from ...core.results.table import Table
from ...core.results.time_plot import OVER_TIME
from ..render.lines import Line, flow, wrap
from ..render.tables import labelled_lines, table_lines
from ..state.tasks import Pending
from .chart_pane import RowChartPane
from .pane import Pane, inset

COST_CHART = "Cost by threshold"
NARROW = 84


class FitChartPane(RowChartPane):
    about = "How well the model predicts one set of rows. ◆ is the row under the cursor."

    @property
    def kind(self) -> str:
        kinds = chart_kinds(self.results.fit)
        if self.results.fit_chart in kinds:
            return self.results.fit_chart
        # Rows that are held out by their time are best seen against it.
        by_time = OVER_TIME in kinds and self.results.fit.dataset.split.column
        return OVER_TIME if by_time and not self.results.fit.family.classifies else kinds[0]

    def result(self) -> Table | Figure:
        results = self.results
        fit = results.fit
        kind = self.kind
        rows = results.shown_set
        cv = results.cv() if rows == "cv" else None
        key = (fit.estimated, kind, rows, cv, fit.spec.miss_cost)
        return self.need(key, lambda: fit_chart(fit, kind, rows, cv), results.is_small)

    def title(self) -> str:
        name = self.results.shown_set
        what = self.kind
        if what == OVER_TIME:  # it has every set of rows
            return super().title()
        if what == COST_CHART:
            cost = total_cost(self.results.shown_metrics(), self.results.fit.spec.miss_cost)
            what = f"Cost {figure(cost)} by threshold"
        brief = what.replace("Predicted", "Pred.").replace("threshold", "thresh.")
        titles = (f"{what}: {measures.SET_NAMES[name]}", f"{what}: {name[:5]}")
        fitting = [title for title in titles if len(title) <= self.width - 4]
        return fitting[0] if fitting else f"{brief}: {name[:5]}"

    def mark(self) -> tuple[float, float]:
        fit = self.results.fit
        if not fit.family.has_threshold or self.kind == OVER_TIME:
            return super().mark()
        found = self.results.shown_metrics()
        return operating_point(self.kind, found, fit.spec.cutoff, fit.spec.miss_cost or 1)


class ConfusionPane(Pane):
    DEFAULT_CSS = "ConfusionPane { display: none; height: 3; }"
    heads_in_title = True

    def title(self) -> str:
        name = self.results.shown_set
        return "CV" if name == "cv" else measures.SET_NAMES[name].title()

    def result(self) -> Table:
        return measures.confusion_table(self.results.fit.design, self.results.shown_metrics())

    def draw(self, width: int, height: int) -> list[Line]:
        first, *rest = self.result().columns
        return inset(table_lines(Table([replace(first, head=" " * 13), *rest]), width - 2))


class ErrorsPane(Pane):
    DEFAULT_CSS = "ErrorsPane { height: auto; }"
    heading = "Error"

    def _metrics(self) -> measures.Metrics:
        cv = None
        with suppress(Pending, FitbenchError):
            cv = self.results.cv() if self.results.wants_cv else None
        return measures.all_metrics(self.results.fit, cv)

    def result(self) -> Table:
        results = self.results
        narrow = self.width < NARROW
        return measures.error_table(
            results.fit, self._metrics(), results.changes(), results.shown_set, narrow
        )

    def wanted_height(self, width: int) -> int:
        with suppress(Pending, FitbenchError):
            return len(self.draw(width, 0)) + self.titled
        return 1

    def draw(self, width: int, height: int) -> list[Line]:
        fit = self.results.fit
        if fit.family.classifies:
            table = table_lines(self.result(), width - 1, tight=True)
        else:
            table = labelled_lines(self.result(), width - 1)
        summary: list[Line] = [[(item, "")] for item in measures.summary_items(fit)]
        if phrase := measures.class_phrase(fit):
            summary.insert(0, [(phrase, "accent")])
        caveats = "; ".join(measures.caveats(fit, "cv" in self._metrics()))
        warnings = wrap(caveats, width - 1, "warn") if caveats else []
        return inset([*table, flow(summary, width - 1), *warnings])


class NotesPane(Pane):
    heading = "Notes"

    def draw(self, width: int, height: int) -> list[Line]:
        lines: list[Line] = []
        for note in self.results.notes():
            more = wrap(note.message, width - 1, first=" ! ")
            if len(lines) + len(more) <= height:
                lines += more
        return lines or [[(" Nothing to report.", "dim")]]
