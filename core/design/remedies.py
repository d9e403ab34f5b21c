"""One-key fixes for rows that holes and rare levels cost a model."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping

from ..errors import Remedy
from ..formula.mending import USUAL_LUMP, filling, lumped
from ..formula.terms import Formula
from ..formula.tree import Node, RandomIntercept
from ..notes import listed

FILL = Remedy("Fill the predictors' holes", ("--fill", "."))
SHRINK = Remedy("Shrink every term", ("--penalty", "shrink"))
BUILD = Remedy("Let Build make the model", builds=True)


def can_fill(formula: Formula, lacking: Iterable[Node]) -> bool:
    """Whether `--fill .` reaches any of the variables that are lacking."""
    in_terms = {variable.text for variable in formula.variables}
    return any(
        node.text in in_terms and filling(node, node.names).text != node.text for node in lacking
    )


def pooling(
    formula: Formula, variables: Iterable[Node], level_counts: Mapping[str, Counter[str]]
) -> tuple[str, Remedy] | None:
    """The calls of lump() that give these categories a pool of rare levels, and their remedy.

    A category is left alone if no level would stay outside the pool.
    """
    changes = {}
    for variable in variables:
        counts = level_counts.get(variable.text, Counter()).values()
        least = max(USUAL_LUMP, min(counts, default=0) + 1)
        if not isinstance(variable, RandomIntercept) and max(counts, default=0) >= least:
            changes[variable] = lumped(variable, least)
    if not changes:
        return None
    label = f"Pool the rare levels of {listed((variable.label for variable in changes), 2)}"
    text = formula.replacing({variable.text: new for variable, new in changes.items()})
    return listed(changes.values(), 2), Remedy(label, ("--formula", text))
