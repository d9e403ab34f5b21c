"""Models side by side on the rows that all of them can use, and how much of a difference is luck."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from ..errors import FitbenchError
from ..families.linear import f_tail, ratio
from ..formula.tree import quote_name
from ..jobs import checkpoint, quietly
from ..libraries import special
from ..models.fit import Fit, fit_model
from ..notes import Note, counted, listed
from ..rows.dataset import Dataset
from ..rows.folds import usual_folding
from ..rows.prepare import relearned
from ..rows.split import PARTITIONS, TEST, TRAIN, VALIDATION, partition
from ..settings import Spec
from ..table import Flags, Floats
from .search import cross_validate

SEEDS = 20
HIGHEST_DEGREE = 10


@dataclass(frozen=True, eq=False)
class Entry:
    position: int | None  # among the specs that were passed; None for the baseline
    spec: Spec
    size: int
    figures: dict[str, float]  # train, validation, low, high, cv, cp, aic, bic
    losses: Floats  # of the common validation rows that are shown
    loss: float  # on the training rows: the residual sum of squares, or the deviance
    df: int
    scale: tuple[str, str | None]  # the response and the weights
    terms: frozenset[frozenset[str]]  # the intercept is the empty term


@dataclass(frozen=True, eq=False)
class Comparison:
    entries: tuple[Entry, ...]
    reference: Fit
    rows: tuple[int, int]  # training and validation
    notes: tuple[Note, ...]


@dataclass(frozen=True)
class Difference:
    gap: float  # the first model's validation error less the second's
    p_value: float  # paired, on each row's loss
    nested: tuple[str, float, int, float] | None  # the test's name, statistic, df and p-value


@np.errstate(all="ignore")
def compare(
    dataset: Dataset,
    specs: Sequence[Spec],
    reference: int = 0,
    strict: bool = False,
    known: Sequence[Fit] = (),
) -> Comparison:
    """Those specs that predict what the reference does, beside the model that predicts the mean.

    A spec that does not fit is named in a note or, if `strict`, is an error. `known` fits save some passes.
    """
    main = fit_model(dataset, specs[reference], earlier=known)
    common, fitted, skipped = _scored(main), dict[int | None, Spec](), []
    for position, spec in enumerate(specs):
        checkpoint("Comparing", position / len(specs) / 3)
        with suppress(*(() if strict else (FitbenchError,))), quietly():
            other = (
                main if position == reference else fit_model(dataset, spec, earlier=[main, *known])
            )
            if _predicts(other) == _predicts(main):
                common, fitted[position] = common & _scored(other), spec
        skipped += [] if position in fitted else [position + 1]
    baseline = replace(main.fixed_spec, formula=f"{main.design.target.text} ~ 1", chosen_by=None)
    shared = _shared(dataset, common, list(fitted.values()))
    entries = []
    for done, (place, spec) in enumerate({None: baseline, **fitted}.items()):
        checkpoint("Comparing", 1 / 3 + 2 / 3 * done / (len(fitted) + 1))
        with quietly():
            entries.append(_entry(place, spec, shared))
    rows = int((shared.partition == TRAIN).sum()), int((shared.partition == VALIDATION).sum())
    return Comparison(
        _with_cp(entries, shared, main), main, rows, _notes(main, entries, rows, skipped)
    )


def changes(fit: Fit, before: Fit) -> dict[str, float]:
    """The change in each partition's error, on the rows that both scored: a column with holes is no gain."""
    if _predicts(fit) != _predicts(before):
        return {}
    both = fit.predictions.scored & before.predictions.scored
    roles, found = fit.dataset.partition[fit.dataset.shown_index], {}
    same_rows = np.array_equal(fit.sample.usable, before.sample.usable)
    for role, name in enumerate(PARTITIONS):
        if name in fit.tallies and name in before.tallies:
            pair = [fit.tallies[name], before.tallies[name]]
            if not same_rows or pair[0].rows != pair[1].rows:
                rows = both & (roles == role)
                pair = [
                    fit.family.tally(p.observed[rows], p.predicted[rows])
                    for p in (fit.predictions, before.predictions)
                ]
            found[name] = pair[0].error - pair[1].error
    return found


def _predicts(fit: Fit) -> tuple[object, ...]:
    return fit.design.family, fit.design.target.text, fit.design.classes


