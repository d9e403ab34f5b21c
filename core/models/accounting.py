"""Notes that account for every row and every column that a fit could not use."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from ..design.encoding import Design
from ..design.sample import Sample
from ..families.base import Problem, Tally
from ..families.class_scores import ClassScores
from ..notes import Note, counted, listed


def notes(
    problem: Problem, sample: Sample, unseen: Counter[tuple[str, str]], tallies: dict[str, Tally]
) -> tuple[Note, ...]:
    return (
        *redundant_columns(problem.design, problem.solution.aliases),
        *_single_levels(problem.design),
        *_unseen(unseen),
        *_excluded(sample),
        *_one_class(tallies),
    )


def redundant_columns(
    design: Design, aliases: dict[int, tuple[int, ...]], fate: str = "no estimate"
) -> Iterator[Note]:
    constant = [column for column, others in aliases.items() if not others]
    if constant:
        names = listed((design.names[column] for column in constant), 8)
        message = f"{names}: constant in the training rows, so {fate}."
        yield Note("redundant", message, 0.35, formula=_without(design, constant))
    determined = [(column, others) for column, others in aliases.items() if others]
    for column, others in determined[:5]:
        terms = listed(dict.fromkeys(design.term_of[other].label for other in others))
        message = f"{design.names[column]} is determined by {terms}, so {fate}."
        yield Note("redundant", message, 0.4, formula=_without(design, [column]))
    if determined[5:]:
        names = listed(design.names[column] for column, _ in determined[5:])
        yield Note("redundant", f"{names}: also determined by earlier columns, so {fate}.", 0.39)


def _without(design: Design, columns: list[int]) -> str | None:
    """The formula without the terms that have no other columns than these."""
    terms = [
        term
        for term, span in zip(design.formula.terms, design.spans, strict=True)
        if span and set(span) <= set(columns)
    ]
    return design.formula.changed(drop=terms) if terms else None


def _single_levels(design: Design) -> Iterator[Note]:
    for term, width in zip(design.formula.terms, design.widths, strict=True):
        if not width and len(term.variables) == 1:
            message = f"{term.label} is {design.levels[term.text][0]} in every training row, so it has no coefficient."
            yield Note("redundant", message, 0.35, formula=design.formula.changed(drop=[term]))


def _unseen(unseen: Counter[tuple[str, str]]) -> Iterator[Note]:
    for name in dict.fromkeys(name for name, _ in unseen):
        levels = {level: count for (other, level), count in sorted(unseen.items()) if other == name}
        rows = counted(sum(levels.values()), "held-out row")
        message = f"{rows} not scored: training never saw {name} = {listed(levels)}."
        yield Note("unseen", message, 0.6, column=name)


def _excluded(sample: Sample) -> Iterator[Note]:
    if any(sample.excluded):
        train, validation, test = sample.excluded
        message = f"The recipe leaves out {train:,} training, {validation:,} validation and {test:,} test rows."
        yield Note("excluded", message, 0.15)


def _one_class(tallies: dict[str, Tally]) -> Iterator[Note]:
    for name, tally in tallies.items():
        if isinstance(tally, ClassScores) and not (len(tally.positives) and len(tally.negatives)):
            undefined = "AUC and specificity" if len(tally.positives) else "AUC, recall and lift"
            message = f"One class in {name} rows: {undefined} undefined. Stratify the split."
            yield Note("one-class", message, 0.7)
