"""From a workspace to its results, off the UI thread. Stages that have not changed are reused."""

from __future__ import annotations

import threading
from dataclasses import dataclass, replace

import numpy as np

from ...core.errors import FitbenchError
from ...core.models.fit import Fit, fit_model
from ...core.reading import first_rows, open_source
from ...core.rows.browse import ShownRows
from ...core.rows.dataset import Dataset
from ...core.rows.prepare import prepare, with_steps
from ...core.rows.split import TEST, once_trained, settled
from ...core.saving.files import identified
from ...core.settings import Spec, Split
from ...core.workspace import ViewState, Workspace

KEPT_FITS = 4
FIRST_ROWS = 200
ALL_ROWS = (100.0, 0.0, 0.0)  # the shares of a split that holds nothing out


@dataclass(frozen=True, eq=False, kw_only=True)
class Built:
    workspace: Workspace  # with its checksums and its sampler settled
    table: ShownRows
    fit: Fit | None = None
    error: FitbenchError | None = None  # why its model does not fit
    once_trained: int = 0  # test rows that an earlier split trained or validated on
    warning: str = ""
    partial: bool = False  # only the top of the file, while the rest is read


class Engine:
    def __init__(self) -> None:
        self._loaded: Built | None = None
        self._fits: list[Fit] = []
        self._lock = threading.Lock()

    def build(self, workspace: Workspace, view_state: ViewState) -> Built:
        built = self.load(workspace)
        dataset = built.table.dataset
        reused = once_trained(dataset.source, dataset.partition, view_state.past_splits)
        built = replace(built, once_trained=reused)
        if workspace.spec is None:
            return built
        try:
            return replace(built, fit=self.fit(dataset, workspace.spec, view_state.test_open))
        except FitbenchError as error:
            return replace(built, error=error)

    def load(self, workspace: Workspace) -> Built:
        """The table, read, split and cleaned, with no fit."""
        with self._lock:
            self._loaded = _load(workspace, self._loaded)
            return self._loaded

    def fit(self, dataset: Dataset, spec: Spec, test_open: bool = False) -> Fit:
        """A new threshold needs no new fit."""
        plain = replace(spec, threshold=None, miss_cost=None)
        kept = [fit for fit in self._fits if fit.dataset is dataset]
        found = next((fit for fit in kept if (fit.spec, fit.test_open) == (plain, test_open)), None)
        found = found or fit_model(dataset, plain, test_open, earlier=kept)
        self._fits = [found, *(fit for fit in kept if fit is not found)][:KEPT_FITS]
        return found if spec == plain else replace(found, problem=replace(found.problem, spec=spec))


def _paths(workspace: Workspace) -> list[str]:
    return [file.path for file in workspace.files]


def _load(workspace: Workspace, last: Built | None) -> Built:
    paths = _paths(workspace)
    if last and (_paths(last.workspace), last.workspace.reading) == (paths, workspace.reading):
        source = last.table.dataset.source
        files = last.workspace.files
    else:
        last = None
        source = open_source(paths, workspace.reading)
        files = identified(paths)
    warning = ""
    pairs = zip(workspace.files, files, strict=True)
    if any(old.sha256 not in ("", new.sha256) for old, new in pairs):
        lost = len(workspace.recipe) - len(workspace.without_row_steps().recipe)
        ending = f": row edits were set aside ({lost})." if lost else " since this work was saved."
        warning = f"The data file has changed{ending}"
        workspace = workspace.without_row_steps()
    workspace = replace(workspace, files=files, split=settled(workspace.split, source))
    if last is None or last.workspace.split != workspace.split:
        table = ShownRows.of(prepare(source, workspace.reading, workspace.split, workspace.recipe))
    elif last.workspace.recipe != workspace.recipe:
        table = ShownRows.of(with_steps(last.table.dataset, workspace.recipe))
    else:
        table = last.table
    return Built(workspace=workspace, table=table, warning=warning)


def first_look(workspace: Workspace) -> Built:
    """The top rows, all treated as test rows, since their true partition is not known yet."""
    source = first_rows(_paths(workspace), workspace.reading, FIRST_ROWS)
    dataset = prepare(source, workspace.reading, Split())
    dataset = replace(dataset, partition=np.full(dataset.rows, TEST, np.int8))
    return Built(workspace=workspace, table=ShownRows.of(dataset), partial=True)
