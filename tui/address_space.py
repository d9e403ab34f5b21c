"""Living within `ulimit -v`, which counts memory that is only reserved and never used."""

from __future__ import annotations

import threading
from contextlib import suppress

from ..core.errors import FitbenchError
from ..core.limits import address_limit

M_ARENA_MAX = -8  # of glibc's mallopt
STACK_BYTES = 2 << 20
# What the loader and the threading module say when no more can be reserved.
_SIGNS = ("failed to map segment", "cannot allocate memory", "can't start new thread")


def reserve_less() -> None:
    """Before any thread starts. Each would reserve 64 MB for its own heap, and 8 MB of stack."""
    if address_limit() is None:
        return
    import ctypes

    with suppress(AttributeError, OSError):  # other C libraries have no such heaps
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)
    threading.stack_size(STACK_BYTES)


def out_of_memory(error: BaseException) -> FitbenchError | None:
    """What to tell the user, if that is what this error means."""
    said = str(error).lower() if isinstance(error, ImportError | RuntimeError) else ""
    if not isinstance(error, MemoryError) and not any(sign in said for sign in _SIGNS):
        return None
    if limit := address_limit():
        message = f"Memory ran out, under a `ulimit -v` of {limit >> 20:,} MB."
        return FitbenchError(message, "Raise that limit, or use fewer terms.")
    return FitbenchError("Memory ran out.", "Use fewer terms, or --memory to stream the table.")
