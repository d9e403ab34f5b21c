"""The Predict view: a form of the model's inputs, and a prediction that follows each keystroke."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ...core.errors import FitbenchError
from ...core.models import cases
from ...core.models.fit import refit_on_all_rows
from ...core.models.model import Model
from ...core.models.residuals import model_of
from ...core.table import date_label, number_label
from ..app.writing import score_file
from ..render import plots
from ..render.charts import Axis, Plot, Series
from ..render.grid import Col, grid
from ..render.lines import Line, Span, cells, clip_middle, fit_line, overlay, wrap
from ..render.models import prediction_phrases
from ..render.numbers import datum
from ..widgets.chart import ChartPane, Picture
from ..widgets.dialog import Dialog, Page
from ..widgets.field import Field
from ..widgets.form import ENTRY_STEPS
from ..widgets.pane import ListPane, Pane, View, beside, inset

if TYPE_CHECKING:
    from ..app.workbench import Workbench

VALUE_WIDTH = 10


class CasePane(ListPane):
    name = "Your case"
    about = "The model's inputs, which start at the training medians. The interval is where 95% of such cases fall."

    def __init__(self, app: Workbench) -> None:
        super().__init__(app)
        self.all_rows = False

    @property
    def typed(self) -> dict[str, str]:
        return dict(self.app.state.view_state.case)

    @typed.setter
    def typed(self, values: dict[str, str]) -> None:
        self.app.state.view_state = replace(self.app.state.view_state, case=tuple(values.items()))

    def model(self) -> Model:
        fit = self.app.results.fit
        if not self.all_rows:
            return self.app.results.model()
        found = self.app.tasks.need(
            "final", fit.estimated, lambda: model_of(refit_on_all_rows(fit), all_rows=True)
        )
        return replace(found, spec=fit.spec)

    def fields(self) -> Sequence[cases.Field]:
        model, table = self.model(), self.app.state.built.table
        return self.app.tasks.need(
            "fields", model.estimates, lambda: cases.fields(model, table), len(table) < 50_000
        )

    def labels(self) -> Sequence[str]:
        return [field.column.name for field in self.fields()]

    @property
    def field(self) -> cases.Field:
        return self.fields()[self.cursor]

    def text(self, field: cases.Field) -> str:
        return self.typed.get(field.column.name, field.typical)

    def case(self) -> dict[str, cases.Cell]:
        return cases.read_case(
            self.model(), {field.column.name: self.text(field) for field in self.fields()}
        )

    def move(self, down: int, right: int) -> None:
        super().move(down, right)
        if not right:
            return
        field = self.field
        if field.levels:
            place = field.levels.index(self.text(field)) if self.text(field) in field.levels else -1
            self.typed |= {field.column.name: field.levels[(place + right) % len(field.levels)]}
        elif field.span and isinstance(value := self.case()[field.column.name], float):
            step = 10 ** np.floor(np.log10((field.span[1] - field.span[0]) / 10 or 1))
            step = max(step, 1) if all(number % 1 == 0 for number in (*field.span, value)) else step
            write = date_label if field.column.storage == "date" else number_label
            self.typed |= {field.column.name: write(value + right * step)}

    def draw(self, width: int, height: int) -> list[Line]:
        fields = self.fields()
        if not fields:
            raise FitbenchError("This model has no inputs.")
        values: list[Span] = [
            (f"{self.text(f):{VALUE_WIDTH}}", "bold" if f.column.name in self.typed else "")
            for f in fields
        ]
        allowed: list[Span] = [
            (
                ", ".join(f.levels[:20])
                or " to ".join(datum(end, f.column, 4) for end in f.span or ()),
                "dim",
            )
            for f in fields
        ]
        names = Col(
            "input", [clip_middle(label, width * 3 // 10) for label in self.labels()], left=True
        )
        table = grid(
            [
                names,
                Col("value", values, True, 0, VALUE_WIDTH, True),
                Col("in training", allowed, True, 0, 8, True),
            ],
            width - 1,
        )
        lines = self.listed(table, height)
        if isinstance(editor := self.app.dialog, CaseEditor):
            row = self.cursor - self.scroller.top + 1
            room = max(VALUE_WIDTH, min(cells(editor.field.text) + 1, width // 2))
            line = overlay(
                [(">", "marked"), *table[self.cursor + 1]],
                names.width + 3,
                fit_line(editor.field.lines(room)[0], room),
            )
            lines[row] = line
        return lines


class CaseEditor(Dialog):
    def __init__(self, app: Workbench, pane: CasePane) -> None:
        super().__init__(app)
        self.pane, self.before = pane, dict(pane.typed)
        self.field = Field(pane.text(pane.field), replacing=True)
        self.keys = [
            ("Enter", "done"),
            ("Tab ↑↓", "next input"),
            ("←→", "level"),
            ("Esc", "cancel"),
        ]

    def press(self, key: str) -> None:
        pane = self.pane
        if key in ("enter", "escape"):
            pane.typed = self.before if key == "escape" else pane.typed
            self.close()
        elif key in ENTRY_STEPS or (key in ("left", "right") and pane.field.levels):
            pane.move(ENTRY_STEPS.get(key, 0), {"left": -1, "right": 1}.get(key, 0))
            self.field = Field(pane.text(pane.field), replacing=True)
        elif self.field.press(key):
            self.paste("")

    def paste(self, text: str) -> None:
        if text:
            self.field.insert(text)
        field, typed = self.pane.field, self.field.text.strip()
        begun = [
            level
            for level in field.levels
            if typed and level.casefold().startswith(typed.casefold())
        ]
        whole = begun[0] if len(begun) == 1 and field.column.storage == "label" else typed
        self.pane.typed |= {field.column.name: whole}


class AnswerPane(Pane):
    def __init__(self, app: Workbench, case: CasePane) -> None:
        super().__init__(app)
        self.case = case

    def title(self) -> str:
        return (
            "Prediction, from the model refitted on all rows"
            if self.case.all_rows
            else "Prediction"
        )

    def draw(self, width: int, height: int) -> list[Line]:
        model = self.case.model()
        scores = cases.predict_cases(model, [self.case.case()])
        if np.isnan(scores.predicted[0]):
            raise FitbenchError(f"No prediction: {scores.notes[0]}.")
        value, interval = prediction_phrases(model, scores)
        doubts = wrap(f"Take care: {scores.notes[0]}.", width - 1, "warn") if scores.notes else []
        return inset([[(value, "marked")], [(interval, "")], *doubts])


class ProfilePane(ChartPane):
    def __init__(self, app: Workbench, case: CasePane) -> None:
        super().__init__(app)
        self.case = case

    def title(self) -> str:
        return f"Along {self.case.field.column.name}"

    def quick(self) -> bool:
        return True

    def mark(self) -> tuple[float, float]:
        field, case = self.case.field, self.case.case()
        value, text = case[field.column.name], self.case.text(field)
        x = (
            field.levels.index(text)
            if text in field.levels
            else value
            if isinstance(value, float) and field.span
            else np.nan
        )
        return x, float(cases.predict_cases(self.case.model(), [case]).predicted[0])

    def picture(self) -> tuple[Hashable, Callable[[], Picture]]:
        model, case, field = self.case.model(), self.case.case(), self.case.field

        def make() -> Picture:
            stops, found = cases.along(model, case, field)
            y = Axis("probability" if model.family.has_threshold else model.design.target.label)
            if field.levels:
                shown = slice(plots.MOST_LEVELS)
                series = plots.intervals(
                    found.low[shown], found.predicted[shown], found.high[shown]
                )
                return Plot(
                    series, plots.level_axis(field.column.name, list(field.levels[shown])), y
                ), None
            x, axis = plots.along(np.array(stops, dtype=float), field.column)
            band = [
                Series(x, found.low, "dashes", "dim", "95% interval"),
                Series(x, found.high, "dashes", "dim"),
            ]
            return Plot([*band, Series(x, found.predicted, "line")], axis, y), None

        return (model.estimates, tuple(case.values()), field), make


class PredictView(View):
    hinted = "enter S A x f z"

    def __init__(self, app: Workbench) -> None:
        super().__init__(app)
        self.case = CasePane(app)
        self.answer, self.chart = AnswerPane(app, self.case), ProfilePane(app, self.case)
        self.panes = [self.case, self.chart]

    def edit(self) -> None:
        self.give_focus(self.case)
        CaseEditor(self.app, self.case).open()

    def reset(self) -> None:
        self.case.typed = {}

    def toggle_all_rows(self) -> None:
        fit = self.app.results.fit

        def toggle() -> None:
            self.case.all_rows = not self.case.all_rows

        if self.case.all_rows or fit.test_open or not fit.rows["test"]:
            return toggle()
        words = "This learns from the sealed test rows too, so do it once the model is final."
        return Page(self.app, "Refit on all rows?", lambda width: wrap(words, width), toggle).open()

    def score_file(self) -> None:
        score_file(self.app, self.case.model())

    def lay_out(self, width: int, height: int) -> list[Line]:
        if self.app.state.fit is None:
            return self.case.frame(width, height)
        left = min(width * 3 // 5, 72)
        return [
            *self.answer.frame(width, 4),
            *beside(
                self.case.frame(left, height - 4), self.chart.frame(width - left - 1, height - 4)
            ),
        ]
