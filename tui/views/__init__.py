"""One module for each view of the app. Each is imported when it is first shown, which keeps the start quick."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..widgets.pane import View

VIEWS = ("Model", "Columns", "Checks", "Select", "Compare", "Predict", "Recommend")


def view_class(name: str) -> type[View]:
    found: type[View] = getattr(import_module(f".{name.lower()}", __name__), f"{name}View")
    return found
