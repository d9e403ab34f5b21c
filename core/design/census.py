"""One pass that counts a model's rows: which are usable, why the others are not, and the levels."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

from .. import limits
from ..errors import FitbenchError
from ..families import Family
from ..formula.evaluate import Evaluated, Learned, evaluate
from ..formula.mending import lumped
from ..formula.tree import Node, is_call
from ..formula.values import as_labels, as_numbers
from ..rows.dataset import Dataset, Rows
from ..rows.learning import RowSet
from ..rows.split import TRAIN, UNUSED
from ..table import Flags
from .groupings import Levels, levels_in
from .remedies import BUILD


@dataclass(frozen=True, eq=False, kw_only=True)
class Needs:
    """What a model asks of each row."""

    nodes: dict[str, Node]  # everything that must have a value, by its text
    response: Node
    weights: Node | None
    family: Family | None  # None while a class's family is not known
    counted: frozenset[str] = frozenset()  # the nodes whose levels are counted
    grouped: frozenset[str] = frozenset()  # those of groupings, whose levels are only listed
    learned: Learned | None = None  # None before the transforms have been learned
    held_out_in_own_units: bool = False  # so a held-out 0 can be scored even under a log
    unfiltered_test: bool = False  # a filter on the response has yet to reach the test rows

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for node in self.nodes.values() for name in node.names))


@dataclass(kw_only=True)
class Census:
    usable: list[Flags] = field(default_factory=list)  # block by block
    levels: dict[str, Counter[str]] = field(default_factory=dict)  # in usable training rows
    groups: dict[str, Levels] = field(default_factory=dict)  # likewise, of groupings
    outside: dict[str, RowSet] = field(default_factory=dict)  # a function's domain, by node
    missing: Counter[str] = field(default_factory=Counter)  # the rows that each node lacks
    excluded: Counter[int] = field(default_factory=Counter)  # by the recipe, in each partition
    lost: RowSet = field(default_factory=RowSet)  # to missing values
    impossible: RowSet = field(default_factory=RowSet)  # responses that the family cannot have
    fractional: RowSet = field(default_factory=RowSet)  # counts that are not whole
    negative_weights: RowSet = field(default_factory=RowSet)
    weightless: int = 0

    def absorb(self, other: Census) -> None:
        self.usable += other.usable
        self.missing += other.missing
        self.excluded += other.excluded
        self.lost += other.lost
        self.impossible += other.impossible
        self.fractional += other.fractional
        self.negative_weights += other.negative_weights
        self.weightless += other.weightless
        for key, counts in other.levels.items():
            self.levels.setdefault(key, Counter()).update(counts)
        for key, levels in other.groups.items():
            self.groups[key] = pd.unique(np.append(self.groups.get(key, levels[:0]), levels))
        for key, rows in other.outside.items():
            self.outside[key] = self.outside.get(key, RowSet()) + rows


def take_census(dataset: Dataset, needs: Needs) -> Census:
    total = Census()
    for census in dataset.map(partial(_count_block, needs), needs.names, "Checking rows"):
        total.absorb(census)
        for key, counts in total.levels.items():
            if len(counts) > limits.COEFFICIENTS:
                node = needs.nodes[key]
                message = f"{node.label} has more levels than the limit of {limits.COEFFICIENTS:,}."
                hint = f"Leave it out, pool its rare levels with {lumped(node)}, or use Build."
                raise FitbenchError(message, hint, node.span, remedy=BUILD)
    return total


def _count_block(needs: Needs, rows: Rows) -> Census:
    census = Census()
    index = rows.block.index
    wanted = rows.kept & (rows.partition != UNUSED)
    if not wanted.all():
        census.excluded.update(dict(enumerate(np.bincount(rows.partition[~rows.kept]).tolist())))
    found = {
        key: evaluate(node, rows.block, needs.learned or {}) for key, node in needs.nodes.items()
    }
    usable = wanted.copy()
    for key, evaluated in found.items():
        if evaluated.missing.any():
            holes = wanted & evaluated.missing
            if evaluated.outside is not None:
                holes &= ~evaluated.outside
            census.missing[key] = int(holes.sum())
            usable &= ~holes
    census.lost = RowSet.of(index, wanted & ~usable)
    if needs.weights:
        weights = as_numbers(found[needs.weights.text].value, needs.weights)
        census.negative_weights = RowSet.of(index, usable & (weights < 0))
        census.weightless = int((usable & (weights == 0)).sum())
        usable &= weights > 0
    # Before a transform is learned its values are stand-ins, so a domain cannot be judged yet.
    if needs.learned is not None:
        usable = _check_domains(census, needs, found, rows, usable)
    train = usable & (rows.partition == TRAIN)
    for key in needs.counted:
        census.levels[key] = Counter(as_labels(found[key].value, needs.nodes[key])[train].counts())
    for key in needs.grouped:
        census.groups[key] = levels_in(found[key].value, needs.nodes[key], train)
    census.usable = [usable]
    return census


def _check_domains(
    census: Census, needs: Needs, found: dict[str, Evaluated], rows: Rows, complete: Flags
) -> Flags:
    """The rows that stay usable. Sealed responses must change nothing, so they are not judged."""
    index = rows.block.index
    seen = rows.seen(test_open=False)
    usable = complete.copy()
    for key, evaluated in found.items():
        if evaluated.outside is not None:
            outside = evaluated.outside & complete
            if key == needs.response.text:
                outside &= rows.partition == TRAIN if needs.held_out_in_own_units else seen
            elif needs.unfiltered_test:
                outside &= seen
            census.outside[key] = RowSet.of(index, outside)
            usable &= ~outside
    response = found[needs.response.text].value
    if needs.family is None or not isinstance(response, np.ndarray):
        return usable
    judged = usable & seen
    if is_call(needs.response, "cbind"):
        census.impossible = RowSet.of(index, judged & (response.min(axis=1) < 0))
        no_trials = judged & (response.sum(axis=1) == 0)
        census.weightless += int(no_trials.sum())
        return np.asarray(usable & ~no_trials)
    census.impossible = RowSet.of(index, judged & needs.family.outside_domain(response))
    if needs.family.is_count:
        census.fractional = RowSet.of(index, judged & (response != np.rint(response)))
    return usable
