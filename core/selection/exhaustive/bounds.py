"""The least that dropping k of a node's free columns can add to its RSS.

With b the free columns' slopes and H their block of the inverse cross-products, dropping a set D
costs b_D' inv(H_DD) b_D. Take a diagonal Δ such that M = Δ - H is positive semidefinite. Then for
any vector a,

    the cost of dropping D  >=  the sum over D of (b + Ma)² / Δ,  less a'Ma.

This is the dual of the perspective relaxation. The right side charges each column separately, so
the k smallest charges bound every D of k columns. Every a gives a true bound, so two rough steps
uphill from the parent's a are enough: a poor a costs time, never the answer.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...table import Flags, Floats, Indices
from .nodes import DROP, KEEP, Nodes
from .subset_problem import SLACK, SubsetProblem

STEPS = (0.6, 0.35)  # how far each step moves a towards the cheapest columns' (b + Ma) / Δ
TILE = 8  # vectors that are multiplied by their matrix at once


@dataclass(kw_only=True)
class Goals:
    """The goals that the bound could not rule out."""

    owner: Indices  # (goals,): the goal's node
    goal: Indices  # (goals,): the goal's size
    dual: Floats  # (goals, free): the vector a
    cheapest: Flags  # (goals, free): the columns with the k smallest charges
    # (2, goals): how far the record might yet be beaten if the pivot is kept, and if it is dropped.
    margins: Floats


# An impossible goal with no record to beat has a margin of NaN, which is not positive.
@np.errstate(invalid="ignore")
def surviving_goals(
    problem: SubsetProblem, nodes: Nodes, inverse: Floats, pivot: Indices, to_beat: Floats
) -> Goals:
    """Apply the bound to each goal of each node.

    `inverse` (nodes, free, free) is H, `pivot` (nodes,) is a place among the free columns, and
    `to_beat` (width + 1,) is the record of each size.
    """
    diagonal = _dominating_diagonal(nodes, inverse)
    owner = nodes.owner
    goal = nodes.goal
    dual = nodes.dual
    for step in STEPS:
        drops = nodes.size[owner] - goal  # k
        delta = diagonal.take(owner, axis=0)  # Δ
        scaled_dual = delta * dual  # Δa
        shift = scaled_dual - _times_own_matrix(dual, inverse, owner)  # Ma
        shifted = nodes.slopes.take(owner, axis=0) + shift  # b + Ma
        target = shifted / delta
        charge = shifted * target
        margin = to_beat[goal] - nodes.rss[owner] + np.vecdot(dual, shift + SLACK * scaled_dual)
        if not problem.unconstrained:
            charge, unavoidable = _charges_by_term(problem, nodes, owner, drops, charge)
            margin -= unavoidable
        ranked = np.sort(charge)
        margin -= np.add.reduce(ranked, axis=1, where=np.arange(nodes.level) < drops[:, None])
        kth_charge = ranked[np.arange(len(goal)), drops - 1]
        cheapest = charge <= kth_charge[:, None]

        alive = (margin > 0).nonzero()[0]
        owner = owner[alive]
        goal = goal[alive]
        dual = (dual + step * (target * cheapest - dual)).take(alive, axis=0)
        problem.tick()

    # Keeping a pivot that is among the cheapest, or dropping one that is not, exchanges one of the
    # k charges for a dearer one.
    drops = drops[alive]
    pivot_charge = charge[alive, pivot[owner]]
    next_charge = np.where(drops < nodes.level, ranked[alive, drops % nodes.level], np.inf)
    extra_if_kept = next_charge - pivot_charge
    extra_if_dropped = pivot_charge - kth_charge[alive]
    margins = margin[alive] - np.fmax((extra_if_kept, extra_if_dropped), 0)
    return Goals(owner=owner, goal=goal, dual=dual, cheapest=cheapest[alive], margins=margins)


def _dominating_diagonal(nodes: Nodes, inverse: Floats) -> Floats:
    """Δ (nodes, free), from Gershgorin's discs.

    Any positive weights would do. These spare the columns that have most to charge.
    """
    variance = inverse.diagonal(axis1=1, axis2=2)
    floor = 1e-8 * nodes.rss[:, None] + np.finfo(float).tiny
    cost = nodes.slopes**2 / variance + floor
    weight = np.sqrt(np.sqrt(cost) / variance)
    diagonal: Floats = (np.abs(inverse) @ weight[:, :, None])[:, :, 0] / weight
    return diagonal


def _times_own_matrix(vectors: Floats, matrices: Floats, owner: Indices) -> Floats:
    """Each of `vectors` (goals, free) times its owner's one of `matrices` (nodes, free, free).

    A tile of a few vectors shares one copy of the matrix, and one BLAS call.
    """
    if len(matrices) == 1:
        return np.asarray(vectors @ matrices[0])
    level = matrices.shape[1]
    slot = (np.arange(len(owner)) - owner.searchsorted(owner)) % TILE
    opens_tile = slot == 0
    slot += (opens_tile.cumsum() - 1) * TILE
    tile_owner = owner[opens_tile]
    tiles = np.zeros((len(tile_owner), TILE, level))
    tiles.reshape(-1, level)[slot] = vectors
    products: Floats = np.empty_like(tiles)
    # Work in runs, so that the copies take no more memory than the originals.
    for start in range(0, len(tiles), len(matrices)):
        run = slice(start, start + len(matrices))
        np.matmul(tiles[run], matrices.take(tile_owner[run], axis=0), out=products[run])
    return products.reshape(-1, level).take(slot, axis=0)


def _charges_by_term(
    problem: SubsetProblem, nodes: Nodes, owner: Indices, drops: Indices, charge: Floats
) -> tuple[Floats, Floats]:
    """The charges (goals, free) that are left to choose from, and the sum (goals,) that is not.

    A term's columns leave together, so each is charged their mean. A column that must go is paid
    for in the sum and then costs nothing; one that must stay costs infinity.
    """
    free = nodes.free[owner]
    # Number the terms of each goal apart, so that one bincount serves all goals.
    first_number = (problem.term[-1] + 1) * np.arange(len(owner))[:, None]
    term = (problem.term[free] + first_number).ravel()
    totals = np.bincount(term, charge.ravel())
    mean_charge = (totals[term] / np.bincount(term)[term]).reshape(free.shape)
    fate = nodes.fate[owner[:, None], free]
    must_go = fate == DROP
    unavoidable = np.where(must_go.sum(axis=1) > drops, np.inf, np.vecdot(mean_charge, must_go))
    mean_charge[must_go] = 0
    mean_charge[fate == KEEP] = np.inf
    return mean_charge, unavoidable
