"""What an estimator is given, and what it must give back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ..design.encoding import Design
from ..design.sample import Sample
from ..notes import Note
from ..rows.dataset import Dataset
from ..rows.folds import Folds
from ..settings import Spec
from ..table import Flags, Floats
from .estimates import Estimates
from .factor import Factor, Solution, solve
from .groups.satterthwaite import Satterthwaite


@dataclass(frozen=True, eq=False, kw_only=True)
class FoldFactors:
    folds: Folds
    factors: Sequence[Factor]  # of the rows in each fold


@dataclass(frozen=True, eq=False, kw_only=True)
class Problem:
    dataset: Dataset
    spec: Spec
    sample: Sample
    factor: Factor  # of `[X y]` in the training rows
    by_fold: FoldFactors | None = None  # where `factor` was summed from folds

    @property
    def design(self) -> Design:
        return self.sample.design

    @cached_property
    def solution(self) -> Solution:
        """Least squares, which also tells the columns that earlier ones determine."""
        return solve(self.factor, self.design.formula.intercept, self.design.from_file)


@dataclass(frozen=True, eq=False, kw_only=True)
class Estimated:
    design: Design  # the problem's, with whatever the estimator learned, such as a family's shape
    estimates: Estimates
    rank: float  # the parameters that were spent, or their effective number
    deviance: float  # for least squares, the residual sum of squares
    summary: dict[str, Any]  # as in the JSON; it always has `df_residual`
    aliases: dict[int, tuple[int, ...]] = field(default_factory=dict)  # as in `Solution`
    withheld: Flags | None = None  # shaped like the parameters: those whose tests mean nothing
    effective: Floats | None = None  # (width,): under a penalty, each column's degrees of freedom
    notes: tuple[Note, ...] = ()
    within: Factor | None = None  # of `[X y]` less its absorbed effects, if it has any
    swallowed: frozenset[int] = frozenset()  # the columns that those effects determine
    satterthwaite: Satterthwaite | None = None  # where each contrast has its own degrees of freedom


class Estimator:
    """A way to find the coefficients. `choice.estimator_for` picks one."""

    needs_more_rows_than_columns = True
    has_tests = True  # its coefficients and terms get standard errors and p-values
    can_be_searched = False  # it is plain least squares or maximum likelihood
    reuses_factors = False  # it has `estimate_folds`; otherwise each fold is fitted afresh
    ranks_from_factors = False  # it has `estimate_folds`, but they keep what the whole fit tuned
    has_leverage_shortcut = False  # a row's leverage gives its prediction without it

    def own_folds(self, dataset: Dataset, sample: Sample) -> int | None:
        """How many folds it tunes itself on, if their factors are best made with the whole one."""
        return None

    def estimate(self, problem: Problem) -> Estimated:
        raise NotImplementedError

    def estimate_folds(
        self, problem: Problem, estimated: Estimated, by_fold: FoldFactors
    ) -> list[Estimates]:
        """For each fold that is scored, the estimates from the rows that train it."""
        raise NotImplementedError
