"""Which commands apply where the user is."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from ..command import Command
from ..view import View

ANYWHERE = "Anywhere"


@dataclass(frozen=True)
class CommandGroup:
    title: str
    commands: Sequence[Command[Any]]
    _: KW_ONLY
    home: str = ""  # a view in which they apply, to which the palette goes
    only_at_home: bool = False


@dataclass(frozen=True)
class CommandTable:
    groups: Sequence[CommandGroup]

    def live(self, view: View) -> list[Command[Any]]:
        """Those that apply here. Of two with one key, the later group's wins."""
        live: list[Command[Any]] = []
        taken: set[str] = set()
        for group in reversed(self.groups):
            if group.only_at_home and group.home != view.heading:
                continue
            here = [
                command
                for command in group.commands
                if isinstance(view.active, command.pane) and taken.isdisjoint(command.keys)
            ]
            taken.update(key for command in here for key in command.keys)
            live += here
        return live

    def for_key(self, view: View, key: str) -> Command[Any] | None:
        return next((command for command in self.live(view) if key in list(command.keys)), None)

    def hints(self, view: View) -> list[tuple[str, str]]:
        """For the bottom line: each key's name, and its few words."""
        hinted = {command.keys[0]: command for command in self.live(view) if command.hint}
        commands = [hinted[key] for key in view.hint_keys() if key in hinted]
        return [(command.key_names.split()[0], command.hint) for command in commands]
