"""Every criterion, for any subset of the candidates."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..errors import FitbenchError
from ..estimators.factor import Factor
from ..estimators.folding import factor_of, fold_factors, held_matrix
from ..families.base import family_named
from ..families.linear import f_tail, information, ratio
from ..libraries import special
from ..models.crossval import leaving_each_out
from ..rows.folds import make_folds, most_folds
from ..rows.split import VALIDATION
from ..settings import Criterion, Search
from ..table import Flags, Floats
from .fitters import FOLD_RIDGE, Fitter, LinearFitter, LogisticFitter
from .space import Space, Terms


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Rows to be predicted, as `[X 1]` and y. Where squared error allows it, a factor stands in for the rows."""

    space: Space
    rows: int
    x: Floats
    y: Floats

    @staticmethod
    def of(space: Space, rows: Flags, factor: Factor | None = None) -> HeldOut | None:
        design = space.design
        if design.scale.kind != "identity" or design.weights:
            matrix = held_matrix(space.dataset, design, rows, "Held-out error for this model")[0]
            y, matrix[:, -1] = matrix[:, -1].copy(), 1
            return (
                HeldOut(
                    space,
                    len(y),
                    matrix,
                    design.scale.to_own(y) if design.family == "linear" else y,
                )
                if len(y)
                else None
            )
        if (factor := factor or factor_of(space.dataset, design, rows)) is None:
            return None
        stacked = np.vstack([factor.triangle, math.sqrt(factor.weight) * factor.mean])
        y, stacked[:, -1] = (
            stacked[:, -1].copy(),
            np.append(np.zeros(len(factor.mean)), math.sqrt(factor.weight)),
        )
        return HeldOut(space, factor.rows, stacked, y)

    def losses(self, coefficients: Floats) -> Floats:
        """Summed over the rows, for each column of coefficients."""
        design, total = self.space.design, np.zeros(coefficients.shape[1])
        for start in range(0, len(self.y), 4096):
            predicted = design.scale.to_own(self.x[start : start + 4096] @ coefficients)
            total += (
                family_named(design.family)
                .losses(self.y[start : start + 4096, None], predicted)
                .sum(axis=0)
            )
        return total

    def error(self, coefficients: Floats) -> float:
        return family_named(self.space.design.family).error(
            float(self.losses(coefficients)[0]) / self.rows
        )


