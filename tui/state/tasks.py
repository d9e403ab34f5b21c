"""Work off the UI thread. A newer task cancels an older one of the same name."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, TypeVar

from ...core.errors import FitbenchError
from ...core.jobs import Cancelled, Job, running
from .faults import as_error

Result = TypeVar("Result")
QUIET_SECONDS = 0.5  # before progress is shown
PROGRESS_SECONDS = 0.25


class Host(Protocol):
    """What the app needs from the terminal program around it."""

    def post(self, action: Callable[[], None], delay: float = 0) -> None:
        """From any thread: run this on the UI thread, then redraw."""

    def leave(self, error: FitbenchError | None = None) -> None: ...

    def drop_waiting_keys(self) -> None:
        """Forget the keys that were waiting for work which has now failed."""


class Pending(Exception):
    """A result that a pane needs is still being worked out."""


class Stopped(FitbenchError):
    def __init__(self) -> None:
        super().__init__("Cancelled.")


@dataclass(eq=False, kw_only=True)
class _Task:
    job: Job
    label: str
    done: float | None = None
    started: float = field(default_factory=time.monotonic)
    reported: float = 0.0


@dataclass(eq=False)
class _Memo:
    key: Hashable
    ready: bool = False
    value: Any = None

    def keep(self, value: object) -> None:
        self.ready = True
        self.value = value


class Tasks:
    def __init__(self, host: Host, template: Job) -> None:
        self.host = host
        self.template = template
        self.running: dict[str, _Task] = {}
        self.threads: list[threading.Thread] = []
        self.faults: list[BaseException] = []
        self._memos: dict[str, _Memo] = {}
        self._wanted: set[str] = set()

    def start(
        self,
        name: str,
        work: Callable[[], Result],
        done: Callable[[Result], None],
        failed: Callable[[FitbenchError], None],
    ) -> None:
        self.drop(name)

        def report(label: str, share: float | None) -> None:
            task.label = label
            task.done = share
            now = time.monotonic()
            if now - task.started > QUIET_SECONDS and now - task.reported > PROGRESS_SECONDS:
                task.reported = now
                self.host.post(lambda: None)

        def run() -> None:
            outcome = self._attempt(task.job, work)
            self.host.post(lambda: finish(outcome))

        def finish(outcome: Result | FitbenchError) -> None:
            if self.running.get(name) is not task:
                return
            del self.running[name]
            if isinstance(outcome, FitbenchError):
                failed(outcome)
            else:
                done(outcome)

        job = replace(self.template, on_progress=report, cancel=threading.Event())
        task = _Task(job=job, label="Working")
        self.running[name] = task
        thread = threading.Thread(target=run, daemon=True)
        self.threads = [*(other for other in self.threads if other.is_alive()), thread]
        thread.start()
        self.host.post(lambda: None, QUIET_SECONDS + 0.01)

    def _attempt(self, job: Job, work: Callable[[], Result]) -> Result | FitbenchError:
        try:
            with running(job):
                return work()
        except Cancelled:
            return Stopped()
        except Exception as error:
            return as_error(error, self.faults)

    def drop(self, name: str) -> None:
        if task := self.running.pop(name, None):
            task.job.cancel.set()
        self._memos.pop(name, None)

    def cancel_all(self) -> bool:
        """Tasks are left to finish, since a cancelled search still has its best so far to give."""
        for task in self.running.values():
            task.job.cancel.set()
        return bool(self.running)

    def need(
        self, name: str, key: Hashable, work: Callable[[], Result], at_once: bool = False
    ) -> Result:
        """The result for this key. Raises Pending until there is one, or the work's own error."""
        memo = self._memos.get(name)
        self._wanted.add(name)
        if memo is None or memo.key != key:
            self.drop(name)
            memo = _Memo(key)
            if at_once:
                memo.keep(self._attempt(self.template, work))
            else:
                self.start(name, work, memo.keep, memo.keep)
            self._memos[name] = memo
        if not memo.ready:
            raise Pending
        if isinstance(memo.value, FitbenchError):
            raise memo.value.with_traceback(None)
        value: Result = memo.value
        return value

    def drop_cancelled(self) -> None:
        """So that the panes which still want those results ask for them again."""
        self._memos = {
            name: memo for name, memo in self._memos.items() if not isinstance(memo.value, Stopped)
        }

    def forget(self) -> None:
        """Every result that was asked for, finished or not."""
        for name in list(self._memos):
            self.drop(name)

    def drop_unwanted(self) -> None:
        """After a frame: stop work that it did not ask for, so that a hidden view costs nothing."""
        for name, memo in list(self._memos.items()):
            if not memo.ready and name not in self._wanted:
                self.drop(name)
        self._wanted.clear()

    def progress(self) -> str:
        for task in self.running.values():
            if time.monotonic() - task.started > QUIET_SECONDS:
                share = "" if task.done is None else f" {task.done:.0%}"
                return (
                    "Stopping…"
                    if task.job.cancel.is_set()
                    else f"{task.label}…{share}  Ctrl-C cancels"
                )
        return ""
