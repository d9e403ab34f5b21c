"""What widgets ask of the app."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from textual.message import Message

from ...core.errors import FitbenchError


@dataclass
class Intent(Message):
    """Run this as a command is run: before later keys, with errors reported, and then redraw."""

    action: Callable[[], None] = lambda: None


@dataclass
class Refused(Message):
    """What was typed in a form did not work."""

    error: FitbenchError
    reopen: Callable[[], None]
