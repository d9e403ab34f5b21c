"""Times of day and durations, as seconds."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...table import Floats

HOURS_FIRST = "h:mm:ss"  # the unit of a column in which 1:30 is an hour and a half
MINUTES_FIRST = "m:ss"  # and of one in which it is a minute and a half
CLOCK = (
    r"(?P<hour>9+):(?P<minute>99)(?::(?P<second>99))?(?:[.,](?P<part>9{1,9}))? ?(?P<half>[ap]m)?"
)
_NO_PERIOD = r"(?!9999:99$)"  # 1974:01 is a year with its quarter or month
_DURATION = re.compile(rf"{_NO_PERIOD}(?P<minus>-)?(?:(?P<days>9+) days?,? )?{CLOCK}", re.I)

Fields = Mapping[str, tuple[int, int]]  # where each run of digits starts and stops


def fields_in(match: re.Match[str]) -> Fields:
    return {name: match.span(name) for name, text in match.groupdict("").items() if text.isdigit()}


def read_fields(cells: Sequence[str], fields: Fields) -> dict[str, Floats]:
    """Each field's number in each cell. Cells of one shape have their fields in the same places."""
    codes = np.frombuffer("".join(cells).encode("ascii", "replace"), np.uint8)
    digits = codes.reshape(len(cells), -1) - np.uint8(ord("0"))
    found = {
        name: digits[:, start:stop] @ 10.0 ** np.arange(stop - start)[::-1]
        for name, (start, stop) in fields.items()
    }
    if "part" in found:
        found["part"] /= 10 ** (fields["part"][1] - fields["part"][0])
    return found


def seconds_in(found: Mapping[str, Floats], half: str) -> Floats:
    """NaN for 10:75 and 13:00 pm. `half` is am, pm or empty."""
    hour = found["hour"]
    second = found.get("second", 0)
    valid = (found["minute"] < 60) & (second <= 60)
    if half:
        valid &= hour <= 12
        hour = hour % 12 + 12 * (half == "pm")
    seconds = 3600 * hour + 60 * found["minute"] + second + found.get("part", 0)
    return np.where(valid, seconds, np.nan)


@dataclass(frozen=True, eq=False)
class ClockShape:
    fields: Fields
    half: str
    negative: bool

    @property
    def is_short(self) -> bool:
        """Like 1:30, which may be hours and minutes or minutes and seconds."""
        return not self.half and "second" not in self.fields

    def values(self, cells: Sequence[str], minutes_first: bool = False) -> Floats:
        found = read_fields(cells, self.fields)
        if minutes_first and self.is_short:
            seconds = seconds_in(found | {"part": np.zeros(1)}, "") / 60 + found.get("part", 0)
        else:
            seconds = seconds_in(found, self.half) + 86_400 * found.get("days", 0)
        return -seconds if self.negative else seconds


def clock_shape(outline: str) -> ClockShape | None:
    match = _DURATION.fullmatch(outline)
    if match is None:
        return None
    return ClockShape(fields_in(match), (match["half"] or "").lower(), bool(match["minus"]))


def spelled_duration(seconds: float) -> str:
    minutes, rest = divmod(round(abs(seconds), 6), 60)
    fraction = f"{rest % 1:.6f}".strip("0").rstrip(".")
    sign = "-" if seconds < 0 else ""
    return f"{sign}{int(minutes // 60):02}:{int(minutes % 60):02}:{int(rest):02}{fraction}"
