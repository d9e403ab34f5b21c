"""From a workspace to its results, reusing whichever stages have not changed. Runs off the UI thread."""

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
from ...core.workspace import DataFile, ViewState, Workspace

KEPT_FITS = 4
FIRST_ROWS = 200
ALL_ROWS = (100.0, 0.0, 0.0)  # the shares of a split that holds nothing out


@dataclass(frozen=True, eq=False)
class Built:
    workspace: Workspace  # with its checksums and its sampler settled
    table: ShownRows
    fit: Fit | None = None
    error: FitbenchError | None = None  # why its model does not fit
    once_trained: int = 0  # test rows that an earlier split trained or validated on
    warning: str = ""
    partial: bool = False  # only the top of the file, while the rest is read


@dataclass(frozen=True, eq=False)
class _Loaded:
    files: tuple[DataFile, ...]
    table: ShownRows


class Engine:
    def __init__(self) -> None:
        self._loaded: _Loaded | None = None
        self._fits: list[Fit] = []
        self._lock = threading.Lock()

    def build(self, workspace: Workspace, view_state: ViewState) -> Built:
        with self._lock:
            workspace, table, warning = self._load(workspace)
        dataset = table.dataset
        built = Built(
            workspace,
            table,
            once_trained=once_trained(dataset.source, dataset.partition, view_state.past_splits),
            warning=warning,
        )
        try:
            return replace(
                built,
                fit=self.fit(dataset, workspace.spec, view_state.test_open)
                if workspace.spec
                else None,
            )
        except FitbenchError as error:
            return replace(built, error=error)

    def _load(self, workspace: Workspace) -> tuple[Workspace, ShownRows, str]:
        last, paths = self._loaded, [file.path for file in workspace.files]
        if (
            last
            and [file.path for file in last.files] == paths
            and last.table.dataset.reading == workspace.reading
        ):
            files, source = last.files, last.table.dataset.source
        else:
            last, source, files = None, open_source(paths, workspace.reading), identified(paths)
        warning = ""
        if any(
            old.sha256 not in ("", new.sha256)
            for old, new in zip(workspace.files, files, strict=True)
        ):
            lost = len(workspace.recipe) - len(workspace.without_row_steps().recipe)
            warning = "The data file has changed" + (
                f": row edits were set aside ({lost})." if lost else " since this work was saved."
            )
            workspace = workspace.without_row_steps()
        workspace = replace(workspace, files=files, split=settled(workspace.split, source))
        if not last or last.table.dataset.split != workspace.split:
            table = ShownRows.of(
                prepare(source, workspace.reading, workspace.split, workspace.recipe)
            )
        elif sorted(map(str, workspace.recipe)) != sorted(
            str(a.step) for a in last.table.dataset.recipe.steps
        ):
            table = ShownRows.of(with_steps(last.table.dataset, workspace.recipe))
        else:
            table = last.table
        self._loaded = _Loaded(files, table)
        return workspace, table, warning

    def fit(self, dataset: Dataset, spec: Spec, test_open: bool = False) -> Fit:
        """A new threshold needs no new fit."""
        plain = replace(spec, threshold=None, miss_cost=None)
        kept = [fit for fit in self._fits if fit.dataset is dataset]
        found = next((fit for fit in kept if (fit.spec, fit.test_open) == (plain, test_open)), None)
        found = found or fit_model(dataset, plain, test_open, earlier=kept)
        self._fits = [found, *(fit for fit in kept if fit is not found)][:KEPT_FITS]
        return found if spec == plain else replace(found, problem=replace(found.problem, spec=spec))


def first_look(workspace: Workspace) -> Built:
    """The top rows, all treated as test rows, since their true partition is not known yet."""
    source = first_rows([file.path for file in workspace.files], workspace.reading, FIRST_ROWS)
    dataset = prepare(source, workspace.reading, Split())
    return Built(
        workspace,
        ShownRows.of(replace(dataset, partition=np.full(dataset.rows, TEST, np.int8))),
        partial=True,
    )
