"""`fitbench export`."""

from __future__ import annotations

import sys
from pathlib import Path

from ...core.errors import FitbenchError
from ...core.models.fit import fit_model
from ...core.reading import open_source
from ...core.rows.prepare import prepare
from ...core.saving.files import checksum
from ...core.saving.project import load_project
from ...core.saving.scripts import data_path, script, write_data, write_script
from ..options import Options
from ..text.report import report, write_report
from ..text.summary import text
from .console import show


def export(options: Options) -> None:
    saved, language = Path(options["model"]), options["to"]
    workspace = load_project(saved, options["data"]).workspace
    if workspace.spec is None:
        raise FitbenchError(f"{saved} holds no model yet.", "Fit one in the app, and save it again.")
    for file in workspace.files:
        if file.sha256 and Path(file.path).exists() and checksum(file.path) != file.sha256:
            message = f"{file.path} is not the file that {saved} was made from: its contents differ."
            raise FitbenchError(message, "Name the original with --data, or fit the model again.")
    files = [file.path for file in workspace.files]
    dataset = prepare(open_source(files, workspace.reading), workspace.reading, workspace.split, workspace.recipe)
    fit, inputs = fit_model(dataset, workspace.spec), [*files, str(saved)]
    target = None if options["output"] in (None, "-") else Path(options["output"])
    if language == "markdown" and target:
        write_report(fit, target, inputs)
    elif language == "markdown":
        sys.stdout.write(report(fit, files))
    elif target:
        write_script(fit, language, target, inputs)
    else:
        write_data(fit, data_path(saved), inputs)
        sys.stdout.write(script(fit, language, str(data_path(saved).absolute())))
    if language != "markdown":
        show(text(f"Wrote {data_path(target or saved)}, which the script reads."), sys.stderr)
