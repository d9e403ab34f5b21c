"""Guesses from the first rows, which spare pandas a second try. Types are still judged on all the rows."""

from __future__ import annotations

from ..settings import Reading
from .header import Top
from .numbers import NumberShape


def _marks_shown(top: Top) -> set[str]:
    numbers = {
        shape
        for place in top.valued
        for shape in top.shapes[place]
        if isinstance(shape, NumberShape)
    }
    return {shape.marks for shape in numbers if len(shape.marks) == 1}


def likely_decimal(top: Top, separator: str, reading: Reading) -> str:
    shown = _marks_shown(top)
    mark = reading.decimal or ("," if shown == {","} or (not shown and separator == ";") else ".")
    return mark if mark != separator else ".,".replace(mark, "")


def likely_text(top: Top, decimal: str, separator: str, reading: Reading) -> frozenset[int]:
    """Columns whose first cells are more than plain numbers, or might have either decimal mark."""
    shown = _marks_shown(top)
    plain = {"number", "bare", "not digits", "fraction", f"decimal {decimal}"}
    if reading.decimal == decimal or shown == {decimal} or (not shown and separator != ";"):
        plain.add(f"either {decimal}")

    def is_plain(place: int) -> bool:
        shapes = set(top.shapes[place]) - {"mark"}
        return all(isinstance(shape, NumberShape) and shape.traits <= plain for shape in shapes)

    return frozenset(place for place in range(top.width) if not is_plain(place))
