"""The model with the least residual sum of squares (RSS) at every size, by branch and bound.

The tree (tree.py). A node has kept some columns and dropped some; the rest are free. It stands
for every model between the kept columns alone and those with all the free ones, and knows the
RSS of the largest. It branches on one free column, the pivot: one child keeps it and the other
drops it. Keeping a column decides the fate of the rest of its term and of its parents; dropping
one decides that of the rest of its term and of its descendants. Such columns are branched on
next, and have one child. So every child has one free column fewer, and all the nodes of a level
stack into one array.

The bounds (bounds.py). One tree serves all sizes. The best model so far of a size is that size's
record. Each node carries its goals: the sizes at which it might still beat the record. A goal is
given up when the node's RSS, plus the least that dropping down to that size can cost, is no
better than the record. A node with no goals left is pruned. Records start from greedy searches
(start.py), and under a size cap the last two columns are chosen in closed form (pairs.py).

Rounding (nodes.py). Updating inverse cross-products would lose twice the digits of the condition
number, so nodes update their square root, the inverse triangular factor. Where even that could
leave fewer than 11 digits, the child is factorised afresh from the data. The same step restores
nodes whose factors were shed to save memory.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np

from ...jobs import Cancelled, checkpoint
from ...table import Floats
from .start import warm_start
from .subset_problem import Records, subset_problem
from .tree import SearchTree

REPORT_SECONDS = 0.3


@dataclass(frozen=True)
class Subsets:
    # From a number of columns to the best model's (terms, RSS), by increasing size.
    best: dict[int, tuple[tuple[int, ...], float]]
    proven: bool  # the search ran to its end


def best_subsets(
    triangle: Floats,
    columns: Sequence[Sequence[int]],
    parents: Sequence[Collection[int]],
    forced: Collection[int] = (),
    max_size: int | None = None,
    seconds: float | None = None,
    on_best: Callable[[Subsets], None] | None = None,
) -> Subsets:
    """The best model of each size that whole terms can make.

    `triangle` (p + 1, p + 1) is the R of a QR factorisation of [X y], with X of full rank. Each
    term has its `columns` of X, and its `parents`: all the terms that must be in whenever it is.
    Every term has a column, `forced` terms include their parents, and `max_size` counts columns.

    A search that is cancelled or out of time returns the best so far, as not proven.
    """
    began = time.monotonic()
    last_report = began

    def tick() -> None:
        nonlocal last_report
        checkpoint("Searching subsets", tree.progress)
        now = time.monotonic()
        if seconds is not None and now - began >= seconds:
            raise Cancelled
        if on_best and now - last_report >= REPORT_SECONDS:
            on_best(best_so_far(proven=False))
            last_report = time.monotonic()

    def best_so_far(proven: bool) -> Subsets:
        forced_size = sum(len(columns[term]) for term in set(forced))
        best = {}
        for size, (model, rss) in sorted(records.best.items()):
            terms = {*forced, *problem.term[model].tolist()}
            best[forced_size + size] = (tuple(sorted(terms)), rss)
        return Subsets(best, proven)

    problem = subset_problem(
        triangle, columns=columns, parents=parents, forced=forced, max_size=max_size, tick=tick
    )
    records = Records(problem)
    tree = SearchTree(problem, records)
    records.offer(np.zeros(problem.width, bool))
    records.offer(np.ones(problem.width, bool))
    try:
        if problem.cap > 0:
            warm_start(problem, records)
            tree.search()
    except Cancelled:
        return best_so_far(proven=False)
    return best_so_far(proven=True)
