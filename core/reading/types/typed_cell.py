"""Reads new values as a column's own were read: for a model's inputs, and for corrections."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from ...errors import FitbenchError
from ...settings import Reading
from ...table import Column
from ..raw import as_labels
from .clocks import HOURS_FIRST, MINUTES_FIRST, ClockShape
from .converter import Converter
from .dates import DateShape
from .numbers import FRACTION, PERCENT, NumberShape
from .shapes import CellShape, shapes_of
from .traits import EITHER, OTHER_MARK


def as_trained(
    columns: Iterable[Column], ranges: Mapping[str, tuple[float, float]], reading: Reading
) -> tuple[Column, ...]:
    """A model's columns, with what its training ranges and options say about their spelling."""

    def trained(column: Column) -> Column:
        low, high = ranges.get(column.name, (-math.inf, math.inf))
        if column.type == "number" and not column.unit and max(-low, high) <= 1:
            column = replace(column, unit=FRACTION)
        if reading.decimal and column.storage == "number":
            column = replace(column, decimal=reading.decimal, thousands=OTHER_MARK[reading.decimal])
        return column

    return tuple(map(trained, columns))


def parse_cell(text: str, column: Column, levels: Collection[str] = ()) -> float | str | None:
    """What a user typed for a cell: as the app writes it, or as the column's file does."""
    text = text.strip()
    if text in ("", "NA") and text not in column.levels:
        return None
    if column.storage == "label":
        alike = [level for level in levels or column.levels if level.casefold() == text.casefold()]
        return alike[0] if len(alike) == 1 else text
    (shape,) = shapes_of([text.replace("\0", "?")])
    number = math.nan
    if _suits(shape, column):
        converter = Converter(
            storage=column.storage,
            decimals=[_decimal(text, shape, column)],
            unit=column.unit,
            day_first=bool(column.day_first),
        )
        (number,) = converter.numbers(as_labels([text]), 0, Reading()).tolist()
    if math.isnan(number):
        example = "2024-12-31" if column.storage == "date" else "1234.5"
        message = f"{text!r} is not a {column.storage}, as {column.name} needs."
        raise FitbenchError(message, f"Write a {column.storage} as {example}.")
    return number


def _suits(shape: CellShape, column: Column) -> bool:
    if isinstance(shape, DateShape):
        is_clear = "first" not in shape.fields or column.day_first is not None
        return column.storage == "date" and is_clear and not shape.with_year_first()
    if isinstance(shape, ClockShape):
        return column.unit in (HOURS_FIRST, MINUTES_FIRST)
    units = ("", PERCENT if column.unit == FRACTION else column.unit)
    return isinstance(shape, NumberShape) and shape.unit in units


def _decimal(text: str, shape: CellShape, column: Column) -> str:
    """The point, as the app has it, unless the cell is spelled as only the file would spell it."""
    if not isinstance(shape, NumberShape) or (column.decimal != "," and column.thousands != "."):
        return "."
    is_either = not shape.traits.isdisjoint(EITHER.values()) and not text.lstrip("-+").startswith(
        "0."
    )
    is_files_way = "," in text or column.thousands == "."
    return "," if shape.marks == "," or (is_either and is_files_way) else "."
