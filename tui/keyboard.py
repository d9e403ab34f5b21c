"""Keys in the order in which they were typed, however far ahead of the screen that was.

Textual hands a key to whichever widget has the focus when it arrives, and moves the focus later.
Letters typed just after `f` would then run as commands. So each key is held here until the one
before it has had all of its effects.
"""

from __future__ import annotations

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from textual import events
from textual.app import App

Stroke = events.Key | events.Paste | Callable[[], None]  # the last is what a click or a menu asks
PATIENCE_SECONDS = 5.0  # with a widget that does not answer
REPEAT_SECONDS = 0.07  # a key that comes again within this time is being held


@dataclass(frozen=True)
class AltLetter:
    letter: str
    in_field: str  # the key that it stands for there


# Alt-b arrives as Escape and b. In a field it moves by a word, and elsewhere it is those two keys.
# The decoder cannot know which, so it sends a private-use character.
ALT_LETTERS = {
    "\U000f0062": AltLetter("b", "ctrl+left"),
    "\U000f0066": AltLetter("f", "ctrl+right"),
    "\U000f0064": AltLetter("d", "alt+d"),
}


def key_name(event: events.Key) -> str:
    """A printable key's character, or a name such as enter."""
    return event.character if event.is_printable and event.character else event.key


class TypeAhead:
    """`deliver` returns False for a stroke that needs a result which is still on its way."""

    def __init__(
        self,
        app: App[Any],
        deliver: Callable[[Stroke], Awaitable[bool]],
        interrupt: Callable[[], None],
    ) -> None:
        self._app = app
        self._deliver = deliver
        self._interrupt = interrupt
        self._strokes: deque[Stroke] = deque()
        self._woken = asyncio.Event()
        self._last_key = ""
        self._last_time = 0.0
        self.held_up = False  # the strokes in hand have had to wait for a result
        self.repeating = False
        self.idle = True

    def add(self, event: events.Key | events.Paste) -> None:
        if isinstance(event, events.Key):
            now = time.monotonic()
            self.repeating = event.key == self._last_key and now - self._last_time < REPEAT_SECONDS
            self._last_key = event.key
            self._last_time = now
        self._strokes.append(event)
        self.wake()

    def add_first(self, *strokes: Stroke) -> None:
        """For what an earlier key has led to."""
        self._strokes.extendleft(reversed(strokes))
        self.wake()

    def wake(self) -> None:
        self.idle = False
        self._woken.set()

    def drop_held_up(self) -> None:
        """They were typed on the understanding that the work in hand would succeed."""
        if self.held_up:
            self._strokes.clear()

    async def run(self) -> None:
        while True:
            await self._woken.wait()
            self._woken.clear()
            await self._deliver_all()
            self.idle = not self._woken.is_set()

    async def _deliver_all(self) -> None:
        while True:
            await self._settle()
            if not self._strokes:
                self.held_up = False
                return
            stroke = self._strokes.popleft()
            if await self._deliver(stroke):
                continue
            self._strokes.appendleft(stroke)
            self.held_up = True
            if not any(map(_cancels, self._strokes)):
                return
            while not _cancels(self._strokes.popleft()):
                pass
            self._interrupt()

    async def _settle(self) -> None:
        """Until every widget on the screen has handled its messages."""
        with suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE_SECONDS):
                while self._has_messages():
                    await asyncio.sleep(0)
                    if not self._has_messages():
                        # The app may still be in the middle of one, such as closing a screen.
                        reached = asyncio.Event()
                        self._app.call_later(reached.set)
                        await reached.wait()

    def _has_messages(self) -> bool:
        app = self._app
        if not app.screen_stack:
            return False
        screen = app.screen
        return (
            not screen.is_mounted
            or any(node.message_queue_size for node in (app, screen, *screen.walk_children()))
            or any(worker.node is screen and not worker.is_finished for worker in app.workers)
        )


def _cancels(stroke: Stroke) -> bool:
    return isinstance(stroke, events.Key) and stroke.key in ("escape", "ctrl+c")
