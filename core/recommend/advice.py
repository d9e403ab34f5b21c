"""What to offer one user or one basket, and why."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ..errors import FitbenchError
from ..jobs import checkpoint
from ..notes import Note, counted
from ..table import Indices
from .purchases import Baskets, row_entries, zero_one
from .ranking import (
    DECIMALS,
    FEWEST_USERS,
    Ranking,
    buyers_among,
    check_top,
    cosine_weights,
    having_any,
    rank,
)

DEFAULT_TOP = 5


@dataclass(frozen=True, kw_only=True)
class Suggestion:
    """An item that is offered, either as similar to the owned items or merely as popular."""

    item: str
    score: float | None  # the sum of its cosines with the owned items; None if popular
    because: tuple[str, ...]  # the owned items that add to the score, most first
    users: int  # who have it and at least one owned item; if popular, all who have it
    popular: bool = False


@dataclass(frozen=True)
class Advice:
    owned: tuple[str, ...]
    items: tuple[Suggestion, ...]  # best first
    notes: tuple[Note, ...] = ()


def recommend(baskets: Baskets, owned: Iterable[int] | str, top: int = DEFAULT_TOP) -> Advice:
    """The top items that are not owned yet. `owned` is a user's name or a basket's item numbers."""
    check_top(top)
    if isinstance(owned, str):
        owned = baskets.owned_by(owned)
    numbers = np.array(sorted(set(owned)), dtype=np.intp)
    if unknown := [number for number in numbers if not 0 <= number < len(baskets.items)]:
        raise FitbenchError(
            f"There is no item number {unknown[0]}.",
            f"They run from 0 to {len(baskets.items) - 1}.",
        )
    basket = zero_one(np.zeros_like(numbers), numbers, shape=(1, len(baskets.items)))
    (ranking,) = rank(baskets, basket, top)
    popular = (
        Suggestion(
            item=baskets.items[number],
            score=None,
            because=(),
            users=int(baskets.popularity[number]),
            popular=True,
        )
        for number in ranking.popular
    )
    return Advice(
        owned=tuple(baskets.items[number] for number in numbers),
        items=(*_explained(baskets, numbers, ranking), *popular),
        notes=(*baskets.notes, *_notes(ranking, len(numbers), top)),
    )


def _explained(baskets: Baskets, owned: Indices, ranking: Ranking) -> Iterator[Suggestion]:
    """The ranking's similar items, each with the owned items that led to it."""
    neighbours = having_any(baskets, owned)
    weights = cosine_weights(baskets)[owned]
    # (similar, owned): the number of users who have both.
    together = baskets.by_item[ranking.similar] @ baskets.matrix[:, owned]
    for row, item in enumerate(ranking.similar.tolist()):
        checkpoint()
        linked = row_entries(together, row)
        counts = together.data[together.indptr[row] : together.indptr[row + 1]]
        contributions = np.round(counts * weights[linked], DECIMALS)
        because = owned[linked[np.lexsort((linked, -contributions))]]
        yield Suggestion(
            item=baskets.items[item],
            score=float(ranking.scores[row]),
            because=tuple(baskets.items[number] for number in because),
            users=buyers_among(baskets, neighbours, item),
        )


def _notes(ranking: Ranking, owned: int, top: int) -> Iterator[Note]:
    thin = f"fewer than {FEWEST_USERS} users"
    if len(ranking.popular):
        if not owned:
            message = "The basket is empty, so these are simply the most popular items."
        elif len(ranking.similar):
            message = (
                f"Any further suggestion would rest on {thin}, "
                "so the list ends with the most popular items."
            )
        else:
            message = (
                f"Any suggestion would rest on {thin}, so these are simply the most popular items."
            )
        yield Note("popular", message)
    if (offered := len(ranking.items)) < top:
        left = (
            f"Only {counted(offered, 'item')} can be offered"
            if offered
            else "Nothing can be offered"
        )
        yield Note("few_items", f"{left}: the basket has everything else that anybody has bought.")
