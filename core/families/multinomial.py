"""Several classes, each with its own log odds against the first."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..table import Floats
from .base import Family, Uncertainty
from .confusion import Confusion


@dataclass(frozen=True, kw_only=True)
class Multinomial(Family):
    """The response is each row's place among `levels`."""

    name = "multinomial"
    title = "multinomial"
    link = "logit"
    ratio_name = "odds ratio"
    error_name = "log loss"
    error_key = "log_loss"
    charts = "confusion"
    has_prediction_intervals = False
    classifies = True
    r_call = "nnet::multinom({}, trace = FALSE, maxit = 10000, reltol = 1e-14, MaxNWts = 1e6)"

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.levels) - 1,)

    # In memory the classes come first, since numpy is slow along a short last axis.

    def _indicators(self, response: Floats) -> Floats:
        return np.moveaxis(np.equal.outer(np.arange(len(self.levels)), response), 0, -1) * 1.0

    def _log_chances(self, linear: Floats) -> Floats:
        odds = np.zeros((len(self.levels), *linear.shape[:-1]))
        odds[1:] = np.moveaxis(linear, -1, 0)
        odds -= odds.max(axis=0)
        odds -= np.log(np.exp(odds).sum(axis=0))
        return np.moveaxis(odds, 0, -1)

    def mean(self, linear: Floats) -> Floats:
        return np.exp(self._log_chances(linear))

    def linear(self, mean: Floats) -> Floats:
        return np.log(mean[..., 1:] / mean[..., :1])

    def deviances(self, response: Floats, linear: Floats, mean: Floats) -> Floats:
        return np.asarray(-2 * (self._indicators(response) * self._log_chances(linear)).sum(-1))

    def scores(self, response: Floats, mean: Floats) -> Floats:
        return (self._indicators(response) - mean)[..., 1:]

    def working_weights(self, mean: Floats) -> Floats:
        chances = np.moveaxis(mean, -1, 0)[1:]
        covariance = -chances[:, None] * chances
        covariance[np.diag_indices(len(chances))] = chances * (1 - chances) + 1e-30
        return np.moveaxis(covariance, (0, 1), (-2, -1))

    def interval(self, linear: Floats, uncertainty: Uncertainty) -> tuple[Floats, Floats]:
        nothing = np.full(len(linear), np.nan)
        return nothing, nothing

    def predicted(self, mean: Floats) -> Floats:
        return np.where(np.isnan(mean[..., 0]), np.nan, mean.argmax(axis=-1))

    def losses(self, observed: Floats, mean: Floats) -> Floats:
        own = (self._indicators(observed) * mean).sum(axis=-1)
        return np.where(np.isnan(observed), np.nan, -np.log(np.maximum(own, 1e-15)))

    def error(self, mean_loss: float) -> float:
        return max(mean_loss, 0)

    def tally(self, observed: Floats, mean: Floats) -> Confusion:
        loss = float(self.losses(observed, mean).sum())
        return Confusion.of(self.levels, self._indicators(observed), mean, loss)
