"""Counts whose variance is their mean, with a log link."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..errors import Remedy
from ..libraries import special
from ..notes import Note, figure
from ..table import Flags, Floats
from .base import Family, Uncertainty, glm_families

OVERDISPERSED = 1.3  # times the variance; standard errors are then 14% too small


def is_overdispersed(pearson: float, df: int) -> bool:
    return df > 0 and pearson > OVERDISPERSED * df and bool(special.chdtrc(df, pearson) < 0.001)


@dataclass(frozen=True, kw_only=True)
class Poisson(Family):
    name = "poisson"
    title = "Poisson"
    ratio_name = "rate ratio"
    is_count = True
    domain = "negative"
    remedy = "Counts are 0 or more: correct those rows, or use the linear family."
    r_call = "glm({}, family = poisson, epsilon = 1e-10)"

    @cached_property
    def glm(self) -> Any:
        return glm_families.Poisson()

    @property
    def python_family(self) -> str:
        return "sm.families.Poisson()"

    @property
    def r_family(self) -> str:
        return "poisson()"

    def outside_domain(self, response: Floats) -> Flags:
        return response < 0

    def mean(self, linear: Floats) -> Floats:
        return np.maximum(super().mean(linear), 1e-150)  # its square must not underflow

    def mean_slope(self, mean: Floats) -> Floats:
        return mean

    def likelihood_constants(self, response: Floats, weights: Floats) -> Floats:
        return np.asarray(self.glm.loglike_obs(response, np.maximum(response, 1e-300), weights))

    def notes(self, pearson: float, df: int) -> list[Note]:
        if not is_overdispersed(pearson, df):
            return []
        message = (
            f"Overdispersion: the counts vary {figure(pearson / df, 2)} times as much as a Poisson"
            " allows, so the standard errors are too small. Use --family negbin."
        )
        remedy = Remedy("Use the negative binomial family", ("--family", "negbin"))
        return [Note("overdispersed", message, 0.7, remedy=remedy)]

    def interval(self, linear: Floats, uncertainty: Uncertainty) -> tuple[Floats, Floats]:
        counts = self.glm.get_distribution(self.mean(linear))
        return counts.ppf(0.025), counts.ppf(0.975)
