"""The Select view's panes for a lasso, ridge or elastic net. They share one place on the path."""

from __future__ import annotations

import numpy as np

from ....core.results import lambda_path as results
from ....core.results.plot import Plot
from ....core.results.table import Table
from ...state.path_walker import PathWalker
from ...state.results import Results
from ...widgets.chart_pane import ChartPane
from ...widgets.list_pane import TablePane
from ...widgets.pane import Pane


class OnPath(Pane):
    """A pane that shows a path of lambdas."""


class _PathChart(ChartPane, OnPath):
    def __init__(self, shown: Results, walker: PathWalker, classes: str) -> None:
        super().__init__(shown, classes=classes)
        self._walker = walker

    def move(self, down: int, right: int) -> None:
        self._walker.move(down + right)

    def pick(self, x: int, y: int) -> None:
        if self._chart:
            places = self._chart.x.places(results.depths(self._walker.traced()[1]))
            nearest = int(np.nanargmin(np.abs(places - (x - self._chart.gutter - 0.5))))
            self._walker.move(nearest - self._walker.place)


class PathErrorPane(_PathChart):
    heading = "Error against lambda"
    about = (
        "The error by ten folds, as the penalty weakens from left to right. The upright lines "
        "are at 1se and min. The arrows move along the path."
    )

    def result(self) -> Plot:
        fit, path = self._walker.traced()
        return self.need(path, lambda: results.error_plot(fit, path))

    def mark(self) -> tuple[float, float]:
        fit, path = self._walker.traced()
        place = self._walker.place
        return results.depths(path)[place], results.shown_errors(fit, path)[place]


class CoefficientPathPane(_PathChart):
    heading = "Coefficient paths"
    about = "Each coefficient times its column's standard deviation. The three largest are named."

    def result(self) -> Plot:
        fit, path = self._walker.traced()
        place = self._walker.place
        return self.need((path, place), lambda: results.coefficient_plot(fit, path, place))


class KeptPane(TablePane, OnPath):
    heading = "Kept"
    about = "The coefficients that are not 0 at this lambda. ← and → move along the path."
    heads_in_title = True
    marks_when_inactive = False

    def __init__(self, shown: Results, walker: PathWalker) -> None:
        super().__init__(shown, classes="results")
        self._walker = walker

    def result(self) -> Table:
        fit, path = self._walker.traced()
        place = self._walker.place
        return self.need((path, place), lambda: results.place_table(fit, path, place))

    def title(self) -> str:
        return self.result().title

    def move(self, down: int, right: int) -> None:
        super().move(down, right)
        self._walker.move(right)
