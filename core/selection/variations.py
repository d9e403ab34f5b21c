"""How one model's error moves with the split's seed, or with a polynomial's degree."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..errors import FitbenchError
from ..formula.tree import quote_name
from ..jobs import checkpoint, quietly
from ..models.crossval import cross_validate
from ..models.fit import Fit, fit_model
from ..rows.folds import usual_folding
from ..rows.prepare import relearned
from ..rows.split import TEST, TRAIN, partition

SEEDS = 20
HIGHEST_DEGREE = 10


def errors_over_seeds(fit: Fit, seeds: int = SEEDS) -> list[float]:
    """The validation error under other draws of the same shares. Test rows stay out of them all."""
    dataset = fit.dataset
    split = dataset.split
    pool = dataset.partition < TEST
    share = 100 * float((dataset.partition == TRAIN).sum() / pool.sum())
    if share == 100:
        raise FitbenchError("There are no validation rows.", "Change the split to hold some out.")
    if split.method == "in-order":
        message = "The split is in order, so no seed would change it."
        raise FitbenchError(message, "Cross-validate instead.")
    method = split.method if split.method in ("grouped", "stratified") else "random"
    errors = []
    for seed in range(1, seeds + 1):
        checkpoint("Trying other seeds", seed / seeds)
        other = replace(split, shares=(share, 100 - share, 0), seed=seed, method=method)
        train = partition(dataset.source, other) == TRAIN
        with suppress(FitbenchError, KeyError), quietly():
            redrawn = relearned(dataset.training_on(pool & train, pool & ~train))
            errors.append(fit_model(redrawn, fit.fixed_spec).tallies["validation"].error)
    return errors


@np.errstate(all="ignore")
def errors_by_degree(fit: Fit, column: str) -> list[tuple[int, float, float, float]]:
    """Training, validation and cross-validated error as one column's polynomial grows."""
    formula = fit.design.formula
    others = [term.text for term in formula.terms if term.names != (column,)]
    found: list[tuple[int, float, float, float]] = []
    for degree in range(1, HIGHEST_DEGREE + 1):
        checkpoint("Raising the degree", degree / HIGHEST_DEGREE)
        text = formula.spelled([*others, f"poly({quote_name(column)}, {degree})"])
        try:
            with quietly():
                found.append((degree, *_errors(fit, text)))
        except FitbenchError:
            if found:
                break  # the column has too few distinct values to go higher
            raise
    return found


def _errors(fit: Fit, formula: str) -> tuple[float, float, float]:
    other = fit_model(fit.dataset, replace(fit.fixed_spec, formula=formula, chosen_by=None))
    validation = other.tallies["validation"].error if "validation" in other.tallies else math.nan
    cv = math.nan
    with suppress(FitbenchError):  # too few rows for folds
        cv = cross_validate(other, usual_folding(other.dataset, other.sample.train)).tally.error
    return other.tallies["train"].error, validation, cv
