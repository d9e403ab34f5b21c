"""The tables of a fit."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

import numpy as np

from ...core.design.encoding import Design
from ...core.diagnosis.checks import Influence, LevelError, ResidualTest
from ...core.diagnosis.ideas import Ideas
from ...core.inference.term_tests import TermTest
from ...core.models.crossval import CrossValidation
from ...core.models.fit import Fit
from ...core.models.model import Model, Scores
from ...core.notes import Note, figure
from ...core.settings import Spec
from ...core.table import in_level_order
from .grid import Col
from .lines import Line, Span, Style, restyled, unstyled, wrap
from .numbers import blank_figure, compact, decimals, p_phrase, p_value, rate, stars

Metrics = Mapping[str, Mapping[str, float]]


def baselines(design: Design) -> list[str]:
    """For each column, the level that it is measured against, where it is a main effect that has one."""
    found = []
    for codings, width in zip(design.codings, design.widths, strict=True):
        alone = len(codings) == 1 and codings[0].skipped
        found += [design.levels[codings[0].variable.text][0] if alone else ""] * width
    return found


def odds_ratio(estimate: float) -> float:
    return math.inf if estimate > 700 else math.exp(estimate)


def coefficient_columns(fit: Fit, exact_p: bool = False) -> list[Col]:
    rows, logistic = fit.coefficients, fit.family.has_threshold
    against = [""] * fit.design.formula.intercept + baselines(fit.design)
    chances: list[Span] = [
        (p_value(row.p_value, exact_p), "" if row.p_value < 0.05 else "dim") for row in rows
    ]
    columns = [
        Col("", [row.name for row in rows], left=True, least=22),
        Col("estimate", [figure(row.estimate) for row in rows]),
        Col(
            "robust se" if fit.spec.robust else "std. error",
            [figure(row.std_error) for row in rows],
            spare=3,
        ),
        Col("z" if logistic else "t", [decimals(row.statistic, 2) for row in rows], spare=4),
        Col("p", chances),
        Col("", [(stars(row.p_value), "accent") for row in rows], left=True),
    ]
    if logistic:
        odds = [odds_ratio(row.estimate) for row in rows]
        columns.insert(
            2,
            Col(
                "odds ratio" if exact_p else "odds",
                [figure(ratio, 4 if 0.1 <= ratio < 10 else 3) for ratio in odds],
                spare=1,
            ),
        )
    if any(against):
        columns.append(
            Col(
                "",
                [(f"vs {level}" * bool(level), "dim") for level in against],
                True,
                2,
                7,
                prose=True,
            )
        )
    ends = (
        Col("95% low", [figure(row.low) for row in rows], spare=5),
        Col("high", [figure(row.high) for row in rows], spare=5),
    )
    return [*columns[: len(columns) - any(against)], *ends, *columns[len(columns) - any(against) :]]


def class_phrase(design: Design, spec: Spec) -> str:
    """Names the positive class, for a model that has one."""
    if design.classes is None:
        return ""
    phrase = f"{design.target.label} = {design.classes.positive}"
    cost = f", miss cost {spec.miss_cost:g}" if spec.miss_cost else ""
    return (
        f"{phrase} at p ≥ {figure(spec.cutoff, 3)}{cost}" if design.family.has_threshold else phrase
    )


def summary_items(fit: Fit) -> list[str]:
    summary = fit.summary
    criteria = [f"AIC {figure(summary['aic'], 5)}", f"BIC {figure(summary['bic'], 5)}"]
    if fit.family.has_threshold:
        return [
            f"deviance {figure(summary['deviance'])}",
            *criteria,
            f"null {figure(summary['null_deviance'])}",
        ]
    spread = f"resid. se {figure(summary['sigma'])} on {summary['df_residual']:,} df"
    return [
        spread,
        f"F {(compact if summary['f'] >= 1e6 else figure)(summary['f'])} ({p_phrase(summary['f_p_value'])})",
        *criteria,
    ]


def all_metrics(fit: Fit, cv: CrossValidation | None) -> dict[str, dict[str, float]]:
    found = {**fit.metrics, **({"cv": cv.tally.metrics(fit.spec.cutoff)} if cv else {})}
    return {name: found[name] for name in ("train", "validation", "cv", "test") if name in found}


def metric_columns(metrics: Metrics) -> list[Col]:
    def column(
        head: str, key: str, write: Callable[[float], str] = decimals, spare: int = 0
    ) -> Col:
        return Col(head, [write(found[key]) for found in metrics.values()], spare=spare)

    names = Col("", list(metrics), left=True)
    if all("rmse" in found for found in metrics.values()):
        errors = (
            column("RMSE", "rmse", partial(figure, digits=5)),
            column("MSE", "mse", figure),
            column("MAE", "mae", figure),
        )
        return [names, *errors, column("R²", "r2"), column("pseudo R²", "pseudo_r2")]
    return [
        names,
        column("error", "error_rate", rate),
        column("majority", "majority_error_rate", rate),
        column("prec.", "precision"),
        column("recall", "recall"),
        column("spec.", "specificity", spare=1),
        column("F1", "f1", spare=2),
        column("AUC", "auc"),
        column("log loss", "log_loss"),
    ]


def confusion_columns(design: Design, name: str, found: Mapping[str, float]) -> list[Col]:
    yes, no = (design.classes.positive, design.classes.negative) if design.classes else ("", "")
    digits = len(f"{max(found[key] for key in ('tp', 'fp', 'tn', 'fn')):,}")
    tp, fp, tn, fn = (f"{key.upper()} {found[key]:>{digits},}" for key in ("tp", "fp", "tn", "fn"))
    return [
        Col(name, [f"is {yes}", f"is {no}"], left=True, least=10, prose=True),
        Col(f"said {yes}", [(tp, "good"), (fp, "bad")], least=len(tp), prose=True),
        Col(f"said {no}", [(fn, "bad"), (tn, "good")], least=len(tp), prose=True),
    ]


def term_columns(terms: Sequence[TermTest]) -> list[Col]:
    return [
        Col("", [term.term for term in terms], left=True, least=10),
        Col("df", [str(term.df) for term in terms], spare=1),
        Col(
            terms[0].test if terms else "F",
            [figure(term.statistic) if term.df else "redundant" for term in terms],
        ),
        Col("p", [p_value(term.p_value) for term in terms]),
        Col("VIF", [decimals(term.vif, 1) for term in terms]),
    ]


def test_lines(tests: Mapping[str, ResidualTest], width: int) -> list[Line]:
    lines: list[Line] = []
    digits = max((len(figure(test.statistic, 3)) for test in tests.values()), default=0)
    style: Style
    for test in tests.values():
        lead = f"{test.name:13} {figure(test.statistic, 3):>{digits}} {p_phrase(test.p_value)}  "
        (first, *rest), style = (
            wrap(test.verdict, width, first=lead),
            "warn" if test.p_value < 0.05 else "good",
        )
        lines += [
            [(lead, ""), (unstyled(first)[len(lead) :], style)],
            *(restyled(line, style) for line in rest),
        ]
    return lines


def influence_columns(rows: Sequence[Influence]) -> list[Col]:
    return [
        Col("row", [str(row.row) for row in rows]),
        Col("Cook's distance", [figure(row.cooks_distance, 3) for row in rows]),
        Col("leverage", [decimals(row.leverage) for row in rows]),
        Col("std. residual", [decimals(row.standardised_residual, 2) for row in rows]),
    ]


def level_columns(
    name: str, error_name: str, train: Sequence[LevelError], held: Sequence[LevelError]
) -> list[Col]:
    levels = in_level_order({found.level for found in (*train, *held)})
    columns = [Col(name, levels, left=True, least=8)]
    for head, found in (("train", train), ("valid", held)):
        by_level = {row.level: row for row in found}
        rows = [by_level.get(level, LevelError(level, 0, np.nan, np.nan)) for level in levels]
        columns += [
            Col(head, [f"{row.rows:,}" for row in rows]),
            Col(error_name, [blank_figure(row.error) for row in rows]),
            Col(
                "bias",
                [blank_figure(round(row.bias, 9), 3) for row in rows],
                spare=2 if head == "train" else 1,
            ),
        ]
    return columns


def idea_columns(ideas: Ideas, error_name: str) -> list[Col]:
    return [
        Col("", [idea.move for idea in ideas.ideas], left=True, least=20, prose=True),
        Col(f"cv {error_name}", [figure(idea.error) for idea in ideas.ideas]),
        Col("gain", [(rate(idea.gain), "good") for idea in ideas.ideas]),
    ]


def fold_phrase(cv: CrossValidation, error_name: str) -> str:
    phrase = f"{cv.folding} cv: {error_name} {figure(cv.tally.error)}"
    if 1 < len(cv.fold_errors) < cv.tally.rows:
        phrase += f", sd {figure(cv.spread, 3)} over the folds"
    return phrase + ("; the search was repeated in each fold." if cv.searched else ".")


def prediction_phrases(model: Model, scores: Scores) -> tuple[str, str]:
    """The first case's prediction, and its interval."""
    design, value = model.design, float(scores.predicted[0])
    ends = f"{figure(float(scores.low[0]))} to {figure(float(scores.high[0]))}"
    if model.family.has_threshold and design.classes:
        said = design.classes.positive if value >= model.spec.cutoff else design.classes.negative
        chance = f"P({design.target.label} = {design.classes.positive}) = {figure(value, 3)}"
        return f"{chance}, so say {said}", f"95% confidence interval {ends}"
    return (
        f"{design.target.label} = {figure(value)}{' (a median)' * design.scale.gives_medians}",
        f"95% prediction interval {ends}",
    )


def note_lines(notes: Iterable[Note], width: int) -> list[Line]:
    return [line for note in notes for line in wrap(note.message, width, first="! ")]
