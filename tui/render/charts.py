"""Every chart, behind one function. Points are binned and lines are clipped before plotext draws them."""

from __future__ import annotations

import math
import re
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...core.table import Floats, Indices
from .lines import Line, Span, Style, cells, clip, overlay, pad

Kind = Literal["points", "line", "dashes", "bars"]
_ASCII_MARKS: dict[Kind, str] = {"points": "o", "line": "+", "dashes": ".", "bars": "#"}
_SAMPLES: dict[Kind, str] = {"points": "⠪", "line": "⠤⠤", "dashes": "⠄⠄", "bars": "⣿"}
_PLOTEXT = threading.Lock()  # it draws on one global figure
_PAINT = re.compile(r"\x1b\[([0-9;]*)m|([^\x1b]+)")


@dataclass(frozen=True, eq=False)
class Series:
    x: Floats
    y: Floats
    kind: Kind = "points"
    style: Style = "accent"
    label: str = ""
    frames: bool = True  # the axes stretch to hold it
    thickness: float = 0.0  # of a bar, along x


@dataclass(frozen=True)
class Axis:
    title: str = ""
    span: tuple[float, float] | None = None
    names: Sequence[str] = ()  # of the places 0, 1, 2, ...
    write: Callable[[float], str] | None = None
    whole: bool = False  # ticks only at whole numbers


@dataclass(frozen=True, eq=False)
class Plot:
    series: Sequence[Series]  # later ones are drawn on top
    x: Axis = Axis()
    y: Axis = Axis()


@dataclass(frozen=True, eq=False)
class Chart:
    lines: list[Line]
    locate: Callable[[float, float], tuple[int, int] | None]  # a point's line and cell

    def marked(self, x: float, y: float) -> list[Line]:
        if (place := self.locate(x, y)) is None:
            return self.lines
        row, column = place
        return [
            *self.lines[:row],
            overlay(self.lines[row], column, [("◆", "bad")]),
            *self.lines[row + 1 :],
        ]


def extent(*runs: Floats) -> tuple[float, float]:
    known = [run if np.isfinite(run).all() else run[np.isfinite(run)] for run in runs]
    low = min((float(run.min()) for run in known if len(run)), default=0.0)
    high = max((float(run.max()) for run in known if len(run)), default=1.0)
    low, high = max(low, -1e300), min(high, 1e300)
    return (
        (low, high)
        if high - low > 1e-12 * abs(high) + 1e-300
        else (low - abs(low) / 10 - 1, high + abs(high) / 10 + 1)
    )


