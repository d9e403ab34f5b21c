"""The Textual program around the workbench. It imports nothing heavy, so it draws before pandas has loaded."""

from __future__ import annotations

import asyncio
import contextvars
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from textual import events
from textual.app import App, ComposeResult

from ...core.errors import FitbenchError
from ..options import Options
from ..process import load_quickly
from ..render.lines import Line
from ..state.faults import as_error
from .canvas import Canvas

if TYPE_CHECKING:
    from .workbench import Workbench

# While a key is held, frames are skipped to suit a 128 kbit/s link, so that no backlog builds.
BYTES_A_SECOND = 16_000
REPEAT_SECONDS = 0.07


class Shell(App[FitbenchError | None]):
    ENABLE_COMMAND_PALETTE = False
    CSS = "Screen { overflow: hidden; } Canvas { height: 1fr; }"

    def __init__(self, options: Options, ascii_only: bool = False) -> None:
        super().__init__(ansi_color=True)
        self.theme = "ansi-dark"
        self.options = options
        self.canvas = Canvas(ascii_only)
        self.workbench: Workbench | None = None
        self._early: list[events.Key] = []
        self._drawing = False
        self._clear_at = 0.0  # when that link would have sent the last frame
        self._last_key = "", 0.0
        self._held = False

    def compose(self) -> ComposeResult:
        yield self.canvas

    def on_mount(self) -> None:
        self._events, self._scope = asyncio.get_running_loop(), contextvars.copy_context()
        self.app_resume_signal.subscribe(self, lambda app: self.canvas.refresh())
        self._draw()
        self.call_after_refresh(threading.Thread(target=self._load, daemon=True).start)

    def _load(self) -> None:
        try:
            module = load_quickly(".workbench", __package__)
        except Exception as error:
            problem = as_error(error, [])
            self.post(lambda: self.leave(problem))
        else:
            self.post(
                lambda: self._start(module.Workbench(self, self.options, self.canvas.ascii_only))
            )

    def _start(self, workbench: Workbench) -> None:
        self.workbench = workbench
        for event in self._early:
            self._press(event)

    async def on_event(self, event: events.Event) -> None:
        """Keys are handled here, in order and at once, so that typing ahead of a field never runs as commands."""
        if isinstance(event, events.Key):
            now, (key, then) = time.monotonic(), self._last_key
            self._held, self._last_key = (
                event.key == key and now - then < REPEAT_SECONDS,
                (event.key, now),
            )
            self._run(lambda: self._press(event))
        elif isinstance(event, events.Paste):
            self._run(lambda: self.workbench.paste(event.text) if self.workbench else None)
        else:
            await super().on_event(event)

    def _press(self, event: events.Key) -> None:
        if self.workbench is None:
            self.leave() if event.key == "ctrl+c" else self._early.append(event)
        else:
            self.workbench.press(
                event.character if event.is_printable and event.character else event.key
            )

    def on_resize(self) -> None:
        self._run(lambda: None)

    def post(self, action: Callable[[], None], delay: float = 0) -> None:
        with suppress(RuntimeError):  # the app has ended
            self._events.call_soon_threadsafe(
                self._events.call_later, delay, self._run, action, context=self._scope
            )

    def _run(self, action: Callable[[], None]) -> None:
        self.workbench.attempt(action) if self.workbench else action()
        if not self._drawing:
            self._drawing = True
            wait = max(self._clear_at - time.monotonic(), 0) if self._held else 0
            asyncio.get_running_loop().call_later(wait, self._draw)

    def _draw(self) -> None:
        self._drawing, (width, height) = False, self.size
        if not self._exit:
            frame = self.workbench.frame(width, height) if self.workbench else self._splash(height)
            self._held, self._clear_at = (
                False,
                time.monotonic() + self.canvas.show(frame, width) / BYTES_A_SECOND,
            )

    def _splash(self, height: int) -> list[Line]:
        names = ", ".join(Path(file).name for file in self.options["files"] or ()) or "the example"
        return [
            [(" fitbench", "bold")],
            [(f" Opening {names}…", "dim")],
            *[[] for _ in range(height - 2)],
        ]

    def leave(self, error: FitbenchError | None = None) -> None:
        if self.workbench:
            self.workbench.close()
        self.exit(error)

    def pause(self) -> None:
        self.action_suspend_process()

    def _handle_exception(self, error: Exception) -> None:
        """Textual's own crash screen prints local variables, and so the user's data."""
        self.leave(as_error(error, self.workbench.tasks.faults if self.workbench else []))
