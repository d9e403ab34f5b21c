"""The tables and chart of a search for terms."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..notes import counted
from ..selection.search import Candidate, Selection
from .plot import Axis, Plot, Series, extent, guide
from .table import Table, TableColumn, Tone, known

_CRITERIA = {
    "cp": TableColumn("cp", "Cp", (), kind="decimals", digits=1),
    "aic": TableColumn("aic", "AIC", (), kind="decimals", digits=1),
    "bic": TableColumn("bic", "BIC", (), kind="decimals", digits=1),
    "adj-r2": TableColumn("adj_r2", "adj. R²", (), kind="decimals", digits=4),
    "train": TableColumn("train", "train", ()),
    "validation": TableColumn("validation", "valid.", ()),
    "cv": TableColumn("cv", "cv", ()),
    "p": TableColumn("p_value", "p", (), kind="p"),
}


def criterion_column(name: str, values: Sequence[float], spare: int = 0) -> TableColumn:
    return replace(_CRITERIA[name], cells=[known(value) for value in values], spare=spare)


def selection_table(selection: Selection) -> Table:
    models = selection.models
    marks = ["*" if model is selection.chosen else "" for model in models]
    if selection.search.method == "exhaustive":
        steps = TableColumn("change", "change", _changes(models), kind="text", least=14)
    else:
        changes = [model.change or "start" for model in models]
        steps = TableColumn("step", "step", changes, kind="name", least=14)
    columns = [
        TableColumn("chosen", "", marks, kind="text", tone="good"),
        TableColumn("size", "size", [model.size for model in models], kind="count"),
        steps,
    ]
    names = dict.fromkeys([selection.search.by, "validation", "bic", "aic", "cp", "adj-r2"])
    for spare, name in enumerate(names):
        values = [model.figures.get(name, math.nan) for model in models]
        if not np.isnan(values).all():
            columns.append(criterion_column(name, values, spare))
    return Table(columns)


def _changes(models: Sequence[Candidate]) -> list[str]:
    """How each size's best model differs from the one before."""
    changes = []
    before: tuple[str, ...] = ()
    for model in models:
        added = [f"+ {term}" for term in model.terms if term not in before]
        dropped = [f"- {term}" for term in before if term not in model.terms]
        changes.append(" ".join(added + dropped))
        before = model.terms
    return changes


def selection_phrase(selection: Selection) -> str:
    size = f"{counted(len(selection.candidates), 'term')} on {counted(selection.rows, 'row')}"
    if selection.exact:
        return f"Proven best: {size}"
    return size if selection.finished else f"Best so far, not proven: {size}"


def charted_criterion(selection: Selection) -> str:
    """A p-value belongs to a step, not to a model, so AIC is charted in its place."""
    return "aic" if selection.search.by == "p" else selection.search.by


def criterion_plot(selection: Selection, shown: Candidate) -> Plot:
    """The criterion against size. The axis holds the best models and the `shown` one."""
    by = charted_criterion(selection)
    sizes = np.array([model.size for model in selection.models], dtype=float)
    values = np.array([model.figures[by] for model in selection.models], dtype=float)
    # The smallest models are far worse than the rest, and would flatten the part that decides.
    best_first = -np.sort(-values) if by == "adj-r2" else np.sort(values)
    framed = [best_first[: max(3, len(values) * 2 // 3)], np.array([shown.figures[by]])]
    series = [Series(sizes, values, "line")]
    if by == "cp":
        counts = sizes + selection.intercept
        framed.append(counts)
        series.append(guide(extent(sizes), extent(counts), "Cp = k"))
    name = _CRITERIA[by].head
    up = Axis(name, extent(*framed))
    return Plot(series, Axis("size", whole=True), up, title=f"{name} against size")


def terms_by_use(selection: Selection) -> list[str]:
    uses = Counter(term for model in selection.models for term in model.terms)
    return sorted(selection.candidates, key=lambda term: -uses[term])


def membership_table(selection: Selection, shown: Candidate, places: Sequence[int]) -> Table:
    """Which terms are in the models at those `places`. The `shown` model stands out."""
    terms = terms_by_use(selection)
    tones: list[Tone] = ["bold" if term in shown.terms else "dim" for term in terms]
    columns = [TableColumn("term", "", terms, kind="name", least=16, tone=tones)]
    for place in places:
        model = selection.models[place]
        inside = [term in model.terms for term in terms]
        column = TableColumn(
            f"model_{place + 1}",
            str(model.size),
            inside,
            kind="count",
            tone="marked" if model is shown else "dim",
            written=["●" if member else "·" for member in inside],
        )
        columns.append(column)
    return Table(columns, "Terms by size")
