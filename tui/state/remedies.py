"""A remedy is spelled as command-line options, and is read with the commands' own declarations."""

from __future__ import annotations

from dataclasses import asdict, replace

import click

from ...core.errors import FitbenchError, Remedy
from ...core.settings import Reading
from ...core.workspace import Workspace
from ..option_groups import MODEL, READING, RECIPE, SPLIT, GroupedCommand, together
from ..options import Options
from .specs import spec_with_formula


@click.command(cls=GroupedCommand)
@together(click.option("-f", "--formula"), MODEL, SPLIT, RECIPE, READING)
def _remedy_options() -> None:
    """Only parsed, never run."""


def with_offer(error: FitbenchError) -> str:
    """The message and, where there is a remedy, the key that applies it."""
    return f"{error} Enter: {error.remedy.label}." if error.remedy else str(error)


def remedied(workspace: Workspace, remedy: Remedy) -> Workspace:
    """Unlike options at the start, a remedy adds to lists and keeps the model's other settings."""
    options = Options(_remedy_options.make_context("remedy", list(remedy.options)).params)
    workspace = workspace.read_as(_added(workspace.reading, options.reading(workspace.reading)))
    steps = [step for step in options.steps() if step not in workspace.recipe]
    workspace = replace(
        workspace, split=options.split(workspace.split), recipe=(*workspace.recipe, *steps)
    )
    spec = workspace.spec
    if spec and options["formula"]:
        spec = spec_with_formula(spec, options["formula"])
    spec = options.spec(spec)
    return workspace.accepting(spec) if spec else workspace


def _added(old: Reading, new: Reading) -> Reading:
    """The new reading, with the old entries of its lists, such as the marks for missing."""
    for name, value in asdict(old).items():
        if isinstance(value, tuple) and name != "types":  # those are merged by column already
            entries = dict.fromkeys([*getattr(old, name), *getattr(new, name)])
            new = replace(new, **{name: tuple(entries)})  # type: ignore[arg-type]
    return new
