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

    def _indicators(self, response: Floats) -> Floats:
        return np.asarray(response[..., None] == np.arange(len(self.levels)), dtype=float)

    def _log_chances(self, linear: Floats) -> Floats:
        odds = np.insert(linear, 0, 0.0, axis=-1)
        odds -= odds.max(axis=-1, keepdims=True)
        return np.asarray(odds - np.log(np.exp(odds).sum(axis=-1, keepdims=True)))

    def mean(self, linear: Floats) -> Floats:
        return np.exp(self._log_chances(linear))

    def linear(self, mean: Floats) -> Floats:
        return np.log(mean[..., 1:] / mean[..., :1])

    def deviances(self, response: Floats, linear: Floats, mean: Floats) -> Floats:
        return np.asarray(-2 * (self._indicators(response) * self._log_chances(linear)).sum(-1))

    def scores(self, response: Floats, mean: Floats) -> Floats:
        return (self._indicators(response) - mean)[..., 1:]

    def working_weights(self, mean: Floats) -> Floats:
        chances = mean[..., 1:]
        identity = np.eye(self.shape[0])
        covariance = chances[..., None] * (identity - chances[..., None, :])
        return np.asarray(covariance + 1e-30 * identity)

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
