"""Opens new files for a saved model, so that each value is read as it was in training."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import FitbenchError, nearest
from ..models.model import Model
from ..notes import listed
from ..reading import open_source
from ..settings import Reading
from ..table import Source


def reading_for(model: Model, given: Reading) -> Reading:
    """What the model's file said about values holds for new files too; its layout need not."""
    missing, kept = (
        model.reading.missing + given.missing,
        model.reading.not_missing + given.not_missing,
    )
    habits = {
        name: getattr(model.reading, name) or getattr(given, name)
        for name in ("keep_case", "literal", "year_first")
    }
    return replace(given, missing=missing, not_missing=kept, **habits)


def open_for_scoring(model: Model, files: Sequence[str | Path], reading: Reading) -> Source:
    return checked(
        model, open_source(files, reading_for(model, reading), like=model.columns, hold=False)
    )


def checked(model: Model, source: Source) -> Source:
    present = {column.name: column for column in source.columns}
    if lacking := [column.name for column in model.inputs if column.name not in present]:
        spare = present.keys() - {column.name for column in model.columns}
        guess = nearest(lacking[0], spare) if len(lacking) == 1 else None
        hint = (
            f"Is {guess} meant to be {lacking[0]}?"
            if guess
            else f"The file has {listed(present, 8)}."
        )
        raise FitbenchError(f"The model needs {listed(lacking)}, which the file lacks.", hint)
    for column in model.columns:
        if column.name in present and present[column.name].problem:
            raise FitbenchError(present[column.name].problem)
    return source
