"""The Effects view: which columns matter, and what each goes with."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from ....core.errors import FitbenchError
from ....core.inference.effects.effect import Effect, effect_of
from ....core.inference.effects.grid import Averaging, ReferenceGrid
from ....core.inference.effects.importance import Importance, importance_of
from ....core.inference.effects.inputs import Inputs
from ....core.notes import Note
from ....core.results.effects import tables
from ....core.results.effects.plots import effect_figure
from ....core.results.effects.sentence import effect_sentence
from ....core.results.plot import Figure
from ....core.results.table import Table, TableColumn
from ...render.lines import Line, wrap
from ...state.app_state import AppState
from ...state.cursor import after
from ...state.results import Results
from ...state.tasks import Pending
from ...widgets.chart_pane import ChartPane
from ...widgets.list_pane import TablePane
from ...widgets.pane import OnColumn, Pane, inset
from ..command import Command
from ..dialogs.menu import choose
from ..view import View

AT_ONCE_CELLS = 1_000_000  # training rows times terms; more are worked on a thread
NO_SPLIT = "(no split)"
TABLES = ("effect", "estimates", "anova", "standardised")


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
            listed = table["column"].cells
            self.scroller.cursor = listed.index(self._chosen) if self._chosen in listed else 0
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
        if kind in ("anova", "standardised"):
            fit = self.results.fit
            make = tables.anova_table if kind == "anova" else tables.standardised_table
            return self.need((fit.covariance, kind), lambda: tables.for_reading(make(fit)), False)
        effect = self._chosen.effect()
        return self.need((effect, kind), lambda: tables.for_reading(_table_of(effect, kind)))

    def caption(self) -> str:
        return " ".join(self.result().footnotes)


def _table_of(effect: Effect, kind: str) -> Table:
    if kind == "effect" and effect.contrasts:
        return tables.contrast_table(effect)
    if kind == "effect" and effect.slopes:
        return tables.slope_table(effect)
    return tables.estimate_table(effect)


class EffectsView(View):
    DEFAULT_CSS = """
    EffectsView {
        RankingPane { width: 33%; max-width: 40; }
        #below { height: 33%; min-height: 8; }
    }
    """
    heading = "Effects"
    key = "7"
    hinted = ("s", "c", "a", "tab", "z", "P", "f")

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.ranking = RankingPane(state.results, classes="main")
        self.chosen = Chosen(state.results, self.ranking)
        self.chart = EffectPane(state.results, self.chosen)
        self.sentence = SentencePane(state.results, self.chosen)
        self.details = DetailsPane(state.results, self.chosen)
        self.panes = [self.ranking, self.chart, self.details]

    def compose(self) -> ComposeResult:
        with Horizontal():
            yield self.ranking
            yield Vertical(self.chart, classes="right results")
        yield Vertical(self.sentence, self.details, id="below", classes="results")

    @classmethod
    def commands(cls) -> Sequence[Command[EffectsView]]:
        return [
            Command(
                "s", "Split the effect by a second column", cls.split, hint="split", waits=True
            ),
            Command(
                "c",
                "Next table: contrasts or slope, estimates, ANOVA, standardised coefficients",
                cls.next_table,
                hint="table",
            ),
            Command(
                "a",
                "Weight the other levels equally, or as observed",
                cls.average,
                hint="averaging",
                waits=True,
            ),
        ]

    def notes(self) -> Sequence[Note]:
        effect = self.chosen.effect()
        notes = list(effect.notes)
        if effect.averaging == "observed":
            notes.append(Note("averaging", "Other levels are weighted as in the training rows."))
        try:
            self.ranking.importance()
        except FitbenchError as error:
            notes.append(Note("importance", str(error), 0.3))
        return notes

    def size_panes(self, width: int, height: int) -> None:
        """The table gives way to a long sentence, so that the chart stays still."""
        self.set_size(self.sentence, height=max(len(self.sentence.draw(width, height)), 2))

    def next_table(self) -> None:
        self.details.kind = after(self.details.kind, TABLES)

    def average(self) -> None:
        averaging: Averaging = "observed" if self.chosen.grid().averaging == "equal" else "equal"
        self.chosen.averaging = averaging
        self.state.say(tables.how_held(averaging))

    def split(self) -> None:
        """The columns that it interacts with come first."""
        name = self.ranking.column
        inputs = self.chosen.grid().predictors.inputs
        partners = {one for term in inputs.terms_with([name]) for one in inputs.of_term[term]}
        ranked = [str(cell) for cell in self.ranking.result()["column"].cells if cell != name]
        if not ranked:
            raise FitbenchError(f"The model has no column but {name}.", "Press f to add one.")
        names = sorted(ranked, key=lambda other: other not in partners)

        def set_split(other: str) -> None:
            self.chosen.split_by = None if other == NO_SPLIT else other

        choose(f"Split {name} by", [NO_SPLIT] * bool(self.chosen.split_by) + names, set_split)
