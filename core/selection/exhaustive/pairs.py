"""The last two columns under a size cap, chosen in closed form instead of by branching."""

from __future__ import annotations

import numpy as np

from ...table import Floats, Indices
from .subset_problem import SLACK, Records, SubsetProblem

MODELS_AT_ONCE = 256  # that are checked against the hierarchy of terms


def settle_last_pair(
    problem: SubsetProblem, records: Records, kept: Indices, free: Indices
) -> None:
    """Try every model of a node's `kept` (nodes, size) and up to two of `free` (nodes, free)."""
    size = kept.shape[1]
    for candidates in _screen(problem, kept, free, records.to_beat[size : size + 3]):
        for start in range(0, len(candidates), MODELS_AT_ONCE):
            batch = candidates[start : start + MODELS_AT_ONCE]
            node = batch[:, 0]
            added = free[node[:, None], batch[:, 1:]]
            models = np.zeros((len(node), problem.width), bool)
            np.put_along_axis(models, np.hstack((kept[node], added)), True, axis=1)
            for model in models[problem.allowed(models)]:
                records.offer(model)
                problem.tick()
            problem.tick()
    problem.tick()


def _screen(problem: SubsetProblem, kept: Indices, free: Indices, to_beat: Floats) -> list[Indices]:
    """The models that might set a record with no more columns, with one more, and with two.

    Each of the three arrays has a row for a model: its node, then the places among the free
    columns of those that it adds. Cross-products are imprecise for collinear pairs, so a doubtful
    model is let through.
    """
    # The free columns and the response, less what the kept columns explain.
    residuals = problem.data[np.column_stack((free, np.full(len(free), problem.width)))]
    basis = np.linalg.qr(problem.data[kept].mT)[0]
    residuals -= residuals @ basis @ basis.mT
    products = residuals @ residuals.mT  # (nodes, free + 1, free + 1)
    rss = products[:, -1, -1:]
    scale = products.diagonal(axis1=1, axis2=2)[:, :-1] ** -0.5
    correlation = products[:, :-1, :-1] * scale[:, :, None] * scale[:, None, :]
    score = products[:, -1, :-1] * scale

    # The records are made finite, because they may be multiplied by 0.
    finite_records = np.clip([*to_beat, 0], 0, 2 * rss.max() + 1)
    record_with_none, record_with_one, record_with_two = finite_records[:3]
    rss_with_one = rss * (1 - SLACK) - score**2
    # After column i, column j gains (score_j - correlation * score_i)² / (1 - correlation²).
    numerator = np.square(score[:, None, :] - correlation * score[:, :, None])
    denominator = np.maximum(1 - SLACK - correlation**2, 0)
    gain_needed = (rss_with_one - record_with_two)[:, :, None]
    pairs = np.argwhere(np.triu(numerator >= gain_needed * denominator, 1))
    return [
        np.argwhere(rss[:, 0] < record_with_none),
        np.argwhere(rss_with_one < record_with_one),
        pairs if record_with_two > 0 else pairs[:0],
    ]
