"""Settings of the whole process, for a command that must be quick and small on a shared machine."""

from __future__ import annotations

import atexit
import ctypes
import gc
import os
import sys
from contextlib import suppress
from importlib import import_module
from types import ModuleType
from typing import NoReturn

from ..core.libraries import Deferred

_M_ARENA_MAX = -8


def tune() -> None:
    """Before numpy is imported."""
    # Blocks run side by side on our own threads, and --threads must bound them all.
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[name] = "1"
    gc.set_threshold(50_000)  # imports make many objects and little garbage
    sys.setswitchinterval(
        0.001
    )  # a thread that is back from numpy, or has a key to answer, waits less
    with suppress(
        AttributeError
    ):  # glibc would reserve 64 MB for each thread, which `ulimit -v` counts
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def load_quickly(module: str, package: str | None) -> ModuleType:
    """Import one of ours that needs numpy."""
    gc.disable()  # imports make many objects and no garbage
    try:
        import numpy

        for part in (
            "f2py",
            "testing",
        ):  # scipy asks numpy for every name, and would load these for nothing
            vars(numpy).setdefault(part, Deferred(f"numpy.{part}"))
        return import_module(module, package)
    finally:
        gc.freeze()
        gc.enable()


def end_process(status: int) -> NoReturn:
    """At once: freeing a large table piece by piece takes time, and a thread may be deep in a library."""
    for finish in (atexit._run_exitfuncs, sys.stdout.flush, sys.stderr.flush):
        with suppress(Exception):
            finish()
    os._exit(status)
