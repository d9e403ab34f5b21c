"""The adapter that sends block work to a Dask cluster."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any, cast

from .errors import FitbenchError
from .jobs import Submit, checkpoint, current, running

PATIENCE = 5  # seconds to wait for the scheduler, and then for a first worker
PATIENCE_MIDWAY = 15  # for a worker to come back, once all have gone


@contextmanager
def on_cluster(address: str) -> Iterator[None]:
    """Inside, `jobs.each` runs on the workers. Dask itself reruns the tasks of one that dies."""
    try:
        from distributed import Client
    except ImportError:
        raise FitbenchError(
            "--scheduler needs Dask.", "Install fitbench with its dask extra."
        ) from None
    with _without_logs():
        try:
            client = cast(Any, Client)(address, timeout=PATIENCE, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            hint = f"Check the address, and that the scheduler is running. ({error})"
            raise FitbenchError(f"Cannot reach a Dask scheduler at {address}.", hint) from None
        with client:
            with _plain_errors():
                threads = _worker_threads(client, PATIENCE)
            submit = cast(Submit, partial(_RemoteFuture, client))
            with running(replace(current(), cluster=submit, threads=2 * threads)):
                yield


@contextmanager
def _without_logs() -> Iterator[None]:
    """Dask and its event loop log a traceback for each lost connection."""
    before = logging.root.manager.disable
    logging.disable()
    try:
        yield
    finally:
        logging.disable(before)


@contextmanager
def _plain_errors() -> Iterator[None]:
    """Turn Dask's exceptions into messages for the user."""
    from distributed import KilledWorker

    try:
        yield
    except (CancelledError, OSError):
        raise FitbenchError(
            "The link to the Dask scheduler was lost.", "Check that it runs, and try again."
        ) from None
    except (KilledWorker, ImportError) as error:
        hint = "Each worker needs this version of fitbench, and memory for a few blocks."
        raise FitbenchError(f"The cluster could not finish the work: {error}.", hint) from None


def _worker_threads(client: Any, patience: float) -> int:
    """The threads of all the workers together. With none, Dask would wait for ever."""
    deadline = time.monotonic() + patience
    while not (threads := sum(_connected(client).nthreads().values())):
        if time.monotonic() > deadline:
            raise FitbenchError("The Dask scheduler has no workers.", "Start some, and try again.")
        checkpoint()
        time.sleep(0.2)
    return int(threads)


def _connected(client: Any) -> Any:
    if client.status != "running":
        raise ConnectionError
    return client


class _RemoteFuture:
    """As much of a future as `jobs.each` uses."""

    def __init__(self, client: Any, work: Callable[[Any], Any], item: Any) -> None:
        self.client = client
        with _plain_errors():
            self.future = _connected(client).submit(_call, _WorkItem(work, item), pure=False)

    def result(self) -> Any:
        with _plain_errors():
            while True:
                with suppress(TimeoutError):
                    return self.future.result(timeout=1)
                checkpoint()
                _worker_threads(self.client, PATIENCE_MIDWAY)

    def cancel(self) -> None:
        self.future.release()


class _WorkItem:
    """Keeps Dask from reading a tuple of arguments as a task graph."""

    def __init__(self, work: Callable[[Any], Any], item: Any) -> None:
        self.work = work
        self.item = item


def _call(task: _WorkItem) -> Any:
    return task.work(task.item)
