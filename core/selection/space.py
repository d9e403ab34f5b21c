"""The candidates of a search, on one fixed set of rows, with redundant ones taken out."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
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
    columns: tuple[tuple[int, ...], ...]  # each term's columns in the model of all terms
    # For terms that overlap, as categories may share a level: the columns that others determine.
    spare: Mapping[int, tuple[int, ...]]
    parents: tuple[Terms, ...]  # the terms that must be in whenever each is
    forced: Terms
    wide: bool  # no fewer coefficients than rows, so there is no full model
    notes: tuple[Note, ...]
    _known_spares: dict[Terms, list[int]] = field(default_factory=dict)

    @property
    def design(self) -> Design:
        return self.sample.design

    @cached_property
    def everything(self) -> Terms:
        return frozenset(range(len(self.terms)))

    def usual_columns(self, terms: Iterable[int]) -> list[int]:
        return [column for term in sorted(terms) for column in self.columns[term]]

    def columns_of(self, terms: Terms) -> list[int]:
        """Those that get an estimate in the model of these terms."""
        return sorted([*self.usual_columns(terms), *self._spares_in(terms)])

    def size(self, terms: Terms) -> int:
        return sum(len(self.columns[term]) for term in terms) + len(self._spares_in(terms))

    def growth(self, current: Terms, term: int) -> int:
        """Of the size, by adding or dropping the term."""
        if self.changes_spares(current, term):
            return self.size(current ^ {term}) - self.size(current)
        return len(self.columns[term]) * (-1 if term in current else 1)

    def changes_spares(self, current: Terms, term: int) -> bool:
        """Whether adding or dropping the term does more than add or drop its usual columns."""
        overlaps = term in self.spare
        return overlaps and self._spares_in(current) != self._spares_in(current ^ {term})

    def _spares_in(self, terms: Terms) -> list[int]:
        """The spare columns that count here, since the terms that determine them are out."""
        overlapping = terms.intersection(self.spare)
        if overlapping not in self._known_spares:
            spare = [column for term in sorted(overlapping) for column in self.spare[term]]
            columns = [*self.usual_columns(overlapping), *spare]
            aliases = _aliases_among(self.design, self.factor, columns) if spare else {}
            self._known_spares[overlapping] = [column for column in spare if column not in aliases]
        return self._known_spares[overlapping]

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
    needs = _determining_terms(design, aliases)
    if search.method == "exhaustive":  # its bounds take each term's columns to be fixed
        _add_parents(parents, needs, forced)
        overlapping = set[int]()
    else:
        overlapping = {term for term, others in enumerate(needs) if others}.union(*needs)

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
        spare={
            place_of[term]: tuple(column for column in design.spans[term] if column in aliases)
            for term in overlapping.intersection(candidates)
        },
        parents=tuple(renumbered(parents[term]) for term in candidates),
        forced=renumbered(forced),
        wide=wide,
        notes=(*_redundancy_notes(design, aliases, search), *_notes(sample, factor.rows)),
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
        found |= _aliases_among(design, factor, columns)
    return found


def _aliases_among(design: Design, factor: Factor, columns: list[int]) -> Aliases:
    own = factor.of_columns(columns)
    solution = solve(own, design.formula.intercept, design.from_file[columns])
    return {
        columns[place]: tuple(columns[other] for other in others)
        for place, others in solution.aliases.items()
    }


def _determining_terms(design: Design, aliases: Aliases) -> list[set[int]]:
    """For each term, the others to which it lost columns."""
    owner = [term for term, span in enumerate(design.spans) for _ in span]
    needs: list[set[int]] = [set() for _ in design.spans]
    for column, others in aliases.items():
        needs[owner[column]] |= {owner[other] for other in others} - {owner[column]}
    return needs


def _add_parents(parents: list[set[int]], needs: list[set[int]], forced: set[int]) -> None:
    for term in sorted(range(len(parents)), key=lambda term: term not in forced):
        own = parents[term] | needs[term]
        parents[term] = own.union(*(parents[parent] for parent in own))


def _redundancy_notes(design: Design, aliases: Aliases, search: Search) -> Iterator[Note]:
    lost = {column for span in design.spans if aliases.keys() >= set(span) for column in span}
    consequences = {"it is not a candidate": lost}
    if search.method == "exhaustive":
        consequences["its term is tried only with those"] = aliases.keys() - lost
    for consequence, columns in consequences.items():
        own = {column: others for column, others in aliases.items() if column in columns}
        for note in redundant_columns(design, own, consequence):
            yield replace(note, formula=None)


def _notes(sample: Sample, rows: int) -> Iterator[Note]:
    design = sample.design
    for note in sample.notes:
        if note.kind in ("filled", "pooled"):  # the chosen model tells of its own
            continue
        same = f" Every model here uses the same {counted(rows, 'row')}."
        yield replace(note, message=note.message + same) if note.kind == "missing" else note
    pairs = zip(design.formula.terms, design.widths, strict=True)
    if empty := [term.label for term, width in pairs if not width]:
        message = f"{listed(empty)}: one level in the training rows, so not a candidate."
        yield Note("redundant", message, 0.35)
