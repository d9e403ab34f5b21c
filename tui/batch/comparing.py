"""`fitbench compare`."""

from __future__ import annotations

from typing import Any

from ...core.errors import FitbenchError
from ...core.models.fit import fit_model
from ...core.results import comparison as results
from ...core.results.document import Element, Facts, Notes, Sentences
from ...core.results.side_by_side import side_by_side
from ...core.selection import compare as core
from ...core.selection import variations
from ...core.selection.differences import difference
from ...core.settings import Spec
from ..options import Options
from .console import show_document, show_json
from .loading import load, spec_of


def compare(options: Options) -> None:
    specs = [spec_of(options, formula) for formula in options["formulas"]]
    if options.given("to", "output"):
        _export(options, specs)
        return
    found = core.compare(load(options), specs, len(specs) - 1, strict=True)
    entries = found.entries
    last = entries[-1]
    if others := sorted(set(range(len(specs))) - {entry.position for entry in entries}):
        message = f"{specs[others[0]].formula} and {last.spec.formula} predict different things."
        raise FitbenchError(message, "Give every formula the same response, or its log or sqrt.")
    names = ["mean only" if e.position is None else str(e.position + 1) for e in entries]
    differences = [difference(entry, last) for entry in entries[:-1]]
    error = found.reference.family.error_name
    result: dict[str, Any] = {
        "error": error,
        "rows": dict(zip(("train", "validation"), found.rows, strict=True)),
        "models": [{"formula": e.spec.formula, "size": e.size, **e.figures} for e in entries],
        "against_last": differences,
    }
    verdicts = [
        (name, " ".join(results.difference_sentences(found, gap, f"model {names[-1]}'s")))
        for name, gap in zip(names[1:], differences[1:], strict=False)
    ]
    blocks: list[Element] = [
        Facts([(str(number + 1), spec.formula) for number, spec in enumerate(specs)]),
        results.comparison_table(entries, names, results.comparison_title(found)),
        Facts([(name, words) for name, words in verdicts if words]),
    ]
    if options["seeds"]:
        result["seeds"] = variations.errors_over_seeds(found.reference, options["seeds"])
        blocks.append(Sentences([results.seeds_sentence(result["seeds"], error)]))
    if options["degrees"]:
        degrees = results.degree_table(
            variations.errors_by_degree(found.reference, options["degrees"])
        )
        result["degrees"] = degrees.records()
        blocks.append(degrees)
    if options["as_json"]:
        show_json(result, found.notes)
    else:
        show_document([*blocks, Notes(found.notes)])


def _export(options: Options, specs: list[Spec]) -> None:
    """The models' coefficients side by side, in the place of the usual results."""
    from .exporting import hand_over

    if not options["to"]:
        raise FitbenchError("-o names the file that --to writes.", "Add --to latex, for example.")
    if options.given("as_json", "seeds", "degrees"):
        message = "--to writes the models side by side, and nothing else."
        raise FitbenchError(message, "Leave out --json, --seeds and --degrees.")
    dataset = load(options)
    table = side_by_side([fit_model(dataset, spec) for spec in specs])
    hand_over(table, options["to"], options["output"], options["files"])
