"""What a command is, and which ones apply where the user is."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..views import VIEWS

if TYPE_CHECKING:
    from .workbench import Workbench

ANYWHERE = "Anywhere"
_KEY_NAMES = {
    " ": "Space", "up": "↑", "down": "↓", "left": "←", "right": "→", "pageup": "PgUp", "pagedown": "PgDn",
    "shift+tab": "Shift-Tab", "ctrl+c": "Ctrl-C", "ctrl+z": "Ctrl-Z",
}  # fmt: skip
# A pane's scope goes by the name of one of its classes, so that no view need be imported before it is shown.
PANE_SCOPES = {
    "On a row": ("OnRow", "Model"),
    "On a column": ("OnColumn", "Columns"),
    "In the data": ("DataPane", "Model"),
    "In the table of terms by size": ("MembershipPane", "Select"),
}


@dataclass(frozen=True, eq=False)
class Command:
    keys: Sequence[str]
    name: str
    run: Callable[[Any], None]  # gets the workbench, the view or the pane, as its scope says
    scope: str = ANYWHERE  # or a view's name, or one of PANE_SCOPES
    hint: str = ""  # its words on the bottom line
    waits: bool = False  # for the work in hand, whose results it acts on
    listed: bool = True  # in the palette

    @property
    def key_names(self) -> str:
        return " ".join(
            _KEY_NAMES.get(key, key.title() if len(key) > 1 else key) for key in self.keys
        )

    @property
    def home(self) -> str:
        """A view in which it applies; empty if that is all of them."""
        return self.scope if self.scope in VIEWS else PANE_SCOPES.get(self.scope, ("", ""))[1]

    def suits(self, pane: object) -> bool:
        return self.scope in PANE_SCOPES and any(
            kind.__name__ == PANE_SCOPES[self.scope][0] for kind in type(pane).__mro__
        )

    def run_in(self, app: Workbench) -> None:
        self.run(
            app if self.scope == ANYWHERE else app.view if self.scope in VIEWS else app.view.focus
        )


@dataclass(frozen=True)
class Commands:
    table: Sequence[Command]

    def live(self, app: Workbench) -> list[Command]:
        """Those that apply here. Of two with one key, the pane's or the view's wins."""
        here = [
            c for c in self.table if c.scope == app.state.view_state.view or c.suits(app.view.focus)
        ]
        taken = {key for command in here for key in command.keys}
        return here + [c for c in self.table if c.scope == ANYWHERE and taken.isdisjoint(c.keys)]

    def hints(self, app: Workbench) -> list[tuple[str, str]]:
        live = {command.keys[0]: command for command in self.live(app) if command.hint}
        return [
            (live[key].key_names.split()[0], live[key].hint)
            for key in app.view.hint_keys()
            if key in live
        ]

    def for_key(self, app: Workbench, key: str) -> Command | None:
        return next((command for command in self.live(app) if key in list(command.keys)), None)
