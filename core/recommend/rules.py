"""Association rules with one item on the right."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ..errors import FitbenchError
from ..jobs import checkpoint
from ..notes import Note, counted
from ..table import Floats, Indices
from .itemsets import Level
from .purchases import Baskets
from .ranking import FEWEST_USERS
from .search_limits import SLACK, search

Sort = Literal["lift", "confidence", "support"]
SORTS: tuple[Sort, ...] = ("lift", "confidence", "support")
DEFAULT_SUPPORT = 0.02
DEFAULT_CONFIDENCE = 0.5


@dataclass(frozen=True)
class Rule:
    given: tuple[str, ...]  # the left side, in the order of Baskets.items
    then: str
    support: float
    confidence: float
    lift: float
    count: int  # baskets that hold both sides


@dataclass(frozen=True, eq=False)
class Found:
    """Every rule that met the thresholds, by lift. They stay in arrays, as there may be a million."""

    sets: NDArray[np.int32]  # a row of item numbers for each frequent set, padded with -1
    columns: dict[
        str, NDArray[Any]
    ]  # given (a row of `sets`), then, support, confidence, lift, count, redundant


@dataclass(frozen=True, eq=False)
class Rules:
    """The rules on show: count them with `len`, iterate over them, or take a page with `rows`."""

    baskets: Baskets
    support: float
    confidence: float
    found: Found
    shown: Indices  # places in `found`
    item: str | None = None
    fold: bool = False
    sort: Sort = "lift"
    folded: int = 0
    notes: tuple[Note, ...] = ()

    def __len__(self) -> int:
        return len(self.shown)

    def __iter__(self) -> Iterator[Rule]:
        for start in range(0, len(self), 1000):
            yield from self.rows(start, start + 1000)

    @property
    def total(self) -> int:
        """How many rules there are before filtering and folding."""
        return len(self.found.columns["then"])

    def rows(self, start: int = 0, stop: int | None = None) -> list[Rule]:
        names, columns, places = self.baskets.items, self.found.columns, self.shown[start:stop]
        sides = np.sort(self.found.sets[columns["given"][places]], axis=1).tolist()
        fields = (
            columns[name][places].tolist()
            for name in ("then", "support", "confidence", "lift", "count")
        )
        return [
            Rule(tuple(names[number] for number in side if number >= 0), names[then], *figures)
            for side, then, *figures in zip(sides, *fields, strict=True)
        ]

    def view(self, item: str | None = None, fold: bool = False, sort: Sort = "lift") -> Rules:
        """All the rules that were found, filtered, folded and sorted afresh, without another search."""
        if sort not in SORTS:
            raise FitbenchError(
                f"Rules cannot be sorted by {sort}.", f"Choose from {', '.join(SORTS)}."
            )
        columns = self.found.columns
        shown = np.arange(self.total)
        if item is not None:
            number = self.baskets.item_number(item)
            shown = shown[
                (self.found.sets == number).any(axis=1)[columns["given"]]
                | (columns["then"] == number)
            ]
        matching = len(shown)
        if fold:
            shown = shown[~columns["redundant"][shown]]
        shown = shown[np.argsort(-columns[sort][shown], kind="stable")]
        rules = replace(
            self, shown=shown, item=item, fold=fold, sort=sort, folded=matching - len(shown)
        )
        return replace(rules, notes=(*self.baskets.notes, *_notes(rules)))


def find_rules(
    baskets: Baskets,
    support: float = DEFAULT_SUPPORT,
    confidence: float = DEFAULT_CONFIDENCE,
    item: str | None = None,
    fold: bool = False,
) -> Rules:
    """Every rule with at least this support and confidence, by lift and then confidence."""
    if not 0 < support <= 1:
        raise FitbenchError(
            f"Support must be above 0 and at most 1, not {support:g}.", "For 5%, write 0.05."
        )
    if not 0 <= confidence <= 1:
        raise FitbenchError(
            f"Confidence must be from 0 to 1, not {confidence:g}.", "For 60%, write 0.6."
        )
    if item is not None:
        baskets.item_number(item)  # a mistyped name should not wait for the search
    found = _derive(*search(baskets, support), len(baskets.users), confidence)
    return Rules(baskets, support, confidence, found, np.arange(0)).view(item, fold)


def _derive(items: Indices, levels: list[Level], baskets: int, least_confidence: float) -> Found:
    """Each item of each set in turn as the right side. In every matrix here, a row is a set and a column its item."""
    starts = np.cumsum([0, *(len(level.last) for level in levels)])
    sets = np.full((starts[-1], len(levels)), -1, dtype=np.int32)
    sets[: len(items), 0] = items
    rest = np.zeros((len(items), 1), dtype=np.int64)
    best = np.zeros((len(items), 1))
    runs: list[tuple[NDArray[Any], ...]] = [(np.arange(0),) * 4 + (np.zeros(0, dtype=np.bool_),)]
    for depth in range(1, len(levels)):
        checkpoint()
        level, before = levels[depth], levels[depth - 1]
        members = sets[starts[depth] : starts[depth + 1]]
        members[:] = sets[starts[depth - 1] + level.parent]
        members[:, depth] = items[level.last]
        rest = _without_each(level, before, rest, len(items))
        confidence = level.count[:, None] / before.count[rest]
        shorter = _best_shorter(best, rest)
        best = np.maximum(confidence, shorter)
        kept = np.nonzero(confidence >= least_confidence * SLACK)
        given, redundant = starts[depth - 1] + rest[kept], confidence[kept] <= shorter[kept]
        runs.append(
            (given, members[kept], level.count[kept[0]], before.count[rest[kept]], redundant)
        )
    given, then, count, given_count, redundant = (
        np.concatenate(field) for field in zip(*runs, strict=True)
    )
    popularity = np.zeros(items.max(initial=0) + 1)
    popularity[items] = levels[0].count
    # One division of whole numbers, so that equal ratios are equal floats and ties are real ties.
    lift, confidence = count * baskets / (given_count * popularity[then]), count / given_count
    order = np.lexsort((then, given, -count, -confidence, -lift))
    columns = {"given": given, "then": then, "count": count, "redundant": redundant}
    columns |= {"support": count / baskets, "confidence": confidence, "lift": lift}
    return Found(sets, {name: values[order] for name, values in columns.items()})


def _without_each(
    level: Level, before: Level, rest_before: NDArray[np.int64], items: int
) -> NDArray[np.int64]:
    """Where each set is in the level before, once each of its items in turn is taken out."""
    wanted = rest_before[level.parent] * items + level.last[:, None]
    return np.column_stack(
        [np.searchsorted(before.parent * items + before.last, wanted), level.parent]
    )


def _best_shorter(best_before: Floats, rest: NDArray[np.int64]) -> Floats:
    """The highest confidence of any rule with the same right side and only a part of the left."""
    best = np.zeros(rest.shape)
    for dropped in range(rest.shape[1]):
        np.maximum(best, np.insert(best_before[rest[:, dropped]], dropped, 0, axis=1), out=best)
    return best


def _notes(rules: Rules) -> Iterator[Note]:
    if not len(rules):
        about = "" if rules.item is None else f" with {rules.item}"
        message = f"No rule{about} is left at support {rules.support:g} and confidence {rules.confidence:g}."
        yield Note("no_rules", f"{message} Try lower values.")
    if rules.fold:
        yield Note(
            "folded",
            f"Folded {counted(rules.folded, 'rule')} with no higher confidence than a shorter one.",
        )
    if thin := int((rules.found.columns["count"][rules.shown] < FEWEST_USERS).sum()):
        message = f"Fewer than {FEWEST_USERS} baskets stand behind {counted(thin, 'rule')}, which may be chance."
        yield Note("thin", f"{message} Raise the support.")
