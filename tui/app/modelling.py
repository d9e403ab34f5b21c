"""Commands that change the model, the split, or what is measured."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import TYPE_CHECKING, get_args

from ...core.errors import FitbenchError
from ...core.formula.tree import quote_name
from ...core.models.fit import Fit
from ...core.notes import counted
from ...core.settings import FamilyName, Folding, Sampler, Split, SplitMethod, parse_shares
from ..render.lines import wrap
from ..state.tasks import Stopped
from ..widgets.dialog import Page
from ..widgets.form import AUTOMATIC, NONE, Entry, Form, any_number, whole_number
from ..widgets.formula_editor import FormulaEditor
from ..widgets.menu import choose
from ..widgets.pane import OnColumn, OnTerm, after

if TYPE_CHECKING:
    from .workbench import Workbench


def edit_formula(app: Workbench) -> None:
    spec = app.state.workspace.spec
    FormulaEditor(app, spec.formula if spec else "").open()


def predict_column(pane: OnColumn) -> None:
    state, name = pane.app.state, pane.column
    formula, column = state.formula(), state.built.table.dataset.columns[name]
    text = f"{quote_name(name)} ~ ."
    if formula and name in formula.response.names:
        raise FitbenchError(f"{name} is already the response.")
    if column.type in ("id", "text"):
        raise FitbenchError(
            f"{name} is {column.type}, with too many values to predict.", "t changes its type."
        )
    if formula and not formula.has_dot:
        related = state.built.table.dataset.recipe.relatives([name])
        terms = [term.text for term in formula.terms if related.isdisjoint(term.names)]
        text = formula.spelled(terms, quote_name(name)) if terms else text

    def fit(positive: str | None = None) -> None:
        spec = replace(state.spec_for(text), positive=positive)

        def start_empty(error: FitbenchError) -> None:
            if isinstance(error, Stopped):
                raise error
            said = (
                f"{error} For now this is the mean alone: Space adds a term, and 4 then a searches."
            )
            state.accept(replace(spec, formula=f"{quote_name(name)} ~ 1"), said)

        state.accept(spec, failed=start_empty)

    if column.type == "category" and len(column.levels) > 2:
        choose(pane.app, f"Predict which {name}, against the rest?", column.levels, fit)
    else:
        fit()


def toggle_term(pane: OnColumn) -> None:
    state, name = pane.app.state, pane.column
    if (formula := state.formula()) is None:
        raise FitbenchError("There is no response yet.", "Press y on the column to predict.")
    if name in formula.response.names:
        raise FitbenchError(
            f"{name} is the response.", "Press y on another column to predict that."
        )
    if isinstance(pane, OnTerm):  # an interaction cannot stay without its parts
        drop = [term for term in formula.terms if pane.term.key <= term.key]
    else:
        drop = [term for term in formula.terms if name in term.names]
    state.accept(
        state.spec_for(formula.changed(drop=drop) if drop else formula.changed([quote_name(name)]))
    )


def edit_split(app: Workbench) -> None:
    split, dataset = app.state.workspace.split, app.state.built.table.dataset
    names = [NONE, *(column.name for column in dataset.source.columns)]

    def accept(shares: str, seed: str, sampler: Sampler, method: SplitMethod, column: str) -> None:
        by = None if column == NONE or method in ("random", "in-order") else column
        new = Split(parse_shares(shares), whole_number(seed, "The seed"), sampler, method, by)
        app.state.change(replace(app.state.workspace, split=new), failed=form.refuse)

    entries = [
        Entry(
            "Shares",
            split.shares_text,
            "Percent for training/validation/test; 90/10 has no test set.",
        ),
        Entry("Seed", str(split.seed), "The same seed always draws the same rows."),
        Entry(
            "Sampler",
            split.sampler or "r",
            "r draws as R does, r-old as R before 3.6; hash suits large files.",
            get_args(Sampler),
        ),
        Entry(
            "Method",
            split.method,
            "Stratified, grouped and column need a column.",
            get_args(SplitMethod),
        ),
        Entry(
            "Column",
            split.column or NONE,
            "The strata, the groups, or train/validation/test for each row.",
            names,
        ),
    ]
    train, validation, test = (int((dataset.partition == role).sum()) for role in range(3))
    form = Form(
        app,
        "Split",
        entries,
        accept,
        f"Now {train:,} training, {validation:,} validation and {test:,} test rows.",
    )
    form.open()


def edit_options(app: Workbench) -> None:
    fit = app.results.fit
    spec, columns = fit.spec, fit.dataset.columns.values()
    target = fit.dataset.columns.get(fit.design.target.label)

    def accept(errors: str, weights: str, family: FamilyName, positive: str) -> None:
        new = replace(
            spec, robust=errors != "classical", weights=None if weights == NONE else weights
        )
        new = replace(
            new,
            family=family if family in get_args(FamilyName) else None,
            positive=None if positive in ("", AUTOMATIC) else positive,
        )
        app.state.accept(
            replace(new, threshold=None, miss_cost=None) if family == "linear" else new,
            failed=form.refuse,
        )

    entries = [
        Entry(
            "Errors",
            "robust" if spec.robust else "classical",
            "Robust (HC3) errors allow for uneven spread.",
            ["classical", "robust"],
        ),
        Entry(
            "Weights",
            spec.weights or NONE,
            "Rows of weight 0 do not count.",
            [NONE, *(c.name for c in columns if c.storage == "number")],
        ),
        Entry(
            "Family",
            spec.family or AUTOMATIC,
            "Automatic is logistic for two classes.",
            [AUTOMATIC, *get_args(FamilyName)],
        ),
        Entry(
            "Positive class",
            spec.positive or AUTOMATIC,
            "The class to predict.",
            [AUTOMATIC, *target.levels] if target and target.levels else (),
        ),
    ]
    form = Form(app, "Model options", entries, accept)
    form.open()


def next_set(app: Workbench) -> None:
    results = app.results
    order = [name for name in ("validation", "train", "cv", "test") if name in results.sets]
    results.chosen_set = after(results.shown_set, order)
    results.wants_cv |= results.chosen_set == "cv"
    app.show_view("Model")


def edit_folds(app: Workbench) -> None:
    results = app.results
    folding = results.folding or Folding()

    def accept(folds: str, repeats: str) -> None:
        count = 0 if folds.casefold() == "loo" else whole_number(folds, "The number of folds", 2)
        results.folding = Folding(
            count, min(whole_number(repeats, "The number of repeats", 1), 1000)
        )
        results.wants_cv, results.chosen_set = True, "cv"
        app.show_view("Model")

    entries = [
        Entry(
            "Folds", str(folding.folds or "loo"), "loo leaves out one row, or one group, at a time."
        ),
        Entry("Repeats", str(folding.repeats), "Each repeat deals the folds again."),
    ]
    Form(app, "Cross-validate", entries, accept).open()


def toggle_test(app: Workbench) -> None:
    state, fit = app.state, app.results.fit
    if fit.test_open:
        return state.open_test(False)
    if not fit.rows["test"]:
        raise FitbenchError("There is no test set.", "Press p and give the split a third share.")
    looks, reused = state.view_state.looks, state.built.once_trained
    words = f"These {counted(fit.rows['test'], 'row')} give an honest error only once: open them when the model is final."
    words += f" You have looked {counted(looks, 'time')} already." * bool(looks)
    words += f" An earlier split trained or validated on {reused:,} of them." * bool(reused)

    def confirmed() -> None:
        app.results.chosen_set = "test"
        app.show_view("Model")
        state.open_test(True)

    return Page(app, "Open the test set?", lambda width: wrap(words, width), confirmed).open()


def _classifier(app: Workbench) -> Fit:
    if not (fit := app.results.fit).family.has_threshold:
        raise FitbenchError("Only a model of two classes has a threshold.")
    return fit


def move_threshold(app: Workbench, direction: int) -> None:
    """By 0.05 in the middle, and by 0.01 near either end, where a rare class needs it."""
    shown = _classifier(app).spec
    spec = app.state.workspace.spec or shown  # the latest, so that a held key adds up
    step = 5 if 0.2 < spec.cutoff + direction * 1e-6 < 0.8 else 1
    steps = (
        math.floor(100 * spec.cutoff / step + 1e-6) + 1
        if direction > 0
        else math.ceil(100 * spec.cutoff / step - 1e-6) - 1
    )
    app.state.accept(replace(spec, threshold=min(max(steps * step, 0), 100) / 100))


def edit_cost(app: Workbench) -> None:
    spec = _classifier(app).spec

    def accept(cost: str) -> None:
        app.state.accept(replace(spec, threshold=None, miss_cost=any_number(cost, "The cost")))
        app.results.classifier_chart = "Cost by threshold"
        app.show_view("Model")

    about = "How many false alarms is one miss worth? The threshold becomes 1 / (1 + that)."
    Form(app, "Cost of a miss", [Entry("Cost", f"{spec.miss_cost or 1:g}")], accept, about).open()
