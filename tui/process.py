"""Settings of the whole process, for a command that must be quick and small on a shared machine."""

from __future__ import annotations

import atexit
import gc
import os
import sys
from contextlib import suppress
from importlib import import_module
from types import ModuleType
from typing import NoReturn


def tune() -> None:
    """Before numpy is imported."""
    if os.name == "nt":  # memory limits, file locks and signals are those of POSIX
        print("fitbench does not run on Windows. Use it in WSL, or over SSH.", file=sys.stderr)
        raise SystemExit(2)
    # Blocks run side by side on our own threads, and --threads must bound them all.
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[name] = "1"
    gc.set_threshold(50_000)  # imports make many objects and little garbage
    # A thread that is back from numpy, or has a key to answer, then waits less.
    sys.setswitchinterval(0.001)


def load_quickly(module: str, package: str | None) -> ModuleType:
    """Import one of ours that needs numpy."""
    gc.disable()  # imports make many objects and no garbage
    try:
        return import_module(module, package)
    finally:
        gc.freeze()
        gc.enable()


def end_process(status: int) -> NoReturn:
    """At once: freeing a large table takes time, and a thread may be deep in a library."""
    for finish in (atexit._run_exitfuncs, sys.stdout.flush, sys.stderr.flush):
        with suppress(Exception):
            finish()
    os._exit(status)
