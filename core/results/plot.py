"""Charts as data: series on two axes, or a list of estimates with their intervals."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from ..table import Floats, Indices
from .table import Table, TableColumn, Tone

UNIT = (0.0, 1.0)
MOST_WALKED = 5_000
SYMBOLS = "●■▲×▼+"
SYMBOLS_ON_A_CURVE = 3
FEW_POINTS = 8  # a line through no more than these has its symbol on each
Shape = Literal["points", "line", "dashes", "bars", "band"]


@dataclass(frozen=True, eq=False)
class Series:
    x: Floats
    y: Floats  # of a band, its lower edge
    shape: Shape = "points"
    _: KW_ONLY
    tone: Tone = "accent"
    label: str = ""
    frames: bool = True  # the axes stretch to hold it
    thickness: float = 0.0  # of a bar, along x
    upper: Floats | None = None  # a band's upper edge


@dataclass(frozen=True, eq=False)
class Symbols:
    """Where a line bears its own symbol."""

    symbol: str
    x: Floats
    y: Floats


@dataclass(frozen=True)
class Axis:
    title: str = ""
    span: tuple[float, float] | None = None
    _: KW_ONLY
    names: Sequence[str] = ()  # of the places 0, 1, 2, ...
    dates: bool = False  # its values are days since 1970
    whole: bool = False  # ticks only at whole numbers


@dataclass(frozen=True, eq=False, kw_only=True)
class RowPoints:
    """The rows behind a plot's points, so that a cursor can walk them. All arrays are (rows,)."""

    places: Indices  # among the shown rows, ascending
    x: Floats
    y: Floats
    badness: Floats
    drawn: bool = True  # a curve such as ROC stands for its rows, but has no point for each

    @cached_property
    def worst_first(self) -> Indices:
        goodness = -np.where(np.isfinite(self.x + self.y), np.nan_to_num(self.badness), -1)
        worst = np.arange(len(goodness))
        if len(worst) > MOST_WALKED:
            worst = np.argpartition(goodness, MOST_WALKED)[:MOST_WALKED]
        return self.places[worst[np.argsort(goodness[worst], kind="stable")]]

    def at(self, place: int) -> tuple[float, float]:
        """Where a row is drawn; NaN if it is not."""
        found = int(np.searchsorted(self.places, place))
        if not self.drawn or found == len(self.places) or self.places[found] != place:
            return np.nan, np.nan
        return float(self.x[found]), float(self.y[found])


@dataclass(frozen=True, eq=False)
class Plot:
    series: Sequence[Series]
    x: Axis = Axis()
    y: Axis = Axis()
    _: KW_ONLY
    title: str = ""
    rows: RowPoints | None = None

    @cached_property
    def x_span(self) -> tuple[float, float]:
        return self.x.span or extent(*(series.x for series in self.series if series.frames))

    @cached_property
    def y_span(self) -> tuple[float, float]:
        framing = [series for series in self.series if series.frames]
        uppers = [series.upper for series in framing if series.upper is not None]
        return self.y.span or extent(*(series.y for series in framing), *uppers)

    @cached_property
    def symbols(self) -> dict[Series, Symbols]:
        """Where several lines have names, symbols tell them apart without colour."""
        lines = [series for series in self.series if series.shape == "line" and series.label]
        if not 2 <= len(lines) <= len(SYMBOLS):
            return {}
        found = {}
        for place, line in enumerate(lines):
            at = np.arange(len(line.x))
            if len(at) > FEW_POINTS:  # staggered, so that lines which run together hide none
                steps = np.arange(SYMBOLS_ON_A_CURVE) + (place + 0.5) / len(lines)
                at = (steps / SYMBOLS_ON_A_CURVE * len(at)).astype(np.intp)
            found[line] = Symbols(SYMBOLS[place], line.x[at], line.y[at])
        return found


@dataclass(frozen=True, kw_only=True)
class Interval:
    name: str
    estimate: float
    low: float = np.nan
    high: float = np.nan
    chosen: bool = False


@dataclass(frozen=True, eq=False)
class Intervals:
    """A dot-and-interval list: one named estimate to a line, in the order given."""

    items: Sequence[Interval]
    axis: Axis
    _: KW_ONLY
    title: str = ""
    reference: float | None = None  # a value to compare with, such as 0

    @cached_property
    def span(self) -> tuple[float, float]:
        values = [value for item in self.items for value in (item.low, item.estimate, item.high)]
        values += [] if self.reference is None else [self.reference]
        return self.axis.span or extent(np.array(values, dtype=float))

    def table(self) -> Table:
        columns = [
            TableColumn("name", "", [item.name for item in self.items], kind="name"),
            TableColumn("estimate", self.axis.title, [item.estimate for item in self.items]),
            TableColumn("low", "low", [item.low for item in self.items]),
            TableColumn("high", "high", [item.high for item in self.items], joined=True),
        ]
        return Table(columns, self.title)


Figure = Plot | Intervals


def by_estimate(items: Sequence[Interval], descending: bool = True) -> list[Interval]:
    """Sorted, with those that have no estimate last."""
    sign = -1 if descending else 1
    return sorted(items, key=lambda item: np.nan_to_num(sign * item.estimate, nan=np.inf))


def extent(*runs: Floats) -> tuple[float, float]:
    """The range of the finite values, widened if it would be a single point."""
    finite = [run if np.isfinite(run).all() else run[np.isfinite(run)] for run in runs]
    low = max(min((float(run.min()) for run in finite if len(run)), default=0.0), -1e300)
    high = min(max((float(run.max()) for run in finite if len(run)), default=1.0), 1e300)
    if high - low > 1e-12 * abs(high) + 1e-300:
        return low, high
    return low - abs(low) / 10 - 1, high + abs(high) / 10 + 1


def guide(x: tuple[float, float], y: tuple[float, float], label: str = "") -> Series:
    """A dashed line to compare with, such as that of perfect prediction."""
    return Series(np.array(x), np.array(y), "dashes", tone="", label=label, frames=False)
