"""The Model view: the split, the coefficients, the chart, the errors and the data."""

from __future__ import annotations

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from ....core.errors import FitbenchError
from ....core.results.fit_plots import chart_kinds
from ...state.app_state import AppState
from ...state.cursor import after
from ...widgets.coefficients import WIDE, CoefficientsPane
from ...widgets.data import DataPane
from ...widgets.measures import ConfusionPane, ErrorsPane, FitChartPane, NotesPane
from ...widgets.split_line import SplitLine
from ..command import Command
from ..view import View

ROOMY = 30  # from this height, the errors have a title
CHART_LINES = 12  # the least that makes a good chart
ERRORS_WIDTH = 84
MATRIX_LINES = 3
LEAST_DATA_LINES = 3  # its title, its header and one row


class ModelView(View):
    """With the class -roomy, the errors and the notes go under the coefficients."""

    DEFAULT_CSS = """
    ModelView {
        #errors-beside, NotesPane { display: none; }
        &.-roomy {
            #errors-beside, NotesPane { display: block; }
            #errors-below { display: none; }
        }
    }
    """
    heading = "Model"
    key = "1"

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        results = state.results
        self.data = DataPane(results)
        self.coefficients = CoefficientsPane(results)
        self.chart = FitChartPane(results, classes="right")
        self.confusion = ConfusionPane(results)
        self.errors_beside = ErrorsPane(results, id="errors-beside")
        self.errors = ErrorsPane(results, id="errors-below", classes="results")
        self.left = Vertical(
            self.coefficients, self.confusion, self.errors_beside, NotesPane(results)
        )
        self.middle = Horizontal(self.left, self.chart, classes="results")
        self.panes = [self.data, self.coefficients, self.chart]

    def compose(self) -> ComposeResult:
        yield SplitLine(self.results)
        yield self.middle
        yield self.errors
        yield self.data

    @classmethod
    def commands(cls) -> Sequence[Command[ModelView]]:
        return [
            Command("c", "Next chart of the fit", cls.next_chart, hint="chart", waits=True),
            Command(
                ["enter"],
                "In the coefficients: fold or unfold this term; ← and → do too",
                lambda view: view.coefficients.toggle_fold(),
                hint="fold",
                pane=CoefficientsPane,
            ),
            Command(
                "a",
                "In the coefficients: fold or unfold all terms",
                lambda view: view.coefficients.toggle_all_folds(),
                hint="fold all",
                pane=CoefficientsPane,
            ),
            Command(
                "s",
                "In the coefficients: sort by p-value, estimate or name",
                cls.sort_coefficients,
                hint="sort",
                pane=CoefficientsPane,
            ),
        ]

    def hint_keys(self) -> list[str]:
        fit = self.results.fit_if_any
        if fit is None:
            return ["y", "f", "p", "s", "/", "e", "o", ":"]
        first = ["B", "[", "$"] if fit.family.has_threshold else ["B", "p", "i"]
        first += ["c"] if len(chart_kinds(fit)) > 1 else []
        if self.active is self.coefficients:
            first = ["enter", "s", " ", "a", *first]
        last = ["s", "/", "e", "x"] if self.active is self.data else ["enter", "x"]
        test = ["T"] if fit.rows["test"] else []
        return list(dict.fromkeys(["f", *first, "w", "tab", "z", "v", *test, *last, "o", ":"]))

    def next_chart(self) -> None:
        kinds = chart_kinds(self.results.fit)
        if len(kinds) == 1:
            raise FitbenchError("This model's other charts are in the Checks view: press 3.")
        self.results.fit_chart = after(self.chart.kind, kinds)

    def sort_coefficients(self) -> None:
        self.state.say(f"The coefficients are {self.coefficients.sort()}.")

    def size_panes(self, width: int, height: int) -> None:
        has_matrix = self.results.fit.family.has_threshold
        self.confusion.display = has_matrix
        self.errors.titled = height >= ROOMY
        errors = self.errors.wanted_height(width)
        room = height - 1 - errors  # under the split's line
        self.coefficients.room = room - LEAST_DATA_LINES - MATRIX_LINES * has_matrix - 1
        estimates = len(self.coefficients.result()) + 1
        wanted = estimates + MATRIX_LINES * has_matrix
        left = self.coefficients.best_width(width)
        roomy = width >= WIDE and height >= ROOMY and wanted + errors + 2 <= height * 2 // 3
        if roomy:
            left = max(left, ERRORS_WIDTH)
            middle = height * 2 // 3
        else:
            # The data gives way first: to one row, if every coefficient then shows.
            data = LEAST_DATA_LINES + (wanted != room - LEAST_DATA_LINES)
            most = min(room - data, max(CHART_LINES + 1, room * 3 // 4))
            middle = max(min(max(wanted, CHART_LINES, room * 3 // 5), most), 1)
        self.set_class(roomy, "-roomy")
        self.set_size(self.coefficients, height=estimates if roomy else "1fr")
        self.set_size(self.left, width=left)
        self.set_size(self.middle, height=middle)
