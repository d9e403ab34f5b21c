"""The ways that people write numbers. A shape is a cell with each digit turned into 9, such as `$9,999.99`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..table import Floats

EXACT_DIGITS = 15
_MONEY = r"(?:US|[ACR]|NZ|HK)?\$|[€£¥₹₩₽₺₪]|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|CNY|SEK|NOK|DKK|PLN|kr\.?|zł|Kč|Rs\.?"
_UNITS = (
    r"(?i:[kmµ]g|lbs?|oz|[kcm]m|mi|ft|ml|cc|hp|bhp|kwh?|mph|mpg|kmpl|km/h|m/s|sq ?ft|m²|ms|sec|mins?|hrs?|[kmg]b|°[cf]?"
    r"|kcal|(?:year|month|week|day|hour|minute|mile)s?|(?<= )[gmlsh])"
)
_NUMBER = re.compile(
    rf"(?P<before>[-+(]? ?(?:(?P<money>{_MONEY}) ?[-+(]?)?)"
    r"(?P<digits>(?P<body>9(?:[9.,' ]*9)?\.?|[.,]9+)(?:[eE][-+]?9+)?)"
    rf"(?P<after>\)? ?(?P<unit>%|{_MONEY}|{_UNITS})?[-)]?)"
)
_WITH_POINT = re.compile(
    r"(?:9*|9{1,3}(?P<mark>[,' ])999(?:(?P=mark)999)*|9{1,2}(?:,99)+,999)(?:\.9*)?"
)
_ACCOUNTING_ZERO = re.compile(rf"({_MONEY}) *-|- *({_MONEY})")
_SWAPPED = str.maketrans(".,", ",.")


@dataclass(frozen=True, eq=False)
class NumberShape:
    digits: tuple[int, int]  # where they start and stop
    negative: bool
    unit: str
    marks: str  # the decimal marks under which it is a number
    traits: frozenset[str]

    def values(self, cells: Sequence[str], mark: str) -> Floats:
        if mark not in self.marks:
            return np.full(len(cells), np.nan)
        start, stop = self.digits
        if start == stop:
            return np.zeros(len(cells))
        text = "\0".join([cell[start:stop] for cell in cells])
        for grouping in ",.' ".replace(mark, ""):
            text = text.replace(grouping, "")
        numbers = np.array(text.replace(mark, ".").split("\0"), dtype=np.float64)
        return -numbers if self.negative else numbers


def extremes(numbers: Floats) -> tuple[float, float]:
    """The least and the greatest, NaN aside."""
    return float(np.fmin.reduce(numbers, initial=np.inf)), float(
        np.fmax.reduce(numbers, initial=-np.inf)
    )


def any_long(numbers: Floats) -> bool:
    """Whether some have more whole digits than a float is sure to keep."""
    low, high = extremes(numbers)
    return max(-low, high) >= 10.0**EXACT_DIGITS


def number_shape(shape: str) -> NumberShape | None:
    if zero := _ACCOUNTING_ZERO.fullmatch(shape):
        unit = zero[1] or zero[2]
        return NumberShape(
            (0, 0), False, unit, ".,", frozenset(["number", "not digits", f"money {unit}"])
        )
    match = _NUMBER.fullmatch(shape)
    if match is None or (match["money"] and match["unit"]):
        return None
    body, signs = match["body"], re.sub(r"[^-+()]", "", match["before"] + match["after"])
    marks = "." * bool(_WITH_POINT.fullmatch(body)) + "," * bool(
        _WITH_POINT.fullmatch(body.translate(_SWAPPED))
    )
    if not marks or signs not in ("", "+", "-", "()"):
        return None
    unit = match["money"] or match["unit"] or ""
    money = bool(re.fullmatch(_MONEY, unit))
    unit = unit if money else re.sub(r"(?<=\w\w)s$", "", unit.lower())
    written = set(body) & set(".,")
    traits = {
        "number": True,
        "bare": not unit,
        f"{'money' if money else 'unit'} {unit}": bool(unit),
        f"decimal {marks}": len(marks) == 1,
        f"either {''.join(written)}": len(marks) == 2 and bool(written),
        "grouped": bool(set(body) - {"9", marks[0]})
        if len(marks) == 1
        else bool(set(body) & set("' ")),
        "accounting": signs == "()" or "-" in match["after"],
        "not digits": set(shape) != {"9"},
        "fraction": len(marks) == 1 and marks in body,
        "long": set(shape) == {"9"} and len(shape) > EXACT_DIGITS,
    }
    found = frozenset(trait for trait, holds in traits.items() if holds)
    return NumberShape(match.span("digits"), signs in ("-", "()"), unit, marks, found)
