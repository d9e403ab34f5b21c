"""Panes draw lines from the app's state; a view lays its panes out and says which has the focus."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

from ...core.errors import FitbenchError
from ...core.formula.terms import Term
from ...core.notes import Note
from ..render.lines import Line, Style, cells, clip, fit_line, overlay, restyled, unstyled, wrap
from ..state.faults import as_error
from ..state.tasks import Pending

if TYPE_CHECKING:
    from ..app.workbench import Workbench

Choice = TypeVar("Choice")
FAR = 10**12  # a move to either end


def after(present: Choice, choices: Sequence[Choice]) -> Choice:
    """The next, going round."""
    return choices[(choices.index(present) + 1) % len(choices) if present in choices else 0]


def sized(lines: Sequence[Line], width: int, height: int) -> list[Line]:
    return [
        fit_line(line, width)
        for line in [*lines, *[[] for _ in range(height - len(lines))]][: max(height, 0)]
    ]


def inset(lines: Sequence[Line]) -> list[Line]:
    return [[(" ", ""), *line] for line in lines]


def beside(left: list[Line], right: list[Line], divider: Style = "rule") -> list[Line]:
    joined: list[Line] = []
    for number, (one, other) in enumerate(zip(left, right, strict=True)):
        rules = unstyled(one)[:1] in ("─", "━"), unstyled(other)[:1] in ("─", "━")
        mark = {(True, True): "┼" if number else "┬", (True, False): "┤", (False, True): "├"}.get(
            rules, "│"
        )
        joined.append([*one, (mark, "rule" if any(rules) else divider), *other])
    return joined


class Pane:
    name = ""
    about = ""  # for the help
    titled = True
    heads_in_title = (
        False  # the first line that it draws is a table's header, which shares the title's line
    )

    def __init__(self, app: Workbench) -> None:
        self.app = app
        self.page, self.width = 10, 80

    @property
    def focused(self) -> bool:
        return self.app.view.focus is self

    def title(self) -> str:
        return self.name

    def draw(self, width: int, height: int) -> list[Line]:
        raise NotImplementedError

    def move(self, down: int, right: int) -> None:
        """A pane with no cursor ignores it."""

    def find(self, text: str) -> None:
        raise FitbenchError("There is nothing to find in this pane.", "Tab goes to the next.")

    def frame(self, width: int, height: int) -> list[Line]:
        if height <= 0:
            return []
        room, heads, title = height - self.titled, "", self.name
        self.page, self.width = max(room - 2, 1), width
        try:
            lines = self.draw(width, room)
            if self.heads_in_title:
                heads, lines = unstyled(lines[0]), lines[1:]
        except Pending:
            lines = [[(" Working…", "dim")]]
        except Exception as error:
            lines = wrap(str(as_error(error, self.app.tasks.faults)), width - 1, "dim", first=" ")
        with suppress(Pending, FitbenchError):
            title = self.title()
        return sized(
            [self._rule(title, heads, width), *lines] if self.titled else lines, width, height
        )

    def _rule(self, title: str, heads: str, width: int) -> Line:
        stroke = "━" if self.focused else "─"
        style: Style = "accent" if self.focused else "rule"
        rule: Line = [(stroke * width, style)]
        for words in re.finditer(r"\S+( {1,4}\S+)*", heads):
            rule = overlay(
                rule, max(cells(heads[: words.start()]) - 1, 0), [(f" {words[0]} ", "dim")]
            )
        room = (len(heads) - len(heads.lstrip()) if heads.strip() else width - 1) - 3
        return overlay(rule, 1, [(f" {clip(title, room)} ", "marked" if self.focused else "bold")])


class Scroller:
    """A cursor in a list that is longer than the screen."""

    def __init__(self) -> None:
        self.cursor = self.top = self.count = 0

    def move(self, down: int) -> None:
        self.cursor = max(min(self.cursor + down, self.count - 1), 0)

    def window(self, count: int, height: int) -> range:
        """It scrolls by a page, not a line: most moves then repaint two lines, which a slow link can afford."""
        self.count, height = count, max(height, 1)
        self.move(0)
        if self.cursor >= self.top + height:
            self.top = (
                self.cursor if self.cursor < self.top + 2 * height else self.cursor - height // 2
            )
        elif self.cursor < self.top:
            self.top = (
                self.cursor - height + 1
                if self.cursor >= self.top - height
                else self.cursor - height // 2
            )
        self.top = max(min(self.top, count - height), 0)
        return range(self.top, min(self.top + height, count))


def pointed(line: Line, chosen: bool, lit: bool) -> Line:
    """A list's line behind its margin. The mark shows the cursor without colour."""
    if chosen and lit:
        return [(">", "marked"), *restyled(line, "cursor")]
    return [(">" if chosen else " ", ""), *line]


