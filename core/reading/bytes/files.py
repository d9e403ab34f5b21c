"""From a file's name to its bytes, unpacked."""

from __future__ import annotations

import bz2
import gzip
import lzma
import re
import stat
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

from ...errors import FitbenchError, nearest
from ...notes import listed
from .store import BLOCK, File, Spool, Store

ZIP = b"PK\x03\x04"
_WORKBOOK_MEMBERS = {"[Content_Types].xml", "mimetype", "xl/workbook.xml"}
_PACKINGS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d(1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_DAMAGE = (OSError, EOFError, ValueError, RuntimeError, zlib.error, lzma.LZMAError)


def locate(file: str | Path) -> Store:
    if str(file) == "-":
        if sys.stdin is None:
            raise FitbenchError("Standard input is closed.", "Name a file.")
        return _drained(sys.stdin.buffer, "standard input")
    path = Path(file)
    try:
        path = path.expanduser().absolute()
        status = path.stat()
        if stat.S_ISFIFO(status.st_mode):
            return _pipe(path, status.st_ino)
    except FileNotFoundError:
        guess = nearest(path.name, (other.name for other in islice(path.parent.glob("*"), 2000)))
        hint = f"Did you mean {guess}?" if guess else "Check the name and the folder."
        raise FitbenchError(f"There is no file called {file}.", hint) from None
    except (OSError, ValueError, RuntimeError) as error:
        reason = getattr(error, "strerror", error)
        raise FitbenchError(f"Cannot open {file}: {reason}.", "Check the path.") from None
    if not stat.S_ISREG(status.st_mode):
        kind = "a folder" if path.is_dir() else "a device"
        raise FitbenchError(f"{file} is {kind}.", "Name a data file.")
    return File(path, status)


@cache  # a pipe can be read only once, but may be opened again with other options
def _drained(stream: IO[bytes], name: str) -> Store:
    return Spool(name, iter(partial(stream.read, BLOCK), b""))


@cache
def _pipe(path: Path, inode: int) -> Store:
    with path.open("rb") as stream:
        return _drained(stream, path.name)


def unpacked(store: Store, most_blocks: int | None = None) -> Store:
    """What a compressed file holds. Anything else, a workbook included, is returned as it is."""
    head = store.read(0, 16)
    try:
        opener = next((opener for mark, opener in _PACKINGS.items() if re.match(mark, head)), None)
        inner = opener(store.stream()) if opener else head.startswith(ZIP) and _only_member(store)
    except (*_DAMAGE, zipfile.BadZipFile) as error:
        raise _damaged(store, error) from None
    return Spool(store.name, islice(_inflated(inner, store), most_blocks)) if inner else store


def _inflated(stream: IO[bytes], store: Store) -> Iterator[bytes]:
    try:
        yield from iter(partial(stream.read, BLOCK), b"")
    except (*_DAMAGE, zipfile.BadZipFile) as error:
        raise _damaged(store, error) from None


def _damaged(store: Store, error: Exception) -> FitbenchError:
    message = f"{store.name} cannot be unpacked: {error}."
    return FitbenchError(message, "It may be damaged or cut short; copy it again.")


def _only_member(store: Store) -> IO[bytes] | None:
    archive = zipfile.ZipFile(store.stream())
    if _WORKBOOK_MEMBERS.intersection(archive.namelist()):
        return None
    members = [name for name in archive.namelist() if not re.search(r"/$|(^|/)(\.|__MAC)", name)]
    hint = "Unzip it, and name the file to read."
    if len(members) != 1:
        raise FitbenchError(f"{store.name} holds {listed(members) or 'no files'}.", hint)
    if archive.getinfo(members[0]).flag_bits & 1:
        raise FitbenchError(f"{store.name} is protected by a password.", hint)
    return archive.open(members[0])
