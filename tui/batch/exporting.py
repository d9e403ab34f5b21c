"""`fitbench export`."""

from __future__ import annotations

import sys
from pathlib import Path

import numpy as np

from ...core.errors import FitbenchError
from ...core.models.fit import Fit, fit_model, refit_on_all_rows
from ...core.reading import open_source
from ...core.rows.prepare import prepare
from ...core.saving import formats, model_file
from ...core.saving.files import checksum
from ...core.saving.project import load_project
from ...core.saving.scripts import data_path, script, write_data, write_script
from ...core.workspace import Workspace
from ..options import Options
from ..render.report import report, write_report
from ..render.summary import text
from .console import show, show_file

_OTHER_DATA = "Name the original with --data, or fit the model again."


def export(options: Options) -> None:
    saved, language = Path(options["model"]), options["to"]
    workspace = load_project(saved, options["data"]).workspace
    fit, files = _refit(saved, workspace), [file.path for file in workspace.files]
    inputs = [*files, str(saved)]
    target = None if options["output"] in (None, "-") else Path(options["output"])
    if language == "markdown" and target:
        write_report(fit, target, inputs)
    elif language == "markdown":
        show_file(report(fit, files))
    elif target:
        write_script(fit, language, target, inputs)
    else:
        write_data(fit, data_path(saved), inputs)
        show_file(script(fit, language, str(data_path(saved).absolute())))
    if language != "markdown":
        show(text(f"Wrote {data_path(target or saved)}, which the script reads."), sys.stderr)


def _refit(saved: Path, workspace: Workspace) -> Fit:
    """The saved model, fitted again: an export needs its rows."""
    if workspace.spec is None:
        raise FitbenchError(
            f"{saved} holds no model yet.", "Fit one in the app, and save it again."
        )
    for file in workspace.files:
        if file.sha256 and checksum(file.path) not in (file.sha256, ""):
            message = (
                f"{file.path} is not the file that {saved} was made from: its contents differ."
            )
            raise FitbenchError(message, _OTHER_DATA)
    source = open_source([file.path for file in workspace.files], workspace.reading)
    fit = fit_model(
        prepare(source, workspace.reading, workspace.split, workspace.recipe), workspace.spec
    )
    if formats.read(saved)[0] != model_file.FORMAT:
        return fit
    model = model_file.load_model(saved)
    fit = refit_on_all_rows(fit) if model.all_rows else fit
    # Piped data left no checksum. The means of the columns tell its rows from others, however unstable the slopes.
    old, new = model.estimates.centre, fit.estimates.centre
    if (
        old.shape != new.shape
        or not np.allclose(old, new, rtol=1e-6)
        or model.estimates.df != fit.estimates.df
    ):
        raise FitbenchError(f"These data do not give the model that {saved} holds.", _OTHER_DATA)
    return fit
