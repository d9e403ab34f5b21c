"""Bytes that can be read again and again, from any thread."""

from __future__ import annotations

import os
import tempfile
import weakref
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from ..errors import FitbenchError
from ..jobs import checkpoint

BLOCK = 1 << 20


class Store(ABC):
    size: int
    first_line = 1

    @abstractmethod
    def read(self, start: int, stop: int) -> bytes: ...

    def line_at(self, place: int) -> int:
        """Only messages need this, so lines are not counted until one does."""
        counts, whole = self._lines_in_blocks, place // BLOCK
        for block in range(len(counts), whole):
            counts[block] = self.read(block * BLOCK, (block + 1) * BLOCK).count(b"\n")
        return (
            self.first_line
            + sum(map(counts.__getitem__, range(whole)))
            + self.read(whole * BLOCK, place).count(b"\n")
        )

    @cached_property
    def _lines_in_blocks(self) -> dict[int, int]:
        return {}


@dataclass(frozen=True)
class File(Store):
    """A user's file, as it was when it was opened."""

    path: Path
    size: int
    modified: int

    def read(self, start: int, stop: int) -> bytes:
        try:
            with self.path.open("rb") as stream:
                now = os.fstat(stream.fileno())
                if (now.st_size, now.st_mtime_ns) != (self.size, self.modified):
                    raise FitbenchError(
                        f"{self.path.name} has changed since it was opened.", "Open it again."
                    )
                stream.seek(start)
                return stream.read(max(0, min(stop, self.size) - start))
        except OSError as error:
            message = f"Cannot read {self.path}: {error.strerror}."
            raise FitbenchError(
                message, "Check that it is there, and that you may read it."
            ) from None


@dataclass(frozen=True)
class Memory(Store):
    data: bytes
    first_line: int = 1

    @property
    def size(self) -> int:  # type: ignore[override]
        return len(self.data)

    def read(self, start: int, stop: int) -> bytes:
        return self.data[start:stop]


class Spool(Store):
    """A private temporary file. It has no name, so it goes with the process however that ends."""

    def __init__(self) -> None:
        self.size = 0
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def append(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[self._file.write(rest) :]
        self.size += len(data)

    def read(self, start: int, stop: int) -> bytes:
        return os.pread(self._file.fileno(), max(0, min(stop, self.size) - start), start)


@dataclass(frozen=True)
class Span:
    store: Store
    start: int
    stop: int

    def read(self) -> bytes:
        return self.store.read(self.start, self.stop)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another machine sees the user's files but not our copies, so those bytes travel with the span."""
        if isinstance(self.store, File):
            return Span, (self.store, self.start, self.stop)
        return Span, (
            Memory(self.read(), self.store.line_at(self.start)),
            0,
            self.stop - self.start,
        )


def spool(blocks: Iterable[bytes], label: str) -> Store:
    """The blocks, joined: in memory if they are few, otherwise on disk."""
    rest, first = iter(blocks), bytearray()
    for block in rest:
        first += block
        if len(first) > BLOCK:
            break
    else:
        return Memory(bytes(first))
    try:
        copy = Spool()
        for block in chain([bytes(first)], rest):
            checkpoint(label)
            copy.append(block)
    except OSError as error:
        message = f"Cannot make a temporary copy of the data: {error.strerror}."
        raise FitbenchError(message, "Set TMPDIR to a folder with more room.") from None
    return copy


def blocks_of(store: Store, start: int = 0) -> Iterator[bytes]:
    for place in range(start, store.size, BLOCK):
        checkpoint()
        yield store.read(place, place + BLOCK)


def whole_lines(store: Store) -> Iterator[bytes]:
    """Blocks that end at a line's end, where there is one within reach."""
    rest = b""
    for block in blocks_of(store):
        end = block.rfind(b"\n") + 1 or (len(block) if rest else 0)
        if end:
            yield rest + block[:end]
        rest = block[end:]
    if rest:
        yield rest
