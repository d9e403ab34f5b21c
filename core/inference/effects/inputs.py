"""The columns that can be moved one at a time, and the parts of a model that move with each."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...design.encoding import Design
from ...design.frame import Frame
from ...errors import FitbenchError, unknown_column
from ...formula.tree import Node
from ...notes import listed
from ...rows.recipe import Recipe
from ...table import Block, Floats, Indices, Values


@dataclass(frozen=True, eq=False, kw_only=True)
class Inputs:
    """A derived column is an input, unless it shares a source with another of the model's columns.

    Then it cannot move alone, as the square of Age cannot, and its sources stand in for it.
    """

    design: Design
    names: tuple[str, ...]
    recipe: Recipe  # the steps that compute the other columns from these

    @staticmethod
    def of(design: Design, recipe: Recipe) -> Inputs:
        names = dict.fromkeys(design.formula.predictors)
        tied = set()
        for name, sources in reversed(recipe.derived.items()):
            if name in names and recipe.ancestry([name]) & recipe.ancestry(names.keys() - {name}):
                tied.add(name)
                del names[name]
                names |= dict.fromkeys(sources)
        steps = [one for one in recipe.only("derive", "fill").steps if one.step.column in tied]
        return Inputs(design=design, names=tuple(names), recipe=Recipe(tuple(steps)))

    def check(self, name: str) -> None:
        if name in self.recipe.derived:
            sources = listed(sorted(self.recipe.ancestry([name]).intersection(self.names)))
            message = f"{name} is computed from {sources}, so it cannot move alone."
            raise FitbenchError(message, f"Ask about {sources}.")
        if name not in self.names:
            hint = unknown_column(name, self.names).hint if self.names else "Add it to the formula."
            raise FitbenchError(f"{name} is not one of the model's predictors.", hint)

    def behind(self, nodes: Sequence[Node]) -> frozenset[str]:
        """The inputs that these expressions depend on."""
        names = self.recipe.ancestry(name for node in nodes for name in node.names)
        return frozenset(names - self.recipe.derived.keys())

    @cached_property
    def of_term(self) -> tuple[frozenset[str], ...]:
        return tuple(self.behind(term.variables) for term in self.design.formula.terms)

    def terms_with(self, names: Collection[str]) -> list[int]:
        return [term for term, own in enumerate(self.of_term) if not own.isdisjoint(names)]

    def groupings_with(self, names: Collection[str]) -> list[int]:
        """Absorbed effects and random intercepts, by their places in the design's groupings."""
        sources = (self.behind([grouping.node]) for grouping in self.design.groupings)
        return [place for place, own in enumerate(sources) if not own.isdisjoint(names)]

    def block(self, values: Mapping[str, Values], rows: int) -> Block:
        """These values, with the columns that are computed from them."""
        return self.recipe.apply(Block(np.arange(rows), values))[0]


class MovingTerms:
    """The terms and offsets that depend on one input. Moving it leaves the others as they are."""

    def __init__(self, inputs: Inputs, name: str) -> None:
        self._design = inputs.design
        self.terms = inputs.terms_with([name])
        offsets = inputs.design.formula.offsets
        self._offsets = [node for node in offsets if name in inputs.behind([node])]
        of_terms = (inputs.of_term[term] for term in self.terms)
        self.names = inputs.behind(self._offsets).union(*of_terms)  # the inputs that they read

    def frame(self, block: Block) -> Frame:
        return partial_frame(self._design, block, self.terms, self._offsets)

    def linear(self, frame: Frame, slopes: Floats) -> Floats:
        """Their part of the linear predictor: from (width, ...) to (rows, predictors)."""
        by_predictor = slopes.reshape(len(slopes), math.prod(slopes.shape[1:])).T
        parts = [self._design.combine(frame, one, terms=self.terms) for one in by_predictor]
        linear = np.column_stack(parts)
        return linear if frame.offset is None else linear + frame.offset[:, None]


def partial_frame(
    design: Design, block: Block, terms: Sequence[int], offsets: Sequence[Node] = ()
) -> Frame:
    """A frame that serves only some terms and offsets, from a block with only their columns."""
    kept = tuple(design.formula.terms[term] for term in terms if design.widths[term])
    formula = replace(design.formula, terms=kept, offsets=tuple(offsets), absorbed=())
    keys = [node.text for node in formula.variables if node.text in design.levels]
    levels = {key: design.levels[key] for key in keys}
    return replace(design, formula=formula, levels=levels, groupings=()).frame(block)


def term_sums(
    design: Design, frame: Frame, term: int, *, weights: Floats, groups: Indices, count: int
) -> Floats:
    """Weighted sums of a term's columns, in each of `count` groups of rows: (count, columns)."""
    span = design.spans[term]
    size = len(span) + 1  # the last place takes the rows at a baseline
    sums = np.zeros(count * size)
    for column, values in design.entries(frame, term):
        places = groups * size + np.minimum(column, span.stop) - span.start
        sums += np.bincount(places, weights if values is None else weights * values, len(sums))
    return sums.reshape(count, size)[:, :-1]
