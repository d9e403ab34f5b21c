"""The one table behind the keys, the bottom line, the help, the palette and docs/keys.md."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from operator import methodcaller as method
from typing import TYPE_CHECKING, Any

from ..views import VIEWS
from ..widgets.pane import FAR
from . import browsing, cleaning, guidance, modelling, writing
from .command import Command, Commands
from .help import show_help, show_palette

if TYPE_CHECKING:
    from .workbench import Workbench


def _move(down: int, right: int = 0, pages: bool = False) -> Callable[[Workbench], None]:
    return lambda app: app.view.focus.move(down * (app.view.focus.page if pages else 1), right)


def _searcher(name: str) -> Callable[[Any], None]:
    return lambda view: getattr(view.searcher, name)()


_acting = partial(Command, waits=True)
_moving = partial(Command, listed=False)

COMMANDS = Commands([
    Command("y", "Predict this column", modelling.predict_column, "On a column", "predict"),
    Command(" ", "Add or drop this term", modelling.toggle_term, "On a column", "add/drop"),
    _acting("t", "Change this column's type", cleaning.choose_type, "On a column", "type"),
    _acting("b", "Choose this category's baseline", cleaning.choose_baseline, "On a column"),
    Command("m", "Fill this column's missing values, or stop", cleaning.toggle_fill, "On a column", "fill"),
    _acting(["enter"], "Explain this row's prediction", guidance.explain_row, "On a row", "explain"),
    Command("x", "Exclude this row, or bring it back", cleaning.toggle_exclusion, "On a row", "exclude"),
    _acting("e", "Correct this cell", cleaning.edit_cell, "In the data", "edit"),
    _acting("s", "Sort by this column: down, up, not at all", method("sort"), "In the data", "sort"),

    _acting("c", "Next chart of a classifier", method("next_chart"), "Model", "chart"),
    Command("v", "Describe all rows, or the training rows", method("toggle_rows"), "Columns", "rows"),
    Command("c", "Show or hide the correlations", method("toggle_correlations"), "Columns", "correlations"),
    Command("c", "Next chart", method("next_chart"), "Checks", "chart"),
    Command("a", "Residuals against a column; error by level", method("choose_column"), "Checks", "by column"),
    _acting(["enter"], "Adopt this model", method("adopt"), "Select", "adopt"),
    Command("m", "Next method", _searcher("next_method"), "Select", "method"),
    _acting("b", "Next criterion", _searcher("next_criterion"), "Select", "by"),
    Command("a", "Search the formula's terms, or all columns", _searcher("toggle_candidates"), "Select", "among"),
    Command("e", "Edit the search: forced terms, largest size", _searcher("edit"), "Select", "edit"),
    Command(" ", "Force this term in, or free it", method("force"), "In the table of terms by size", "force"),
    _acting(["enter"], "Go back to this model", method("go_back"), "Compare", "go back"),
    Command("s", "Sort the models", method("sort"), "Compare", "sort"),
    _acting("e", "Name this model", method("rename"), "Compare", "name"),
    Command("c", "Next chart: intervals, folds, seeds, degree", method("next_chart"), "Compare", "chart"),
    _acting("a", "Error against a column's polynomial degree", method("choose_column"), "Compare", "degree"),
    _acting("x", "Remove this model from the list", method("forget"), "Compare"),
    _acting(["enter", "e"], "Type this input", method("edit"), "Predict", "type"),
    _acting("S", "Score a new file", method("score_file"), "Predict", "score a file"),
    Command("A", "Use the model refitted on all rows, or stop", method("toggle_all_rows"), "Predict", "all rows"),
    Command("x", "Set the inputs back to the medians", method("reset"), "Predict", "reset"),
    Command(" ", "Tick this item", lambda view: view.basket.tick(), "Recommend", "tick"),
    Command("a", "Only rules about this item, or all", method("filter"), "Recommend", "its rules"),
    Command("s", "Sort the rules", method("sort"), "Recommend", "sort"),
    Command("c", "Fold rules that add nothing, or unfold them", method("toggle_fold"), "Recommend", "fold"),
    Command("e", "Edit the thresholds, the user and the columns", method("edit"), "Recommend", "edit"),

    Command("f", "Edit the formula", modelling.edit_formula, hint="formula"),
    Command("p", "Edit the split", modelling.edit_split, hint="split"),
    Command("[", "Lower the threshold", partial(modelling.move_threshold, direction=-1), hint="] threshold"),
    Command("]", "Raise the threshold", partial(modelling.move_threshold, direction=1)),
    _acting("$", "Set the threshold from the cost of a miss", modelling.edit_cost, hint="cost"),
    _acting("i", "Ideas: rank the next moves", guidance.show_ideas, hint="ideas"),
    _acting("v", "Show validation, training, cross-validation or test rows", modelling.next_set, hint="rows"),
    _acting("w", "Write scores", writing.write_own, hint="scores"),
    _acting("K", "Cross-validate: folds and repeats", modelling.edit_folds),
    _acting("T", "Open the test set, or seal it again", modelling.toggle_test, hint="test"),
    _acting("M", "Model options: robust errors, weights, family, positive class", modelling.edit_options),
    _acting("!", "Notes", guidance.show_notes),
    Command("F", "Filter the rows", cleaning.add_filter),
    Command("d", "Add a derived column", cleaning.derive),
    Command("r", "List the recipe's steps", cleaning.show_recipe),
    Command("R", "Change how the file is read", cleaning.edit_reading),
    Command("u", "Undo", lambda app: app.state.undo()),
    Command("U", "Redo", lambda app: app.state.redo()),
    _acting("W", "Save or export: project, model, report, script", writing.save_or_export),
    _acting("o", "Open a file or an example", browsing.open_file, hint="open"),
    _acting("O", "Add a file's rows to this table", browsing.add_file),
    Command((), "Restore earlier work on this file", browsing.earlier_work),
    *(Command(str(number), f"{name} view", method("show_view", name)) for number, name in enumerate(VIEWS, 1)),
    Command(["tab"], "Next pane", lambda app: app.view.cycle(1), hint="pane"),
    Command(["shift+tab"], "Previous pane", lambda app: app.view.cycle(-1)),
    Command("z", "Zoom the pane, or unzoom it", lambda app: app.view.zoom(), hint="zoom"),
    _moving(["down", "j"], "Down; in a chart, the next worst point", _move(1)),
    _moving(["up", "k"], "Up", _move(-1)),
    _moving(["left", "h"], "Left", _move(0, -1)),
    _moving(["right", "l"], "Right", _move(0, 1)),
    _moving(["pagedown"], "Down a page", _move(1, pages=True)),
    _moving(["pageup"], "Up a page", _move(-1, pages=True)),
    _moving(["g", "home"], "To the top", _move(-FAR)),
    _moving(["G", "end"], "To the bottom", _move(FAR)),
    Command("/", "Find", guidance.find, hint="find"),
    Command("n", "Find the next", guidance.find_next),
    Command("#", "Go to a row", guidance.go_to_row),
    Command(":", "Every command, by name", show_palette, hint="commands", listed=False),
    Command("?", "Help", show_help),
    Command(["ctrl+c"], "Cancel the running job", method("interrupt")),
    Command(["ctrl+z"], "Suspend; fg comes back", lambda app: app.host.pause()),
    Command("q", "Quit; the work is saved", lambda app: app.host.leave()),
])  # fmt: skip
