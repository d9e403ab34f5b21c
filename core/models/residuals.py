"""The residuals of some rows, and a sample of a few thousand rows that stands for a whole fit."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial

import numpy as np

from ..design.frame import Frame
from ..formula.functions import training
from ..formula.mending import filler
from ..formula.tree import Name, is_call
from ..inference.influence import row_influence
from ..rows.dataset import Rows, sampled
from ..rows.split import TEST, TRAIN, VALIDATION
from ..table import Flags, Floats, Indices
from .fit import Fit
from .model import Model

SAMPLE_ROWS = 10_000
SAMPLE_CELLS = 2_000_000


@dataclass(frozen=True, eq=False)
class Residuals:
    """Some scored rows of a fit, on the fitted scale. The arrays have one value a row.

    With several classes a row stands for one question: is it in its likeliest class?
    """

    fit: Fit
    rows: Rows
    frame: Frame

    @cached_property
    def linear(self) -> Floats:
        """(rows, *family.shape)."""
        return self.fit.estimates.fitted(self.fit.design, self.frame)

    @cached_property
    def means(self) -> Floats:
        """As the family gives them."""
        return self.fit.family.mean(self.linear)

    @cached_property
    def expected(self) -> Floats:
        """The mean of the response, or the probability."""
        return self.means.max(axis=1) if self.fit.family.shape else self.means

    @cached_property
    def observed(self) -> Floats:
        if self.fit.family.shape:
            return np.asarray(self.frame.response == self.means.argmax(axis=1), dtype=float)
        return self.frame.response

    @cached_property
    def fitted(self) -> Floats:
        """The linear predictor."""
        if self.fit.family.shape:
            return np.log(self.expected**2 / self._variance)
        return self.linear

    @cached_property
    def _variance(self) -> Floats:
        if self.fit.family.shape:
            return np.maximum(self.expected * (1 - self.expected), 1e-15)
        return self.fit.family.variance(self.expected)

    @cached_property
    def weights(self) -> Floats:
        """Each row's weight in the last least-squares step."""
        family = self.fit.family
        working = self._variance if family.shape else family.working_weights(self.expected)
        return self.frame.prior_weights * working

    @cached_property
    def pearson(self) -> Floats:
        scales = np.sqrt(self.frame.prior_weights / self._variance)
        return np.asarray((self.observed - self.expected) * scales)

    @cached_property
    def variances(self) -> Floats:
        return self.fit.estimates.variances(self.fit.design, self.frame)

    @cached_property
    def _influence(self) -> tuple[Floats, Floats]:
        """Each row's leverage, and the squared length of its pull on the estimates."""
        if not self.fit.family.shape:
            leverage = self.variances * self.weights
            return leverage, leverage * self.pearson**2
        leverage, pulls = np.empty((2, len(self.frame)))
        for chunk in self.fit.design.chunks(np.arange(len(self.frame))):
            found = row_influence(self.fit.design, self.fit.estimates, self.frame.take(chunk))
            leverage[chunk] = found.leverage
            pulls[chunk] = np.sum(found.pulls(found.scores) ** 2, axis=1)
        return leverage, pulls

    @property
    def leverage(self) -> Floats:
        return self._influence[0]

    @cached_property
    def _room(self) -> Floats:
        """A residual's variance over the dispersion. NaN where a row fixes its own prediction."""
        room = np.where(self.rows.partition == TRAIN, 1 - self.leverage, 1 + self.leverage)
        return np.where(room > 1e-8, room, np.nan)

    @cached_property
    @np.errstate(all="ignore")
    def standardised(self) -> Floats:
        return self.pearson / (self.fit.estimates.sigma * np.sqrt(self._room))

    @cached_property
    @np.errstate(all="ignore")
    def cooks(self) -> Floats:
        """Cook's distance, for training rows."""
        scales = self.fit.estimates.sigma * self._room
        return self._influence[1] / scales**2 / self.fit.estimated.rank


@dataclass(frozen=True, eq=False, kw_only=True)
class ResidualSample(Residuals):
    """A random sample, with the worst predicted rows and the most extreme."""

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
    columns = fit.dataset.columns.values()
    return [column.name for column in columns if column.name in used and column.storage != "label"]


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
    return ResidualSample(
        fit,
        rows,
        frame,
        train=rows.partition == TRAIN,
        validation=rows.partition == VALIDATION,
        random=sampled(rows.block.index, share),
    )


def _telling(inputs: list[str], worst: Indices, share: float, rows: Rows) -> Flags:
    index = rows.block.index
    wanted = sampled(index, share)
    train = rows.marks & (rows.partition == TRAIN)
    if share < 1 and len(index):
        wanted[np.searchsorted(index, worst[(worst >= index[0]) & (worst <= index[-1])])] = True
        for name in inputs if train.any() else ():
            values = np.asarray(rows.block.values[name])
            wanted[_extreme(values, train, np.argmin, np.inf)] = True
            wanted[_extreme(values, train, np.argmax, -np.inf)] = True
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
    """The fit apart from its data. The sample tells how far its training rows reach."""
    dataset = fit.dataset
    found = residual_sample(fit)
    raw = dataset.recipe.raw_names([*fit.design.columns, *dataset.recipe.derived])
    names = [column.name for column in dataset.source.columns if column.name in raw]
    return Model(
        spec=fit.spec,
        design=fit.design,
        estimates=fit.estimates,
        recipe=dataset.recipe,
        reading=dataset.reading,
        split=dataset.split,
        columns=tuple(dataset.columns[name] for name in names),
        ranges=found.ranges,
        reach=float(found.variances[found.train].max(initial=0)),
        usual_weight=fit.problem.factor.weight / fit.problem.factor.rows,
        all_rows=all_rows,
        stand_ins=_stand_ins(found) if fit.spec.as_built else {},
        sandwich=None if fit.covariance.kind == "classical" else fit.covariance.estimates,
    )


def _stand_ins(sample: ResidualSample) -> dict[str, float | str]:
    """The median or the commonest level, of each predictor that the formula does not fill."""
    design = sample.fit.design
    calls = (node for variable in design.formula.variables for node in variable.walk())
    filled = {name for node in calls if is_call(node, "fill", "is.na") for name in node.names}
    names = {name for term in design.formula.terms for name in term.names} - filled
    found = {}
    for name in sorted(names):
        values = sample.rows.block.values[name][sample.train]
        found[name] = filler(training(Name((0, 0), name), values, design.columns))
    return found
