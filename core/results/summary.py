"""A fit as a reader of R's summary() expects it."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..diagnosis.findings import all_notes
from ..diagnosis.held_out import worse_than_the_mean
from ..families.class_scores import total_cost
from ..models.crossval import CrossValidation
from ..models.fit import Fit
from ..notes import Note, counted, figure, percent, ranked
from ..rows.split import TRAIN
from .building import build_step_table
from .coefficients import coefficient_table
from .document import Element, Facts, Sentences, filled
from .lambda_path import penalty_phrase, penalty_sentences, printed_coefficients
from .measures import all_metrics, class_phrase, confusion_of, fold_phrase, measure_table
from .numbers import decimals, p_value
from .penalised_terms import penalised_term_table
from .table import Table, TableColumn

MOST_LISTED_FOLDS = 50


def fit_summary(fit: Fit, cv: CrossValidation | None = None) -> list[Element]:
    facts = Facts([("Formula", fit.spec.formula), *data_facts(fit), *model_facts(fit)])
    estimates = [*estimate_tables(fit, printed_coefficients), Sentences(fit_statistics(fit))]
    steps = filled([build_step_table(fit)])
    return [facts, *steps, *_residual_quartiles(fit), *estimates, *error_blocks(fit, cv)]


def estimate_tables(
    fit: Fit, coefficients: Callable[[Fit], Table] = coefficient_table
) -> list[Element]:
    """The table of penalised terms stands for their many coefficients."""
    terms = penalised_term_table(fit)
    if not len(terms):
        return [coefficients(fit)]
    if fit.design.shrinks:
        return [terms]
    table = coefficients(fit)
    hidden = set(terms["term"].cells)
    columns = zip(fit.design.names, fit.design.term_of, strict=True)
    hidden |= {name for name, term in columns if term.label in hidden}
    free = [row for row, name in enumerate(table["name"].cells) if name not in hidden]
    return [table.taking(free), terms]


def notes_with_cv(fit: Fit, cv: CrossValidation | None) -> list[Note]:
    if cv is None:
        return list(all_notes(fit))
    return list(ranked([*all_notes(fit), *cv.notes, *worse_than_the_mean(fit, {"cv": cv.tally})]))


def data_facts(fit: Fit) -> list[tuple[str, str]]:
    rows = fit.rows
    parts = [f"train {rows['train']:,}", f"validation {rows['validation']:,}"]
    if rows["test"]:
        parts.append(f"test {rows['test']:,}{'' if fit.test_open else ' (sealed)'}")
    if rows["dropped"]:
        parts.append(f"dropped {rows['dropped']:,}")
    recipe = [("Recipe", str(applied.step)) for applied in fit.dataset.recipe.steps]
    return [("Split", str(fit.dataset.split)), ("Rows", ", ".join(parts)), *recipe]


def model_facts(fit: Fit) -> list[tuple[str, str]]:
    """What the formula does not say."""
    spec = fit.spec
    classes = class_phrase(fit)
    link = f"{fit.family.title}, with a {fit.family.link} link"
    facts = {
        "Class": f"{fit.family.title} model of {classes}" if classes else "",
        "Family": "" if classes or fit.family.is_gaussian else link,
        "Penalty": penalty_phrase(fit),
        "Weights": spec.weights,
        "Cluster": spec.cluster
        and f"{spec.cluster} ({counted(fit.summary['clusters'], 'cluster')})",
        "Absorbed": ", ".join(
            f"{one['name']} ({counted(one['levels'], 'level')})"
            for one in fit.summary.get("absorbed", ())
        ),
        "Built": f"from {spec.built_from}" if spec.as_built else "",
        "Chosen": f"by a {spec.chosen_by}" if spec.chosen_by else "",
    }
    return [(label, words) for label, words in facts.items() if words]


def _residual_quartiles(fit: Fit) -> list[Element]:
    if not fit.family.is_gaussian or fit.dataset.shown_share < 1:
        return []
    shown = fit.predictions
    residuals = (shown.observed - shown.predicted)[shown.scored & (fit.dataset.partition == TRAIN)]
    # np.quantile would make NaN of an infinite prediction's neighbours.
    places = np.linspace(0, len(residuals) - 1, 5)
    quartiles = np.interp(places, np.arange(len(residuals)), np.sort(residuals)).tolist()
    heads = ("min", "1Q", "median", "3Q", "max")
    columns = [TableColumn(h, h, [value]) for h, value in zip(heads, quartiles, strict=True)]
    own_units = fit.design.scale.gives_medians
    return [Table(columns, "Residuals in own units" if own_units else "Residuals")]


def fit_statistics(fit: Fit) -> list[str]:
    """A sentence for each of the figures that this fit's summary has."""
    found = fit.summary
    df = f"{figure(found['df_residual'])} degrees of freedom"
    lines = penalty_sentences(fit)
    if "sigma" in found:
        lines.append(f"Residual standard error: {figure(found['sigma'])} on {df}")
    if "adj_r2" in found:
        kind = "Multiple" if fit.design.formula.intercept else "Uncentred"
        adjusted = decimals(found["adj_r2"], 4)
        lines.append(
            f"{kind} R-squared: {decimals(found['r2'], 4)}, Adjusted R-squared: {adjusted}"
        )
    if "within_r2" in found:
        lines.append(f"Within R-squared: {decimals(found['within_r2'], 4)}")
    for part in found.get("variances", ()):
        spread = figure(math.sqrt(part["variance"]))
        name = (
            f"of {part['name']} ({part['levels']:,} levels)" if "levels" in part else "of residuals"
        )
        share = f"{percent(part['share'])} of the total"
        lines.append(f"Variance {name}: {figure(part['variance'])} (sd {spread}), {share}")
    if "f" in found and found["df_model"]:
        test = (
            f"{figure(found['f'])} on {found['df_model']:,} and {fit.covariance.estimates.df:,} DF"
        )
        lines.append(f"F-statistic: {test}, p-value: {p_value(found['f_p_value'], exact=True)}")
    if "null_deviance" in found:
        null_df = f"{found['df_null']:,} degrees of freedom"
        lines.append(f"Null deviance: {figure(found['null_deviance'], 5)} on {null_df}")
        lines.append(f"Residual deviance: {figure(found['deviance'], 5)} on {df}")
    lines += [
        f"{key.title()}: {figure(found[key])}" for key in ("theta", "dispersion") if key in found
    ]
    if "aic" in found:
        lines.append(f"AIC: {decimals(found['aic'], 1)}, BIC: {decimals(found['bic'], 1)}")
    return lines


