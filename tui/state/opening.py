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
from .engine import ALL_ROWS, Built, Engine, first_look

LARGE_BYTES = 20_000_000
FEW_ROWS = 200  # a smaller table has too few rows to hold any out
RESUMED = "Resumed your work. --fresh starts over."


@dataclass(frozen=True, kw_only=True)
class Example:
    about: str
    formula: str | None = None
    split: Split = Split()  # noqa: RUF009 - frozen
    view: str = "Model"


EXAMPLE_FILES = {
    "Toyota.csv": Example(
        about="used car prices, 10 columns",
        formula="Price ~ .",
        split=Split((90, 10, 0), 42, "r-old"),
    ),
    "ToyotaCorolla.csv": Example(about="the same cars, all 39 columns"),
    "WestRoxbury.csv": Example(about="house values, with a leak", formula="`TOTAL VALUE` ~ ."),
    "UniversalBank.csv": Example(
        about="who takes a loan",
        formula="`Personal Loan` ~ . - `ZIP Code`",
        split=Split((60, 40, 0)),
    ),
    "Flights.csv": Example(about="time in the air, with holes and many levels", view="Columns"),
    "Cosmetics.csv": Example(about="shopping baskets", view="Recommend"),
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
    key = [checksum(path) if options["piped"] else path for path in paths]
    autosave = Autosave([*key, checksum(paths[0])] if is_project else key)
    saved, message = (None, "") if options["fresh"] or options["data"] else autosave.resume()
    if saved:
        saved = _moved_to(saved, paths) if options["piped"] else saved
        try:
            return _opened(saved, options, autosave, message or RESUMED, on_first_look)
        except FitbenchError as error:
            kept = "It is kept; : lists earlier work."
            message = f"Your saved work does not open: {error.message} {kept}"
            autosave.release()
    data = options["data"] or ()
    project = load_project(Path(paths[0]), data) if is_project else _new(paths, options["formula"])
    opened = _opened(project, options, autosave, message, on_first_look)
    return replace(opened, displaced=saved is not None)


def _moved_to(project: Project, paths: Sequence[str]) -> Project:
    """Files that were added later keep their own paths."""
    files = project.workspace.files
    moved = [replace(file, path=path) for file, path in zip(files, paths, strict=False)]
    workspace = replace(project.workspace, files=(*moved, *files[len(moved) :]))
    return replace(project, workspace=workspace)


def _new(paths: Sequence[str], formula: str | None) -> Project:
    workspace = Workspace(files=tuple(map(DataFile, paths)))
    first = Path(paths[0])
    example = EXAMPLE_FILES.get(first.name) if first.parent == EXAMPLES else None
    if example is None:
        return Project(workspace)
    workspace = replace(workspace, split=example.split)
    if formula := formula or example.formula:
        workspace = workspace.accepting(Spec(formula))
    return Project(workspace, ViewState(view=example.view))


def _opened(
    project: Project,
    options: Options,
    autosave: Autosave,
    message: str,
    on_first_look: Callable[[Built], None],
) -> Opened:
    before = project.workspace
    workspace = options.workspace(before)
    is_new = not before.files[0].sha256  # so even an example's model has trained on nothing
    view_state = project.view_state if is_new else project.view_state.after(before, workspace)
    if options["formula"] is not None and workspace.spec != before.spec:
        view_state = replace(view_state, draft=None)
    if any(_is_large(Path(file.path)) for file in workspace.files):
        on_first_look(first_look(workspace))
    engine = Engine()
    asks_to_hold_out = options["split"] or workspace.split.method in ("in-order", "column")
    if is_new and not asks_to_hold_out and engine.load(workspace).table.dataset.rows < FEW_ROWS:
        workspace = replace(workspace, split=replace(workspace.split, shares=ALL_ROWS))
    built = engine.build(workspace, view_state)
    if built.warning:
        autosave.release()  # the edits that were set aside stay in the old slot
    overruled = not is_new and workspace != before
    if overruled:
        lost = any(step.row and step not in workspace.recipe for step in before.recipe)
        without = ", without the row edits" if lost else ""
        message += f" Your options were applied{without}; u undoes that."
    return Opened(
        engine=engine,
        built=built,
        view_state=view_state,
        autosave=autosave,
        message=built.warning or message.strip(),
        overruled=(before,) if overruled else (),
    )


def _is_large(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > LARGE_BYTES
