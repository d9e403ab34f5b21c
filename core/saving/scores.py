"""The score file: each input row as it was typed, with its prediction appended.

Only a few blocks are in memory at a time.
"""

from __future__ import annotations

from collections.abc import Sequence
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
from ..models.new_levels import NewLevels, new_level_notes, new_levels
from ..notes import Note, counted
from ..reading import csv_cell
from ..rows.dataset import Dataset
from ..rows.recipe import Recipe
from ..rows.split import end_to_end
from ..table import Block, Flags, Floats, Piece, Source


@dataclass(frozen=True, kw_only=True)
class Scored:
    rows: int
    unscored: int
    tally: Tally | None  # where the file holds the response
    notes: tuple[Note, ...]


@dataclass(frozen=True, kw_only=True)
class _ScoredPiece:
    lines: bytes
    rows: int
    unscored: int
    doubtful: int  # rows that have a prediction and a note
    new_levels: NewLevels
    tally: Tally


def needed(model: Model, source: Source) -> set[str]:
    """The names of the model's columns that the file has."""
    return {column.name for column in model.columns} & {column.name for column in source.columns}


def has_residuals(model: Model, source: Source) -> bool:
    """Whether the file has all the columns that the response is made of."""
    ancestry = model.recipe.ancestry(model.design.formula.response.names)
    return ancestry - model.recipe.derived.keys() <= needed(model, source)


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


def mean_columns(scores: Scores) -> dict[str, Floats | list[str]]:
    """The confidence interval of the mean, which a score file leaves out."""
    return {"mean_low": scores.mean_low, "mean_high": scores.mean_high}


def _class_names(levels: Sequence[str], places: Floats) -> list[str]:
    names = np.array([*levels, ""], dtype=object)
    return list(names[np.nan_to_num(places, nan=-1).astype(np.intp)].tolist())


def free_name(name: str, taken: Sequence[str]) -> str:
    """The name, with a suffix if a column has it already in any case."""
    folded = {other.casefold() for other in taken}
    while name.casefold() in folded:
        name += "_fitbench"
    return name


def write_scores(model: Model, source: Source, stream: BinaryIO) -> Scored:
    return _write(model, model.replayed, source, [None] * len(source.pieces), stream)


def write_own_scores(model: Model, dataset: Dataset, rows: Flags, stream: BinaryIO) -> Scored:
    """Score some of the rows that the model came from, with their corrections.

    `rows` has a flag for each row of the source. Filtered and excluded rows are left out.
    """
    wanted = [rows[run] for run in end_to_end(piece.size for piece in dataset.source.pieces)]
    return _write(model, dataset.recipe, dataset.source, wanted, stream)


def _write(
    model: Model, recipe: Recipe, source: Source, wanted: Sequence[Flags | None], stream: BinaryIO
) -> Scored:
    """`wanted` has an entry for each piece of the source: its rows to write, or None for all."""
    residuals = has_residuals(model, source)
    header = _header(model, recipe, source, residuals)
    stream.write(",".join(map(csv_cell, header)).encode() + b"\n")
    work = partial(_score_piece, model, recipe, needed(model, source), residuals)
    rows = 0
    unscored = 0
    doubtful = 0
    new = NewLevels()
    tally: Tally | None = None
    for piece in each(work, list(zip(source.pieces, wanted, strict=True)), "Scoring"):
        stream.write(piece.lines)
        rows += piece.rows
        unscored += piece.unscored
        doubtful += piece.doubtful
        new.update(piece.new_levels)
        tally = piece.tally if tally is None else tally + piece.tally
    notes = list(new_level_notes(model.design, new))
    see = f"see the {header[-1]} column"
    if unscored:
        message = f"{counted(unscored, 'row')} could not be scored: {see}."
        notes.append(Note("unscored", message, 0.6))
    if doubtful:
        message = f"{counted(doubtful, 'row')} unlike the training rows: {see}."
        notes.append(Note("outside", message, 0.4))
    return Scored(
        rows=rows,
        unscored=unscored,
        tally=tally if tally and tally.rows else None,
        notes=(*notes, *source.notes),
    )


def _header(model: Model, recipe: Recipe, source: Source, residuals: bool) -> list[str]:
    names = [source.headers.get(column.name, column.name) for column in source.columns]
    empty_block, _ = recipe.apply(no_rows(model.columns))
    added = [*score_columns(model, predict(model, empty_block), residuals), "note"]
    return [free_name("row", names), *names, *(free_name(name, names) for name in added)]


def _score_piece(
    model: Model, recipe: Recipe, names: set[str], residuals: bool, task: tuple[Piece, Flags | None]
) -> _ScoredPiece:
    piece, wanted = task
    block, kept = recipe.apply(piece.load(names))
    records = piece.records()
    if wanted is not None:
        places = np.flatnonzero(wanted & kept)
        block = block.take(places)
        kept = kept[places]
        records = [records[place] for place in places.tolist()]
    scores = predict(model, block, kept)
    unscored = np.isnan(scores.predicted)
    doubtful = sum(not unscored[place] for place in scores.notes)
    notes = [b"\n"] * len(records)
    for place, note in _with_corrections(scores.notes, recipe, block).items():
        notes[place] = csv_cell(note).encode() + b"\n"
    cells = [_cells(values) for values in score_columns(model, scores, residuals).values()]
    rows = zip(_cells(block.index + 1), records, *cells, notes, strict=False)
    lines = b"".join(map(b",".join, rows))
    known = ~unscored & ~np.isnan(scores.observed)
    tally = model.family.tally(scores.observed[known], scores.expected[known])
    return _ScoredPiece(
        lines=lines,
        rows=len(records),
        unscored=int(unscored.sum()),
        doubtful=doubtful,
        new_levels=new_levels(model.design, block),
        tally=tally,
    )


def _with_corrections(notes: dict[int, str], recipe: Recipe, block: Block) -> dict[int, str]:
    """The cells are written as typed, so a row whose prediction used a correction says so."""
    notes = dict(notes)
    for step in (applied.step for applied in recipe.only("edit").steps):
        for place in np.flatnonzero(block.index == step.row - 1).tolist():
            correction = f"{step.column} corrected to {step.value or 'NA'}"
            notes[place] = f"{notes[place]}; {correction}" if notes.get(place) else correction
    return notes


def _cells(values: NDArray[Any] | list[str]) -> list[bytes]:
    if isinstance(values, list):
        spelled = {label: csv_cell(label).encode() if label else b"" for label in set(values)}
        return [spelled[label] for label in values]
    return number_cells(values)


def number_cells(values: NDArray[Any], whole: bool = False) -> list[bytes]:
    """Empty where missing. With `whole`, 2 and not 2.0."""
    # A JSON encoder writes the shortest exact digits, many times faster than `format` does.
    text = msgspec.json.encode(values.tolist())[1:-1].replace(b"null", b"") + b","
    return (text.replace(b".0,", b",") if whole else text).split(b",")[: len(values)]
