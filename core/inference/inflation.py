"""Generalised variance inflation factors, as in R's car::vif."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ..design.encoding import Design
from ..estimators.estimates import Estimates
from ..estimators.factor import inverse_of, triangle_of
from ..table import Floats


def term_places(design: Design, estimates: Estimates) -> list[list[int]]:
    """Each term's places among the kept columns."""
    edges = np.searchsorted(estimates.kept, [0, *(span.stop for span in design.spans)])
    return [list(range(start, stop)) for start, stop in pairwise(edges.tolist())]


def correlation_root(estimates: Estimates) -> Floats:
    """A root of the correlations of the slopes' estimates; with several classes, the first's."""
    root = estimates.by_outcome[0].root[1:]
    return np.asarray(root / np.hypot.reduce(root, axis=1)[:, None])


@np.errstate(all="ignore")
def inflation_factors(estimates: Estimates, terms: Sequence[list[int]]) -> list[float]:
    """`terms` are places among the kept columns."""
    if not estimates.has_covariance:
        return [math.nan] * len(terms)
    root = correlation_root(estimates)
    precision_root = inverse_of(triangle_of(root.T.copy()))
    return [
        float(np.exp(_log_determinant(root[places]) + _log_determinant(precision_root[places])))
        if places
        else math.nan
        for places in terms
    ]


def _log_determinant(root: Floats) -> float:
    """Of `root rootᵀ`."""
    return 2 * float(np.log(np.abs(triangle_of(root.T).diagonal())).sum())
