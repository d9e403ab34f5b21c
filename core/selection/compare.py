"""Models side by side on the rows that all of them can use."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..design.encoding import Design
from ..errors import FitbenchError
from ..families import Family
from ..families.tallies import ratio
from ..jobs import checkpoint, quietly
from ..libraries import special
from ..models.crossval import CrossValidation, scored_by
from ..models.fit import Fit, fit_model
from ..notes import Note, counted, listed
from ..rows.dataset import Dataset, Rows
from ..rows.folds import usual_folding
from ..rows.split import PARTITIONS, TRAIN, VALIDATION
from ..settings import Folding, Spec
from ..table import Flags, Floats
from .search import cross_validate


@dataclass(frozen=True, eq=False, kw_only=True)
class ComparedModel:
    position: int | None  # among the specs that were passed; None for the baseline
    spec: Spec
    family: Family
    size: int
    figures: dict[str, float]  # train, validation, low, high, cv, cp, aic, bic
    losses: Floats  # of the common validation rows that are shown
    deviance: float  # on the training rows; for least squares, the residual sum of squares
    df: float
    scale: tuple[str, ...]  # the response, then all else that deviances must share to be compared
    terms: frozenset[frozenset[str]]  # the intercept is the empty term
    plain: bool  # it has no penalty or random effect, so classical tests hold


@dataclass(frozen=True, eq=False, kw_only=True)
class Comparison:
    entries: tuple[ComparedModel, ...]
    reference: Fit
    rows: tuple[int, int]  # training and validation
    notes: tuple[Note, ...]


@np.errstate(all="ignore")
def compare(
    dataset: Dataset,
    specs: Sequence[Spec],
    reference: int = 0,
    strict: bool = False,
    known: Sequence[Fit] = (),
    with_cv: bool = True,
) -> Comparison:
    """Those specs that predict what the reference does, beside the model that predicts the mean.

    A spec that does not fit is named in a note or, if `strict`, is an error. `known` fits save
    some passes.
    """
    main = fit_model(dataset, specs[reference], earlier=known)
    common = scored_by(main)
    listed_specs: dict[int | None, Spec] = {None: _baseline(main)}
    for position, spec in enumerate(specs):
        checkpoint("Comparing", position / len(specs) / 3)
        with suppress(*(() if strict else (FitbenchError,))), quietly():
            other = main
            if position != reference:
                other = fit_model(dataset, spec, earlier=[main, *known])
            if _predicts(other) == _predicts(main):
                common = common & scored_by(other)
                listed_specs[position] = spec
    shared = _shared(dataset, common, list(listed_specs.values())[1:])
    folding = usual_folding(shared, shared.partition == TRAIN)
    fits = []
    validations = []
    for done, spec in enumerate(listed_specs.values()):
        checkpoint("Comparing", 1 / 3 + 2 / 3 * done / len(listed_specs))
        with quietly():
            fits.append(fit_model(shared, spec, folds=folding.folds if folding.folds > 1 else None))
            validations.append(_cross_validated(fits[-1], folding) if with_cv else None)
    with quietly():
        errors, uneven = _common_cv_errors(fits, validations, folding)
    entries = list(map(partial(_compared_model, main.family), listed_specs, fits, errors))
    rows = int((shared.partition == TRAIN).sum()), int((shared.partition == VALIDATION).sum())
    skipped = [position + 1 for position in range(len(specs)) if position not in listed_specs]
    return Comparison(
        entries=_with_cp(entries, shared, main),
        reference=main,
        rows=rows,
        notes=tuple(_notes(main, entries, rows, skipped, uneven)),
    )


def changes(fit: Fit, before: Fit) -> dict[str, float]:
    """The change in each partition's error, on the rows that both scored: holes are no gain."""
    if _predicts(fit) != _predicts(before):
        return {}
    both = fit.predictions.scored & before.predictions.scored
    roles = fit.dataset.partition[fit.dataset.shown_index]
    same_rows = np.array_equal(fit.sample.usable, before.sample.usable)
    found = {}
    for role, name in enumerate(PARTITIONS):
        if name in fit.tallies and name in before.tallies:
            now = fit.tallies[name]
            then = before.tallies[name]
            if not same_rows or now.rows != then.rows:
                rows = both & (roles == role)
                now, then = (
                    shown.family.tally(shown.observed[rows], shown.expected[rows])
                    for shown in (fit.predictions, before.predictions)
                )
            found[name] = now.error - then.error
    return found


