"""What becomes of a model's settings when its formula or its family changes."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from ...core.errors import FitbenchError
from ...core.formula.parser import parse_expression
from ...core.settings import FamilyName, Spec


def spec_with_formula(old: Spec, formula: str) -> Spec:
    """The settings that are about the response go when it does."""
    if old.formula == formula:
        return old
    if response_names(old.formula) != response_names(formula):
        return Spec(formula, weights=old.weights)
    tuned = old.tuned or old.chosen_by is not None or old.built_from is not None
    return replace(
        old, formula=formula, chosen_by=None, built_from=None, build_report=None, tuned=tuned
    )


@lru_cache(maxsize=1024)
def response_names(formula: str) -> tuple[str, ...]:
    """Even of a formula whose right side is broken. A ~ may also stand inside a name."""
    for tilde in re.finditer("~", formula[:1000]):
        with suppress(FitbenchError):
            return parse_expression(formula[: tilde.start()]).names
    return ()


def spec_with_family(old: Spec, family: FamilyName | None) -> Spec:
    """A threshold and a cost go with the family that they were set for."""
    if family == old.family:
        return old
    return replace(old, family=family, threshold=None, miss_cost=None)
