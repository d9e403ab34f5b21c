"""Commands that open a file, add one, or go back to earlier work."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from itertools import islice
from pathlib import Path

from ....core.errors import FitbenchError
from ....core.notes import counted
from ....core.saving.files import EXAMPLES
from ....core.saving.project import SUFFIXES
from ....core.saving.state import read_slot
from ....core.settings import Reading
from ....core.workspace import DataFile, Workspace
from ...options import Options
from ...state.app_state import AppState
from ...state.opening import EXAMPLE_FILES
from ...state.remedies import remedied
from ...state.tasks import Stopped
from ..dialogs.menu import Item, Menu, narrowed
from .reading import reading_form

TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".tab", ".gz", ".bz2", ".xz", ".zip")
OTHER_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".feather")
STATISTICS_SUFFIXES = (".dta", ".sav", ".xpt", ".sas7bdat")
LISTED_SUFFIXES = (*TEXT_SUFFIXES, *OTHER_SUFFIXES, *STATISTICS_SUFFIXES, *SUFFIXES)
MOST_ENTRIES = 5_000


def pick_file(
    title: str, chosen: Callable[[str], None], more: Sequence[Item] = (), typed: str = ""
) -> None:
    """What is typed is a path: its folder is listed, narrowed by the rest."""

    def items(text: str) -> list[Item]:
        folder, slash, start = text.rpartition("/")
        files = []
        folders = []
        for entry in _entries(folder + slash):
            path = folder + slash + entry.name
            if entry.name.startswith(".") and not start.startswith("."):
                continue
            if os.path.isdir(entry):  # noqa: PTH112 - Path's own raises where access is denied
                enter = partial(pick_file, title, chosen, more, f"{path}/")
                folders.append(
                    Item(f"{entry.name}/", enter, detail="folder", completion=f"{path}/")
                )
            elif start or entry.name.lower().endswith(LISTED_SUFFIXES):
                files.append(Item(entry.name, partial(chosen, str(entry)), completion=path))
        return narrowed([*files, *(() if slash else more), *folders], start)

    Menu(
        title,
        items,
        prompt="type a name or a path",
        typed=typed,
        empty="No such file.",
        keys=[("Enter", "open"), ("Tab", "complete")],
    ).open()


def _entries(folder: str) -> list[Path]:
    with suppress(OSError, ValueError, RuntimeError):  # the last is for an unknown ~user
        entries = islice(Path(folder).expanduser().iterdir(), MOST_ENTRIES)
        return sorted(entries, key=lambda entry: entry.name.casefold())
    return []


def open_file(state: AppState) -> None:
    def open_path(path: str, reading: Reading | None = None) -> None:
        tried = reading or Reading()

        def failed(error: FitbenchError) -> None:
            if path.endswith(SUFFIXES) or isinstance(error, Stopped):
                state.complain(error)
            else:
                reading_form(path, tried, partial(open_path, path), mend).refuse(error)

        def mend(error: FitbenchError) -> None:
            if error.remedy:
                open_path(path, remedied(Workspace(reading=tried), error.remedy).reading)

        state.open([path], Options(asdict(reading) if reading else {}), failed)

    examples = [
        Item(name, partial(open_path, str(EXAMPLES / name)), detail=f"example: {example.about}")
        for name, example in EXAMPLE_FILES.items()
    ]
    pick_file("Open", open_path, examples)


def add_file(state: AppState) -> None:
    def add(path: str) -> None:
        workspace = state.controller.workspace
        real = os.path.realpath(path)
        if any(file.path == real for file in workspace.files):
            raise FitbenchError(f"{Path(path).name} is part of this table already.")
        said = f"Added {Path(path).name}. Rows already split keep their partition."
        state.controller.change(replace(workspace, files=(*workspace.files, DataFile(real))), said)

    pick_file("Add the rows of", add)


def earlier_work(state: AppState) -> None:
    """What another copy of the app, or this one before --fresh, saved on the same file."""
    autosave = state.saver.autosave
    items = []
    for slot in autosave.slots():
        with suppress(FitbenchError, OSError):
            workspace = read_slot(slot).workspace
            when = time.strftime("%Y-%m-%d %H:%M", time.localtime(slot.stat().st_mtime))
            models = counted(len(workspace.models), "model")
            label = f"{models}, {counted(len(workspace.recipe), 'step')}"
            label += f": {workspace.spec.formula[:100]}" if workspace.spec else ""
            restore = partial(state.controller.change, workspace, "Restored. u undoes.")
            if slot != autosave.slot:
                items.append(Item(label, restore, detail=when))
    Menu("Earlier work on this file", lambda typed: items, empty="There is none.").open()
