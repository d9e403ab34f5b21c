"""The Predict view's forecast: the periods after the table's last, as a table and a chart."""

from __future__ import annotations

from functools import partial

from ....core.errors import FitbenchError
from ....core.models.forecast import Forecast, forecast
from ....core.results.forecast import forecast_plot, forecast_table
from ....core.results.plot import Plot
from ....core.results.table import Table
from ....core.settings import Split
from ...state.results import Results
from ...widgets.chart_pane import ChartPane


class ForecastPane(ChartPane):
    heading = "Forecast"
    about = "The next periods, from the model refitted on all rows. W saves them, and C copies."
    periods = 0
    agreed: Split | None = None  # the user has agreed to learn from its test rows

    def forecast(self) -> Forecast:
        fit = self.results.fit
        if fit.rows["test"] and not fit.test_open and fit.dataset.split != self.agreed:
            raise FitbenchError("The split has changed.", "Press N twice to forecast again.")
        key = (fit.covariance, fit.spec, self.periods)
        return self.results.tasks.need("forecast", key, partial(forecast, fit, self.periods))

    def result(self) -> Table:
        found = self.forecast()
        return self.need(found, partial(forecast_table, found))

    def caption(self) -> str:
        return " ".join(self.result().footnotes)


class ForecastChartPane(ChartPane):
    about = "The data so far, and the forecast with its 95% interval. P saves it."

    def __init__(self, results: Results, table: ForecastPane) -> None:
        super().__init__(results, classes="right results")
        self._table = table

    def result(self) -> Plot:
        found = self._table.forecast()
        return self.need(found, partial(forecast_plot, found))
