"""A pane that shows one chart: a plot, or a list of intervals or a table, which scroll."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import partial

from ...core.errors import FitbenchError
from ...core.results.plot import Figure, Intervals, Plot, RowPoints
from ...core.results.table import Table
from ..render.chart import Chart, draw
from ..render.intervals import interval_list
from ..render.lines import Line, wrap
from ..render.tables import TableLayout
from .pane import Made, OnRow, Pane, inset

AT_ONCE_POINTS = 50_000  # more are drawn off the UI thread


class ChartPane(Pane):
    """A subclass gives `result`, through `need`, so that it stays the same object."""

    heading = "Chart"
    _chart: Chart | None = None
    _shown: Table | Figure | None = None
    _top = 0  # of a list, the first line in view
    _room = 0
    _count = 0

    def result(self) -> Table | Figure:
        raise NotImplementedError

    def mark(self) -> tuple[float, float]:
        """The point to pick out in a plot."""
        return math.nan, math.nan

    def caption(self) -> str:
        return ""

    def title(self) -> str:
        return self.result().title or self.heading

    def lines(self, width: int, height: int) -> list[Line]:
        self._count = 0
        self._chart = None
        return super().lines(width, height)

    def draw(self, width: int, height: int) -> list[Line]:
        found = self.result()
        words = self.caption()
        caption = wrap(words, width - 1, "dim", first=" ") if words else []
        height -= len(caption)
        if isinstance(found, Plot):
            lines = self._plot_lines(found, width - 2, height)
        elif isinstance(found, Intervals):
            listing = self._drawn_once((found, width), partial(interval_list, found, width - 2))
            if found is not self._shown:
                self._top = listing.top_for(height - 1)
            room = height - len(listing.footer)
            lines = self._scrolled(len(listing.lines), listing.lines.__getitem__, room)
            lines += listing.footer
        else:
            layout = self._drawn_once((found, width), partial(TableLayout, found, width - 2))
            self._top = self._top if found is self._shown else 0
            lines = [layout.header, *self._scrolled(len(found), layout.row, height - 1)]
        self._shown = found
        return inset(lines) + caption

    def _drawn_once(self, key: Hashable, work: Callable[[], Made], at_once: bool = True) -> Made:
        return self.results.tasks.need(f"{type(self).__name__} drawing", key, work, at_once)

    def _plot_lines(self, plot: Plot, width: int, height: int) -> list[Line]:
        quick = sum(len(series.x) for series in plot.series) <= AT_ONCE_POINTS
        work = partial(draw, plot, width, height, self.results.ascii_only)
        self._chart = self._drawn_once((plot, width, height), work, quick)
        return self._chart.marked(*self.mark())

    def _scrolled(self, count: int, line: Callable[[int], Line], room: int) -> list[Line]:
        """The lines in view and, if there are others, a line that says so."""
        self._count = count
        self._room = max(room - (count > room), 1)
        self._top = max(min(self._top, count - self._room), 0)
        shown = range(self._top, min(self._top + self._room, count))
        lines = [line(number) for number in shown]
        hidden = (("↑", shown.start), ("↓", count - shown.stop))
        if more := "  ".join(f"{arrow} {number:,} more" for arrow, number in hidden if number):
            lines.append([(more, "dim")])
        return lines

    def move(self, down: int, right: int) -> None:
        self._top = max(min(self._top + down, self._count - self._room), 0)


class RowChartPane(ChartPane, OnRow):
    """Its points are rows. The arrows walk them, worst first, and a click picks the nearest."""

    _rank = 0

    def points(self) -> RowPoints | None:
        found = self.result()
        return found.rows if isinstance(found, Plot) else None

    def mark(self) -> tuple[float, float]:
        points = self.points()
        return points.at(self.results.cursor.place) if points else super().mark()

    def move(self, down: int, right: int) -> None:
        """A walk goes on from where it was left; from any other row, it starts at the worst."""
        points = None
        with suppress(FitbenchError):
            points = self.points()
        if points is None or not len(points.worst_first):
            super().move(down, right)
            return
        order = points.worst_first
        cursor = self.results.cursor
        walking = self._rank < len(order) and order[self._rank] == cursor.place
        start = self._rank if walking else -1
        self._rank = max(min(start + down + right, len(order) - 1), 0)
        cursor.place = int(order[self._rank])

    def pick(self, x: int, y: int) -> None:
        if self._chart and (points := self.points()):
            place = self._chart.nearest(points, y, x - 1)
            if place is not None:
                self.results.cursor.place = place