def _predicts(fit: Fit) -> tuple[object, ...]:
    """Models of any families can be compared, if they measure the same error of the same thing."""
    return fit.family.error_key, fit.family.levels, fit.design.target.text, fit.design.classes


def _baseline(main: Fit) -> Spec:
    fixed = main.fixed_spec
    formula = f"{main.design.target.text} ~ 1"
    return Spec(formula, fixed.family, fixed.positive, fixed.weights)


def _shared(dataset: Dataset, common: Flags, specs: list[Spec]) -> Dataset:
    """The rows that one model costs the others may hold all of a level, and so cost more rows."""
    train = common & (dataset.partition == TRAIN)
    shared = dataset.training_on(train, common & (dataset.partition == VALIDATION))
    if np.array_equal(train, dataset.partition == TRAIN):
        return shared
    with quietly():
        common = np.logical_and.reduce([scored_by(fit_model(shared, spec)) for spec in specs])
    return dataset.training_on(train, common & (dataset.partition == VALIDATION))


def _cross_validated(
    fit: Fit, folding: Folding, among: Flags | None = None
) -> CrossValidation | None:
    try:
        return cross_validate(fit, folding, among)
    except FitbenchError:  # too few rows for its folds
        return None


def _common_cv_errors(
    fits: list[Fit], validations: list[CrossValidation | None], folding: Folding
) -> tuple[list[float], int]:
    """On the rows that every model's folds can score; and how many others some of them could."""
    scored = [found.scored for found in validations if found]
    if not scored:
        return [math.nan] * len(fits), 0
    common = np.logical_and.reduce(scored)
    errors = []
    for fit, found in zip(fits, validations, strict=True):
        if found is None or np.array_equal(found.scored, common):
            errors.append(found.tally.error if found else math.nan)
        elif fit.dataset.shown_share == 1:  # every row's loss is at hand
            errors.append(fit.family.error(ratio(found.losses[common].sum(), common.sum())))
        else:
            again = _cross_validated(fit, folding, common)
            errors.append(again.tally.error if again else math.nan)
    return errors, int((np.logical_or.reduce(scored) & ~common).sum())


def _compared_model(
    reference: Family, position: int | None, fit: Fit, cv_error: float
) -> ComparedModel:
    design = fit.design
    roles = fit.dataset.partition[fit.dataset.shown_index]
    losses = fit.predictions.losses[roles == VALIDATION]
    figures = {
        name: fit.tallies[name].error if name in fit.tallies else math.nan
        for name in ("train", "validation")
    }
    figures["low"], figures["high"] = _interval(fit, losses[np.isfinite(losses)])
    figures["cv"] = cv_error
    # A density and a probability are on different scales.
    shift = _to_own_units(fit) if fit.family.is_discrete == reference.is_discrete else math.nan
    for name in ("aic", "bic"):
        figures[name] = fit.summary.get(name, math.nan) + shift
    terms = [term.key for term in design.formula.terms]
    if design.formula.intercept:
        terms.append(frozenset())
    size = len(fit.estimates.kept)
    if fit.spec.penalty:
        size = int(np.count_nonzero(fit.estimates.slopes))
    return ComparedModel(
        position=position,
        spec=fit.spec,
        family=fit.family,
        size=size,
        figures=figures,
        losses=losses,
        deviance=fit.estimated.deviance,
        df=fit.summary["df_residual"],
        scale=_scale(design),
        terms=frozenset(terms),
        plain=fit.estimator.can_be_searched,
    )


