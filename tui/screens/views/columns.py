"""The Columns view: what each column holds, and the picker of variables."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from textual.app import ComposeResult
from textual.containers import Horizontal

from ....core.errors import FitbenchError
from ....core.results import columns as tables
from ....core.results.plot import Figure
from ....core.results.table import Table, TableColumn, Tone
from ....core.rows.describe import Description, Profile, correlations, describe
from ....core.rows.split import TEST
from ...render.lines import Line, flow
from ...state.app_state import AppState
from ...state.results import Results
from ...widgets.chart_pane import ChartPane, RowChartPane
from ...widgets.list_pane import TablePane
from ...widgets.pane import OnColumn, Pane, inset
from ..command import Command
from ..view import View

AT_ONCE_CELLS = 300_000
MANY_LEVELS = 8  # more are listed with the commonest first
CORRELATION_CELLS = 10  # for each column of that table


def description(results: Results) -> Description:
    table = results.table
    training = results.describes_training
    quick = table.dataset.rows * len(table.dataset.columns) < AT_ONCE_CELLS
    return results.tasks.need(
        "description", (table, training), lambda: describe(table, training), quick
    )


def profile_under_cursor(results: Results) -> Profile:
    profiles = description(results).columns
    return next(profile for profile in profiles if profile.column.name == results.cursor.column)


class ColumnsPane(TablePane, OnColumn):
    heading = "Columns"
    about = (
        "[y] is the response, and [x] is in the model. The response's figures leave out the "
        "sealed test rows. Until there is a response, every column's figures do."
    )
    correlating = False
    _across = 0  # the first column of the correlation table that is in view

    def labels(self) -> Sequence[str]:
        return list(self.results.built.table.dataset.columns)

    @property
    def cursor(self) -> int:
        return self.labels().index(self.results.cursor.column)

    def move(self, down: int, right: int) -> None:
        self.scroller.cursor = self.cursor
        self._across = max(self._across + 3 * right, 0)
        super().move(down, right)
        self.results.cursor.column = self.labels()[self.scroller.cursor]

    def title(self) -> str:
        found = description(self.results)
        table = self.results.table
        name = "Correlations" if self.correlating else self.heading
        rows = f"all {found.rows:,} rows"
        if found.training_only:
            rows = f"the {found.rows:,} training rows"
        elif table.sealed and (table.partition == TEST).any():
            has_response = self.results.built.fit is not None
            rows += (
                "; the response without its test rows" if has_response else ", less the test rows"
            )
        return f"{name}{self.position()}: {rows}"

    def draw(self, width: int, height: int) -> list[Line]:
        self.scroller.cursor = self.cursor
        return super().draw(width, height)

    def result(self) -> Table:
        if self.correlating:
            return self._correlations()
        found = description(self.results)
        fit = self.results.built.fit
        key = (found, fit and fit.estimated)
        return self.need(key, lambda: self._ticked(tables.profile_table(found.columns).columns))

    def _ticked(self, columns: Sequence[TableColumn]) -> Table:
        fit = self.results.built.fit
        marks: dict[str, tuple[str, Tone]] = {}
        if fit:
            marks |= dict.fromkeys(fit.design.formula.predictors, ("[x]", "good"))
            marks |= dict.fromkeys(fit.design.formula.response.names, ("[y]", "marked"))
        ticks = [marks.get(name, ("[ ]", "dim")) for name in self.labels()]
        texts = [text for text, _ in ticks]
        tones = [tone for _, tone in ticks]
        return Table([TableColumn("", "", texts, kind="text", tone=tones), *columns])

    def _correlations(self) -> Table:
        """The columns in view, with an arrow on each side that has more."""
        table = self.results.table
        training = self.results.describes_training
        labels = self.labels()

        def work() -> Table:
            names, matrix, _ = correlations(table, training)
            return tables.correlation_table(names, matrix, labels)

        names, *numbers = self.results.tasks.need("correlations", (table, training), work).columns
        count = max((self.width - 27) // CORRELATION_CELLS, 1)
        self._across = max(min(self._across, len(numbers) - count), 0)
        more = "→" if self._across + count < len(numbers) else ""
        return self._ticked(
            [
                replace(names, head="←" if self._across else ""),
                *numbers[self._across : self._across + count],
                TableColumn("", more, [""] * len(labels), kind="text"),
            ]
        )


class FiguresPane(Pane):
    DEFAULT_CSS = "FiguresPane { height: 1; }"
    titled = False

    def draw(self, width: int, height: int) -> list[Line]:
        items = tables.profile_items(profile_under_cursor(self.results))
        return inset([flow(([(item, "")] for item in items), width - 1)])


class DistributionPane(ChartPane):
    about = "The values of the column under the cursor. The arrows scroll a long list of levels."

    def title(self) -> str:
        return self.results.cursor.column

    def result(self) -> Table | Figure:
        profile = profile_under_cursor(self.results)
        width = self.width

        def make() -> Table | Figure:
            if profile.column.problem:
                raise FitbenchError(profile.column.problem, "Here, R and t set those.")
            if profile.levels:
                many = len(profile.levels) > MANY_LEVELS
                return tables.level_count_table(profile, many, max(width // 5, 4))
            return tables.histogram_plot(profile, min(max((width - 8) // 2, 4), 40))

        return self.need((profile, width), make)


class AgainstResponsePane(RowChartPane):
    heading = "Against the response"
    about = (
        "The response against the column under the cursor. The arrows walk the points from the "
        "right, or scroll the levels."
    )

    def result(self) -> Figure:
        results = self.results
        arguments = (results.fit, results.table, results.cursor.column, results.describes_training)
        key = (results.fit.estimated, *arguments[1:])
        return self.need(key, lambda: tables.response_against(*arguments), results.is_small)


class ColumnsView(View):
    DEFAULT_CSS = "ColumnsView ColumnsPane { max-height: 50%; }"
    heading = "Columns"
    key = "2"
    hinted = ("y", "B", " ", "c", "v", "t", "m", ".", "L", "f", "tab", "z")

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.columns = ColumnsPane(state.results)
        self.distribution = DistributionPane(state.results)
        self.against = AgainstResponsePane(state.results, classes="right")
        self.panes = [self.columns, self.against, self.distribution]

    def compose(self) -> ComposeResult:
        yield self.columns
        yield Horizontal(self.distribution, self.against)
        yield FiguresPane(self.results)

    @classmethod
    def commands(cls) -> Sequence[Command[ColumnsView]]:
        return [
            Command("v", "Describe all rows, or the training rows", cls.toggle_rows, hint="rows"),
            Command("c", "Show or hide the correlations", cls.toggle_table, hint="correlations"),
        ]

    def lacks_results(self) -> bool:
        return False

    def size_panes(self, width: int, height: int) -> None:
        self.set_size(self.columns, height=max(len(self.columns.labels()) + 2, 4))

    def toggle_rows(self) -> None:
        self.results.describes_training = not self.results.describes_training

    def toggle_table(self) -> None:
        self.columns.correlating = not self.columns.correlating
