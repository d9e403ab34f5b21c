"""An internal error as a message. It gives the place in the code, and never anyone's data."""

from __future__ import annotations

import traceback
from pathlib import Path

from ...core.errors import FitbenchError
from ..address_space import out_of_memory

KEPT_FAULTS = 100


def as_error(error: BaseException, faults: list[BaseException]) -> FitbenchError:
    """Errors that are our own fault are also added to `faults`."""
    if isinstance(error, FitbenchError):
        return error
    if shortage := out_of_memory(error):
        return shortage
    faults.append(error)
    del faults[:-KEPT_FAULTS]
    frames = traceback.extract_tb(error.__traceback__)
    ours = [
        frame for frame in frames if {"core", "tui"} & set(Path(frame.filename).parts[-4:-1])
    ] or frames
    place = f" at {Path(ours[-1].filename).name}:{ours[-1].lineno}" if ours else ""
    return FitbenchError(
        f"Internal error: {type(error).__name__}{place}.", "Your work is kept. Please report it."
    )
