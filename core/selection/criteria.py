"""Every criterion, for any subset of the candidates."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from ..distributions import chi_square_tail, f_tail
from ..errors import FitbenchError
from ..estimators.factor import Factor, solve
from ..estimators.folding import factors_by_fold, training_factors
from ..estimators.least_squares import response_sums
from ..estimators.likelihood_fits.glm import Glm
from ..families.tallies import ratio
from ..rows.folds import make_folds, most_folds
from ..rows.split import VALIDATION
from ..settings import Criterion, Search
from ..table import Flags, Floats
from .fitters import FOLD_RIDGE, Fitter, LeastSquaresFitter, LikelihoodFitter
from .held_out import HeldOut
from .space import Space, Terms

FEWEST_REFITS = 4  # that share their passes over the rows


class Criteria:
    def __init__(self, space: Space, search: Search) -> None:
        self.space = space
        self.search = search
        self.family = space.design.family
        self.fitter: Fitter
        if self.family.is_gaussian:
            self.fitter = LeastSquaresFitter(space, space.factor)
            self.sums = response_sums(space.factor)
            return
        glm = Glm.on(space.dataset, space.design, space.sample.train, space.factor)
        if self.family.has_shape:  # held at the largest model's, as in R's drop1()
            largest = space.forced if space.wide else space.everything
            glm = glm.fit(space.columns_of(largest))[0]
            self.family = glm.family
        self.fitter = LikelihoodFitter(space, glm)
        self.sums = glm.response_sums

    @cached_property
    def validation(self) -> HeldOut | None:
        space = self.space
        rows = space.sample.usable & (space.dataset.partition == VALIDATION)
        held = HeldOut(space.dataset, space.design, rows) if rows.any() else None
        return held if held and held.rows else None

    @cached_property
    def _folds(self) -> list[tuple[Fitter, HeldOut]]:
        """Every model is scored on the same rows: a level that a fold never saw has no effect."""
        space = self.space
        train = space.sample.train
        count = min(self.search.folds, most_folds(space.dataset, train))
        folds = make_folds(space.dataset, train, count)
        factors = factors_by_fold(space.dataset, space.sample, folds).factors
        return [
            (
                self._fold_fitter(train & folds.training_rows(fold), rest),
                HeldOut(space.dataset, space.design, train & (folds.of_row == fold), factors[fold]),
            )
            for fold, rest in zip(folds.scored, training_factors(folds, factors), strict=True)
        ]

    def _fold_fitter(self, rows: Flags, factor: Factor) -> Fitter:
        space = self.space
        if self.family.is_gaussian:
            return LeastSquaresFitter(space, factor, FOLD_RIDGE)
        design = replace(space.design, family=self.family)
        absent: set[int] = set()
        if not space.wide:
            columns = space.columns_of(space.everything)
            own = factor.of_columns(columns)
            aliases = solve(own, design.formula.intercept, design.from_file[columns]).aliases
            absent = {columns[place] for place in aliases}
        return LikelihoodFitter(space, Glm.on(space.dataset, design, rows, factor), absent)

    @cached_property
    def _full_variance(self) -> float:
        space = self.space
        if space.wide:
            return math.nan
        df = space.factor.rows - self.rank(space.everything)
        return ratio(self.deviance(space.everything), df)

    @cached_property
    def _null_deviance(self) -> float:
        return self.deviance(frozenset())

    def deviance(self, terms: Terms) -> float:
        return float(self.fitter.around(terms, ()).deviances[0])

    def rank(self, terms: Terms) -> int:
        columns = self.space.size(terms) + self.space.design.formula.intercept
        return columns * math.prod(self.family.shape)

    def _beyond_rounding(self, deviance: float) -> float:
        """Once a model is exact, what is left is rounding, and must not reward further terms."""
        return max(deviance, 1e-26 * self._null_deviance)

    def in_sample(self, deviance: float, rank: int) -> dict[str, float]:
        rows = self.space.factor.rows
        floored = self._beyond_rounding(deviance)
        aic, bic = self.family.information_criteria(floored, rank, self.sums)
        if not self.family.is_gaussian:
            return {"cp": math.nan, "aic": aic, "bic": bic, "adj-r2": math.nan}
        variance = max(self._full_variance, self._beyond_rounding(0) / rows)
        null_df = rows - self.space.design.formula.intercept
        return {
            "cp": ratio(floored, variance) - rows + 2 * rank,
            "aic": aic,
            "bic": bic,
            "adj-r2": 1 - ratio(deviance, self._null_deviance) * ratio(null_df, rows - rank),
        }

    def held_out(self, by: Criterion, current: Terms, changes: Sequence[int]) -> Floats:
        """The error of the current model and of each change: in validation, or over the folds."""
        if by == "cv":
            pairs = self._folds
        elif self.validation:
            pairs = [(self.fitter, self.validation)]
        else:
            message = "There are no validation rows to choose by."
            raise FitbenchError(message, "Change the split, or choose by cv.")
        total = np.zeros(len(changes) + 1)
        for fitter, rows in pairs:
            fits = fitter.around(current, changes)
            total += np.where(np.isfinite(fits.deviances), rows.losses(fits.coefficients()), np.inf)
        count = sum(rows.rows for _, rows in pairs)
        return np.array([self.family.error(loss / count) for loss in total.tolist()])

    def scores(self, current: Terms, changes: Sequence[int]) -> Floats:
        """By the search's criterion, lower being better: the current model, then each change."""
        by = self.search.by
        if by in ("validation", "cv"):
            return self.held_out(by, current, changes)
        rank = self.rank(current)
        ranks = [rank + self._added_rank(current, term) for term in changes]
        deviances = self.fitter.around(current, changes).deviances.tolist()
        return np.array(list(map(self._score, deviances, [rank, *ranks])))

    def _score(self, deviance: float, rank: int) -> float:
        found = self.in_sample(deviance, rank)[self.search.by]
        if math.isnan(found):
            return math.inf
        return -found if self.search.by == "adj-r2" else found

    def _added_rank(self, current: Terms, term: int) -> int:
        """By adding or dropping the term."""
        return self.space.growth(current, term) * math.prod(self.family.shape)

    def tests(self, current: Terms, changes: Sequence[int]) -> list[tuple[float, float]]:
        """Each change's p-value (F or likelihood ratio), then minus its statistic for ties."""
        present, *deviances = self.fitter.around(current, changes).deviances.tolist()
        test = partial(self._test, current, self.rank(current), present)
        return list(map(test, changes, deviances))

    def _test(
        self, current: Terms, rank: int, present: float, term: int, deviance: float
    ) -> tuple[float, float]:
        df = abs(self._added_rank(current, term))
        if not df:
            return 1.0, 0.0
        smaller, larger = (deviance, present) if term in current else (present, deviance)
        statistic = max(smaller - larger, 0)
        if self.family.has_dispersion:
            residual_df = self.space.factor.rows - (rank if term in current else rank + df)
            statistic = ratio(statistic / df, ratio(self._beyond_rounding(larger), residual_df))
            chance = f_tail(statistic, df, residual_df)
        else:
            chance = chi_square_tail(statistic, df)
        return (1.0, 0.0) if math.isnan(chance) else (chance, -statistic)

    def contenders(self, current: Terms, drops: list[int]) -> list[int]:
        """Those that may be the best to drop. Earlier steps bound the rest, which saves refits."""
        fitter = self.fitter
        if not isinstance(fitter, LikelihoodFitter) or self.search.by in ("validation", "cv"):
            return drops
        present = self.deviance(current)
        rank = self.rank(current)

        def cost(term: int, deviance: float) -> float:
            if self.search.by == "p":
                return -self._test(current, rank, present, term, deviance)[0]
            return self._score(deviance, rank + self._added_rank(current, term))

        bounds = {term: cost(term, fitter.least_deviance(current, term)) for term in drops}
        waiting = sorted(drops, key=bounds.__getitem__)
        best = math.inf
        count = 0
        while count < len(waiting) and bounds[waiting[count]] <= best:
            batch = waiting[count : count + max(FEWEST_REFITS, count)]
            deviances = fitter.around(current, batch).deviances[1:].tolist()
            best = min(best, *map(cost, batch, deviances))
            count += len(batch)
        return sorted(waiting[:count])
