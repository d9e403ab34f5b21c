"""Commands that explain and suggest: notes, ideas, one row's prediction, and getting about."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ....core.diagnosis.ideas import Idea, find_ideas
from ....core.errors import FitbenchError
from ....core.models.model import predict
from ....core.notes import Note, figure
from ....core.results.explanation import contribution_table, observed_phrase
from ....core.results.numbers import rate
from ....core.results.prediction import prediction_phrases
from ....core.rows.split import TEST
from ...render.lines import Line, wrap
from ...render.tables import table_lines
from ...state.app_state import AppState
from ...widgets.pane import OnRow
from ..dialogs.dialog import Page
from ..dialogs.form import Entry, Form
from ..dialogs.menu import Item, Menu
from ..view import View
from .cleaning import show_recipe
from .model_options import edit_options
from .reading import edit_reading
from .splitting import edit_split

MOST_DISMISSED = 200


def show_notes(view: View) -> None:
    controller = view.state.controller

    def set_dismissed(messages: tuple[str, ...]) -> None:
        controller.view_state = replace(controller.view_state, dismissed=messages[-MOST_DISMISSED:])

    def items(typed: str) -> list[Item]:
        dismissed = controller.view_state.dismissed
        found = [
            Item(
                note.message,
                partial(_follow, view.state, note),
                footnote=f"Enter: {note.remedy.label}" if note.remedy else "",
                remove=partial(set_dismissed, (*dismissed, note.message)),
            )
            for note in view.all_notes()
        ]
        if dismissed:
            found.append(Item("Bring back the dismissed notes.", partial(set_dismissed, ())))
        return found

    keys = [("Enter", "apply the remedy, or go there"), ("x", "dismiss")]
    Menu("Notes", items, empty="Nothing to report.", keys=keys).open()


def _follow(state: AppState, note: Note) -> None:
    controller = state.controller
    if note.remedy:
        controller.apply_remedy(note.remedy)
    elif note.formula:
        controller.accept(controller.spec_for(note.formula), "Applied. u undoes.")
    elif note.kind == "lopsided" and note.column:
        state.show_view("Checks")
        state.results.residuals_against = note.column
    elif note.row or (note.column and note.kind != "unclear"):
        state.go_to(note.row, note.column)
    elif step := _NEXT_STEPS.get(note.kind):
        step(state)


def show_ideas(state: AppState) -> None:
    fit = state.results.fit
    state.tasks.drop_cancelled()

    def items(typed: str) -> list[Item]:
        found = state.tasks.need("ideas", fit.estimated, lambda: find_ideas(fit))
        title = f"Ideas, against cross-validated {fit.family.error_name} {figure(found.error)}"
        sampled = found.rows < fit.rows["train"]
        menu.retitle(f"{title} on {found.rows:,} of the rows" if sampled else title)
        menu.empty = f"None of {found.tried:,} moves clearly lowers the cross-validated error."
        return [
            Item(
                idea.move,
                partial(apply, idea),
                detail=f"{figure(idea.error)}  {rate(-idea.gain):>6}",
            )
            for idea in found.ideas
        ]

    def apply(idea: Idea) -> None:
        spec = idea.applied_to(state.controller.spec_for(idea.formula))
        state.controller.accept(replace(spec, tuned=True), f"Applied: {idea.move}.")

    menu = Menu("Ideas", items, keys=[("Enter", "apply")])
    menu.open()


# Where a kind of note leads, if it has no remedy and names no row or column.
_NEXT_STEPS: dict[str, Callable[[AppState], None]] = {
    "reading": edit_reading,
    "unclear": edit_reading,
    "one-class": edit_split,
    "fanning": edit_options,
    "curved": show_ideas,
    "overfit": lambda state: state.show_view("Select"),
    "excluded": show_recipe,
}


def explain_row(state: AppState) -> None:
    results = state.results
    place = results.cursor.place
    fit = results.fit
    model = results.model()
    table = results.table
    if table.partition[place] == TEST and not fit.test_open:
        raise FitbenchError("That row is sealed.", "T opens the test set.")
    block = table.row(place, fit.design.columns)
    scores = predict(model, block)
    if math.isnan(scores.predicted[0]):
        raise FitbenchError(f"That row has no prediction: {scores.notes[0]}.")
    contributions = contribution_table(model, block)
    lead = f"{'; '.join(prediction_phrases(model, scores))}. {observed_phrase(model, scores)}"

    def body(width: int) -> list[Line]:
        doubts = wrap(f"It is {scores.notes[0]}.", width, "warn") if scores.notes else []
        return [*wrap(lead, width, "bold"), *doubts, [], *table_lines(contributions, width)]

    Page(f"Row {table.index[place] + 1:,}", body).open()


def find(view: View) -> None:
    hint = "A column's name, a value, part of a word, NA, or a condition such as CC > 5000."
    sought = Entry("Find", view.state.sought, hint=hint if isinstance(view.active, OnRow) else "")

    def accept() -> None:
        view.state.sought = sought.value
        find_next(view)

    Form("Find", [sought], accept).open()


def find_next(view: View) -> None:
    if not view.state.sought:
        raise FitbenchError("Nothing to find yet.", "/ asks what to find.")
    view.active.find(view.state.sought)


def go_to_row(state: AppState) -> None:
    entry = Entry("Row")

    def accept() -> None:
        row = entry.whole_number("The row", 1)
        rows = state.controller.built.table.dataset.rows
        if row > rows:
            raise FitbenchError(f"There are only {rows:,} rows.")
        state.go_to(row, None)

    Form("Go to a row", [entry], accept).open()
