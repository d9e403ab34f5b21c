"""Notes that account for every row and every column that a fit could not use: one of each kind."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from ..design.encoding import Design
from ..design.remedies import pooling
from ..design.sample import Sample
from ..estimators.base import Estimated
from ..families.class_scores import ClassScores
from ..families.tallies import Tally
from ..formula.tree import Node
from ..notes import Note, counted, listed
from .predictions import Unseen

EXPLAINED_ALIASES = 3


def notes(
    estimated: Estimated, sample: Sample, unseen: Unseen, tallies: dict[str, Tally]
) -> tuple[Note, ...]:
    aliases = {c: rest for c, rest in estimated.aliases.items() if c not in estimated.swallowed}
    return (
        *redundant_columns(estimated.design, aliases),
        *_single_levels(estimated.design),
        *_unseen(unseen, sample),
        *_excluded(sample),
        *_one_class(tallies),
    )


def redundant_columns(
    design: Design, aliases: dict[int, tuple[int, ...]], fate: str = "no estimate"
) -> Iterator[Note]:
    if constant := [column for column, others in aliases.items() if not others]:
        names = listed((design.names[column] for column in constant), 8)
        message = f"{names}: constant in the training rows, so {fate}."
        yield Note("redundant", message, 0.35, formula=_without(design, constant))
    if determined := [column for column, others in aliases.items() if others]:
        causes = []
        for column in determined[:EXPLAINED_ALIASES]:
            terms = dict.fromkeys(design.term_of[other].label for other in aliases[column])
            causes.append(f"{design.names[column]} is determined by {listed(terms)}")
        if rest := determined[EXPLAINED_ALIASES:]:
            causes.append(f"{listed(design.names[column] for column in rest)} likewise")
        message = f"{'; '.join(causes)}, so {fate}."
        yield Note("redundant", message, 0.4, formula=_without(design, determined))


def _without(design: Design, columns: list[int]) -> str | None:
    """The formula without the terms that have no other columns than these."""
    pairs = zip(design.formula.terms, design.spans, strict=True)
    terms = [term for term, span in pairs if span and set(span) <= set(columns)]
    return design.formula.changed(drop=terms) if terms else None


def _single_levels(design: Design) -> Iterator[Note]:
    terms = [term for term in design.formula.terms if len(design.levels.get(term.text, ())) == 1]
    terms = [term for term in terms if term not in design.term_of]
    if terms:
        facts = listed(f"{term.label} is {design.levels[term.text][0]}" for term in terms)
        have = "it has" if len(terms) == 1 else "they have"
        message = f"{facts} in every training row, so {have} no coefficient."
        yield Note("redundant", message, 0.35, formula=design.formula.changed(drop=terms))


def _unseen(unseen: Unseen, sample: Sample) -> Iterator[Note]:
    if not unseen:
        return
    names = list(dict.fromkeys(name for (name, _), _ in unseen.most_common()))
    causes = [
        f"{name} = {listed(sorted(level for other, level in unseen if other == name))}"
        for name in names
    ]
    # A row may have new levels in several columns, so then only the values can be counted.
    subject = counted(unseen.total(), "held-out row" if len(names) == 1 else "held-out value")
    more = f"; and levels of {listed(names[3:])}" if names[3:] else ""
    message = f"{subject} not scored: training never saw {'; '.join(causes[:3])}{more}."
    variables = [node for node in sample.design.formula.variables if node.label in names]
    yield with_pooling(Note("unseen", message, 0.6, column=names[0]), sample, variables)


def with_pooling(note: Note, sample: Sample, variables: Iterable[Node]) -> Note:
    """A note on these categories' rare levels, with lump() as its remedy if that would help."""
    found = pooling(sample.design.formula, variables, sample.level_counts)
    if found is None:
        return note
    calls, remedy = found
    return replace(note, message=f"{note.message} Pool rare levels with {calls}.", remedy=remedy)


def _excluded(sample: Sample) -> Iterator[Note]:
    if any(sample.excluded):
        train, validation, test = sample.excluded
        message = (
            f"The recipe leaves out {train:,} training, {validation:,} validation"
            f" and {test:,} test rows."
        )
        yield Note("excluded", message, 0.15)


def _one_class(tallies: dict[str, Tally]) -> Iterator[Note]:
    for name, tally in tallies.items():
        if isinstance(tally, ClassScores) and not (tally.positives and tally.negatives):
            undefined = "AUC and specificity" if tally.positives else "AUC, recall and lift"
            message = f"One class in {name} rows: {undefined} undefined. Stratify the split."
            yield Note("one-class", message, 0.7)