def error_blocks(fit: Fit, cv: CrossValidation | None) -> list[Element]:
    design = fit.design
    metrics = all_metrics(fit, cv)
    title = "Error"
    if design.scale.gives_medians:
        title += f", in the units of {design.target.label} (predictions are {design.predicts}s)"
    if design.weights:
        title += ", with every row counted once, whatever its weight"
    blocks: list[Element] = [replace(measure_table(metrics, title), footnotes=_cautions(fit, cv))]
    for name in metrics if fit.family.classifies else ():
        table = confusion_of(fit, cv.tally if cv and name == "cv" else fit.tallies[name], name)
        if fit.spec.miss_cost:
            cost = figure(total_cost(metrics[name], fit.spec.miss_cost))
            table = replace(table, footnotes=[f"Total cost: {cost} false alarms."])
        blocks.append(table)
    return blocks


def _cautions(fit: Fit, cv: CrossValidation | None) -> list[str]:
    lines = []
    if excluded := fit.rows["excluded_held_out"]:
        lines.append(f"{excluded:,} held-out rows were excluded, and are not in these errors.")
    if fit.spec.chosen_by and fit.spec.chosen_by.by == "validation":
        lines.append("The validation error was used for choosing, so it is optimistic.")
    if cv and fit.spec.tuned and not fit.spec.chosen_by:
        lines.append("The cv error is optimistic, as terms were picked on its rows.")
    if cv:
        lines.append(fold_phrase(cv, fit.family.error_name))
    if cv and len(cv.fold_errors) <= MOST_LISTED_FOLDS:
        lines.append(f"Folds: {', '.join(map(figure, cv.fold_errors))}")
    return lines
