"""Cross-validation on the training rows. A linear model reuses its factors; anything that learns is refitted."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from operator import add

import numpy as np

from ..design.encoding import Design
from ..errors import FitbenchError
from ..estimators.estimates import Estimates
from ..estimators.factor import Factor, solve
from ..estimators.folding import fold_factors
from ..families.base import Tally, family_named
from ..families.linear import FULL_LEVERAGE, least_squares
from ..formula.tree import Call
from ..jobs import checkpoint, quietly
from ..notes import Note, counted
from ..rows.dataset import Dataset, Rows, sampled
from ..rows.folds import Folds, make_folds
from ..rows.learning import learning_calls
from ..rows.prepare import relearned
from ..rows.split import TRAIN
from ..settings import Folding, Spec
from ..table import Flags, Floats
from .fit import KEPT_FACTOR_CELLS, Fit, fit_model

MOST_REFITS = 5_000
Chooser = Callable[[Flags], Spec]  # the model to fit, given the rows that it may learn from


@dataclass(frozen=True, eq=False)
class CrossValidation:
    folding: Folding
    tally: Tally  # pooled over every out-of-fold prediction
    fold_errors: tuple[float, ...]
    predicted: Floats  # out of fold, for the rows that are shown, in the first repeat
    searched: bool  # the search for terms was repeated inside each fold
    notes: tuple[Note, ...]

    @property
    def spread(self) -> float:
        """The standard deviation of the folds' errors."""
        errors = np.array(self.fold_errors)
        errors = errors[np.isfinite(errors)]
        return float(errors.std(ddof=1)) if len(errors) > 1 else np.nan


@dataclass(frozen=True, eq=False)
class _Round:
    tally: Tally
    losses: Floats  # summed, for each fold
    rows: Floats
    predicted: Floats


@np.errstate(all="ignore")
def cross_validate(fit: Fit, folding: Folding, choose: Chooser | None = None) -> CrossValidation:
    if folding.repeats < 1:
        raise FitbenchError(
            f"A cross-validation cannot be run {folding.repeats} times.", "Ask for 1 or more."
        )
    rounds = [
        _round(fit, _folds(fit, folding.folds, repeat), choose) for repeat in range(folding.repeats)
    ]
    tally = reduce(add, (found.tally for found in rounds))
    errors = tuple(
        fit.family.error(loss) for found in rounds for loss in (found.losses / found.rows).tolist()
    )
    notes: tuple[Note, ...] = ()
    if (lost := fit.rows["train"] * folding.repeats - tally.rows) > 0:
        message = f"Cross-validation skipped {counted(lost, 'row')} with a level that the other folds lack."
        notes = (Note("unseen", message, 0.3),)
    return CrossValidation(folding, tally, errors, rounds[0].predicted, choose is not None, notes)


def _folds(fit: Fit, count: int, repeat: int) -> Folds:
    if fit.by_fold and fit.by_fold[0].count == count and not repeat:
        return fit.by_fold[0]
    return make_folds(fit.dataset, fit.sample.train, count, repeat)


def leaving_each_out(factors: list[Factor]) -> list[Factor]:
    """For each factor, the sum of all the others, from running sums in both directions."""
    before = list(itertools.accumulate(factors[:-1]))
    after = list(itertools.accumulate(factors[:0:-1]))[::-1]
    return [
        after[0],
        *(one + other for one, other in zip(before[:-1], after[1:], strict=True)),
        before[-1],
    ]


def _same_in_every_fold(fit: Fit) -> bool:
    """poly() and scale() as main effects beside an intercept span the same columns, whichever rows they learn from."""
    formula = fit.design.formula
    if (
        fit.design.family != "linear"
        or fit.dataset.recipe.learns
        or learning_calls([formula.response])
    ):
        return False
    return all(
        formula.intercept
        and isinstance(call, Call)
        and call.function != "ns"
        and term.text == call.text
        for term in formula.terms
        for call in learning_calls(term.variables)
    )


