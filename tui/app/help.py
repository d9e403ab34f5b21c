"""The help and the palette, both made from the command table."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from ..render.lines import Line, pad, wrap
from ..widgets.dialog import Page
from ..widgets.menu import Item, Menu, narrowed
from .command import ANYWHERE, Command

if TYPE_CHECKING:
    from .workbench import Workbench

MARGIN = 12
MOVING = (
    "1 to 7 choose a view. Arrows, hjkl, PgUp, PgDn, g and G move. : runs any command by its name."
)
FORMULAS = (
    "y ~ a + b adds terms, - drops one, . is every other column, a:b interacts and a * b is a + b + a:b. "
    "Arithmetic goes in I(), as in I(a^2); a name with spaces goes in `backticks`. "
    "Functions: log, sqrt, exp, abs, pmin, pmax, ifelse, factor, relevel, scale, poly(a, 2), ns(a, 3)."
)


def show_help(app: Workbench) -> None:
    pane, live = app.view.focus, app.commands.live(app)

    def section(title: str, commands: list[Command], width: int) -> list[Line]:
        lines: list[Line] = [[], [(title, "bold")]] if commands else []
        for command in commands:
            first, *rest = wrap(command.name, width, first=" " * MARGIN)
            lines += [
                [(pad(command.key_names, MARGIN), "marked"), (first[0][0][MARGIN:], "")],
                *rest,
            ]
        return lines

    def body(width: int) -> list[Line]:
        keyed = [
            command
            for command in live
            if command.keys and command.listed and not command.keys[0].isdigit()
        ]
        lines = wrap(pane.about, width) if pane.about else []
        lines += [[], *wrap(MOVING, width)]
        lines += section("Here", [command for command in keyed if command.scope != ANYWHERE], width)
        lines += section(
            ANYWHERE, [command for command in keyed if command.scope == ANYWHERE], width
        )
        lines += [[], [("Formulas", "bold")], *wrap(FORMULAS, width)]
        return lines if pane.about else lines[1:]

    Page(app, f"Help: {app.state.view_state.view} view, {pane.name}", body).open()


def show_palette(app: Workbench) -> None:
    live = app.commands.live(app)
    others = [command for command in app.commands.table if command not in live and command.home]

    def run(command: Command) -> None:
        if command not in live:
            app.show_view(command.home)
            app.view.give_focus(next(filter(command.suits, app.view.panes), app.view.focus))
        command.run_in(app)

    items = [
        Item(command.name, partial(run, command), command.key_names)
        for command in live
        if command.listed
    ]
    items += [
        Item(f"{command.home}: {command.name}", partial(run, command), command.key_names)
        for command in others
    ]
    Menu(
        app, "Commands", lambda typed: narrowed(items, typed), "type part of a command's name"
    ).open()
