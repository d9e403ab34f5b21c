"""`fitbench effects`."""

from __future__ import annotations

from pathlib import Path

from ...core.errors import FitbenchError
from ...core.models.fit import Fit
from ...core.notes import Note, ranked
from ...core.results.effects.summaries import effects_of
from ...core.results.document import Notes
from ...core.saving.files import check_target
from ..options import Options
from .console import show_document, show_json
from .fitting import check_outputs, fit_and_write
from .loading import load, spec_of

# A saved model has settled every other option.
_WITH_A_SAVED_MODEL = {"files", "data", "of", "by", "output", "as_json", "threads", "memory"}


def effects(options: Options) -> None:
    picture = options["output"] and Path(options["output"])
    inputs = [*options["files"], *options["data"]]
    if picture:
        if picture.suffix.lower() not in (".png", ".svg"):
            raise FitbenchError("-o writes the chart.", "End its name in .png or .svg.")
        check_target(picture, inputs)
    fit, notes = _saved(options) if options["formula"] is None else _fitted(options)
    found = effects_of(fit, options["of"], options["by"])
    if picture:
        from ...core.results.export import write_export

        write_export(found.chart, picture, files=fit.dataset.source.files, inputs=inputs)
    if options["as_json"]:
        asked = {"formula": fit.spec.formula, "of": options["of"], "by": options["by"]}
        show_json(asked | found.record(), ranked([*found.notes, *notes]))
    else:
        *blocks, _ = found.blocks()
        show_document([*blocks, Notes(ranked([*found.notes, *notes]))])


def _fitted(options: Options) -> tuple[Fit, list[Note]]:
    if options["data"]:
        raise FitbenchError("--data is for a saved model.", "With -f, the files are the data.")
    check_outputs(options)
    fit, _, notes = fit_and_write(load(options), spec_of(options, options["formula"]), options)
    return fit, notes


def _saved(options: Options) -> tuple[Fit, list[Note]]:
    from ...core.saving.project import load_project
    from .exporting import refit

    saved, *others = map(Path, options["files"])
    if others or saved.suffix.lower() not in (".json", ".fitbench"):
        raise FitbenchError("There is no model.", "Give a formula with -f, or one MODEL.json.")
    if options.given(*options.values.keys() - _WITH_A_SAVED_MODEL):
        message = f"{saved} has its own data, split and model, which options cannot change."
        raise FitbenchError(message, "Leave them out, or give the data files and -f.")
    fit = refit(saved, load_project(saved, options["data"]).workspace)
    return fit, list(fit.notes)
