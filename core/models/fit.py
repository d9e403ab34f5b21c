"""A fit from end to end: survey the rows, fold them, estimate, then predict and measure."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from itertools import pairwise
from operator import add

import numpy as np

from ..design.encoding import UNSEEN, Design
from ..design.resolve import resolve
from ..design.sample import Sample, estimation_sample
from ..errors import FitbenchError
from ..estimators.estimates import Coefficient, Estimates, coefficients
from ..estimators.factor import Factor, inverse_of, solve, triangle_of
from ..estimators.folding import fold_factors
from ..families.base import Estimated, Family, Problem, Tally, dropped, family_named
from ..formula.evaluate import evaluate
from ..formula.parser import marking
from ..formula.values import as_labels
from ..notes import Note, counted, ranked
from ..rows.dataset import Dataset, Rows, sampled
from ..rows.folds import Folds, make_folds
from ..rows.prepare import relearned
from ..rows.split import PARTITIONS, TEST, TRAIN, UNUSED
from ..settings import Spec
from ..table import Flags, Floats, Indices
from . import accounting

WORST_ROWS = 5
KEPT_FACTOR_CELLS = 20_000_000  # over all folds


@dataclass(frozen=True)
class TermTest:
    term: str
    df: int
    test: str
    statistic: float
    p_value: float
    vif: float


@dataclass(frozen=True, eq=False)
class Predictions:
    """For the rows that are shown, in the response's own units. NaN where unknown or sealed."""

    observed: Floats
    predicted: Floats
    scored: Flags  # the row counts in its partition's error


@dataclass(frozen=True, eq=False)
class Fit:
    problem: Problem
    sample: Sample
    estimated: Estimated
    tallies: dict[str, Tally]  # by partition, for those with rows that may be seen
    predictions: Predictions
    rows: dict[str, int]
    notes: tuple[Note, ...]
    test_open: bool
    by_fold: tuple[Folds, dict[int, Factor]] | None
    worst: Indices  # rows that are among the worst predicted of their block and partition

    @property
    def dataset(self) -> Dataset:
        return self.problem.dataset

    @property
    def spec(self) -> Spec:
        return self.problem.spec

    @property
    def design(self) -> Design:
        return self.problem.design

    @property
    def estimates(self) -> Estimates:
        return self.estimated.estimates

    @property
    def family(self) -> Family:
        return family_named(self.design.family)

    @property
    def summary(self) -> dict[str, float]:
        return self.estimated.summary

    @property
    def metrics(self) -> dict[str, dict[str, float]]:
        return {name: tally.metrics(self.spec.cutoff) for name, tally in self.tallies.items()}

    @cached_property
    @np.errstate(all="ignore")
    def coefficients(self) -> tuple[Coefficient, ...]:
        return coefficients(
            self.design, self.estimates, self.estimated.root, self.estimated.withheld
        )

    @cached_property
    def term_places(self) -> list[list[int]]:
        """Each term's places among the kept columns."""
        edges = np.searchsorted(
            self.estimates.kept, [0, *(span.stop for span in self.design.spans)]
        ).tolist()
        return [list(range(start, stop)) for start, stop in pairwise(edges)]

    @cached_property
    def vifs(self) -> list[float]:
        """Generalised, as car::vif: from the correlations of the slopes' estimates."""
        lengths = np.hypot.reduce(self.estimates.root[1:], axis=1)
        root = self.estimates.root[1:] / lengths[:, None]
        precision = inverse_of(triangle_of(root.T.copy()))
        volumes = (
            sum(
                np.log(np.abs(triangle_of(part[places].T).diagonal())).sum()
                for part in (root, precision)
            )
            for places in self.term_places
        )
        return [
            float(np.exp(2 * v)) if places else np.nan
            for v, places in zip(volumes, self.term_places, strict=True)
        ]

    @cached_property
    @np.errstate(all="ignore")
    def terms(self) -> tuple[TermTest, ...]:
        drops = dropped(self.problem, self.term_places)
        tests = self.family.drop_tests(self.problem, self.estimated, drops)
        found = zip(self.design.formula.terms, drops, tests, self.vifs, strict=True)
        return tuple(
            TermTest(term.label, d.df, t.test, t.statistic, t.p_value, vif)
            for term, d, t, vif in found
        )

    @property
    def fixed_spec(self) -> Spec:
        """The spec with what was judged from these rows written in, for refits on other rows."""
        classes = self.design.classes
        return replace(
            self.spec,
            family=self.design.family,
            positive=classes.positive if classes else None,
            robust=False,
        )


