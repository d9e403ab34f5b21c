"""The Select view: a search's models and the terms in each, or a penalty's path of lambdas."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import cast, get_args

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from ....core.building.build import raw_spec
from ....core.errors import FitbenchError
from ....core.notes import Note
from ....core.results import selection as tables
from ....core.results.lambda_path import place_phrase
from ....core.results.plot import Plot
from ....core.results.table import Table
from ....core.selection.search import Candidate, Selection
from ....core.settings import Criterion, Method, Search, Spec
from ...render.lines import Line, cells
from ...render.tables import natural_width
from ...state.app_state import AppState
from ...state.path_walker import PathWalker
from ...state.results import Results
from ...state.searcher import Searcher
from ...state.tasks import Pending
from ...widgets.bars import TextBar
from ...widgets.chart_pane import ChartPane
from ...widgets.list_pane import TablePane
from ...widgets.pane import Pane
from ..command import Command
from ..dialogs.form import Entry, Form
from ..view import View
from .path_panes import CoefficientPathPane, KeptPane, OnPath, PathErrorPane

AMONG = ("the formula's terms", "all usable columns")


class OnSearch(Pane):
    """A pane that shows a search."""


class StepsPane(TablePane, OnSearch):
    heading = "Models"
    about = (
        "Each step, or the best model of each size; * is the one chosen. valid. is the "
        "validation error."
    )

    def __init__(self, results: Results, searcher: Searcher) -> None:
        super().__init__(results, classes="main")
        self._searcher = searcher
        self._selection: Selection | None = None

    def selection(self) -> Selection:
        """A new result puts the cursor on its chosen model."""
        found = self._searcher.selection()
        if found is not self._selection:
            self._selection = found
            self.scroller.cursor = found.models.index(found.chosen)
            self.scroller.top = self.scroller.cursor - self.page // 2 - 1
        return found

    def result(self) -> Table:
        found = self.selection()
        return self.need(found, lambda: tables.selection_table(found))

    def labels(self) -> Sequence[str]:
        return [model.change for model in self.selection().models]

    @property
    def model(self) -> Candidate:
        return self.selection().models[self.cursor]

    def title(self) -> str:
        return tables.selection_phrase(self.selection())


class CriterionPane(ChartPane):
    def __init__(self, steps: StepsPane) -> None:
        super().__init__(steps.results, classes="right results")
        self._steps = steps

    def result(self) -> Plot:
        found = self._steps.selection()
        model = self._steps.model
        return self.need((found, self._steps.cursor), lambda: tables.criterion_plot(found, model))

    def mark(self) -> tuple[float, float]:
        model = self._steps.model
        return model.size, model.figures[tables.charted_criterion(self._steps.selection())]


class MembershipPane(TablePane, OnSearch):
    heading = "Terms"
    about = "Which terms are in each model, by size. Space forces a term in."
    heads_in_title = True
    marks_when_inactive = False
    tight = True

    def __init__(self, steps: StepsPane) -> None:
        super().__init__(steps.results, classes="results")
        self._steps = steps
        self._selection: Selection | None = None

    def labels(self) -> Sequence[str]:
        return tables.terms_by_use(self._steps.selection())

    def move(self, down: int, right: int) -> None:
        super().move(down, right)
        self._steps.move(right, 0)

    def title(self) -> str:
        return f"Terms{self.position()}" if self.position() else "By size"

    def result(self) -> Table:
        """As many models as fit, around the one under the cursor."""
        found = self._steps.selection()
        model = self._steps.model
        names = min(max([16, *map(cells, found.candidates)]), self.width // 3)
        each = len(str(max(other.size for other in found.models))) + 1
        count = max((self.width - names - 2) // each, 1)
        first = max(min(self._steps.cursor - count // 2, len(found.models) - count), 0)
        places = range(len(found.models))[first : first + count]
        key = (found, self._steps.cursor, places)
        return self.need(key, lambda: tables.membership_table(found, model, places))

    def draw(self, width: int, height: int) -> list[Line]:
        found = self._steps.selection()
        if found is not self._selection and not self.active:  # show the first term left out
            self._selection = found
            self.scroller.cursor = len(self._steps.model.terms)
            self.scroller.top = self.scroller.cursor - height // 2
        return super().draw(width, height)


class SelectView(View):
    heading = "Select"
    key = "4"
    hinted = ("enter", "m", "b", "s", "L", "a", "e", " ", "tab", "z")

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.searcher = Searcher(state.results)
        self.steps = StepsPane(state.results, self.searcher)
        self.members = MembershipPane(self.steps)
        self.walker = PathWalker(state.results, self.searcher)
        self.kept = KeptPane(state.results, self.walker)
        errors = PathErrorPane(state.results, self.walker, "main")
        paths = CoefficientPathPane(state.results, self.walker, "right results")
        criterion = CriterionPane(self.steps)
        self._search_panes: list[Pane] = [self.steps, self.members]
        self._path_panes: list[Pane] = [errors, self.kept, paths]
        self._search_part = Vertical(Horizontal(self.steps, criterion), self.members)
        self._path_part = Vertical(Horizontal(errors, paths), self.kept)
        self.panes = self._search_panes

    def compose(self) -> ComposeResult:
        yield TextBar(self._settings_line)
        yield self._search_part
        yield self._path_part

    @property
    def shows_path(self) -> bool:
        return self.walker.penalty is not None

    def arrange_panes(self) -> None:
        panes = self._path_panes if self.shows_path else self._search_panes
        if panes is not self.panes:
            self.panes = panes
            self.activate(panes[0])
        self._path_part.display = self.shows_path
        self._search_part.display = not self.shows_path
        super().arrange_panes()

    @classmethod
    def commands(cls) -> Sequence[Command[SelectView]]:
        return [
            Command(["enter"], "Adopt this model", cls.adopt, hint="adopt", waits=True),
            Command(
                "m",
                "Next method",
                lambda view: view.searcher.next_method(),
                hint="method",
                pane=OnSearch,
            ),
            Command(
                "L",
                "The path of a lasso, ridge or elastic net, in turn; then the search",
                lambda view: view.walker.next_penalty(),
                hint="lasso…",
            ),
            Command(
                "s",
                "On a path: go to the lambda of min, or of 1se",
                lambda view: view.walker.next_rule(),
                hint="min/1se",
                pane=OnPath,
            ),
            Command(
                "b",
                "Next criterion",
                lambda view: view.searcher.next_criterion(),
                hint="by",
                waits=True,
                pane=OnSearch,
            ),
            Command(
                "a",
                "Search the formula's terms, or all columns",
                lambda view: view.searcher.toggle_candidates(),
                hint="among",
            ),
            Command(
                "e",
                "Edit the search: forced terms, largest size",
                cls.edit,
                hint="edit",
                pane=OnSearch,
            ),
            Command(
                " ",
                "In the table of terms: force this term in, or free it",
                cls.force,
                hint="force",
                pane=MembershipPane,
            ),
        ]

    def notes(self) -> Sequence[Note]:
        return () if self.shows_path else self.searcher.selection().notes

    def lacks_results(self) -> bool:
        with suppress(Pending, FitbenchError):
            return not (self.walker.traced() if self.shows_path else self.steps.selection())
        return True

    def size_panes(self, width: int, height: int) -> None:
        if self.shows_path:
            width_of_model = self.walker.traced()[0].design.width
            self.set_size(self.kept, height=min(width_of_model + 1, height // 3))
            return
        found = self.steps.selection()
        top = max(min(len(found.models) + 2, height // 2 + 1), 9)
        self.set_size(self.members, height=min(len(found.candidates) + 1, height - 1 - top))
        wanted = max(natural_width(self.steps.result()) + 3, 44)
        self.set_size(self.steps, width=min(wanted, width * 3 // 5))

    def _settings_line(self, width: int) -> list[Line]:
        if self.shows_path:
            return [self._path_line()]
        search = self.searcher.settings
        limits = [f" among {AMONG[self.searcher.all_columns]}"]
        if search.forced:
            limits.append(f"keeping {', '.join(search.forced)}")
        if search.max_size is not None:
            limits.append(f"size {search.max_size} at most")
        how: Line = [(search.method, "bold"), (" by ", ""), (search.by, "bold")]
        return [[(" Search   ", "dim"), *how, (", ".join(limits), "")]]

    def _path_line(self) -> Line:
        words = " of all usable columns" * self.searcher.all_columns
        with suppress(Pending, FitbenchError):
            words += f": {place_phrase(*self.walker.traced(), self.walker.place)}"
        return [(" Path     ", "dim"), (str(self.walker.penalty), "bold"), (words, "")]

    def force(self) -> None:
        self.searcher.toggle_forced(self.members.labels()[self.members.cursor])

    def adopt(self) -> None:
        spec = self.walker.spec() if self.shows_path else self._searched_spec()
        self.state.controller.accept(spec, "Adopted. 1 shows it; u undoes.")

    def _searched_spec(self) -> Spec:
        found = self.steps.selection()
        if not found.finished and "selection" in self.state.tasks.running:
            hint = "Ctrl-C stops it at its best so far."
            raise FitbenchError("The search is still running.", hint)
        formula = self.steps.model.formula
        spec = raw_spec(self.results.fit.spec)
        return replace(spec, formula=formula, chosen_by=found.search, penalty=None)

    def edit(self) -> None:
        searcher = self.searcher
        search = searcher.settings
        method = Entry(
            "Method",
            search.method,
            hint="Exhaustive finds the best model of every size.",
            choices=get_args(Method),
        )
        by = Entry(
            "By",
            search.by,
            hint="bic favours smaller models than aic.",
            choices=get_args(Criterion),
        )
        among = Entry("Among", AMONG[searcher.all_columns], choices=AMONG)
        forced = Entry(
            "Force in", "; ".join(search.forced), hint="Terms for every model, with ; between them."
        )
        largest = Entry(
            "Largest size",
            "" if search.max_size is None else str(search.max_size),
            hint="In coefficients; empty for any.",
        )

        def accept() -> None:
            searcher.settings = Search(
                candidates="",
                method=cast(Method, method.value),
                by=cast(Criterion, by.value),
                forced=forced.listed,
                max_size=largest.whole_number("The largest size", 0) if largest.value else None,
            )
            searcher.all_columns = among.value == AMONG[1]
            self.state.tasks.drop("selection")

        Form("Search", [method, by, among, forced, largest], accept).open()
