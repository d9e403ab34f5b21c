"""The case that is typed in the Predict view. It is saved with the view's state."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...core.errors import FitbenchError
from ...core.models import cases
from ...core.models.fit import refit_on_all_rows
from ...core.models.model import Model
from ...core.models.residuals import model_of
from ...core.results.numbers import typed_text
from ...core.table import date_label, number_label
from .controller import Controller
from .results import Results


class Case:
    def __init__(self, controller: Controller, results: Results) -> None:
        self._controller = controller
        self._results = results
        self.all_rows = False  # it is predicted by the model refitted on all rows

    @property
    def typed(self) -> dict[str, str]:
        return dict(self._controller.view_state.case)

    def retype(self, values: Mapping[str, str]) -> None:
        view_state = self._controller.view_state
        self._controller.view_state = replace(view_state, case=tuple(values.items()))

    def copy_row(self, number: int) -> None:
        """Every input takes its value in that row of the data. Rows are numbered from 1."""
        table = self._results.table
        place = table.place_of(number)
        if table.index[place] + 1 != number:
            raise FitbenchError(f"Row {number:,} is not among the rows that are shown.")
        columns = [field.column for field in self.inputs()]
        row = table.row(place, [column.name for column in columns])
        self.retype({one.name: typed_text(row.values[one.name], 0, one) for one in columns})

    def model(self) -> Model:
        if not self.all_rows:
            return self._results.model()
        fit = self._results.fit
        found = self._results.tasks.need(
            "final", fit.estimated, lambda: model_of(refit_on_all_rows(fit), all_rows=True)
        )
        return replace(found, spec=fit.spec)

    def inputs(self) -> Sequence[cases.CaseInput]:
        model = self.model()
        table = self._results.built.table
        return self._results.tasks.need(
            "fields", model.estimates, lambda: cases.fields(model, table), self._results.is_small
        )

    def text(self, field: cases.CaseInput) -> str:
        return self.typed.get(field.column.name, field.typical)

    def values(self) -> dict[str, cases.CaseValue]:
        texts = {field.column.name: self.text(field) for field in self.inputs()}
        return cases.read_case(self.model(), texts)

    def enter(self, field: cases.CaseInput, text: str) -> None:
        """The start of a level is enough, if only one level starts so."""
        begun = [level for level in field.levels if level.casefold().startswith(text.casefold())]
        if text and len(begun) == 1 and field.column.storage == "label":
            text = begun[0]
        self.retype(self.typed | {field.column.name: text})

    def step(self, field: cases.CaseInput, steps: int) -> None:
        """To the next level, or by a round amount of about a tenth of a number's range."""
        name = field.column.name
        if field.levels:
            text = self.text(field)
            place = field.levels.index(text) if text in field.levels else -1
            self.retype(self.typed | {name: field.levels[(place + steps) % len(field.levels)]})
        elif field.span and isinstance(value := self.values()[name], float):
            tenth = field.span[1] / 10 - field.span[0] / 10
            step = 10.0 ** math.floor(math.log10(tenth or 1))
            if all(number % 1 == 0 for number in (*field.span, value)):
                step = max(step, 1)
            write = date_label if field.column.storage == "date" else number_label
            self.retype(self.typed | {name: write(value + steps * step)})
