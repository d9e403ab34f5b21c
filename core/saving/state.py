"""Autosave. Each running copy has a slot of its own, so two copies never write to one file."""

from __future__ import annotations

import errno
import fcntl
import hashlib
import os
import secrets
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from platformdirs import user_state_path

from ..errors import FitbenchError
from ..workspace import Project
from . import formats
from .files import writing
from .project import FORMAT, decode_project, on_its_rows

KEPT_SLOTS = 10


class Autosave:
    """The saved work on one list of files."""

    def __init__(self, key: Sequence[str]) -> None:
        digest = hashlib.sha256(b"\0".join(map(os.fsencode, key))).hexdigest()[:20]
        self.folder = user_state_path("fitbench") / digest
        self.slot: Path | None = None
        self._lock: BinaryIO | None = None

    def slots(self) -> list[Path]:
        """Newest first."""
        times = {}
        with suppress(OSError):
            for path in self.folder.glob("*.json"):
                with suppress(FileNotFoundError):  # another copy may be tidying up
                    times[path] = path.stat().st_mtime_ns
        return sorted(times, key=lambda path: -times[path])

    def resume(self) -> tuple[Project | None, str]:
        """The latest work, and a message about any that was unreadable. Work in use is copied."""
        message = ""
        for slot in self.slots():
            try:
                project = on_its_rows(read_slot(slot), slot)
            except formats.Malformed:
                with suppress(OSError):
                    aside = slot.rename(slot.with_suffix(".damaged"))
                    message = f"Damaged saved work was set aside as {aside}."
            except FitbenchError as error:
                message = str(error)
            else:
                with suppress(OSError):
                    self._claim(slot)
                return project, message
        return None, message

    def save(self, project: Project) -> None:
        try:
            slot = self.slot or self._new_slot()
        except OSError as error:
            raise FitbenchError(
                f"Cannot write {self.folder}: {error.strerror}.", "Set XDG_STATE_HOME."
            ) from None
        with writing(slot, private=True) as stream:
            stream.write(formats.encode(FORMAT, project))

    def release(self) -> None:
        """Leave the present slot as it is; the next save starts another."""
        if self._lock:
            self._lock.close()
        self._lock = None
        self.slot = None

    def _claim(self, slot: Path) -> None:
        """Take the slot, or raise OSError if it may be in use. The work then goes to a new one."""
        self._lock = _locked(slot)
        self.slot = slot
        _remove_partial_saves(slot)

    def _new_slot(self) -> Path:
        """Make and lock a slot, after deleting the oldest ones that nobody is using."""
        self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder.mkdir(mode=0o700, exist_ok=True)
        for old in self.slots()[KEPT_SLOTS - 1 :]:
            with suppress(OSError), _locked_if_possible(old) or nullcontext():
                _remove_partial_saves(old)
                old.unlink()
                old.with_suffix(".lock").unlink()
        slot = self.folder / f"{secrets.token_hex(6)}.json"
        self._lock = _locked_if_possible(slot)
        self.slot = slot
        return slot


def read_slot(slot: Path) -> Project:
    return decode_project(slot, formats.read(slot)[1])


def _remove_partial_saves(slot: Path) -> None:
    """A killed process leaves these."""
    for path in slot.parent.glob(f".{slot.name}.*.part"):
        path.unlink(missing_ok=True)


def _locked(slot: Path) -> BinaryIO:
    """Locked until the file is closed or the process dies. BlockingIOError if another has it."""
    private = partial(os.open, mode=0o600)
    stream = open(slot.with_suffix(".lock"), "ab", opener=private)  # noqa: SIM115
    try:
        fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        stream.close()
        raise
    return stream


def _locked_if_possible(slot: Path) -> BinaryIO | None:
    """None on a file system without locks, such as some NFS homes. No slot is reused there."""
    try:
        return _locked(slot)
    except OSError as error:
        if error.errno in (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP, errno.EINVAL):
            return None
        raise
