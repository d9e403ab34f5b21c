import asyncio
import re
import time
from contextlib import asynccontextmanager

import pytest

from fitbench.core.saving.files import EXAMPLES
from fitbench.tui.app import FitbenchApp
from fitbench.tui.options import Options
from support_app import has_background, key_event, screen_lines, unfinished

PATIENCE_SECONDS = 60


class User:
    """Presses keys through Textual's pilot, and reads the screen that Textual would draw."""

    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    @property
    def text(self):
        return "\n".join(line.text.rstrip() for line in screen_lines(self.app))

    @property
    def highlighted(self):
        """The chosen item of the open menu."""
        lines = [line for line in screen_lines(self.app) if line.text.lstrip().startswith("│")]
        parts = [part for line in lines for part in line if has_background(part)]
        return " ".join("".join(part.text for part in parts).split())

    def line(self, pattern):
        found = [line for line in self.text.splitlines() if re.search(pattern, line)]
        assert found, f"no line matches {pattern!r}:\n{self.text}"
        return found[0]

    async def settle(self):
        quiet = 0
        deadline = time.monotonic() + PATIENCE_SECONDS
        while quiet < 3 and self.app.is_running and not self.app._exit:
            await asyncio.sleep(0.002)
            busy = unfinished(self.app)
            quiet = 0 if busy else quiet + 1
            assert time.monotonic() < deadline, f"still waiting for {busy}:\n{self.text}"
        await self.pilot.pause(0)

    async def press(self, *keys):
        for key in keys:
            self.app.post_message(key_event(key))
            await self.settle()

    async def type(self, text, *keys):
        """All at once, as a fast typist or a slow link delivers it."""
        for character in text:
            self.app.post_message(key_event(character))
        await self.pilot.pause(0)
        await self.settle()
        await self.press(*keys)

    async def click(self, x, y):
        await self.pilot.click(offset=(x, y))
        await self.settle()

    async def click_on(self, pattern):
        y = self.text.splitlines().index(self.line(pattern))
        await self.click(re.search(pattern, self.line(pattern)).start(), y)

    async def tab_to(self, label):
        """An entry of the open form."""
        for _ in range(20):
            if f">{label}" in self.text:
                return
            await self.press("tab")
        raise AssertionError(f"no entry is called {label}:\n{self.text}")

    async def formula(self, text):
        await self.press("f", "ctrl+u")
        await self.type(text, "enter")

    async def sees(self, pattern):
        for _ in range(500):
            if re.search(pattern, self.text):
                return
            await asyncio.sleep(0.01)
        raise AssertionError(f"never saw {pattern!r}:\n{self.text}")


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def example(tmp_path):
    """A user's own copy of a bundled file, which opens bare."""

    def copy(name):
        (tmp_path / name).write_bytes((EXAMPLES / name).read_bytes())
        return str(tmp_path / name)

    return copy


@pytest.fixture
def app():
    @asynccontextmanager
    async def run(*files, size=(80, 24), ascii_only=False, faults=0, settled=True, **options):
        app = FitbenchApp(Options({"files": files, **options}), ascii_only)
        async with app.run_test(size=size) as pilot:
            user = User(app, pilot)
            if settled:
                await user.settle()
            yield user
            if app.state:
                app.state.close()
                if app.state.started:
                    app.state.saver.autosave.release()
                if len(app.state.tasks.faults) != faults:
                    raise app.state.tasks.faults[0]

    return run
