"""The best model of each size: by the factor for least squares, and by refits otherwise."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from itertools import accumulate, pairwise

import numpy as np

from ..jobs import Cancelled, checkpoint
from .criteria import Criteria
from .exhaustive import Subsets, best_subsets
from .space import Terms


def best_by_size(
    criteria: Criteria, cap: int, seconds: float | None, report: Callable[[Subsets], None] | None
) -> Subsets:
    space = criteria.space
    if not criteria.family.is_gaussian:
        return _by_refits(criteria, cap, seconds)
    factor = space.factor.of_columns(space.columns_of(space.everything))
    triangle = factor.about(space.design.formula.intercept)
    edges = accumulate(map(len, space.columns), initial=0)
    places = [range(start, stop) for start, stop in pairwise(edges)]
    return best_subsets(
        triangle,
        columns=places,
        parents=space.parents,
        forced=space.forced,
        max_size=cap,
        seconds=seconds,
        on_best=report,
    )


def _by_refits(criteria: Criteria, cap: int, seconds: float | None) -> Subsets:
    """Branch and bound: dropping terms never lowers the deviance, so a model bounds its subsets."""
    space = criteria.space
    deadline = time.monotonic() + (math.inf if seconds is None else seconds)
    best = {
        space.size(space.forced): (tuple(sorted(space.forced)), criteria.deviance(space.forced))
    }

    def record(size: int) -> float:
        return best[size][1] if size in best else math.inf

    def visit(terms: Terms, free: list[int], share: float, done: float) -> None:
        checkpoint("Searching", done)
        if time.monotonic() > deadline:
            raise Cancelled
        size = space.size(terms)
        deviance = criteria.deviance(terms)
        whole = all(space.parents[term] <= terms for term in terms)
        if size <= cap and whole and deviance < record(size):
            best[size] = tuple(sorted(terms)), deviance
        reachable = range(size - space.size(frozenset(free)), min(size, cap + 1))
        if not any(deviance < record(smaller) for smaller in reachable):
            return
        costs = criteria.fitter.around(terms, free).deviances[1:]
        free = [free[place] for place in np.argsort(-costs).tolist()]
        for place in reversed(range(len(free))):
            part = share / 2 ** (place + 1)
            visit(terms - {free[place]}, free[place + 1 :], part, done + part)

    try:
        visit(space.everything, sorted(space.everything - space.forced), 1.0, 0.0)
    except Cancelled:
        return Subsets(best, proven=False)
    return Subsets(best, proven=True)
