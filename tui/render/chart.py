"""A plot as lines of a terminal: its canvas, with named axes, ticks and a legend around it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...core.results.plot import Plot, RowPoints, Shape
from .axes import UPRIGHT, Ruler, ruler, tick_labels, tick_marks
from .canvas import ASCII_MARKS, Canvas
from .lines import Line, cells, clip, in_ascii, length, overlay, pad, plain, unstyled

_SAMPLES: dict[Shape, str] = {
    "points": "⠪",
    "line": "─",
    "dashes": "╌",
    "bars": "⣿",
    "band": "⠭",
}
TALL = 14  # from this height, the x axis gets a line of tick marks
SHORT = 8  # below it, both axes are named on the top line


@dataclass(frozen=True, eq=False, kw_only=True)
class Chart:
    lines: list[Line]
    x: Ruler
    y: Ruler
    gutter: int  # cells to the left of the canvas, which starts on the second line

    def locate(self, x: float, y: float) -> tuple[int, int] | None:
        """A point's line and cell, if it is in view."""
        column = self.x.cell(x)
        row = self.y.cell(y)
        if column is None or row is None or not self.lines:
            return None
        return self.y.size - row, self.gutter + column

    def marked(self, x: float, y: float) -> list[Line]:
        lines = list(self.lines)
        if place := self.locate(x, y):
            lines[place[0]] = overlay(lines[place[0]], place[1], [("◆", "bad")])
        return lines

    def nearest(self, points: RowPoints, line: int, cell: int) -> int | None:
        """The place of the row that is drawn nearest to a cell, as for a click."""
        across = self.x.places(points.x) - (cell - self.gutter + 0.5)
        up = self.y.places(points.y) - (self.y.size - line + 0.5)
        distances = np.hypot(across, 2 * up)  # a cell is twice as tall as it is wide
        if not points.drawn or np.isnan(distances).all():
            return None
        return int(points.places[np.nanargmin(distances)])


def draw(plot: Plot, width: int, height: int, ascii_only: bool = False) -> Chart:
    """There are no lines if the room is too small for a chart."""
    keys = _legend(plot, ascii_only)
    up = f"↑ {plain(plot.y.title)}" if plot.y.title else ""
    across = f"{plain(plot.x.title)} →" if plot.x.title else ""
    if height < SHORT:
        up = clip(up, max(width // 2, width - cells(across) - 2))
        top = _caption(f"{up}  {across}", keys, width, left=True)
        below = []
    else:
        top = _caption(up, keys, width, left=True)
        below = [_caption(across, keys, width, left=False)]
    # A symbol means nothing without its key, so those that are left get lines of their own.
    while plot.symbols and keys and height - len(below) > SHORT and length(keys[0]) < width:
        below.append(_caption("", keys, width, left=False))
    rows = height - 2 - len(below)  # less the captions and the tick labels
    if height >= TALL:
        rows -= 1  # the tick marks
    y = ruler(plot.y, plot.y_span, max(rows, 2), apart=UPRIGHT)
    gutter = min(max((cells(text) for _, text in y.ticks), default=0), width // 3) + 1
    columns = width - gutter
    x = ruler(plot.x, plot.x_span, max(columns, 6), apart=14 if plot.x.dates else 9)
    if rows < 2 or columns < 6:
        return Chart(lines=[], x=x, y=y, gutter=gutter)
    labels = dict(y.ticks)
    body: list[Line] = []
    for place, line in enumerate(Canvas(x, y, ascii_only).lines(plot.series)):
        label = labels.get(rows - 1 - place, "")
        edge = pad(clip(label, gutter - 1), gutter - 1, left=False) + ("┤" if label else "│")
        body.append([(edge, ""), *line])
    if height >= TALL:
        body.append([(" " * (gutter - 1) + "└" + tick_marks(x), "")])
    body.append([(tick_labels(x, gutter), "")])
    chart = Chart(lines=[top, *body, *below], x=x, y=y, gutter=gutter)
    for series, found in plot.symbols.items():
        for line_number, cell in filter(None, map(chart.locate, found.x, found.y)):
            symbol: Line = [(found.symbol, series.tone)]
            chart.lines[line_number] = overlay(chart.lines[line_number], cell, symbol)
    return chart


def text_chart(plot: Plot) -> list[str]:
    """In ASCII, for a Markdown report."""
    return [in_ascii(unstyled(line)) for line in draw(plot, 76, 20, ascii_only=True).lines]


def _legend(plot: Plot, ascii_only: bool) -> list[Line]:
    samples = ASCII_MARKS if ascii_only else _SAMPLES
    keys: list[Line] = []
    for series in plot.series:
        if series.label:
            found = plot.symbols.get(series)
            sample = found.symbol if found else samples[series.shape]
            keys.append([(f" {sample} ", series.tone), (plain(series.label), "dim")])
    return keys


def _caption(title: str, keys: list[Line], width: int, left: bool) -> Line:
    """An axis's name, and opposite it as many keys as fit. Those are taken off the list."""
    title = clip(title, width)
    legend: Line = []
    room = width - cells(title) - (0 if left else 1)  # a key starts with a space of its own
    while keys and length(legend) + length(keys[0]) <= room:
        legend += keys.pop(0)
    name: Line = [(pad(title, width - length(legend), left), "dim")]
    return name + legend if left else legend + name
