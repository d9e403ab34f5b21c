"""`fitbench effects`."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from ...core.errors import FitbenchError
from ...core.models.crossval import CrossValidation
from ...core.models.fit import Fit
from ...core.notes import Note, ranked
from ...core.results.effects.summaries import effects_of
from ...core.results.records import fit_json
from ...core.results.summary import error_blocks, notes_with_cv
from ...core.saving.files import check_target
from ..options import Options
from .console import show_document, show_json
from .fitting import check_outputs, fit_and_write
from .loading import load, spec_of

_Fitted = tuple[Fit, CrossValidation | None, list[Note]]
# A saved model has settled every other option.
_WITH_A_SAVED_MODEL = {
    "files",
    "data",
    "of",
    "by",
    "average",
    "output",
    "as_json",
    "threads",
    "memory",
}


def effects(options: Options) -> None:
    picture = options["output"] and Path(options["output"])
    inputs = [*options["files"], *options["data"]]
    if picture:
        if picture.suffix.lower() not in (".png", ".svg"):
            raise FitbenchError("-o writes the chart.", "End its name in .png or .svg.")
        check_target(picture, inputs)
    fit, cv, notes = _saved(options) if options["formula"] is None else _fitted(options)
    found = effects_of(fit, options["of"], options["by"], options["average"] or "equal")
    if picture:
        from ...core.results.export import write_export

        write_export(found.chart, picture, files=fit.dataset.source.files, inputs=inputs)
    found = replace(found, notes=ranked([*found.notes, *notes]))
    wants_errors = bool(cv or options["test"])
    if options["as_json"]:
        asked = {"formula": fit.spec.formula, "of": options["of"], "by": options["by"]}
        errors = {"metrics": fit_json(fit, cv)["metrics"]} if wants_errors else {}
        show_json(asked | found.record() | errors, found.notes)
    else:
        show_document([*found.blocks(), *(error_blocks(fit, cv) if wants_errors else ())])


def _fitted(options: Options) -> _Fitted:
    if options["data"]:
        raise FitbenchError("--data is for a saved model.", "With -f, the files are the data.")
    check_outputs(options)
    return fit_and_write(load(options), spec_of(options, options["formula"]), options)


def _saved(options: Options) -> _Fitted:
    from ...core.saving.project import load_project
    from .exporting import refit

    saved, *others = map(Path, options["files"])
    if others or saved.suffix.lower() not in (".json", ".fitbench"):
        raise FitbenchError("There is no model.", "Give a formula with -f, or one MODEL.json.")
    if not _WITH_A_SAVED_MODEL.issuperset(options["order"]):
        message = f"{saved} has its own data, split and model, which options cannot change."
        raise FitbenchError(message, "Leave them out, or give the data files and -f.")
    fit = refit(saved, load_project(saved, options["data"]).workspace)
    return fit, None, notes_with_cv(fit, None)
