"""A formula's text checked against a dataset's columns, before any row is read."""

from __future__ import annotations

from ..errors import FitbenchError, unknown_column
from ..formula.evaluate import check
from ..formula.parser import marking
from ..formula.terms import Formula, expand
from ..formula.tree import Name, Node, is_call
from ..formula.values import as_numbers
from ..notes import Note, listed
from ..rows.dataset import Dataset
from ..settings import Spec
from ..table import Column, find_column


def left_out(dataset: Dataset, spec: Spec, response: Node) -> dict[str, str]:
    """The columns that `.` does not stand for, each with the reason; the response has none."""
    reasons = {
        column.name: reason for column in dataset.columns.values() if (reason := _unfit(column))
    }
    if spec.weights:
        reasons[spec.weights] = "the weights"
    if spec.cluster:
        reasons[spec.cluster] = "the clusters"
    if dataset.split.method in ("grouped", "column") and dataset.split.column:
        reasons[dataset.split.column] = "it decides the split"
    # A column that the response is made from, or that is made from it, would give it away.
    reasons |= dict.fromkeys(dataset.recipe.relatives(response.names), "tied to the response")
    return reasons | dict.fromkeys(response.names, "")


def _unfit(column: Column) -> str:
    if column.problem:
        return "unclear values"
    if column.empty:
        return "empty"
    return {"id": "an id", "text": "text"}.get(column.type, "")


def resolve(dataset: Dataset, spec: Spec) -> tuple[Formula, tuple[Note, ...]]:
    def dot(response: Node) -> list[str]:
        unusable = left_out(dataset, spec, response)
        return [name for name in dataset.columns if name not in unusable]

    formula = expand(spec.formula, dot, dataset.columns, dataset.to_fill)
    with marking(spec.formula):
        _check_response(formula.response, dataset)
        _check_right_side(formula, dataset)
    if spec.weights:
        weights = Name((0, 0), find_column(dataset.columns.values(), spec.weights).name)
        as_numbers(check(weights, dataset.columns), weights)
    if spec.cluster:
        find_column(dataset.columns.values(), spec.cluster)
        check(Name((0, 0), spec.cluster), dataset.columns)
    return formula, _left_out_notes(dataset, spec, formula)


def _check_response(response: Node, dataset: Dataset) -> None:
    kind = check(response, dataset.columns)
    several = getattr(kind, "ndim", 1) == 2 and not is_call(response, "cbind")
    if several or not response.names:
        message = f"{response.text} cannot be a response."
        raise FitbenchError(message, "Name one column to predict.", response.span)
    for applied in dataset.recipe.only("fill").steps:
        if applied.step.column in dataset.recipe.ancestry(response.names):
            message = (
                f"The missing values of {applied.step.column} were filled in,"
                " so its errors would be made up."
            )
            raise FitbenchError(message, "Remove that fill to predict it.", response.span)


def _check_right_side(formula: Formula, dataset: Dataset) -> None:
    for variable in formula.mentioned:
        if isinstance(variable, Name) and variable.name not in dataset.columns:
            raise unknown_column(variable.name, dataset.columns, variable.span)
    used = {variable.text for variable in (*formula.variables, *formula.absorbed)}
    for variable in formula.mentioned:
        if variable.text in used or not isinstance(variable, Name):
            check(variable, dataset.columns)
        if not variable.names:
            raise FitbenchError(f"{variable.text} uses no column.", "Remove it.", variable.span)
    for offset in formula.offsets:
        as_numbers(check(offset, dataset.columns), offset)


def _left_out_notes(dataset: Dataset, spec: Spec, formula: Formula) -> tuple[Note, ...]:
    if not formula.has_dot:
        return ()
    named = {name for variable in formula.mentioned for name in variable.names}
    reasons = left_out(dataset, spec, formula.response)
    words = [f"{name} ({why})" for name, why in reasons.items() if why and name not in named]
    if not words:
        return ()
    return (
        Note("left-out", f"The . leaves out {listed(words, 8)}. Name a column to use it.", 0.05),
    )
