"""Every command. A view's own are in its class, and the rest are here."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from ...state.app_state import AppState
from ...widgets.data import DataPane
from ...widgets.pane import OnColumn, OnRow
from ..command import Command
from ..view import View
from ..views.registry import VIEWS
from . import (
    browsing,
    building,
    cleaning,
    exporting,
    guidance,
    mending,
    model_options,
    modelling,
    splitting,
    writing,
)
from .groups import ANYWHERE, CommandGroup, CommandTable
from .help import show_help, show_palette
from .reading import edit_reading

FAR = 10**12  # a move to either end
ViewAction = Callable[[View], None]


def _of_state(run: Callable[[AppState], None]) -> ViewAction:
    return lambda view: run(view.state)


def _show(name: str) -> ViewAction:
    return lambda view: view.state.show_view(name)


def _move(keys: list[str], name: str, down: int, right: int = 0) -> Command[View]:
    return Command(keys, name, lambda view: view.active.move(down, right), listed=False)


def _turn(keys: list[str], name: str, pages: int) -> Command[View]:
    return Command(
        keys, name, lambda view: view.active.move(pages * view.active.page, 0), listed=False
    )


def _sort_rows(view: View) -> None:
    if isinstance(view.active, DataPane):
        view.active.sort()


def _anywhere(keys: str, name: str, run: Callable[[AppState], None], **rest: Any) -> Command[View]:
    return Command(keys, name, _of_state(run), **rest)


_waiting = partial(_anywhere, waits=True)
_on_column = partial(Command[View], pane=OnColumn)
_on_row = partial(Command[View], pane=OnRow)
_in_data = partial(Command[View], pane=DataPane, waits=True)

_EVERYWHERE: list[Command[View]] = [
    _anywhere("f", "Edit the formula", modelling.edit_formula, hint="formula"),
    _anywhere("p", "Edit the split", splitting.edit_split, hint="split"),
    _anywhere("[", "Lower the threshold", modelling.lower_threshold, hint="] threshold"),
    _anywhere("]", "Raise the threshold", modelling.raise_threshold),
    _waiting("$", "Set the threshold from the cost of a miss", modelling.edit_cost, hint="cost"),
    Command(
        "B",
        "Build a model from the formula's columns; then list its steps",
        building.build_model,
        hint="build",
        waits=True,
    ),
    _waiting("i", "Ideas: rank the next moves", guidance.show_ideas, hint="ideas"),
    _waiting(
        "v",
        "Show validation, training, cross-validation or test rows",
        splitting.next_set,
        hint="rows",
    ),
    _waiting("w", "Write scores", writing.write_own, hint="scores"),
    _waiting("K", "Cross-validate: folds and repeats", splitting.edit_folds),
    _waiting("T", "Open the test set, or seal it again", splitting.toggle_test, hint="test"),
    _waiting(
        "M",
        "Model options: robust errors, weights, family, positive class, penalty",
        model_options.edit_options,
    ),
    Command("!", "Notes", guidance.show_notes, waits=True),
    _anywhere("F", "Filter the rows", cleaning.add_filter),
    _anywhere("d", "Add a derived column", cleaning.derive),
    _anywhere("r", "List the recipe's steps", cleaning.show_recipe),
    _anywhere("R", "Change how the file is read", edit_reading),
    _anywhere("u", "Undo", lambda state: state.controller.undo()),
    _anywhere("U", "Redo", lambda state: state.controller.redo()),
    Command(
        "W",
        "Save or export: project, model, report, script",
        exporting.save_or_export,
        hint="export",
        waits=True,
    ),
    Command("C", "Copy the table to your clipboard", exporting.copy_table, hint="copy", waits=True),
    Command(
        "P",
        "Save the chart as a picture: PNG or SVG",
        exporting.save_chart,
        hint="picture",
        waits=True,
    ),
    _waiting("o", "Open a file or an example", browsing.open_file, hint="open"),
    _waiting("O", "Add a file's rows to this table", browsing.add_file),
    _anywhere("", "Restore earlier work on this file", browsing.earlier_work),
    *(Command(view.key, f"{name} view", _show(name)) for name, view in VIEWS.items()),
    Command(["tab"], "Next pane", lambda view: view.cycle(1), hint="pane"),
    Command(["shift+tab"], "Previous pane", lambda view: view.cycle(-1)),
    Command("z", "Zoom the pane, or unzoom it", View.zoom, hint="zoom"),
    _move(["down", "j"], "Down; in a chart, the next worst point", 1),
    _move(["up", "k"], "Up", -1),
    _move(["left", "h"], "Left", 0, -1),
    _move(["right", "l"], "Right", 0, 1),
    _turn(["pagedown"], "Down a page", 1),
    _turn(["pageup"], "Up a page", -1),
    _move(["g", "home"], "To the top", -FAR),
    _move(["G", "end"], "To the bottom", FAR),
    Command("/", "Find", guidance.find, hint="find"),
    Command("n", "Find the next", guidance.find_next),
    _anywhere("#", "Go to a row", guidance.go_to_row),
    Command(
        ":",
        "Every command, by name",
        lambda view: show_palette(COMMANDS, view),
        hint="commands",
        listed=False,
    ),
    Command("?", "Help", lambda view: show_help(COMMANDS, view)),
    Command(["ctrl+c"], "Cancel the running job", _of_state(AppState.cancel_work)),
    Command(["ctrl+z"], "Suspend; fg comes back", lambda view: view.app.action_suspend_process()),
    _anywhere("q", "Quit; the work is saved", lambda state: state.host.leave()),
]
_ON_A_COLUMN = [
    _on_column("y", "Predict this column", modelling.predict_column, hint="predict"),
    _on_column(" ", "Add or drop this term", modelling.toggle_term, hint="add/drop"),
    _on_column("t", "Change this column's type", cleaning.choose_type, hint="type", waits=True),
    _on_column("b", "Choose this category's baseline", cleaning.choose_baseline, waits=True),
    _on_column("m", "Fill this column's missing values, or stop", mending.toggle_fill, hint="fill"),
    _on_column(
        ".",
        "Fill the missing values of every predictor, or stop",
        _of_state(mending.toggle_all_fills),
        hint="fill all",
    ),
    _on_column(
        "L",
        "Pool this category's rare levels, or stop",
        mending.toggle_lump,
        hint="lump",
        waits=True,
    ),
]
_ON_A_ROW = [
    _on_row(
        ["enter"],
        "Explain this row's prediction",
        _of_state(guidance.explain_row),
        hint="explain",
        waits=True,
    ),
    _on_row(
        "x",
        "Exclude this row, or bring it back",
        _of_state(cleaning.toggle_exclusion),
        hint="exclude",
    ),
]
_IN_THE_DATA = [
    _in_data("e", "Correct this cell", cleaning.edit_cell, hint="edit"),
    _in_data("s", "Sort by this column: down, up, not at all", _sort_rows, hint="sort"),
]

COMMANDS: CommandTable = CommandTable(
    [
        CommandGroup(ANYWHERE, _EVERYWHERE),
        CommandGroup("On a column", _ON_A_COLUMN, home="Columns"),
        CommandGroup("On a row", _ON_A_ROW, home="Model"),
        CommandGroup("In the data", _IN_THE_DATA, home="Model"),
        *(
            CommandGroup(f"{name} view", view.commands(), home=name, only_at_home=True)
            for name, view in VIEWS.items()
        ),
    ]
)
