"""The Checks view: the residuals, each term's test, and the classical tests in plain words."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ...core.diagnosis import checks
from ...core.errors import FitbenchError
from ...core.formula.terms import Term
from ...core.formula.tree import Name
from ...core.formula.values import as_labels
from ...core.inference.term_tests import TermTest
from ...core.models.residuals import Residuals
from ...core.rows.split import TRAIN, VALIDATION
from ...core.table import Column
from ..render import plots
from ..render.grid import grid
from ..render.lines import Line
from ..render.models import influence_columns, level_columns, term_columns, test_lines
from ..state.tasks import Pending
from ..widgets.chart import Picture, RowChartPane
from ..widgets.data import DataPane
from ..widgets.menu import choose
from ..widgets.pane import ListPane, OnTerm, Pane, View, after, beside, inset
from .residual_charts import KINDS, against, residual_picture

if TYPE_CHECKING:
    from ..app.workbench import Workbench


def residuals(app: Workbench) -> Residuals:
    fit = app.results.fit
    return app.tasks.need("residuals", fit.estimated, lambda: checks.training_residuals(fit))


class ResidualsPane(RowChartPane):
    about = "The training residuals, on the fitted scale. The solid line is a smoother: it should lie flat."

    def __init__(self, app: Workbench) -> None:
        super().__init__(app)
        self.kind = KINDS[0]

    @property
    def by_column(self) -> Column | None:
        return self.app.state.built.table.dataset.columns.get(
            self.app.results.residuals_against or ""
        )

    def title(self) -> str:
        column = self.by_column
        return (
            self.kind
            if column is None
            else f"Error by {column.name}"
            if column.levels
            else f"Residuals vs {column.name}"
        )

    def quick(self) -> bool:
        return False  # the smoother loads statsmodels

    def draw(self, width: int, height: int) -> list[Line]:
        if (column := self.by_column) is None or not column.levels:
            return super().draw(width, height)
        fit, table = self.app.results.fit, self.app.state.table

        def work() -> list[Line]:
            labels = as_labels(table.column(column.name), Name((0, 0), column.name))
            found = (
                checks.errors_by_level(fit, labels, table.partition == role)
                for role in (TRAIN, VALIDATION)
            )
            return inset(grid(level_columns("", fit.family.error_name, *found), width - 2))

        lines = self.app.tasks.need("levels", (fit.estimated, column, width), work)
        if (room := height - len(lines)) >= 6:
            return lines + super().draw(width, room)
        self.points = None
        return (
            lines
            if room >= 0
            else [*lines[: height - 1], [(f" and {1 - room} more: z zooms", "dim")]]
        )

    def picture(self) -> tuple[Hashable, Callable[[], Picture]]:
        found, table, kind, column = (
            residuals(self.app),
            self.app.state.table,
            self.kind,
            self.by_column,
        )

        def make() -> Picture:
            places = np.searchsorted(table.index, found.rows.block.index)
            if column is None:
                return residual_picture(kind, found, places)
            return against(*plots.along(table.column(column.name)[places], column), found, places)

        return (found, kind, column), make


class TermsPane(ListPane, OnTerm):
    name = "Terms"
    about = "The test of dropping each term, and its generalised VIF: above 10, other terms nearly determine it."
    heads_in_title = True
    marks_unfocused = False

    def terms(self) -> Sequence[TermTest]:
        fit = self.app.results.fit
        return self.app.tasks.need("terms", fit.estimated, lambda: fit.terms)

    def labels(self) -> Sequence[str]:
        return [term.label for term in self.app.results.fit.design.formula.terms]

    @property
    def term(self) -> Term:
        return self.app.results.fit.design.formula.terms[self.cursor]

    def draw(self, width: int, height: int) -> list[Line]:
        columns = term_columns(self.terms())
        return self.listed(
            grid([replace(columns[0], head=" " * 10), *columns[1:]], width - 2, tight=True), height
        )


class InfluencePane(Pane):
    name = "Most influential rows"

    def draw(self, width: int, height: int) -> list[Line]:
        found = residuals(self.app)
        rows = self.app.tasks.need("influence", found, lambda: checks.influential(found))
        return inset(grid(influence_columns(rows), width - 2))


class TestsPane(Pane):
    name = "Tests"

    def title(self) -> str:
        sample = self.app.state.built.table.is_sample
        return (
            f"Tests, on a sample of {len(residuals(self.app).rows):,} training rows"
            if sample
            else self.name
        )

    def height(self, width: int) -> int:
        with suppress(Pending, FitbenchError):
            return len(self.draw(width, 0)) + 1
        return 4

    def draw(self, width: int, height: int) -> list[Line]:
        found = residuals(self.app)
        tests = self.app.tasks.need("tests", found, lambda: checks.residual_tests(found))
        if not tests:
            raise FitbenchError(
                "These tests need a linear model with residuals. For a classifier, see Calibration in view 1."
            )
        return inset(test_lines(tests, width - 1))


class ChecksView(View):
    hinted = "c a enter x tab z f"

    def __init__(self, app: Workbench) -> None:
        super().__init__(app)
        self.chart = ResidualsPane(app)
        self.terms = TermsPane(app)
        self.tests = TestsPane(app)
        self.data = DataPane(app)
        self.influence = InfluencePane(app)
        self.panes = [self.chart, self.terms, self.data]

    def next_chart(self) -> None:
        self.chart.kind = self.chart.kind if self.chart.by_column else after(self.chart.kind, KINDS)
        self.app.results.residuals_against = None

    def choose_column(self) -> None:
        choose(
            self.app,
            "Residuals against",
            list(self.app.state.built.table.dataset.columns),
            self.show_against,
        )

    def show_against(self, name: str) -> None:
        self.app.results.residuals_against = name

    def lay_out(self, width: int, height: int) -> list[Line]:
        if self.app.state.fit is None:
            return self.chart.frame(width, height)
        data, right = max(3, height // 5), min(width * 9 // 20, 56)
        tests = self.tests.height(width)
        top = height - tests - data
        spare = top - len(self.terms.labels()) - 1
        rows = spare if spare > 6 and right > 48 else 0
        both = beside(
            self.chart.frame(width - right - 1, top),
            self.terms.frame(right, top - rows) + self.influence.frame(right, rows),
        )
        return [*both, *self.tests.frame(width, tests), *self.data.frame(width, data)]
