"""The adapter that sends block work to a Dask cluster."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from .errors import FitbenchError
from .jobs import current, running

PATIENCE = 5  # seconds to wait for the scheduler, and then for a first worker


@contextmanager
def on_cluster(address: str) -> Iterator[None]:
    """Inside, `jobs.each` runs on the workers. Dask itself reruns the tasks of one that dies."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise FitbenchError("--scheduler needs Dask.", "Install fitbench with its dask extra.") from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    connect: Any = Client
    try:
        client = connect(address, timeout=PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FitbenchError(f"Cannot reach a Dask scheduler at {address}.", f"Check the address. ({error})") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=PATIENCE)
        except TimeoutError:
            raise FitbenchError(f"The scheduler at {address} has no workers.", "Start some, and try again.") from None
        executor = client.get_executor(pure=False)

        def submit(work: Callable[[Any], Any], item: Any) -> Future[Any]:
            future: Future[Any] = executor.submit(_call, _Sealed(work, item))
            return future

        try:
            with running(replace(current(), cluster=submit, threads=2 * sum(client.nthreads().values()))):
                yield
        except (KilledWorker, CancelledError, ImportError, ConnectionError) as error:
            hint = "Each worker needs this version of fitbench, and the files at the same paths."
            raise FitbenchError(f"The cluster could not finish the work: {error or 'it went away'}.", hint) from None


class _Sealed:
    """Keeps Dask from reading a tuple of arguments as a task graph."""

    def __init__(self, work: Callable[[Any], Any], item: Any) -> None:
        self.work, self.item = work, item


def _call(task: _Sealed) -> Any:
    return task.work(task.item)
