"""The Effects view: which columns matter, and what each goes with."""

from __future__ import annotations

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from ....core.errors import FitbenchError
from ....core.notes import Note
from ...state.app_state import AppState
from ...widgets.pane import Pane
from ..command import Command
from ..dialogs.menu import choose
from ..view import View

NO_SPLIT = "(no split)"
LEAST_CHART = 9  # lines


class EffectsView(View):
    DEFAULT_CSS = """
    EffectsView {
        RankingPane { width: 33%; max-width: 40; }
        #below { height: 33%; min-height: 8; }
    }
    """
    heading = "Effects"
    key = "7"
    hinted = ("s", "c", "P", "W", "tab", "a", "z", "f")

    def __init__(self, state: AppState) -> None:
        # Only now, so that the app starts without loading the statistics.
        from . import effects_panes as panes

        super().__init__(state)
        self.ranking = panes.RankingPane(state.results, classes="main")
        self.chosen = panes.Chosen(state.results, self.ranking)
        self.chart = panes.EffectPane(state.results, self.chosen)
        self.sentence = panes.SentencePane(state.results, self.chosen)
        self.details = panes.DetailsPane(state.results, self.chosen)
        self._below = Vertical(self.sentence, self.details, id="below", classes="results")
        self.panes = [self.ranking, self.chart, self.details]

    def compose(self) -> ComposeResult:
        with Horizontal():
            yield self.ranking
            yield Vertical(self.chart, classes="right results")
        yield self._below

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

    @property
    def exported_panes(self) -> Sequence[Pane]:
        """The list of columns only picks the effect, so the effect's table comes before it."""
        if self.active is self.ranking and not self.zoomed:
            return [self.details, self.chart, self.ranking]
        return super().exported_panes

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
        """A column's table gives way to a long sentence, so that the chart stays still."""
        sentence = max(len(self.sentence.draw(width, height)), 2)
        self.set_size(self.sentence, height=sentence)
        wanted = min(sentence + self.details.wanted_height(width), height - LEAST_CHART)
        self.set_size(self._below, height=wanted if wanted > height / 3 else "33%")

    def next_table(self) -> None:
        self.details.next_table()

    def average(self) -> None:
        self.state.say(self.chosen.switch_averaging())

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

        choices = [NO_SPLIT, *names] if self.chosen.split_by else names
        choose(f"Split {name} by", choices, set_split)
