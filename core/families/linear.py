"""The normal family with an identity link. It never loads statsmodels, which is slow to import."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..table import Floats
from .base import Family, ResponseSums, Uncertainty
from .tallies import Errors


@dataclass(frozen=True, kw_only=True)
class Linear(Family):
    name = "linear"
    title = "linear"
    link = "identity"
    is_gaussian = True
    is_discrete = False
    has_dispersion = True
    r_call = "lm({})"

    @property
    def python_family(self) -> str:
        return "sm.families.Gaussian()"

    @property
    def r_family(self) -> str:
        return "gaussian()"

    def mean(self, linear: Floats) -> Floats:
        return linear

    def linear(self, mean: Floats) -> Floats:
        return mean

    def variance(self, mean: Floats) -> Floats:
        return np.ones_like(mean)

    def mean_slope(self, mean: Floats) -> Floats:
        return np.ones_like(mean)

    def deviances(self, response: Floats, linear: Floats, mean: Floats) -> Floats:
        return self.losses(response, mean)

    def likelihood_constants(self, response: Floats, weights: Floats) -> Floats:
        return np.log(weights)

    def minus_two_log_likelihood(self, deviance: float, sums: ResponseSums) -> float:
        if not deviance > 0:
            return -math.inf
        return sums.rows * (math.log(2 * math.pi * deviance / sums.rows) + 1) - sums.constant

    def interval(self, linear: Floats, uncertainty: Uncertainty) -> tuple[Floats, Floats]:
        variances = uncertainty.variances + 1 / uncertainty.weights
        reach = uncertainty.critical * math.sqrt(uncertainty.dispersion) * np.sqrt(variances)
        return linear - reach, linear + reach

    def tally(self, observed: Floats, mean: Floats) -> Errors:
        return Errors.of(observed, mean)
