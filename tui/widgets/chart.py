"""A pane that shows one chart. If its points are rows, the arrows walk them, worst first."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ...core.table import Floats, Indices
from ..render.charts import Chart, Plot, draw
from ..render.lines import Line
from .pane import OnRow, Pane, inset

if TYPE_CHECKING:
    from ..app.workbench import Workbench

AT_ONCE_ROWS = 50_000  # charts of more are drawn off the UI thread
WALKED = 5_000


@dataclass(frozen=True, eq=False)
class Points:
    places: Indices  # in the table, ascending
    x: Floats
    y: Floats
    badness: Floats

    @cached_property
    def worst_first(self) -> Indices:
        badness = -np.where(np.isfinite(self.x + self.y), np.nan_to_num(self.badness), -1)
        worst = (
            np.argpartition(badness, WALKED)[:WALKED]
            if len(badness) > WALKED
            else np.arange(len(badness))
        )
        return self.places[worst[np.argsort(badness[worst], kind="stable")]]

    def at(self, place: int) -> tuple[float, float]:
        found = int(np.searchsorted(self.places, place))
        here = found < len(self.places) and self.places[found] == place
        return (float(self.x[found]), float(self.y[found])) if here else (np.nan, np.nan)


Picture = tuple[Plot, Points | None]


class ChartPane(Pane):
    name = "Chart"

    def __init__(self, app: Workbench) -> None:
        super().__init__(app)
        self.points: Points | None = None

    def picture(self) -> tuple[Hashable, Callable[[], Picture]]:
        """What the chart depends on, and the work that makes it, which may run on another thread."""
        raise NotImplementedError

    def mark(self) -> tuple[float, float]:
        return self.points.at(self.app.place) if self.points else (np.nan, np.nan)

    def quick(self) -> bool:
        return len(self.app.state.built.table) <= AT_ONCE_ROWS

    def draw(self, width: int, height: int) -> list[Line]:
        self.points = None
        key, make = self.picture()

        def work() -> tuple[Chart, Points | None]:
            plot, points = make()
            return draw(plot, width - 2, height, self.app.ascii_only), points

        chart, self.points = self.app.tasks.need(
            type(self).__name__, (key, width, height), work, self.quick()
        )
        return inset(chart.marked(*self.mark()))


class RowChartPane(ChartPane, OnRow):
    _rank = 0

    def move(self, down: int, right: int) -> None:
        """A walk goes on from where it was left; from any other row, it starts at the worst."""
        if self.points is None or not len(order := self.points.worst_first):
            return
        walking, step = (
            self._rank < len(order) and order[self._rank] == self.app.place,
            down + right,
        )
        self._rank = max(min(self._rank + step if walking else step - 1, len(order) - 1), 0)
        self.app.place = int(order[self._rank])