def draw(plot: Plot, width: int, height: int, ascii_only: bool = False) -> Chart:
    """With room, a line above names the y axis and the series, and a line below names the x axis."""
    titled = height >= 14
    rows = height - 1 - 2 * titled
    x_span = plot.x.span or extent(*(series.x for series in plot.series if series.frames))
    y_span = plot.y.span or extent(*(series.y for series in plot.series if series.frames))
    y_ticks = _ticks(plot.y, y_span, max(2, rows // 3))
    gutter = min(max((cells(text) for _, text in y_ticks), default=0), width // 3) + 1
    columns = width - gutter
    if rows < 2 or columns < 6:
        return Chart([], lambda x, y: None)
    across, up = (1, 1) if ascii_only else (2, 4)
    scale = _Scale(x_span, y_span, columns * across, rows * up, 1 if ascii_only else 3)

    def locate(x: float, y: float) -> tuple[int, int] | None:
        xs, ys = scale.dots(np.array([x]), np.array([y]))
        return (
            (titled + rows - 1 - int(ys[0]) // up, gutter + int(xs[0]) // across)
            if len(xs)
            else None
        )

    labels = {
        place[0] - titled: text for value, text in y_ticks if (place := locate(x_span[0], value))
    }
    lines: list[Line] = [
        [
            (
                pad(clip(labels.get(row, ""), gutter - 1), gutter - 1, left=False)
                + "│┤"[row in labels],
                "",
            ),
            *line,
        ]
        for row, line in enumerate(_canvas(plot, scale, columns, rows, ascii_only))
    ]
    x_ticks = _ticks(plot.x, x_span, max(2, columns // (14 if plot.x.write else 9)))
    room = columns // max(len(plot.x.names), 1) - 1 if plot.x.names else columns
    places = [
        (place[1], clip(text, max(room, 4)))
        for value, text in x_ticks
        if (place := locate(value, y_span[0]))
    ]
    lines.append([(_spread(places, width), "")])
    if titled:
        lines = [
            _legend(plot, width, ascii_only),
            *lines,
            [(clip(plot.x.title, columns).center(width + gutter).rstrip(), "dim")],
        ]
    return Chart(lines, locate)


@dataclass(frozen=True)
class _Scale:
    x: tuple[float, float]
    y: tuple[float, float]
    across: int
    up: int
    dash: int  # dots from one mark of a dashed line to the next

    def places(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        with np.errstate(all="ignore"):
            xs = (x - self.x[0]) * ((self.across - 1) / (self.x[1] - self.x[0]))
            return xs, (y - self.y[0]) * ((self.up - 1) / (self.y[1] - self.y[0]))

    def binned(self, xs: Floats, ys: Floats) -> tuple[Indices, Indices]:
        xs, ys = np.rint(xs), np.rint(ys)
        inside = (xs >= 0) & (xs < self.across) & (ys >= 0) & (ys < self.up)
        hit = np.zeros(self.across * self.up, dtype=bool)
        hit[(xs * self.up + ys)[inside].astype(np.intp)] = True
        return np.divmod(np.flatnonzero(hit), self.up)

    def dots(self, x: Floats, y: Floats) -> tuple[Indices, Indices]:
        return self.binned(*self.places(x, y))

    def of(self, series: Series) -> tuple[Indices, Indices]:
        xs, ys = self.places(series.x, series.y)
        if series.kind == "points":
            return self.binned(xs, ys)
        known = np.isfinite(xs) & np.isfinite(ys)
        xs, ys = xs[known], ys[known]
        if series.kind == "bars":
            reach = max(series.thickness * (self.across - 1) / (self.x[1] - self.x[0]) / 2, 0.5)
            floor = float(self.places(np.zeros(1), np.zeros(1))[1][0])
            gx, gy = np.divmod(np.arange(self.across * self.up), self.up)
            filled = np.zeros(len(gx), dtype=bool)
            for x, y in zip(xs, ys, strict=True):
                filled |= (
                    (abs(gx - x) <= reach)
                    & (gy >= min(y, floor) - 0.5)
                    & (gy <= max(y, floor) + 0.5)
                    & (y != floor)
                )
            return gx[filled], gy[filled]
        if not len(xs):
            return self.binned(xs, ys)
        travelled = np.append(0, np.cumsum(np.maximum(abs(np.diff(xs)), abs(np.diff(ys)))))
        pace = self.dash if series.kind == "dashes" else 1
        stops = np.linspace(0, travelled[-1], int(min(travelled[-1] / pace, 20_000)) + 2)
        return self.binned(np.interp(stops, travelled, xs), np.interp(stops, travelled, ys))


def _canvas(plot: Plot, scale: _Scale, columns: int, rows: int, ascii_only: bool) -> list[Line]:
    import plotext

    with _PLOTEXT:
        plotext.clear_figure()
        plotext.theme("clear")
        plotext.limit_size(False, False)
        plotext.plot_size(columns, rows)
        plotext.frame(False)
        plotext.xticks([])
        plotext.yticks([])
        plotext.xlim(0, scale.across - 1)
        plotext.ylim(0, scale.up - 1)
        for number, series in enumerate(plot.series):
            xs, ys = scale.of(series)
            if len(xs):
                marker = _ASCII_MARKS[series.kind] if ascii_only else "braille"
                plotext.scatter(xs.tolist(), ys.tolist(), marker=marker, color=number + 1)
        built: str = plotext.build()
    return [_painted(text, plot) for text in [*built.split("\n"), *[""] * rows][:rows]]


def _painted(text: str, plot: Plot) -> Line:
    """plotext's colours number the series, which have styles of our own."""
    line: Line = []
    style: Style = ""
    for code, run in _PAINT.findall(text):
        if run:
            line.append((run, style))
        else:
            style = plot.series[int(code[5:]) - 1].style if code.startswith("38;5;") else ""
    return line


def _legend(plot: Plot, width: int, ascii_only: bool) -> Line:
    keys: list[Span] = []
    for series in (series for series in plot.series if series.label):
        sample = _ASCII_MARKS[series.kind] * 2 if ascii_only else _SAMPLES[series.kind]
        keys += [(f"  {sample} ", series.style), (series.label, "dim")]
    room = width - sum(cells(text) for text, _ in keys)
    return (
        [(pad(clip(plot.y.title, room), room), "dim"), *keys]
        if room > 10
        else [(clip(plot.y.title, width), "dim")]
    )


def _ticks(axis: Axis, span: tuple[float, float], most: int) -> list[tuple[float, str]]:
    if axis.names:
        return [(float(place), name) for place, name in enumerate(axis.names)]
    power = 10 ** math.floor(math.log10((span[1] - span[0]) / (most + 1)))
    steps = [max(step * power, axis.whole) for step in (1, 2, 5, 10, 20)]
    runs = [
        np.arange(math.ceil(span[0] / step - 1e-9), math.floor(span[1] / step + 1e-9) + 1)
        * float(step)
        for step in steps
    ]
    fitting = next(place for place, run in enumerate(runs) if len(run) <= most + 1)
    values = (
        runs[fitting] if len(runs[fitting]) > 1 or not fitting else runs[fitting - 1]
    ).tolist()
    size = max(map(abs, span))
    unit, suffix = next(
        ((u, s) for u, s in ((1e9, "G"), (1e6, "M"), (1e3, "k")) if 5 * u <= size < 1e12), (1, "")
    )
    if any(round(10 * value / unit, 6) % 1 for value in values):  # 16.97k reads worse than 16,970
        unit, suffix = 1, ""
    write = axis.write or (lambda value: f"{value / unit:,.8g}{suffix}" if value else "0")
    return [(value, write(value)) for value in values]


def _spread(labels: list[tuple[int, str]], width: int) -> str:
    """Labels centred on their places, leaving out any that would touch the one before."""
    text = ""
    for place, label in labels:
        start = min(max(place - cells(label) // 2, 0), width - cells(label))
        if start > cells(text) or not text:
            text = pad(text, start) + label
    return text
