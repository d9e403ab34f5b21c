"""The models that Build tries: each is fitted to the same rows in memory, and judged without some.

They use the design and the estimator of an ordinary fit. Only what each variable learns, and its
values, are kept from one to the next.
"""

from __future__ import annotations

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..design.encoding import Design
from ..design.frame import Frame, VariableValues
from ..design.sample import estimation_sample
from ..errors import FitbenchError
from ..estimators.base import Estimated, Problem
from ..estimators.choice import estimator_for
from ..estimators.factor import Factor
from ..estimators.folding import factor_of_frame
from ..estimators.penalised_terms.penalised import PenalisedEstimated, PenalisedTerms
from ..families import Family
from ..formula.bases import State
from ..formula.terms import expand
from ..jobs import checkpoint
from ..rows.dataset import Dataset, Rows
from ..settings import Spec
from ..table import Flags, Floats, Indices
from .folding import Fold, split_folds

LEAST_ROOM = 1e-4  # one less a row's leverage


@dataclass(frozen=True)
class Response:
    """One way to model the response."""

    text: str
    family: Family


@dataclass(frozen=True, eq=False, kw_only=True)
class Trial:
    """Arrays have an axis for the linear predictors, of which only classes make more than one."""

    response: Response
    terms: tuple[str, ...]
    estimated: Estimated
    factor: Factor
    all_rows: Frame  # its arrays are shared between trials
    rows: Flags | None  # those that it learned from, if not all
    observed: Floats  # (rows,), in the response's own units
    held_out: tuple[HeldOut, ...] = ()  # under a split by group or in order: one for each fold

    @property
    def design(self) -> Design:
        return self.estimated.design

    @property
    def frame(self) -> Frame:
        """Not kept, since each fold of each trial would then hold a copy of the table."""
        return self.all_rows if self.rows is None else self.all_rows.take(self.rows)

    @property
    def dispersion(self) -> float:
        return max(self.estimated.estimates.sigma**2, 1e-300)

    @cached_property
    def linear(self) -> Floats:
        """(rows, *family.shape)"""
        return self.estimated.estimates.fitted(self.design, self.frame)

    @cached_property
    def scores(self) -> Floats:
        """(rows, predictors): the weighted residuals, on the scale of the linear predictor."""
        family = self.design.family
        scores = family.scores(self.frame.response, family.mean(self.linear))
        return scores.reshape(len(self.frame), -1) * self.frame.prior_weights[:, None]

    @cached_property
    def weights(self) -> Floats:
        """(rows, predictors, predictors): the working weights."""
        family = self.design.family
        count = self.scores.shape[1]
        weights = family.working_weights(family.mean(self.linear)).reshape(-1, count, count)
        return weights * self.frame.prior_weights[:, None, None]

    def whitened(self) -> Floats:
        """(rows, predictors, parameters): `Estimates.whitened`."""
        whitened = self.estimated.estimates.whitened(self.design, self.frame)
        return whitened.reshape(*self.scores.shape, -1)

    @cached_property
    def _smeared(self) -> Design:
        design = self.design
        if not design.scale.gives_medians:
            return design
        terms = design.scale.smearing_terms(self.frame.response - self.linear)
        return replace(design, smearing=float(terms.mean()))

    def losses_at(self, linear: Floats, observed: Floats, weights: Floats) -> Floats:
        """Of any rows, in the response's own units."""
        losses = self.design.family.losses(observed, self._smeared.expected(linear))
        return np.asarray(losses * weights / self.all_rows.prior_weights.mean())

    @cached_property
    def losses(self) -> Floats:
        """Of the rows that the folds hold out or, with no folds, of each row if it is left out."""
        if self.held_out:
            return np.concatenate([fold.losses(fold.linear) for fold in self.held_out])
        # One Newton step, at these variances.
        whitened = self.whitened()
        variances = np.einsum("ijp,ikp->ijk", whitened, whitened)
        room = (1 + LEAST_ROOM) * np.eye(variances.shape[1]) - variances @ self.weights
        pull = np.linalg.solve(room, variances @ self.scores[..., None])
        without = self.linear - pull.reshape(self.linear.shape)
        return self.losses_at(without, self.observed, self.frame.prior_weights)

    @cached_property
    def error(self) -> float:
        error = self.design.family.error(float(self.losses.mean()))
        return math.inf if math.isnan(error) else error

    def lead_over(self, other: Trial) -> float:
        """By how many standard errors its losses are the lower."""
        return self.lead(other.losses - self.losses)

    def lead(self, gains: Floats) -> float:
        """`standard_errors` of gains in its `losses`, where a group or a time counts once."""
        if self.held_out:
            units = np.concatenate([fold.units for fold in self.held_out])
            gains = np.bincount(np.unique(units, return_inverse=True)[1], gains).astype(float)
        return standard_errors(gains)


@dataclass(frozen=True, eq=False, kw_only=True)
class HeldOut:
    """Some rows, with a trial that learned nothing from them."""

    trial: Trial
    frame: Frame
    observed: Floats
    units: Indices  # as in `Fold`

    @property
    def linear(self) -> Floats:
        return self.trial.estimated.estimates.fitted(self.trial.design, self.frame)

    def losses(self, linear: Floats) -> Floats:
        return self.trial.losses_at(linear, self.observed, self.frame.prior_weights)


