"""`fitbench select`."""

from __future__ import annotations

import math

from ...core.errors import FitbenchError
from ...core.jobs import checkpoint, current
from ...core.notes import ranked
from ...core.results.document import Element, Facts, Notes
from ...core.results.records import fit_json, selection_json
from ...core.results.selection import criterion_column, selection_phrase, selection_table
from ...core.results.summary import fit_summary
from ...core.selection import search as searching
from ...core.settings import Search
from ..options import Options
from .console import interrupt_cancels, show_document, show_json
from .fitting import check_outputs, fit_and_write, folding_of
from .loading import load, spec_of


def select(options: Options) -> None:
    check_outputs(options)
    seconds = options["seconds"]
    if seconds is not None and (options["method"] != "exhaustive" or math.isnan(seconds)):
        raise FitbenchError(
            "--seconds limits an exhaustive search.", "Give a number, with --method exhaustive."
        )
    dataset = load(options)
    folding = folding_of(options)
    folds = (folding.folds or dataset.rows) if folding else 10
    search = Search(
        candidates=options["formula"],
        method=options["method"],
        by=options["by"],
        forced=options["force"],
        max_size=options["max_size"],
        folds=folds,
    )

    def report(best: searching.Selection) -> None:
        score = criterion_column(search.by, [best.chosen.figures[search.by]]).texts[0]
        checkpoint(f"Best so far: size {best.chosen.size}, {search.by} {score}. Ctrl-C stops here.")

    spec = spec_of(options, search.candidates)
    with interrupt_cancels(current()):
        found = searching.select(dataset, spec, search, seconds, report)
    result = selection_json(found)
    notes = found.notes
    facts = [
        ("Among", search.candidates),
        ("Split", str(dataset.split)),
        ("Search", f"{search.method} by {search.by}. {selection_phrase(found)}"),
    ]
    if found.positive:
        facts.append(("Class", found.positive))
    chosen = Facts([("Chosen *", found.chosen.formula)])
    blocks: list[Element] = [Facts(facts), selection_table(found), chosen]
    if options.given("test", "cv", "repeats", "scores", "save"):
        fitted, cv, more = fit_and_write(dataset, found.spec, options)
        result["fit"] = fit_json(fitted, cv)
        notes = ranked([*notes, *more])
        blocks += fit_summary(fitted, cv)
    if options["as_json"]:
        show_json(result, notes)
    else:
        show_document([*blocks, Notes(notes)])
