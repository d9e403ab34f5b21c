"""emmeans' reference grid, as rows of the design: numbers at their means, and levels averaged.

The whole grid can have more cells than memory does. A term depends on few columns, though, so each
is averaged over the grid of its own.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from ...design.frame import Codes
from ...errors import FitbenchError
from ...estimators.estimates import LevelEffects
from ...formula.tree import RandomIntercept
from ...models.fit import Fit
from ...notes import listed
from ...table import Block, Floats, Indices, Values
from .estimability import Estimability
from .inputs import partial_frame, term_sums
from .predictors import Predictors, predictors_of

Averaging = Literal["equal", "observed"]  # the weights of the other categories' levels
FAR_OFF = 1.5  # standard deviations of the training rows' linear predictor
MOST_GRID_ROWS = 2_000_000
MOST_GRID_CELLS = 30_000_000  # means times columns of the design


@dataclass(frozen=True, eq=False, kw_only=True)
class GridRows:
    columns: Floats  # (cells, width); NaN where the model has no such level
    offset: Floats  # (cells,)
    cells: Mapping[str, Values]
    as_observed: list[int]  # terms that are averaged over the training rows, not over the grid


@dataclass(frozen=True, eq=False, kw_only=True)
class ReferenceGrid:
    """Made once for a fit. Any column's effect is then quick."""

    fit: Fit
    predictors: Predictors
    estimability: Estimability
    averaging: Averaging = "equal"

    @staticmethod
    @np.errstate(all="ignore")
    def of(fit: Fit, averaging: Averaging | None = "equal") -> ReferenceGrid:
        """With no `averaging`, the weights are equal unless that is far from the data.

        A model that shrinks every term is made for prediction, not for an experiment, so its
        levels are then weighted as observed.
        """
        grid = ReferenceGrid(
            fit=fit, predictors=predictors_of(fit), estimability=Estimability.of(fit)
        )
        if averaging is None and (fit.design.shrinks or grid.is_far_off):
            return grid._observed
        return grid._observed if averaging == "observed" else grid

    @cached_property
    def _observed(self) -> ReferenceGrid:
        return replace(self, averaging="observed")

    @cached_property
    def is_far_off(self) -> bool:
        """Equal weights for many rare levels can describe a row unlike any that there is."""
        if self.averaging == "observed":
            return False
        factor = self.fit.problem.factor
        slopes = self.fit.estimates.all_slopes(self.fit.design)
        change = self._estimable_reference(())[0] - self._observed._estimable_reference(())[0]
        spread = np.linalg.norm(factor.triangle[:, :-1] @ slopes) / math.sqrt(factor.weight)
        return bool(np.linalg.norm(change @ slopes) > FAR_OFF * spread)

    def rows(self, cells: Mapping[str, Values]) -> GridRows:
        """One row for each cell, in which some inputs have given values and the rest are held."""
        design = self.fit.design
        inputs = self.predictors.inputs
        count = len(next(iter(cells.values())))
        if count * design.width > MOST_GRID_CELLS:
            raise _too_many(cells)
        moved = inputs.terms_with(cells)
        reference, as_observed = self._estimable_reference(moved)
        columns = np.tile(reference, (count, 1))
        for term in moved:
            span = design.spans[term]
            columns[:, span.start : span.stop] = self._term_means(term, cells, count)
        offset: Floats = np.zeros(count)
        for node, mean in zip(design.formula.offsets, self.predictors.offsets, strict=True):
            names = inputs.behind([node])
            if names.isdisjoint(cells):
                offset += mean
                continue
            block, groups, weights = self._crossed(names, cells, count)
            values = partial_frame(design, block, (), [node]).offset
            offset += np.bincount(groups, weights * np.asarray(values))
        return GridRows(columns=columns, offset=offset, cells=cells, as_observed=as_observed)

    def own_levels(self, cells: Mapping[str, Values]) -> Iterator[tuple[LevelEffects, Codes]]:
        """The random intercepts whose levels the cells name, with each cell's level."""
        design = self.fit.design
        inputs = self.predictors.inputs
        block = inputs.block(cells, len(next(iter(cells.values()))))
        for grouping, effects in zip(design.groupings, self.fit.estimates.effects, strict=True):
            if inputs.behind([grouping.node]) <= cells.keys():
                yield effects, grouping.codes(block, design.learned)

    def confounded_with(self, name: str) -> set[str]:
        """The other inputs whose columns, with this one's, are redundant."""
        inputs = self.predictors.inputs
        in_rule = self.estimability.rules != 0
        own_rules = in_rule[np.isin(self._term_of, inputs.terms_with([name]))].any(axis=0)
        terms = np.unique(self._term_of[in_rule[:, own_rules].any(axis=1)]).tolist()
        others = {other for term in terms for other in inputs.of_term[term]} - {name}
        return others or set(inputs.behind(self.fit.design.formula.absorbed))

    @cached_property
    def _term_of(self) -> Indices:
        """(width,): each column's term."""
        widths = self.fit.design.widths
        return np.repeat(np.arange(len(widths)), np.array(widths, np.intp))

    @cached_property
    def _reference(self) -> Floats:
        """(width,): every input is held."""
        terms = range(len(self.fit.design.spans))
        return np.concatenate([[], *(self._term_means(term, {}, 1)[0] for term in terms)])

    def _estimable_reference(self, moved: Collection[int]) -> tuple[Floats, list[int]]:
        """An empty cell among the other columns would leave no mean that can be estimated.

        So the terms that are to blame take their training means, which obey every rule.
        """
        design = self.fit.design
        estimability = self.estimability
        term_of = self._term_of
        in_rule = estimability.rules != 0
        stays = ~np.isin(term_of, list(moved))
        among_others = ~in_rule[~stays].any(axis=0)
        reference = self._reference.copy()
        observed = np.zeros(design.width, dtype=bool)
        blamed = np.isnan(reference) & stays
        while True:
            observed |= np.isin(term_of, term_of[blamed])
            reference[observed] = self.fit.problem.factor.mean[:-1][observed]
            broken = estimability.broken(np.nan_to_num(reference - estimability.origin))
            blamed = in_rule[:, broken & among_others].any(axis=1) & ~observed
            if not blamed.any():
                return reference, np.unique(term_of[observed]).tolist()

    def _term_means(self, term: int, cells: Mapping[str, Values], count: int) -> Floats:
        design = self.fit.design
        names = self.predictors.inputs.of_term[term]
        is_random = isinstance(design.formula.terms[term].variables[0], RandomIntercept)
        if not design.widths[term] or (is_random and not names <= cells.keys()):
            return np.zeros((count, design.widths[term]))  # the average group
        block, groups, weights = self._crossed(names, cells, count)
        frame = partial_frame(design, block, [term])
        means = term_sums(design, frame, term, weights=weights, groups=groups, count=count)
        means[groups[~frame.complete]] = np.nan
        return means

    def _crossed(
        self, names: Collection[str], cells: Mapping[str, Values], count: int
    ) -> tuple[Block, Indices, Floats]:
        """Each cell with every combination of the other inputs' held values.

        Also each row's cell, and its weight within that.
        """
        held = {name: self.predictors[name].held for name in sorted(names) if name not in cells}
        shape = (count, *map(len, held.values()))
        if math.prod(shape) > MOST_GRID_ROWS:
            raise _too_many({*names, *cells})
        groups, *places = np.unravel_index(np.arange(math.prod(shape)), shape)
        values = {name: cells[name][groups] for name in names if name in cells}
        values |= {name: held[name][own] for name, own in zip(held, places, strict=True)}
        weights = np.full(len(groups), count / len(groups))
        if self.averaging == "observed" and held:
            shares = [self.predictors[n].shares[own] for n, own in zip(held, places, strict=True)]
            weights = np.prod(shares, axis=0)
        return self.predictors.inputs.block(values, len(groups)), groups, weights


def _too_many(names: Collection[str]) -> FitbenchError:
    message = f"There are too many combinations of {listed(sorted(names))} to work out."
    return FitbenchError(message, "Pool rare levels with lump().")
