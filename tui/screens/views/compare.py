"""The Compare view: every accepted model on the same rows, and how far chance explains the gaps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from textual.app import ComposeResult
from textual.containers import Horizontal

from ....core.errors import FitbenchError
from ....core.notes import Note
from ...state.app_state import AppState
from ...state.cursor import after
from ..command import Command
from ..dialogs.form import Entry, Form
from ..dialogs.menu import choose
from ..view import View
from .compare_panes import CHARTS, SORTS, ErrorChartPane, ModelsPane, VerdictPane


class CompareView(View):
    DEFAULT_CSS = "CompareView ModelsPane { max-height: 50%; }"
    heading = "Compare"
    key = "5"
    hinted = ("enter", "s", "c", "a", "e", "x", "tab", "z")

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.models = ModelsPane(state.results, classes="main")
        self.chart = ErrorChartPane(self.models)
        self.panes = [self.models, self.chart]

    def compose(self) -> ComposeResult:
        yield self.models
        yield Horizontal(VerdictPane(self.models), self.chart, classes="results")

    @classmethod
    def commands(cls) -> Sequence[Command[CompareView]]:
        return [
            Command(["enter"], "Go back to this model", cls.go_back, hint="go back", waits=True),
            Command("s", "Sort the models", cls.sort, hint="sort"),
            Command("e", "Name this model", cls.rename, hint="name", waits=True),
            Command(
                "c", "Next chart: intervals, folds, seeds, degree", cls.next_chart, hint="chart"
            ),
            Command(
                "a",
                "Error against a column's polynomial degree",
                cls.choose_column,
                hint="degree",
                waits=True,
            ),
            Command("x", "Remove this model from the list", cls.forget, waits=True),
        ]

    def notes(self) -> Sequence[Note]:
        return self.models.comparison().notes

    def size_panes(self, width: int, height: int) -> None:
        self.set_size(self.models, height=len(self.results.built.workspace.models) + 3)

    def next_chart(self) -> None:
        self.chart.kind = after(self.chart.kind, list(CHARTS))

    def choose_column(self) -> None:
        def show(name: str) -> None:
            self.chart.kind = "degree"
            self.chart.column = name

        choose("Raise the degree of", self.chart.numbers(), show)

    def sort(self) -> None:
        self.models.sorting = after(self.models.sorting, list(SORTS))
        self.models.scroller.cursor = 0

    def _position(self) -> int:
        position = self.models.entry.position
        if position is None:
            raise FitbenchError("That is the baseline, not one of your models.")
        return position

    def go_back(self) -> None:
        controller = self.state.controller
        position = self._position()
        spec = controller.workspace.models[position].spec
        controller.accept(spec, f"Back at model {position + 1}.")

    def rename(self) -> None:
        controller = self.state.controller
        position = self._position()
        name = Entry("Name", controller.workspace.models[position].name)

        def accept() -> None:
            models = list(controller.workspace.models)
            models[position] = replace(models[position], name=name.value)
            controller.change(replace(controller.workspace, models=tuple(models)))

        Form(f"Name model {position + 1}", [name], accept).open()

    def forget(self) -> None:
        position = self._position()
        workspace = self.state.controller.workspace
        if position == self.models.present:
            raise FitbenchError("That is the present model.", "Go back to another first.")
        others = workspace.models[:position] + workspace.models[position + 1 :]
        self.state.controller.change(replace(workspace, models=others), "Removed. u undoes.")
