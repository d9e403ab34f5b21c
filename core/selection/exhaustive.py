"""The least-squares model of every size, by branch and bound."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from ..jobs import Cancelled, checkpoint
from ..table import Floats
from .exhaustive_problem import Records, pose
from .exhaustive_start import warm_start
from .exhaustive_tree import Tree

REPORT_SECONDS = 0.3


@dataclass(frozen=True)
class Subsets:
    best: dict[int, tuple[tuple[int, ...], float]]  # number of columns -> (terms, RSS), by increasing size
    proven: bool


def best_subsets(
    triangle: Floats,
    columns: Sequence[Sequence[int]],
    parents: Sequence[Collection[int]],
    forced: Collection[int] = (),
    max_size: int | None = None,
    seconds: float | None = None,
    on_best: Callable[[Subsets], None] | None = None,
) -> Subsets:
    began = reported = time.monotonic()
    problem = pose(triangle, columns, parents, forced, max_size)
    records = Records(problem)
    records.offer(np.zeros(problem.width, bool))
    records.offer(np.ones(problem.width, bool))
    least = sum(len(columns[term]) for term in set(forced))

    def found(proven: bool) -> Subsets:
        best = {}
        for size, (model, rss) in sorted(records.best.items()):
            best[least + size] = tuple(sorted({*forced, *problem.term[model].tolist()})), rss
        return Subsets(best, proven)

    if problem.cap <= 0:
        return found(True)
    try:
        for _ in chain(warm_start(problem, records), Tree(problem, records).search()):
            checkpoint("Searching subsets")
            now = time.monotonic()
            if seconds is not None and now - began >= seconds:
                return found(False)
            if on_best and now - reported >= REPORT_SECONDS:
                on_best(found(False))
                reported = time.monotonic()
    except Cancelled:
        return found(False)
    return found(True)
