"""What surrounds every view: the tabs and the formula above, the status and the keys below."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING

from ...core.notes import Note, counted
from ..render.lines import Line, cells, clip, clip_middle, fit_line, flow, length, wrap
from ..views import VIEWS
from ..widgets.formula_editor import LABEL
from ..widgets.pane import sized

if TYPE_CHECKING:
    from .workbench import Workbench

SMALLEST = (60, 18)
TALL = 30  # from here on, a long formula gets more lines


def frame(app: Workbench, width: int, height: int) -> list[Line]:
    if width < SMALLEST[0] or height < SMALLEST[1]:
        words = f"This window is too small, at {width}x{height}. Make it {SMALLEST[0]}x{SMALLEST[1]} or more; q quits."
        return sized(wrap(words, width), width, height)
    if not app.started:
        return sized(
            [[(" fitbench", "bold")], [(f" {app.tasks.progress() or 'Opening…'}", "dim")]],
            width,
            height,
        )
    top = [
        _tabs(app, width),
        *(_formula(app, width, 3 if height >= TALL else 1) if app.view.shows_formula else []),
    ]
    lines = [*top, *app.view.frame(width, height - len(top) - 2)]
    notes = app.results.notes()
    status = (app.dialog and app.dialog.status(width)) or _status(app, notes, width)
    # A long message rises over the view for as long as it is there, and is never cut.
    lines = [*lines[: len(lines) + 1 - len(status)], *status, _keys(app, len(notes), width)]
    lines = app.dialog.draw(lines, width) if app.dialog else lines
    if not app.waiting:
        app.tasks.drop_unwanted()
    return lines


def _tabs(app: Workbench, width: int) -> Line:
    current, files = app.state.view_state.view, app.state.built.workspace.files
    names = [name for name in VIEWS if name != "Recommend" or name == current]
    name = Path(files[0].path).name + (f" +{len(files) - 1}" if len(files) > 1 else "")
    for gap, named, least in ((" ", True, 40), ("", True, 9), ("", False, 0)):
        tabs: Line = []
        for number, view in enumerate(names, 1):
            label = f"{number} {view}" if named or view == current else str(number)
            tabs.append((f" [{label}]", "marked") if view == current else (f" {label}", "dim"))
            tabs.append((gap, ""))
        if (room := width - length(tabs) - 2) >= min(cells(name), least):
            break
    return [(f" {clip_middle(name, room)} ", "bold"), *tabs]


def _formula(app: Workbench, width: int, most: int) -> list[Line]:
    spec = app.state.workspace.spec
    if spec is None:
        return [
            [
                (LABEL, "dim"),
                ("Press y on the column to predict, or f to type a formula.", "accent"),
            ]
        ]
    classes = app.state.fit.design.classes if app.state.fit else None
    positive = f"  positive: {clip(classes.positive, 16)}" if classes else ""
    room = width - len(LABEL) - cells(positive)
    lines: list[Line] = (
        wrap(spec.formula[: room * 4], room) if most > 1 else [[(spec.formula[: room * 2], "")]]
    )
    if len(lines) > most:
        lines[most - 1 :] = [[*lines[most - 1], (" ", ""), *lines[most]]]
    if spec.chosen_by and length(lines[-1]) + len(note := f"  ({spec.chosen_by})") <= room:
        lines[-1].append((note, "dim"))
    lines[-1] = [*fit_line(lines[-1], min(length(lines[-1]), room)), (positive, "accent")]
    return [
        [(LABEL if not number else " " * len(LABEL), "dim"), *line]
        for number, line in enumerate(lines)
    ]


def _status(app: Workbench, notes: list[Note], width: int) -> list[Line]:
    if app.message:
        return wrap(app.message[0], width, app.message[1], first=" ")[:4]
    if progress := app.tasks.progress():
        return [[(f" {progress}", "accent")]]
    if not notes:
        return [[]]
    message = notes[0].message  # its last parts give way first: ! shows it whole
    ends = [
        found.start()
        for found in re.finditer(r"\. (?=[A-Z-])|: ", message)
        if 30 < found.start() < width - 4
    ]
    return [
        [
            (" ! ", "warn"),
            (f"{message[: ends[-1]]}." if ends and cells(message) > width - 3 else message, ""),
        ]
    ]


def _keys(app: Workbench, notes: int, width: int) -> Line:
    def keys(pairs: list[tuple[str, str]]) -> list[Line]:
        return [[(key, "marked"), (f" {words}", "dim")] for key, words in pairs]

    if app.dialog:
        return [(" ", ""), *flow(keys(app.dialog.keys), width - 1)]
    always = flow(
        keys([*[("!", counted(notes, "note"))] * bool(notes), ("?", "help"), ("q", "quit")]), width
    )
    return [
        (" ", ""),
        *flow(keys(app.commands.hints(app)), width - length(always) - 3),
        ("  ", ""),
        *always,
    ]
