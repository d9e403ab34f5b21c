"""The Columns view: what each column holds, and the picker of variables."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ...core.errors import FitbenchError
from ...core.rows.describe import Description, Profile, correlations, describe, shown_rows
from ...core.rows.split import TEST
from ...core.table import Floats
from ..render import plots
from ..render.charts import Axis, Plot, Series
from ..render.columns import profile_columns, profile_items
from ..render.grid import Col, grid
from ..render.lines import Line, Span, clip, clip_middle, flow, wrap
from ..render.numbers import decimals, rate
from ..widgets.chart import ChartPane, Picture, Points, RowChartPane
from ..widgets.pane import ListPane, OnColumn, Pane, View, beside, inset

if TYPE_CHECKING:
    from ..app.workbench import Workbench


def description(app: Workbench) -> Description:
    table, training = app.state.table, app.results.training_only
    quick = table.dataset.rows * len(table.dataset.columns) < 300_000
    return app.tasks.need(
        "description", (table, training), lambda: describe(table, training), quick
    )


def profile_under_cursor(app: Workbench) -> Profile:
    return next(
        profile for profile in description(app).columns if profile.column.name == app.column
    )


class ColumnsPane(ListPane, OnColumn):
    name = "Columns"
    about = "[y] is the response, and [x] is in the model. The response's figures leave out the sealed test rows."

    def __init__(self, app: Workbench) -> None:
        super().__init__(app)
        self.correlating = False
        self.across = 0  # the first column of the correlation table that is in view

    def labels(self) -> Sequence[str]:
        return list(self.app.state.built.table.dataset.columns)

    @property
    def cursor(self) -> int:
        return self.labels().index(self.app.column)

    def move(self, down: int, right: int) -> None:
        self.scroller.cursor, self.across = self.cursor, max(self.across + 3 * right, 0)
        super().move(down, right)
        self.app.column = self.labels()[self.scroller.cursor]

    def title(self) -> str:
        found, name = description(self.app), "Correlations" if self.correlating else self.name
        rows = (
            f"the {found.rows:,} training rows"
            if found.training_only
            else f"all {found.rows:,} rows"
        )
        table = self.app.state.table
        sealed = table.sealed and not found.training_only and (table.partition == TEST).any()
        return f"{name}{self.position()}: {rows}" + (
            "; the response without its test rows" if sealed else ""
        )

    def _ticks(self) -> Col:
        fit = self.app.state.built.fit
        marks: dict[str, Span] = dict.fromkeys(
            fit.design.formula.predictors if fit else (), ("[x]", "good")
        )
        marks |= dict.fromkeys(fit.design.formula.response.names if fit else (), ("[y]", "marked"))
        return Col("", [marks.get(name, ("[ ]", "dim")) for name in self.labels()])

    def draw(self, width: int, height: int) -> list[Line]:
        self.scroller.cursor, found, fit = (
            self.cursor,
            description(self.app),
            self.app.state.built.fit,
        )
        if self.correlating:
            return self.listed(self._correlations(width - 1), height)
        key = found, fit and fit.estimated, width
        return self.listed(
            self.app.tasks.now(
                "profiles",
                key,
                lambda: grid([self._ticks(), *profile_columns(found.columns)], width - 1),
            ),
            height,
        )

    def _correlations(self, width: int) -> list[Line]:
        table, training = self.app.state.table, self.app.results.training_only
        names, matrix, _ = self.app.tasks.need(
            "correlations", (table, training), lambda: correlations(table, training)
        )
        count, place = (width - 24) // 9, {name: number for number, name in enumerate(names)}
        self.across = max(min(self.across, len(names) - count), 0)

        def cell(name: str, row: Floats) -> Span:
            r = row[place[name]] if name in place else np.nan
            return "" if np.isnan(r) else decimals(r, 2), "bold" if abs(r) >= 0.7 else "" if abs(
                r
            ) >= 0.3 else "dim"

        shown = zip(names[self.across :][:count], matrix[self.across :], strict=False)
        columns = [
            Col(clip_middle(head, 8), [cell(name, row) for name in self.labels()])
            for head, row in shown
        ]
        more = Col("→" * (self.across + count < len(names)), [""] * len(self.labels()))
        return grid(
            [
                self._ticks(),
                Col("← " * bool(self.across), self.labels(), left=True, least=16),
                *columns,
                more,
            ],
            width,
        )


class FiguresPane(Pane):
    titled = False

    def draw(self, width: int, height: int) -> list[Line]:
        profile = profile_under_cursor(self.app)
        return inset([flow(([(item, "")] for item in profile_items(profile)), width - 1)])


class DistributionPane(ChartPane):
    def title(self) -> str:
        return self.app.column

    def quick(self) -> bool:
        return True

    def draw(self, width: int, height: int) -> list[Line]:
        profile = profile_under_cursor(self.app)
        if profile.column.problem:
            return wrap(
                f"{profile.column.problem} Here, R and t set those.", width - 1, "warn", first=" "
            )
        if not profile.levels:
            return super().draw(width, height)
        levels = (
            sorted(profile.levels.items(), key=lambda item: -item[1])
            if len(profile.levels) > height
            else list(profile.levels.items())
        )
        shown, most = levels[: height - (len(levels) > height)], max(profile.levels.values())
        room = max(width - 18 - min(max(len(level) for level, _ in shown), 14), 4)
        columns = [
            Col("", [clip(level, 14) for level, _ in shown], left=True),
            Col("", [f"{count:,}" for _, count in shown]),
            Col("", [(rate(count / profile.count), "dim") for _, count in shown]),
            Col(
                "",
                [("▇" * round(room * count / most) or "·", "accent") for _, count in shown],
                True,
                0,
                4,
                prose=True,
            ),
        ]
        return inset(
            [
                *grid(columns, width - 1)[1:],
                [(f"and {len(levels) - len(shown)} more" * (len(levels) > height), "dim")],
            ]
        )

    def picture(self) -> tuple[Hashable, Callable[[], Picture]]:
        profile, bins = profile_under_cursor(self.app), min(max((self.width - 8) // 2, 4), 40)
        if not len(profile.sample):
            raise FitbenchError(
                "Too many different values to chart."
                if profile.count
                else "Every value is missing."
            )

        def make() -> Picture:
            distinct, counts, step = plots.histogram(profile.sample, bins)
            heights = counts * profile.count / len(profile.sample)
            axis = replace(
                plots.along(distinct, profile.column)[1],
                span=(distinct[0] - step / 2, distinct[-1] + step / 2),
            )
            bars = Series(distinct, heights, "bars", thickness=0.8 * step)
            return Plot([bars], axis, Axis("rows", (0, float(heights.max())), whole=True)), None

        return profile, make


class AgainstResponsePane(RowChartPane):
    name = "Against the response"
    about = "The response against the column under the cursor. The arrows walk the points, from the right."

    def title(self) -> str:
        target = self.app.results.fit.design.target.label
        return f"{target} against {'its row' if self.app.column == target else self.app.column}"

    def picture(self) -> tuple[Hashable, Callable[[], Picture]]:
        fit = self.app.results.fit
        table = self.app.state.table
        name = self.app.column
        training = self.app.results.training_only

        def make() -> Picture:
            x, axis = plots.along(table.column(name), table.dataset.columns[name])
            if name == fit.design.target.label:
                x, axis = (table.index + 1).astype(float), Axis("row", whole=True)
            places = np.flatnonzero(
                shown_rows(table, training) & np.isfinite(x + fit.predictions.observed)
            )
            x, y, label = x[places], fit.predictions.observed[places], fit.design.target.label
            if fit.design.classes:
                rates = Series(*plots.binned_rates(x, y, bool(axis.names)), "line", "warn", "rate")
                y = y + plots.jitter(len(y), 0.1)
                return Plot(
                    [Series(x, y), rates], axis, Axis(f"{label} = {fit.design.classes.positive}")
                ), Points(places, x, y, x)
            return Plot([Series(x, y)], axis, Axis(label)), Points(
                places, x, y, x - x.min(initial=0)
            )

        return (fit.estimated, table, name, training), make


class ColumnsView(View):
    hinted = "y space c v t m f tab z"

    def __init__(self, app: Workbench) -> None:
        super().__init__(app)
        self.columns, self.figures = ColumnsPane(app), FiguresPane(app)
        self.distribution, self.against = DistributionPane(app), AgainstResponsePane(app)
        self.panes = [self.columns, self.against]

    def toggle_rows(self) -> None:
        self.app.results.training_only = not self.app.results.training_only

    def toggle_correlations(self) -> None:
        self.columns.correlating = not self.columns.correlating

    def lay_out(self, width: int, height: int) -> list[Line]:
        top = max(min(len(self.columns.labels()) + 2, height - max(8, height * 2 // 5)), 4)
        low, left = height - top - 1, width // 2
        # Each move redraws both charts, and a plain divider saves a slow link two escape sequences a line.
        charts = beside(
            self.distribution.frame(left, low),
            self.against.frame(width - left - 1, low),
            divider="",
        )
        return [*self.columns.frame(width, top), *charts, *self.figures.frame(width, 1)]
