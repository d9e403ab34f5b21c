"""One new case, typed in by hand, and how its prediction moves along each input."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..design.frame import NEW_LEVEL
from ..errors import FitbenchError, unknown_column
from ..formula.bases import median
from ..formula.tree import Name, quote_name
from ..formula.values import as_labels, parse_date
from ..reading import as_trained, parse_cell
from ..rows.browse import ShownRows
from ..rows.split import TRAIN
from ..table import Block, Column, Labels, Values, date_label, in_level_order, number_label
from .model import Model, Scores, predict

Cell = float | str | None
STEPS = 60


@dataclass(frozen=True)
class Field:
    column: Column
    typical: str  # the training median, or the commonest level
    levels: tuple[str, ...]  # the choices, where there are few
    span: tuple[float, float] | None


def fields(model: Model, table: ShownRows) -> tuple[Field, ...]:
    train = table.kept & ((table.partition == TRAIN) | model.all_rows)
    found = []
    for column in model.inputs:
        values, node = table.column(column.name)[train], Name((0, 0), column.name)
        as_factor = any(f"factor({node.text}" in key for key in model.design.levels)
        as_factor |= any(column.name in grouping.ids for grouping in model.design.groupings)
        if isinstance(values, Labels) or column.levels or as_factor:
            counts = as_labels(values, node).counts()
            levels = model.design.levels.get(node.text) or tuple(in_level_order(counts))
            levels = tuple(level for level in levels if level != NEW_LEVEL)
            typical = max(levels, key=lambda level: counts.get(level, 0), default="")
            if column.storage == "date" and levels:
                typical = date_label(float(typical))
                levels = tuple(date_label(float(level)) for level in levels)
            found.append(Field(column, typical, levels, None))
        else:
            known = values[~np.isnan(values)]
            write = date_label if column.storage == "date" else number_label
            typical = write(median(known)) if len(known) else ""
            found.append(Field(column, typical, (), model.ranges.get(column.name)))
    return tuple(found)


def read_case(model: Model, typed: Mapping[str, str]) -> dict[str, Cell]:
    trained = as_trained(model.inputs, model.ranges, model.reading)
    inputs = {column.name: column for column in trained}
    for name in typed.keys() - inputs.keys():
        raise unknown_column(name, inputs)
    if absent := [name for name in inputs if name not in typed]:
        raise FitbenchError(f"The model also needs {', '.join(absent)}.", f"Add {absent[0]}=VALUE.")
    levels = {name: model.design.levels.get(quote_name(name), ()) for name in inputs}
    return {name: parse_cell(typed[name], column, levels[name]) for name, column in inputs.items()}


def predict_cases(model: Model, cases: Sequence[Mapping[str, Cell]]) -> Scores:
    values = {
        column.name: _column(column, [case[column.name] for case in cases])
        for column in model.inputs
    }
    return predict(model, *model.replayed.apply(Block(np.arange(len(cases)), values)))


def along(model: Model, case: Mapping[str, Cell], field: Field) -> tuple[list[Cell], Scores]:
    """The case with one input moved over its levels, or over its range and out to the case's own value."""
    name = field.column.name
    stops: list[Cell] = [_level_value(level, field.column) for level in field.levels]
    if field.span:
        own = case[name]
        ends = [*field.span, *([own] if isinstance(own, float) else [])]
        stops = list(
            (2 * np.linspace(min(ends) / 2, max(ends) / 2, STEPS)).tolist()
        )  # halves cannot overflow
    return stops, predict_cases(model, [{**case, name: stop} for stop in stops])


def _level_value(level: str, column: Column) -> Cell:
    """A level is spelled one way, so it needs none of `parse_cell`'s care, which is slow."""
    if column.storage == "label":
        return level
    return parse_date(level) if column.storage == "date" else float(level)


def _column(column: Column, cells: Sequence[Cell]) -> Values:
    if column.storage != "label":
        return np.array([np.nan if cell is None else cell for cell in cells], dtype=float)
    texts = np.array([None if cell is None else str(cell) for cell in cells], dtype=object)
    codes, levels = pd.factorize(texts)
    return Labels(codes.astype(np.int32), levels.tolist())
