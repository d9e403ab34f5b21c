"""Standardised coefficients: each for one standard deviation of its column."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ...design.frame import NEW_LEVEL
from ...design.penalty_groups import is_penalised
from ...models.fit import Fit


@dataclass(frozen=True, kw_only=True)
class Standardised:
    """In standard deviations of a linear model's response, and otherwise on the link's scale."""

    name: str
    outcome: str | None
    estimate: float
    low: float
    high: float


@np.errstate(all="ignore")
def standardised_coefficients(fit: Fit) -> list[Standardised]:
    """The pieces of a smooth and the levels of a random intercept are left out."""
    design = fit.design
    factor = fit.problem.factor
    spreads = np.hypot.reduce(factor.triangle, axis=0)
    if fit.family.is_gaussian:
        scales = spreads[:-1] / spreads[-1]
    else:
        scales = spreads[:-1] / math.sqrt(factor.weight * max(1 - 1 / factor.rows, 0))
    scale_of = {
        name: float(scale)
        for name, scale, term in zip(design.names, scales, design.term_of, strict=True)
        if not is_penalised(term) and f"[{NEW_LEVEL}]" not in name
    }
    return [
        Standardised(
            name=row.name,
            outcome=row.outcome,
            estimate=row.estimate * scale_of[row.name],
            low=row.low * scale_of[row.name],
            high=row.high * scale_of[row.name],
        )
        for row in fit.coefficients
        if row.name in scale_of
    ]
