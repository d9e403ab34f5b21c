"""SciPy's parts, loaded on first use.

They take longer to import than most files take to describe.
"""

from __future__ import annotations

import threading
from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = ["Deferred", "blas", "lapack", "linalg", "load_now", "special"]

_loading = threading.RLock()  # packages that import each other must not load on two threads at once


class Deferred:
    """Stands in for a module, and imports it when one of its names is first used."""

    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        with _loading:
            found = getattr(import_module(self._module), name)
            setattr(self, name, found)  # so that the next use does not come here
        return found


def load_now() -> None:
    for part in (blas, lapack, special):
        part.__name__  # noqa: B018


if TYPE_CHECKING:
    from scipy import linalg, special
    from scipy.linalg import blas, lapack
else:
    linalg = Deferred("scipy.linalg")
    special = Deferred("scipy.special")
    blas = Deferred("scipy.linalg.blas")
    lapack = Deferred("scipy.linalg.lapack")
