"""The tables of a selection and of a comparison."""

from __future__ import annotations

import math
import statistics
from collections.abc import Callable, Sequence

from ...core.notes import counted, figure
from ...core.selection.compare import Comparison, Difference, Entry
from ...core.selection.search import Selection
from .grid import Col
from .numbers import blank_figure, decimals, p_phrase, p_value

CRITERIA = {
    "cp": "Cp",
    "aic": "AIC",
    "bic": "BIC",
    "adj-r2": "adj. R²",
    "validation": "valid.",
    "cv": "cv",
    "p": "p",
}
_WRITERS: dict[str, Callable[[float], str]] = {
    **dict.fromkeys(["cp", "aic", "bic"], lambda value: decimals(value, 1)),
    "adj-r2": lambda value: decimals(value, 4),
    "p": p_value,
}


def criterion_text(name: str, value: float) -> str:
    return "" if math.isnan(value) else _WRITERS.get(name, figure)(value)


def selection_columns(selection: Selection) -> list[Col]:
    models, by = selection.models, selection.search.by
    columns = [
        Col("", [("*" * (model is selection.chosen), "good") for model in models]),
        Col("size", [str(model.size) for model in models]),
    ]
    if selection.search.method == "exhaustive":
        columns.append(Col("change", _changes(selection), left=True, least=14, prose=True))
    else:
        columns.append(
            Col("step", [model.change or "start" for model in models], left=True, least=14)
        )
    for spare, name in enumerate(dict.fromkeys([by, "validation", "bic", "aic", "cp", "adj-r2"])):
        if any(not math.isnan(model.figures.get(name, math.nan)) for model in models):
            cells = [criterion_text(name, model.figures[name]) for model in models]
            columns.append(Col(CRITERIA[name], cells, spare=spare))
    return columns


def _changes(selection: Selection) -> list[str]:
    """How each size's best model differs from the one before."""
    befores = [(), *(model.terms for model in selection.models)]
    return [
        " ".join(
            [
                *(f"+ {t}" for t in model.terms if t not in before),
                *(f"- {t}" for t in before if t not in model.terms),
            ]
        )
        for model, before in zip(selection.models, befores, strict=False)
    ]


def selection_phrase(selection: Selection) -> str:
    state = (
        "Proven best: "
        if selection.exact
        else ""
        if selection.finished
        else "Best so far, not proven: "
    )
    return (
        f"{state}{counted(len(selection.candidates), 'term')} on {counted(selection.rows, 'row')}"
    )


def short_name(comparison: Comparison, entry: Entry) -> str:
    """A long formula is told by how it was chosen, or by how it differs from the model before it."""
    before = comparison.entries[max(comparison.entries.index(entry) - 1, 0)]
    if entry.spec.chosen_by:
        return f"{entry.spec.chosen_by.method} by {entry.spec.chosen_by.by}"
    if len(entry.spec.formula) <= 24 or before.position is None:
        return entry.spec.formula
    pairs = (("+", entry.terms - before.terms), ("-", before.terms - entry.terms))
    changes = [
        f"{sign} {term}"
        for sign, terms in pairs
        for term in sorted(":".join(sorted(key)) or "1" for key in terms)
    ]
    changes += [f"as {entry.scale[0]}"] * (entry.scale[0] != before.scale[0])
    return (
        f"#{before.position + 1} {' '.join(changes)}"
        if 0 < len(changes) <= 3
        else entry.spec.formula
    )


def comparison_columns(entries: Sequence[Entry], names: Sequence[str]) -> list[Col]:
    def column(head: str, key: str, spare: int = 0) -> Col:
        return Col(
            head, [criterion_text(key, entry.figures[key]) for entry in entries], spare=spare
        )

    ranges = [
        " to ".join(filter(None, (blank_figure(e.figures[end], 3) for end in ("low", "high"))))
        for e in entries
    ]
    columns = [
        Col("model", names, left=True, least=20, prose=True),
        Col("size", [str(entry.size) for entry in entries], spare=3),
        column("train", "train"),
        column("valid.", "validation"),
        Col("95% interval", [(text, "dim") for text in ranges], spare=4),
        column("cv", "cv"),
        column("Cp", "cp", 2),
        column("AIC", "aic"),
        column("BIC", "bic", 1),
    ]
    return [column for column in columns if any(text for text, _ in column.spans)]


def difference_sentences(comparison: Comparison, found: Difference, other: str) -> list[str]:
    sentences, error = [], comparison.reference.family.error_name
    if not math.isnan(found.p_value):
        verdict = "a real difference" if found.p_value < 0.05 else "this may be luck"
        gap = f"{figure(abs(found.gap), 3)} {'higher' if found.gap > 0 else 'lower'}"
        sentences.append(
            f"Validation {error} is {gap} than {other}: {verdict} ({p_phrase(found.p_value)})."
        )
    if found.nested:
        name, statistic, df, chance = found.nested
        verdict = "matter" if chance < 0.05 else "add nothing clear"
        sentences.append(
            f"Nested: the extra terms {verdict} ({name} = {figure(statistic)} on {df} df, {p_phrase(chance)})."
        )
    return sentences


def seeds_sentence(errors: Sequence[float], error_name: str) -> str:
    ordered = sorted(errors) or [math.nan]
    spread = f"{figure(ordered[0])} to {figure(ordered[-1])}, median {figure(statistics.median(ordered))}"
    return f"Over {len(errors)} other seeds, validation {error_name} runs from {spread}."
