"""The ways that people write dates."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...table import Floats
from .clocks import CLOCK, Fields, fields_in, read_fields, seconds_in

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
    months = [month for names in languages for month in enumerate(names.split(), 1)]
    return {name[:length]: number for number, name in months for length in lengths}


_ENGLISH_MONTHS = _month_numbers([_ENGLISH], (3, 9)) | {"sept": 9}
_MONTHS = _month_numbers(_OTHER_LANGUAGES, (3, 4, 10)) | _ENGLISH_MONTHS | {"mrz": 3, "mrt": 3}
del _MONTHS["jui"]  # juin or juillet
_NAME = r"(?P<name>[^\W\d_]{3,10}?)\.?"
_DAY = r"(?P<day>99?)(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<year>9999|99)"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_ZONE = r" ?(?:Z|UTC|GMT|(?P<east>[-+])(?P<zone_hour>99)(?::?(?P<zone_minute>99))?)?"
_TIME = rf"(?:(?:T|,? +){CLOCK}{_ZONE})?"
_NO_VERSION = r"(?!9\.99?\.99$|99\.9\.99$)"
_USUAL = [
    rf"(?P<year>9999)(?P<mark>[-/.])(?P<month>99?)(?P=mark)(?P<day>99?){_TIME}",
    rf"{_NO_VERSION}(?P<first>99?)(?P<mark>[-/.])(?P<next>99?)(?P=mark){_YEAR}{_TIME}",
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
    rf"(?P<day>99?)\.(?P<month>99?)\.{_YEAR} (?P<hour>99?)\.(?P<minute>99)(\.(?P<second>99))?",
    rf"(?P<year>9999)[.年년] ?(?P<month>99?)[.月월] ?(?P<day>99?)[.日일]{_TIME}",
    rf"{_WEEKDAY}{_NAME} +(?P<day>99?) {CLOCK}{_ZONE} (?P<year>9999)",  # the C library's
    rf"(?P<day>99){_NAME}{_YEAR}:{CLOCK}",  # SAS's
    rf"(?P<year>9999)(?P<month>99)(?P<day>99)T(?P<hour>99)(?P<minute>99)(?P<second>99)?{_ZONE}",
]
_LAST_SHORT_YEAR = 68  # 68 is 2068 and 69 is 1969, as in POSIX and R
SPREADSHEET_1970 = 25_569


@dataclass(frozen=True, eq=False, kw_only=True)
class DateShape:
    fields: Fields  # `first` and `next` are the day and the month, in either order
    month: int  # if it is named
    half: str  # am or pm
    east: int  # the sign of the offset from UTC
    rare: bool  # a literal reading leaves it as text
    dotted: bool

    def has_two_digits(self, field: str) -> bool:
        start, stop = self.fields.get(field, (0, 0))
        return stop - start == 2

    def with_year_first(self) -> DateShape | None:
        """The shape that takes 24-01-31 for a day in 2024, if it can."""
        if not self.has_two_digits("first") or not self.has_two_digits("year"):
            return None
        roles = {"first": "year", "next": "month", "year": "day"}
        return replace(self, fields={roles.get(old, old): at for old, at in self.fields.items()})

    def values(self, cells: Sequence[str], day_first: bool) -> Floats:
        """Days since 1970, or NaN for a date that does not exist."""
        found = read_fields(cells, self.fields)
        if "first" in found:
            found["day"] = found["first" if day_first else "next"]
            found["month"] = found["next" if day_first else "first"]
        year = found["year"]
        if self.has_two_digits("year"):
            year = year + np.where(year > _LAST_SHORT_YEAR, 1900, 2000)
        if self.rare and "day" not in found:  # 1/4000 is a fraction
            year = np.where((year >= 1900) & (year < 2100), year, 0)
        month = found.get("month", self.month)
        days = calendar_days(10_000 * year + 100 * month + found.get("day", 1))
        if "hour" not in found:
            return days
        zone = self.east * 60 * (60 * found.get("zone_hour", 0) + found.get("zone_minute", 0))
        seconds = np.where(found["hour"] <= 24, seconds_in(found, self.half), np.nan)
        return days + (seconds - zone) / 86_400


def date_shape(outline: str) -> DateShape | None:
    if len(outline) < len("9/9/99") or "99" not in outline:
        return None  # which spares most files the compiling of these patterns
    for spelling in (*_USUAL, *_RARER):
        match = re.fullmatch(spelling, outline, re.IGNORECASE)
        parts = {name: text.lower() for name, text in match.groupdict("").items()} if match else {}
        name = parts.get("name", "")
        months = _MONTHS if "day" in parts else _ENGLISH_MONTHS  # Set-12 is seldom a month
        if match and (not name or name in months):
            return DateShape(
                fields=fields_in(match),
                month=months.get(name, 0),
                half=parts.get("half", ""),
                east=-1 if parts.get("east") == "-" else 1,
                rare=spelling in _RARER or bool(name and name not in _ENGLISH_MONTHS),
                dotted=parts.get("mark") == ".",
            )
    return None


def calendar_days(numbers: Floats) -> Floats:
    """Days since 1970 for numbers such as 20240131, and NaN for all others."""
    has_eight_digits = (numbers >= 1e7) & (numbers < 1e8) & (numbers == np.rint(numbers))
    codes, distinct = pd.factorize(np.where(has_eight_digits, numbers, 0).astype(np.int64))
    moments = pd.to_datetime(distinct.astype(str), format="%Y%m%d", errors="coerce")
    days: Floats = (moments.to_numpy("M8[D]") - np.datetime64(0, "D")) / np.timedelta64(1, "D")
    return days[codes]


def days_from_numbers(numbers: Floats) -> Floats:
    """Numbers where dates are due: 20240131, or a spreadsheet's count of days from 1927 to 2119."""
    is_count = (numbers >= 10_000) & (numbers <= 80_000)
    return np.where(is_count, numbers - SPREADSHEET_1970, calendar_days(numbers))
