"""How well some rows were predicted, as sums that merge across blocks and folds."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np

from ..table import Floats


def ratio(top: float, bottom: float) -> float:
    return top / bottom if bottom else math.nan


class Tally(Protocol):
    @property
    def rows(self) -> int: ...

    @property
    def loss(self) -> float:
        """The sum of the rows' losses."""

    @property
    def error(self) -> float:
        """The one figure by which models are compared."""

    @property
    def null_error(self) -> float:
        """The error of predicting these rows' own mean, or their shares of the classes."""

    def __add__(self, other: Self) -> Self: ...

    def metrics(self, threshold: float) -> dict[str, Any]: ...


@dataclass(frozen=True, kw_only=True)
class Errors:
    """For a number. Spreads are taken about the means, so that large values lose no digits."""

    rows: int = 0
    loss: float = 0.0  # squared errors
    absolute: float = 0.0
    deviance: float | None = None  # None where it would repeat the squared errors
    observed_mean: float = 0.0
    predicted_mean: float = 0.0
    observed_spread: float = 0.0
    predicted_spread: float = 0.0
    joint_spread: float = 0.0

    @staticmethod
    @np.errstate(all="ignore")
    def of(observed: Floats, predicted: Floats, deviance: float | None = None) -> Errors:
        if not len(observed):
            return Errors()
        residuals = observed - predicted
        observed_mean = float(observed.mean())
        predicted_mean = float(predicted.mean())
        across = observed - observed_mean
        along = predicted - predicted_mean
        return Errors(
            rows=len(observed),
            loss=float(residuals @ residuals),
            absolute=float(np.abs(residuals).sum()),
            deviance=deviance,
            observed_mean=observed_mean,
            predicted_mean=predicted_mean,
            observed_spread=float(across @ across),
            predicted_spread=float(along @ along),
            joint_spread=float(across @ along),
        )

    def __add__(self, other: Errors) -> Errors:
        if not (self.rows and other.rows):
            return self if self.rows else other
        share = other.rows / (self.rows + other.rows)
        pairs = self.rows * share
        across = other.observed_mean - self.observed_mean
        along = other.predicted_mean - self.predicted_mean
        deviance = None
        if self.deviance is not None and other.deviance is not None:
            deviance = self.deviance + other.deviance
        return Errors(
            rows=self.rows + other.rows,
            loss=self.loss + other.loss,
            absolute=self.absolute + other.absolute,
            deviance=deviance,
            observed_mean=self.observed_mean + share * across,
            predicted_mean=self.predicted_mean + share * along,
            observed_spread=self.observed_spread + other.observed_spread + pairs * across * across,
            predicted_spread=self.predicted_spread + other.predicted_spread + pairs * along * along,
            joint_spread=self.joint_spread + other.joint_spread + pairs * across * along,
        )

    @property
    def error(self) -> float:
        return math.sqrt(ratio(self.loss, self.rows))

    @property
    def null_error(self) -> float:
        spread = self._beyond_rounding(self.observed_spread, self.observed_mean)
        return math.sqrt(ratio(spread, self.rows))

    def metrics(self, threshold: float = 0.5) -> dict[str, Any]:
        observed = self._beyond_rounding(self.observed_spread, self.observed_mean)
        predicted = self._beyond_rounding(self.predicted_spread, self.predicted_mean)
        found = {
            "rmse": self.error,
            "mse": ratio(self.loss, self.rows),
            "mae": ratio(self.absolute, self.rows),
            "r2": 1 - ratio(self.loss, observed),
            "pseudo_r2": ratio(self.joint_spread, observed) * ratio(self.joint_spread, predicted),
        }
        if self.deviance is not None:
            found["deviance"] = ratio(self.deviance, self.rows)
        return found

    def _beyond_rounding(self, spread: float, mean: float) -> float:
        rounding = 1e-14 * mean
        return spread if spread > self.rows * rounding * rounding else 0.0


def entropy(counts: list[int]) -> float:
    """The log loss of predicting each class by its share of these rows."""
    rows = sum(counts)
    return -sum(count / rows * math.log(count / rows) for count in counts if count)
