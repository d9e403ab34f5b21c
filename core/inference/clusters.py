"""The meat of the clustered sandwich: the rows' pulls on the estimates, summed by cluster."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ..design.encoding import Design
from ..design.groupings import Grouping
from ..errors import FitbenchError
from ..estimators.base import Estimated, Problem
from ..estimators.estimates import Estimates
from ..estimators.factor import triangle_of
from ..notes import Note
from ..rows.dataset import Rows
from ..table import Floats, Indices

FEW_CLUSTERS = 30
MIXED = -2  # for a level whose rows lie in several clusters; -1 is for one that has no rows yet


def clustered(
    problem: Problem, estimated: Estimated, clusters: Grouping
) -> tuple[Estimates, float]:
    """Scaled by G/(G-1) (N-1)/(N-K), on G-1 degrees of freedom, as in fixest. Also K."""
    design = estimated.design
    estimates = estimated.estimates
    count = len(clusters.levels)
    if count < 2:
        message = f"{clusters.name} has one value in the training rows, so there is one cluster."
        raise FitbenchError(message, "Cluster by another column, or leave --cluster out.")
    pulls = np.zeros((estimates.root.shape[1], count))
    homes = [np.full(len(grouping.levels), -1) for grouping in design.groupings]
    work = partial(_sum_block, design, estimates, clusters)
    train = problem.sample.train
    for part, found in problem.dataset.map(work, design.columns, "Clustered errors", train):
        pulls += part
        homes = list(map(_merged, homes, found))

    rows = problem.factor.rows
    spent = estimated.rank
    if design.groupings:  # effects that are nested in the clusters cost no degrees of freedom
        crossed = sum(len(home) - 1 for home in homes if (home == MIXED).any())
        spent = min(spent, 1 + len(estimates.kept) + crossed)
    room = rows - spent if rows > estimated.rank else math.nan
    scale = count / (count - 1) * (rows - 1) / room
    # The pulls sum to 0, so they span G-1 directions at most. Any other is only rounding.
    _, sizes, directions = np.linalg.svd(np.nan_to_num(triangle_of(pulls.T)))
    meat = (directions.T * sizes)[:, : count - 1] * math.sqrt(scale)
    return replace(estimates, root=estimates.root @ meat, sigma=1.0, df=count - 1), spent


def cluster_notes(clusters: Grouping) -> Iterator[Note]:
    if (count := len(clusters.levels)) < FEW_CLUSTERS:
        message = (
            f"{clusters.name} makes only {count} clusters, too few to trust: with fewer than"
            f" {FEW_CLUSTERS}, clustered errors tend to be too small."
        )
        yield Note("few-clusters", message, 0.55, column=clusters.name)


def _sum_block(
    design: Design, estimates: Estimates, clusters: Grouping, rows: Rows
) -> tuple[Floats, list[Indices]]:
    """The pulls, (the root's columns, clusters); and the cluster of each absorbed level."""
    family = design.family
    block = rows.block if rows.marks.all() else rows.block.take(rows.marks)
    frame = design.frame(block)
    codes = clusters.codes(block, design.learned).astype(np.intp)
    pulls = np.zeros((estimates.root.shape[1], len(clusters.levels)))
    for chunk in design.chunks(np.arange(len(frame))):
        run = slice(chunk[0], chunk[-1] + 1)
        part = frame.take(run)
        mean = family.mean(estimates.fitted(design, part))
        scores = family.scores(part.response, mean).reshape(len(part), -1)
        whitened = estimates.whitened(design, part).reshape(*scores.shape, -1)
        by_row = np.einsum("ik,ikr->ri", scores * part.prior_weights[:, None], whitened)
        pulls += [np.bincount(codes[run], column, len(clusters.levels)) for column in by_row]
    homes = []
    for grouping, levels in zip(design.groupings, frame.groups, strict=True):
        home = np.full(len(grouping.levels), -1)
        home[levels] = codes
        home[levels[home[levels] != codes]] = MIXED
        homes.append(home)
    return pulls, homes


def _merged(one: Indices, other: Indices) -> Indices:
    agreed = (one == other) | (other == -1)
    return np.where(one == -1, other, np.where(agreed, one, MIXED))