def _round(fit: Fit, folds: Folds, choose: Chooser | None) -> _Round:
    design, dataset = fit.design, fit.dataset
    marks = np.where(fit.sample.train, folds.of_row, -1)
    models: Floats | None = None
    quick = choose is None and _same_in_every_fold(fit)
    if (
        quick
        and folds.count < fit.rows["train"]
        and folds.count * design.width**2 <= KEPT_FACTOR_CELLS
    ):
        factors = (
            fit.by_fold[1]
            if fit.by_fold and fit.by_fold[0] is folds
            else fold_factors(dataset, design, marks)
        )
        models = np.array(
            [_model_without(fit, rest) for rest in leaving_each_out(list(factors.values()))]
        )
    elif not (quick and folds.count == fit.rows["train"]):
        marks = np.full_like(marks, -1)
    work = partial(_predict, design, fit.estimates, models, folds.count, dataset.shown_share)
    parts = list(dataset.map(work, design.columns, "Cross-validating", marks))
    tally, predicted = (
        reduce(add, (part.tally for part in parts)),
        np.concatenate([part.predicted for part in parts]),
    )
    losses, rows = (
        reduce(add, (part.losses for part in parts)),
        reduce(add, (part.rows for part in parts)),
    )

    refits = np.flatnonzero(rows == 0).tolist()
    if len(refits) > MOST_REFITS:
        message = f"This cross-validation would refit the model {len(refits):,} times, past the limit of {MOST_REFITS:,}."
        raise FitbenchError(message, "Use fewer folds.")
    for done, fold in enumerate(refits):
        checkpoint("Cross-validating", done / len(refits))
        held = fit.sample.train & (folds.of_row == fold)
        with quietly():
            other = _refit(fit, dataset, held, choose)
        if found := other.tallies.get("validation"):
            scored = other.predictions.scored & held[dataset.shown_index]
            predicted[scored] = other.predictions.predicted[scored]
            tally, rows[fold] = tally + found, found.rows
            losses[fold] = found.rows * (
                found.error**2 if design.family == "linear" else found.error
            )
    return _Round(tally, losses, rows, predicted)


def _refit(fit: Fit, dataset: Dataset, held: Flags, choose: Chooser | None) -> Fit:
    rest = (dataset.partition == TRAIN) & ~held
    try:
        return fit_model(
            relearned(dataset.training_on(rest, held)), choose(rest) if choose else fit.fixed_spec
        )
    except FitbenchError as error:
        raise FitbenchError(
            f"In one fold of the cross-validation: {error.message}", error.hint
        ) from None


def _model_without(fit: Fit, rest: Factor) -> Floats:
    """The slopes, then the intercept. NaN if the fold held all that was known about a column: it is then refitted."""
    design = fit.design
    solution = solve(rest, design.formula.intercept, design.from_file)
    estimates = least_squares(rest, solution, design.formula.intercept)
    sound = len(solution.kept) == len(fit.estimates.kept)
    return np.append(estimates.all_slopes(design), estimates.intercept if sound else np.nan)


def _predict(
    design: Design,
    estimates: Estimates,
    models: Floats | None,
    count: int,
    share: float,
    rows: Rows,
) -> _Round:
    """With no models, each fold is one row, and its leverage gives the prediction without it."""
    frame, family, fold = (
        design.frame(rows.block),
        family_named(design.family),
        rows.marks.astype(np.intp),
    )
    if models is not None:
        fitted = design.combine(frame, models[:, :-1], fold) + models[:, -1].take(fold)
    elif (fold >= 0).any():
        leverage = estimates.variances(design, frame) * (
            1.0 if frame.weights is None else frame.weights
        )
        room = np.where(leverage < FULL_LEVERAGE, 1 - leverage, np.nan)
        fitted = frame.response - (frame.response - estimates.fitted(design, frame)) / room
    else:
        fitted = np.full(len(fold), np.nan)
    predicted = np.where(fold >= 0, design.scale.to_own(fitted), np.nan)
    scored = np.flatnonzero(~np.isnan(predicted))
    observed, known, fold = design.observed(rows.block)[scored], predicted[scored], fold[scored]
    losses = np.bincount(fold, family.losses(observed, known), count).astype(float)
    shown = predicted if share >= 1 else predicted[sampled(rows.block.index, share)]
    return _Round(
        family.tally(observed, known),
        losses,
        np.bincount(fold, minlength=count).astype(float),
        shown,
    )
