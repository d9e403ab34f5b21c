"""How large a search for rules may grow, and what to offer when one would grow larger."""

from __future__ import annotations

import math
from bisect import bisect_left

from ..errors import FitbenchError
from ..notes import counted, listed
from ..table import Indices
from .itemsets import Budget, Itemsets, OverBudget, frequent_sets
from .purchases import Baskets

MOST_SETS = 200_000
LEAST_WORK = 500_000_000
WORK_A_PURCHASE = 500  # so that a large file is not refused for its size alone
TRIAL_SHARE = 4  # a trial's budget is divided by this, which keeps a refusal quick
ROUNDING_ALLOWANCE = 1 - 1e-12  # a threshold of 0.1 + 0.2 still admits 3 in 10
ROUND_SUPPORTS = (
    *(float(f"{lead}e{power}") for power in range(-9, 0) for lead in (1, 1.5, *range(2, 10))),
    1.0,
)


class SupportTooLow(FitbenchError):
    """The search would explode. `support` has been tried on the same baskets, and works."""

    support: float


def search(baskets: Baskets, support: float) -> tuple[Indices, list[Itemsets]]:
    """The frequent sets, or a refusal that names a support which works."""
    try:
        return _search_within_budget(baskets, support)
    except OverBudget:
        pass  # refused outside the handler, whose traceback holds the abandoned search in memory
    raise _refusal(baskets, support)


def least_count(baskets: Baskets, support: float) -> int:
    return max(1, math.ceil(support * len(baskets.users) * ROUNDING_ALLOWANCE))


def _search_within_budget(
    baskets: Baskets, support: float, share: int = 1
) -> tuple[Indices, list[Itemsets]]:
    work = max(LEAST_WORK, WORK_A_PURCHASE * baskets.matrix.nnz)
    budget = Budget(sets=MOST_SETS // share, work=work // share)
    return frequent_sets(baskets, least_count(baskets, support), budget)


def _passes_trial(baskets: Baskets, support: float) -> bool:
    try:
        _search_within_budget(baskets, support, TRIAL_SHARE if support < 1 else 1)
    except OverBudget:
        return False
    return True


def _refusal(baskets: Baskets, support: float) -> FitbenchError:
    least = least_count(baskets, support)
    higher = [value for value in ROUND_SUPPORTS if least_count(baskets, value) > least]
    place = bisect_left(higher, True, key=lambda value: _passes_trial(baskets, value))
    baskets_needed = counted(least, "basket")
    message = (
        f"A support of {support:g} ({baskets_needed}) leaves too many sets of items to search."
    )
    if place == len(higher):
        everywhere = [
            name
            for name, buyers in zip(baskets.items, baskets.popularity, strict=True)
            if buyers == len(baskets.users)
        ]
        return FitbenchError(
            message,
            f"No support will work until you leave out {listed(everywhere)}: all have them.",
        )
    refusal = SupportTooLow(
        message, f"Use --support {higher[place]:g}, which works; a little lower may too."
    )
    refusal.support = higher[place]
    return refusal
