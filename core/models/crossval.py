"""Cross-validation on the training rows.

Where no fold could learn another design, the folds reuse the fit's factors, or its leverages.
Anything that learns, from a spline's knots to a search for terms, is refitted in each fold.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from operator import add

import numpy as np

from ..design.encoding import Design
from ..design.frame import Frame
from ..errors import FitbenchError
from ..estimators.base import FoldFactors
from ..estimators.estimates import Estimates
from ..estimators.folding import Marks, factors_by_fold
from ..families.tallies import Tally
from ..formula.functions import FUNCTIONS
from ..formula.mending import USUAL_LUMP
from ..inference.influence import FULL_LEVERAGE
from ..jobs import checkpoint, quietly
from ..notes import Note, counted
from ..rows.dataset import Dataset, Rows, sampled
from ..rows.folds import Folds, make_folds
from ..rows.learning import learning_calls
from ..rows.prepare import relearned
from ..settings import Folding, Spec
from ..table import Flags, Floats
from .accounting import with_pooling
from .fit import Fit, factors_are_small, fit_model, too_few_rows
from .fold_levels import rows_with_known_levels

MOST_REFITS = 5_000
Chooser = Callable[[Flags], Spec]  # the model to fit, given the rows that it may learn from
FoldPredictor = Callable[
    [Frame, Marks], Floats
]  # each row's linear predictor, without its own fold


@dataclass(frozen=True, eq=False, kw_only=True)
class CrossValidation:
    """`predicted` and `losses` are out of fold, for the shown rows, in the first repeat."""

    folding: Folding
    tally: Tally  # pooled over every out-of-fold prediction
    fold_errors: tuple[float, ...]
    predicted: Floats
    losses: Floats
    scored: Flags  # for every row, in the first repeat
    searched: bool  # the choice of terms was repeated inside each fold
    notes: tuple[Note, ...]

    @property
    def spread(self) -> float:
        """The standard deviation of the folds' errors."""
        errors = np.array(self.fold_errors)
        errors = errors[np.isfinite(errors)]
        return float(errors.std(ddof=1)) if len(errors) > 1 else np.nan


@dataclass(eq=False, kw_only=True)
class _Round:
    tally: Tally
    fold_losses: Floats  # summed
    fold_rows: Floats
    predicted: Floats
    losses: Floats
    scored: Flags


@np.errstate(all="ignore")
def cross_validate(
    fit: Fit,
    folding: Folding,
    choose: Chooser | None = None,
    among: Flags | None = None,
    keep_design: bool = False,
) -> CrossValidation:
    """With `among`, only those rows are scored; the others still train the folds.

    `keep_design` spares the folds from learning knots, fills and lambda, where ranking is enough.
    """
    if folding.repeats < 1:
        message = f"A cross-validation cannot be run {folding.repeats} times."
        raise FitbenchError(message, "Ask for 1 or more.")
    same_design = choose is None and (keep_design or _same_in_every_fold(fit))
    reuses = same_design and fit.estimator.reuses_factors
    reuses |= same_design and keep_design and fit.estimator.ranks_from_factors
    spec = fit.ranking_spec if keep_design else fit.fixed_spec
    rounds = []
    errors: list[float] = []
    skipped = 0
    for repeat in range(folding.repeats):
        folds = _folds(fit, folding.folds, repeat)
        wanted = fit.sample.train & (folds.of_row >= folds.scored.start)
        if among is not None:
            wanted &= among
        rounds.append(found := _round(fit, folds, wanted, choose or spec, reuses))
        mean_losses = (found.fold_losses / found.fold_rows)[folds.scored]
        errors += map(fit.family.error, mean_losses.tolist())
        skipped += int(wanted.sum()) - found.tally.rows
    notes: tuple[Note, ...] = ()
    if skipped > 0:
        rows = counted(skipped, "row")
        message = f"Cross-validation skipped {rows} with a level that the other folds lack."
        counts = fit.sample.level_counts
        rare = [
            node
            for node in fit.design.formula.variables
            if min(counts.get(node.text, {}).values(), default=USUAL_LUMP) < USUAL_LUMP
        ]
        notes = (with_pooling(Note("unseen", message, 0.3), fit.sample, rare),)
    return CrossValidation(
        folding=folding,
        tally=reduce(add, (found.tally for found in rounds)),
        fold_errors=tuple(errors),
        predicted=rounds[0].predicted,
        losses=rounds[0].losses,
        scored=rounds[0].scored,
        searched=choose is not None,
        notes=notes,
    )


