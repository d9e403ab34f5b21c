"""The help and the palette, both made from the command table."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from textual.command import CommandPalette, DiscoveryHit, Hit, Hits, Provider

from ....core.errors import FitbenchError
from ...render.lines import Line, pad, wrap
from ...widgets.messages import Intent
from ...widgets.text import as_text
from ..command import Command
from ..dialogs.dialog import Page
from ..dialogs.menu import Item, narrowed
from ..view import View
from .groups import ANYWHERE, CommandTable

MARGIN = 12
PALETTE_WIDTH = 80
MOVING = (
    "The digits choose a view. Arrows, hjkl, PgUp, PgDn, g and G move; so do a click and the "
    "wheel. : runs any command by its name."
)
FORMULAS = (
    "y ~ a + b adds terms, - drops one, . is every other column, a:b interacts and a * b is "
    "a + b + a:b. Arithmetic goes in I(), as in I(a^2); a name with spaces goes in `backticks`. "
    "Functions: log, sqrt, exp, abs, pmin, pmax, ifelse, factor, relevel, scale, poly(a, 2), "
    "ns(a, 3). Tab completes the others."
)


def show_help(table: CommandTable, view: View) -> None:
    pane = view.active
    everywhere = table.groups[0].commands
    keyed = [
        command
        for command in table.live(view)
        if command.keys and command.listed and not command.keys[0].isdigit()
    ]

    def body(width: int) -> list[Line]:
        lines = [*wrap(pane.about, width), []] if pane.about else []
        lines += wrap(MOVING, width)
        lines += _section("Here", [one for one in keyed if one not in everywhere], width)
        lines += _section(ANYWHERE, [one for one in keyed if one in everywhere], width)
        return [*lines, [], [("Formulas", "bold")], *wrap(FORMULAS, width)]

    Page(f"Help: {view.heading} view, {pane.heading}", body).open()


def _section(title: str, commands: Sequence[Command[Any]], width: int) -> list[Line]:
    lines: list[Line] = [[], [(title, "bold")]] if commands else []
    for command in commands:
        keys = pad(command.key_names, MARGIN)
        for line in wrap(command.name, width - MARGIN):
            lines.append([(keys, "marked"), *line])
            keys = " " * MARGIN
    return lines


def show_palette(table: CommandTable, view: View) -> None:
    """A command that does not apply here is listed under the view that it then goes to."""
    live = table.live(view)
    items = [
        Item(command.name, partial(command.run, view), detail=command.key_names)
        for command in live
        if command.listed
    ]
    items += [
        Item(
            f"{group.home}: {command.name}",
            partial(_run_at_home, view, group.home, command),
            detail=command.key_names,
        )
        for group in table.groups
        for command in group.commands
        if group.home and command not in live
    ]

    class ItemProvider(_Provider):
        offered = items

    prompt = "type part of a command's name"
    view.app.push_screen(CommandPalette([ItemProvider], placeholder=prompt))


def _run_at_home(view: View, home: str, command: Command[Any]) -> None:
    """The view must be on the screen first, so the command follows as an intent."""
    screen = view.screen

    def run() -> None:
        there = next(other for other in screen.query(View) if other.heading == home)
        suitable = (pane for pane in (there.active, *there.panes) if isinstance(pane, command.pane))
        if (pane := next(suitable, None)) is None:
            message = f"{home} does not show the pane for that command now."
            raise FitbenchError(message, "Press ? to see the keys that apply.")
        there.activate(pane)
        command.run(there)

    view.state.show_view(home)
    view.post_message(Intent(run))


class _Provider(Provider):
    offered: Sequence[Item] = ()

    def _shown(self, item: Item) -> Any:
        room = min(self.app.size.width - 4, PALETTE_WIDTH) - MARGIN
        return as_text([[(pad(item.label, room), ""), (f" {item.detail}", "dim")]])

    def _runner(self, item: Item) -> partial[bool]:
        return partial(self.app.post_message, Intent(item.choose))

    async def discover(self) -> Hits:
        for item in self.offered:
            yield DiscoveryHit(self._shown(item), self._runner(item), item.label)

    async def search(self, query: str) -> Hits:
        for rank, item in enumerate(narrowed(self.offered, query), 1):
            yield Hit(1 / rank, self._shown(item), self._runner(item), item.label)
