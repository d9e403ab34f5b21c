"""The table, sentences and charts of a comparison of models."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence

import numpy as np

from ..errors import FitbenchError
from ..notes import figure
from ..selection.compare import ComparedModel, Comparison
from ..selection.differences import Difference
from .numbers import p_phrase
from .plot import Axis, Interval, Intervals, Plot, Series, by_estimate, extent
from .selection import criterion_column
from .table import Table, TableColumn, known

MOST_BARS = 60
DegreeErrors = Sequence[tuple[int, float, float, float]]  # degree, training, validation, cv


def short_name(comparison: Comparison, entry: ComparedModel) -> str:
    if entry.spec.as_built:
        return f"built from {entry.spec.built_from}"
    terms = _short_formula(comparison, entry)
    penalty = entry.spec.penalty
    if penalty is None or entry.position is None:
        return terms
    strength = penalty.strength if isinstance(penalty.strength, str) else figure(penalty.strength)
    return f"{penalty.kind}{'' if strength == 'min' else f' {strength}'}: {terms}"


def _short_formula(comparison: Comparison, entry: ComparedModel) -> str:
    """A long formula is told by how it was chosen, or by how it differs from the one before."""
    before = comparison.entries[max(comparison.entries.index(entry) - 1, 0)]
    if entry.spec.chosen_by:
        return f"{entry.spec.chosen_by.method} by {entry.spec.chosen_by.by}"
    if len(entry.spec.formula) <= 24 or before.position is None:
        return entry.spec.formula
    changes = [
        f"{sign} {term}"
        for sign, terms in (("+", entry.terms - before.terms), ("-", before.terms - entry.terms))
        for term in sorted(":".join(sorted(key)) or "1" for key in terms)
    ]
    if entry.scale[0] != before.scale[0]:
        changes.append(f"as {entry.scale[0]}")
    if not 0 < len(changes) <= 3:
        return entry.spec.formula
    return f"#{before.position + 1} {' '.join(changes)}"


def comparison_title(comparison: Comparison) -> str:
    train, validation = comparison.rows
    error = comparison.reference.family.error_name
    held_out = f" and {validation:,} validation" if validation else ""
    return f"{error} on {train:,} training{held_out} rows"


def comparison_table(
    entries: Sequence[ComparedModel], names: Sequence[str], title: str = ""
) -> Table:
    def criterion(key: str, spare: int = 0) -> TableColumn:
        return criterion_column(key, [entry.figures[key] for entry in entries], spare)

    def end(key: str, head: str) -> TableColumn:
        cells = [known(entry.figures[key]) for entry in entries]
        return TableColumn(key, head, cells, digits=3, spare=4, tone="dim", joined=True)

    columns = [
        TableColumn("model", "model", names, kind="text", least=20),
        TableColumn("size", "size", [entry.size for entry in entries], kind="count", spare=3),
        criterion("train"),
        criterion("validation"),
        end("low", "95% low"),
        end("high", "high"),
        criterion("cv"),
        criterion("cp", spare=2),
        criterion("aic"),
        criterion("bic", spare=1),
    ]
    return Table([column for column in columns if any(column.texts)], title)


def difference_sentences(comparison: Comparison, found: Difference, other: str) -> list[str]:
    sentences = []
    if not math.isnan(found.p_value):
        error = comparison.reference.family.error_name
        verdict = "a real difference" if found.p_value < 0.05 else "this may be luck"
        gap = f"{figure(abs(found.gap), 3)} {'higher' if found.gap > 0 else 'lower'}"
        sentences.append(
            f"Validation {error} is {gap} than {other}: {verdict} ({p_phrase(found.p_value)})."
        )
    if found.nested:
        name, statistic, df, p_value = found.nested
        verdict = "matter" if p_value < 0.05 else "add nothing clear"
        test = f"{name} = {figure(statistic)} on {df} df, {p_phrase(p_value)}"
        sentences.append(f"Nested: the extra terms {verdict} ({test}).")
    return sentences


def seeds_sentence(errors: Sequence[float], error_name: str) -> str:
    ordered = sorted(errors) or [math.nan]
    spread = f"{figure(ordered[0])} to {figure(ordered[-1])}"
    middle = figure(statistics.median(ordered))
    return (
        f"Over {len(errors)} other seeds, validation {error_name} runs from {spread}, "
        f"median {middle}."
    )


def validation_intervals(
    entries: Sequence[ComparedModel],
    names: Sequence[str],
    error_name: str,
    chosen: ComparedModel | None = None,
) -> Intervals:
    """Each model's validation error, lowest first. The mean alone would squash the rest."""
    items = [
        Interval(
            name=name,
            estimate=entry.figures["validation"],
            low=entry.figures["low"],
            high=entry.figures["high"],
            chosen=entry is chosen,
        )
        for entry, name in zip(entries, names, strict=True)
        if entry.position is not None
    ]
    if all(math.isnan(item.estimate) for item in items):
        raise FitbenchError("There are no validation rows.", "c shows the folds.")
    title = "Validation error, 95% intervals"
    return Intervals(by_estimate(items, descending=False), Axis(error_name), title=title)


def errors_plot(errors: Sequence[float], across: str, error_name: str) -> Plot:
    """One bar for each fold, or for each seed."""
    x = np.arange(1.0, len(errors) + 1)
    y = np.array(errors)
    return Plot(
        [Series(x, y, "bars" if len(errors) <= MOST_BARS else "points", thickness=0.5)],
        Axis(across, (0.5, len(x) + 0.5), whole=True),
        Axis(error_name, extent(y, np.zeros(1))),
    )


def degree_table(errors: DegreeErrors) -> Table:
    heads = ("degree", "train", "validation", "cv")
    return Table(
        [TableColumn(head, head, [row[n] for row in errors]) for n, head in enumerate(heads)]
    )


def degree_plot(errors: DegreeErrors, error_name: str) -> Plot:
    degree, train, validation, cv = np.array(errors).T
    series = [
        Series(degree, train, "dashes", tone="", label="training"),
        Series(degree, cv, "line", label="cv"),
        Series(degree, validation, "line", tone="warn", label="validation"),
    ]
    # A high degree can miss by thousands of times more, which would flatten the rest.
    ceiling = 2 * np.fmax(train[0], validation[0])
    span = extent(*(np.minimum(run, ceiling) for run in (train, validation, cv)))
    return Plot(series, Axis("degree", whole=True), Axis(error_name, span))
