"""Opens new files for a saved model, so that each value is read as it was in training."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import FitbenchError, nearest
from ..models.model import Model
from ..notes import listed
from ..reading import as_trained, open_source
from ..settings import Reading
from ..table import Column, Source


def reading_for(model: Model, given: Reading) -> Reading:
    """What the model's file said about values holds for new files too; its layout need not."""
    trained = model.reading
    return replace(
        given,
        missing=trained.missing + given.missing,
        not_missing=trained.not_missing + given.not_missing,
        keep_case=trained.keep_case or given.keep_case,
        literal=trained.literal or given.literal,
        year_first=trained.year_first or given.year_first,
    )


def columns_for(model: Model) -> tuple[Column, ...]:
    return as_trained(model.columns, model.ranges, model.reading)


def open_for_scoring(model: Model, files: Sequence[str | Path], reading: Reading) -> Source:
    source = open_source(files, reading_for(model, reading), like=columns_for(model), hold=False)
    return checked(model, source)


def checked(model: Model, source: Source) -> Source:
    """The source, if it has every column that the model needs and none of those is in doubt."""
    present = {column.name: column for column in source.columns}
    if lacking := [column.name for column in model.inputs if column.name not in present]:
        spare = present.keys() - {column.name for column in model.columns}
        guess = nearest(lacking[0], spare) if len(lacking) == 1 else None
        hint = f"The file has {listed(present, 8)}."
        if guess:
            hint = f"Is {guess} meant to be {lacking[0]}?"
        raise FitbenchError(f"The model needs {listed(lacking)}, which the file lacks.", hint)
    for column in model.columns:
        if column.name in present and present[column.name].problem:
            raise FitbenchError(present[column.name].problem)
    return source
