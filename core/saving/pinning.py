"""Keeps the recipe of an older project on its own rows, where the reader has since changed.

The data are opened once. Wherever the reader now makes a decision that 0.2.0 did not, the ordinary
option that overrules it joins the project's reading.
"""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace

from ..errors import FitbenchError
from ..notes import Note
from ..reading import open_source
from ..settings import Reading
from ..table import Source
from ..workspace import Project, Workspace

_FIRST_PIECE_ROWS = 65_536  # 0.2.0 saw subtotals only if one lay within these


def pinned(project: Project) -> Project:
    workspace = project.workspace
    paths = [file.path for file in workspace.files]
    if not workspace.recipe or "-" in paths:
        return project
    with suppress(FitbenchError):  # whoever opens the data next reports it
        source = open_source(paths, replace(workspace.reading, types=()), hold=False)
        for note in source.notes:
            workspace = replace(workspace, reading=_overruled(workspace, note, source))
    return replace(project, workspace=workspace)


def _overruled(workspace: Workspace, note: Note, source: Source) -> Reading:
    reading = workspace.reading
    last_row = max(step.row for step in workspace.recipe)
    if note.kind == "day numbers":
        dates = [c.name for c in source.columns if c.type == "number" and c.name in note.message]
        return replace(reading, types=(*((name, "date") for name in dates), *reading.types))
    if not last_row:
        return reading
    if note.kind == "second header" and note.remedy:
        return replace(reading, header=int(note.remedy.options[-1]))
    if note.kind == "numeric header" and _was_headerless(source):
        return replace(reading, header=0)
    if note.kind == "more tables" and last_row > source.parts[0].rows:
        return replace(reading, table=0)
    if note.kind == "kept total":
        return replace(reading, drop_last_total=True)
    if note.kind == "totals" and (note.row or 0) > _FIRST_PIECE_ROWS:
        return replace(reading, keep_totals=True, drop_last_total=True)
    return reading


def _was_headerless(source: Source) -> bool:
    """0.2.0 took numbers for names if they were years or began at 0, or stood beside a word."""
    names = [column.name for column in source.columns if column.storage != "label"]
    are_numbers = all(re.fullmatch(r"[-\d.,]+", name) for name in names)
    are_years = len(names) > 1 and all(re.fullmatch(r"(18|19|20|21)\d\d", name) for name in names)
    return are_numbers and not are_years and source.columns[0].name != "0"
