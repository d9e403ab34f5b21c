"""A few thousand rows that stand for a whole fit: a random sample, the worst predicted and the most extreme."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial

import numpy as np

from ..design.encoding import Frame
from ..rows.dataset import Rows, sampled
from ..rows.split import TEST, TRAIN, VALIDATION
from ..table import Flags, Floats, Indices
from .fit import Fit
from .model import Model

SAMPLE_ROWS = 10_000
SAMPLE_CELLS = 2_000_000


@dataclass(frozen=True, eq=False)
class Residuals:
    """Some scored rows of a fit, on the fitted scale."""

    fit: Fit
    rows: Rows
    frame: Frame

    @cached_property
    def fitted(self) -> Floats:
        return self.fit.estimates.fitted(self.fit.design, self.frame)

    @cached_property
    def expected(self) -> Floats:
        """The mean of the response: for a logistic model, the probability."""
        return (
            self.fitted
            if self.fit.design.family == "linear"
            else self.fit.design.scale.to_own(self.fitted)
        )

    @cached_property
    def prior(self) -> Floats:
        return np.ones(len(self.frame)) if self.frame.weights is None else self.frame.weights

    @cached_property
    def _binomial(self) -> Floats | float:
        return (
            1.0
            if self.fit.design.family == "linear"
            else np.maximum(self.expected * (1 - self.expected), 1e-15)
        )

    @cached_property
    def weights(self) -> Floats:
        """Each row's weight in the last least-squares step."""
        return self.prior * self._binomial

    @cached_property
    def pearson(self) -> Floats:
        return np.asarray(
            (self.frame.response - self.expected) * np.sqrt(self.prior / self._binomial)
        )

    @cached_property
    def variances(self) -> Floats:
        return self.fit.estimates.variances(self.fit.design, self.frame)

    @cached_property
    def leverage(self) -> Floats:
        return self.variances * self.weights

    @cached_property
    def standardised(self) -> Floats:
        """NaN where a training row fixes its own prediction."""
        room = np.where(self.rows.partition == TRAIN, 1 - self.leverage, 1 + self.leverage)
        with np.errstate(all="ignore"):
            return self.pearson / (
                self.fit.estimates.sigma * np.sqrt(np.where(room > 1e-8, room, np.nan))
            )

    @cached_property
    def cooks(self) -> Floats:
        with np.errstate(all="ignore"):
            return (
                self.standardised**2 * self.leverage / (1 - self.leverage) / self.fit.problem.rank
            )


@dataclass(frozen=True, eq=False)
class ResidualSample(Residuals):
    train: Flags
    validation: Flags
    random: Flags  # drawn by chance, and so fair to average over

    @cached_property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """Exact, since each input's extreme training rows are here."""
        found = {}
        for name in numeric_inputs(self.fit):
            values = np.asarray(self.rows.block.values[name])[self.train]
            if not np.isnan(values).all():
                found[name] = (float(np.nanmin(values)), float(np.nanmax(values)))
        return found


def numeric_inputs(fit: Fit) -> list[str]:
    used = fit.dataset.recipe.ancestry(fit.design.formula.predictors)
    return [
        name
        for name, column in fit.dataset.columns.items()
        if name in used and column.storage != "label"
    ]


def scored_rows(fit: Fit, rows: Rows) -> tuple[Rows, Frame]:
    frame = fit.design.frame(rows.block)
    scored = frame.complete & ~np.isnan(frame.response)
    return (rows, frame) if scored.all() else (rows.take(scored), frame.take(scored))


@lru_cache(maxsize=1)
def residual_sample(fit: Fit) -> ResidualSample:
    """One more pass over the rows. It is the same whether they are held or streamed."""
    share = min(SAMPLE_ROWS, SAMPLE_CELLS / (fit.design.width + 1)) / fit.dataset.rows
    wanted = partial(_telling, numeric_inputs(fit), fit.worst, share)
    rows, frame = scored_rows(
        fit, fit.dataset.gather(fit.design.columns, wanted, fit.sample.usable)
    )
    roles = rows.partition
    return ResidualSample(
        fit, rows, frame, roles == TRAIN, roles == VALIDATION, sampled(rows.block.index, share)
    )


def _telling(inputs: list[str], worst: Indices, share: float, rows: Rows) -> Flags:
    index = rows.block.index
    wanted = sampled(index, share)
    train = rows.marks & (rows.partition == TRAIN)
    if share < 1 and len(index):
        wanted[np.searchsorted(index, worst[(worst >= index[0]) & (worst <= index[-1])])] = True
        for name in inputs if train.any() else ():
            values = np.asarray(rows.block.values[name])
            wanted[
                [
                    _extreme(values, train, np.argmin, np.inf),
                    _extreme(values, train, np.argmax, -np.inf),
                ]
            ] = True
    return np.asarray(wanted & rows.marks & (rows.partition != TEST))


def _extreme(
    values: Floats, among: Flags, find: Callable[[Floats], np.intp], last_choice: float
) -> int:
    """The block's own extreme is usually among the wanted rows, which saves copying those."""
    place = find(values)
    if not among[place] or np.isnan(values[place]):
        place = find(np.where(among & ~np.isnan(values), values, last_choice))
    return int(place if among[place] else among.argmax())


def model_of(fit: Fit, all_rows: bool = False) -> Model:
    dataset, found = fit.dataset, residual_sample(fit)
    raw = dataset.recipe.raw_names([*fit.design.columns, *dataset.recipe.derived])
    columns = tuple(
        dataset.columns[column.name] for column in dataset.source.columns if column.name in raw
    )
    reach, usual_weight = (
        float(found.variances[found.train].max()),
        fit.problem.factor.weight / fit.problem.factor.rows,
    )
    return Model(
        fit.spec, fit.design, fit.estimates, dataset.recipe, dataset.reading, dataset.split,
        columns, found.ranges, reach, usual_weight, all_rows,
    )  # fmt: skip
