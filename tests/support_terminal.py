"""A command on a real pseudo-terminal, for the tests and the benchmark."""

import fcntl
import os
import re
import select
import struct
import subprocess
import sys
import termios
import time

import pyte

FITBENCH = [sys.executable, "-m", "fitbench.tui"]
ENTER, TAB, UP, DOWN, RIGHT, CLEAR = "\r", "\t", "\x1b[A", "\x1b[B", "\x1b[C", "\x15"
_MODE_QUERY = re.compile(rb"\x1b\[[?<>=][\d;]*(\$p|u)")  # pyte would print these


class Terminal:
    def __init__(self, command, size=(80, 24), cwd=None, **environment):
        self.screen = pyte.Screen(*size)
        self._parser = pyte.ByteStream(self.screen)
        self.output = b""
        self.fd, inner = os.openpty()
        self.resize(*size)
        self.modes = termios.tcgetattr(inner)
        inherited = {
            k: v
            for k, v in os.environ.items()
            if k not in ("COLUMNS", "LINES", "LC_ALL", "LC_CTYPE")
        }
        self.started = time.perf_counter()
        self.process = subprocess.Popen(
            command,
            cwd=cwd,
            env={**inherited, "TERM": "xterm-256color", "LANG": "C.UTF-8", **environment},
            preexec_fn=lambda: os.login_tty(inner),
            pass_fds=[inner],
        )
        os.close(inner)

    def __enter__(self):
        return self

    def __exit__(self, *problem):
        self.process.kill()
        self.process.wait()
        self.hang_up()

    def hang_up(self):
        if self.fd is not None:
            os.close(self.fd)
            self.fd = None

    def resize(self, columns, lines):
        self.screen.resize(lines, columns)
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("4H", lines, columns, 0, 0))

    @property
    def text(self):
        return "\n".join(self.screen.display)

    def read(self, seconds):
        """Whether anything arrived in that time."""
        try:
            data = os.read(self.fd, 65536) if select.select([self.fd], [], [], seconds)[0] else b""
        except OSError:  # the program has ended
            time.sleep(seconds)
            return False
        self.arrived = time.perf_counter() if data else getattr(self, "arrived", self.started)
        self.output += data
        self._parser.feed(_MODE_QUERY.sub(b"", data))
        return bool(data)

    def sees(self, pattern, patience=30):
        """When the output that completed the pattern arrived."""
        deadline = time.perf_counter() + patience
        while not re.search(pattern, self.text):
            while self.read(0.01) and select.select([self.fd], [], [], 0)[0]:
                pass
            ended = self.process.poll() is not None and not self.read(0.05)
            assert re.search(pattern, self.text) or not (ended or time.perf_counter() > deadline), (
                self.text
            )
        return self.arrived

    def cursor_reaches(self, place, patience=10):
        """A column and a line, or None for a hidden cursor."""
        cursor = self.screen.cursor
        deadline = time.perf_counter() + patience
        while (found := None if cursor.hidden else (cursor.x, cursor.y)) != place:
            assert time.perf_counter() < deadline, f"the cursor is at {found}"
            self.read(0.01)

    def quiet(self, seconds=0.2):
        while self.read(seconds):
            pass

    def send(self, keys):
        os.write(self.fd, keys if isinstance(keys, bytes) else keys.encode())
        return time.perf_counter()

    def bytes_for(self, keys, seconds=0.2):
        before = len(self.output)
        self.send(keys)
        self.quiet(seconds)
        return len(self.output) - before
