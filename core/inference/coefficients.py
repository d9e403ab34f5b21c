"""The coefficient table: each estimate with its test and its 95% interval."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from ..design.encoding import Design
from ..estimators.base import Estimated
from ..estimators.estimates import Estimates
from ..estimators.groups.satterthwaite import Satterthwaite
from ..libraries import special
from ..table import Flags
from .covariance import Covariance


@dataclass(frozen=True, kw_only=True)
class Coefficient:
    """NaN where a figure does not exist; None where the model has no such thing."""

    name: str
    estimate: float
    std_error: float
    statistic: float
    p_value: float
    low: float
    high: float
    ratio: float | None = None  # under a log or logit link, or for a logged response
    ratio_low: float | None = None
    ratio_high: float | None = None
    df: float | None = None  # where each coefficient has its own
    outcome: str | None = None  # of several classes, the one whose log odds this is part of


@np.errstate(all="ignore")
def coefficients(
    estimated: Estimated, covariance: Covariance, tested: bool
) -> tuple[Coefficient, ...]:
    """By class, if there are several, and then by column."""
    design = estimated.design
    parameters = estimated.estimates.parameters
    tested = tested or estimated.withheld is not None  # under a penalty, some columns may be free
    withheld = np.full(parameters.shape, not tested or not covariance.estimates.has_covariance)
    if estimated.withheld is not None:
        withheld |= estimated.withheld
    outcomes = zip(
        covariance.estimates.by_outcome,
        withheld.reshape(len(parameters), -1).T,
        design.family.levels[1:] or (None,),
        strict=True,
    )
    rows = (_rows(design, *outcome, estimated.satterthwaite) for outcome in outcomes)
    return tuple(chain.from_iterable(rows))


def _rows(
    design: Design,
    estimates: Estimates,
    withheld: Flags,
    outcome: str | None,
    satterthwaite: Satterthwaite | None,
) -> Iterator[Coefficient]:
    values, errors = np.full((2, design.width + 1), np.nan)
    places = np.append(0, estimates.kept + 1)
    values[places] = [estimates.intercept, *estimates.slopes]
    root = estimates.sigma * estimates.root
    of_intercept = root[0] - estimates.centre @ root[1:]
    errors[places] = np.hypot.reduce(np.vstack([of_intercept, root[1:]]), axis=1, initial=0)
    errors[places[withheld]] = np.nan
    statistics = values / errors
    chances = estimates.p_values(statistics)
    reaches = estimates.critical * errors
    dfs = np.full(design.width + 1, np.nan)
    if satterthwaite:
        contrasts = np.eye(len(places))
        contrasts[0, 1:] = -estimates.centre
        dfs[places] = satterthwaite.df_of(contrasts)
        chances = 2 * special.stdtr(dfs, -np.abs(statistics))
        reaches = special.stdtrit(dfs, 0.975) * errors
    names = ("(Intercept)", *design.names)
    has_intercept = design.formula.intercept and not design.formula.absorbed
    for place in range(not has_intercept, len(names)):
        estimate = float(values[place])
        low = estimate - float(reaches[place])
        high = estimate + float(reaches[place])
        yield Coefficient(
            name=names[place],
            estimate=estimate,
            std_error=float(errors[place]),
            statistic=float(statistics[place]),
            p_value=float(chances[place]),
            low=low,
            high=high,
            ratio=_ratio(estimate, design.ratio_rate),
            ratio_low=_ratio(low, design.ratio_rate),
            ratio_high=_ratio(high, design.ratio_rate),
            df=float(dfs[place]) if satterthwaite else None,
            outcome=outcome,
        )


def _ratio(value: float, rate: float | None) -> float | None:
    if rate is None:
        return None
    return math.inf if rate * value > 700 else math.exp(rate * value)
