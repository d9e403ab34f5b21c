"""Build a model, or list the steps that built the present one."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import ClassVar

from textual.binding import Binding, BindingType

from ....core.errors import FitbenchError
from ....core.formula.tree import quote_name
from ....core.results.building import build_step_table
from ....core.results.penalised_terms import penalised_term_table
from ....core.settings import Spec
from ...render.lines import Line, wrap
from ...render.tables import wrapped_lines
from ...state.app_state import AppState
from ...widgets.field import KeyHints
from ...widgets.pane import OnColumn
from ..dialogs.dialog import Page
from ..view import View


def build_model(view: View) -> None:
    """With no model yet, it predicts the column under the cursor."""
    state = view.state
    spec = state.controller.workspace.spec
    fit = state.controller.built.fit
    if fit and fit.spec.as_built:
        _show_steps(state)
        return
    if spec is None:
        if not isinstance(view.active, OnColumn):
            raise FitbenchError("There is no response yet.", "Press y on the column to predict.")
        spec = Spec(f"{quote_name(view.column)} ~ .")
    state.controller.build_model(spec, then=partial(state.show_view, "Compare"))


class StepsPage(Page):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("B", "build_again")]

    def __init__(
        self, title: str, body: Callable[[int], list[Line]], again: Callable[[], None]
    ) -> None:
        super().__init__(title, body)
        self._again = again

    def key_hints(self) -> KeyHints:
        return [("B", "build again"), *super().key_hints()]

    def action_build_again(self) -> None:
        self.close(self._again)


def _show_steps(state: AppState) -> None:
    fit = state.results.fit
    tables = [table for table in (build_step_table(fit), penalised_term_table(fit)) if len(table)]

    def body(width: int) -> list[Line]:
        lines: list[Line] = []
        for table in tables:
            lines += [
                *wrapped_lines(table, width, header=True),
                *wrap(" ".join(table.footnotes), width, "dim"),
                [],
            ]
        return lines[:-1]

    again = partial(state.controller.build_model, fit.spec)
    StepsPage(f"Built from {fit.spec.built_from}", body, again).open()
