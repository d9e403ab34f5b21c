"""Commands that decide which rows train, and which are measured."""

from __future__ import annotations

from dataclasses import replace
from typing import cast, get_args

from ....core.errors import FitbenchError
from ....core.notes import counted
from ....core.rows.split import TEST, TRAIN, VALIDATION
from ....core.settings import Folding, Sampler, Split, SplitMethod, parse_shares
from ...state.app_state import AppState
from ...state.cursor import after
from ...state.engine import ALL_ROWS
from ..dialogs.dialog import Question
from ..dialogs.form import NONE, Entry, Form

HELD_OUT = "held-out rows"
CROSS_VALIDATION = "cross-validation, with all rows for training"
MOST_REPEATS = 1000


def edit_split(state: AppState) -> None:
    controller = state.controller
    split = controller.workspace.split
    dataset = controller.built.table.dataset
    all_rows = state.results.judged_by_cv
    shown_shares = Split().shares_text if all_rows else split.shares_text
    shares = Entry(
        "Shares", shown_shares, hint="Percent for training/validation/test; 90/10 has no test set."
    )
    judge = Entry(
        "Error from",
        CROSS_VALIDATION if all_rows else HELD_OUT,
        hint="Held-out rows, or cross-validation, which suits a table of under 200 rows.",
        choices=[HELD_OUT, CROSS_VALIDATION],
    )
    seed = Entry("Seed", str(split.seed), hint="The same seed always draws the same rows.")
    sampler = Entry(
        "Sampler",
        split.sampler or "r",
        hint="r draws as R does, r-old as R before 3.6; hash suits large files.",
        choices=get_args(Sampler),
    )
    method = Entry(
        "Method",
        split.method,
        hint="in-order holds out the last rows or, with a column of times, the latest.",
        choices=get_args(SplitMethod),
    )
    column = Entry(
        "Column",
        split.column or NONE,
        hint="The strata, the groups, the time, or train/validation/test for each row.",
        choices=[NONE, *(column.name for column in dataset.source.columns)],
    )

    def accept() -> None:
        # Typing other shares is a choice of held-out rows.
        holds_out = judge.value == HELD_OUT or (all_rows and shares.value != shown_shares)
        new = Split(
            shares=parse_shares(shares.value) if holds_out else ALL_ROWS,
            seed=seed.whole_number("The seed"),
            sampler=cast(Sampler, sampler.value),
            method=cast(SplitMethod, method.value),
            column=None if method.value == "random" else column.chosen,
        )
        if replace(new, files_alike=split.files_alike) != split:
            controller.change(replace(controller.workspace, split=new), failed=form.refuse)

    train, validation, test = (
        int((dataset.partition == role).sum()) for role in (TRAIN, VALIDATION, TEST)
    )
    about = f"Now {train:,} training, {validation:,} validation and {test:,} test rows."
    entries = [judge, shares] if all_rows else [shares, judge]
    entries += [seed, sampler, method, column]
    form = Form("Split", entries, accept, about=about, mend=controller.mend)
    form.open()


def next_set(state: AppState) -> None:
    results = state.results
    results.chosen_set = after(results.shown_set, results.sets)
    results.asked_for_cv |= results.chosen_set == "cv"
    state.show_view("Model")


def edit_folds(state: AppState) -> None:
    results = state.results
    folding = results.folding or Folding()
    folds = Entry(
        "Folds",
        str(folding.folds or "loo"),
        hint="loo leaves out one row, or one group, at a time.",
    )
    repeats = Entry("Repeats", str(folding.repeats), hint="Each repeat draws the folds again.")

    def accept() -> None:
        one_out = folds.value.casefold() == "loo"
        count = 0 if one_out else folds.whole_number("The number of folds", 2)
        times = min(repeats.whole_number("The number of repeats", 1), MOST_REPEATS)
        results.folding = Folding(count, times)
        results.asked_for_cv = True
        results.chosen_set = "cv"
        state.show_view("Model")

    Form("Cross-validate", [folds, repeats], accept).open()


def toggle_test(state: AppState) -> None:
    controller = state.controller
    fit = state.results.fit
    if fit.test_open:
        controller.open_test(False)
        return
    if not fit.rows["test"]:
        raise FitbenchError("There is no test set.", "Press p and give the split a third share.")
    rows = counted(fit.rows["test"], "row")
    words = f"These {rows} give an honest error only once: open them when the model is final."
    if looks := controller.view_state.looks:
        words += f" You have looked {counted(looks, 'time')} already."
    if reused := controller.built.once_trained:
        words += f" An earlier split trained or validated on {reused:,} of them."

    def confirmed() -> None:
        state.results.chosen_set = "test"
        state.show_view("Model")
        controller.open_test(True)

    Question("Open the test set?", words, confirmed).open()
