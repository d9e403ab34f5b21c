"""Several models in one table, as a paper has them: each estimate over its standard error."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..inference.coefficients import Coefficient
from ..models.fit import Fit
from ..notes import figure
from ..rows.split import VALIDATION
from .coefficients import SIGNIFICANCE, full_name
from .lambda_path import penalty_phrase
from .numbers import decimals, stars
from .table import Cell, Table, TableColumn


@dataclass(frozen=True)
class _PaperRow:
    name: str
    cells: Sequence[tuple[Cell, str]]  # for each model, the value and how it is written
    labelled: bool = True


def side_by_side(fits: Sequence[Fit], heads: Sequence[str] = ()) -> Table:
    """Each model is fitted on all of the training rows that it can use."""
    heads = heads or [f"({number + 1})" for number in range(len(fits))]
    by_name = [{full_name(row): row for row in fit.coefficients} for fit in fits]
    rows = []
    for name in dict.fromkeys(name for found in by_name for name in found):
        models = [found.get(name) for found in by_name]
        rows.append(_PaperRow(name, [_estimate(row) for row in models]))
        rows.append(
            _PaperRow(f"{name} (std. error)", [_error(row) for row in models], labelled=False)
        )
    figures, cautions = _figures(fits)
    first_figure = len(rows)
    rows += figures
    labels = [row.name if row.labelled else "" for row in rows]
    columns = [
        TableColumn("term", "", [r.name for r in rows], kind="name", least=24, written=labels)
    ]
    for place, head in enumerate(heads):
        cells, written = zip(*(row.cells[place] for row in rows), strict=True)
        columns.append(TableColumn(head, head, cells, written=written))
    footnotes = ["Standard errors are in parentheses."]
    for head, fit in zip(heads, fits, strict=True):
        if not fit.estimator.has_tests:
            penalty = penalty_phrase(fit) or "on some terms"
            footnotes.append(f"{head} has none, as it is penalised ({penalty}).")
        elif fit.spec.cluster:
            footnotes.append(f"In {head} they are clustered by {fit.spec.cluster}.")
        elif fit.spec.robust:
            footnotes.append(f"In {head} they are robust (HC3).")
    return Table(
        columns, "Models side by side", [*footnotes, SIGNIFICANCE, *cautions], rules=[first_figure]
    )


def _estimate(row: Coefficient | None) -> tuple[Cell, str]:
    if row is None:
        return None, ""
    return row.estimate, f"{figure(row.estimate)} {stars(row.p_value)}".rstrip()


def _error(row: Coefficient | None) -> tuple[Cell, str]:
    if row is None or math.isnan(row.std_error):
        return None, ""
    return row.std_error, f"({figure(row.std_error)})"


def _figures(fits: Sequence[Fit]) -> tuple[list[_PaperRow], list[str]]:
    """Only figures that can be compared from one model to the next, and why any are left out."""

    def words(name: str, texts: list[str]) -> _PaperRow:
        return _PaperRow(name, [(text, text) for text in texts])

    def summary(name: str, key: str, places: int) -> _PaperRow:
        values = [fit.summary.get(key) for fit in fits]
        return _PaperRow(name, [(v, "" if v is None else decimals(v, places)) for v in values])

    responses = [fit.design.formula.response.label for fit in fits]
    rows = [
        words("Response", responses),
        words("Family", [fit.family.title for fit in fits]),
        _PaperRow("Training rows", [(fit.rows["train"], f"{fit.rows['train']:,}") for fit in fits]),
        summary("R²", "r2", 3),
        summary("Adjusted R²", "adj_r2", 3),
    ]
    if any("within_r2" in fit.summary for fit in fits):
        rows.append(summary("Within R²", "within_r2", 3))
    for title, is_random in (("Absorbed effects", False), ("Random intercepts", True)):
        names = [
            ", ".join(one.name for one in fit.design.groupings if one.is_random == is_random)
            for fit in fits
        ]
        if any(names):
            rows.append(words(title, names))
    cautions = []
    first = fits[0]
    same_rows = all(np.array_equal(fit.sample.train, first.sample.train) for fit in fits)
    # A density and a probability are not on one scale.
    scales = {(fit.spec.weights, fit.family.is_discrete, fit.design.classes) for fit in fits}
    if same_rows and len(set(responses)) == len(scales) == 1:
        rows += [summary("AIC", "aic", 1), summary("BIC", "bic", 1)]
    else:
        cautions.append("AIC and BIC are left out, as these likelihoods cannot be compared.")
    if errors := _validation_errors(fits):
        name = f"Validation {first.family.error_name}"
        rows.append(_PaperRow(name, [(error, figure(error)) for error in errors]))
        cautions.append("The validation error is on the rows that every model can score.")
    return [row for row in rows if any(text for _, text in row.cells)], cautions


def _validation_errors(fits: Sequence[Fit]) -> list[float]:
    """Empty unless the models predict the same thing, and were split alike."""
    first = fits[0]
    targets = {(fit.design.target.text, fit.design.classes, fit.family.error_name) for fit in fits}
    alike = all(np.array_equal(fit.dataset.partition, first.dataset.partition) for fit in fits)
    if len(targets) > 1 or not alike:
        return []
    common = first.dataset.partition[first.dataset.shown_index] == VALIDATION
    for fit in fits:
        common = common & fit.predictions.scored
    if not common.any():
        return []
    return [fit.family.error(float(fit.predictions.losses[common].mean())) for fit in fits]
