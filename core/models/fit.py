"""A fit from end to end: find its rows, fold them, estimate, then predict and measure."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import add
from typing import Any, cast

import numpy as np

from ..design.encoding import Design
from ..design.remedies import BUILD
from ..design.sample import Sample, estimation_sample
from ..distributions import f_tail
from ..errors import FitbenchError
from ..estimators.base import Estimated, Estimator, FoldFactors, Problem
from ..estimators.choice import estimator_for
from ..estimators.estimates import Estimates
from ..estimators.factor import Factor
from ..estimators.folding import factor_of, factors_by_fold
from ..estimators.net.elastic_net import NetEstimated
from ..families import Family
from ..families.tallies import Tally, ratio
from ..inference.coefficients import Coefficient, coefficients
from ..inference.covariance import Covariance, covariance_of, wald
from ..inference.inflation import inflation_factors, term_places
from ..inference.term_tests import TermTest, term_tests
from ..notes import Note, counted, ranked
from ..rows.dataset import Dataset
from ..rows.folds import make_folds
from ..rows.prepare import relearned
from ..rows.split import PARTITIONS, TRAIN, UNUSED
from ..settings import FamilyName, Spec
from ..table import Indices
from . import accounting
from .predictions import Measured, Predictions, measure
from .smearing import with_smearing

KEPT_FACTOR_CELLS = 20_000_000  # over all folds


@dataclass(frozen=True, eq=False, kw_only=True)
class Fit:
    problem: Problem
    estimator: Estimator
    estimated: Estimated
    covariance: Covariance
    tallies: dict[str, Tally]  # by partition, for those with rows that may be seen
    predictions: Predictions
    rows: dict[str, int]
    notes: tuple[Note, ...]
    test_open: bool
    by_fold: FoldFactors | None  # kept so that cross-validation needs no second fold of the rows
    worst: Indices  # rows that are among the worst predicted of their block and partition

    @property
    def dataset(self) -> Dataset:
        return self.problem.dataset

    @property
    def spec(self) -> Spec:
        return self.problem.spec

    @property
    def sample(self) -> Sample:
        return self.problem.sample

    @property
    def design(self) -> Design:
        return self.estimated.design

    @property
    def family(self) -> Family:
        return self.design.family

    @property
    def estimates(self) -> Estimates:
        return self.estimated.estimates

    @cached_property
    def summary(self) -> dict[str, Any]:
        """Under a covariance other than the classical one, the overall F is Wald's."""
        summary = self.estimated.summary
        if clusters := self.sample.clusters:
            summary = summary | {"clusters": len(clusters.levels)}
        if self.covariance.kind == "classical" or np.isnan(summary.get("f", np.nan)):
            return summary
        slopes = self.estimates.slopes
        f = ratio(wald(slopes, self.covariance.root[1:]), len(slopes))
        chance = f_tail(f, len(slopes), self.covariance.estimates.df or 0)
        return summary | {"f": f, "f_p_value": chance}

    @property
    def metrics(self) -> dict[str, dict[str, Any]]:
        return {name: tally.metrics(self.spec.cutoff) for name, tally in self.tallies.items()}

    @cached_property
    def coefficients(self) -> tuple[Coefficient, ...]:
        return coefficients(self.estimated, self.covariance, self.estimator.has_tests)

    @cached_property
    def terms(self) -> tuple[TermTest, ...]:
        return term_tests(self.problem, self.estimated, self.covariance, self.estimator.has_tests)

    @cached_property
    def term_places(self) -> list[list[int]]:
        """Each term's places among the kept columns."""
        return term_places(self.design, self.estimates)

    @cached_property
    def vifs(self) -> list[float]:
        return inflation_factors(self.estimates, self.term_places)

    @property
    def fixed_spec(self) -> Spec:
        """For predicting from other rows: what was judged from these rows is written in."""
        classes = self.design.classes
        return replace(
            self.spec,
            family=cast(FamilyName, self.family.name),
            positive=classes.positive if classes else None,
            robust=False,
        )

    @property
    def ranking_spec(self) -> Spec:
        """Also with the lambda that was chosen: enough to rank by, though not to report."""
        spec = self.fixed_spec
        if not isinstance(self.estimated, NetEstimated):
            return spec
        penalty = replace(self.estimated.penalty, strength=self.estimated.strength)
        return replace(spec, penalty=penalty)


