"""The score file: each input row as it was typed, with its prediction appended. One block is in memory at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, BinaryIO

import msgspec
import numpy as np
from numpy.typing import NDArray

from ..families.tallies import Tally
from ..formula.evaluate import no_rows
from ..jobs import each
from ..models.model import Model, Scores, predict
from ..notes import Note, counted
from ..reading import csv_cell
from ..rows.dataset import Dataset
from ..rows.recipe import Recipe
from ..rows.split import end_to_end
from ..table import Block, Flags, Floats, Piece, Source


@dataclass(frozen=True)
class Scored:
    rows: int
    unscored: int
    tally: Tally | None  # where the file holds the response
    notes: tuple[Note, ...]


def needed(model: Model, source: Source) -> set[str]:
    return {column.name for column in model.columns} & {column.name for column in source.columns}


def has_residuals(model: Model, source: Source) -> bool:
    made_of = (
        model.recipe.ancestry(model.design.formula.response.names) - model.recipe.derived.keys()
    )
    return made_of <= needed(model, source)


def score_columns(model: Model, scores: Scores, residuals: bool) -> dict[str, Floats | list[str]]:
    """What is appended to each row, besides its note."""
    family = model.family
    found: dict[str, Floats | list[str]] = {"predicted": scores.predicted}
    if family.levels:
        found["predicted"] = _class_names(family.levels, scores.predicted)
        chances = zip(family.levels, scores.expected.T, strict=True)
        return found | {f"probability_{level}": column for level, column in chances}
    if family.has_threshold and (classes := model.design.classes):
        said = np.where(np.isnan(scores.predicted), np.nan, scores.predicted >= model.spec.cutoff)
        names = _class_names((classes.negative, classes.positive), said)
        found = {"probability": scores.predicted, "predicted": names}
    found |= {"low": scores.low, "high": scores.high}
    return found | ({"residual": scores.observed - scores.predicted} if residuals else {})


def _class_names(levels: Sequence[str], places: Floats) -> list[str]:
    names = np.array([*levels, ""], dtype=object)
    return list(names[np.nan_to_num(places, nan=-1).astype(np.intp)].tolist())


def free_name(name: str, taken: Sequence[str]) -> str:
    folded = {other.casefold() for other in taken}
    return next(
        new
        for new in (name + "_fitbench" * tries for tries in range(len(taken) + 1))
        if new.casefold() not in folded
    )


def write_scores(model: Model, source: Source, stream: BinaryIO) -> Scored:
    return _write(model, model.replayed, source, [None] * len(source.pieces), stream)


def write_own_scores(model: Model, dataset: Dataset, rows: Flags, stream: BinaryIO) -> Scored:
    """Some of the rows that the model came from, with their corrections; filtered and excluded ones are left out."""
    wanted = [rows[run] for run in end_to_end(piece.size for piece in dataset.source.pieces)]
    return _write(model, dataset.recipe, dataset.source, wanted, stream)


def _write(
    model: Model, recipe: Recipe, source: Source, wanted: Sequence[Flags | None], stream: BinaryIO
) -> Scored:
    residuals, names = (
        has_residuals(model, source),
        [source.headers.get(c.name, c.name) for c in source.columns],
    )
    added = [
        *score_columns(model, predict(model, recipe.apply(no_rows(model.columns))[0]), residuals),
        "note",
    ]
    header = [free_name("row", names), *names, *(free_name(name, names) for name in added)]
    stream.write(",".join(map(csv_cell, header)).encode() + b"\n")
    work = partial(_lines, model, recipe, needed(model, source), residuals)
    rows = unscored = doubtful = 0
    tally: Tally | None = None
    for text, counts, part in each(work, list(zip(source.pieces, wanted, strict=True)), "Scoring"):
        stream.write(text)
        rows, unscored, doubtful = rows + counts[0], unscored + counts[1], doubtful + counts[2]
        tally = part if tally is None else tally + part
    troubles = (
        ("unscored", unscored, "could not be scored", 0.6),
        ("outside", doubtful, "unlike the training rows", 0.4),
    )
    notes = [
        Note(kind, f"{counted(count, 'row')} {words}: see the {header[-1]} column.", effect)
        for kind, count, words, effect in troubles
        if count
    ]
    return Scored(rows, unscored, tally if tally and tally.rows else None, (*notes, *source.notes))


def _lines(
    model: Model, recipe: Recipe, names: set[str], residuals: bool, task: tuple[Piece, Flags | None]
) -> tuple[bytes, tuple[int, int, int], Tally]:
    piece, wanted = task
    block, kept = recipe.apply(piece.load(names))
    records = piece.records()
    if wanted is not None:
        places = np.flatnonzero(wanted & kept)
        block, kept, records = (
            block.take(places),
            kept[places],
            [records[place] for place in places.tolist()],
        )
    scores = predict(model, block, kept)
    unscored = np.isnan(scores.predicted)
    doubtful = sum(not unscored[place] for place in scores.notes)
    notes = [b"\n"] * len(records)
    for place, note in _with_corrections(scores.notes, recipe, block):
        notes[place] = csv_cell(note).encode() + b"\n"
    cells = [_cells(values) for values in score_columns(model, scores, residuals).values()]
    text = b"".join(
        map(b",".join, zip(_cells(block.index + 1), records, *cells, notes, strict=False))
    )
    known = ~unscored & ~np.isnan(scores.observed)
    tally = model.family.tally(scores.observed[known], scores.expected[known])
    return text, (len(records), int(unscored.sum()), doubtful), tally


def _with_corrections(
    notes: dict[int, str], recipe: Recipe, block: Block
) -> Iterator[tuple[int, str]]:
    """The cells are written as typed, so a row whose prediction used a correction says so."""
    notes = dict(notes)
    for step in (applied.step for applied in recipe.only("edit").steps):
        for place in np.flatnonzero(block.index == step.row - 1).tolist():
            notes[place] = "; ".join(
                filter(None, [notes.get(place), f"{step.column} corrected to {step.value or 'NA'}"])
            )
    return iter(notes.items())


def _cells(values: NDArray[Any] | list[str]) -> list[bytes]:
    if isinstance(values, list):
        spelled = {label: csv_cell(label).encode() if label else b"" for label in set(values)}
        return [spelled[label] for label in values]
    return number_cells(values)


def number_cells(values: NDArray[Any], whole: bool = False) -> list[bytes]:
    """Empty where missing. With `whole`, 2 and not 2.0."""
    # A JSON encoder writes the shortest exact digits, many times faster than formatting each number.
    text = msgspec.json.encode(values.tolist())[1:-1].replace(b"null", b"") + b","
    return (text.replace(b".0,", b",") if whole else text).split(b",")[: len(values)]
