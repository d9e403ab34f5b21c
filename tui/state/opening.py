"""What to open: the examples, and for any file the work that was saved on it."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ...core.errors import FitbenchError
from ...core.saving.files import EXAMPLES, checksum
from ...core.saving.project import SUFFIXES, load_project
from ...core.saving.state import Autosave
from ...core.settings import Spec, Split
from ...core.workspace import DataFile, Project, ViewState, Workspace
from ..options import Options
from .engine import Built, Engine, first_look

LARGE_BYTES = 20_000_000


@dataclass(frozen=True)
class Example:
    about: str
    formula: str | None = None
    split: Split = Split()  # noqa: RUF009 - frozen
    view: str = "Model"


EXAMPLE_FILES = {
    "Toyota.csv": Example(
        "used car prices, 10 columns", "Price ~ .", Split((90, 10, 0), 42, "r-old")
    ),
    "ToyotaCorolla.csv": Example("the same cars, all 39 columns"),
    "WestRoxbury.csv": Example("house values, with a leak", "`TOTAL VALUE` ~ ."),
    "UniversalBank.csv": Example(
        "who takes a loan", "`Personal Loan` ~ . - `ZIP Code`", Split((60, 40, 0))
    ),
    "Cosmetics.csv": Example("shopping baskets", view="Recommend"),
}


@dataclass(frozen=True, eq=False, kw_only=True)
class Opened:
    engine: Engine
    built: Built
    view_state: ViewState
    autosave: Autosave
    message: str = ""
    overruled: tuple[Workspace, ...] = ()  # the saved one, if options changed it, for undo
    displaced: bool = False  # there is saved work, but it did not open


def open_work(
    paths: Sequence[str], options: Options, on_first_look: Callable[[Built], None]
) -> Opened:
    """Saved work is resumed unless `--fresh` is given. Options win over it."""
    paths = [os.path.realpath(path) for path in paths or [str(EXAMPLES / "Toyota.csv")]]
    is_project = len(paths) == 1 and paths[0].endswith(SUFFIXES)
    # Piped data has no lasting name, and a project that was saved again is another project.
    key = [checksum(path) if options["piped"] else path for path in paths] + [
        checksum(paths[0])
    ] * is_project
    autosave = Autosave(key)
    saved, message = (None, "") if options["fresh"] or options["data"] else autosave.resume()
    if saved and options["piped"]:
        files = [
            replace(file, path=path)
            for file, path in zip(saved.workspace.files, paths, strict=False)
        ]
        saved = replace(
            saved,
            workspace=replace(
                saved.workspace, files=(*files, *saved.workspace.files[len(files) :])
            ),
        )
    if saved:
        resumed = message or "Resumed your work. --fresh starts over."
        try:
            return _opened(saved, options, autosave, resumed, on_first_look)
        except FitbenchError as error:
            message = (
                f"Your saved work does not open: {error.message} It is kept; : lists earlier work."
            )
            autosave.release()
    project = (
        load_project(Path(paths[0]), options["data"] or ())
        if is_project
        else _new(paths, options["formula"])
    )
    return replace(
        _opened(project, options, autosave, message, on_first_look), displaced=saved is not None
    )


def _new(paths: Sequence[str], formula: str | None) -> Project:
    workspace = Workspace(tuple(map(DataFile, paths)))
    example = EXAMPLE_FILES.get(Path(paths[0]).name) if Path(paths[0]).parent == EXAMPLES else None
    if example is None:
        return Project(workspace)
    workspace, formula = replace(workspace, split=example.split), formula or example.formula
    return Project(
        workspace.accepting(Spec(formula)) if formula else workspace, ViewState(example.view)
    )


def _opened(
    project: Project,
    options: Options,
    autosave: Autosave,
    message: str,
    on_first_look: Callable[[Built], None],
) -> Opened:
    workspace = options.workspace(project.workspace)
    # An example's own model was never seen, so it has trained on nothing.
    view_state = (
        project.view_state.after(project.workspace, workspace)
        if project.workspace.files[0].sha256
        else project.view_state
    )
    if options["formula"] is not None and workspace.spec != project.workspace.spec:
        view_state = replace(view_state, draft=None)
    if any(
        Path(file.path).is_file() and Path(file.path).stat().st_size > LARGE_BYTES
        for file in workspace.files
    ):
        on_first_look(first_look(workspace))
    engine = Engine()
    built = engine.build(workspace, view_state)
    if built.warning:
        autosave.release()  # the edits that were set aside stay in the old slot
    overruled = (
        (project.workspace,)
        if project.workspace.files[0].sha256 and workspace != project.workspace
        else ()
    )
    lost = any(step.row and step not in workspace.recipe for step in project.workspace.recipe)
    message += (
        f" Your options were applied{', without the row edits' * lost}; u undoes that."
        * len(overruled)
    )
    return Opened(
        engine=engine,
        built=built,
        view_state=view_state,
        autosave=autosave,
        message=built.warning or message.strip(),
        overruled=overruled,
    )
