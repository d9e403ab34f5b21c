"""The ways that people write numbers."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...table import Floats
from .traits import DECIMAL, EITHER, Trait

EXACT_DIGITS = 15
PERCENT = "%"
FRACTION = "fraction"  # the unit of a column that holds 12% as 0.12
_MONEY = (
    r"(?:US|[ACR]|NZ|HK)?\$|[€£¥₹₩₽₺₪]|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|CNY|SEK|NOK|DKK|PLN"
    r"|kr\.?|zł|Kč|Rs\.?"
)
_UNITS = (
    r"(?i:[kmµ]g|lbs?|oz|[kcm]m|mi|ft|ml|cc|hp|bhp|kwh?|mph|mpg|kmpl|km/h|m/s|sq ?ft|m²|ms|sec"
    r"|mins?|hrs?|[kmg]b|°[cf]?|kcal|(?:year|month|week|day|hour|minute|mile)s?|(?<= )[gmlsh])"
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
_AS_IF = {".": {}, ",": str.maketrans(".,", ",.")}


@dataclass(frozen=True, eq=False, kw_only=True)
class NumberShape:
    digits: tuple[int, int]  # where they start and stop
    negative: bool
    unit: str
    marks: str  # the decimal marks under which it is a number
    traits: frozenset[Trait]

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


def number_shape(outline: str) -> NumberShape | None:
    if zero := _ACCOUNTING_ZERO.fullmatch(outline):
        traits = frozenset([Trait.NUMBER, Trait.NOT_DIGITS])
        unit = zero[1] or zero[2]
        return NumberShape(digits=(0, 0), negative=False, unit=unit, marks=".,", traits=traits)
    match = _NUMBER.fullmatch(outline)
    if match is None or (match["money"] and match["unit"]):
        return None
    body = match["body"]
    signs = re.sub(r"[^-+()]", "", match["before"] + match["after"])
    marks = "".join(mark for mark in ".," if _WITH_POINT.fullmatch(body.translate(_AS_IF[mark])))
    if not marks or signs not in ("", "+", "-", "()"):
        return None
    unit = match["money"] or match["unit"] or ""
    if not is_money(unit):
        unit = re.sub(r"(?<=\w\w)s$", "", unit.lower())
    is_sure = len(marks) == 1
    holds = {
        Trait.NUMBER: True,
        Trait.NOT_DIGITS: set(outline) != {"9"},
        Trait.FRACTION: is_sure and marks in body,
        Trait.LONG: set(outline) == {"9"} and len(outline) > EXACT_DIGITS,
        Trait.ACCOUNTING: signs == "()" or "-" in match["after"],
        Trait.GROUPED: bool(set(body) - set("9" + marks)),
        **{DECIMAL[mark]: marks == mark for mark in ".,"},
        **{EITHER[mark]: not is_sure and mark in body for mark in ".,"},
    }
    return NumberShape(
        digits=match.span("digits"),
        negative=signs in ("-", "()"),
        unit=unit,
        marks=marks,
        traits=frozenset(trait for trait in holds if holds[trait]),
    )


def is_money(unit: str) -> bool:
    return bool(re.fullmatch(_MONEY, unit))


def any_long(numbers: Floats) -> bool:
    """Whether some have more whole digits than a float is sure to keep."""
    return bool(np.fmax.reduce(np.abs(numbers), initial=0) >= 10.0**EXACT_DIGITS)
