"""How often the advice finds purchases that were hidden from it, beside a popularity baseline."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from ..errors import FitbenchError
from ..notes import Note, counted, percent
from ..table import Flags, Indices
from .advice import DEFAULT_TOP
from .purchases import Baskets, row_entries, zero_one
from .ranking import by_popularity, check_top, first_except, rank

MOST_USERS = 1_000
HIDE_ONE_IN = 5


@dataclass(frozen=True)
class Accuracy:
    """Each is a mean over the tested users."""

    hit_rate: float  # at least one hidden purchase was in the top N
    precision: float  # hidden purchases found, over N
    recall: float  # hidden purchases found, over those hidden


@dataclass(frozen=True, kw_only=True)
class AdviceEvaluation:
    top: int
    seed: int
    users: int  # tested
    eligible: int  # users with at least two items
    held_out: int  # purchases
    similar: Accuracy  # of `recommend`
    popular: Accuracy  # of the most popular items that the user does not have
    notes: tuple[Note, ...] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class HoldOut:
    training: Baskets  # everybody's purchases but the hidden ones
    users: Indices  # tested
    eligible: int
    hidden: csr_array[np.int32]  # (tested users, items)


def evaluate(baskets: Baskets, top: int = DEFAULT_TOP, seed: int = 42) -> AdviceEvaluation:
    check_top(top)
    split = hold_out(baskets, seed)
    known = split.training.matrix[split.users]
    favourites = by_popularity(split.training)
    similar = _hits(split, (ranking.items for ranking in rank(split.training, known, top)))
    owned = (row_entries(known, row) for row in range(len(split.users)))
    popular = _hits(split, (first_except(favourites, items, top) for items in owned))
    # The users who lack so few items that the list holds them all.
    offered_all = int((np.diff(known.indptr) >= len(favourites) - top).sum())
    return AdviceEvaluation(
        top=top,
        seed=seed,
        users=len(split.users),
        eligible=split.eligible,
        held_out=split.hidden.nnz,
        similar=_accuracy(split, similar, top),
        popular=_accuracy(split, popular, top),
        notes=(*baskets.notes, _verdict(similar > 0, popular > 0), *_coverage(split, offered_all)),
    )


def hold_out(baskets: Baskets, seed: int) -> HoldOut:
    """Hide a fifth of the items, and at least one, of a sample of users who have two or more."""
    if seed < 0:
        raise FitbenchError(f"The seed must be 0 or more, not {seed}.", "Try --seed 42.")
    eligible = np.flatnonzero(np.diff(baskets.matrix.indptr) >= 2)
    if not len(eligible):
        message = "No user has two items, so there is no purchase to hold out."
        raise FitbenchError(message, "Check that --user names the buyer and not a row number.")
    random = np.random.default_rng(seed)
    users = np.sort(random.choice(eligible, min(MOST_USERS, len(eligible)), replace=False))
    owned = (row_entries(baskets.matrix, user) for user in users.tolist())
    chosen = [random.permutation(items)[: max(1, len(items) // HIDE_ONE_IN)] for items in owned]
    hidden = zero_one(
        np.repeat(users, [len(items) for items in chosen]),
        np.concatenate(chosen),
        baskets.matrix.shape,
    )
    return HoldOut(
        training=Baskets(items=baskets.items, users=baskets.users, matrix=baskets.matrix - hidden),
        users=users,
        eligible=len(eligible),
        hidden=hidden[users],
    )


def _hits(split: HoldOut, offers: Iterable[Indices]) -> Indices:
    """(tested users,): how many of each one's hidden items were offered."""
    hidden = (set(row_entries(split.hidden, row).tolist()) for row in range(len(split.users)))
    return np.array(
        [
            len(items.intersection(offer.tolist()))
            for offer, items in zip(offers, hidden, strict=True)
        ]
    )


def _accuracy(split: HoldOut, hits: Indices, top: int) -> Accuracy:
    recall = hits / np.diff(split.hidden.indptr)
    return Accuracy(
        hit_rate=float((hits > 0).mean()),
        precision=float(hits.mean() / top),
        recall=float(recall.mean()),
    )


def _verdict(similar: Flags, popular: Flags) -> Note:
    """McNemar's test at 5%, with its continuity correction.

    Each argument (tested users,) says for whom that list had a hit. Only the users for whom the two
    differ tell them apart.
    """
    wins = int((similar & ~popular).sum())
    losses = int((popular & ~similar).sum())
    if abs(wins - losses) - 1 <= 1.96 * math.sqrt(wins + losses):
        verdict = "The hit rates differ by no more than chance"
    else:
        verdict = f"Similar items do {'better' if wins > losses else 'worse'} than popular ones"
    counts = f"only similar items hit for {counted(wins, 'user')}, only popular for {losses:,}"
    return Note("baseline", f"{verdict}: {counts}.")


def _coverage(split: HoldOut, offered_all: int) -> Iterator[Note]:
    if len(split.users) < split.eligible:
        yield Note(
            "sample",
            f"Tested a random {len(split.users):,} of the {split.eligible:,} users "
            "with two or more items.",
        )
    if too_few := len(split.training.users) - split.eligible:
        yield Note(
            "untested", f"Could not test {counted(too_few, 'user')} with fewer than two items."
        )
    if (share := offered_all / len(split.users)) >= 0.1:
        yield Note(
            "long_list",
            f"For {percent(share)} of the tested users the list holds every item they lack, "
            "so it cannot miss. Use a smaller --top.",
        )
