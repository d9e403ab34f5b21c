"""Build's choice of the response's scale or family."""

from __future__ import annotations

import numpy as np

from ..families import Poisson
from ..formula.tree import Name, is_call
from .trials import Response, Trial, Trials

SAME_ERROR = 0.007  # a share: errors that are this close count as equal
# The root of a Poisson count has a standard deviation near a half, whatever its mean.
POISSON_SPREADS = (0.38, 0.7)


def is_open(trials: Trials) -> bool:
    """Whether the user left the scale and the family to Build."""
    design = trials.sample.design
    as_it_is = isinstance(design.formula.response, Name) and not design.classes
    return as_it_is and design.family.is_gaussian


def choose_response(trials: Trials, plain: Trial, lowest: float, whole: bool) -> Trial:
    """`plain` with the response that suits it best.

    `lowest` is the least response in all the training rows, and `whole` says that all are whole.
    """
    if not is_open(trials) or lowest < 0:
        return plain
    name = plain.response.text
    counts = whole and trials.spec.family is None
    if offsets := plain.design.formula.offsets:  # the user wrote them for one scale
        exposure = counts and all(is_call(offset, "log") for offset in offsets)
        return trials.fit(Response(name, Poisson()), plain.terms) if exposure else plain

    linear = plain.response.family
    root = trials.fit(Response(f"sqrt({name})", linear), plain.terms, plain)
    logged = f"log({name})" if lowest > 0 else f"log1p({name})"
    log = trials.fit(Response(logged, linear), plain.terms, root)
    easier = [plain, log]
    best = min([plain, root, log], key=lambda trial: trial.error)
    # A few large values decide the errors, so the middle way stands unless it clearly loses.
    if not best.lead_over(root) > 1:
        best = root
    low, high = POISSON_SPREADS
    if counts and lowest <= 1 and low < np.sqrt(root.dispersion) < high:
        counted = trials.fit(Response(name, Poisson()), plain.terms, root)
        if best.lead_over(counted) < 1:
            return counted
    if best is root:
        return next((t for t in easier if abs(t.error / root.error - 1) < SAME_ERROR), root)
    return plain if plain.error < best.error * (1 + SAME_ERROR) else best
