"""The one ranking behind advice and its evaluation: item-to-item cosines, then popularity."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from ..errors import FitbenchError
from ..jobs import checkpoint
from ..table import Flags, Floats, Indices
from .purchases import Baskets, Integers, row_entries

FEWEST_USERS = 5
SCORE_CELLS = 2_500_000  # scores held at once
PAIR_CELLS = 500_000  # counts of pairs of items held at once
DECIMALS = 12  # scores that differ only by the order of their sums are ties


@dataclass(frozen=True, eq=False)
class Ranking:
    similar: Indices  # best first
    scores: Floats  # of those
    popular: Indices  # the places left over, filled with the most bought items

    @property
    def items(self) -> Indices:
        return np.concatenate([self.similar, self.popular])


def check_top(top: int) -> None:
    if top < 1:
        raise FitbenchError(
            f"The number of suggestions must be at least 1, not {top}.", "Try --top 5."
        )


def rank(baskets: Baskets, owners: csr_array[np.int32], top: int) -> Iterator[Ranking]:
    """The top items for each row of `owners` (people, items), which marks what they have."""
    weights = cosine_weights(baskets)
    usable = np.where(baskets.popularity >= FEWEST_USERS, weights, 0)
    favourites = by_popularity(baskets)
    step = max(1, SCORE_CELLS // len(baskets.items))
    for start in range(0, owners.shape[0], step):
        batch = owners[start : start + step]
        for row, overlap in enumerate(_overlaps(baskets, batch, weights)):
            checkpoint("Ranking items", (start + row) / owners.shape[0])
            owned = row_entries(batch, row)
            scores = np.round(overlap * usable, DECIMALS)
            scores[owned] = 0
            # No user adds more than the sum of the weights,
            # so a large overlap proves that there are enough users.
            proven = overlap > (FEWEST_USERS - 0.5) * weights[owned].sum()
            similar = _best_supported(baskets, owned, scores, proven, top)
            popular = first_except(favourites, np.concatenate([owned, similar]), top - len(similar))
            yield Ranking(similar, scores[similar], popular)


def cosine_weights(baskets: Baskets) -> Floats:
    """The cosine of two items is the number of users with both, times the weight of each."""
    return 1 / np.sqrt(np.maximum(baskets.popularity, 1))


def by_popularity(baskets: Baskets) -> Indices:
    """The items that anybody has, most bought first."""
    return np.argsort(-baskets.popularity, kind="stable")[: np.count_nonzero(baskets.popularity)]


def first_except(items: Indices, excluded: Integers, count: int) -> Indices:
    """The first `count` items that are not excluded."""
    skipped = set(excluded.tolist())
    enough = items[: count + len(skipped)].tolist()
    return np.array([item for item in enough if item not in skipped][:count], dtype=np.intp)


def having_any(baskets: Baskets, owned: Integers) -> Flags:
    """Which users have at least one of these items."""
    reached = np.zeros(len(baskets.users), dtype=np.bool_)
    for item in owned.tolist():
        reached[row_entries(baskets.by_item, item)] = True
    return reached


def buyers_among(baskets: Baskets, users: Flags, item: int) -> int:
    return int(np.count_nonzero(users[row_entries(baskets.by_item, item)]))


def _overlaps(baskets: Baskets, owners: csr_array[np.int32], weights: Floats) -> Floats:
    """(owners, items): the users that an item shares with each owned item, weighted and summed."""
    needed = np.unique(owners.indices)
    overlaps = np.zeros(owners.shape)
    step = max(1, PAIR_CELLS // len(baskets.items))
    for start in range(0, len(needed), step):
        checkpoint()
        items = needed[start : start + step]
        together = (baskets.by_item[items] @ baskets.matrix).toarray() * weights[items, None]
        holders = owners[:, items]
        for row in np.flatnonzero(np.diff(holders.indptr)).tolist():
            for item in row_entries(holders, row).tolist():
                overlaps[row] += together[item]
    return overlaps


def _best_supported(
    baskets: Baskets, owned: Integers, scores: Floats, proven: Flags, top: int
) -> Indices:
    """The best items that rest on enough users.

    `scores` and `proven` have one entry for each item. Counting users is slow, so it is done only
    for the items that are not proven to have enough.
    """
    best = _highest(scores, top)
    if proven[best].all():
        return best
    reached = having_any(baskets, owned)
    in_doubt = best[~proven[best]].tolist()
    if all(buyers_among(baskets, reached, item) >= FEWEST_USERS for item in in_doubt):
        return best
    users = np.bincount(baskets.matrix[np.flatnonzero(reached)].indices, minlength=len(scores))
    return _highest(np.where(users >= FEWEST_USERS, scores, 0), top)


def _highest(scores: Floats, top: int) -> Indices:
    """The places of the highest scores above 0; among equals, the first."""
    places = np.flatnonzero(scores > 0)
    if len(places) > top:
        places = places[scores[places] >= np.partition(scores[places], -top)[-top]]
    return places[np.argsort(-scores[places], kind="stable")[:top]]
