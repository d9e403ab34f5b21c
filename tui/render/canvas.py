"""A plot's series as cells of braille dots, which plotext draws.

A cell has one colour. It keeps the dots of every series that falls in it, so nothing is erased,
and takes the colour of a line that crosses it, so the line shows through a thin cloud of points.
A cell that is shaded has no dots in which a line could be seen, so it keeps the points' colour.
"""

from __future__ import annotations

import re
import threading
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...core.results.plot import Series, Shape
from ...core.table import Flags, Floats
from .axes import Ruler
from .lines import Line, Style

IntegerArray = NDArray[np.intp]
ASCII_MARKS: dict[Shape, str] = {
    "points": "o",
    "line": "+",
    "dashes": "-",
    "bars": "#",
    "band": ".",
}
_LAYERS: tuple[Shape, ...] = ("band", "bars", "points", "line", "dashes")  # the last is on top
_MOST_STOPS = 20_000
_PLOTEXT = threading.Lock()  # it draws on one global figure
_PAINT = re.compile(r"\x1b\[([0-9;]*)m|([^\x1b]+)")


class Canvas:
    """Arrays of dots are (across, up), and arrays of cells (columns, rows), from the lower left."""

    def __init__(self, x: Ruler, y: Ruler, ascii_only: bool) -> None:
        self.x = x
        self.y = y
        self.ascii_only = ascii_only
        self.dots_across = 1 if ascii_only else 2  # in a cell
        self.dots_up = 1 if ascii_only else 4
        self.shape = (x.size * self.dots_across, y.size * self.dots_up)

    def lines(self, all_series: Sequence[Series]) -> list[Line]:
        layers = sorted(all_series, key=lambda series: _LAYERS.index(series.shape))
        dots = np.zeros(self.shape, dtype=bool)
        points = np.zeros((self.x.size, self.y.size), dtype=np.intp)
        owner = np.full(points.shape, -1)  # the series whose colour each cell takes
        cloud = owner.copy()  # the same, if there were only points
        for number, series in enumerate(layers):
            counts = self._counts(series)
            in_cell = self._by_cell(counts)
            dots |= counts > 0
            # The eye carries a straight guide across a cloud, so it leaves the cloud its colour.
            yields = (points > 2) & (series.shape == "dashes")
            owner[(in_cell > 0) & ~yields] = number
            if series.shape == "points":
                points += in_cell
                cloud[in_cell > 0] = number
        glyphs = self._glyphs(layers, owner, points)
        if not self.ascii_only:
            owner = np.where(glyphs == "", owner, cloud)
        return self._drawn(dots, owner, glyphs, [series.tone for series in layers])

    def _glyphs(
        self, layers: Sequence[Series], owner: IntegerArray, points: IntegerArray
    ) -> NDArray[np.str_]:
        """Each cell's character, or nothing where its dots are drawn.

        A cell that holds more points than its dots can show is shaded by how many.
        """
        peak = points.max()
        if self.ascii_only:
            glyphs = np.array([*(ASCII_MARKS[series.shape] for series in layers), ""])[owner]
            glyphs[(points > 0) & (glyphs != "o")] = "*"  # a point on a line
            glyphs[(glyphs == "o") & (points >= max(3, peak / 5))] = "O"
            glyphs[(glyphs == "O") & (points >= max(6, peak / 2))] = "@"
            return glyphs
        glyphs = np.full(points.shape, "")
        glyphs[points >= max(12, peak / 20)] = "⣿"
        glyphs[points >= max(25, peak / 4)] = "▒"
        glyphs[points >= max(75, peak * 0.6)] = "▓"
        return glyphs

    def _by_cell(self, counts: IntegerArray) -> IntegerArray:
        blocks = counts.reshape(self.x.size, self.dots_across, self.y.size, self.dots_up)
        return np.asarray(blocks.sum(axis=(1, 3)))

    def _places(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        return self.x.places(x) * self.dots_across, self.y.places(y) * self.dots_up

    def _binned(self, xs: Floats, ys: Floats) -> IntegerArray:
        across, up = self.shape
        inside = (xs >= 0) & (xs < across) & (ys >= 0) & (ys < up)
        places = xs[inside].astype(np.intp) * up + ys[inside].astype(np.intp)
        return np.bincount(places, minlength=across * up).reshape(self.shape)

    def _counts(self, series: Series) -> IntegerArray:
        """How many of the series' marks fall on each dot."""
        xs, ys = self._places(series.x, series.y)
        if series.shape == "points":
            return self._binned(xs, ys)
        if series.shape == "bars":
            return self._bars(xs, ys, series.thickness)
        counts = self._path(xs, ys)
        if series.upper is not None:
            counts += self._path(*self._places(series.x, series.upper))
        if series.shape == "dashes":
            # Whole cells are skipped, so that another line on the same path shows between them.
            counts[np.arange(self.shape[0]) // self.dots_across % 2 == 1] = 0
        return counts

    def _path(self, xs: Floats, ys: Floats) -> IntegerArray:
        known = np.isfinite(xs) & np.isfinite(ys)
        xs = xs[known]
        ys = ys[known]
        if len(xs) < 2:
            return self._binned(xs, ys)
        travelled = np.append(0, np.cumsum(np.maximum(abs(np.diff(xs)), abs(np.diff(ys)))))
        stops = np.linspace(0, travelled[-1], int(min(travelled[-1], _MOST_STOPS)) + 2)
        return self._binned(np.interp(stops, travelled, xs), np.interp(stops, travelled, ys))

    def _bars(self, xs: Floats, ys: Floats, thickness: float) -> IntegerArray:
        reach = max(thickness / self.x.per_cell * self.dots_across / 2, 0.5)
        floor = float(self._places(np.zeros(1), np.zeros(1))[1][0])
        across, up = np.indices(self.shape) + 0.5
        counts = np.zeros(self.shape, dtype=np.intp)
        for x, y in zip(xs, ys, strict=True):
            if np.isfinite(y) and y != floor:
                within = (up >= min(y, floor) - 0.5) & (up <= max(y, floor) + 0.5)
                counts += (abs(across - x) <= reach) & within
        return counts

    def _drawn(
        self, dots: Flags, owner: IntegerArray, glyphs: NDArray[np.str_], styles: Sequence[Style]
    ) -> list[Line]:
        import plotext

        xs, ys = np.nonzero(dots)
        in_cell = (xs // self.dots_across, ys // self.dots_up)
        owners = owner[in_cell]
        markers = glyphs[in_cell]
        with _PLOTEXT:
            plotext.clear_figure()
            plotext.theme("clear")
            plotext.limit_size(False, False)
            plotext.plot_size(self.x.size, self.y.size)
            plotext.frame(False)
            plotext.xticks([])
            plotext.yticks([])
            plotext.xlim(0, self.shape[0] - 1)
            plotext.ylim(0, self.shape[1] - 1)
            for number, marker in set(zip(owners.tolist(), markers.tolist(), strict=True)):
                chosen = (owners == number) & (markers == marker)
                x, y = self._for_plotext(xs[chosen], ys[chosen], whole_cells=bool(marker))
                plotext.scatter(x, y, marker=marker or "braille", color=number + 1)
            built: str = plotext.build()
        texts = built.split("\n") + [""] * self.y.size
        return [_painted(text, styles) for text in texts[: self.y.size]]

    def _for_plotext(
        self, xs: IntegerArray, ys: IntegerArray, whole_cells: bool
    ) -> tuple[list[float], list[float]]:
        """plotext spreads its limits over the dots for braille, but over the cells otherwise."""
        if not whole_cells:
            return xs.tolist(), ys.tolist()
        columns, rows = np.unique([xs // self.dots_across, ys // self.dots_up], axis=1)
        x = columns * (self.shape[0] - 1) / (self.x.size - 1)
        y = rows * (self.shape[1] - 1) / (self.y.size - 1)
        return x.tolist(), y.tolist()


def _painted(text: str, styles: Sequence[Style]) -> Line:
    """plotext's colours number the series, which have styles of our own."""
    line: Line = []
    style: Style = ""
    for code, run in _PAINT.findall(text):
        if run:
            line.append((run, style))
        else:
            style = styles[int(code[5:]) - 1] if code.startswith("38;5;") else ""
    return line
