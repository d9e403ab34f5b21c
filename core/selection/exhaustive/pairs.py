"""The last two columns under a size cap, chosen in closed form instead of by branching."""

from __future__ import annotations

import numpy as np

from ...table import Floats, Indices
from .problem import SLACK, Records, SubsetProblem

CHUNK = 256  # models checked against the hierarchy at once


def finish(problem: SubsetProblem, records: Records, kept: Indices, free: Indices) -> None:
    """Settle every model made of a row of `kept` and at most two columns from the same row of `free`."""
    size = kept.shape[1]
    for hopeful in _screen(problem, kept, free, records.to_beat[size : size + 3]):
        for start in range(0, len(hopeful), CHUNK):
            node, added = hopeful[start : start + CHUNK, 0], hopeful[start : start + CHUNK, 1:]
            models = np.zeros((len(node), problem.width), bool)
            np.put_along_axis(
                models, np.hstack((kept[node], free[node[:, None], added])), True, axis=1
            )
            for model in models[problem.allowed(models)]:
                records.offer(model)
                problem.tick()
            problem.tick()
    problem.tick()


def _screen(problem: SubsetProblem, kept: Indices, free: Indices, to_beat: Floats) -> list[Indices]:
    """The models that might set a record with no more columns, one or two: rows of a node and its additions.

    Cross-products are imprecise for collinear pairs, so this errs on the hopeful side.
    """
    rest = problem.data[np.column_stack((free, np.full(len(free), problem.width)))]
    basis = np.linalg.qr(problem.data[kept].mT)[0]
    rest -= rest @ basis @ basis.mT
    products = rest @ rest.mT
    rss = products[:, -1, -1:]
    scale = products.diagonal(axis1=1, axis2=2)[:, :-1] ** -0.5
    correlation, score = (
        products[:, :-1, :-1] * scale[:, :, None] * scale[:, None, :],
        products[:, -1, :-1] * scale,
    )
    none, one, two = np.clip([*to_beat, 0], 0, 2 * rss.max() + 1)[
        :3
    ]  # finite, to be multiplied by 0
    with_one = rss * (1 - SLACK) - score**2
    # After column i, column j gains (score_j - correlation * score_i)² / (1 - correlation²).
    gain = np.square(score[:, None, :] - correlation * score[:, :, None])
    needed = (with_one - two)[:, :, None] * np.maximum(1 - SLACK - correlation**2, 0)
    pairs = np.argwhere(np.triu(gain >= needed, 1))
    return [
        np.argwhere(rss[:, 0] < none),
        np.argwhere(with_one < one),
        pairs[: len(pairs) if two > 0 else 0],
    ]
