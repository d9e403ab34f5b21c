import asyncio
import re
from contextlib import asynccontextmanager

import pytest

from fitbench.core.saving.files import EXAMPLES
from fitbench.tui.app.shell import Shell
from fitbench.tui.options import Options


class User:
    """Presses keys through Textual's pilot, and reads the screen that Textual would draw."""

    def __init__(self, shell, pilot):
        self.shell, self.pilot = shell, pilot

    @property
    def text(self):
        return "\n".join(
            strip.text.rstrip() for strip in self.shell.screen._compositor.render_strips()
        )

    def line(self, pattern):
        found = [line for line in self.text.splitlines() if re.search(pattern, line)]
        assert found, f"no line matches {pattern!r}:\n{self.text}"
        return found[0]

    async def settle(self):
        quiet = 0
        async with asyncio.timeout(60):
            while quiet < 3:
                await asyncio.sleep(0.002)
                bench = self.shell.workbench
                idle = bench and not bench.tasks.running and not self.shell._drawing
                quiet = quiet + 1 if idle or not self.shell.is_running or self.shell._exit else 0
        await self.pilot.pause(0)

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)
            await self.settle()

    async def type(self, text, *keys):
        """All at once, as a fast typist or a slow link delivers it."""
        from textual import events

        for character in text:
            self.shell.post_message(events.Key(character, character))
        await self.pilot.pause(0)
        await self.settle()
        await self.press(*keys)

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
        shell = Shell(Options({"files": files, **options}), ascii_only)
        async with shell.run_test(size=size) as pilot:
            user = User(shell, pilot)
            if settled:
                await user.settle()
            yield user
            if shell.workbench:
                shell.workbench.close()
                if shell.workbench.started:
                    shell.workbench.state.autosave.release()
                if len(shell.workbench.tasks.faults) != faults:
                    raise shell.workbench.tasks.faults[0]

    return run
