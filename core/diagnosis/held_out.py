"""Notes on how a model does on rows that it did not learn from."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..design.remedies import BUILD, SHRINK
from ..distributions import f_tail
from ..errors import Remedy
from ..families.base import Uncertainty
from ..families.tallies import Tally
from ..libraries import special
from ..models.fit import Fit
from ..models.residuals import ResidualSample
from ..notes import Note, counted, figure, percent

FEW_ROWS = 30
OVERFIT = 1.3  # times the training error, if that is also past chance
GROSS_OVERFIT = 3  # whatever the chance
LOW_COVERAGE = 0.85


def worse_than_the_mean(fit: Fit, tallies: dict[str, Tally] | None = None) -> Iterator[Note]:
    """In the fit's held-out partitions, or in these other sets of rows."""
    if not fit.design.formula.predictors:
        return
    for name, tally in (fit.tallies if tallies is None else tallies).items():
        if name != "train" and 0 < tally.null_error < tally.error:
            errors = f"{figure(tally.error)} against {figure(tally.null_error)}"
            message = (
                f"In {name} the model is worse than the mean: {fit.family.error_name} {errors}."
                " Try fewer terms, a penalty or Build, and check the worst rows."
            )
            yield Note(f"worse-{name}", message, 0.85, remedy=None if fit.spec.as_built else BUILD)


def few_rows(fit: Fit) -> Iterator[Note]:
    if 0 < fit.rows["validation"] < FEW_ROWS and fit.dataset.split.method != "column":
        message = (
            f"The validation error rests on {counted(fit.rows['validation'], 'row')}, so it is"
            " rough. Use --split 100 --cv 10 to train on every row and cross-validate."
        )
        remedy = Remedy("Train on every row, and cross-validate", ("--split", "100"))
        yield Note("few-rows", message, 0.12, remedy=remedy)


def overfit(sample: ResidualSample) -> Iterator[Note]:
    fit = sample.fit
    penalty = fit.spec.penalty
    # A penalty that was tuned on these rows has already weighed their fit against new rows'.
    if "validation" not in fit.tallies or (penalty and isinstance(penalty.strength, str)):
        return
    times = np.divide(fit.tallies["validation"].error, fit.tallies["train"].error)
    if times > GROSS_OVERFIT or (times > OVERFIT and _is_past_chance(sample)):
        message = (
            f"Overfitting: validation {fit.family.error_name} is {figure(times, 2)} times"
            f" training's. Try fewer terms, or {'--lambda min' if penalty else 'a penalty'}."
        )
        remedy = Remedy("Choose lambda by folds", ("--lambda", "min")) if penalty else SHRINK
        yield Note("overfit", message, 0.55 if times < GROSS_OVERFIT else 0.8, remedy=remedy)


def _is_past_chance(sample: ResidualSample) -> bool:
    fit = sample.fit
    losses = sample.pearson**2
    if fit.family.classifies:
        losses = fit.family.losses(sample.frame.response, sample.means)
    seen = losses[sample.train & sample.random]
    new = losses[sample.validation & sample.random]
    if len(new) < 5:
        return False
    new = np.minimum(new, np.sort(new)[-2])  # one far row is no sign of too many terms
    if fit.family.is_gaussian:
        df = min(len(seen), fit.summary["df_residual"])
        return f_tail(new.mean() / seen.mean(), len(new), df) < 1e-5
    spread = np.sqrt(new.var() / len(new) + seen.var() / len(seen))
    return bool(new.mean() - seen.mean() > 3.5 * spread)


def coverage(sample: ResidualSample) -> Iterator[Note]:
    """95% prediction intervals that hold far fewer of the validation rows."""
    fit = sample.fit
    rows = sample.validation & sample.random
    if not fit.family.has_prediction_intervals or not rows.any():
        return
    uncertainty = Uncertainty(
        variances=sample.variances[rows],
        weights=sample.frame.prior_weights[rows],
        dispersion=fit.estimates.sigma**2,
        critical=fit.estimates.critical,
    )
    low, high = fit.family.interval(sample.linear[rows], uncertainty)
    response = sample.frame.response[rows]
    covered = int(((low <= response) & (response <= high)).sum())
    share = covered / len(response)
    if share < LOW_COVERAGE and special.bdtr(covered, len(response), 0.95) < 1e-4:
        message = (
            f"The 95% prediction intervals cover only {percent(share)} of the validation rows,"
            " so they are too narrow for new data."
        )
        yield Note("coverage", message, 0.5 + (0.95 - share) / 4)
