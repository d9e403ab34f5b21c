"""Association rules with one item on the right."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ..errors import FitbenchError
from ..notes import Note, counted
from ..table import Indices
from .purchases import Baskets
from .ranking import FEWEST_USERS
from .rule_arrays import RuleArrays, derive_rules
from .search_limits import search

Sort = Literal["lift", "confidence", "support"]
SORTS: tuple[Sort, ...] = ("lift", "confidence", "support")
DEFAULT_SUPPORT = 0.02
DEFAULT_CONFIDENCE = 0.5


@dataclass(frozen=True, kw_only=True)
class Rule:
    given: tuple[str, ...]  # the left side, in the order of Baskets.items
    then: str
    support: float
    confidence: float
    lift: float
    count: int  # baskets that hold both sides


@dataclass(frozen=True, eq=False, kw_only=True)
class Rules:
    """The rules on show. Count them with `len`, iterate over them, or take a page with `rows`."""

    baskets: Baskets
    support: float
    confidence: float
    found: RuleArrays
    shown: Indices  # places in `found`
    item: str | None = None
    fold: bool = False
    sort: Sort = "lift"
    folded: int = 0  # how many rules `fold` hides
    notes: tuple[Note, ...] = ()

    def __len__(self) -> int:
        return len(self.shown)

    def __iter__(self) -> Iterator[Rule]:
        for start in range(0, len(self), 1000):
            yield from self.rows(start, start + 1000)

    @property
    def total(self) -> int:
        """How many rules there are before filtering and folding."""
        return len(self.found.then)

    def rows(self, start: int = 0, stop: int | None = None) -> list[Rule]:
        names = self.baskets.items
        found = self.found
        places = self.shown[start:stop]
        left_sides = np.sort(found.sets[found.given[places]], axis=1).tolist()
        return [
            Rule(
                given=tuple(names[number] for number in left_side if number >= 0),
                then=names[found.then.item(place)],
                support=found.support.item(place),
                confidence=found.confidence.item(place),
                lift=found.lift.item(place),
                count=found.count.item(place),
            )
            for place, left_side in zip(places.tolist(), left_sides, strict=True)
        ]

    def view(self, item: str | None = None, fold: bool = False, sort: Sort = "lift") -> Rules:
        """All the rules that were found, filtered, folded and sorted afresh without a search."""
        if sort not in SORTS:
            raise FitbenchError(
                f"Rules cannot be sorted by {sort}.", f"Choose from {', '.join(SORTS)}."
            )
        found = self.found
        shown = np.arange(self.total)
        if item is not None:
            number = self.baskets.item_number(item)
            set_has_item = (found.sets == number).any(axis=1)
            shown = shown[set_has_item[found.given] | (found.then == number)]
        matching = len(shown)
        if fold:
            shown = shown[~found.redundant[shown]]
        shown = shown[np.argsort(-getattr(found, sort)[shown], kind="stable")]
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
    items, levels = search(baskets, support)
    found = derive_rules(items, levels, len(baskets.users), confidence)
    rules = Rules(
        baskets=baskets, support=support, confidence=confidence, found=found, shown=np.arange(0)
    )
    return rules.view(item, fold)


def _notes(rules: Rules) -> Iterator[Note]:
    if not len(rules):
        about = "" if rules.item is None else f" with {rules.item}"
        thresholds = f"support {rules.support:g} and confidence {rules.confidence:g}"
        yield Note("no_rules", f"No rule{about} is left at {thresholds}. Try lower values.")
    if rules.fold:
        yield Note(
            "folded",
            f"Folded {counted(rules.folded, 'rule')} with no higher confidence than a shorter one.",
        )
    if thin := int((rules.found.count[rules.shown] < FEWEST_USERS).sum()):
        message = f"Fewer than {FEWEST_USERS} baskets stand behind {counted(thin, 'rule')}"
        yield Note("thin", f"{message}, which may be chance. Raise the support.")
