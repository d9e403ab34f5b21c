"""Forward selection, backward elimination, and both at once."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..jobs import checkpoint
from .criteria import Criteria
from .space import Terms

SIGNIFICANCE = 0.05


def steps(criteria: Criteria, cap: int) -> Iterator[Terms]:
    """The starting model, then each one after it. Stepwise starts empty, as forward does."""
    space = criteria.space
    method = criteria.search.method
    choose = _by_p_value if criteria.search.by == "p" else _by_score
    current = space.everything if method == "backward" else space.forced
    visited = {current}
    while True:
        yield current
        checkpoint(f"Step {len(visited)}: {len(current)} terms")
        room = cap - space.size(current)
        tried = {current ^ model for model in visited if abs(len(model) - len(current)) == 1}
        drops = [] if method == "forward" else space.droppable(current)
        drops = criteria.contenders(current, [term for term in drops if {term} not in tried])
        adds = [] if method == "backward" else space.addable(current)
        adds = [
            term for term in adds if {term} not in tried and space.growth(current, term) <= room
        ]
        change = choose(criteria, current, drops, adds, must=room < 0) if drops or adds else None
        if change is None:
            return
        current = current ^ {change}
        visited.add(current)


def _by_score(
    criteria: Criteria, current: Terms, drops: list[int], adds: list[int], must: bool
) -> int | None:
    changes = drops + adds
    present, *scores = criteria.scores(current, changes)
    best = int(np.argmin(scores))
    return changes[best] if must or scores[best] < present - 1e-12 * abs(present) else None


def _by_p_value(
    criteria: Criteria, current: Terms, drops: list[int], adds: list[int], must: bool
) -> int | None:
    tests = dict(zip(drops + adds, criteria.tests(current, drops + adds), strict=True))
    weakest = max(drops, key=tests.__getitem__, default=None)
    if weakest is not None and (must or tests[weakest][0] > SIGNIFICANCE):
        return weakest
    strongest = min(adds, key=tests.__getitem__, default=None)
    return strongest if strongest is not None and tests[strongest][0] < SIGNIFICANCE else None
