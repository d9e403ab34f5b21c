"""Commands that keep the rows which holes and rare levels would cost."""

from __future__ import annotations

from ....core.design.remedies import pooling
from ....core.errors import FitbenchError
from ....core.formula.mending import filling, unfilled
from ....core.formula.tree import Node, is_call
from ....core.settings import Step
from ...state.app_state import AppState
from ...state.controller import Controller
from ..view import View


def toggle_fill(view: View) -> None:
    """With fill() in the formula; or, for a column that the terms do not use, in the recipe."""
    controller = view.state.controller
    name = view.column
    for step in controller.workspace.recipe:
        if step.fills_column and step.column == name:
            controller.remove_step(step)
            return
    formula = controller.formula()
    variables = _variables_of(controller, name)
    if formula is None or not variables:
        controller.add_step(Step("fill", name))
        return
    if name in controller.built.table.dataset.to_fill:
        raise FitbenchError("Every predictor's holes are being filled.", "Press . to stop that.")
    changes = {node.text: filling(node, [name]).text for node in variables}
    said = f"{name} is in fill(). m takes it out again."
    if all(old == new for old, new in changes.items()):
        changes = {node.text: unfilled(node, name) for node in variables}
        said = f"{name} is no longer filled."
    controller.accept(controller.spec_for(formula.replacing(changes)), said)


def toggle_all_fills(state: AppState) -> None:
    state.controller.toggle_step(Step("fill", "."))


def toggle_lump(view: View) -> None:
    controller = view.state.controller
    name = view.column
    fit = view.results.fit
    formula = fit.design.formula
    categories = [
        node for node in _variables_of(controller, name) if node.text in fit.design.levels
    ]
    if not categories:
        hint = "Space adds a column to the model, and t changes its type."
        raise FitbenchError(f"{name} is not a category in this model.", hint)
    if pooled := {node.text: node.children[0].text for node in categories if is_call(node, "lump")}:
        spec = controller.spec_for(formula.replacing(pooled))
        controller.accept(spec, f"The levels of {name} are no longer pooled.")
    elif found := pooling(formula, categories, fit.sample.level_counts):
        controller.apply_remedy(found[1])
    else:
        hint = "Drop it, or write (1 | column) in the formula."
        raise FitbenchError(f"No level of {name} is common enough to stay out of the pool.", hint)


def _variables_of(controller: Controller, name: str) -> list[Node]:
    formula = controller.formula()
    return [node for node in formula.variables if name in node.names] if formula else []
