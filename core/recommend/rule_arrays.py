"""From frequent sets to rules, which stay in arrays because there may be a million."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..jobs import checkpoint
from ..table import Flags, Floats, Indices
from .itemsets import Itemsets
from .purchases import Integers
from .search_limits import ROUNDING_ALLOWANCE


@dataclass(frozen=True, eq=False, kw_only=True)
class RuleArrays:
    """Every rule that met the thresholds, by lift. All but `sets` have the shape (rules,)."""

    sets: NDArray[np.int32]  # (frequent sets, longest): item numbers, padded with -1
    given: Integers  # the left side, as a row of `sets`
    then: Integers  # the right side, as an item number
    count: Integers  # baskets that hold both sides
    support: Floats
    confidence: Floats
    lift: Floats
    redundant: Flags  # a rule with only a part of the left side is at least as confident


def derive_rules(
    items: Indices, levels: list[Itemsets], baskets: int, least_confidence: float
) -> RuleArrays:
    """Take each item of each set in turn as the right side.

    `items` and `levels` are from `frequent_sets`. In every matrix here a row is a set of one
    level, and a column is a place in that set.
    """
    starts = np.cumsum([0, *(len(level.last) for level in levels)])
    sets = np.full((starts[-1], len(levels)), -1, dtype=np.int32)
    sets[: len(items), 0] = items
    left_sides = np.zeros((len(items), 1), dtype=np.int64)
    best_confidence = np.zeros((len(items), 1))
    # The rules of each level. An empty first entry gives the types when there are none.
    no_numbers = np.arange(0)
    by_level: list[tuple[Integers, Integers, Integers, Integers, Flags]] = [
        (no_numbers, no_numbers, no_numbers, no_numbers, np.zeros(0, dtype=np.bool_))
    ]
    for depth in range(1, len(levels)):
        checkpoint()
        level = levels[depth]
        before = levels[depth - 1]
        members = sets[starts[depth] : starts[depth + 1]]
        members[:] = sets[starts[depth - 1] + level.parent]
        members[:, depth] = items[level.last]
        left_sides = _without_each(level, before, left_sides, len(items))
        confidences = level.count[:, None] / before.count[left_sides]
        of_shorter_rules = _best_shorter(best_confidence, left_sides)
        best_confidence = np.maximum(confidences, of_shorter_rules)
        kept = np.nonzero(confidences >= least_confidence * ROUNDING_ALLOWANCE)
        by_level.append(
            (
                starts[depth - 1] + left_sides[kept],
                members[kept],
                level.count[kept[0]],
                before.count[left_sides[kept]],
                confidences[kept] <= of_shorter_rules[kept],
            )
        )
    given, then, count, given_count, redundant = map(np.concatenate, zip(*by_level, strict=True))

    popularity = np.zeros(items.max(initial=0) + 1)
    popularity[items] = levels[0].count
    # One division of whole numbers, so that equal ratios are equal floats and ties are real ties.
    lift = count * baskets / (given_count * popularity[then])
    confidence = count / given_count
    order = np.lexsort((then, given, -count, -confidence, -lift))
    return RuleArrays(
        sets=sets,
        given=given[order],
        then=then[order],
        count=count[order],
        support=count[order] / baskets,
        confidence=confidence[order],
        lift=lift[order],
        redundant=redundant[order],
    )


def _without_each(
    level: Itemsets, before: Itemsets, left_sides_before: NDArray[np.int64], items: int
) -> NDArray[np.int64]:
    """(sets, size): where each set is in the level before, with each of its items taken out."""
    # A set's key is parent * items + last, and a level is sorted by it.
    keys_before = before.parent * items + before.last
    wanted = left_sides_before[level.parent] * items + level.last[:, None]
    return np.column_stack([np.searchsorted(keys_before, wanted), level.parent])


def _best_shorter(best_before: Floats, left_sides: NDArray[np.int64]) -> Floats:
    """(sets, size): the best confidence with the same right side and only a part of the left."""
    best = np.zeros(left_sides.shape)
    for dropped in range(left_sides.shape[1]):
        without_it = np.insert(best_before[left_sides[:, dropped]], dropped, 0, axis=1)
        np.maximum(best, without_it, out=best)
    return best
