"""`fitbench score` and `fitbench predict`."""

from __future__ import annotations

import csv
import io
import json
import math
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from ...core.errors import FitbenchError
from ...core.families import Family
from ...core.models.cases import predict_cases, read_case
from ...core.notes import Note, counted
from ...core.results.document import Element, Facts, Notes, Sentences
from ...core.results.measures import class_phrase, confusion_of, measure_table
from ...core.results.prediction import mean_phrase, prediction_phrases
from ...core.results.records import tally_json
from ...core.saving.files import check_target, writing
from ...core.saving.model_file import load_model
from ...core.saving.scores import mean_columns, score_columns, write_scores
from ...core.saving.scoring_input import open_for_scoring
from ...core.settings import Reading
from ..options import Options, pair
from .console import show, show_document, show_json


def score(options: Options) -> None:
    model = load_model(Path(options["model"]))
    target = options["output"]
    to_screen = target in (None, "-")
    inputs = [options["model"], *options["files"]]
    if not to_screen:
        check_target(Path(target), inputs)
    source = open_for_scoring(model, options["files"], options.reading(Reading()))
    captured = io.BytesIO() if to_screen and (options["as_json"] or sys.stdout.isatty()) else None
    screen = nullcontext(captured or sys.stdout.buffer)
    with screen if to_screen else writing(Path(target), inputs) as stream:
        found = write_scores(model, source, stream)
        stream.flush()
    notes = list(found.notes)
    if model.all_rows:
        notes.append(Note("all-rows", "This model was refitted on all of its rows."))
    if options["as_json"]:
        result: dict[str, Any] = {
            "rows": found.rows,
            "scored": found.rows - found.unscored,
            "unscored": found.unscored,
        }
        result["metrics"] = found.tally and tally_json(found.tally, model.spec.cutoff)
        if captured:
            result["scores"] = _records(
                captured.getvalue().decode(), len(source.columns), model.family
            )
        show_json(result, notes)
        return
    if captured:  # a terminal must not be sent the file's own control characters
        show(captured.getvalue().decode().removesuffix("\n").split("\n"))
    scored = f"Scored {found.rows - found.unscored:,} of {counted(found.rows, 'row')}."
    blocks: list[Element] = [Sentences([scored])]
    if class_phrase(model):
        blocks.append(Facts([("Class:", class_phrase(model))]))
    if found.tally:
        metrics = {counted(found.tally.rows, "row"): found.tally.metrics(model.spec.cutoff)}
        blocks.append(measure_table(metrics, "Error where the response is known"))
    if found.tally and model.family.classifies:
        blocks.append(confusion_of(model, found.tally))
    show_document([*blocks, Notes(notes)], sys.stderr if to_screen else sys.stdout)


def _records(scores: str, inputs: int, family: Family) -> list[dict[str, Any]]:
    """The score file's rows. The input's cells stay as typed, and our figures become numbers."""
    csv.field_size_limit(sys.maxsize)
    header, *rows = csv.reader(io.StringIO(scores, newline=""))
    numbers = {0, *range(inputs + 1, len(header) - 1)}
    if family.classifies:  # the class's name comes first, or after the one probability
        numbers.remove(inputs + 2 if family.has_threshold else inputs + 1)
    cells = (
        [json.loads(cell or "null") if at in numbers else cell for at, cell in enumerate(row)]
        for row in rows
    )
    return [dict(zip(header, row, strict=True)) for row in cells]


def predict(options: Options) -> None:
    model = load_model(Path(options["model"]))
    typed: dict[str, str] = {}
    for name, value in (pair(words, "The input", "COLUMN=VALUE") for words in options["case"]):
        if typed.setdefault(name, value) != value:
            raise FitbenchError(
                f"{name} is given twice.", "Give one value; for several cases, score a file."
            )
    found = predict_cases(model, [read_case(model, typed)])
    if math.isnan(found.predicted[0]):
        raise FitbenchError(
            f"This case cannot be scored: {found.notes[0]}.", "Give values like the training rows'."
        )
    notes = [Note("outside", f"Take care: {note}.") for note in found.notes.values()]
    if options["as_json"]:
        columns = score_columns(model, found, residuals=False) | mean_columns(found)
        show_json({name: values[0] for name, values in columns.items()}, notes)
    else:
        phrases = [*prediction_phrases(model, found), mean_phrase(model, found)]
        show_document([Sentences(list(filter(None, phrases))), Notes(notes)])
