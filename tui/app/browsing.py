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
from typing import TYPE_CHECKING

from ...core.errors import FitbenchError
from ...core.notes import counted
from ...core.saving.files import EXAMPLES
from ...core.saving.project import SUFFIXES
from ...core.saving.state import read_slot
from ...core.settings import Reading
from ...core.workspace import DataFile
from ..options import Options
from ..state.opening import EXAMPLE_FILES
from ..state.tasks import Stopped
from ..widgets.field import Field
from ..widgets.menu import Item, Menu, narrowed
from .reading_form import reading_form

if TYPE_CHECKING:
    from .workbench import Workbench

DATA_SUFFIXES = [
    ".csv",
    ".tsv",
    ".txt",
    ".dat",
    ".tab",
    ".gz",
    ".bz2",
    ".xz",
    ".zip",
    ".xlsx",
    ".xlsm",
    ".xls",
    ".ods",
    ".dta",
    ".parquet",
]
MOST_ENTRIES = 5_000


def pick_file(
    app: Workbench,
    title: str,
    chosen: Callable[[str], None],
    more: Sequence[Item] = (),
    typed: str = "",
) -> None:
    """What is typed is a path: its folder is listed, narrowed by the rest."""

    def items(text: str) -> list[Item]:
        folder, start = os.path.split(text)
        files, folders = [], []
        with (
            suppress(OSError, ValueError),
            os.scandir(os.path.expanduser(folder or ".")) as entries,  # noqa: PTH111
        ):
            for entry in sorted(
                islice(entries, MOST_ENTRIES), key=lambda entry: entry.name.casefold()
            ):
                path = os.path.join(folder, entry.name)  # noqa: PTH118
                if entry.name.startswith(".") and not start.startswith("."):
                    continue
                if os.path.isdir(entry.path):  # noqa: PTH112
                    again = partial(pick_file, app, title, chosen, more, f"{path}/")
                    folders.append(Item(f"{entry.name}/", again, "folder", completion=f"{path}/"))
                elif start or entry.name.casefold().endswith((*DATA_SUFFIXES, *SUFFIXES)):
                    files.append(Item(entry.name, partial(chosen, entry.path), completion=path))
        return narrowed([*files, *(() if folder else more), *folders], start)

    menu = Menu(
        app,
        title,
        items,
        "type a name or a path",
        "No such file.",
        [("Enter", "open"), ("Tab", "complete")],
    )
    menu.field = Field(typed)
    menu.open()


def open_file(app: Workbench) -> None:
    def opening(path: str, reading: Reading | None = None) -> None:
        def failed(error: FitbenchError) -> None:
            if path.endswith(SUFFIXES) or isinstance(error, Stopped):
                return app.complain(error)
            return reading_form(app, path, reading or Reading(), partial(opening, path)).refuse(
                error
            )

        app.open([path], Options(asdict(reading) if reading else {}), failed)

    examples = [
        Item(name, partial(opening, str(EXAMPLES / name)), f"example: {found.about}")
        for name, found in EXAMPLE_FILES.items()
    ]
    pick_file(app, "Open", opening, examples)


def add_file(app: Workbench) -> None:
    def adding(path: str) -> None:
        workspace, real = app.state.workspace, os.path.realpath(path)
        if any(file.path == real for file in workspace.files):
            raise FitbenchError(f"{Path(path).name} is part of this table already.")
        said = f"Added {Path(path).name}. Rows already split keep their partition."
        app.state.change(replace(workspace, files=(*workspace.files, DataFile(real))), said)

    pick_file(app, "Add the rows of", adding)


def earlier_work(app: Workbench) -> None:
    """What another copy of the app, or this one before --fresh, saved on the same file."""
    state, items = app.state, []
    for slot in state.autosave.slots():
        with suppress(FitbenchError, OSError):
            workspace = read_slot(slot).workspace
            when = time.strftime("%Y-%m-%d %H:%M", time.localtime(slot.stat().st_mtime))
            label = f"{counted(len(workspace.models), 'model')}, {counted(len(workspace.recipe), 'step')}"
            label += f": {workspace.spec.formula[:100]}" if workspace.spec else ""
            if slot != state.autosave.slot:
                items.append(
                    Item(label, partial(state.change, workspace, "Restored. u undoes."), when)
                )
    Menu(app, "Earlier work on this file", lambda typed: items, empty="There is none.").open()