class ListPane(Pane):
    """A table with a cursor on one line."""

    marks_unfocused = True

    def __init__(self, app: Workbench) -> None:
        super().__init__(app)
        self.scroller = Scroller()

    def labels(self) -> Sequence[str]:
        raise NotImplementedError

    @property
    def cursor(self) -> int:
        if not (count := len(self.labels())):
            raise FitbenchError("There is nothing here.")
        return min(self.scroller.cursor, count - 1)

    def move(self, down: int, right: int) -> None:
        self.scroller.count = len(self.labels())
        self.scroller.move(down)

    def find(self, text: str) -> None:
        labels, start = [label.casefold() for label in self.labels()], self.cursor + 1
        order = [*range(start, len(labels)), *range(start)]
        exact = [place for place in order if labels[place] == text.casefold()]
        if not (found := exact or [place for place in order if text.casefold() in labels[place]]):
            raise FitbenchError(f"Nothing here holds {text}.")
        self.move(found[0] - self.cursor, 0)

    def listed(self, table: Sequence[Line], height: int) -> list[Line]:
        """The header of a whole table, and the lines of it that are in view."""
        shown = self.scroller.window(len(table) - 1, height - (not self.heads_in_title))
        marking = self.focused or self.marks_unfocused
        rows = [
            pointed(table[place + 1], marking and place == self.scroller.cursor, self.focused)
            for place in shown
        ]
        return [*inset(table[:1]), *rows]

    def position(self) -> str:
        """For the title, where not all of the list is in view."""
        scroller = self.scroller
        return (
            f" {scroller.cursor + 1:,}/{scroller.count:,}"
            if scroller.count > self.page + 1 + self.heads_in_title
            else ""
        )


class OnRow(Pane):
    """A pane whose cursor is the app's row."""


class OnColumn(Pane):
    """A pane whose cursor is on a column of the data."""

    @property
    def column(self) -> str:
        return self.app.column


class OnTerm(OnColumn):
    """A pane whose cursor is on a term of the model."""

    @property
    def term(self) -> Term:
        raise NotImplementedError

    @property
    def column(self) -> str:
        return self.term.names[0]


class View:
    shows_formula = True
    hinted = "f tab z"  # the keys for the bottom line, the most useful first: only as many as fit are shown

    def __init__(self, app: Workbench) -> None:
        self.app = app
        self.panes: list[Pane] = []  # those that can take the focus, in Tab's order
        self._focus = 0
        self.zoomed = False

    @property
    def focus(self) -> Pane:
        return self.panes[self._focus]

    def give_focus(self, pane: Pane) -> None:
        self._focus = self.panes.index(pane)

    def cycle(self, step: int) -> None:
        self._focus = (self._focus + step) % len(self.panes)

    def zoom(self) -> None:
        self.zoomed = not self.zoomed

    def hint_keys(self) -> list[str]:
        return [" " if key == "space" else key for key in self.hinted.split()]

    def notes(self) -> Sequence[Note]:
        """Notes on this view's own results."""
        return ()

    def lay_out(self, width: int, height: int) -> list[Line]:
        raise NotImplementedError

    def frame(self, width: int, height: int) -> list[Line]:
        return sized(
            self.focus.frame(width, height) if self.zoomed else self.lay_out(width, height),
            width,
            height,
        )
