"""Bytes that can be read again and again, from any thread."""

from __future__ import annotations

import io
import os
import pickle
import tempfile
import threading
import weakref
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from ...errors import FitbenchError
from ...jobs import checkpoint

BLOCK = 1 << 20


class Store(ABC):
    def __init__(self, name: str, size: int, first_line: int = 1) -> None:
        self.name = name  # of the user's file, for messages
        self.size = size
        self._block_lines = {0: first_line}

    @abstractmethod
    def read(self, start: int, stop: int) -> bytes: ...

    def line_at(self, place: int) -> int:
        """Only messages need this, so lines are not counted until one does."""
        lines = self._block_lines
        last = place // BLOCK
        for block in range(len(lines) - 1, last):
            text = self.read(block * BLOCK, (block + 1) * BLOCK)
            lines[block + 1] = lines[block] + text.count(b"\n")
        return lines[last] + self.read(last * BLOCK, place).count(b"\n")

    def blocks(self) -> Iterator[bytes]:
        """All the bytes, cut at line ends wherever a block has one."""
        place = 0
        while place < self.size:
            checkpoint()
            block = self.read(place, place + BLOCK)
            if place + BLOCK < self.size:
                block = block[: block.rfind(b"\n") + 1 or BLOCK]
            place += len(block)
            yield block

    def stream(self) -> IO[bytes]:
        """For libraries that want a file object."""
        return io.BufferedReader(_Stream(self))


class File(Store):
    """A user's file, as it was when it was opened."""

    def __init__(self, path: Path, status: os.stat_result) -> None:
        super().__init__(path.name, status.st_size)
        self.path = path
        self.modified = status.st_mtime_ns

    def read(self, start: int, stop: int) -> bytes:
        try:
            with self.path.open("rb") as stream:
                now = os.fstat(stream.fileno())
                if (now.st_size, now.st_mtime_ns) != (self.size, self.modified):
                    message = f"{self.name} has changed since it was opened."
                    raise FitbenchError(message, "Open it again.")
                stream.seek(start)
                return stream.read(max(0, min(stop, self.size) - start))
        except OSError as error:
            message = f"Cannot read {self.path}: {error.strerror}."
            raise FitbenchError(message, "Check that it is there, and you may read it.") from None


class Spool(Store):
    """A copy: in memory while it is small, then in a private file that goes with the process."""

    def __init__(self, name: str, blocks: Iterable[bytes] = (), first_line: int = 1) -> None:
        super().__init__(name, 0, first_line)
        self._file = tempfile.SpooledTemporaryFile(BLOCK, buffering=0)  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)
        try:
            for block in blocks:
                checkpoint(f"Opening {name}")
                self.append(block)
        except OSError as error:
            message = f"Cannot make a temporary copy of the data: {error.strerror}."
            raise FitbenchError(message, "Set TMPDIR to a folder with more room.") from None

    def append(self, data: bytes) -> Span:
        with self._lock:
            start = self._file.seek(self.size)
            rest = memoryview(data)
            while rest:
                rest = rest[self._file.write(rest) :]
            self.size += len(data)
        return Span(self, start, start + len(data))

    def read(self, start: int, stop: int) -> bytes:
        with self._lock:
            self._file.seek(start)
            return self._file.read(max(0, min(stop, self.size) - start))


@dataclass(frozen=True)
class Span:
    store: Store
    start: int
    stop: int

    def read(self) -> bytes:
        return self.store.read(self.start, self.stop)

    def unpickle(self) -> Any:
        """Only for what this program pickled into a spool of its own."""
        return pickle.loads(self.read())

    def __reduce__(self) -> tuple[Any, ...]:
        """Another machine sees the user's files but not our copies, so those bytes travel."""
        if isinstance(self.store, File):
            return Span, (self.store, self.start, self.stop)
        return _copied, (self.store.name, self.read(), self.store.line_at(self.start))


def _copied(name: str, data: bytes, first_line: int) -> Span:
    return Span(Spool(name, [data], first_line), 0, len(data))


class _Stream(io.RawIOBase):
    def __init__(self, store: Store) -> None:
        self.store = store
        self.place = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self.place = max(0, offset + (0, self.place, self.store.size)[whence])
        return self.place

    def readinto(self, buffer: Any) -> int:
        data = self.store.read(self.place, self.place + len(buffer))
        buffer[: len(data)] = data
        self.place += len(data)
        return len(data)
