"""The Select view: a search's models, their criterion against size, and which terms are in each."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ...core.errors import FitbenchError
from ...core.notes import Note
from ...core.selection.search import Candidate, Selection
from ..render.charts import Axis, Plot, Series, extent
from ..render.choosing import CRITERIA, selection_columns, selection_phrase
from ..render.grid import grid, natural_width
from ..render.lines import Line, cells, clip_middle, pad
from ..render.plots import guide
from ..state.tasks import Pending
from ..widgets.chart import ChartPane, Picture
from ..widgets.pane import ListPane, Pane, View, beside
from .searcher import AMONG, Searcher

if TYPE_CHECKING:
    from ..app.workbench import Workbench


class SettingsPane(Pane):
    titled = False

    def __init__(self, app: Workbench, searcher: Searcher) -> None:
        super().__init__(app)
        self.searcher = searcher

    def draw(self, width: int, height: int) -> list[Line]:
        search = self.searcher.settings
        extras = [f"keeping {', '.join(search.forced)}"] * bool(search.forced)
        extras += [f"size {search.max_size} at most"] * (search.max_size is not None)
        among = ", ".join([f" among {AMONG[self.searcher.all_columns]}", *extras])
        return [
            [
                (" Search   ", "dim"),
                (search.method, "bold"),
                (" by ", ""),
                (search.by, "bold"),
                (among, ""),
            ]
        ]


class StepsPane(ListPane):
    name = "Models"
    about = "Each step, or the best model of each size; * is the one chosen. valid. is the validation error."

    def __init__(self, app: Workbench, searcher: Searcher) -> None:
        super().__init__(app)
        self.searcher = searcher
        self._shown: Selection | None = None

    def selection(self) -> Selection:
        """A new result puts the cursor on its chosen model."""
        if (found := self.searcher.result()) is not self._shown:
            self._shown, self.scroller.cursor = found, found.models.index(found.chosen)
            self.scroller.top = self.scroller.cursor - self.page // 2 - 1
        return found

    def labels(self) -> Sequence[str]:
        return [model.change for model in self.selection().models]

    @property
    def model(self) -> Candidate:
        return self.selection().models[self.cursor]

    def title(self) -> str:
        return selection_phrase(self.selection())

    def draw(self, width: int, height: int) -> list[Line]:
        found = self.selection()
        table = self.app.tasks.now(
            "steps", (found, width), lambda: grid(selection_columns(found), width - 2)
        )
        return self.listed(table, height)


class CriterionPane(ChartPane):
    def __init__(self, app: Workbench, steps: StepsPane) -> None:
        super().__init__(app)
        self.steps = steps

    @property
    def by(self) -> str:
        return "aic" if (by := self.steps.searcher.settings.by) == "p" else by

    def title(self) -> str:
        return f"{CRITERIA[self.by]} against size"

    def quick(self) -> bool:
        return True

    def mark(self) -> tuple[float, float]:
        return self.steps.model.size, self.steps.model.figures[self.by]

    def picture(self) -> tuple[Hashable, Callable[[], Picture]]:
        found, by, cursor = self.steps.selection(), self.by, self.steps.model.figures[self.by]
        x, y = np.array([[model.size, model.figures[by]] for model in found.models], dtype=float).T
        # The smallest models are far worse than the rest, and would flatten the part that decides.
        near = np.sort(-y if by == "adj-r2" else y)[: max(3, len(y) * 2 // 3)] * (
            -1 if by == "adj-r2" else 1
        )
        span = extent(near, np.array([cursor]), x + found.intercept if by == "cp" else near)

        def make() -> Picture:
            sizes = extent(x)
            even = [
                guide(sizes, (sizes[0] + found.intercept, sizes[1] + found.intercept), "Cp = k")
            ] * (by == "cp")
            return Plot(
                [*even, Series(x, y, "line")], Axis("size", whole=True), Axis(CRITERIA[by], span)
            ), None

        return (x.tobytes(), y.tobytes(), by, span), make


class MembershipPane(ListPane):
    name = "Terms"
    about = "Which terms are in each model, by size; the cursor's model is marked. Space forces a term in."
    heads_in_title = True
    marks_unfocused = False

    def __init__(self, app: Workbench, steps: StepsPane) -> None:
        super().__init__(app)
        self.steps = steps
        self._shown: Selection | None = None

    def labels(self) -> Sequence[str]:
        """The most used first."""
        found = self.steps.selection()
        uses = Counter(term for model in found.models for term in model.terms)
        return sorted(found.candidates, key=lambda term: -uses[term])

    def move(self, down: int, right: int) -> None:
        super().move(down, right)
        self.steps.move(right, 0)

    def force(self) -> None:
        self.steps.searcher.toggle_forced(self.labels()[self.cursor])

    def title(self) -> str:
        return f"Terms{self.position()} by size"

    def draw(self, width: int, height: int) -> list[Line]:
        models, labels, at = self.steps.selection().models, self.labels(), self.steps.cursor
        margin, size = (
            min(max([23, *map(cells, labels)]), width // 3),
            len(str(max(m.size for m in models))) + 1,
        )
        count = max((width - margin - 2) // size, 1)
        shown = range(len(models))[max(min(at - count // 2, len(models) - count), 0) :][:count]
        lines: list[Line] = [
            [(" " * margin + "".join(f"{models[place].size:>{size}}" for place in shown), "")]
        ]
        if (
            self._shown is not self.steps.selection() and not self.focused
        ):  # scroll to the first term left out
            self._shown, self.scroller.cursor = self.steps.selection(), len(models[at].terms)
            self.scroller.top = self.scroller.cursor - height // 2
        in_view = self.scroller.window(len(labels), height)
        for number, label in enumerate(labels):
            line: Line = [
                (
                    pad(clip_middle(label, margin), margin),
                    "bold" if label in models[at].terms else "dim",
                )
            ]
            for place in shown if number in in_view else ():
                mark = "●" if label in models[place].terms else "·"
                line += [(" " * (size - 1), ""), (mark, "cursor" if place == at else "accent")]
            lines.append(line)
        return self.listed(lines, height)


class SelectView(View):
    hinted = "enter m b a e space tab z"

    def __init__(self, app: Workbench) -> None:
        super().__init__(app)
        self.searcher = Searcher(app)
        self.settings, self.steps = SettingsPane(app, self.searcher), StepsPane(app, self.searcher)
        self.chart, self.members = CriterionPane(app, self.steps), MembershipPane(app, self.steps)
        self.panes = [self.steps, self.members]

    def notes(self) -> Sequence[Note]:
        return self.searcher.result().notes

    def adopt(self) -> None:
        found, formula = self.steps.selection(), self.steps.model.formula
        if not found.finished and "selection" in self.app.tasks.running:
            raise FitbenchError(
                "The search is still running.", "Ctrl-C stops it at its best so far."
            )
        spec = replace(self.app.results.fit.spec, formula=formula, chosen_by=found.search)
        self.app.state.accept(spec, "Adopted. 1 shows it; u undoes.")

    def lay_out(self, width: int, height: int) -> list[Line]:
        try:
            found = self.steps.selection()
        except (Pending, FitbenchError):
            return [*self.settings.frame(width, 1), *self.steps.frame(width, height - 1)]
        low = min(
            len(found.candidates) + 1,
            height - 1 - max(min(len(found.models) + 2, height // 2 + 1), 9),
        )
        top, left = (
            height - 1 - low,
            min(max(natural_width(selection_columns(found)) + 3, 44), width * 3 // 5),
        )
        both = beside(self.steps.frame(left, top), self.chart.frame(width - left - 1, top))
        return [*self.settings.frame(width, 1), *both, *self.members.frame(width, low)]