def _scale(design: Design) -> tuple[str, ...]:
    offsets = (node.text for node in design.formula.offsets)
    return design.formula.response.text, repr(design.family), design.weights or "", *offsets


def _to_own_units(fit: Fit) -> float:
    """What AIC and BIC gain by the Jacobian, so that y and log(y) can be ranked together."""
    if not fit.design.scale.gives_medians:
        return 0.0
    work = partial(_log_jacobian, fit.design)
    shift = -2 * sum(fit.dataset.map(work, fit.design.columns, marks=fit.sample.train))
    return shift if math.isfinite(shift) else math.nan


def _log_jacobian(design: Design, rows: Rows) -> float:
    return design.scale.log_jacobian(design.observed(rows.block)[rows.marks])


def _interval(fit: Fit, losses: Floats) -> tuple[float, float]:
    """95%, for the mean loss on the log scale, where its sampling error is nearer to normal."""
    if len(losses) < 3 or not losses.mean() > 0:
        return math.nan, math.nan
    tally = fit.tallies["validation"]
    relative_error = losses.std(ddof=1) / losses.mean() / math.sqrt(tally.rows)
    reach = special.stdtrit(tally.rows - 1, 0.975) * relative_error
    low, high = (tally.error * fit.family.error(math.exp(end)) for end in (-reach, reach))
    return low, high


def _with_cp(
    entries: list[ComparedModel], dataset: Dataset, main: Fit
) -> tuple[ComparedModel, ...]:
    """Cp exists only for plain least squares on the reference's scale."""
    alike = [entry for entry in entries if entry.plain and entry.scale == _scale(main.design)]
    if all(entry.position is None for entry in alike):
        alike = []  # the mean alone has nothing to be judged against
    variance = _union_variance(alike, dataset, main) if main.family.is_gaussian else math.nan
    rows = int((dataset.partition == TRAIN).sum())

    def cp(entry: ComparedModel) -> float:
        return ratio(entry.deviance, variance) + rows - 2 * entry.df if entry in alike else math.nan

    return tuple(replace(entry, figures={**entry.figures, "cp": cp(entry)}) for entry in entries)


def _union_variance(entries: list[ComparedModel], dataset: Dataset, main: Fit) -> float:
    """Of the model with every listed term, and an intercept."""
    keys = frozenset([frozenset[str]()]).union(*(entry.terms for entry in entries))
    if whole := next((entry for entry in entries if entry.terms == keys), None):
        return ratio(whole.deviance, whole.df)
    terms = sorted(":".join(sorted(key)) for key in keys if key)
    formula = replace(main.design.formula, intercept=True, absorbed=()).spelled(terms)
    with suppress(FitbenchError), quietly():
        return fit_model(dataset, replace(_baseline(main), formula=formula)).estimates.sigma ** 2
    return math.nan


def _notes(
    main: Fit, entries: list[ComparedModel], rows: tuple[int, int], skipped: list[int], uneven: int
) -> Iterator[Note]:
    if skipped:
        message = f"Not listed, as they predict something else or no longer fit: {listed(skipped)}."
        yield Note("compare", message)
    if lost := main.rows["train"] + main.rows["validation"] - sum(rows):
        message = f"{counted(lost, 'row')} left out of every model, as some cannot use them."
        yield Note("compare", message)
    if uneven:
        message = (
            f"The cv errors are on the same rows for all models. That leaves out"
            f" {counted(uneven, 'row')} with a level that the other folds lack."
        )
        yield Note("compare", message)
    if len({entry.scale[0] for entry in entries}) > 1:
        yield Note(
            "compare", f"AIC and BIC are restated in the units of {main.design.target.label}."
        )
    if len({entry.family.is_discrete for entry in entries}) > 1:
        yield Note("compare", "AIC and BIC cannot rank counts against amounts: go by the errors.")
    if any(entry.spec.chosen_by and entry.spec.chosen_by.by == "validation" for entry in entries):
        yield Note("optimistic", "A model chosen by its validation error has an optimistic one.")
