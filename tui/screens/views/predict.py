"""The Predict view: the model's inputs, and a prediction that follows each keystroke."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.widget import Widget
from textual.widgets import Input

from ....core.errors import FitbenchError
from ....core.models import cases
from ....core.models.forecast import USUAL_PERIODS, time_column
from ....core.results.numbers import datum
from ....core.results.plot import Figure
from ....core.results.prediction import (
    mean_phrase,
    prediction_phrases,
    profile_figure,
    profile_mark,
)
from ....core.results.table import Table, TableColumn, Tone
from ...render.lines import Line, cells, wrap
from ...render.tables import TableLayout
from ...state.app_state import AppState
from ...state.case import Case
from ...state.results import Results
from ...state.tasks import Pending
from ...widgets.chart_pane import ChartPane
from ...widgets.field import Field
from ...widgets.list_pane import TablePane
from ...widgets.messages import Intent
from ...widgets.pane import Pane, inset
from ..command import Command
from ..commands.writing import score_file
from ..dialogs.dialog import Question
from ..dialogs.form import Entry, Form
from ..view import View
from .forecast_panes import ForecastChartPane, ForecastPane

VALUE_CELLS = 10


class CasePane(TablePane):
    heading = "Your case"
    about = "The model's inputs, which start at the training medians. ← and → change one."

    def __init__(self, results: Results, case: Case) -> None:
        super().__init__(results)
        self.case = case

    @property
    def field(self) -> cases.CaseInput:
        return self.case.inputs()[self.cursor]

    def labels(self) -> Sequence[str]:
        return [field.column.name for field in self.case.inputs()]

    def title(self) -> str:
        return self.heading + self.position()

    def move(self, down: int, right: int) -> None:
        super().move(down, right)
        if right:
            self.case.step(self.field, right)

    def result(self) -> Table:
        fields = self.case.inputs()
        if not fields:
            raise FitbenchError("This model has no inputs.")
        typed = self.case.typed
        values = [self.case.text(field).ljust(VALUE_CELLS) for field in fields]
        tones: list[Tone] = ["bold" if name in typed else "" for name in self.labels()]
        seen = [_training_values(field) for field in fields]
        return Table(
            [
                TableColumn("input", "input", self.labels(), kind="name", least=18),
                TableColumn("value", "value", values, kind="name", least=16, tone=tones),
                TableColumn(
                    "seen", "in training", seen, kind="text", least=24, tone="dim", spare=1
                ),
            ]
        )

    def value_cells(self) -> tuple[int, int, int]:
        """Where the value under the cursor is drawn: its first cell, its line and its width."""
        layout = TableLayout(self.result(), self.width - 2)
        shown = self.window(len(self.labels()), self.size.height - 1)
        return 1 + layout.widths[0] + layout.gap, 2 + self.cursor - shown.start, layout.widths[1]


def _training_values(field: cases.CaseInput) -> str:
    ends = (datum(end, field.column, 4) for end in field.span or ())
    return ", ".join(field.levels[:20]) or " to ".join(ends)


class CaseField(Field):
    """It lies over the value under the cursor while that is being typed."""

    DEFAULT_CSS = "CaseField { display: none; position: absolute; layer: above; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "cancel"),
        Binding("tab,down", "move(1)"),
        Binding("shift+tab,up", "move(-1)"),
        Binding("left", "sideways(-1)"),
        Binding("right", "sideways(1)"),
    ]
    key_hints = (("Enter", "done"), ("Tab ↑↓", "next input"), ("←→", "level"), ("Esc", "cancel"))

    def __init__(self, pane: CasePane) -> None:
        super().__init__(replacing=True)
        self._pane = pane
        self._before: dict[str, str] = {}

    def begin(self) -> None:
        self._before = self._pane.case.typed
        self._move(0, 0)
        self.display = True

    def _move(self, down: int, right: int) -> None:
        self._pane.move(down, right)
        self.load(self._pane.case.text(self._pane.field))
        self.select_all()

    def follow_cursor(self) -> None:
        x, y, width = self._pane.value_cells()
        self.styles.offset = (x, y)
        self.styles.width = max(min(max(width, cells(self.value) + 1), self._pane.width - x), 1)

    def on_input_changed(self, event: Input.Changed) -> None:
        if self.display:
            text = event.value.strip()
            self.post_message(Intent(lambda: self._pane.case.enter(self._pane.field, text)))

    def on_input_submitted(self) -> None:
        self.display = False
        self.post_message(Intent())

    def action_cancel(self) -> None:
        self.display = False
        self.post_message(Intent(partial(self._pane.case.retype, self._before)))

    def action_move(self, down: int) -> None:
        self.post_message(Intent(partial(self._move, down, 0)))

    def action_sideways(self, right: int) -> None:
        def move() -> None:
            if self._pane.field.levels:
                self._move(0, right)
            elif right > 0:
                self.action_cursor_right()
            else:
                self.action_cursor_left()

        self.post_message(Intent(move))


class AnswerPane(Pane):
    DEFAULT_CSS = "AnswerPane { height: 5; }"
    heading = "Prediction"

    def __init__(self, results: Results, case: Case) -> None:
        super().__init__(results, classes="results")
        self._case = case

    def title(self) -> str:
        refitted = ", from the model refitted on all rows"
        return self.heading + (refitted if self._case.all_rows else "")

    def draw(self, width: int, height: int) -> list[Line]:
        model = self._case.model()
        scores = cases.predict_cases(model, [self._case.values()])
        if math.isnan(scores.predicted[0]):
            raise FitbenchError(f"No prediction: {scores.notes[0]}.")
        value, interval = prediction_phrases(model, scores)
        phrases = filter(None, [interval, mean_phrase(model, scores)])
        intervals = [line for words in phrases for line in wrap(words, width - 1)]
        doubts = wrap(f"Take care: {scores.notes[0]}.", width - 1, "warn") if scores.notes else []
        return inset([*wrap(value, width - 1, "marked"), *intervals, *doubts])


class ProfilePane(ChartPane):
    about = "The prediction as one input changes. The arrows scroll a long list of levels."

    def __init__(self, inputs: CasePane) -> None:
        super().__init__(inputs.results, classes="right results")
        self._inputs = inputs

    def result(self) -> Figure:
        model = self._inputs.case.model()
        values = self._inputs.case.values()
        field = self._inputs.field
        key = (model.estimates, tuple(values.values()), field)
        return self.need(key, lambda: profile_figure(model, values, field))

    def mark(self) -> tuple[float, float]:
        case = self._inputs.case
        return profile_mark(case.model(), case.values(), self._inputs.field)


class PredictView(View):
    DEFAULT_CSS = """
    PredictView {
        #inputs { width: 58%; max-width: 84; }
        ForecastPane { width: 50%; max-width: 56; }
        #forecast, &.-forecast #case { display: none; }
        &.-forecast #forecast { display: block; }
    }
    """
    heading = "Predict"
    key = "6"
    hinted = ("enter", "=", "S", "A", "x", "f", "tab", "z")

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.case = Case(state.controller, state.results)
        self.inputs = CasePane(state.results, self.case)
        self.field = CaseField(self.inputs)
        self.chart = ProfilePane(self.inputs)
        self.forecast = ForecastPane(state.results, classes="main")
        self.forecast_chart = ForecastChartPane(state.results, self.forecast)
        self.panes = [self.inputs, self.chart]

    def compose(self) -> ComposeResult:
        with Vertical(id="case"):
            yield AnswerPane(self.results, self.case)
            with Horizontal():
                yield Vertical(self.inputs, self.field, id="inputs", classes="main")
                yield self.chart
        yield Horizontal(self.forecast, self.forecast_chart, id="forecast")

    @classmethod
    def commands(cls) -> Sequence[Command[PredictView]]:
        return [
            Command(["enter", "e"], "Type this input", cls.edit, hint="type", waits=True),
            Command("=", "Copy the inputs from a row", cls.copy_row, hint="from a row", waits=True),
            Command(
                "S",
                "Score a new file",
                lambda view: score_file(view.state, view.case.model()),
                hint="score a file",
                waits=True,
            ),
            Command(
                "N",
                "Forecast the next periods, or go back to one case",
                cls.toggle_forecast,
                hint="forecast",
                waits=True,
            ),
            Command("A", "Use the model refitted on all rows, or stop", cls.refit, hint="all rows"),
            Command(
                "x",
                "Set the inputs back to the medians",
                lambda view: view.case.retype({}),
                hint="reset",
            ),
        ]

    @property
    def focus_target(self) -> Widget:
        return self.field if self.field.is_mounted and self.field.display else self.active

    def fit_to(self, width: int, height: int) -> None:
        super().fit_to(width, height)
        if self.focus_target is self.field:
            with suppress(Pending, FitbenchError):
                self.field.follow_cursor()

    def hint_keys(self) -> list[str]:
        if self.forecast.periods:
            return ["W", "C", "P", "N", "f", "tab", "z"]
        with suppress(Pending, FitbenchError):
            if any(column.storage == "date" for column in self.results.model().inputs):
                return ["N", *self.hinted]
        return list(self.hinted)

    def toggle_forecast(self) -> None:
        if self.forecast.periods:
            self._show_forecast(0)
            return
        fit = self.results.fit
        time = time_column(fit)
        periods = Entry("Periods", str(USUAL_PERIODS), hint=f"After the last {time.name}.")
        about = "The model is refitted on all rows."
        if fit.rows["test"] and not fit.test_open:
            about = "This learns from the sealed test rows too, so do it once the model is final."

        def accept() -> None:
            self.forecast.agreed = fit.dataset.split
            self._show_forecast(periods.whole_number("The number of periods", 1))

        Form("Forecast", [periods], accept, about=about).open()

    def _show_forecast(self, periods: int) -> None:
        """With none, the case comes back."""
        self.forecast.periods = periods
        self.set_class(bool(periods), "-forecast")
        self.panes = [self.forecast, self.forecast_chart] if periods else [self.inputs, self.chart]
        self.activate(self.panes[0])

    def edit(self) -> None:
        self._show_forecast(0)
        self.activate(self.inputs)
        self.field.begin()

    def copy_row(self) -> None:
        self.case.inputs()  # it waits for them, or says why there are none
        present = self.results.table.index[self.results.cursor.place] + 1
        row = Entry("Row", str(present), hint="Start from a row like your case, then change it.")

        def accept() -> None:
            self.case.copy_row(row.whole_number("The row", 1))
            self._show_forecast(0)

        Form("Copy the inputs from a row", [row], accept).open()

    def refit(self) -> None:
        fit = self.results.fit

        def toggle() -> None:
            self.case.all_rows = not self.case.all_rows

        if self.case.all_rows or fit.test_open or not fit.rows["test"]:
            toggle()
        else:
            words = "This learns from the sealed test rows too, so do it once the model is final."
            Question("Refit on all rows?", words, toggle).open()
