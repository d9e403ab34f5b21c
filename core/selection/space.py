"""The candidates of a search, on one fixed set of rows, with redundant ones taken out."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from ..design.encoding import Design
from ..design.sample import Sample, estimation_sample
from ..errors import FitbenchError, nearest
from ..estimators.choice import estimator_for
from ..estimators.factor import Factor, solve
from ..estimators.folding import factor_of
from ..formula.terms import Term
from ..models.accounting import redundant_columns
from ..notes import Note, counted, listed
from ..rows.dataset import Dataset
from ..settings import Search, Spec

Terms = frozenset[int]
Aliases = dict[int, tuple[int, ...]]


@dataclass(frozen=True, eq=False, kw_only=True)
class Space:
    dataset: Dataset
    sample: Sample
    factor: Factor  # of every column of the design
    terms: tuple[Term, ...]
    columns: tuple[tuple[int, ...], ...]  # each term's columns of the design
    parents: tuple[Terms, ...]  # the terms that must be in whenever each is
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
        return [term for term in sorted(self.everything - current) if self.parents[term] <= current]

    def droppable(self, current: Terms) -> list[int]:
        return sorted(current.difference(self.forced, *(self.parents[term] for term in current)))


def search_space(dataset: Dataset, spec: Spec, search: Search) -> Space:
    spec = replace(spec, formula=search.candidates)
    sample = estimation_sample(dataset, spec)
    design = sample.design
    if not estimator_for(spec, design).can_be_searched:
        message = "A search cannot keep penalties, smooths, random intercepts or absorbed effects."
        raise FitbenchError(message, "Take them out, or let a lasso or Build choose the terms.")
    factor = factor_of(dataset, design, sample.train)
    assert factor  # a sample has training rows
    parents = _hierarchy(design)
    forced = _forced(design, search, parents)
    wide = design.width + design.formula.intercept >= factor.rows
    aliases = _aliases(design, factor, forced, wide)
    _add_aliased_parents(design, parents, aliases, forced)

    columns = [tuple(column for column in span if column not in aliases) for span in design.spans]
    candidates = [term for term, own in enumerate(columns) if own]
    place_of = {term: place for place, term in enumerate(candidates)}

    def renumbered(terms: Collection[int]) -> Terms:
        return frozenset(place_of[term] for term in terms if term in place_of)

    return Space(
        dataset=dataset,
        sample=sample,
        factor=factor,
        terms=tuple(design.formula.terms[term] for term in candidates),
        columns=tuple(columns[term] for term in candidates),
        parents=tuple(renumbered(parents[term]) for term in candidates),
        forced=renumbered(forced),
        wide=wide,
        notes=tuple(_notes(sample, aliases, factor.rows)),
    )


def _hierarchy(design: Design) -> list[set[int]]:
    """An interaction needs its parts, and any earlier term that let it drop a baseline."""
    keys = [term.key for term in design.formula.terms]
    parents: list[set[int]] = [set() for _ in keys]
    for place, key in enumerate(keys):
        if len(key) > 1:
            parents[place] = {other for other in range(place) if keys[other] < key}
            for coding in design.codings[place]:
                if coding.skipped:
                    rest = key - {coding.variable.text}
                    parents[place].add(next(o for o in range(place) if rest <= keys[o]))
    return parents


def _forced(design: Design, search: Search, parents: list[set[int]]) -> set[int]:
    forced = {_find(name, design.formula.terms) for name in search.forced}
    if not design.formula.intercept:  # the first category then stands in for the intercept
        terms = enumerate(design.formula.terms)
        forced.update([place for place, term in terms if term.key & design.levels.keys()][:1])
    return forced.union(*(parents[term] for term in forced))


def _find(name: str, terms: tuple[Term, ...]) -> int:
    for place, term in enumerate(terms):
        if name in (term.label, term.text) or name.replace(" ", "") == term.text.replace(" ", ""):
            return place
    guess = nearest(name, (term.label for term in terms))
    hint = f"Did you mean {guess}?" if guess else "Add it to the formula."
    raise FitbenchError(f"{name} is not among the candidates, so it cannot be forced in.", hint)


def _aliases(design: Design, factor: Factor, forced: set[int], wide: bool) -> Aliases:
    """Forced terms go first, so that they are kept. A wide table is checked a term at a time."""
    order = sorted(range(len(design.spans)), key=lambda term: term not in forced)
    groups = [[column for term in order for column in design.spans[term]]]
    if wide:
        groups = [list(span) for span in design.spans]
    found: Aliases = {}
    for columns in groups:
        own = factor.of_columns(columns)
        solution = solve(own, design.formula.intercept, design.from_file[columns])
        for place, others in solution.aliases.items():
            found[columns[place]] = tuple(columns[other] for other in others)
    return found


def _add_aliased_parents(
    design: Design, parents: list[set[int]], aliases: Aliases, forced: set[int]
) -> None:
    """A term that lost columns to others is whole only beside them, so it needs them too."""
    owner = [term for term, span in enumerate(design.spans) for _ in span]
    for column, others in aliases.items():
        parents[owner[column]] |= {owner[other] for other in others} - {owner[column]}
    for term in sorted(range(len(parents)), key=lambda term: term not in forced):
        parents[term] = parents[term].union(*(parents[parent] for parent in parents[term]))


def _notes(sample: Sample, aliases: Aliases, rows: int) -> Iterator[Note]:
    design = sample.design
    for note in redundant_columns(design, aliases, "it is not a candidate"):
        yield replace(note, formula=None)
    for note in sample.notes:
        if note.kind in ("filled", "pooled"):  # the chosen model tells of its own
            continue
        same = f" Every model here uses the same {counted(rows, 'row')}."
        yield replace(note, message=note.message + same) if note.kind == "missing" else note
    pairs = zip(design.formula.terms, design.widths, strict=True)
    if empty := [term.label for term, width in pairs if not width]:
        message = f"{listed(empty)}: one level in the training rows, so not a candidate."
        yield Note("redundant", message, 0.35)
