"""Counts with the variance `mean + mean² / theta`, as in R's MASS::glm.nb."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..errors import Remedy
from ..libraries import special
from ..notes import Note
from ..table import Floats
from .base import glm_families
from .poisson import Poisson

LARGEST_THETA = 1e6  # the counts are then Poisson, to the digits that can be computed
SMALLEST_THETA = 1e-6


@dataclass(frozen=True, kw_only=True)
class NegativeBinomial(Poisson):
    name = "negbin"
    title = "negative binomial"
    is_canonical = False
    has_shape = True
    r_call = "MASS::glm.nb({}, control = glm.control(epsilon = 1e-10, maxit = 100))"

    theta: float = 1.0

    def __post_init__(self) -> None:
        if not self.theta > 0:
            raise ValueError("its theta is impossible")

    @cached_property
    def glm(self) -> Any:
        return glm_families.NegativeBinomial(alpha=1 / self.theta)

    @property
    def python_family(self) -> str:
        return f"sm.families.NegativeBinomial(alpha=1 / {self.theta!r})"

    @property
    def r_family(self) -> str:
        return f"MASS::negative.binomial({self.theta!r})"

    def variance(self, mean: Floats) -> Floats:
        return mean + mean * mean / self.theta  # statsmodels' is wrong for a tiny mean

    def curvatures(self, response: Floats, mean: Floats) -> Floats:
        return self.working_weights(mean) * (self.theta + response) / (self.theta + mean)

    def shape_derivatives(self, response: Floats, mean: Floats, weights: Floats) -> Floats:
        theta = self.theta
        counts, places = np.unique(response, return_inverse=True)  # few, and slow to evaluate
        digammas = special.digamma(counts + theta) - special.digamma(theta)
        trigammas = special.polygamma(1, counts + theta) - special.polygamma(1, theta)
        excess = (mean - response) / (mean + theta)
        first = digammas[places] - np.log1p(mean / theta) + excess
        second = trigammas[places] + (mean / theta - excess) / (mean + theta)
        slope = theta * (weights @ first)
        return np.array([slope, theta**2 * (weights @ second) + slope])

    def reshaped(self, step: float) -> Self | None:
        theta = self.theta * math.exp(step)
        theta = min(max(theta, SMALLEST_THETA), LARGEST_THETA)
        return None if math.isclose(theta, self.theta, rel_tol=1e-7) else replace(self, theta=theta)

    def summary(self) -> dict[str, float]:
        return {"theta": self.theta}

    def notes(self, pearson: float, df: int) -> list[Note]:
        if self.theta < LARGEST_THETA:
            return []
        message = "The counts are not overdispersed, so theta has no finite estimate. Use Poisson."
        remedy = Remedy("Use the Poisson family", ("--family", "poisson"))
        return [Note("underdispersed", message, 0.4, remedy=remedy)]
