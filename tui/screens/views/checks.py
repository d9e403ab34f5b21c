"""The Checks view: the residuals, each term's test, and the classical tests in plain words."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from ....core.diagnosis import checks
from ....core.errors import FitbenchError
from ....core.formula.terms import Term
from ....core.models.residuals import Residuals
from ....core.results import checks as tables
from ....core.results.plot import Figure
from ....core.results.table import Table
from ....core.table import Column
from ...render.lines import Line
from ...render.tables import wrapped_lines
from ...state.app_state import AppState
from ...state.cursor import after
from ...state.results import Results
from ...state.tasks import Pending
from ...widgets.chart_pane import ChartPane, RowChartPane
from ...widgets.data import DataPane
from ...widgets.list_pane import TablePane
from ...widgets.pane import OnTerm, Pane, inset
from ..command import Command
from ..dialogs.menu import choose
from ..view import View


def residuals(results: Results) -> Residuals:
    fit = results.fit
    return results.tasks.need("residuals", fit.estimated, lambda: checks.training_residuals(fit))


class ResidualsPane(RowChartPane):
    about = "The training residuals, on the fitted scale. The smoother should lie flat."
    kind: str = tables.RESIDUAL_KINDS[0]
    lists_errors = True  # of a category's levels, in place of their residuals

    @property
    def by_column(self) -> Column | None:
        return self.results.built.table.dataset.columns.get(self.results.residuals_against or "")

    @property
    def shows_level_errors(self) -> bool:
        return bool(self.lists_errors and self.by_column and self.by_column.levels)

    def result(self) -> Table | Figure:
        """Never at once, as the smoother loads statsmodels."""
        found = residuals(self.results)
        table = self.results.table
        kind = self.kind
        column = self.by_column
        level_errors = self.shows_level_errors

        def make() -> Table | Figure:
            if column is None:
                return tables.residual_plot(kind, found)
            if level_errors:
                return tables.level_error_table(found.fit, table, column.name)
            return tables.residuals_against(found, table, column.name)

        return self.need((found, kind, column, level_errors), make, at_once=False)


class TermsPane(TablePane, OnTerm):
    heading = "Terms"
    about = (
        "The test of dropping each term, and its generalised VIF: above 10, other terms nearly "
        "determine it."
    )
    heads_in_title = True
    marks_when_inactive = False
    tight = True
    whole_names = True

    def result(self) -> Table:
        tests = self.results.term_tests()
        return self.need(self.results.fit.estimated, lambda: tables.term_table(tests))

    def title(self) -> str:
        return self.heading + self.position()

    @property
    def term(self) -> Term:
        label = self.results.term_tests()[self.cursor].term
        for term in self.results.fit.design.formula.terms:
            if term.label == label:
                return term
        raise FitbenchError(f"{label} is not a term of the formula.")


class InfluencePane(ChartPane):
    heading = "Most influential rows"

    def result(self) -> Table:
        found = residuals(self.results)
        return self.need(
            found, lambda: tables.influence_table(checks.influential(found)), at_once=False
        )


class TestsPane(Pane):
    DEFAULT_CSS = "TestsPane { height: auto; max-height: 40%; }"
    heading = "Tests"

    def title(self) -> str:
        if self.results.built.table.is_sample:
            return f"Tests, on a sample of {len(residuals(self.results).rows):,} training rows"
        return self.heading

    def result(self) -> Table:
        found = residuals(self.results)

        def make() -> Table:
            tests = checks.residual_tests(found)
            if not tests:
                raise FitbenchError(
                    "These tests need a linear model with residuals.",
                    "For a classifier, see Calibration in view 1.",
                )
            return tables.residual_test_table(tests)

        return self.need(found, make, at_once=False)

    def wanted_height(self, width: int) -> int:
        with suppress(Pending, FitbenchError):
            return len(self.draw(width, 0)) + 1
        return 4

    def draw(self, width: int, height: int) -> list[Line]:
        return inset(wrapped_lines(self.result(), width - 1))


class ChecksView(View):
    DEFAULT_CSS = """
    ChecksView {
        #terms { width: 48%; max-width: 64; }
        InfluencePane { height: 12; max-height: 45%; }
        DataPane { height: 20%; min-height: 3; }
    }
    """
    heading = "Checks"
    key = "3"
    hinted = ("c", "a", "enter", "x", "tab", "z", "f")

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.chart = ResidualsPane(state.results)
        self.terms = TermsPane(state.results)
        self.influence = InfluencePane(state.results)
        self.data = DataPane(state.results, classes="results")
        self.panes = [self.chart, self.terms, self.data]

    def compose(self) -> ComposeResult:
        with Horizontal():
            yield self.chart
            yield Vertical(self.terms, self.influence, id="terms", classes="right results")
        yield TestsPane(self.results, classes="results")
        yield self.data

    @classmethod
    def commands(cls) -> Sequence[Command[ChecksView]]:
        return [
            Command("c", "Next chart", cls.next_chart, hint="chart"),
            Command(
                "a", "Residuals against a column; error by level", cls.against, hint="by column"
            ),
        ]

    def size_panes(self, width: int, height: int) -> None:
        self.influence.display = width >= 110 and height >= 30

    def next_chart(self) -> None:
        """A category's errors are followed by its residuals, and those by the usual charts."""
        chart = self.chart
        if chart.shows_level_errors:
            chart.lists_errors = False
        elif chart.by_column:
            self.results.residuals_against = None
            chart.lists_errors = True
        else:
            chart.kind = after(chart.kind, tables.RESIDUAL_KINDS)

    def against(self) -> None:
        def show(name: str) -> None:
            self.results.residuals_against = name
            self.chart.lists_errors = True

        choose("Residuals against", list(self.results.built.table.dataset.columns), show)
