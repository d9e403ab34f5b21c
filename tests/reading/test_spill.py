"""A streamed table is parsed once if the disk has room, and is the same table if it has none."""

import errno

import numpy as np
import pytest

from fitbench.core import limits
from fitbench.core.jobs import Job, running
from fitbench.core.reading import open_source, raw
from fitbench.core.reading.bytes import spill
from fitbench.core.reading.bytes.store import Spool
from fitbench.core.reading.text.chunk import TextChunk


@pytest.fixture
def path(write, monkeypatch):
    monkeypatch.setattr(raw, "PIECE_ROWS", 5000)
    rows = (
        f"{n / 8},{'north' if n % 3 else ' South'},${n % 7}.50,2024-01-{n % 28 + 1:02}\n"
        for n in range(40_000)
    )
    return write("x,g,price,day\n" + "".join(rows))


def streamed(path, monkeypatch, room):
    monkeypatch.setattr(spill, "scratch_budget", lambda: room)
    with running(Job(memory=1 << 20)):
        source = open_source([path])
    assert not source.held
    return source


@pytest.mark.parametrize(
    ("room", "parsed_again"), [(1 << 30, "none"), (300_000, "some"), (0, "all")]
)
def test_only_what_found_no_room_is_parsed_again(path, opened, monkeypatch, room, parsed_again):
    expected, source = opened(open_source([path])).cells, streamed(path, monkeypatch, room)
    reads, read = [], TextChunk.read
    monkeypatch.setattr(TextChunk, "read", lambda *arguments: reads.append(1) or read(*arguments))
    assert opened(source).cells == expected
    assert {0: "none", len(source.pieces): "all"}.get(len(reads), "some") == parsed_again


def test_a_disk_that_fills_costs_only_time(path, opened, monkeypatch):
    def append(spool, data, append=Spool.append):
        if spool.size > 200_000:
            append(spool, data[:100])
            raise OSError(errno.ENOSPC, "No space left on device")
        return append(spool, data)

    monkeypatch.setattr(Spool, "append", append)
    assert np.array_equal(
        opened(streamed(path, monkeypatch, 1 << 30)).cells["x"], np.arange(40_000) / 8
    )


@pytest.mark.parametrize(("kind", "used"), [("tmpfs", False), ("ext4", True)])
def test_a_temporary_folder_in_memory_is_not_used(tmp_path, monkeypatch, kind, used):
    mounts = f"/dev/a / ext4 rw 0 0\nnone {tmp_path.resolve().parent} {kind} rw 0 0\n"
    monkeypatch.setattr(limits.tempfile, "gettempdir", lambda: str(tmp_path))
    monkeypatch.setattr(limits, "_read", lambda path: mounts)
    assert bool(limits.scratch_budget()) == used
