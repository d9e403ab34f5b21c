"""Commands that explain and suggest: notes, ideas, one row's prediction, and getting about."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ...core.diagnosis.ideas import Idea, find_ideas
from ...core.errors import FitbenchError
from ...core.models.model import predict, shares
from ...core.notes import Note, figure
from ...core.rows.split import TEST
from ..render.grid import Col, grid
from ..render.lines import Line, wrap
from ..render.models import prediction_phrases
from ..render.numbers import cell_text, rate, signed
from ..widgets.dialog import Page
from ..widgets.form import Entry, Form, whole_number
from ..widgets.menu import Item, Menu
from ..widgets.pane import OnRow
from .cleaning import edit_reading, show_recipe
from .modelling import edit_options, edit_split

if TYPE_CHECKING:
    from .workbench import Workbench

BAR = 16


def show_notes(app: Workbench) -> None:
    def dismiss(note: Note) -> None:
        app.state.view_state = replace(
            app.state.view_state, dismissed=(*app.state.view_state.dismissed[-200:], note.message)
        )

    def items(typed: str) -> list[Item]:
        found = [
            Item(note.message, partial(_follow, app, note), remove=partial(dismiss, note))
            for note in app.results.notes()
        ]
        restore = Item(
            "Bring back the dismissed notes.",
            lambda: setattr(app.state, "view_state", replace(app.state.view_state, dismissed=())),
        )
        return found + [restore] * bool(app.state.view_state.dismissed)

    Menu(
        app,
        "Notes",
        items,
        empty="Nothing to report.",
        keys=[("Enter", "go there, or apply the fix"), ("x", "dismiss")],
    ).open()


def _follow(app: Workbench, note: Note) -> None:
    if note.formula:
        app.state.accept(app.state.spec_for(note.formula), "Applied. u undoes.")
    elif note.kind == "lopsided" and note.column:
        app.show_view("Checks")
        app.results.residuals_against = note.column
    elif note.row or (note.column and note.kind != "unclear"):
        app.go_to(note.row, note.column)
    elif step := _STEPS.get(note.kind):
        step(app)


def show_ideas(app: Workbench) -> None:
    fit = app.results.fit
    name = fit.family.error_name
    app.tasks.drop_cancelled()

    def items(typed: str) -> list[Item]:
        found = app.tasks.need("ideas", fit.estimated, lambda: find_ideas(fit))
        menu.title = f"Ideas, against cross-validated {name} {figure(found.error)}"
        menu.title += f" on {found.rows:,} of the rows" * (found.rows < fit.rows["train"])
        menu.empty = f"None of {found.tried:,} moves clearly lowers the cross-validated error."
        details = [f"{figure(idea.error)}  {rate(-idea.gain):>6}" for idea in found.ideas]
        return [
            Item(idea.move, partial(apply, idea), detail)
            for idea, detail in zip(found.ideas, details, strict=True)
        ]

    def apply(idea: Idea) -> None:
        app.state.accept(
            replace(app.state.spec_for(idea.formula), tuned=True), f"Applied: {idea.move}."
        )

    menu = Menu(app, "Ideas", items, keys=[("Enter", "apply")])
    menu.open()


_STEPS: dict[str, Callable[[Workbench], None]] = {
    "reading": edit_reading, "unclear": edit_reading, "one-class": edit_split, "fanning": edit_options,
    "curved": show_ideas, "overfit": lambda app: app.show_view("Select"), "excluded": show_recipe,
}  # fmt: skip


def explain_row(pane: OnRow) -> None:
    app, place = pane.app, pane.app.place
    fit, model, table = app.results.fit, app.results.model(), app.state.table
    if table.partition[place] == TEST and not fit.test_open:
        raise FitbenchError("That row is sealed.", "T opens the test set.")
    block = table.row(place, fit.design.columns)
    scores = predict(model, block)
    if np.isnan(scores.predicted[0]):
        raise FitbenchError(f"That row has no prediction: {scores.notes[0]}.")
    start, parts = shares(model, block)
    terms = sorted(
        zip(fit.design.formula.terms, parts, strict=True), key=lambda pair: -abs(pair[1])
    )
    largest = max(map(abs, parts), default=0) or 1
    scale = {"identity": "", "logit": " in log odds"}.get(
        fit.design.scale.kind, f" in {fit.design.formula.response.text}"
    )

    def body(width: int) -> list[Line]:
        values = [
            ", ".join(
                cell_text(block.values[name], 0, fit.design.columns[name]) for name in term.names
            )
            for term, _ in terms
        ]
        columns = [
            Col(
                "term",
                [
                    "the average row" if fit.design.formula.intercept else "",
                    *(term.label for term, _ in terms),
                ],
                True,
                0,
                12,
            ),
            Col("value", ["", *values], least=10, prose=True),
            Col(f"adds{scale}", [figure(start), *(signed(part, 4) for _, part in terms)]),
            Col(
                "",
                [
                    "",
                    *(
                        ("▇" * round(BAR * abs(part) / largest), "good" if part > 0 else "warn")
                        for _, part in terms
                    ),
                ],
                True,
                1,
            ),
        ]
        lead = f"{'; '.join(prediction_phrases(model, scores))}. Observed {figure(float(scores.observed[0]), 6)}."
        doubts = wrap(f"It is {scores.notes[0]}.", width, "warn") if scores.notes else []
        return [*wrap(lead, width, "bold"), *doubts, [], *grid(columns, width)]

    Page(app, f"Row {table.index[place] + 1:,}", body).open()


def find(app: Workbench) -> None:
    def accept(text: str) -> None:
        app.sought = text
        find_next(app)

    about = (
        "A column's name, a value, part of a word, NA, or a condition such as CC > 5000."
        * isinstance(app.view.focus, OnRow)
    )
    Form(app, "Find", [Entry("Find", app.sought, about)], accept).open()


def find_next(app: Workbench) -> None:
    if not app.sought:
        raise FitbenchError("Nothing to find yet.", "/ asks what to find.")
    app.view.focus.find(app.sought)


def go_to_row(app: Workbench) -> None:
    def accept(text: str) -> None:
        row, rows = whole_number(text, "The row", 1), app.state.built.table.dataset.rows
        if row > rows:
            raise FitbenchError(f"There are only {rows:,} rows.")
        app.go_to(row, None)

    Form(app, "Go to a row", [Entry("Row")], accept).open()
