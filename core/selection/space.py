"""The candidates of a search, on one fixed set of rows, with redundant ones taken out."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..design.encoding import Design
from ..design.resolve import resolve
from ..design.sample import Sample, estimation_sample
from ..errors import FitbenchError, nearest
from ..estimators.factor import Factor, solve
from ..estimators.folding import fold_factors
from ..formula.parser import marking
from ..formula.terms import Term
from ..models.accounting import redundant_columns
from ..notes import Note, counted, listed
from ..rows.dataset import Dataset
from ..settings import Search, Spec

Terms = frozenset[int]


@dataclass(frozen=True, eq=False)
class Space:
    dataset: Dataset
    sample: Sample
    factor: Factor  # of every column of the design
    terms: tuple[Term, ...]
    columns: tuple[tuple[int, ...], ...]  # each term's columns of the design
    parents: tuple[Terms, ...]
    forced: Terms
    wide: bool  # no fewer coefficients than rows, so there is no full model
    notes: tuple[Note, ...]

    @property
    def design(self) -> Design:
        return self.sample.design

    @cached_property
    def everything(self) -> Terms:
        return frozenset(range(len(self.terms)))

    def columns_of(self, terms: Iterable[int]) -> list[int]:
        return [column for term in sorted(terms) for column in self.columns[term]]

    def size(self, terms: Iterable[int]) -> int:
        return sum(len(self.columns[term]) for term in terms)

    def addable(self, current: Terms) -> list[int]:
        return [
            term
            for term in range(len(self.terms))
            if term not in current and self.parents[term] <= current
        ]

    def droppable(self, current: Terms) -> list[int]:
        return sorted(current.difference(self.forced, *(self.parents[term] for term in current)))


def search_space(dataset: Dataset, spec: Spec, search: Search) -> Space:
    spec = replace(spec, formula=search.candidates)
    formula, notes = resolve(dataset, spec)
    with marking(spec.formula):
        found = estimation_sample(dataset, spec, formula)
    design = found.design
    factor = fold_factors(dataset, design, found.train.astype(np.int8) - np.int8(1))[0]
    parents = _hierarchy(design)
    forced = {_find(name, formula.terms) for name in search.forced}
    if not formula.intercept:  # the first category then stands in for the intercept
        forced.update(
            [
                t
                for t, codings in enumerate(design.codings)
                if any(c.skipped is not None for c in codings)
            ][:1]
        )
    forced = forced.union(*(parents[term] for term in forced))
    wide = design.width + formula.intercept >= factor.rows
    aliases = _aliases(design, factor, forced, wide)
    columns = [tuple(column for column in span if column not in aliases) for span in design.spans]

    # A term that lost columns to others is whole only beside them, so it needs them as it needs its parents.
    owner = [term for term, span in enumerate(design.spans) for _ in span]
    for column, others in aliases.items():
        parents[owner[column]] |= {owner[other] for other in others} - {owner[column]}
    for term in sorted(range(len(parents)), key=lambda term: term not in forced):
        parents[term] = parents[term].union(*(parents[parent] for parent in parents[term]))
    place = {
        term: number for number, term in enumerate(term for term, own in enumerate(columns) if own)
    }

    def renumbered(terms: Collection[int]) -> Terms:
        return frozenset(place[term] for term in terms if term in place)

    notes += tuple(
        replace(note, formula=None)
        for note in redundant_columns(design, aliases, "it is not a candidate")
    )
    notes += tuple(_costs(found, factor.rows))
    if empty := [
        term.label for term, width in zip(formula.terms, design.widths, strict=True) if not width
    ]:
        notes += (
            Note(
                "redundant",
                f"{listed(empty)}: one level in the training rows, so not a candidate.",
                0.35,
            ),
        )
    return Space(
        dataset, found, factor, tuple(formula.terms[term] for term in place), tuple(columns[term] for term in place),
        tuple(renumbered(parents[term]) for term in place), renumbered(forced), wide, notes,
    )  # fmt: skip


def _costs(found: Sample, rows: int) -> Iterable[Note]:
    for note in found.notes:
        same = (
            f" Every model here uses the same {counted(rows, 'row')}."
            if note.kind == "missing"
            else ""
        )
        yield replace(note, message=note.message + same)


def _aliases(
    design: Design, factor: Factor, forced: set[int], wide: bool
) -> dict[int, tuple[int, ...]]:
    """Forced terms go first, so that they are the ones kept. A wide table is checked one term at a time."""
    first = sorted(range(len(design.spans)), key=lambda term: term not in forced)
    groups = (
        [list(span) for span in design.spans]
        if wide
        else [[c for term in first for c in design.spans[term]]]
    )
    found: dict[int, tuple[int, ...]] = {}
    for order in groups:
        solution = solve(
            factor.of_columns(order), design.formula.intercept, design.from_file[order]
        )
        found |= {
            order[column]: tuple(order[other] for other in others)
            for column, others in solution.aliases.items()
        }
    return found


def _hierarchy(design: Design) -> list[set[int]]:
    """An interaction needs its parts, and any earlier term on the strength of which it dropped a baseline."""
    terms = design.formula.terms
    parents: list[set[int]] = [set() for _ in terms]
    for place, term in enumerate(terms):
        if len(term.variables) > 1:
            parents[place] = {other for other in range(place) if terms[other].key < term.key}
            for rest in (
                term.key - {coding.variable.text}
                for coding in design.codings[place]
                if coding.skipped
            ):
                parents[place].add(
                    next(other for other in range(place) if rest <= terms[other].key)
                )
    return parents


def _find(name: str, terms: tuple[Term, ...]) -> int:
    for place, term in enumerate(terms):
        if name in (term.label, term.text) or name.replace(" ", "") == term.text.replace(" ", ""):
            return place
    guess = nearest(name, (term.label for term in terms))
    hint = f"Did you mean {guess}?" if guess else "Add it to the formula."
    raise FitbenchError(f"{name} is not among the candidates, so it cannot be forced in.", hint)
