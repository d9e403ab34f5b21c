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
    space, method = criteria.space, criteria.search.method
    current = space.everything if method == "backward" else space.forced
    visited = {current}
    while True:
        yield current
        size = space.size(current)
        checkpoint(f"Step {len(visited)}: {len(current)} terms")
        drops = space.droppable(current) if method != "forward" else []
        adds = (
            [t for t in space.addable(current) if size + len(space.columns[t]) <= cap]
            if method != "backward"
            else []
        )
        tried = {current ^ model for model in visited if abs(len(model) - len(current)) == 1}
        drops, adds = ([term for term in terms if {term} not in tried] for terms in (drops, adds))
        choose = _by_p_value if criteria.search.by == "p" else _by_score
        change = choose(criteria, current, drops, adds, must=size > cap) if drops or adds else None
        if change is None:
            return
        current = current ^ {change}
        visited.add(current)


def _by_score(
    criteria: Criteria, current: Terms, drops: list[int], adds: list[int], must: bool
) -> int | None:
    changes = drops + adds
    scores = criteria.scores(current, changes)
    best = int(np.argmin(scores[1:]))
    return changes[best] if must or scores[best + 1] < scores[0] - 1e-12 * abs(scores[0]) else None


def _by_p_value(
    criteria: Criteria, current: Terms, drops: list[int], adds: list[int], must: bool
) -> int | None:
    tests = dict(zip(drops + adds, criteria.tests(current, drops + adds), strict=True))
    weakest, strongest = (
        max(drops, key=tests.__getitem__, default=None),
        min(adds, key=tests.__getitem__, default=None),
    )
    if weakest is not None and (must or tests[weakest][0] > SIGNIFICANCE):
        return weakest
    return strongest if strongest is not None and tests[strongest][0] < SIGNIFICANCE else None
