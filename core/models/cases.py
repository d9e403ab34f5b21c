"""One new case, typed in by hand, and how its prediction moves along each input."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..design.frame import NEW_LEVEL
from ..errors import FitbenchError, unknown_column
from ..formula.bases import median
from ..formula.tree import Name, RandomIntercept, is_call, quote_name
from ..formula.values import as_labels, parse_date
from ..reading import as_trained, parse_cell
from ..rows.browse import ShownRows
from ..rows.split import TRAIN
from ..table import (
    Block,
    Column,
    Labels,
    Values,
    date_label,
    in_level_order,
    is_missing,
    number_label,
)
from .model import Model, Scores, predict

CaseValue = float | str | None
STEPS = 60  # along the range of a number
HOLE = "NA"  # as it is typed, and as the data shows it


@dataclass(frozen=True, kw_only=True)
class CaseInput:
    """A column that a case must give, with what the training rows say about it."""

    column: Column
    typical: str  # the training median, or the commonest level
    levels: tuple[str, ...]  # the choices, where there are few
    span: tuple[float, float] | None  # of a number: its least and greatest value


def fields(model: Model, table: ShownRows) -> tuple[CaseInput, ...]:
    """One for each column that a case must give."""
    train = table.kept & ((table.partition == TRAIN) | model.all_rows)
    return tuple(_field(model, column, table.column(column.name)[train]) for column in model.inputs)


def _field(model: Model, column: Column, values: Values) -> CaseInput:
    """`values` are those of the training rows."""
    design = model.design
    node = Name((0, 0), column.name)
    parts = [part for variable in design.formula.variables for part in variable.walk()]
    is_factor = any(
        is_call(part, "factor", "as.factor") and part.children[0].text == node.text
        for part in parts
    )
    if isinstance(values, Labels) or column.levels or is_factor or column.name in model.ids:
        counts = as_labels(values, node).counts()
        levels = design.levels.get(node.text) or tuple(in_level_order(counts))
        levels = tuple(level for level in levels if level != NEW_LEVEL)
        holes = int(is_missing(values).sum())
        is_filled = any(is_call(part, "fill") and column.name in part.names for part in parts)
        if holes and is_filled and column.storage == "label" and HOLE not in levels:
            levels = (*levels, HOLE)  # such as a house with no pool, which may be the usual one
            counts[HOLE] = holes
        typical = max(levels, key=lambda level: counts.get(level, 0), default="")
        if column.storage == "date" and levels:
            typical = date_label(float(typical))
            levels = tuple(date_label(float(level)) for level in levels)
        return CaseInput(column=column, typical=typical, levels=levels, span=None)
    known = values[~np.isnan(values)]
    typical = ""
    if len(known) and column.storage == "date":  # halfway between two days would be a noon
        typical = date_label(float(np.quantile(known, 0.5, method="lower")))
    elif len(known) and any(isinstance(p, RandomIntercept) and node.name in p.names for p in parts):
        typical = number_label(float(np.quantile(known, 0.5, method="lower")))  # one of its groups
    elif len(known):
        typical = number_label(_shortened(median(known), float(np.ptp(known))))
    return CaseInput(column=column, typical=typical, levels=(), span=model.ranges.get(column.name))


def _shortened(value: float, spread: float) -> float:
    """To seven digits, if that hardly moves it: fifteen would crowd the training range out."""
    short = float(f"{value:.7g}")
    return short if value % 1 and abs(short - value) < 1e-3 * spread else value


def read_case(model: Model, typed: Mapping[str, str]) -> dict[str, CaseValue]:
    trained = as_trained(model.inputs, model.ranges, model.reading)
    inputs = {column.name: column for column in trained}
    for name in typed.keys() - inputs.keys():
        raise unknown_column(name, inputs)
    if absent := [name for name in inputs if name not in typed]:
        raise FitbenchError(f"The model also needs {', '.join(absent)}.", f"Add {absent[0]}=VALUE.")
    levels = {name: model.design.levels.get(quote_name(name), ()) for name in inputs}
    return {name: parse_cell(typed[name], column, levels[name]) for name, column in inputs.items()}


def predict_cases(model: Model, cases: Sequence[Mapping[str, CaseValue]]) -> Scores:
    values = {
        column.name: _column(column, [case[column.name] for case in cases])
        for column in model.inputs
    }
    return predict(model, *model.replayed.apply(Block(np.arange(len(cases)), values)))


def along(
    model: Model, case: Mapping[str, CaseValue], field: CaseInput
) -> tuple[list[CaseValue], Scores]:
    """The values and predictions of the case, as one input moves.

    It moves over its levels, or over its range and out to the case's own value.
    """
    name = field.column.name
    stops: list[CaseValue] = [_level_value(level, field.column) for level in field.levels]
    if field.span:
        own = case[name]
        ends = [*field.span, *([own] if isinstance(own, float) else [])]
        halves = np.linspace(min(ends) / 2, max(ends) / 2, STEPS)  # halves cannot overflow
        stops = list((2 * halves).tolist())
    return stops, predict_cases(model, [{**case, name: stop} for stop in stops])


def _level_value(level: str, column: Column) -> CaseValue:
    """A level is spelled one way, so it needs none of `parse_cell`'s care, which is slow."""
    if column.storage == "label":
        return None if level == HOLE and HOLE not in column.levels else level
    return parse_date(level) if column.storage == "date" else float(level)


def _column(column: Column, cells: Sequence[CaseValue]) -> Values:
    if column.storage != "label":
        return np.array([np.nan if cell is None else cell for cell in cells], dtype=float)
    texts = np.array([None if cell is None else str(cell) for cell in cells], dtype=object)
    codes, levels = pd.factorize(texts)
    return Labels(codes.astype(np.int32), levels.tolist())
