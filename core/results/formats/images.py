"""A chart as PNG or SVG, drawn by matplotlib, which is imported only here and only when needed."""

from __future__ import annotations

import io
import textwrap
import threading
import warnings
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from ...table import Indices, day_label
from ..characters import cells, clip, plain
from ..date_ticks import calendar_ticks
from ..plot import SYMBOLS, Axis, Figure, Intervals, Plot, Series
from ..table import Table, Tone

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis as DrawnAxis

WIDTH = 5.0  # inches
HEIGHT = 3.7
DOTS_PER_INCH = 200
MOST_VECTOR_POINTS = 2_000  # more are drawn as one bitmap, which keeps an SVG small
MOST_INTERVALS = 300
CELLS = 256  # along each axis, so that a cell is about half as wide as a point
MOST_IN_A_CELL = 12  # points; so many already make its colour solid
_COLOURS: dict[Tone, str] = {
    "": "#333333",
    "dim": "#8c96a3",
    "bold": "#000000",
    "accent": "#1f6f9f",
    "good": "#23803f",
    "bad": "#c0392b",
    "warn": "#e07b14",
    "marked": "#8250b5",
}
_MARKERS = dict(zip(SYMBOLS, "os^XvP", strict=True))
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a dollar in a name is a dollar
    "svg.fonttype": "none",  # text stays text, in the reader's own fonts
    "svg.hashsalt": "fitbench",  # the same chart gives the same bytes
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8c96a3",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlelocation": "left",
    "axes.titlesize": 10.5,
    "grid.color": "#eceff3",
    "legend.frameon": False,
    "legend.fontsize": 8.5,
}
_MATPLOTLIB = threading.Lock()  # its settings are global


def image(figure: Figure | Table, to: Literal["png", "svg"], titled: bool = True) -> bytes:
    import matplotlib
    from matplotlib.figure import Figure as Page

    stream = io.BytesIO()
    # It warns of each character that its own font lacks.
    with _MATPLOTLIB, matplotlib.rc_context(_STYLE), warnings.catch_warnings(action="ignore"):
        page = Page(_size(figure), layout="constrained")
        axes = page.add_subplot()
        if isinstance(figure, Plot):
            _draw_plot(axes, figure)
        elif isinstance(figure, Intervals):
            _draw_intervals(axes, figure)
        else:
            _draw_table(axes, figure)
        if titled:
            axes.set_title(_label(figure.title))
        metadata = {"Date": None} if to == "svg" else {}
        page.savefig(stream, format=to, dpi=DOTS_PER_INCH, metadata=metadata)
    return stream.getvalue()


def _size(figure: Figure | Table) -> tuple[float, float]:
    if isinstance(figure, Plot):
        return WIDTH, HEIGHT
    if isinstance(figure, Intervals):
        items = figure.items[:MOST_INTERVALS]
        return WIDTH, 0.9 + sum(0.07 + 0.15 * len(_name(item.name).split("\n")) for item in items)
    letters = sum(max(map(cells, [column.head, *column.texts])) + 3 for column in figure.columns)
    return min(max(0.09 * letters, 3), 40), min(0.7 + 0.28 * (len(figure) + 1), 80)


def _label(text: str) -> str:
    return textwrap.fill(clip(plain(text), 150), 52)


def _name(text: str) -> str:
    return textwrap.fill(plain(text), 36)


def _draw_plot(axes: Axes, plot: Plot) -> None:
    drawn = []
    for series in plot.series:
        artist = _draw_series(axes, series, plot)
        if found := plot.symbols.get(series):
            style: dict[str, Any] = {"color": _COLOURS[series.tone], "linestyle": "none"}
            marks = axes.plot(found.x, found.y, marker=_MARKERS[found.symbol], zorder=3, **style)
            artist = (artist, marks[0])  # the legend draws one over the other
        drawn.append((artist, plain(series.label)))
    _draw_axis(axes.xaxis, plot.x, plot.x_span)
    _draw_axis(axes.yaxis, plot.y, plot.y_span)
    axes.set_xlim(_padded(plot.x_span))
    axes.set_ylim(_padded(plot.y_span))
    if keys := [(artist, label) for artist, label in drawn if label]:
        # Outside the axes it hides no point, and costs no search for a free corner.
        artists, labels = zip(*keys, strict=True)
        axes.figure.legend(artists, labels, loc="outside lower center", ncols=min(len(keys), 3))


def _padded(span: tuple[float, float]) -> tuple[float, float]:
    margin = 0.03 * (span[1] - span[0])
    return span[0] - margin, span[1] + margin


