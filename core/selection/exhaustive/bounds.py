"""The least that dropping k of a node's free columns can add to its RSS.

With b the free columns' slopes and H their block of the inverse cross-products, dropping a set D costs
b_D' inv(H_DD) b_D. Take a diagonal Δ such that M = Δ - H is positive semidefinite. Then for any vector a,

    the cost of dropping D  >=  the sum over D of (b + Ma)² / Δ,  less a'Ma.

This is the dual of the perspective relaxation. The right side charges each column separately, so the k smallest
charges bound every D of k columns. Every a gives a true bound, so two rough steps uphill from the parent's a
are enough: a poor a costs time, never the answer.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...table import Flags, Floats, Indices
from .nodes import DROP, KEEP, Nodes
from .problem import SLACK, SubsetProblem

STEPS = (0.6, 0.35)  # how far each step moves a towards the cheapest columns' (b + Ma) / Δ
TILE = 8


class Goals(NamedTuple):
    """The goals that the bound could not rule out. A margin is how far a record might yet be beaten."""

    owner: Indices
    goal: Indices
    dual: Floats
    cheapest: Flags  # the free columns with the k smallest charges
    margins: Floats  # (2, goals): if the pivot is kept, and if it is dropped


@np.errstate(
    invalid="ignore"
)  # an impossible goal with no record to beat has a margin of NaN, which is not positive
def hopes(
    problem: SubsetProblem, nodes: Nodes, inverse: Floats, pivot: Indices, to_beat: Floats
) -> Goals:
    diagonal = _dominating_diagonal(nodes, inverse)
    owner, goal, dual = nodes.owner, nodes.goal, nodes.dual
    for step in STEPS:
        each, drops = np.arange(len(goal)), nodes.size[owner] - goal
        scale = diagonal.take(owner, axis=0)
        weighted = scale * dual
        shift = weighted - _times(dual, inverse, owner)
        shifted = nodes.slopes.take(owner, axis=0) + shift
        target = shifted / scale
        charge = shifted * target
        margin = to_beat[goal] - nodes.rss[owner] + np.vecdot(dual, shift + SLACK * weighted)
        if not problem.plain:
            charge, due = _by_terms(problem, nodes, owner, drops, charge)
            margin -= due
        ranked = np.sort(charge)
        margin -= np.add.reduce(ranked, axis=1, where=np.arange(nodes.level) < drops[:, None])
        last = ranked[each, drops - 1]
        cheapest = charge <= last[:, None]
        alive = (margin > 0).nonzero()[0]
        owner, goal, dual = (
            owner[alive],
            goal[alive],
            (dual + step * (target * cheapest - dual)).take(alive, axis=0),
        )
        problem.tick()
    # Keeping a pivot that is among the cheapest, or dropping one that is not, exchanges one charge for a dearer.
    own, drops = charge[alive, pivot[owner]], drops[alive]
    following = np.where(drops < nodes.level, ranked[alive, drops % nodes.level], np.inf)
    margins = margin[alive] - np.fmax((following - own, own - last[alive]), 0)
    return Goals(owner, goal, dual, cheapest[alive], margins)


def _dominating_diagonal(nodes: Nodes, inverse: Floats) -> Floats:
    """Gershgorin's discs give a Δ for any positive weights. These spare the columns that have most to charge."""
    variance = inverse.diagonal(axis1=1, axis2=2)
    cost = nodes.slopes**2 / variance + (1e-8 * nodes.rss[:, None] + np.finfo(float).tiny)
    weight = np.sqrt(np.sqrt(cost) / variance)
    diagonal: Floats = (np.abs(inverse) @ weight[:, :, None])[:, :, 0] / weight
    return diagonal


def _times(vectors: Floats, matrices: Floats, owner: Indices) -> Floats:
    """Each vector times its owner's matrix. A tile of a few vectors shares one copy of it, and one BLAS call."""
    level = matrices.shape[1]
    if len(matrices) == 1:
        return np.asarray(vectors @ matrices[0])
    slot = (np.arange(len(owner)) - owner.searchsorted(owner)) % TILE
    opens = slot == 0
    slot += (opens.cumsum() - 1) * TILE
    tiles = np.zeros((np.count_nonzero(opens), TILE, level))
    tiles.reshape(-1, level)[slot] = vectors
    products: Floats = np.empty_like(tiles)
    users = owner[opens]
    for start in range(
        0, len(tiles), len(matrices)
    ):  # in runs, so that the copies take no more than the originals
        run = slice(start, start + len(matrices))
        np.matmul(tiles[run], matrices.take(users[run], axis=0), out=products[run])
    return products.reshape(-1, level).take(slot, axis=0)


def _by_terms(
    problem: SubsetProblem, nodes: Nodes, owner: Indices, drops: Indices, charge: Floats
) -> tuple[Floats, Floats]:
    """Charges evened out within each term, whose columns leave together, and the sum that must be paid.

    A column that must go is then free to choose, and one that must stay is beyond any price.
    """
    free = nodes.free[owner]
    term = (problem.term[free] + (problem.term[-1] + 1) * np.arange(len(owner))[:, None]).ravel()
    even = (np.bincount(term, charge.ravel())[term] / np.bincount(term)[term]).reshape(free.shape)
    fate = nodes.fate[owner[:, None], free]
    doomed = fate == DROP
    due = np.where(doomed.sum(axis=1) > drops, np.inf, np.vecdot(even, doomed))
    even[doomed], even[fate == KEEP] = 0, np.inf
    return even, due
