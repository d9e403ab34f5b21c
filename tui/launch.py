"""Starting and ending the app on a real terminal."""

from __future__ import annotations

import atexit
import os
import shutil
import signal
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from ..core.errors import FitbenchError
from ..core.workspace import Workspace
from .batch.console import error_lines, show
from .options import Options
from .process import end_process

GRACE_SECONDS = 0.6  # for a clean end after a signal


def launch(options: Options) -> None:
    options.workspace(Workspace())  # a bad option is refused before the screen is taken
    for name in options["files"]:
        if name != "-" and not os.path.lexists(name):
            raise FitbenchError(
                f"There is no file or command called {name}.", "See fitbench --help."
            )
    options = _spooled(options)
    if not (sys.stdout.isatty() and os.isatty(0)) or os.environ.get("TERM", "dumb") == "dumb":
        hint = (
            "Use the batch commands: fitbench describe, fit, select and score. See fitbench --help."
        )
        raise FitbenchError("The app needs a terminal (over ssh, try ssh -t).", hint)
    os.dup2(1, 2)  # Textual draws on standard error
    os.environ.setdefault("TEXTUAL_DISABLE_KITTY_KEY", "1")
    from .app import FitbenchApp
    from .terminal import QuietDriver

    app = FitbenchApp(options, options["ascii"] or not _utf8_locale(), QuietDriver)

    def end(number: int, frame: object) -> None:
        watchdog = threading.Timer(GRACE_SECONDS, end_process, [128 + number])
        watchdog.daemon = True
        watchdog.start()
        app.post(app.leave)

    for number in (signal.SIGHUP, signal.SIGTERM, signal.SIGINT):
        signal.signal(number, end)
    error = app.run(mouse=not options["no_mouse"])
    if app.state:  # cancelled work gets a moment to remove its half-written files
        deadline = time.monotonic() + GRACE_SECONDS / 2
        for thread in app.state.tasks.threads:
            thread.join(max(deadline - time.monotonic(), 0))
    with suppress(OSError):
        show(error_lines(error) if error else [], sys.stderr)
    end_process(2 if error else 0)


def _utf8_locale() -> bool:
    # Under the C locale Python sets LC_CTYPE itself, which says nothing about the terminal.
    own = (
        None
        if sys.flags.utf8_mode and os.environ.get("LC_CTYPE") == "C.UTF-8"
        else os.environ.get("LC_CTYPE")
    )
    return "utf" in (os.environ.get("LC_ALL") or own or os.environ.get("LANG", "")).lower()


def _spooled(options: Options) -> Options:
    """Piped data goes to a private file, to be read again. Keys then come from the terminal."""
    files = list(options["files"])
    for place, name in enumerate(files):
        if name == "-" or Path(name).is_fifo():
            folder = tempfile.mkdtemp(prefix="fitbench-")
            atexit.register(shutil.rmtree, folder, ignore_errors=True)
            files[place] = str(Path(folder, "piped"))
            with ExitStack() as stack:
                source = (
                    sys.stdin.buffer if name == "-" else stack.enter_context(Path(name).open("rb"))
                )
                shutil.copyfileobj(source, stack.enter_context(Path(files[place]).open("wb")))
    if "-" in options["files"] and sys.stdout.isatty():
        os.dup2(os.open(os.ttyname(1), os.O_RDWR), 0)
    return Options(
        {**options.values, "files": tuple(files), "piped": tuple(files) != options["files"]}
    )
