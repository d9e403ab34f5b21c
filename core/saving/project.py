"""Projects: a workspace that opens on another machine, beside its data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import FitbenchError
from ..notes import counted
from ..settings import parse_shares
from ..workspace import DataFile, Project
from . import formats
from .files import located, relative_to, writing

FORMAT = "fitbench-project"
SUFFIXES = (".fitbench", ".json")


def save_project(project: Project, path: Path) -> None:
    files = project.workspace.files
    portable = replace(project.workspace, files=relative_to(files, path.resolve().parent))
    with writing(path, [file.path for file in files]) as stream:
        stream.write(formats.encode(FORMAT, replace(project, workspace=portable)))


def decode_project(path: Path, contents: bytes) -> Project:
    return _checked(path, formats.decode(path, contents, Project))


def _checked(path: Path, project: Project) -> Project:
    """What the types alone cannot say."""
    if not project.workspace.files:
        raise formats.malformed(path, "it names no data")
    for split in (project.workspace.split, *project.view_state.past_splits):
        try:
            parse_shares("/".join(map(repr, split.shares)))
        except FitbenchError as error:
            raise formats.malformed(path, error.message) from None
    return project


def load_project(path: Path, data: Sequence[str] = ()) -> Project:
    """A project, or a saved model as one. `data` names its data files, if they have moved."""
    kind, contents = formats.read(path)
    if kind == FORMAT:
        project = decode_project(path, contents)
    else:
        from .model_file import SavedModel

        project = _checked(path, Project(formats.decode(path, contents, SavedModel).workspace))
    files = project.workspace.files
    if data and len(data) != len(files):
        raise FitbenchError(
            f"{path} was made from {counted(len(files), 'data file')}.",
            "Give --data once for each, in order.",
        )
    if data:
        files = tuple(
            DataFile(str(Path(name).absolute()), file.sha256)
            for name, file in zip(data, files, strict=True)
        )
    else:
        files = tuple(located(file, path.resolve().parent) for file in files)
    workspace = replace(project.workspace, files=files)
    return on_its_rows(replace(project, workspace=workspace), path)


def on_its_rows(project: Project, path: Path) -> Project:
    """The step of the migration to version 3 that needs the data, once those have been found."""
    if not path.is_file() or formats.version_of(path) >= 3:
        return project
    from .pinning import pinned  # the app starts without numpy

    return pinned(project)
