"""How far a fit's intervals can be taken at their word."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from ..design.encoding import Design
from ..design.penalty_groups import is_penalised
from ..estimators.estimates import Estimates
from ..formula.tree import is_call
from ..settings import Spec


@dataclass(frozen=True)
class Standing:
    kind: Literal["nominal", "optimistic", "withheld"]
    reason: str = ""  # a sentence, unless they are nominal


def standing_of(spec: Spec, design: Design, estimates: Estimates) -> Standing:
    if spec.penalty and not spec.shrinks:
        return Standing("withheld", "Intervals are withheld: the penalty biases the estimates.")
    if not estimates.has_covariance or not estimates.sigma >= 0:
        return Standing("withheld", "Intervals are withheld: their errors cannot be estimated.")
    if was_searched(spec):
        cause = "these rows chose the terms"
    elif spec.penalty:
        cause = "these rows chose the penalty"
    elif any(is_call(node, "s") for node in design.formula.variables):
        cause = "these rows chose the smoothness"
    else:
        return Standing("nominal")
    return Standing("optimistic", f"The intervals are optimistic: {cause}.")


def was_searched(spec: Spec) -> bool:
    return bool(spec.chosen_by or spec.tuned or spec.built_from)


def are_shrunk(spec: Spec, design: Design, terms: Iterable[int]) -> bool:
    """A penalty pulls these terms toward 0, so a test of their being 0 means nothing."""
    return bool(spec.penalty) or any(is_penalised(design.formula.terms[term]) for term in terms)
