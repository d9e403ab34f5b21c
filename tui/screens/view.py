"""A view lays its panes out in CSS, knows which of them is active, and has its own commands."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, ClassVar

from textual.containers import Vertical
from textual.widget import Widget

from ...core.errors import FitbenchError
from ...core.notes import Note
from ..state.app_state import AppState
from ..state.tasks import Pending
from ..widgets.messages import Intent
from ..widgets.pane import OnColumn, Pane
from .command import Command


class View(Vertical):
    """A subclass makes its panes in `__init__`, lists in `panes` those that keys can act on, and
    places them in `compose`. The class `right` draws a dividing line, and `results` marks what is
    hidden while there is nothing to show in it.
    """

    DEFAULT_CSS = """
    View {
        .right { border-left: solid ansi_bright_black; }
        .-aside, &.-empty .results { display: none !important; }
        .-zoomed, &.-empty .main {
            width: 1fr !important;
            height: 1fr !important;
            max-width: 100% !important;
            max-height: 100% !important;
            border-left: none !important;
        }
    }
    """
    heading: ClassVar[str]
    key: ClassVar[str]
    shows_formula = True
    always_has_tab = True
    hinted: Sequence[str] = ("f", "tab", "z")  # for the bottom line, the most useful first

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.state = state
        self.results = state.results
        self.panes: list[Pane] = []  # in Tab's order
        self.zoomed = False
        self._active = 0
        self._sized: set[Widget] = set()
        self._zoomed_pane: Pane | None = None

    @classmethod
    def commands(cls) -> Sequence[Command[Any]]:
        return ()

    def notes(self) -> Sequence[Note]:
        """Notes on this view's own results."""
        return ()

    def all_notes(self) -> list[Note]:
        with suppress(Pending, FitbenchError):
            return self.results.notes(self.notes())
        return self.results.notes()

    def lacks_results(self) -> bool:
        """Then only the first pane can be active, and it says what is missing."""
        return self.results.fit_if_any is None

    def size_panes(self, width: int, height: int) -> None:
        """With `set_size`, give the sizes that depend on the content, which CSS cannot know."""

    def set_size(
        self, widget: Widget, *, width: int | str | None = None, height: int | str | None = None
    ) -> None:
        self._sized.add(widget)
        if width is not None:
            widget.styles.width = width
        if height is not None:
            widget.styles.height = height

    def fit_to(self, width: int, height: int) -> None:
        """A pane that has the view to itself is sized by CSS alone."""
        if self.zoomed or self.lacks_results():
            while self._sized:
                widget = self._sized.pop()
                widget.styles.width = None
                widget.styles.height = None
        else:
            with suppress(Pending, FitbenchError):
                self.size_panes(width, height)

    def hint_keys(self) -> list[str]:
        return list(self.hinted)

    @property
    def active(self) -> Pane:
        return self.panes[self._active]

    @property
    def exported_panes(self) -> Sequence[Pane]:
        """Those whose table or chart may be copied or saved, the likeliest first."""
        return list(dict.fromkeys([self.active, *self.panes]))

    @property
    def focus_target(self) -> Widget:
        return self.active

    @property
    def column(self) -> str:
        """The one under the active pane's cursor."""
        if not isinstance(self.active, OnColumn):
            raise FitbenchError("The cursor is not on a column.")
        return self.active.column

    def activate(self, pane: Pane) -> None:
        if pane in self.panes:
            self._active = self.panes.index(pane)

    def cycle(self, step: int) -> None:
        self._active = (self._active + step) % len(self.panes)

    def zoom(self) -> None:
        self.zoomed = not self.zoomed

    def on_pane_pointed(self, event: Pane.Pointed) -> None:
        def point() -> None:
            self.activate(event.pane)
            event.action()

        self.post_message(Intent(point))

    def arrange_panes(self) -> None:
        empty = self.lacks_results()
        self.set_class(empty, "-empty")
        if empty:
            self._active = 0
        for pane in self.panes:
            pane.can_focus = True
            pane.active = pane is self.active
        zoomed = self.active if self.zoomed else None
        if zoomed is not self._zoomed_pane:
            self._zoomed_pane = zoomed
            path = zoomed.ancestors_with_self if zoomed else []
            for widget in self.query("LinesWidget, Vertical, Horizontal"):
                widget.set_class(widget in path, "-zoomed")
                widget.set_class(bool(path) and widget not in path, "-aside")
