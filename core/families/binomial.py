"""A share of some trials, with a logit link. The trials are the rows' weights."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..errors import Remedy
from ..libraries import special
from ..notes import Note, figure
from ..table import Flags, Floats
from .base import Family, glm_families
from .poisson import is_overdispersed

ROBUST = Remedy("Use robust errors", ("--robust",))


@dataclass(frozen=True, kw_only=True)
class Binomial(Family):
    name = "logistic"
    title = "logistic"
    link = "logit"
    ratio_name = "odds ratio"
    has_prediction_intervals = False
    domain = "not a share from 0 to 1"
    remedy = "Hits and misses are counts of 0 or more."
    r_call = "glm({}, family = binomial, epsilon = 1e-10, mustart = rep(0.5, nrow(train)))"

    @cached_property
    def glm(self) -> Any:
        return glm_families.Binomial()

    @property
    def python_family(self) -> str:
        return "sm.families.Binomial()"

    @property
    def r_family(self) -> str:
        return "binomial()"

    def outside_domain(self, response: Floats) -> Flags:
        return (response < 0) | (response > 1)

    def deviances(self, response: Floats, linear: Floats, mean: Floats) -> Floats:
        saturated = special.xlogy(response, response) + special.xlog1py(1 - response, -response)
        return 2 * (cross_entropies(response, linear) + saturated)

    def scores(self, response: Floats, mean: Floats) -> Floats:
        return response - mean  # the link is canonical

    def working_weights(self, mean: Floats) -> Floats:
        # statsmodels keeps a variance above 2e-16, at which far rows would still hold a fit back.
        return np.maximum(mean * (1 - mean), 1e-30)

    def likelihood_constants(self, response: Floats, weights: Floats) -> Floats:
        hits = response * weights
        misses = weights - hits
        orderings = -np.log1p(weights) - special.betaln(hits + 1, misses + 1)
        saturated = special.xlogy(hits, response) + special.xlog1py(misses, -response)
        return np.asarray(orderings + saturated)

    def notes(self, pearson: float, df: int) -> list[Note]:
        if not is_overdispersed(pearson, df):
            return []
        message = (
            f"Overdispersion: the shares vary {figure(pearson / df, 2)} times as much as a"
            " binomial allows, so the standard errors are too small. Use --robust."
        )
        return [Note("overdispersed", message, 0.6, remedy=ROBUST)]


def cross_entropies(response: Floats, linear: Floats) -> Floats:
    """From the log odds: statsmodels' deviance stops growing once a probability rounds to 1."""
    return np.log1p(np.exp(-np.abs(linear))) + (np.maximum(linear, 0) - response * linear)