def _scored(fit: Fit) -> Flags:
    """Usable rows, less held-out ones with a level that training never saw."""
    design = fit.design
    if not any(note.kind == "unseen" for note in fit.notes):
        return fit.sample.usable
    complete: Flags = np.concatenate(
        list(fit.dataset.map(lambda r: design.frame(r.block).complete, design.columns))
    )
    return fit.sample.usable & complete


def _shared(dataset: Dataset, common: Flags, specs: list[Spec]) -> Dataset:
    """The rows that one model costs the others may hold all of a level, which then costs validation rows too."""
    train = common & (dataset.partition == TRAIN)
    shared = dataset.training_on(train, common & (dataset.partition == VALIDATION))
    if np.array_equal(train, dataset.partition == TRAIN):
        return shared
    with quietly():
        common = np.logical_and.reduce([_scored(fit_model(shared, spec)) for spec in specs])
    return dataset.training_on(train, common & (dataset.partition == VALIDATION))


def _entry(position: int | None, spec: Spec, dataset: Dataset) -> Entry:
    folding = usual_folding(dataset, dataset.partition == TRAIN)
    fit = fit_model(dataset, spec, folds=folding.folds if folding.folds > 1 else None)
    design, shown, roles = fit.design, fit.predictions, dataset.partition[dataset.shown_index]
    losses = fit.family.losses(shown.observed, shown.predicted)[roles == VALIDATION]
    figures = {
        name: fit.tallies[name].error if name in fit.tallies else math.nan
        for name in ("train", "validation")
    }
    figures["low"], figures["high"] = _interval(fit, losses[np.isfinite(losses)])
    figures["cv"] = math.nan
    with suppress(FitbenchError):
        figures["cv"] = cross_validate(fit, folding).tally.error
    # Likelihoods are restated in the response's own units, so that y and log(y) can be ranked together.
    jacobians = dataset.map(
        lambda r: design.scale.log_jacobian(design.observed(r.block)[r.marks]),
        design.columns,
        marks=fit.sample.train,
    )
    shift = -2 * sum(jacobians) if design.scale.gives_medians else 0
    figures |= {
        name: fit.summary[name] + shift if math.isfinite(shift) else math.nan
        for name in ("aic", "bic")
    }
    terms = frozenset(
        [term.key for term in design.formula.terms] + [frozenset()] * design.formula.intercept
    )
    loss = fit.summary.get("deviance", fit.problem.solution.rss)
    scale = design.formula.response.text, design.weights
    return Entry(
        position,
        spec,
        len(fit.estimates.kept),
        figures,
        losses,
        loss,
        int(fit.summary["df_residual"]),
        scale,
        terms,
    )


def _interval(fit: Fit, losses: Floats) -> tuple[float, float]:
    """95%, for the mean loss on the log scale, where its sampling error is nearer to normal."""
    if len(losses) < 3 or not losses.mean() > 0:
        return math.nan, math.nan
    rows, error = fit.tallies["validation"].rows, fit.tallies["validation"].error
    reach = special.stdtrit(rows - 1, 0.975) * losses.std(ddof=1) / losses.mean() / math.sqrt(rows)
    return error * fit.family.error(math.exp(-reach)), error * fit.family.error(math.exp(reach))


def _with_cp(entries: list[Entry], dataset: Dataset, main: Fit) -> tuple[Entry, ...]:
    """Cp takes its variance from the model with every listed term, and exists only on the reference's scale."""
    formula, scale, variance = (
        main.design.formula,
        (main.design.formula.response.text, main.design.weights),
        math.nan,
    )
    alike = [entry for entry in entries if entry.scale == scale]
    keys = frozenset([frozenset[str]()]).union(
        *(entry.terms for entry in alike)
    )  # always with an intercept
    if main.design.family == "linear":
        if whole := next((entry for entry in alike if entry.terms == keys), None):
            variance = ratio(whole.loss, whole.df)
        else:
            terms = " + ".join(sorted(":".join(sorted(key)) for key in keys if key))
            with suppress(FitbenchError), quietly():
                union = replace(main.fixed_spec, formula=f"{formula.response.text} ~ {terms or 1}")
                variance = fit_model(dataset, union).estimates.sigma ** 2
    rows = int((dataset.partition == TRAIN).sum())
    cps = [
        ratio(e.loss, variance) + rows - 2 * e.df if e.scale == scale else math.nan for e in entries
    ]
    return tuple(
        replace(entry, figures={**entry.figures, "cp": cp})
        for entry, cp in zip(entries, cps, strict=True)
    )


