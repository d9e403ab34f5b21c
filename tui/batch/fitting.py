"""`fitbench fit`, and what `select` shares with it. What only an option needs is imported late."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from ...core.errors import FitbenchError
from ...core.models.crossval import CrossValidation
from ...core.models.fit import Fit, fit_model, refit_on_all_rows
from ...core.models.residuals import model_of
from ...core.notes import Note
from ...core.results.document import Element, Notes, Sentences
from ...core.results.records import fit_json
from ...core.results.summary import fit_summary, notes_with_cv
from ...core.rows.dataset import Dataset
from ...core.rows.split import VALIDATION
from ...core.saving.files import check_target, identified, writing
from ...core.settings import Folding, Spec
from ..options import Options
from .console import show_document, show_json
from .loading import load, spec_of

Extra = tuple[dict[str, Any], list[Element]]  # an optional result, as JSON and as text


def fit(options: Options) -> None:
    check_outputs(options)
    fit_and_show(load(options), spec_of(options, options["formula"]), options)


def fit_and_show(dataset: Dataset, spec: Spec, options: Options) -> None:
    fitted, cv, notes = fit_and_write(dataset, spec, options)
    extras = []
    if options["checks"]:
        extras.append(_checks(fitted))
    if options["ideas"]:
        extras.append(_ideas(fitted))
    if options["as_json"]:
        added = {key: value for found, _ in extras for key, value in found.items()}
        show_json(fit_json(fitted, cv) | added, notes)
    else:
        more = [block for _, blocks in extras for block in blocks]
        show_document([*fit_summary(fitted, cv), *more, Notes(notes)])


def folding_of(options: Options) -> Folding | None:
    """The cross-validation that was asked for. --repeats alone means ten folds."""
    if not options["cv"] and not options["repeats"]:
        return None
    folds = options["cv"] or "10"
    repeats = options["repeats"] or 1
    if folds == "loo":
        return Folding(0, repeats)
    if not folds.isdecimal() or int(folds) < 2:
        raise FitbenchError(f"--cv {folds} is not a number of folds.", "Give 2 or more, or loo.")
    return Folding(int(folds), repeats)


def check_outputs(options: Options) -> None:
    """Before the work, so that a slip costs no time."""
    folding_of(options)
    targets = [Path(path) for path in options.given("scores", "save").values()]
    for target in targets:
        if str(target) == "-":
            raise FitbenchError(
                "Standard output carries the results, so - cannot be written to.", "Name a file."
            )
        check_target(target, options["files"])
    if len({os.path.realpath(target) for target in targets}) < len(targets):
        raise FitbenchError("--scores and --save name the same file.", "Give each its own.")
    if options["all_rows"] and not options["save"]:
        raise FitbenchError("--all-rows refits the model that is saved.", "Add --save MODEL.json.")


def fit_and_write(
    dataset: Dataset, spec: Spec, options: Options
) -> tuple[Fit, CrossValidation | None, list[Note]]:
    folding = folding_of(options)
    validation = dataset.partition == VALIDATION
    if options["scores"] and not validation.any():
        raise FitbenchError(
            "--scores writes the validation rows, and there are none.",
            "Hold some out, or use `score`.",
        )
    fitted = fit_model(dataset, spec, options["test"], folding.folds if folding else None)
    cv = _cross_validated(fitted, folding) if folding else None
    notes = notes_with_cv(fitted, cv)
    if options["test"] and "test" not in fitted.tallies:
        notes.append(
            Note("no-test", "There are no test rows to open. Give the split a third share.")
        )
    if options["scores"]:
        from ...core.saving.scores import write_own_scores

        with writing(Path(options["scores"]), options["files"]) as stream:
            write_own_scores(model_of(fitted), dataset, validation, stream)
    if options["save"]:
        from ...core.saving.model_file import save_model

        final = refit_on_all_rows(fitted) if options["all_rows"] else fitted
        save_model(
            model_of(final, options["all_rows"]),
            Path(options["save"]),
            identified(options["files"]),
        )
        if options["all_rows"]:
            refitted = f"The saved model was refitted on all {final.rows['train']:,} rows"
            notes.append(Note("all-rows", f"{refitted}; the figures here are from before that."))
    return fitted, cv, notes


def _cross_validated(fitted: Fit, folding: Folding) -> CrossValidation:
    from ...core.selection.search import cross_validate

    return cross_validate(fitted, folding)


def _checks(fitted: Fit) -> Extra:
    from ...core.diagnosis.checks import influential, residual_tests, training_residuals
    from ...core.results.checks import check_blocks

    residuals = training_residuals(fitted)
    tests = residual_tests(residuals)
    found: dict[str, Any] = {"rows": len(residuals.rows), **tests}
    found["influential"] = influential(residuals)
    if "durbin_watson" in tests:
        found["durbin_watson"] = tests["durbin_watson"].statistic
    return {"checks": found}, check_blocks(residuals, tests)


def _ideas(fitted: Fit) -> Extra:
    from ...core.diagnosis.ideas import find_ideas
    from ...core.results.checks import idea_table

    found = find_ideas(fitted)
    if not found.ideas:
        nothing = f"None of {found.tried:,} moves clearly lowers the cross-validated error."
        return {"ideas": []}, [Sentences([nothing])]
    return {"ideas": found.ideas}, [idea_table(found, fitted.family.error_name)]
