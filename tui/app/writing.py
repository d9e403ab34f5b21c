"""Commands that write files. Each asks before it overwrites, and runs off the UI thread."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ...core.errors import FitbenchError
from ...core.models.fit import refit_on_all_rows
from ...core.models.model import Model
from ...core.models.residuals import model_of
from ...core.notes import counted, figure
from ...core.rows.split import PARTITIONS, TEST
from ...core.saving.files import refuse_input, writing
from ...core.saving.model_file import save_model
from ...core.saving.project import save_project
from ...core.saving.scores import Scored, write_own_scores, write_scores
from ...core.saving.scoring_input import open_for_scoring
from ...core.saving.scripts import Language, data_path, write_script
from ...core.settings import Reading
from ..render.lines import wrap
from ..render.report import write_report
from ..widgets.dialog import Page
from ..widgets.form import Entry, Form
from ..widgets.menu import Item, Menu, narrowed
from .browsing import pick_file

if TYPE_CHECKING:
    from .workbench import Workbench

ALL = "all"


def _inputs(app: Workbench) -> list[str]:
    return [file.path for file in app.state.built.workspace.files]


def _stem(path: str) -> str:
    return Path(path).name.partition(".")[0] or "fitbench"


def _ask(
    app: Workbench,
    title: str,
    name: str,
    work: Callable[..., str],
    entries: Sequence[Entry] = (),
    inputs: Sequence[str] = (),
    companion: Callable[[Path], Path] | None = None,
) -> None:
    """`work` gets the path and the other entries' values, and says what it wrote."""

    def accept(typed: str, *values: str) -> None:
        if not typed:
            raise FitbenchError("Give the file a name.")
        target = Path(os.path.expanduser(typed))  # noqa: PTH111 - Path's own raises for an unknown ~user
        targets = [target, *([companion(target)] if companion else [])]
        for path in targets:
            refuse_input(path, [*_inputs(app), *inputs])

        def start() -> None:
            app.tasks.start("write", lambda: work(target, *values), app.say, form.refuse)

        if existing := [str(path) for path in targets if os.path.lexists(path)]:
            Page(
                app,
                "Overwrite?",
                lambda width: wrap(f"{' and '.join(existing)}: already there.", width),
                start,
            ).open()
        else:
            start()

    form = Form(
        app,
        title,
        [Entry("File", name, "Type another name, or press → to edit this one."), *entries],
        accept,
    )
    form.open()


def _scored(found: Scored, target: Path, error_name: str) -> str:
    error = f" {error_name} {figure(found.tally.error)}." if found.tally else ""
    return " ".join(
        [
            f"Wrote {counted(found.rows, 'row')} to {target}.{error}",
            *(note.message for note in found.notes if note.effect),
        ]
    )


def write_own(app: Workbench) -> None:
    fit, inputs = app.results.fit, _inputs(app)
    sets = [name for name in ("validation", "test", "train") if name in fit.tallies]

    def work(target: Path, name: str) -> str:
        partition = fit.dataset.partition
        rows = (
            (partition != TEST) | fit.test_open
            if name == ALL
            else partition == PARTITIONS.index(name)
        )
        with writing(target, inputs) as stream:
            found = write_own_scores(model_of(fit), fit.dataset, rows, stream)
        return f"Wrote {counted(found.rows, 'row' if name == ALL else f'{name} row')} to {target}."

    shown = "test" if app.results.shown_set == "test" else sets[0]
    rows = Entry(
        "Rows",
        shown,
        "All leaves out a sealed test set. To score another file, press 6 and S.",
        [*sets, ALL],
    )
    _ask(app, "Write scores", f"{_stem(inputs[0])}-scores.csv", work, [rows])


def score_file(app: Workbench, model: Model) -> None:
    inputs, error_name = _inputs(app), app.results.fit.family.error_name

    def chosen(path: str) -> None:
        def work(target: Path) -> str:
            source = open_for_scoring(
                model, [path], model.reading if os.path.realpath(path) in inputs else Reading()
            )
            with writing(target, [path, *inputs]) as stream:
                return _scored(write_scores(model, source, stream), target, error_name)

        if (
            os.path.realpath(path) in inputs
            and (fit := app.results.fit).rows["test"]
            and not fit.test_open
        ):
            raise FitbenchError(
                "That file holds the sealed test rows.", "w writes the others; T opens them."
            )
        _ask(app, f"Score {Path(path).name}", f"{_stem(path)}-scores.csv", work, inputs=[path])

    pick_file(app, "Score the rows of", chosen)


def save_or_export(app: Workbench) -> None:
    state, fit, inputs = app.state, app.state.built.fit, _inputs(app)
    project, files, stem = state.project, state.built.workspace.files, _stem(inputs[0])

    def item(
        label: str, about: str, name: str, write: Callable[[Path], object], script: bool = False
    ) -> Item:
        def work(target: Path) -> str:
            write(target)
            return f"Wrote {target}" + (f" and {data_path(target)}." if script else ".")

        return Item(
            label,
            partial(_ask, app, label, name, work, companion=data_path if script else None),
            about,
        )

    items = [
        item(
            "Project",
            "everything here, for a colleague",
            f"{stem}.fitbench",
            partial(save_project, project),
        )
    ]
    if fit:

        def model(path: Path, final: bool = False) -> None:
            save_model(model_of(refit_on_all_rows(fit) if final else fit, final), path, files)

        def script(language: Language) -> Callable[[Path], None]:
            return lambda path: write_script(fit, language, path, inputs)

        items += [
            item("Model", "for fitbench score", f"{stem}-model.json", model),
            item(
                "Final model",
                "refitted on all rows, test too",
                f"{stem}-final.json",
                partial(model, final=True),
            ),
            item(
                "Markdown report",
                "tables and charts",
                f"{stem}-report.md",
                partial(write_report, fit, inputs=inputs),
            ),
            item("R script", "with the cleaned data", f"{stem}-fit.R", script("r"), True),
            item(
                "Python script",
                "for pandas and statsmodels",
                f"{stem}_fit.py",
                script("python"),
                True,
            ),
        ]
    Menu(
        app, "Save or export", lambda typed: narrowed(items, typed), "type to narrow the list"
    ).open()
