"""`fitbench export`."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...core.errors import FitbenchError
from ...core.models.fit import Fit, fit_model, refit_on_all_rows
from ...core.reading import open_source
from ...core.results.document import Sentences
from ...core.results.export import FORMATS, Exportable, Format, chart_named, exported, write_export
from ...core.rows.prepare import prepare
from ...core.saving import formats, model_file
from ...core.saving.files import checksum
from ...core.saving.project import load_project
from ...core.saving.scripts import data_path, script, write_data, write_script
from ...core.workspace import Workspace
from ..options import Options
from ..render.chart import text_chart
from .console import show_document, show_file

_OTHER_DATA = "Name the original with --data, or fit the model again."


def export(options: Options) -> None:
    saved = Path(options["model"])
    to = options["to"]
    if options["chart"] and to not in ("png", "svg"):
        raise FitbenchError("--chart chooses a picture.", "Give it with --to png or --to svg.")
    workspace = load_project(saved, options["data"]).workspace
    fit = refit(saved, workspace)
    files = [file.path for file in workspace.files]
    if to in FORMATS:
        result = chart_named(fit, options["chart"]) if options["chart"] else fit
        hand_over(result, to, options["output"], files, [str(saved)])
        return
    inputs = [*files, str(saved)]
    target = None if options["output"] in (None, "-") else Path(options["output"])
    if target:
        write_script(fit, to, target, inputs)
    else:
        write_data(fit, data_path(saved), inputs)
        show_file(script(fit, to, str(data_path(saved).absolute())).encode())
    show_document(
        [Sentences([f"Wrote {data_path(target or saved)}, which the script reads."])], sys.stderr
    )


def hand_over(
    result: Exportable,
    to: Format,
    output: str | None,
    files: Sequence[str],
    inputs: Sequence[str] = (),
) -> None:
    """To the file that -o names, or else to standard output."""
    if output and output != "-":
        write_export(result, Path(output), to, files=files, inputs=inputs, draw=text_chart)
    elif to == "png" and sys.stdout.isatty():
        raise FitbenchError("A terminal cannot show a PNG file.", "Name a file with -o.")
    else:
        show_file(exported(result, to, files, text_chart))


def refit(saved: Path, workspace: Workspace) -> Fit:
    """The saved model, fitted again: exports and effects need its rows."""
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
    dataset = prepare(source, workspace.reading, workspace.split, workspace.recipe)
    fit = fit_model(dataset, workspace.spec)
    if formats.read(saved)[0] != model_file.FORMAT:
        return fit
    model = model_file.load_model(saved)
    fit = refit_on_all_rows(fit) if model.all_rows else fit
    # Piped data left no checksum. The columns' means tell its rows from others.
    old = model.estimates.centre
    new = fit.estimates.centre
    if (
        old.shape != new.shape
        or not np.allclose(old, new, rtol=1e-6)
        or model.estimates.df != fit.estimates.df
    ):
        raise FitbenchError(f"These data do not give the model that {saved} holds.", _OTHER_DATA)
    return fit
