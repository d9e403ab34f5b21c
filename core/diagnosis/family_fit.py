"""Which other families could suit a response, and notes that lead to them."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..errors import Remedy
from ..families import FAMILIES, Binomial, Family, Logistic, NegativeBinomial, Poisson
from ..families.poisson import OVERDISPERSED
from ..formula.tree import is_call
from ..models.fit import Fit
from ..models.residuals import ResidualSample
from ..notes import Note, figure, percent
from ..table import Floats

SMALL_COUNT = 10  # whole numbers that never come this low, such as prices, are amounts
BELOW_ZERO = 0.25  # the share of prediction intervals that must reach there
HEAVY = 1.5  # a mean weight above this is no mere balancing of the rows


def other_families(fit: Fit, response: Floats) -> list[Family]:
    """Those that can take this number as it is, and measure their error in its units."""
    if fit.design.classes or fit.family.link == "logit" or fit.design.scale.gives_medians:
        return []
    counts = bool(np.all(response == np.rint(response))) and response.min() <= SMALL_COUNT
    return [
        family
        for kind in FAMILIES.values()
        if kind is not type(fit.family) and not issubclass(kind, Binomial) and not kind.classifies
        for family in [kind()]
        if not family.outside_domain(response).any() and (counts or not family.is_count)
    ]


def better_family(sample: ResidualSample) -> Iterator[Note]:
    fit = sample.fit
    if not fit.family.is_gaussian or fit.spec.family or fit.design.scale.gives_medians:
        return
    rows = sample.train & sample.random
    response = sample.frame.response[rows]
    values = np.unique(response)
    name = fit.design.target.label
    if _has_exposure(fit) and values[0] >= 0 and np.all(values == np.rint(values)):
        message = (
            f"{name} is a count with an exposure, but the model is linear."
            f" Use --family {Poisson.name}."
        )
        yield Note("family", message, 0.95, remedy=_switch(Poisson))
    elif len(values) == 2 and len(response) >= 10:
        message = (
            f"{name} is only ever {figure(values[0])} or {figure(values[1])}."
            f" For the chance of each, use --family {Logistic.name}."
        )
        yield Note("family", message, 0.5, remedy=_switch(Logistic))
    elif any(family.is_count for family in other_families(fit, response)) and values[0] <= 1:
        sigma = fit.estimates.sigma
        share = float(np.mean(sample.fitted[rows] < 1.96 * sigma))
        family = NegativeBinomial if sigma**2 > OVERDISPERSED * response.mean() else Poisson
        if share >= BELOW_ZERO:
            message = (
                f"{name} looks like a count, and {percent(share)} of its prediction intervals reach"
                f" below 0. Try --family {family.name}."
            )
            yield Note("family", message, 0.5, remedy=_switch(family))


def weights_as_cases(fit: Fit) -> Iterator[Note]:
    """As in R, a classifier's weight is a number of cases. A survey's weight is not."""
    factor = fit.problem.factor
    is_classical = fit.estimator.has_tests and fit.covariance.kind == "classical"
    if fit.family.classifies and is_classical and factor.weight > HEAVY * factor.rows:
        message = (
            f"The weights make {factor.rows:,} rows count as {factor.weight:,.0f} cases."
            " If they are survey weights, use --robust. The held-out measures count each row once."
        )
        yield Note("cases", message, 0.7, remedy=Remedy("Use robust errors", ("--robust",)))


def _has_exposure(fit: Fit) -> bool:
    return any(is_call(part, "log") for node in fit.design.formula.offsets for part in node.walk())


def _switch(family: type[Family]) -> Remedy:
    return Remedy(f"Use the {family.title} family", ("--family", family.name))