@np.errstate(all="ignore")
def fit_model(
    dataset: Dataset,
    spec: Spec,
    test_open: bool = False,
    folds: int | None = None,
    earlier: Iterable[Fit] = (),
) -> Fit:
    """With `folds`, a factor is kept for each, for the cross-validation that is to follow.

    An `earlier` fit that had all these columns, on these very rows, saves folding them again.
    """
    sample = estimation_sample(dataset, spec, test_open)
    estimator = estimator_for(spec, sample.design)
    size = sample.design.width + sample.design.formula.intercept
    rows = int(sample.train.sum())
    if estimator.needs_more_rows_than_columns and rows < size:
        raise too_few_rows(size, rows)

    by_fold = None
    folds = folds if estimator.reuses_factors else estimator.own_folds(dataset, sample)
    if folds and factors_are_small(sample.design, folds):
        by_fold = factors_by_fold(dataset, sample, make_folds(dataset, sample.train, folds))
    factor = reduce(add, by_fold.factors) if by_fold else _whole_factor(dataset, sample, earlier)
    problem = Problem(dataset=dataset, spec=spec, sample=sample, factor=factor, by_fold=by_fold)

    estimated = with_smearing(problem, estimator.estimate(problem))
    covariance = covariance_of(problem, estimator, estimated)

    measured = measure(dataset, estimated.design, estimated.estimates, sample.usable, test_open)
    tallies = {
        name: tally for name, tally in zip(PARTITIONS, measured.tallies, strict=True) if tally.rows
    }
    notes = [
        *sample.notes,
        *estimated.notes,
        *covariance.notes,
        *accounting.notes(estimated, sample, measured.unseen, tallies),
    ]
    return Fit(
        problem=problem,
        estimator=estimator,
        estimated=estimated,
        covariance=covariance,
        tallies=tallies,
        predictions=measured.shown,
        rows=_row_counts(dataset, sample, measured),
        notes=ranked(notes),
        test_open=test_open,
        by_fold=by_fold,
        worst=measured.worst,
    )


def refit_on_all_rows(fit: Fit) -> Fit:
    """The same model from training, validation and test rows. It has no held-out error."""
    everything = relearned(fit.dataset.training_on(fit.dataset.partition != UNUSED))
    spec = replace(fit.fixed_spec, robust=fit.spec.robust)
    return fit_model(everything, spec, test_open=True)


def factors_are_small(design: Design, folds: int) -> bool:
    return folds * design.width**2 <= KEPT_FACTOR_CELLS


def too_few_rows(size: int, rows: int) -> FitbenchError:
    message = f"The model has {size:,} coefficients and only {counted(rows, 'training row')}."
    hint = "Use fewer terms, lump() for rare levels, a --penalty, or Build."
    return FitbenchError(message, hint, remedy=BUILD)


def _whole_factor(dataset: Dataset, sample: Sample, earlier: Iterable[Fit]) -> Factor:
    for other in earlier:
        columns = sample.design.within(other.sample.design) if other.dataset is dataset else None
        if columns is not None and np.array_equal(sample.train, other.sample.train):
            return other.problem.factor.of_columns(columns)
    factor = factor_of(dataset, sample.design, sample.train)
    assert factor  # a sample has training rows
    return factor


def _row_counts(dataset: Dataset, sample: Sample, measured: Measured) -> dict[str, int]:
    return {
        **dict(zip(PARTITIONS, measured.used, strict=True)),
        "dropped": dataset.rows - sum(measured.used),
        "excluded": sum(sample.excluded),
        "excluded_held_out": sum(sample.excluded[TRAIN + 1 :]),
    }
