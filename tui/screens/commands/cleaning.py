"""Commands that add to the recipe, or change a column's type."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import get_args

from ....core.errors import FitbenchError
from ....core.reading import parse_cell
from ....core.results.numbers import typed_text
from ....core.rows.split import TEST
from ....core.settings import ColumnType, Step
from ...state.app_state import AppState
from ..dialogs.form import Entry, Form
from ..dialogs.menu import Item, Menu, choose
from ..view import View

NO_STEPS = (
    "No steps yet. In the data, e corrects a cell and x excludes a row; F filters, d adds a "
    "column, and m fills missing values."
)


def _refuse_derived(state: AppState, name: str) -> None:
    if name in state.controller.built.table.dataset.recipe.derived:
        hint = "Change those, or its step in the recipe (r)."
        raise FitbenchError(f"{name} is derived from other columns.", hint)


def edit_cell(view: View) -> None:
    controller = view.state.controller
    name = view.column
    table = controller.table
    place = view.results.cursor.place
    _refuse_derived(view.state, name)
    if name in table.sealed and table.partition[place] == TEST:
        raise FitbenchError("That cell is sealed.", "With a model, T opens the test set.")
    column = table.dataset.columns[name]
    row = int(table.index[place]) + 1
    present = typed_text(table.row(place, [name]).values[name], 0, column)
    cell = Entry(name, present, hint="Empty is missing. The file itself is never changed.")

    def accept() -> None:
        parse_cell(cell.value, column)
        if cell.value != present:
            controller.add_step(Step("edit", name, cell.value, row), form.refuse)

    form = Form(f"Correct row {row:,}", [cell], accept, mend=controller.mend)
    form.open()


def toggle_exclusion(state: AppState) -> None:
    row = int(state.controller.built.table.index[state.results.cursor.place]) + 1
    state.controller.toggle_step(Step("exclude", row=row))


def add_filter(state: AppState) -> None:
    hint = 'Such as Age < 50 & FuelType != "CNG". No row changes its partition.'
    condition = Entry("Keep where", hint=hint)

    def accept() -> None:
        state.controller.add_step(Step("where", value=condition.value), form.refuse)

    form = Form("Filter the rows", [condition], accept, mend=state.controller.mend)
    form.open()


def derive(state: AppState) -> None:
    name = Entry("Name", hint="Tab goes on to the expression.")
    expression = Entry("Expression", hint="Such as KM / Age, or log(Weight).")

    def accept() -> None:
        state.controller.add_step(Step("derive", name.value, expression.value), form.refuse)

    form = Form("Add a column", [name, expression], accept, mend=state.controller.mend)
    form.open()


def choose_baseline(view: View) -> None:
    controller = view.state.controller
    column = controller.built.table.dataset.columns[view.column]
    if column.storage != "label" or not column.levels:
        raise FitbenchError(f"{column.name} is not a category.", "t changes its type.")

    def chosen(level: str) -> None:
        controller.add_step(Step("baseline", column.name, level))

    choose(f"Baseline of {column.name}", column.levels, chosen)


def choose_type(view: View) -> None:
    controller = view.state.controller
    name = view.column
    _refuse_derived(view.state, name)
    kinds: dict[str, ColumnType | None] = {kind: kind for kind in get_args(ColumnType)}
    kinds["as the file suggests"] = None

    def chosen(choice: str) -> None:
        reading = controller.workspace.reading
        types = [pair for pair in reading.types if pair[0] != name]
        if kind := kinds[choice]:
            types.append((name, kind))
        changed = replace(controller.workspace, reading=replace(reading, types=tuple(types)))
        controller.change(changed, f"{name} is read as {choice.removeprefix('as ')}.")

    present = controller.built.table.dataset.columns[name].type
    choose(f"Type of {name}, now {present}", list(kinds), chosen)


def show_recipe(state: AppState) -> None:
    def item(step: Step) -> Item:
        go_there = partial(state.go_to, step.row or None, step.column or None)
        return Item(str(step), go_there, remove=partial(state.controller.remove_step, step))

    def items(typed: str) -> list[Item]:
        return [item(step) for step in state.controller.workspace.recipe]

    Menu("Recipe", items, empty=NO_STEPS, keys=[("Enter", "go to it"), ("x", "remove")]).open()