def _notes(
    main: Fit, entries: list[Entry], rows: tuple[int, int], skipped: list[int]
) -> tuple[Note, ...]:
    notes = []
    if skipped:
        notes.append(
            Note(
                "compare",
                f"Not listed, as they predict something else or no longer fit: {listed(skipped)}.",
            )
        )
    if lost := main.rows["train"] + main.rows["validation"] - sum(rows):
        notes.append(
            Note(
                "compare",
                f"{counted(lost, 'row')} left out of every model, as some cannot use them.",
            )
        )
    if len({entry.scale[0] for entry in entries}) > 1:
        notes.append(
            Note("compare", f"AIC and BIC are restated in the units of {main.design.target.label}.")
        )
    if any(entry.spec.chosen_by and entry.spec.chosen_by.by == "validation" for entry in entries):
        notes.append(
            Note("optimistic", "A model chosen by its validation error has an optimistic one.")
        )
    return tuple(notes)


@np.errstate(all="ignore")
def difference(comparison: Comparison, one: Entry, other: Entry) -> Difference:
    gaps = one.losses - other.losses
    gaps = gaps[np.isfinite(gaps)]
    paired = (
        ratio(float(gaps.mean()), float(gaps.std(ddof=1)) / math.sqrt(len(gaps)))
        if len(gaps) > 2
        else math.nan
    )
    small, large = sorted((one, other), key=lambda entry: -entry.df)
    nested, df, gain = None, small.df - large.df, max(small.loss - large.loss, 0)
    if df and small.scale == large.scale and small.terms < large.terms:
        f = ratio(gain / df, ratio(large.loss, large.df))
        linear = comparison.reference.design.family == "linear"
        nested = (
            ("F", f, df, f_tail(f, df, large.df))
            if linear
            else ("LR", gain, df, float(special.chdtrc(df, gain)))
        )
    chance = f_tail(paired**2, 1, len(gaps) - 1) if len(gaps) > 2 else math.nan
    return Difference(one.figures["validation"] - other.figures["validation"], chance, nested)


def errors_over_seeds(fit: Fit, seeds: int = SEEDS) -> list[float]:
    """The validation error under other draws of the same shares. Test rows stay out of all of them."""
    dataset, split = fit.dataset, fit.dataset.split
    pool = dataset.partition < TEST
    share = 100 * float((dataset.partition == TRAIN).sum() / pool.sum())
    if share == 100:
        raise FitbenchError("There are no validation rows.", "Change the split to hold some out.")
    method = split.method if split.method in ("grouped", "stratified") else "random"
    errors = []
    for seed in range(1, seeds + 1):
        checkpoint("Trying other seeds", seed / seeds)
        drawn = partition(
            dataset.source, replace(split, shares=(share, 100 - share, 0), seed=seed, method=method)
        )
        with suppress(FitbenchError, KeyError), quietly():
            redrawn = relearned(
                dataset.training_on(pool & (drawn == TRAIN), pool & (drawn != TRAIN))
            )
            errors.append(fit_model(redrawn, fit.fixed_spec).tallies["validation"].error)
    return errors


@np.errstate(all="ignore")
def errors_by_degree(fit: Fit, column: str) -> list[tuple[int, float, float, float]]:
    """Training, validation and cross-validated error as one column's polynomial grows."""
    formula, found = fit.design.formula, list[tuple[int, float, float, float]]()
    others = [term.text for term in formula.terms if term.names != (column,)]
    for degree in range(1, HIGHEST_DEGREE + 1):
        checkpoint("Raising the degree", degree / HIGHEST_DEGREE)
        text = formula.spelled([*others, f"poly({quote_name(column)}, {degree})"])
        try:
            with quietly():
                figures = _entry(
                    None, replace(fit.fixed_spec, formula=text, chosen_by=None), fit.dataset
                ).figures
        except FitbenchError:
            if found:
                break  # the column has too few distinct values to go higher
            raise
        found.append((degree, figures["train"], figures["validation"], figures["cv"]))
    return found
