"""How each kind of number is written, everywhere."""

from __future__ import annotations

import math
import re

from ..notes import figure
from ..table import Column, Labels, Values, date_label, day_label, number_label

_STARS = ((0.001, "***"), (0.01, "**"), (0.05, "*"), (0.1, "."))
_UNGROUPED = re.compile(r"(?i)(?<![a-z])(year|yr|zip|postcode)(?![a-z])")


def compact(value: float) -> str:
    """Three digits, where room is short."""
    for unit, suffix in ((1e9, "G"), (1e6, "M")):
        if unit <= value < 1e12:
            return figure(value / unit, 3) + suffix
    return figure(value, 3)


def decimals(value: float, places: int = 3) -> str:
    """For R², AUC and their like."""
    return f"{value:z,.{places}f}" if abs(value) < 1e6 else figure(value)


def ratio(value: float, digits: int = 4) -> str:
    """Near 1 it keeps two digits of its distance from 1, since that is what it says."""
    distance = abs(value - 1)
    if not 1e-10 < distance < 0.01:
        return figure(value, digits)
    return f"{value:.{max(1 - math.floor(math.log10(distance)), digits)}f}"


def rate(value: float) -> str:
    return "NA" if math.isnan(value) else f"{value:.1%}"


def signed(value: float, digits: int = 3) -> str:
    return ("+" if value > 0 else "") + figure(value, digits)


def p_value(value: float, exact: bool = False) -> str:
    if math.isnan(value):
        return "NA"
    if value >= 0.001:
        return f"{value:.3f}".removeprefix("0")
    if not exact:
        return "<.001"
    return "<2e-16" if value < 2e-16 else f"{value:.1e}"


def p_phrase(value: float) -> str:
    text = p_value(value)
    return f"p{text}" if text.startswith("<") else f"p={text}"


def stars(value: float) -> str:
    return next((mark for edge, mark in _STARS if value < edge), "")


def datum(value: float, column: Column, digits: int = 8) -> str:
    """A value of a column. Ids, years and postcodes get no comma."""
    if math.isnan(value):
        return "NA"
    if column.storage == "date":
        return date_label(value) if digits >= 8 else day_label(value)
    text = f"{value:,.0f}" if 1e10 <= abs(value) < 1e15 and digits >= 8 else figure(value, digits)
    return text.replace(",", "") if column.type == "id" or _UNGROUPED.search(column.name) else text


def cell_text(values: Values, place: int, column: Column) -> str:
    if isinstance(values, Labels):
        return "NA" if values.codes[place] < 0 else values.levels[values.codes[place]]
    return datum(float(values[place]), column)


def typed_text(values: Values, place: int, column: Column) -> str:
    """A cell as a user would type it, with every digit."""
    if isinstance(values, Labels) or column.storage == "date" or math.isnan(values[place]):
        return cell_text(values, place, column)
    return number_label(float(values[place]))