def standard_errors(gains: Floats) -> float:
    """How many of them the mean gain is above 0."""
    spread = float(gains.std()) / math.sqrt(len(gains))
    return float(gains.mean()) / spread if spread else 0.0


class Trials:
    def __init__(self, dataset: Dataset, spec: Spec, rows: Rows) -> None:
        """`spec` has the response and any offsets, but no terms. `rows` are all usable."""
        self.dataset = dataset.holding(rows)
        self.block = replace(rows.block, index=np.arange(len(rows)))
        self.spec = spec
        self.sample = estimation_sample(self.dataset, spec)
        bare = self.sample.design
        self.as_typed = Response(bare.formula.response.text, bare.family)
        self.observed = bare.observed(self.block)
        self._learned: dict[str, State] = dict(bare.learned)
        self._levels: dict[str, tuple[str, ...]] = {}
        self._values: dict[str, VariableValues] = {}
        self._designs: dict[tuple[Response, tuple[str, ...]], Design] = {}
        self._teacher = self.dataset  # its training rows teach the variables
        self.folds = split_folds(self.dataset, self.observed if bare.family.classifies else None)
        self._of_folds = [self._learning_from(fold.train) for fold in self.folds]

    def _learning_from(self, rows: Flags) -> Trials:
        """Trials whose knots, limits, fills and levels come from these rows alone."""
        other = copy.copy(self)
        other._teacher = self.dataset.training_on(rows)
        other._learned = dict(self._learned)
        other._levels = {}
        other._values = {}
        other._designs = {}
        return other

    @property
    def rows(self) -> int:
        return len(self.observed)

    def encode(self, response: Response, terms: Sequence[str]) -> tuple[Design, Frame]:
        key = (response, tuple(terms))
        if known := self._designs.get(key):
            return known, self._frame(known)
        bare = self.sample.design
        text = bare.formula.spelled(terms, response.text)
        formula = expand(text, lambda _: (), self.dataset.columns)
        if new := [node.text for node in formula.variables if node.text not in self._values]:
            self._learn(new)
        design = replace(
            bare,
            formula=formula,
            family=response.family,
            columns={
                **bare.columns,
                **{name: self.dataset.columns[name] for name in formula.predictors},
            },
            levels={
                n.text: self._levels[n.text] for n in formula.variables if n.text in self._levels
            },
            learned=dict(self._learned),
        )
        self._designs[key] = design
        return design, self._frame(design)

    def _frame(self, design: Design) -> Frame:
        frame = replace(design, formula=replace(design.formula, terms=())).frame(self.block)
        values = {node.text: self._values[node.text] for node in design.formula.variables}
        return replace(frame, variables=values)

    def _learn(self, variables: Sequence[str]) -> None:
        formula = self.sample.design.formula.spelled(variables)
        spec = replace(self.spec, formula=formula)
        try:
            design = estimation_sample(self._teacher, spec).design
        except FitbenchError:  # such as a column that is empty in a fold's training rows
            design = estimation_sample(self.dataset, spec).design
        self._learned |= design.learned
        self._levels |= design.levels
        self._values |= design.frame(self.block).variables

    def key_of(self, term: str) -> frozenset[str]:
        """`Term.key`, which is the same in whatever order an interaction is written."""
        return self.encode(self.as_typed, [term])[0].formula.terms[0].key

    def columns(self, term: str) -> Floats:
        """(rows, width): a term's columns."""
        design, frame = self.encode(self.as_typed, [term])
        return design.matrix(frame)[:, :-1]

    def fit(
        self,
        response: Response,
        terms: Sequence[str],
        like: Trial | None = None,
        rows: Flags | None = None,
    ) -> Trial:
        """On all the rows and in any folds, or on some. Variances start as in the trial `like`."""
        checkpoint()
        design, all_rows = self.encode(response, terms)
        sample = replace(self.sample, design=design)
        observed = self.observed
        if rows is not None:
            sample = replace(sample, train=rows)
            observed = observed[rows]
        factor = factor_of_frame(design, all_rows if rows is None else all_rows.take(rows))
        estimator = PenalisedTerms() if design.width else estimator_for(self.spec, design)
        if design.width and like and isinstance(like.estimated, PenalisedEstimated):
            estimator = PenalisedTerms(start=like.estimated.variances)
        problem = Problem(dataset=self.dataset, spec=self.spec, sample=sample, factor=factor)
        held_out = []
        if rows is None:
            likes = [one.trial for one in like.held_out] if like else [None] * len(self.folds)
            for trials, fold, earlier in zip(self._of_folds, self.folds, likes, strict=True):
                held_out.append(trials.held_out(response, terms, fold, earlier))
        return Trial(
            held_out=tuple(held_out),
            response=response,
            terms=tuple(term.text for term in design.formula.terms),
            estimated=estimator.estimate(problem),
            factor=factor,
            all_rows=all_rows,
            rows=rows,
            observed=observed,
        )

    def held_out(
        self, response: Response, terms: Sequence[str], fold: Fold, like: Trial | None = None
    ) -> HeldOut:
        trial = self.fit(response, terms, like, fold.train)
        return HeldOut(
            trial=trial,
            frame=trial.all_rows.take(fold.held),
            observed=self.observed[fold.held],
            units=fold.units,
        )
