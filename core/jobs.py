"""What a piece of work may use, how it reports progress and how it is cancelled."""

from __future__ import annotations

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, TypeVar

from .libraries import load_now

Item = TypeVar("Item")
Result = TypeVar("Result")
Submit = Callable[[Callable[[Any], Any], Any], "Future[Any]"]

MOST_DEFAULT_THREADS = 4  # lab servers are shared


class Cancelled(Exception):
    """The user stopped the job."""


def default_threads() -> int:
    has_affinity = hasattr(os, "sched_getaffinity")  # macOS has none
    cores = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count()
    return min(cores or 1, MOST_DEFAULT_THREADS)


@dataclass(frozen=True, kw_only=True)
class Job:
    threads: int = field(default_factory=default_threads)
    memory: int | None = None  # bytes; None is whatever the machine and its cgroup allow
    cluster: Submit | None = None  # runs block work elsewhere, `threads` blocks at a time
    on_progress: Callable[[str, float | None], None] | None = None
    cancel: threading.Event = field(default_factory=threading.Event)


_current: ContextVar[Job | None] = ContextVar("job", default=None)


def current() -> Job:
    return _current.get() or Job()


@contextmanager
def running(job: Job) -> Iterator[Job]:
    """Make this the job that `current`, `checkpoint` and `each` use."""
    token = _current.set(job)
    try:
        yield job
    finally:
        _current.reset(token)


def quietly() -> AbstractContextManager[Job]:
    """For the inner steps of a loop that reports its own progress."""
    return running(replace(current(), on_progress=None))


def uncancellable() -> AbstractContextManager[Job]:
    """For summing up work that may just have been cancelled."""
    return running(replace(current(), on_progress=None, cancel=threading.Event()))


def checkpoint(label: str = "", done: float | None = None) -> None:
    """Stop here if cancelled; with a label, also report progress (`done` runs from 0 to 1)."""
    job = _current.get()
    if job is None:
        return
    if job.cancel.is_set():
        raise Cancelled
    if label and job.on_progress:
        job.on_progress(label, done)


@cache
def _blas() -> Any:
    """While blocks run side by side, BLAS must not start threads of its own in each."""
    from threadpoolctl import ThreadpoolController

    load_now()  # scipy brings a BLAS of its own, which must be loaded to be found
    return ThreadpoolController()


def each(
    work: Callable[[Item], Result], items: Sequence[Item], label: str = "", algebra: bool = True
) -> Iterator[Result]:
    """The result of `work` on every item, in order, worked out a few at a time.

    `label` names the progress, and `algebra` says that the work may call BLAS. On a cluster, the
    work and the items must pickle.
    """
    job = current()
    if job.cluster is None and (job.threads == 1 or len(items) == 1):
        for position, item in enumerate(items):
            checkpoint(label, position / len(items))
            yield work(item)
        return
    already_one = os.environ.get("OMP_NUM_THREADS") == os.environ.get("OPENBLAS_NUM_THREADS") == "1"
    one_blas_thread = _blas().limit(limits=1) if algebra and not already_one else nullcontext()
    with one_blas_thread, ThreadPoolExecutor(job.threads) as pool:
        submit = job.cluster or pool.submit
        # One spare task keeps the threads busy; more would only hold finished blocks in memory.
        pending = deque(submit(work, item) for item in items[: job.threads + 1])
        try:
            for position in range(len(items)):
                checkpoint(label, position / len(items))
                result = pending.popleft().result()
                following = position + job.threads + 1
                if following < len(items):
                    pending.append(submit(work, items[following]))
                yield result
        finally:
            for future in pending:
                future.cancel()