def _folds(fit: Fit, count: int, repeat: int) -> Folds:
    if fit.by_fold and len(fit.by_fold.folds.scored) == count and not repeat:
        return fit.by_fold.folds
    return make_folds(fit.dataset, fit.sample.train, count, repeat)


def _round(fit: Fit, folds: Folds, wanted: Flags, model: Spec | Chooser, reuses: bool) -> _Round:
    one_row_each = folds.count == fit.rows["train"] and not folds.forward
    if reuses and one_row_each and fit.estimator.has_leverage_shortcut:
        found = _score(fit, folds, wanted, partial(_by_leverage, fit.design, fit.estimates))
    elif reuses and factors_are_small(fit.design, folds.count) and folds.count <= MOST_REFITS:
        return _from_factors(fit, folds, wanted)
    else:
        found = _nothing_scored(fit, folds)
    pending = np.unique(folds.of_row[wanted & ~found.scored]).tolist()
    if len(pending) > MOST_REFITS:
        message = (
            f"This cross-validation would refit the model {len(pending):,} times,"
            f" past the limit of {MOST_REFITS:,}."
        )
        raise FitbenchError(message, "Use fewer folds.")
    for done, fold in enumerate(pending):
        checkpoint("Cross-validating", done / len(pending))
        held = wanted & (folds.of_row == fold)
        with quietly():
            _add_refit(found, fit, _refit(fit, folds.training_rows(fold), held, model), fold, held)
    return found


def _same_in_every_fold(fit: Fit) -> bool:
    """Beside an intercept, poly() and scale() span the same columns whichever rows taught them."""
    formula = fit.design.formula
    if fit.design.smearing is not None:
        return False
    if fit.dataset.recipe.learns or learning_calls([formula.response, *formula.offsets]):
        return False
    return all(
        formula.intercept and FUNCTIONS[call.function].same_span and term.text == call.text
        for term in formula.terms
        for call in learning_calls(term.variables)
    )


# Folds that reuse the fit


def _from_factors(fit: Fit, folds: Folds, wanted: Flags) -> _Round:
    by_fold = fit.by_fold
    if by_fold is None or by_fold.folds is not folds:
        by_fold = factors_by_fold(fit.dataset, fit.sample, folds)
    design = fit.design
    _refuse_short_folds(fit, by_fold)
    models = fit.estimator.estimate_folds(fit.problem, fit.estimated, by_fold)
    if any(len(model.kept) < design.width for model in models):
        wanted = wanted & rows_with_known_levels(fit.dataset, design, fit.sample.train, folds)
    models = [models[0]] * folds.scored.start + models  # so that a fold's number finds its model
    slopes = np.array([[one.all_slopes(design) for one in model.by_outcome] for model in models])
    intercepts = np.array([[one.intercept for one in model.by_outcome] for model in models])
    return _score(fit, folds, wanted, partial(_by_fold, design, slopes, intercepts))


def _refuse_short_folds(fit: Fit, by_fold: FoldFactors) -> None:
    """As a refit would."""
    sizes = [factor.rows for factor in by_fold.factors]
    rows = sizes[0] if by_fold.folds.forward else sum(sizes) - max(sizes)
    size = len(fit.estimates.kept) + fit.design.formula.intercept
    if fit.estimator.needs_more_rows_than_columns and rows < size:
        raise _in_a_fold(too_few_rows(size, rows))


def _by_fold(
    design: Design, slopes: Floats, intercepts: Floats, frame: Frame, fold: Marks
) -> Floats:
    """`slopes` is (folds, linear predictors, width), and `intercepts` has no width."""
    which = fold.astype(np.intp)
    columns = [
        design.combine(frame, slopes[:, outcome], which) + intercepts[:, outcome].take(which)
        for outcome in range(intercepts.shape[1])
    ]
    linear = np.column_stack(columns) if design.family.shape else columns[0]
    return linear if frame.offset is None else linear + frame.offset


