"""A titled part of a view. It draws from the results, and moves the cursor that panes share."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from textual import events
from textual.message import Message

from ...core.errors import FitbenchError
from ...core.formula.terms import Term
from ...core.results.plot import Figure
from ...core.results.table import Table
from ..render.lines import Line, Style, cells, clip, overlay, unstyled, wrap
from ..state.faults import as_error
from ..state.results import Results
from ..state.tasks import Pending
from .lines_widget import LinesWidget

Made = TypeVar("Made")
WHEEL_LINES = 3


def inset(lines: Sequence[Line]) -> list[Line]:
    return [[(" ", ""), *line] for line in lines]


class Pane(LinesWidget):
    """`draw` may raise Pending or a FitbenchError, and the pane then says so."""

    DEFAULT_CSS = "Pane { width: 1fr; height: 1fr; }"
    FOCUS_ON_CLICK = False  # its view gives it the focus

    heading = ""
    short_heading = ""  # where the heading would be cut
    about = ""  # for the help
    titled = True
    heads_in_title = False  # its first line is a table's header, which shares the title's line

    @dataclass
    class Pointed(Message):
        """The mouse was used on a pane."""

        pane: Pane
        action: Callable[[], None]

    def __init__(
        self, results: Results, *, id: str | None = None, classes: str | None = None
    ) -> None:
        super().__init__(id=id, classes=classes)
        self.results = results
        self.width = 80
        self.active = False  # the keys act on this pane
        self.page = 10  # the lines that PgDn moves by

    def title(self) -> str:
        return self.heading

    def result(self) -> Table | Figure | None:
        """What it shows, as data, if that is one table or chart."""
        return None

    def need(self, key: Hashable, work: Callable[[], Made], at_once: bool = True) -> Made:
        """This pane's result for a key, made once. Unless `at_once`, that happens on a thread."""
        return self.results.tasks.need(type(self).__name__, key, work, at_once)

    def draw(self, width: int, height: int) -> list[Line]:
        raise NotImplementedError

    def move(self, down: int, right: int) -> None:
        """A pane with no cursor ignores it."""

    def pick(self, x: int, y: int) -> None:
        """A click, on a cell of the lines that `draw` returned."""

    def find(self, text: str) -> None:
        raise FitbenchError("There is nothing to find in this pane.", "Tab goes to the next.")

    def on_click(self, event: events.Click) -> None:
        if offset := event.get_content_offset(self):
            y = offset.y - self.titled + self.heads_in_title
            self.post_message(self.Pointed(self, partial(self.pick, offset.x, y)))

    def on_mouse_scroll_down(self) -> None:
        self.post_message(self.Pointed(self, partial(self.move, WHEEL_LINES, 0)))

    def on_mouse_scroll_up(self) -> None:
        self.post_message(self.Pointed(self, partial(self.move, -WHEEL_LINES, 0)))

    def lines(self, width: int, height: int) -> list[Line]:
        room = height - self.titled
        self.width = width
        self.page = max(room - 2, 1)
        heads = ""
        try:
            lines = self.draw(width, room)
            if self.heads_in_title:
                heads = unstyled(lines[0])
                lines = lines[1:]
        except Pending:
            lines = [[(" Working…", "dim")]]
        except Exception as error:
            message = str(as_error(error, self.results.tasks.faults))
            lines = wrap(message, width - 1, "dim", first=" ")
        if not self.titled:
            return lines
        title = self.heading
        with suppress(Pending, FitbenchError):
            title = self.title()
        return [self._rule(title, heads, width), *lines]

    def _rule(self, title: str, heads: str, width: int) -> Line:
        """A heavy line marks the active pane, even without colour."""
        style: Style = "accent" if self.active else "rule"
        rule: Line = [(("━" if self.active else "─") * width, style)]
        for words in re.finditer(r"\S+( {1,4}\S+)*", heads):
            start = max(cells(heads[: words.start()]) - 1, 0)
            rule = overlay(rule, start, [(f" {words[0]} ", "dim")])
        room = len(heads) - len(heads.lstrip()) if heads else width - 1
        if title == self.heading and cells(title) > room - 3:
            title = self.short_heading or title
        return overlay(
            rule, 1, [(f" {clip(title, room - 3)} ", "marked" if self.active else "bold")]
        )


class OnRow(Pane):
    """A pane whose cursor is on a row of the data."""


class OnColumn(Pane):
    """A pane whose cursor is on a column of the data."""

    @property
    def column(self) -> str:
        return self.results.cursor.column


class OnTerm(OnColumn):
    """A pane whose cursor is on a term of the model."""

    @property
    def term(self) -> Term:
        raise NotImplementedError

    @property
    def column(self) -> str:
        return self.term.names[0]
