"""One row's prediction, taken apart by term."""

from __future__ import annotations

import math

from ..formula.terms import Term
from ..models.model import Model, Scores, term_contributions
from ..notes import figure
from ..table import Block
from .numbers import cell_text, signed
from .table import Table, TableColumn, Tone

BAR_CELLS = 16


def contribution_table(model: Model, row: Block) -> Table:
    """What each term adds to the average row's prediction, the largest first."""
    design = model.design
    start, parts = term_contributions(model, row)
    terms = [*design.formula.terms, *(Term((node,)) for node in design.formula.absorbed)]
    ranked = sorted(zip(terms, parts, strict=True), key=lambda pair: -abs(pair[1]))
    adds = [float(part) for _, part in ranked]
    largest = max(map(abs, adds), default=0) or 1
    names = ["the average row" if design.formula.intercept else ""]
    names += [term.label for term, _ in ranked]
    values = [
        ", ".join(cell_text(row.values[name], 0, design.columns[name]) for name in term.names)
        for term, _ in ranked
    ]
    bars = ["▇" * round(BAR_CELLS * abs(part) / largest) for part in adds]
    tones: list[Tone] = ["good" if part > 0 else "warn" for part in (0, *adds)]
    written = [figure(start), *(signed(part, 4) for part in adds)]
    return Table(
        [
            TableColumn("term", "term", names, kind="name", least=16),
            TableColumn("value", "value", ["", *values], kind="text", least=16),
            TableColumn("adds", f"adds{_scale(model)}", [start, *adds], written=written),
            TableColumn("", "", ["", *bars], kind="text", tone=tones, spare=1),
        ]
    )


def _scale(model: Model) -> str:
    design = model.design
    words = {"identity": "", "logit": " in log odds", "log": f" in log({design.target.label})"}
    if design.scale.kind != "identity":
        return f" in {design.formula.response.text}"
    return words[model.family.link]


def observed_phrase(model: Model, scores: Scores) -> str:
    observed = float(scores.observed[0])
    if model.family.levels and math.isfinite(observed):
        return f"Observed {model.family.levels[int(observed)]}."
    return f"Observed {figure(observed, 6)}."
