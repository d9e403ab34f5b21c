"""Which of a design's columns are penalised, and which share one strength."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from ..formula.terms import Term
from ..formula.tree import RandomIntercept, is_call
from .encoding import Design

PenaltyPart = Literal["slope", "curve", "levels", "interaction"]
GroupKey = tuple[frozenset[str], PenaltyPart]  # names a group in any design that has its term


@dataclass(frozen=True, kw_only=True)
class PenaltyGroup:
    """Columns whose coefficients are taken to be random, with one variance."""

    term: int
    key: GroupKey
    columns: range

    @property
    def kind(self) -> PenaltyPart:
        return self.key[1]


def is_penalised(term: Term) -> bool:
    """Even without `--penalty shrink`."""
    return any(is_call(node, "s") or isinstance(node, RandomIntercept) for node in term.variables)


def penalty_groups(design: Design) -> list[PenaltyGroup]:
    """In the order of their columns. Any column that is in none of them is free."""
    return [
        PenaltyGroup(term=place, key=(term.key, kind), columns=columns)
        for place, term in enumerate(design.formula.terms)
        if design.spans[place] and (design.shrinks or is_penalised(term))
        for kind, columns in _parts(design, term, design.spans[place])
        if columns
    ]


def _parts(design: Design, term: Term, span: range) -> list[tuple[PenaltyPart, range]]:
    if len(term.variables) > 1:
        return [("interaction", span)]
    if is_call(term.variables[0], "s"):
        return [("slope", span[:1] if design.shrinks else range(0)), ("curve", span[1:])]
    # Two levels, beside the column for new ones, make one contrast, as a 0/1 number does.
    many_levels = len(design.levels.get(term.text, ())) > 3
    return [("levels" if many_levels else "slope", span)]
