"""Commands that change the formula or the threshold."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial

from ....core.errors import FitbenchError
from ....core.formula.tree import quote_name
from ....core.models.fit import Fit
from ...state.app_state import AppState
from ...state.controller import Controller
from ...widgets.measures import COST_CHART
from ...widgets.pane import OnTerm
from ..dialogs.form import Entry, Form
from ..dialogs.menu import NARROW, Item, Menu, narrowed
from ..view import View


def edit_formula(state: AppState) -> None:
    spec = state.controller.workspace.spec
    state.draft.begin(spec.formula if spec else "")


def predict_column(view: View) -> None:
    controller = view.state.controller
    name = view.column
    column = controller.built.table.dataset.columns[name]
    if column.type in ("id", "text"):
        message = f"{name} is {column.type}, with too many values to predict."
        raise FitbenchError(message, "t changes its type.")
    formula = _formula_for(controller, name)

    def fit(positive: str | None = None) -> None:
        controller.accept_or_build(replace(controller.spec_for(formula), positive=positive))

    if column.type == "category" and len(column.levels) > 2:
        items = [Item(f"All {len(column.levels)} classes", fit, detail="multinomial")]
        items += [
            Item(level, partial(fit, level), detail="against the rest") for level in column.levels
        ]
        Menu(f"Predict which {name}?", partial(narrowed, items), prompt=NARROW).open()
    else:
        fit()


def _formula_for(controller: Controller, response: str) -> str:
    """The present terms, less those that are made from the new response."""
    formula = controller.formula()
    if formula and response in formula.response.names:
        raise FitbenchError(f"{response} is already the response.")
    spec = controller.workspace.spec
    if formula and not formula.has_dot and not (spec and spec.built_from):
        related = controller.built.table.dataset.recipe.relatives([response])
        if terms := [term.text for term in formula.terms if related.isdisjoint(term.names)]:
            return formula.spelled(terms, quote_name(response))
    return f"{quote_name(response)} ~ ."


def toggle_term(view: View) -> None:
    controller = view.state.controller
    name = view.column
    formula = controller.formula()
    if formula is None:
        raise FitbenchError("There is no response yet.", "Press y on the column to predict.")
    if name in formula.response.names:
        hint = "Press y on another column to predict that."
        raise FitbenchError(f"{name} is the response.", hint)
    if isinstance(view.active, OnTerm):  # an interaction cannot stay without its parts
        drop = [term for term in formula.terms if view.active.term.key <= term.key]
    else:
        drop = [term for term in formula.terms if name in term.names]
    changed = formula.changed(drop=drop) if drop else formula.changed([quote_name(name)])
    controller.accept(controller.spec_for(changed))


def _classifier(state: AppState) -> Fit:
    fit = state.results.fit
    if not fit.family.has_threshold:
        raise FitbenchError("Only a model of two classes has a threshold.")
    return fit


def lower_threshold(state: AppState) -> None:
    _move_threshold(state, -1)


def raise_threshold(state: AppState) -> None:
    _move_threshold(state, 1)


def _move_threshold(state: AppState, direction: int) -> None:
    """By 0.05 in the middle, and by 0.01 near either end, where a rare class needs it."""
    shown = _classifier(state).spec
    spec = state.controller.workspace.spec or shown  # the latest, so that a held key adds up
    nudged = spec.cutoff + direction * 1e-8
    percent = 5 if 0.2 < nudged < 0.8 else 1
    steps = (math.ceil if direction > 0 else math.floor)(100 * nudged / percent)
    threshold = min(max(steps * percent, 0), 100) / 100
    state.controller.accept(replace(spec, threshold=threshold))


def edit_cost(state: AppState) -> None:
    spec = _classifier(state).spec
    cost = Entry("Cost", f"{spec.miss_cost or 1:g}")

    def accept() -> None:
        state.controller.accept(replace(spec, threshold=None, miss_cost=cost.number("The cost")))
        state.results.fit_chart = COST_CHART
        state.show_view("Model")

    about = "How many false alarms is one miss worth? The threshold becomes 1 / (1 + that)."
    Form("Cost of a miss", [cost], accept, about=about).open()