def _by_leverage(design: Design, estimates: Estimates, frame: Frame, fold: Marks) -> Floats:
    """NaN for a row that fixes its own prediction, which is then refitted."""
    leverage = estimates.variances(design, frame) * frame.prior_weights
    room = np.where(leverage < FULL_LEVERAGE, 1 - leverage, np.nan)
    return frame.response - (frame.response - estimates.fitted(design, frame)) / room


def _score(fit: Fit, folds: Folds, wanted: Flags, predict: FoldPredictor) -> _Round:
    work = partial(_score_block, fit.design, predict, folds.count, fit.dataset.shown_share)
    marks = np.where(wanted, folds.of_row, -1)
    parts = list(fit.dataset.map(work, fit.design.columns, "Cross-validating", marks))
    return _Round(
        tally=reduce(add, (part.tally for part in parts)),
        fold_losses=reduce(add, (part.fold_losses for part in parts)),
        fold_rows=reduce(add, (part.fold_rows for part in parts)),
        predicted=np.concatenate([part.predicted for part in parts]),
        losses=np.concatenate([part.losses for part in parts]),
        scored=np.concatenate([part.scored for part in parts]),
    )


def _score_block(
    design: Design, predict: FoldPredictor, count: int, share: float, rows: Rows
) -> _Round:
    family = design.family
    expected = design.expected(predict(design.frame(rows.block), rows.marks))
    expected[rows.marks < 0] = np.nan
    observed = design.observed(rows.block)
    predicted = family.predicted(expected)
    losses = family.losses(observed, expected)
    scored = ~np.isnan(predicted)
    folds = rows.marks[scored].astype(np.intp)
    shown = slice(None) if share >= 1 else sampled(rows.block.index, share)
    return _Round(
        tally=family.tally(observed[scored], expected[scored]),
        fold_losses=np.bincount(folds, losses[scored], count).astype(float),
        fold_rows=np.bincount(folds, minlength=count).astype(float),
        predicted=predicted[shown],
        losses=losses[shown],
        scored=scored,
    )


# Folds that are fitted afresh


def _nothing_scored(fit: Fit, folds: Folds) -> _Round:
    shown = fit.predictions
    return _Round(
        tally=fit.family.tally(shown.observed[:0], shown.expected[:0]),
        fold_losses=np.zeros(folds.count),
        fold_rows=np.zeros(folds.count),
        predicted=np.full(len(shown.observed), np.nan),
        losses=np.full(len(shown.observed), np.nan),
        scored=np.zeros(fit.dataset.rows, dtype=bool),
    )


def _refit(fit: Fit, train: Flags, held: Flags, model: Spec | Chooser) -> Fit:
    try:
        dataset = relearned(fit.dataset.training_on(train, held))
        return fit_model(dataset, model if isinstance(model, Spec) else model(train))
    except FitbenchError as error:
        raise _in_a_fold(error) from None


def _in_a_fold(error: FitbenchError) -> FitbenchError:
    message = f"In one fold of the cross-validation: {error.message}"
    return FitbenchError(message, error.hint, remedy=error.remedy)


def _add_refit(found: _Round, fit: Fit, other: Fit, fold: int, held: Flags) -> None:
    if (tally := other.tallies.get("validation")) is None:
        return
    found.tally += tally
    found.fold_losses[fold] = tally.loss
    found.fold_rows[fold] = tally.rows
    found.scored |= held & scored_by(other)
    shown = other.predictions.scored & held[fit.dataset.shown_index]
    predicted = other.predictions.predicted[shown]
    if levels := other.family.levels:  # the fold may lack a class
        predicted = np.array(list(map(fit.family.levels.index, levels)))[predicted.astype(np.intp)]
    found.predicted[shown] = predicted
    found.losses[shown] = other.predictions.losses[shown]


def scored_by(fit: Fit) -> Flags:
    """For every row: usable, and with no level that training never saw."""
    if not any(note.kind == "unseen" for note in fit.notes):
        return fit.sample.usable
    return fit.sample.usable & scorable_rows(fit.dataset, fit.design)


def scorable_rows(dataset: Dataset, design: Design) -> Flags:
    return np.concatenate(list(dataset.map(partial(_scorable, design), design.columns)))


def _scorable(design: Design, rows: Rows) -> Flags:
    frame = design.frame(rows.block)
    return frame.complete & ~np.isnan(frame.response)