@np.errstate(all="ignore")
def fit_model(
    dataset: Dataset,
    spec: Spec,
    test_open: bool = False,
    folds: int | None = None,
    earlier: Iterable[Fit] = (),
) -> Fit:
    """With `folds`, a factor is kept for each, and that cross-validation then needs no second fit.

    An `earlier` fit that had all these columns, on these very rows, lends its factor.
    """
    formula, notes = resolve(dataset, spec)
    with marking(spec.formula):
        found = estimation_sample(dataset, spec, formula)
    design, rows = found.design, int(found.train.sum())
    if (size := design.width + formula.intercept) > rows:
        message = f"The model has {size:,} coefficients and only {counted(rows, 'training row')}."
        raise FitbenchError(message, "Use fewer terms, or more training rows.")
    dealt = None
    if folds and design.family == "linear" and folds * design.width**2 <= KEPT_FACTOR_CELLS:
        dealt = make_folds(dataset, found.train, folds)
    lent = (
        _lent_factor(other.problem, design, found.train)
        for other in earlier
        if other.dataset is dataset
    )
    if not dealt and (factor := next(filter(None, lent), None)):
        factors = {0: factor}
    else:
        factors = fold_factors(
            dataset, design, np.where(found.train, dealt.of_row if dealt else np.int8(0), -1)
        )
    factor = reduce(add, factors.values())
    problem = Problem(
        dataset,
        spec,
        design,
        found.train,
        factor,
        solve(factor, formula.intercept, design.from_file),
    )
    estimated = family_named(design.family).estimate(problem)

    work = partial(_measure, design, estimated.estimates, test_open, dataset.shown_share)
    parts = list(dataset.map(work, design.columns, "Predicting", found.usable))
    tallies = {
        name: reduce(add, (part.tallies[role] for part in parts))
        for role, name in enumerate(PARTITIONS)
    }
    used = {name: sum(part.used[role] for part in parts) for role, name in enumerate(PARTITIONS)}
    shown = Predictions(
        *(np.concatenate([getattr(p.shown, key) for p in parts]) for key in vars(parts[0].shown))
    )
    tallies = {name: tally for name, tally in tallies.items() if tally.rows}
    notes += (
        found.notes
        + estimated.notes
        + accounting.notes(problem, found, sum((p.unseen for p in parts), Counter()), tallies)
    )
    counts = {**used, "dropped": dataset.rows - sum(used.values()), "excluded": sum(found.excluded)}
    counts["excluded_held_out"] = sum(found.excluded[TRAIN + 1 :])
    by_fold, worst = (
        (dealt, factors) if dealt else None,
        np.concatenate([part.worst for part in parts]),
    )
    return Fit(
        problem, found, estimated, tallies, shown, counts, ranked(notes), test_open, by_fold, worst
    )


def _lent_factor(other: Problem, design: Design, train: Flags) -> Factor | None:
    columns = design.within(other.design)
    return (
        other.factor.of_columns(columns)
        if columns is not None and np.array_equal(train, other.train)
        else None
    )


def refit_on_all_rows(fit: Fit) -> Fit:
    """The same model learned from training, validation and test rows. It has no held-out error of its own."""
    everything = relearned(fit.dataset.training_on(fit.dataset.partition != UNUSED))
    return fit_model(everything, replace(fit.fixed_spec, robust=fit.spec.robust), test_open=True)


@dataclass(frozen=True, eq=False)
class _Measured:
    tallies: list[Tally]
    used: list[int]
    shown: Predictions
    unseen: Counter[tuple[str, str]]  # held-out rows, by variable and level
    worst: Indices


def _measure(
    design: Design, estimates: Estimates, test_open: bool, share: float, rows: Rows
) -> _Measured:
    frame, family, seen = (
        design.frame(rows.block),
        family_named(design.family),
        rows.seen(test_open),
    )
    observed = np.where(seen, design.observed(rows.block), np.nan)
    predicted = np.where(seen, design.scale.to_own(estimates.fitted(design, frame)), np.nan)
    usable = rows.marks & frame.known
    scored = usable & ~np.isnan(observed)
    groups = [np.flatnonzero(scored & (rows.partition == role)) for role in range(len(PARTITIONS))]
    used = [len(group) for group in groups]
    if not test_open:
        used[TEST] = int((usable & (rows.partition == TEST)).sum())
    unseen: Counter[tuple[str, str]] = Counter()
    if (lost := rows.marks & seen & ~scored).any():
        for node in (design.formula.response, *design.formula.variables):
            codes = frame.variables.get(node.text)
            if node.text in design.levels or (codes is None and design.classes):
                wanted = lost & (np.isnan(observed) if codes is None else codes == UNSEEN)
                labels = as_labels(
                    evaluate(node, rows.block.take(wanted), design.learned).value, node
                )
                unseen.update(
                    {(node.label, level): count for level, count in labels.counts().items()}
                )
        if not design.classes and (undefined := int((lost & np.isnan(observed)).sum())):
            unseen[design.target.label, "a value that is not finite"] = undefined
    shown = slice(None) if share >= 1 else sampled(rows.block.index, share)
    tallies = [family.tally(observed[group], predicted[group]) for group in groups]
    misses = np.abs(observed - predicted)
    worst = [
        g[np.argpartition(-misses[g], WORST_ROWS)[:WORST_ROWS]] if len(g) > WORST_ROWS else g
        for g in groups[:TEST]
    ]
    predictions = Predictions(observed[shown], predicted[shown], scored[shown])
    return _Measured(tallies, used, predictions, unseen, rows.block.index[np.concatenate(worst)])
