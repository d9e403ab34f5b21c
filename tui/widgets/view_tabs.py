"""The top line: the file's name, and a tab for each view."""

from __future__ import annotations

import re
from collections.abc import Mapping

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Label, Tab, Tabs

from ..render.lines import cells, clip_middle
from .text import literal

NAME_CELLS = 9  # the tabs lose their names before the file's name gets shorter than this
ROOMY_NAME_CELLS = 40


class ViewTabs(Horizontal):
    DEFAULT_CSS = """
    ViewTabs {
        height: 1;
        & > Label { text-style: bold; }
        Tabs { width: 1fr; height: 1; }
        Underline { display: none; }
        Tab, Tab:ansi { padding: 0; }
        Tab.-active, Tab.-active:ansi { color: ansi_cyan; }
    }
    """

    def __init__(self, keys: Mapping[str, str], current: str) -> None:
        """`keys` has each view's name, and the key that shows it."""
        super().__init__()
        self._keys = keys
        self._file_label = Label()
        self._tabs = {name: Tab(name, id=name) for name in keys}
        self.tabs = Tabs(*self._tabs.values(), active=current)
        self.tabs.can_focus = False
        self._shown: object = None

    def compose(self) -> ComposeResult:
        yield self._file_label
        yield self.tabs

    def show(self, file_name: str, names: list[str], current: str, width: int) -> None:
        """Brackets mark the current view, even without colour."""
        if self._shown == (file_name, names, current, width):
            return
        self._shown = (file_name, names, current, width)
        for gap, named, least in (
            (" ", True, ROOMY_NAME_CELLS),
            ("", True, NAME_CELLS),
            ("", False, 0),
        ):
            labels = {name: f" {self._label(name, current, named)}{gap}" for name in names}
            room = width - sum(map(len, labels.values())) - 2
            if room >= min(cells(file_name), least):
                break
        if cells(file_name) > room:  # its suffixes say least
            file_name = re.sub(r"(?<=.)(\.[A-Za-z]\w*)+(?=( \+\d+)?$)", "", file_name)
        self._file_label.update(literal(f" {clip_middle(file_name, room)} "))
        for name, tab in self._tabs.items():
            tab.display = name in labels
            if name in labels and tab.label_text != labels[name]:
                tab.label = Content(labels[name])
        with self.prevent(Tabs.TabActivated):
            self.tabs.active = current

    def _label(self, name: str, current: str, named: bool) -> str:
        key = self._keys[name]
        if name == current:
            return f"[{key} {name}]"
        return f"{key} {name}" if named else key
