"""The last stage of a fit: predict every row, and measure the errors of each partition."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from operator import add

import numpy as np

from ..design.encoding import Design
from ..design.frame import UNSEEN, Frame
from ..estimators.estimates import Estimates
from ..families import Family
from ..families.tallies import Tally
from ..formula.evaluate import evaluate
from ..formula.values import as_labels
from ..rows.dataset import Dataset, Rows, sampled
from ..rows.split import PARTITIONS, TEST
from ..table import Flags, Floats, Indices

WORST_ROWS = 5
Unseen = Counter[tuple[str, str]]  # held-out rows, by variable and level


@dataclass(frozen=True, eq=False, kw_only=True)
class Predictions:
    """For the rows that are shown, in the response's own units. NaN where unknown or sealed."""

    family: Family
    observed: Floats  # a class is 0 or 1, or its place among the family's levels
    expected: Floats  # the mean or the probability; (rows, classes) where there are several
    scored: Flags  # the row counts in its partition's error

    @cached_property
    def predicted(self) -> Floats:
        """One number a row: as `expected`, or the place of the likeliest class."""
        return self.family.predicted(self.expected)

    @cached_property
    def losses(self) -> Floats:
        return self.family.losses(self.observed, self.expected)


@dataclass(frozen=True, eq=False, kw_only=True)
class Measured:
    tallies: list[Tally]  # by partition
    used: list[int]  # rows, by partition
    shown: Predictions
    unseen: Unseen
    worst: Indices  # rows that are among the worst predicted of their block and partition


def measure(
    dataset: Dataset, design: Design, estimates: Estimates, usable: Flags, test_open: bool
) -> Measured:
    work = partial(_measure_block, design, estimates, test_open, dataset.shown_share)
    parts = list(dataset.map(work, design.columns, "Predicting", usable))
    roles = range(len(PARTITIONS))
    return Measured(
        tallies=[reduce(add, (part.tallies[role] for part in parts)) for role in roles],
        used=[sum(part.used[role] for part in parts) for role in roles],
        shown=Predictions(
            family=design.family,
            observed=np.concatenate([part.shown.observed for part in parts]),
            expected=np.concatenate([part.shown.expected for part in parts]),
            scored=np.concatenate([part.shown.scored for part in parts]),
        ),
        unseen=sum((part.unseen for part in parts), Counter()),
        worst=np.concatenate([part.worst for part in parts]),
    )


def _measure_block(
    design: Design, estimates: Estimates, test_open: bool, share: float, rows: Rows
) -> Measured:
    family = design.family
    frame = design.frame(rows.block)
    seen = rows.seen(test_open)
    observed = np.where(seen, design.observed(rows.block), np.nan)
    expected = design.expected(estimates.fitted(design, frame))
    expected[~seen] = np.nan
    usable = rows.marks & frame.known
    scored = usable & ~np.isnan(observed)
    groups = [np.flatnonzero(scored & (rows.partition == role)) for role in range(len(PARTITIONS))]
    used = [len(group) for group in groups]
    if not test_open:
        used[TEST] = int((usable & (rows.partition == TEST)).sum())
    losses = family.losses(observed, expected)
    worst = np.concatenate([_largest(losses, group) for group in groups[:TEST]])
    shown = slice(None) if share >= 1 else sampled(rows.block.index, share)
    return Measured(
        tallies=[family.tally(observed[group], expected[group]) for group in groups],
        used=used,
        shown=Predictions(
            family=family, observed=observed[shown], expected=expected[shown], scored=scored[shown]
        ),
        unseen=_unseen(design, rows, frame, observed, rows.marks & seen & ~scored),
        worst=rows.block.index[worst],
    )


def _largest(losses: Floats, among: Indices) -> Indices:
    if len(among) <= WORST_ROWS:
        return among
    return among[np.argpartition(-losses[among], WORST_ROWS)[:WORST_ROWS]]


def _unseen(design: Design, rows: Rows, frame: Frame, observed: Floats, lost: Flags) -> Unseen:
    """Why these usable rows could not be scored."""
    unseen: Unseen = Counter()
    if not lost.any():
        return unseen
    causes = [
        (node, lost & (frame.variables[node.text] == UNSEEN))
        for node in design.formula.variables
        if node.text in design.levels
    ]
    for grouping, codes in zip(design.groupings, frame.groups, strict=True):
        causes.append((grouping.node, lost & (codes == UNSEEN)))
    no_response = lost & np.isnan(observed)
    if design.classes or design.family.classifies:
        causes.append((design.formula.response, no_response))
    elif no_response.any():
        unseen[design.target.label, "a value that the model cannot have"] = int(no_response.sum())
    for node, wanted in causes:
        if wanted.any():
            value = evaluate(node, rows.block.take(wanted), design.learned).value
            counts = as_labels(value, node).counts()
            unseen.update({(node.label, level): count for level, count in counts.items()})
    return unseen
