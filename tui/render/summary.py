"""A fit as a reader of R's summary() expects it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...core.families.class_scores import total_cost
from ...core.models.crossval import CrossValidation
from ...core.models.fit import Fit
from ...core.notes import Note, figure
from ...core.rows.split import TRAIN
from .grid import Col, grid
from .lines import Line, cells, unstyled, wrap
from .models import (
    all_metrics,
    class_phrase,
    coefficient_columns,
    confusion_columns,
    fold_phrase,
    metric_columns,
    note_lines,
)
from .numbers import decimals, p_value

WIDTH = 80
BLANK: Line = []


def text(words: str, first: str = "") -> list[Line]:
    return wrap(words, WIDTH, first=first)


def section(title: str, columns: list[Col]) -> list[Line]:
    return [BLANK, *(text(title) if title else []), *table(columns)]


def table(columns: list[Col]) -> list[Line]:
    """No name is cut short: a long one gets as many lines as it needs."""
    lines = grid(columns, WIDTH, whole_names=True, tight=True)
    return [
        part
        for line in lines
        for part in (text(unstyled(line)) if cells(unstyled(line)) > WIDTH else [line])
    ]


def with_notes(lines: list[Line], notes: Sequence[Note]) -> list[Line]:
    return lines + [BLANK] * bool(notes) + note_lines(notes, WIDTH)


def rows_phrase(fit: Fit) -> str:
    rows, sealed = fit.rows, "" if fit.test_open else " (sealed)"
    parts = [f"train {rows['train']:,}", f"validation {rows['validation']:,}"]
    parts += [f"test {rows['test']:,}{sealed}"] * bool(rows["test"])
    return ", ".join(parts + [f"dropped {rows['dropped']:,}"] * bool(rows["dropped"]))


def heading(fit: Fit) -> list[Line]:
    spec, lines = fit.spec, text(fit.spec.formula, "Formula  ")
    lines += text(str(fit.dataset.split), "Split    ") + text(rows_phrase(fit), "Rows     ")
    details = [
        (
            "Class    ",
            f"{fit.family.name} model of {class_phrase(fit.design, spec)}"
            if fit.design.classes
            else "",
        ),
        ("Weights  ", spec.weights),
        ("Chosen   ", f"by a {spec.chosen_by}" if spec.chosen_by else ""),
        *(("Recipe   ", str(applied.step)) for applied in fit.dataset.recipe.steps),
    ]
    return lines + [line for first, words in details if words for line in text(words, first)]


def fit_summary(fit: Fit, cv: CrossValidation | None) -> list[Line]:
    return heading(fit) + estimate_tables(fit) + error_tables(fit, cv)


def estimate_tables(fit: Fit) -> list[Line]:
    lines: list[Line] = []
    if fit.family.is_gaussian and fit.dataset.shown_share == 1:
        lines += section(
            f"Residuals{' in own units' * fit.design.scale.gives_medians}:", _residual_columns(fit)
        )
    absent = fit.design.width - len(fit.estimates.kept)
    title = (
        f"Coefficients ({absent} not defined, as other columns determine them):"
        if absent
        else "Coefficients:"
    )
    lines += section(title, coefficient_columns(fit, exact_p=True))
    lines += [*text("Signif. codes: *** 0.001, ** 0.01, * 0.05, . 0.1"), BLANK]
    return lines + [line for words in _statistics(fit) for line in text(words)]


def _residual_columns(fit: Fit) -> list[Col]:
    shown = fit.predictions
    residuals = (shown.observed - shown.predicted)[shown.scored & (fit.dataset.partition == TRAIN)]
    quartiles = np.interp(
        np.linspace(0, len(residuals) - 1, 5), np.arange(len(residuals)), np.sort(residuals)
    ).tolist()
    found = zip(("min", "1Q", "median", "3Q", "max"), quartiles, strict=True)
    return [Col(name, [figure(value)]) for name, value in found]


def _statistics(fit: Fit) -> list[str]:
    found, df = fit.summary, f"{fit.summary['df_residual']:,} degrees of freedom"
    criteria = f"AIC: {decimals(found['aic'], 1)}, BIC: {decimals(found['bic'], 1)}"
    if fit.family.has_threshold:
        null = f"Null deviance: {figure(found['null_deviance'], 5)} on {found['df_null']:,} degrees of freedom"
        return [null, f"Residual deviance: {figure(found['deviance'], 5)} on {df}", criteria]
    kind = "Multiple" if fit.design.formula.intercept else "Uncentred"
    test = f"{figure(found['f'])} on {found['df_model']:,} and {found['df_residual']:,} DF"
    return [
        f"Residual standard error: {figure(found['sigma'])} on {df}",
        f"{kind} R-squared: {decimals(found['r2'], 4)}, Adjusted R-squared: {decimals(found['adj_r2'], 4)}",
        *[f"F-statistic: {test}, p-value: {p_value(found['f_p_value'], exact=True)}"]
        * bool(found["df_model"]),
        criteria,
    ]


def error_tables(fit: Fit, cv: CrossValidation | None) -> list[Line]:
    design, metrics = fit.design, all_metrics(fit, cv)
    units = (
        f", in the units of {design.target.label} (predictions are medians)"
        * design.scale.gives_medians
    )
    units += ", with every row counted once, whatever its weight" * bool(design.weights)
    lines = section(f"Error{units}:", metric_columns(metrics))
    if excluded := fit.rows["excluded_held_out"]:
        lines += text(f"{excluded:,} held-out rows were excluded, and are not in these errors.")
    if fit.spec.chosen_by and fit.spec.chosen_by.by == "validation":
        lines += text("The validation error was used for choosing, so it is optimistic.")
    if cv:
        lines += text(fold_phrase(cv, fit.family.error_name))
        lines += (
            text(", ".join(map(figure, cv.fold_errors)), "Folds: ")
            if len(cv.fold_errors) <= 50
            else []
        )
    for name, found in metrics.items() if fit.family.has_threshold else ():
        lines += section("", confusion_columns(design, name, found))
        if fit.spec.miss_cost:
            lines += text(
                f"Total cost: {figure(total_cost(found, fit.spec.miss_cost))} false alarms."
            )
    return lines
