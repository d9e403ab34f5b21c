"""What a command is. It feeds the keys, the bottom line, the help, the palette and docs/keys.md."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Generic, TypeVar

from ..widgets.pane import Pane

Target = TypeVar("Target")
KEY_NAMES = {
    " ": "Space",
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
    "pageup": "PgUp",
    "pagedown": "PgDn",
    "shift+tab": "Shift-Tab",
    "ctrl+c": "Ctrl-C",
    "ctrl+z": "Ctrl-Z",
}


@dataclass(frozen=True, eq=False)
class Command(Generic[Target]):
    """`run` may raise a FitbenchError, which is shown, or Pending, and is then tried again."""

    keys: Sequence[str]  # characters, or a list of names such as enter
    name: str
    run: Callable[[Target], None]
    _: KW_ONLY
    hint: str = ""  # its words on the bottom line
    waits: bool = False  # for the work in hand, whose results it acts on
    listed: bool = True  # in the palette and the help
    pane: type[Pane] = Pane  # it applies while a pane of this kind is active

    @property
    def key_names(self) -> str:
        names = (KEY_NAMES.get(key, key.title() if len(key) > 1 else key) for key in self.keys)
        return " ".join(names)
