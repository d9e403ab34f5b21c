"""`fitbench select` and `fitbench compare`."""

from __future__ import annotations

import math
from typing import Any

from ...core.errors import FitbenchError
from ...core.jobs import checkpoint, current
from ...core.notes import figure, ranked
from ...core.selection import compare as comparing
from ...core.selection import search as searching
from ...core.settings import Search
from ..options import Options
from ..render import choosing
from ..render.grid import Col
from ..render.summary import BLANK, fit_summary, section, text, with_notes
from .console import interrupt_cancels, show, show_json
from .fitting import check_outputs, fit_and_write, fit_json, folding_of
from .loading import load, spec_of


def select(options: Options) -> None:
    check_outputs(options)
    if options["seconds"] is not None and (
        options["method"] != "exhaustive" or math.isnan(options["seconds"])
    ):
        raise FitbenchError(
            "--seconds limits an exhaustive search.", "Give a number, with --method exhaustive."
        )
    dataset, folding = load(options), folding_of(options)
    folds = (folding.folds or dataset.rows) if folding else 10
    search = Search(
        options["formula"],
        options["method"],
        options["by"],
        options["force"],
        options["max_size"],
        folds,
    )

    def report(best: searching.Selection) -> None:
        score = choosing.criterion_text(search.by, best.chosen.figures[search.by])
        checkpoint(f"Best so far: size {best.chosen.size}, {search.by} {score}. Ctrl-C stops here.")

    with interrupt_cancels(current()):
        found = searching.select(
            dataset, spec_of(options, search.candidates), search, options["seconds"], report
        )
    result, notes = _selection_json(found), found.notes
    lines = text(search.candidates, "Among    ") + text(str(dataset.split), "Split    ")
    lines += text(
        f"{search.method} by {search.by}. {choosing.selection_phrase(found)}", "Search   "
    )
    lines += text(found.positive, "Class    ") if found.positive else []
    lines += [
        *section("", choosing.selection_columns(found)),
        BLANK,
        *text(found.chosen.formula, "Chosen * "),
    ]
    if options.given("test", "cv", "repeats", "scores", "save"):
        fitted, cv, more = fit_and_write(dataset, found.spec, options)
        result["fit"], notes = fit_json(fitted, cv), ranked([*notes, *more])
        lines += [BLANK, *fit_summary(fitted, cv)]
    if options["as_json"]:
        show_json(result, notes)
    else:
        show(with_notes(lines, notes))


def _selection_json(found: searching.Selection) -> dict[str, Any]:
    linear = found.family == "linear"
    error = "rmse" if linear else "log_loss"
    keys = {
        "adj-r2": "adj_r2",
        "validation": f"validation_{error}",
        "cv": f"cv_{error}",
        "p": "p_value",
    }

    def model(candidate: searching.Candidate) -> dict[str, Any]:
        head = {
            "formula": candidate.formula,
            "terms": candidate.terms,
            "size": candidate.size,
            "step": candidate.change,
        }
        losses = (
            {"rss": candidate.loss}
            if linear
            else {"rss": None, "validation_rmse": None, "deviance": candidate.loss}
        )
        return (
            head
            | losses
            | {keys.get(name, name): value for name, value in candidate.figures.items()}
        )

    head = {
        "family": found.family,
        "positive": found.positive,
        "method": found.search.method,
        "by": found.search.by,
    }
    models = {
        "models": [model(candidate) for candidate in found.models],
        "chosen": model(found.chosen),
    }
    return {**head, "rows": found.rows, "exact": found.exact, **models}


def compare(options: Options) -> None:
    specs = [spec_of(options, formula) for formula in options["formulas"]]
    found = comparing.compare(load(options), specs, len(specs) - 1, strict=True)
    entries, last, error = found.entries, found.entries[-1], found.reference.family.error_name
    if others := sorted(
        set(range(len(specs))) - {entry.position for entry in entries if entry.position is not None}
    ):
        message = f"{specs[others[0]].formula} and {last.spec.formula} predict different things."
        raise FitbenchError(message, "Give every formula the same response, or its log or sqrt.")
    names = [
        "mean only" if entry.position is None else f"{entry.position + 1}" for entry in entries
    ]
    differences = [comparing.difference(found, entry, last) for entry in entries[:-1]]
    rows = [
        {"formula": entry.spec.formula, "size": entry.size, **entry.figures} for entry in entries
    ]
    result: dict[str, Any] = {
        "error": error,
        "rows": dict(zip(("train", "validation"), found.rows, strict=True)),
        "models": rows,
    }
    result["against_last"] = differences
    lines = [
        line for number, spec in enumerate(specs) for line in text(spec.formula, f"{number + 1}  ")
    ]
    title = f"{error} on {found.rows[0]:,} training and {found.rows[1]:,} validation rows:"
    lines += [*section(title, choosing.comparison_columns(entries, names))]
    lines += [BLANK] * (len(specs) > 1 or bool(options["seeds"]))
    for name, gap in zip(names[1:], differences[1:], strict=False):
        lines += text(
            " ".join(choosing.difference_sentences(found, gap, f"model {names[-1]}'s")), f"{name}  "
        )
    if options["seeds"]:
        result["seeds"] = errors = comparing.errors_over_seeds(found.reference, options["seeds"])
        lines += text(choosing.seeds_sentence(errors, error))
    if options["degrees"]:
        table = comparing.errors_by_degree(found.reference, options["degrees"])
        heads = ("degree", "train", "validation", "cv")
        result["degrees"] = [dict(zip(heads, row, strict=True)) for row in table]
        lines += section(
            "",
            [Col(head, [figure(row[place]) for row in table]) for place, head in enumerate(heads)],
        )
    if options["as_json"]:
        show_json(result, found.notes)
    else:
        show(with_notes(lines, found.notes))
