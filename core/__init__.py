"""The Python API.

Its functions load on first use, so that the app can draw before pandas is imported.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import FitbenchError
from .jobs import Job, running
from .settings import Reading, Split, Step

if TYPE_CHECKING:
    from .api import (
        build,
        coefficients,
        cross_validate,
        describe,
        effects,
        export,
        final_model,
        fit,
        fit_chosen,
        forecast,
        load,
        load_model,
        notes_on,
        save_model,
        score,
        select,
        tables,
    )

__all__ = [
    "FitbenchError",
    "Job",
    "Reading",
    "Split",
    "Step",
    "build",
    "coefficients",
    "cross_validate",
    "describe",
    "effects",
    "export",
    "final_model",
    "fit",
    "fit_chosen",
    "forecast",
    "load",
    "load_model",
    "notes_on",
    "running",
    "save_model",
    "score",
    "select",
    "tables",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module(".api", __name__), name)
