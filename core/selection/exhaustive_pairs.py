"""The last two columns under a size cap, chosen in closed form instead of by branching."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from .exhaustive_problem import Indices, Problem, Records

SLACK = 1e-13  # above the rounding in a correlation


def finish(problem: Problem, records: Records, kept: Indices, free: Indices) -> Iterator[None]:
    """Settle every model made of a row of `kept` and at most two columns from the same row of `free`.

    Cross-products are imprecise for collinear pairs, so they only screen, erring on the hopeful side.
    """
    rest = problem.data[np.column_stack((free, np.full(len(free), problem.width)))]
    basis = np.linalg.qr(problem.data[kept].mT)[0]
    rest -= rest @ basis @ basis.mT
    lengths = np.sqrt(np.vecdot(rest, rest))
    rest[:, :-1] /= lengths[:, :-1, None]
    products = rest[:, :-1] @ rest.mT
    correlation, score, rss = products[:, :, :-1], products[:, :, -1], lengths[:, -1:] ** 2
    size = kept.shape[1]
    with_one = rss * (1 - SLACK) - score**2
    # The second column gains (score_j - correlation * score_i)² / (1 - correlation²).
    gain = np.square(score[:, None, :] - correlation * score[:, :, None]) + SLACK**2 * rss[:, :, None]
    needed = (with_one - records.to_beat[size + 2])[:, :, None] * np.maximum(1 - SLACK - correlation**2, 0)
    pairs = np.argwhere(gain > needed)
    hopes = (
        np.argwhere(rss[:, 0] < records.to_beat[size]),
        np.argwhere(with_one < records.to_beat[size + 1]),
        pairs[pairs[:, 1] < pairs[:, 2]],
    )
    for hope in hopes:
        for node, *added in hope:
            model = np.zeros(problem.width, bool)
            model[kept[node]] = model[free[node, added]] = True
            if problem.allows(model):
                records.offer(model)
            yield
