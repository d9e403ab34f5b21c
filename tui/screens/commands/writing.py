"""Score files, and the form for any file: it asks before it overwrites, and writes on a thread."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from ....core.errors import FitbenchError
from ....core.models.model import Model
from ....core.models.residuals import model_of
from ....core.notes import counted, figure
from ....core.rows.split import PARTITIONS, TEST
from ....core.saving.files import refuse_input, writing
from ....core.saving.scores import write_own_scores, write_scores
from ....core.saving.scoring_input import open_for_scoring
from ....core.settings import Reading
from ...state.app_state import AppState
from ..dialogs.dialog import Question
from ..dialogs.form import Entry, Form
from .browsing import pick_file

ALL = "all"


def data_files(state: AppState) -> list[str]:
    return [file.path for file in state.controller.built.workspace.files]


def file_stem(path: str) -> str:
    return Path(path).name.partition(".")[0] or "fitbench"


def ask_where(
    state: AppState,
    title: str,
    name: str,
    write: Callable[[Path], str],
    *,
    entries: Sequence[Entry] = (),
    inputs: Sequence[str] = (),
    companion: Callable[[Path], Path] | None = None,
) -> None:
    """`write` gets the path, and says what it wrote. `companion` names a second file of its."""
    file = Entry("File", name, hint="Type another name, or press → to edit this one.")

    def accept() -> None:
        if not file.value:
            raise FitbenchError("Give the file a name.")
        target = Path(os.path.expanduser(file.value))  # noqa: PTH111 - Path's raises for ~nobody
        targets = [target, companion(target)] if companion else [target]
        for path in targets:
            refuse_input(path, [*data_files(state), *inputs])

        def start() -> None:
            state.tasks.start("write", lambda: write(target), state.say, form.refuse)

        if existing := [str(path) for path in targets if os.path.lexists(path)]:
            Question("Overwrite?", f"{' and '.join(existing)}: already there.", start).open()
        else:
            start()

    form = Form(title, [file, *entries], accept)
    form.open()


def write_own(state: AppState) -> None:
    fit = state.results.fit
    inputs = data_files(state)
    sets = [name for name in ("validation", "test", "train") if name in fit.tallies]
    which = Entry(
        "Rows",
        "test" if state.results.shown_set == "test" else sets[0],
        hint="All leaves out a sealed test set. To score another file, press 6 and S.",
        choices=[*sets, ALL],
    )

    def write(target: Path) -> str:
        partition = fit.dataset.partition
        rows = (partition != TEST) | fit.test_open
        if which.value != ALL:
            rows = partition == PARTITIONS.index(which.value)
        with writing(target, inputs) as stream:
            found = write_own_scores(model_of(fit), fit.dataset, rows, stream)
        noun = "row" if which.value == ALL else f"{which.value} row"
        return f"Wrote {counted(found.rows, noun)} to {target}."

    ask_where(state, "Write scores", f"{file_stem(inputs[0])}-scores.csv", write, entries=[which])


def score_file(state: AppState, model: Model) -> None:
    inputs = data_files(state)
    fit = state.results.fit

    def write(path: str, target: Path) -> str:
        reading = model.reading if os.path.realpath(path) in inputs else Reading()
        source = open_for_scoring(model, [path], reading)
        with writing(target, [path, *inputs]) as stream:
            found = write_scores(model, source, stream)
        sentences = [f"Wrote {counted(found.rows, 'row')} to {target}."]
        if found.tally:
            sentences.append(f"{fit.family.error_name} {figure(found.tally.error)}.")
        return " ".join([*sentences, *(note.message for note in found.notes if note.effect)])

    def chosen(path: str) -> None:
        if os.path.realpath(path) in inputs and fit.rows["test"] and not fit.test_open:
            hint = "w writes the others; T opens them."
            raise FitbenchError("That file holds the sealed test rows.", hint)
        name = f"{file_stem(path)}-scores.csv"
        ask_where(state, f"Score {Path(path).name}", name, partial(write, path), inputs=[path])

    pick_file("Score the rows of", chosen)