def _draw_series(axes: Axes, series: Series, plot: Plot) -> Any:
    x = series.x
    y = series.y
    colour = _COLOURS[series.tone]
    if series.shape == "bars":
        return axes.bar(x, y, series.thickness, color=colour)
    if series.upper is not None:
        return axes.fill_between(
            x, y, series.upper, color=colour, alpha=0.25, linewidth=0, zorder=2.1
        )
    if series.shape == "points":
        # The more points there are, the fainter each is, so that dense regions look denser.
        style: dict[str, Any] = {
            "linestyle": "none",
            "marker": "o",
            "markersize": 4 if len(x) < 1_000 else 2.5,
            "markeredgewidth": 0,
            "alpha": float(np.clip(12 / np.sqrt(len(x) + 1), 0.3, 0.75)),
            "rasterized": len(x) > MOST_VECTOR_POINTS,
        }
        visible = _visible(series, plot)
        x = x[visible]
        y = y[visible]
    elif series.shape == "dashes":
        style = {"linestyle": "--", "linewidth": 1, "zorder": 4}
    else:
        style = {"linewidth": 1.7, "zorder": 3}
    return axes.plot(x, y, color=colour, **style)[0]


def _visible(series: Series, plot: Plot) -> Indices:
    """The points that change the picture. Of a million, most would be hidden under the others."""
    places = np.zeros(len(series.x), np.uint16)
    for values, span in ((series.x, plot.x_span), (series.y, plot.y_span)):
        shares = np.interp(values, _padded(span), (0, CELLS - 1))
        places = places * CELLS + np.nan_to_num(shares).astype(np.uint16)
    order = np.argsort(places, kind="stable")
    hidden = places[order[MOST_IN_A_CELL:]] == places[order[:-MOST_IN_A_CELL]]
    return np.delete(np.arange(len(order)), order[MOST_IN_A_CELL:][hidden])


def _draw_axis(drawn: DrawnAxis, axis: Axis, span: tuple[float, float]) -> None:
    from matplotlib.ticker import FuncFormatter, MaxNLocator

    def number(value: float, place: int) -> str:
        return f"{value:z,.10g}" if abs(value) >= 10_000 else f"{value:z.6g}"

    drawn.set_label_text(_label(axis.title))
    if axis.names:
        crowded = sum(cells(name) + 2 for name in axis.names) > 50
        turned: dict[str, Any] = {"rotation": 40, "ha": "right"} if crowded else {}
        drawn.set_ticks(range(len(axis.names)), [_name(name) for name in axis.names], **turned)
    elif axis.dates and (dates := calendar_ticks(span, 7)):
        drawn.set_ticks(list(dates), list(dates.values()))
    elif axis.dates:
        drawn.set_major_locator(MaxNLocator(4, integer=True))
        drawn.set_major_formatter(FuncFormatter(lambda days, _: day_label(days)))
    else:
        drawn.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10], integer=axis.whole))
        drawn.set_major_formatter(FuncFormatter(number))


def _draw_intervals(axes: Axes, intervals: Intervals) -> None:
    items = intervals.items[:MOST_INTERVALS]
    places = range(len(items))
    colours = [_COLOURS["warn" if item.chosen else "accent"] for item in items]
    axes.hlines(places, [item.low for item in items], [item.high for item in items], colours)
    axes.scatter([item.estimate for item in items], places, s=18, c=colours, zorder=3)
    if intervals.reference is not None:
        axes.axvline(intervals.reference, color=_COLOURS[""], linestyle="--", linewidth=1)
    axes.set_yticks(places, [_name(item.name) for item in items], fontsize=8.5)
    axes.set_ylim(len(items) - 0.4, -0.6)
    axes.set_xlim(_padded(intervals.span))
    _draw_axis(axes.xaxis, intervals.axis, intervals.span)
    axes.locator_params(axis="x", nbins=3)
    if len(items) < len(intervals.items):
        axes.set_ylabel(f"the first {len(items)} of {len(intervals.items):,}")


def _draw_table(axes: Axes, table: Table) -> None:
    axes.set_axis_off()
    rows = [list(row) for row in zip(*(column.texts for column in table.columns), strict=True)]
    heads = [plain(column.head) for column in table.columns]
    drawn = axes.table(rows, colLabels=heads, colLoc="right", edges="horizontal", loc="center")
    drawn.auto_set_font_size(False)
    drawn.auto_set_column_width(range(len(heads)))
    drawn.scale(1, 1.4)
