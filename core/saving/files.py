"""Writing files whole or not at all, and telling whether a data file is still the same."""

from __future__ import annotations

import errno
import hashlib
import os
import secrets
import shutil
import signal
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import BinaryIO

from ..errors import FitbenchError
from ..workspace import DataFile

EXAMPLES = Path(__file__).resolve().parents[2] / "data"
_DESCRIPTORS = (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))
_ENDINGS = [getattr(signal, name) for name in ("SIGHUP", "SIGTERM") if hasattr(signal, name)]
_UNFINISHED: set[Path] = set()


def refuse_input(target: Path, inputs: Iterable[str | Path]) -> None:
    for source in inputs:
        with suppress(OSError, ValueError):
            if target.is_file() and target.samefile("/dev/stdin" if source == "-" else source):
                raise FitbenchError(
                    f"{target} is an input, and is never written over.", "Choose another name."
                )


def check_target(target: Path, inputs: Iterable[str | Path]) -> None:
    """Whatever is sure to go wrong, before the work is done."""
    refuse_input(target, inputs)
    with _explained(target):
        if target.is_dir():
            raise OSError(errno.EISDIR, "it is a folder")
        if not target.exists() and not target.parent.is_dir():
            raise OSError(errno.ENOENT, f"there is no folder {target.parent}")
        if target.exists() and not os.access(target, os.W_OK, effective_ids=True):
            raise OSError(errno.EACCES, "it is read-only")


@contextmanager
def writing(
    target: Path, inputs: Iterable[str | Path] = (), private: bool = False
) -> Iterator[BinaryIO]:
    check_target(target, inputs)
    with _explained(target):
        # A pipe, a device or an open descriptor cannot be replaced, only written to.
        direct = target.parent in _DESCRIPTORS or (target.exists() and not target.is_file())
        with (
            target.open("ab")
            if direct
            else _replacing(Path(os.path.realpath(target)), private) as stream
        ):
            yield stream


@contextmanager
def _explained(target: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        step = (
            "Free some space" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "Check the name"
        )
        raise FitbenchError(
            f"Cannot write {target}: {error.strerror}.", f"{step}, or write elsewhere."
        ) from None


@contextmanager
def _replacing(target: Path, private: bool) -> Iterator[BinaryIO]:
    part = target.with_name(f".{target.name[:50]}.{secrets.token_hex(4)}.part")
    inherits = target.exists() and not private
    opener = partial(os.open, mode=0o600 if private or inherits else 0o666)
    with _removed_at_end(part), open(part, "xb", opener=opener) as stream:
        if inherits:
            _copy_access(target, part)
        yield stream
        stream.flush()
        os.fsync(stream.fileno())
        part.replace(target)


def _copy_access(old: Path, new: Path) -> None:
    """Whoever could read or write the old file can do so with the new one, and nobody else."""
    status = old.stat()
    for owner in (-1, status.st_uid):  # only root may give a file away
        with suppress(OSError):
            os.chown(new, owner, status.st_gid)
    with suppress(OSError):  # some file systems have no permissions
        shutil.copystat(old, new)
        os.utime(new)
        mode = status.st_mode & 0o777
        if new.stat().st_gid != status.st_gid:
            mode = mode & ~0o070 | (mode & 0o007) << 3  # another group gets what everyone had
        new.chmod(mode)


@contextmanager
def _removed_at_end(part: Path) -> Iterator[None]:
    """Even by a hang-up or a kill, which would otherwise end the process where it stands."""
    in_main = threading.current_thread() is threading.main_thread()
    fatal = [
        number for number in _ENDINGS if in_main and signal.getsignal(number) == signal.SIG_DFL
    ]
    _UNFINISHED.add(part)
    for number in fatal:
        signal.signal(number, _tidy_and_end)
    try:
        yield
    finally:
        with suppress(OSError):
            part.unlink()
        _UNFINISHED.discard(part)
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)


def _tidy_and_end(number: int, frame: object) -> None:
    for part in list(_UNFINISHED):
        with suppress(OSError):
            part.unlink()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


def checksum(path: str | Path) -> str:
    """Empty for anything that is not a readable file or a folder of Parquet parts."""
    with suppress(OSError, ValueError):
        if Path(path).is_dir() and (parts := sorted(Path(path).rglob("*.parquet"))):
            return hashlib.sha256("".join(map(checksum, parts)).encode()).hexdigest()
        if Path(path).is_file():
            with Path(path).open("rb") as stream:
                return hashlib.file_digest(stream, "sha256").hexdigest()
    return ""


def identified(paths: Sequence[str | Path]) -> tuple[DataFile, ...]:
    """A pipe has no lasting name, so it is saved as standard input is."""
    piped = {path: path == "-" or Path(path).is_fifo() for path in paths}
    return tuple(
        DataFile("-") if piped[path] else DataFile(os.path.abspath(path), checksum(path))  # noqa: PTH100
        for path in paths
    )


def relative_to(files: Iterable[DataFile], folder: Path) -> tuple[DataFile, ...]:
    """Paths as a colleague would need them: from the saved file, naming nobody's home."""

    def path(file: DataFile) -> str:
        inside = file.path == "-" or Path(file.path).parent == EXAMPLES
        return Path(file.path).name if inside else os.path.relpath(file.path, folder)

    return tuple(replace(file, path=path(file)) for file in files)


def located(file: DataFile, folder: Path) -> DataFile:
    """A saved file's data: where it says, beside it, here or among the examples; unchanged wins."""
    name = Path(file.path).name
    places = [
        place
        for place in (folder / file.path, folder / name, Path.cwd() / name)
        if os.path.exists(place)  # noqa: PTH110
    ]
    same = (
        place
        for place in (*places, EXAMPLES / name)
        if file.sha256 and checksum(place) == file.sha256
    )
    found = next(same, None) or next(iter(places), None)
    if found is None:
        where = (
            "came from standard input or a DataFrame"
            if file.path == "-"
            else f"file {file.path} is missing"
        )
        raise FitbenchError(f"The data {where}.", f"Put it in {folder}, or name it with --data.")
    return replace(file, path=str(found.resolve()))
