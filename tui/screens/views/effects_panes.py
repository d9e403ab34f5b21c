"""The panes of the Effects view, and the choice that they share."""

from __future__ import annotations

from contextlib import suppress
from functools import partial

from ....core.errors import FitbenchError
from ....core.inference.effects.effect import Effect, effect_of
from ....core.inference.effects.grid import Averaging, ReferenceGrid
from ....core.inference.effects.importance import Importance, importance_of
from ....core.inference.effects.inputs import Inputs
from ....core.results.effects import tables
from ....core.results.effects.plots import effect_figure
from ....core.results.effects.sentence import effect_sentence
from ....core.results.plot import Figure
from ....core.results.table import Table, TableColumn
from ...render.lines import Line, wrap
from ...state.cursor import after
from ...state.results import Results
from ...state.tasks import Pending
from ...widgets.chart_pane import ChartPane
from ...widgets.list_pane import TablePane
from ...widgets.pane import OnColumn, Pane, inset

AT_ONCE_CELLS = 1_000_000  # training rows times terms; more are worked on a thread
MODEL_TABLES = ("anova", "standardised")  # the same for every column
TABLES = ("effect", "estimates", *MODEL_TABLES)


class RankingPane(TablePane, OnColumn):
    heading = "Columns"
    about = (
        "The model's columns, by how much the held-out error rises when each is shuffled. With no "
        "rows held out, the error is out of fold."
    )
    heads_in_title = True
    tight = True
    _chosen: str | None = None  # it is followed when the order changes

    def importance(self) -> Importance:
        fit = self.results.fit
        return self.results.tasks.need("importance", fit.estimated, lambda: importance_of(fit))

    def result(self) -> Table:
        """Where the columns cannot be ranked, they are still listed."""
        fit = self.results.fit
        found = None
        with suppress(FitbenchError):
            found = self.importance()

        def make() -> Table:
            names = Inputs.of(fit.design, fit.dataset.recipe).names
            if not names:
                raise FitbenchError("This model has no predictors.", "Press f to add some.")
            table = Table([TableColumn("column", "", names, kind="name")])
            if found:
                table = tables.importance_table(found).changed("rise", head=found.error_name)
                if found.scale and found.error > 0:  # a rise in log units would tell nobody much
                    shares = [f"{rise / found.error:+z,.0%}" for rise in found.rises.values()]
                    table = table.changed("rise", written=shares)
            listed = table["column"].cells
            # Groups and exposures are ranked, but are not what a study is about.
            nodes = [*(one.node for one in fit.design.groupings), *fit.design.formula.offsets]
            aside = {name for node in nodes for name in node.names}
            first = next((place for place, name in enumerate(listed) if name not in aside), 0)
            self.scroller.cursor = listed.index(self._chosen) if self._chosen in listed else first
            return table

        return self.need((fit.estimated, found), make)

    def title(self) -> str:
        return f"Columns{self.position()}"

    def move(self, down: int, right: int) -> None:
        super().move(down, right)
        self._chosen = self.column

    @property
    def column(self) -> str:
        return str(self.result()["column"].cells[self.cursor])


class Chosen:
    """The effect that the panes show: of the ranking's column, split by another if one is set."""

    def __init__(self, results: Results, ranking: RankingPane) -> None:
        self._results = results
        self._ranking = ranking
        self.split_by: str | None = None
        self.averaging: Averaging | None = None

    def grid(self) -> ReferenceGrid:
        fit = self._results.fit
        work = partial(ReferenceGrid.of, fit, self.averaging)
        return self._results.tasks.need("grid", (fit.covariance, self.averaging), work)

    def switch_averaging(self) -> str:
        """It returns what the other columns are now held at, in words."""
        self.averaging = "observed" if self.grid().averaging == "equal" else "equal"
        return tables.how_held(self.averaging)

    def effect(self) -> Effect:
        grid = self.grid()
        name = self._ranking.column
        others = grid.predictors.by_name.keys() - {name}
        by = self.split_by if self.split_by in others else None
        fit = grid.fit
        size = fit.rows["train"] * len(fit.design.spans) * len(fit.estimates.by_outcome) ** 2
        quick = size < AT_ONCE_CELLS and fit.dataset.source.held and by is None
        return self._results.tasks.need(
            "effect", (grid, name, by), lambda: effect_of(grid, name, by), quick
        )


class EffectPane(ChartPane):
    heading = "Effect"
    about = (
        "The prediction along one column, with its 95% confidence interval. Other numbers are at "
        "their training means, and other categories are averaged over their levels."
    )

    def __init__(self, results: Results, chosen: Chosen) -> None:
        super().__init__(results)
        self._chosen = chosen

    def result(self) -> Figure:
        effect = self._chosen.effect()
        cells = max(self.size.area, 1)
        return self.need((effect, cells), lambda: effect_figure(effect, cells))

    def title(self) -> str:
        """The sentence below says "optimistic" too, so that goes first where room is short."""
        title = super().title()
        return title if len(title) <= self.width - 4 else title.removesuffix(" (optimistic)")


class SentencePane(Pane):
    DEFAULT_CSS = "SentencePane { height: 2; }"
    titled = False

    def __init__(self, results: Results, chosen: Chosen) -> None:
        super().__init__(results)
        self._chosen = chosen

    def draw(self, width: int, height: int) -> list[Line]:
        with suppress(Pending, FitbenchError):  # the chart's pane says why there is none
            effect = self._chosen.effect()
            sentence = self.need(effect, lambda: effect_sentence(effect))
            return inset(wrap(sentence, width - 2, "bold"))
        return []


class DetailsPane(ChartPane):
    heading = "Details"
    about = (
        "A category's contrasts, or a number's average slope. Its other tables are the estimates, "
        "the analysis of variance and the standardised coefficients."
    )
    kind = TABLES[0]

    def __init__(self, results: Results, chosen: Chosen) -> None:
        super().__init__(results)
        self._chosen = chosen

    def result(self) -> Table:
        kind = self.kind
        if kind in MODEL_TABLES:
            fit = self.results.fit
            make = tables.anova_table if kind == "anova" else tables.standardised_table
            return self.need((fit.covariance, kind), lambda: tables.for_reading(make(fit)), False)
        effect = self._chosen.effect()
        return self.need((effect, kind), lambda: tables.for_reading(_table_of(effect, kind)))

    def wanted_height(self, width: int) -> int:
        """A table of the whole model asks for all of its lines."""
        if self.kind in MODEL_TABLES:
            with suppress(Pending, FitbenchError):
                caption = wrap(self.caption(), width - 1, first=" ") if self.caption() else []
                return 2 + len(self.result()) + len(caption)  # with the title and the header
        return 0

    def next_table(self) -> None:
        self.kind = after(self.kind, TABLES)

    def caption(self) -> str:
        return " ".join(self.result().footnotes)


def _table_of(effect: Effect, kind: str) -> Table:
    if kind == "effect" and effect.contrasts:
        return tables.contrast_table(effect)
    if kind == "effect" and effect.slopes:
        return tables.slope_table(effect)
    return tables.estimate_table(effect)
