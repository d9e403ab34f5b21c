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
_DEVICE_FOLDERS = (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))
_FATAL_SIGNALS = [getattr(signal, name) for name in ("SIGHUP", "SIGTERM") if hasattr(signal, name)]
_UNFINISHED: set[Path] = set()


def refuse_input(target: Path, inputs: Iterable[str | Path]) -> None:
    for source in inputs:
        with suppress(OSError, ValueError):
            if target.is_file() and target.samefile("/dev/stdin" if source == "-" else source):
                raise FitbenchError(
                    f"{target} is an input, and is never written over.", "Choose another name."
                )


def check_target(target: Path, inputs: Iterable[str | Path]) -> None:
    """Refuse whatever is sure to go wrong, before the work is done."""
    refuse_input(target, inputs)
    with _plain_errors(target):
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
    """A stream whose contents replace the target when the block ends without an error.

    The target may not be one of `inputs`. Only its owner may read a `private` file.
    """
    check_target(target, inputs)
    with _plain_errors(target):
        # A pipe, a device or an open descriptor cannot be replaced, only written to.
        if target.parent in _DEVICE_FOLDERS or (target.exists() and not target.is_file()):
            with target.open("ab") as stream:
                yield stream
        else:
            with _replacing(Path(os.path.realpath(target)), private) as replacement:
                yield replacement


@contextmanager
def _plain_errors(target: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        step = "Free some space" if is_full else "Check the name"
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
    """Delete the unfinished file afterwards, even if a hang-up or a kill ends the process."""
    in_main = threading.current_thread() is threading.main_thread()
    fatal = [
        number
        for number in _FATAL_SIGNALS
        if in_main and signal.getsignal(number) == signal.SIG_DFL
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
    """Each file with its absolute path and checksum.

    A pipe has no lasting name, so it is saved as standard input is.
    """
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
    """Find the data of a file that was saved in `folder`.

    They may be where the file says, beside it, in the working folder or among the examples.
    A copy with the saved checksum is preferred.
    """
    name = Path(file.path).name
    guesses = (folder / file.path, folder / name, Path.cwd() / name)
    existing = [place for place in guesses if os.path.exists(place)]  # noqa: PTH110
    for place in (*existing, EXAMPLES / name):
        if file.sha256 and checksum(place) == file.sha256:
            return replace(file, path=str(place.resolve()))
    if existing:
        return replace(file, path=str(existing[0].resolve()))
    if file.path == "-":
        message = "The data came from standard input or a DataFrame."
    else:
        message = f"The data file {file.path} is missing."
    raise FitbenchError(message, f"Put it in {folder}, or name it with --data.")
