"""What text cells of one shape say about their column, as named traits."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..settings import Reading
from ..table import Indices
from .dates import DateShape, like_days
from .numbers import NumberShape
from .shapes import Shape

Traits = Iterator[
    tuple[frozenset[str], slice | Indices]
]  # sets of them, each with the cells that have it


def traits_of(shape: Shape, texts: list[str], reading: Reading) -> Traits:
    every = slice(None)
    if isinstance(shape, NumberShape):
        yield from _number_traits(shape, texts)
        if _may_count_days(shape) and like_days(shape.values(texts, ".")):
            yield frozenset(["like days"]), every
    elif isinstance(shape, DateShape):
        yield from _date_traits(shape.as_read(reading), texts, reading.literal)
    else:
        yield frozenset([shape]), every
        if reading.not_missing:
            yield (
                frozenset(["kept"]),
                np.flatnonzero([text in reading.not_missing for text in texts]),
            )


def _may_count_days(shape: NumberShape) -> bool:
    return shape.digits[1] >= 5 and shape.traits <= {
        "number",
        "bare",
        "not digits",
        "fraction",
        "decimal .",
    }


def _number_traits(shape: NumberShape, texts: list[str]) -> Traits:
    either = next((trait for trait in shape.traits if trait.startswith("either")), "")
    start, stop = shape.digits
    if not either and ("not digits" in shape.traits or stop - start == 1):
        yield shape.traits, slice(None)
        return
    zero = np.array([text[start] == "0" for text in texts])
    # No number starts 0,123 if the comma marks thousands.
    settled = (
        shape.traits - {either} | {"fraction", f"decimal {either[-1]}"}
        if either
        else shape.traits | {"zeros"}
    )
    yield settled, np.flatnonzero(zero)
    yield shape.traits, np.flatnonzero(~zero)


def _date_traits(shape: DateShape, texts: list[str], literal: bool) -> Traits:
    if shape.rare and literal:
        yield frozenset(["odd"]), np.arange(len(texts))
        return
    by_day = shape.values(texts, day_first=True)
    by_month = shape.values(texts, day_first=False) if shape.two_ways else by_day
    day, month = ~np.isnan(by_day), ~np.isnan(by_month)
    valid = day | month
    if not (literal or shape.dotted) and (turned := shape.with_year_first()):
        year = ~np.isnan(turned.values(texts, day_first=False))
        yield frozenset(["year first too"]), np.flatnonzero(year)
        yield frozenset(["only year first"]), np.flatnonzero(year & ~valid)
        yield from _fields_seen("first", texts, *shape.fields["first"])
        yield from _fields_seen("last", texts, *shape.fields["year"])
        valid |= year
    if "short year" in shape.traits and "full date" not in shape.traits:
        yield frozenset([f"first field {shape.month}"]), np.flatnonzero(valid)
        yield from _fields_seen("last", texts, *shape.fields["year"])
    yield shape.traits, np.flatnonzero(valid)
    yield frozenset(["odd"]), np.flatnonzero(~valid)
    yield frozenset(["day first"]), np.flatnonzero(day & ~month)
    yield frozenset(["month first"]), np.flatnonzero(month & ~day)
    yield frozenset(["both ways"]), np.flatnonzero(day & month & (by_day != by_month))


def _fields_seen(end: str, texts: list[str], start: int, stop: int) -> Traits:
    """A trait for each value that this part of the dates has."""
    examples = {text[start:stop]: place for place, text in enumerate(texts)}
    return (
        (frozenset([f"{end} field {value}"]), np.array([place]))
        for value, place in examples.items()
    )
