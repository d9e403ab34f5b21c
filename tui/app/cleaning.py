"""Commands that add to the recipe, or change how the file is read."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, get_args

from ...core.errors import FitbenchError
from ...core.reading import parse_cell
from ...core.rows.split import TEST
from ...core.settings import ColumnType, Reading, Step
from ..render.numbers import typed_text
from ..widgets.form import Entry, Form
from ..widgets.menu import Item, Menu, choose
from ..widgets.pane import OnColumn, OnRow
from .reading_form import reading_form

if TYPE_CHECKING:
    from .workbench import Workbench


def _own_column(app: Workbench, name: str) -> None:
    if name in app.state.built.table.dataset.recipe.derived:
        raise FitbenchError(
            f"{name} is derived from other columns.", "Change those, or its step in the recipe (r)."
        )


def edit_cell(pane: OnColumn) -> None:
    app, name = pane.app, pane.column
    table, place = app.state.table, app.place
    _own_column(app, name)
    if name in table.sealed and table.partition[place] == TEST:
        raise FitbenchError("That cell is sealed.", "T opens the test set.")
    column, row = table.dataset.columns[name], int(table.index[place]) + 1
    present = typed_text(table.row(place, [name]).values[name], 0, column)

    def accept(text: str) -> None:
        parse_cell(text, column)
        if text != present:
            app.state.add_step(Step("edit", name, text, row), form.refuse)

    form = Form(
        app,
        f"Correct row {row:,}",
        [Entry(name, present, "Empty is missing. The file itself is never changed.")],
        accept,
    )
    form.open()


def toggle_exclusion(pane: OnRow) -> None:
    state = pane.app.state
    step = Step("exclude", row=int(state.built.table.index[pane.app.place]) + 1)
    state.remove_step(step) if step in state.workspace.recipe else state.add_step(step)


def add_filter(app: Workbench) -> None:
    entry = Entry(
        "Keep where", hint='Such as Age < 50 & FuelType != "CNG". No row changes its partition.'
    )
    form: Form = Form(
        app,
        "Filter the rows",
        [entry],
        lambda text: app.state.add_step(Step("where", value=text), form.refuse),
    )
    form.open()


def derive(app: Workbench) -> None:
    entries = [
        Entry("Name", hint="Tab goes on to the expression."),
        Entry("Expression", hint="Such as KM / Age, or log(Weight)."),
    ]
    form: Form = Form(
        app,
        "Add a column",
        entries,
        lambda name, text: app.state.add_step(Step("derive", name, text), form.refuse),
    )
    form.open()


def toggle_fill(pane: OnColumn) -> None:
    state, step = pane.app.state, Step("fill", pane.column)
    state.remove_step(step) if step in state.workspace.recipe else state.add_step(step)


def choose_baseline(pane: OnColumn) -> None:
    state = pane.app.state
    column = state.built.table.dataset.columns[pane.column]
    if column.storage != "label" or not column.levels:
        raise FitbenchError(f"{column.name} is not a category.", "t changes its type.")
    choose(
        pane.app,
        f"Baseline of {column.name}",
        column.levels,
        lambda level: state.add_step(Step("baseline", column.name, level)),
    )


def choose_type(pane: OnColumn) -> None:
    state, name = pane.app.state, pane.column
    _own_column(pane.app, name)
    kinds: dict[str, ColumnType | None] = {
        **{kind: kind for kind in get_args(ColumnType)},
        "as the file suggests": None,
    }

    def chosen(choice: str) -> None:
        reading, kind = state.workspace.reading, kinds[choice]
        types = (
            *(pair for pair in reading.types if pair[0] != name),
            *([(name, kind)] if kind else []),
        )
        state.change(
            replace(state.workspace, reading=replace(reading, types=types)),
            f"{name} is read as {choice.removeprefix('as ')}.",
        )

    choose(
        pane.app,
        f"Type of {name}, now {state.built.table.dataset.columns[name].type}",
        list(kinds),
        chosen,
    )


def show_recipe(app: Workbench) -> None:
    state = app.state

    def items(typed: str) -> list[Item]:
        return [
            Item(str(step), partial(_go_to, app, step), remove=partial(state.remove_step, step))
            for step in state.workspace.recipe
        ]

    empty = "No steps yet. In the data, e corrects a cell and x excludes a row; F filters, d adds a column, m fills holes."
    Menu(app, "Recipe", items, empty=empty, keys=[("Enter", "go to it"), ("x", "remove")]).open()


def _go_to(app: Workbench, step: Step) -> None:
    app.go_to(step.row or None, step.column or None)


def edit_reading(app: Workbench) -> None:
    state = app.state

    def accept(reading: Reading) -> None:
        old, workspace = state.workspace.reading, state.workspace.read_as(reading)
        moved = (old.header, old.sheet, old.separator) != (
            reading.header,
            reading.sheet,
            reading.separator,
        )
        # Another header line or sheet numbers the rows differently, and may have other columns.
        if moved:
            workspace = replace(workspace, recipe=(), spec=None, reading=replace(reading, types=()))
        lost = "model and recipe" if moved else "row edits"
        same = (workspace.recipe, workspace.spec) == (state.workspace.recipe, state.workspace.spec)
        said = "Read again." if same else f"Read again, without the {lost}. u brings them back."
        state.change(workspace, said, form.refuse)

    form = reading_form(app, state.workspace.files[0].path, state.workspace.reading, accept)
    form.open()
