"""The ways that people write dates. Cells of one shape have their fields in the same places."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..settings import Reading
from ..table import Floats
from .numbers import extremes

_ENGLISH = "january february march april may june july august september october november december"
_OTHER_LANGUAGES = (
    "januar februar märz april mai juni juli august september oktober november dezember",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "januari februari maart april mei juni juli augustus september oktober november december",
    "januari februari mars april maj juni juli augusti september oktober november december",
)


def _month_numbers(languages: Sequence[str], lengths: Sequence[int]) -> dict[str, int]:
    return {
        name[:length]: n
        for names in languages
        for n, name in enumerate(names.split(), 1)
        for length in lengths
    }


_ENGLISH_MONTHS = _month_numbers([_ENGLISH], (3, 9)) | {"sept": 9}
_MONTHS = _month_numbers(_OTHER_LANGUAGES, (3, 4, 10)) | _ENGLISH_MONTHS | {"mrz": 3, "mrt": 3}
del _MONTHS["jui"]  # juin or juillet
_NAME = r"(?P<name>[^\W\d_]{3,10}?)\.?"
_DAY, _YEAR = r"(?P<day>99?)(?:st|nd|rd|th|\.)?", r"(?P<year>9999|99)"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_CLOCK = (
    r"(?P<hour>99?):(?P<minute>99)(?::(?P<second>99)(?:[.,](?P<part>9{1,9}))?)? ?(?P<half>[ap]m)?"
)
_ZONE = r" ?(?:Z|UTC|GMT|(?P<east>[-+])(?P<zone_hour>99)(?::?(?P<zone_minute>99))?)?"
_TIME = rf"(?:(?:T|,? +){_CLOCK}{_ZONE})?"
_USUAL = [
    rf"(?P<year>9999)(?P<mark>[-/.])(?P<month>99?)(?P=mark)(?P<day>99?){_TIME}",
    rf"(?!9\.99?\.99$|99\.9\.99$)(?P<first>99?)(?P<mark>[-/.])(?P<next>99?)(?P=mark){_YEAR}{_TIME}",
    rf"{_WEEKDAY}{_DAY}[-/ ]?{_NAME}(?:[-/ ]|, )?{_YEAR}{_TIME}",
    rf"{_WEEKDAY}{_NAME}[-/ ]{_DAY}(?:[-/ ]|, ?){_YEAR}{_TIME}",
    rf"(?P<year>9999)[-/ ]{_NAME}[-/ ]{_DAY}{_TIME}",
    rf"{_NAME}[- ](?P<year>9999)",
    r"(?P<year>9999)-(?P<month>99)",
]
_RARER = [
    rf"{_NAME}(?:-|[- ]?')(?P<year>99)",
    r"(?P<month>99?)/(?P<year>9999)",
    r"(?P<year>9999)[/M](?P<month>99)",
    rf"(?P<day>99?) de {_NAME} de (?P<year>9999){_TIME}",
    rf"(?P<day>99?)\. (?P<month>99?)\. (?P<year>9999){_TIME}",
    r"(?P<day>99?)\.(?P<month>99?)\.(?P<year>9999) (?P<hour>99?)\.(?P<minute>99)(?:\.(?P<second>99))?",
    rf"(?P<year>9999)[.年년] ?(?P<month>99?)[.月월] ?(?P<day>99?)[.日일]{_TIME}",
    rf"{_WEEKDAY}{_NAME} +(?P<day>99?) {_CLOCK}{_ZONE} (?P<year>9999)",  # the C library's
    rf"(?P<day>99){_NAME}{_YEAR}:{_CLOCK}",  # SAS's
    rf"(?P<year>9999)(?P<month>99)(?P<day>99)T(?P<hour>99)(?P<minute>99)(?P<second>99)?{_ZONE}",
]
_LAST_SHORT_YEAR = 68  # 68 is 2068 and 69 is 1969, as in POSIX and R
_SPREADSHEET_EPOCH = 25_569


@dataclass(frozen=True, eq=False)
class DateShape:
    fields: Mapping[str, tuple[int, int]]
    month: int  # if it is named
    half: str  # am or pm
    east: int  # the sign of the offset from UTC
    rare: bool  # a literal reading leaves it as text
    dotted: bool

    @property
    def two_ways(self) -> bool:
        return "first" in self.fields

    def with_year_first(self) -> DateShape | None:
        """The shape that takes 24-01-31 for a day in 2024, if it can."""
        if not self.two_ways or {
            self.fields[part][1] - self.fields[part][0] for part in ("first", "year")
        } != {2}:
            return None
        roles = {"first": "year", "next": "month", "year": "day"}
        return replace(
            self, fields={roles.get(field, field): span for field, span in self.fields.items()}
        )

    def as_read(self, reading: Reading) -> DateShape:
        return (self.with_year_first() if reading.year_first else None) or self

    @property
    def traits(self) -> frozenset[str]:
        start, stop = self.fields["year"]
        traits = {
            "date": True,
            "short year": stop - start == 2,
            "full date": self.two_ways or "day" in self.fields,
        }
        return frozenset(trait for trait, holds in traits.items() if holds)

    def values(self, cells: Sequence[str], day_first: bool) -> Floats:
        codes = np.frombuffer("".join(cells).encode("ascii", "replace"), np.uint8)
        digits = codes.reshape(len(cells), -1).T - np.uint8(ord("0"))
        found = {field: _whole(digits[start:stop]) for field, (start, stop) in self.fields.items()}
        if self.two_ways:
            found["day"], found["month"] = (found["first"], found["next"])[
                :: 1 if day_first else -1
            ]
        year = found["year"]
        if "short year" in self.traits:
            year = year + np.where(year > _LAST_SHORT_YEAR, 1900, 2000)
        if self.rare and "day" not in found:  # 1/4000 is a fraction
            year = np.where((year >= 1900) & (year < 2100), year, 0)
        return (
            _days(year, found.get("month", self.month), found.get("day", 1))
            + self._seconds(found) / 86_400
        )

    def _seconds(self, found: Mapping[str, NDArray[np.int64]]) -> Floats | float:
        if "hour" not in found:
            return 0.0
        hour, minute, second = found["hour"], found["minute"], found.get("second", 0)
        valid = (hour <= (12 if self.half else 24)) & (minute < 60) & (second <= 60)
        if self.half:
            hour = hour % 12 + 12 * (self.half == "pm")
        start, stop = self.fields.get("part", (0, 0))
        zone = self.east * (found.get("zone_hour", 0) * 60 + found.get("zone_minute", 0))
        seconds = (
            (hour * 60 + minute - zone) * 60 + second + found.get("part", 0) / 10 ** (stop - start)
        )
        return np.where(valid, seconds, np.nan)


def _whole(digits: NDArray[np.uint8]) -> NDArray[np.int64]:
    """From a row for each decimal place."""
    number: NDArray[np.int64] = digits[0].astype(np.int64)
    for digit in digits[1:]:
        number = 10 * number + digit
    return number


@cache
def _month_starts() -> NDArray[np.int64]:
    """In days since 1970, for each month from the year 0 to a little past 9999."""
    return (np.arange(12 * 10_010) - 12 * 1970).astype("M8[M]").astype("M8[D]").astype(np.int64)


def _days(year: NDArray[np.int64], month: Any, day: Any) -> Floats:
    months = year * 12 + month - 1
    first, following = _month_starts()[months], _month_starts()[months + 1]
    valid = (year >= 1000) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= following - first)
    return np.where(valid, first + day - 1, np.nan)


def date_shape(shape: str) -> DateShape | None:
    if (
        len(shape) < len("9/9/99") or "99" not in shape
    ):  # which spares most files the compiling of these patterns
        return None
    for spelling in (*_USUAL, *_RARER):
        known = (
            _MONTHS if "<day>" in spelling else _ENGLISH_MONTHS
        )  # Set-12 and Gen 2020 are seldom months
        match = re.fullmatch(spelling, shape, re.IGNORECASE)
        if match and ("<name>" not in spelling or match["name"].lower() in known):
            return _shape_from(match, spelling in _RARER)
    return None


def _shape_from(match: re.Match[str], rare: bool) -> DateShape:
    parts = {field: text.lower() for field, text in match.groupdict().items() if text}
    fields = {field: match.span(field) for field, text in parts.items() if text.isdigit()}
    east = -1 if parts.get("east") == "-" else 1
    month = _MONTHS.get(name := parts.get("name", ""), 0)
    rare = rare or bool(name and name not in _ENGLISH_MONTHS)
    return DateShape(fields, month, parts.get("half", ""), east, rare, parts.get("mark") == ".")


def like_days(numbers: Floats) -> bool:
    """Whether all could be dates of our times, as a spreadsheet counts them or written as 20240131."""
    low, high = extremes(numbers)
    if _SPREADSHEET_EPOCH <= low <= high < 55_000:
        return True
    return 19e6 < low <= high < 21e6 and bool(
        (np.isnan(days_from_numbers(numbers)) == np.isnan(numbers)).all()
    )


def days_from_numbers(numbers: Floats) -> Floats:
    """Numbers where dates are due: 20240131, or a spreadsheet's count of days from 1927 to 2119."""
    compact = np.where(
        (numbers >= 1e7) & (numbers < 1e8) & (numbers == np.rint(numbers)), numbers, 0
    ).astype(np.int64)
    spelled = _days(compact // 10_000, compact // 100 % 100, compact % 100)
    return np.where(
        (numbers >= 10_000) & (numbers <= 80_000), numbers - _SPREADSHEET_EPOCH, spelled
    )
