"""Positive amounts whose spread grows with their mean, with a log link."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..libraries import special
from ..table import Flags, Floats
from .base import Family, ResponseSums, Uncertainty, glm_families


@dataclass(frozen=True, kw_only=True)
class Gamma(Family):
    name = "gamma"
    title = "gamma"
    is_discrete = False
    is_canonical = False
    has_dispersion = True
    domain = "zero or negative"
    remedy = "A gamma response is above 0: filter those rows, or use the linear or Poisson family."
    r_call = 'glm({}, family = Gamma("log"), epsilon = 1e-12, maxit = 100)'

    @cached_property
    def glm(self) -> Any:
        return glm_families.Gamma(glm_families.links.Log())

    @property
    def python_family(self) -> str:
        return "sm.families.Gamma(sm.families.links.Log())"

    @property
    def r_family(self) -> str:
        return 'Gamma("log")'

    def outside_domain(self, response: Floats) -> Flags:
        return response <= 0

    def linear(self, mean: Floats) -> Floats:
        return np.log(mean)  # statsmodels would clip an amount in very small units

    def mean_slope(self, mean: Floats) -> Floats:
        return mean

    def curvatures(self, response: Floats, mean: Floats) -> Floats:
        return response / mean

    def likelihood_constants(self, response: Floats, weights: Floats) -> Floats:
        return weights * np.log(response)

    def minus_two_log_likelihood(self, deviance: float, sums: ResponseSums) -> float:
        """As in R, at the dispersion `deviance / weight`."""
        if not deviance > 0:
            return -math.inf
        shape = sums.weight / deviance
        each = shape * math.log(shape) - math.lgamma(shape) - shape
        return -2 * (sums.weight * each - sums.constant) + shape * deviance

    def interval(self, linear: Floats, uncertainty: Uncertainty) -> tuple[Floats, Floats]:
        """From a gamma that is widened by the variance of the estimated mean."""
        relative_variances = uncertainty.variances + 1 / uncertainty.weights
        shape = 1 / (uncertainty.dispersion * relative_variances)
        scale = self.mean(linear) / shape
        return scale * special.gammaincinv(shape, 0.025), scale * special.gammaincinv(shape, 0.975)
