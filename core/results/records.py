"""Results under the names that the commands' JSON gives them. docs/commands.md lists those."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from ..families.class_scores import ClassScores
from ..families.confusion import Confusion
from ..families.tallies import Tally
from ..inference.coefficients import Coefficient
from ..inference.term_tests import TermTest
from ..models.crossval import CrossValidation
from ..models.fit import Fit
from .lambda_path import penalty_json

if TYPE_CHECKING:  # a plain fit does not wait for the search to load
    from ..selection.search import Candidate, Selection

Record = dict[str, Any]


def record(row: Coefficient | TermTest) -> Record:
    """Without the fields that do not apply to this model."""
    return {
        "class" if key == "outcome" else key: value
        for key, value in asdict(row).items()
        if value is not None
    }


def tally_json(tally: Tally, threshold: float) -> Record:
    found: Record = {"rows": tally.rows, **tally.metrics(threshold)}
    if isinstance(tally, ClassScores):
        found["lift"] = tally.lift
    if isinstance(tally, Confusion):
        found["classes"] = tally.levels
    return found


def fit_json(fit: Fit, cv: CrossValidation | None) -> Record:
    design = fit.design
    threshold = fit.spec.cutoff
    result: Record = {
        "family": fit.family.name,
        "formula": fit.spec.formula,
        "split": fit.dataset.split,
        "rows": fit.rows,
    }
    coefficients = [record(row) for row in fit.coefficients]
    if fit.spec.penalty:
        result["penalty"] = fit.spec.penalty.kind
        result |= penalty_json(fit)
    if design.classes:
        result["positive"] = design.classes.positive
    if fit.family.has_threshold:
        result["threshold"] = threshold
        coefficients = [row | {"odds_ratio": row["ratio"]} for row in coefficients]
    elif fit.family.levels:
        result["classes"] = fit.family.levels
    else:
        result["predicts"] = design.predicts
    if report := fit.spec.as_built:
        result["predicts"] = design.predicts
        result["built_from"] = fit.spec.built_from
        result["steps"] = [asdict(step) for step in report.steps]
    summary = dict(fit.summary)
    if fit.family.is_gaussian:
        summary["r2_centred"] = design.formula.intercept
    metrics = {name: tally_json(tally, threshold) for name, tally in fit.tallies.items()}
    if cv:
        folds = {"folds": cv.fold_errors, "sd": cv.spread, "searched": cv.searched}
        metrics["cv"] = tally_json(cv.tally, threshold) | folds
    return result | {
        "coefficients": coefficients,
        "terms": [record(term) for term in fit.terms],
        "summary": summary,
        "metrics": metrics,
    }


def selection_json(found: Selection) -> Record:
    keys = {
        "adj-r2": "adj_r2",
        "validation": f"validation_{found.family.error_key}",
        "cv": f"cv_{found.family.error_key}",
        "p": "p_value",
    }

    def model(candidate: Candidate) -> Record:
        result: Record = {
            "formula": candidate.formula,
            "terms": candidate.terms,
            "size": candidate.size,
            "step": candidate.change,
            "rss": candidate.loss,
        }
        if not found.family.is_gaussian:
            result |= {"rss": None, "validation_rmse": None, "deviance": candidate.loss}
        return result | {keys.get(name, name): value for name, value in candidate.figures.items()}

    return {
        "family": found.family.name,
        "positive": found.positive,
        "method": found.search.method,
        "by": found.search.by,
        "rows": found.rows,
        "exact": found.exact,
        "models": [model(candidate) for candidate in found.models],
        "chosen": model(found.chosen),
    }