class Criteria:
    def __init__(self, space: Space, search: Search) -> None:
        self.space, self.search, self.linear = space, search, space.design.family == "linear"
        self.fitter = (
            LinearFitter(space, space.factor) if self.linear else self._logistic(space.sample.train)
        )

    def _logistic(self, rows: Flags, copies: int = 5) -> Fitter:
        space = self.space
        return LogisticFitter(
            space, *held_matrix(space.dataset, space.design, rows, "A logistic search", copies)
        )

    @cached_property
    def validation(self) -> HeldOut | None:
        rows = self.space.sample.usable & (self.space.dataset.partition == VALIDATION)
        return HeldOut.of(self.space, rows) if rows.any() else None

    @cached_property
    def _folds(self) -> list[tuple[Fitter, HeldOut]]:
        space, train = self.space, self.space.sample.train
        folds = make_folds(
            space.dataset, train, min(self.search.folds, most_folds(space.dataset, train))
        )
        marks = np.where(train, folds.of_row, -1)
        fitters: list[Fitter]
        if self.linear:
            factors = list(fold_factors(space.dataset, space.design, marks).values())
            fitters = [LinearFitter(space, rest, FOLD_RIDGE) for rest in leaving_each_out(factors)]
        else:
            fitters = [
                self._logistic(train & (marks != fold), folds.count + 5)
                for fold in range(folds.count)
            ]
        held = (
            HeldOut.of(space, marks == fold, factors[fold] if self.linear else None)
            for fold in range(folds.count)
        )
        return [(fitter, rows) for fitter, rows in zip(fitters, held, strict=True) if rows]

    @cached_property
    def _full_variance(self) -> float:
        space = self.space
        if space.wide or not self.linear:
            return math.nan
        return ratio(self.loss(space.everything), space.factor.rows - self.rank(space.everything))

    @cached_property
    def _null_loss(self) -> float:
        return self.loss(frozenset())

    def loss(self, terms: Terms) -> float:
        return float(self.fitter.around(terms, ()).losses[0])

    def rank(self, terms: Terms) -> int:
        return self.space.size(terms) + self.space.design.formula.intercept

    def in_sample(self, loss: float, rank: int) -> dict[str, float]:
        factor, intercept = self.space.factor, self.space.design.formula.intercept
        rows = factor.rows
        if not self.linear:
            return {
                "cp": math.nan,
                "aic": loss + 2 * rank,
                "bic": loss + math.log(rows) * rank,
                "adj-r2": math.nan,
            }
        # Once a model is exact, what is left is rounding, and must not reward further terms.
        floor = 1e-26 * self._null_loss
        aic, bic = information(factor, max(loss, floor), rank)
        cp = ratio(max(loss, floor), max(self._full_variance, floor / rows)) - rows + 2 * rank
        adjusted = 1 - ratio(loss, self._null_loss) * ratio(rows - intercept, rows - rank)
        return {"cp": cp, "aic": aic, "bic": bic, "adj-r2": adjusted}

    def held_out(self, by: Criterion, current: Terms, changes: Sequence[int]) -> Floats:
        """The error of the current model and of each change: on the validation rows, or pooled over the folds."""
        pairs = (
            self._folds
            if by == "cv"
            else [(self.fitter, self.validation)]
            if self.validation
            else []
        )
        if not pairs:
            raise FitbenchError(
                "There are no validation rows to choose by.", "Change the split, or choose by cv."
            )
        total = np.zeros(len(changes) + 1)
        for fitter, rows in pairs:
            fits = fitter.around(current, changes)
            total += np.where(np.isfinite(fits.losses), rows.losses(fits.coefficients()), np.inf)
        family, count = family_named(self.space.design.family), sum(rows.rows for _, rows in pairs)
        return np.array([family.error(loss / count) for loss in total.tolist()])

    def scores(self, current: Terms, changes: Sequence[int]) -> Floats:
        """By the search's criterion, lower being better: the current model, then each change."""
        by = self.search.by
        if by in ("validation", "cv"):
            return self.held_out(by, current, changes)
        rank, widths = (
            self.rank(current),
            [len(self.space.columns[t]) * (-1 if t in current else 1) for t in changes],
        )
        losses = self.fitter.around(current, changes).losses.tolist()
        found = np.array(
            [
                self.in_sample(loss, rank + width)[by]
                for loss, width in zip(losses, [0, *widths], strict=True)
            ]
        )
        return np.where(np.isnan(found), np.inf, -found if by == "adj-r2" else found)

    def tests(self, current: Terms, changes: Sequence[int]) -> list[tuple[float, float]]:
        """Each change's p-value, by partial F or likelihood ratio; then minus its statistic, as p can underflow."""
        present, *losses = self.fitter.around(current, changes).losses.tolist()
        found = []
        for term, loss in zip(changes, losses, strict=True):
            df, larger = len(self.space.columns[term]), present if term in current else loss
            gain = max((loss - present) * (1 if term in current else -1), 0)
            room = self.space.factor.rows - self.rank(current) - df * (term not in current)
            statistic = (
                ratio(gain / df, ratio(max(larger, 1e-26 * self._null_loss), room))
                if self.linear
                else gain
            )
            chance = (
                f_tail(statistic, df, room) if self.linear else float(special.chdtrc(df, statistic))
            )
            found.append((1.0, 0.0) if math.isnan(chance) else (chance, -statistic))
        return found
