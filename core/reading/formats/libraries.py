"""What the formats that are read by a library have in common."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from ...errors import FitbenchError
from ...jobs import Cancelled
from ...limits import memory_budget
from ..bytes.store import Store

_GROWTH = 8  # bytes of memory, at the least, for each byte of a file that can only be read whole


@contextmanager
def failing_clearly(name: str, kind: str) -> Iterator[None]:
    """A damaged file can make these libraries raise nearly anything, down to a panic from Rust."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (FitbenchError, Cancelled, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        reason = str(error).partition("\n")[0][:100].rstrip(".") or type(error).__name__
        message = f"{name} cannot be read as {kind}: {reason}."
        raise FitbenchError(message, "It may be damaged. Save the table again as CSV.") from None


def check_fits(store: Store) -> None:
    if store.size * _GROWTH > memory_budget():
        hint = "Save it as CSV or Parquet, which can be streamed."
        raise FitbenchError(f"{store.name} is too large to read whole.", hint)
