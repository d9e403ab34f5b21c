"""The model with the least RSS at every size, by branch and bound.

The tree. A node has kept some columns and dropped some; the rest are free. It stands for every model between the
kept columns alone and those with all the free ones, and knows the RSS of the largest. It branches on one free
column, the pivot: one child keeps it and the other drops it. Keeping a column seals the fate of the rest of its term
and of its parents; dropping one, of the rest of its term and of its descendants. Sealed columns are branched on
next, and have one child. So every child has one free column fewer, and all nodes of a level stack into one array.

The bounds. One tree serves all sizes. Each node carries its goals: the sizes at which it might still beat the
record. A goal is given up when the node's RSS, plus the least that dropping down to that size can cost
(bounds.py), is no better than the record; a node with no goals left is pruned. Records start from greedy
walks (start.py), and under a size cap the last two columns are chosen in closed form (pairs.py).

Rounding. Updating inverse cross-products would lose twice the digits of the condition number, so nodes update their
square root, the inverse triangular factor. Where even that could leave fewer than 11 digits, the child is factorised
afresh from the data. The same step restores nodes whose factors were shed to save memory (nodes.py).
"""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np

from ...jobs import Cancelled, checkpoint
from ...table import Floats
from .problem import Records, pose
from .start import warm_start
from .tree import Tree

REPORT_SECONDS = 0.3


@dataclass(frozen=True)
class Subsets:
    best: dict[
        int, tuple[tuple[int, ...], float]
    ]  # number of columns -> (terms, RSS), by increasing size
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
    """The best model of each size that whole terms can make. If cancelled or out of time, the best so far.

    `triangle` is the factor of [X y], with X of full rank. Each term has its `columns` of X, and its `parents`:
    all the terms that must be in whenever it is. Every term has a column, `forced` terms include their parents,
    and `max_size` counts columns.
    """
    began = reported = time.monotonic()

    def tick() -> None:
        nonlocal reported
        checkpoint("Searching subsets", tree.done)
        now = time.monotonic()
        if seconds is not None and now - began >= seconds:
            raise Cancelled
        if on_best and now - reported >= REPORT_SECONDS:
            on_best(found(proven=False))
            reported = time.monotonic()

    def found(proven: bool) -> Subsets:
        least = sum(len(columns[term]) for term in set(forced))
        best = {
            least + size: (tuple(sorted({*forced, *problem.term[model].tolist()})), rss)
            for size, (model, rss) in sorted(records.best.items())
        }
        return Subsets(best, proven)

    problem = pose(triangle, columns, parents, forced, max_size, tick)
    records = Records(problem)
    tree = Tree(problem, records)
    records.offer(np.zeros(problem.width, bool))
    records.offer(np.ones(problem.width, bool))
    try:
        if problem.cap > 0:
            warm_start(problem, records)
            tree.search()
    except Cancelled:
        return found(proven=False)
    return found(proven=True)
