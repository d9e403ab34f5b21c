"""From a file's name to its bytes, unpacked, and from those to UTF-8."""

from __future__ import annotations

import bz2
import codecs
import gzip
import io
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

from ..errors import FitbenchError, nearest
from ..notes import listed
from .faults import SAVE_AS_CSV, not_text
from .store import BLOCK, File, Store, blocks_of, spool

ZIP = b"PK\x03\x04"
_PACKINGS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d(1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
)


def name_of(file: str | Path) -> str:
    return "standard input" if str(file) == "-" else Path(file).name


def locate(file: str | Path) -> Store:
    if str(file) == "-":
        if sys.stdin is None:
            raise FitbenchError("Standard input is closed.", "Name a file.")
        return _drained(sys.stdin.buffer)
    path = Path(file)
    try:
        path = path.expanduser().absolute()
        found = path.stat()
        if stat.S_ISFIFO(found.st_mode):
            return _pipe(path, found.st_ino)
    except FileNotFoundError:
        guess = nearest(path.name, (other.name for other in islice(path.parent.glob("*"), 2000)))
        hint = f"Did you mean {guess}?" if guess else "Check the name and the folder."
        raise FitbenchError(f"There is no file called {file}.", hint) from None
    except (OSError, ValueError, RuntimeError) as error:
        raise FitbenchError(
            f"Cannot open {file}: {getattr(error, 'strerror', error)}.", "Check the path."
        ) from None
    if not stat.S_ISREG(found.st_mode):
        raise FitbenchError(
            f"{file} is {'a folder' if path.is_dir() else 'a device'}.", "Name a data file."
        )
    return File(path.resolve(), found.st_size, found.st_mtime_ns)


@cache  # a pipe can be read only once, but may be opened again with other options
def _drained(stream: IO[bytes]) -> Store:
    return spool(iter(partial(stream.read, BLOCK), b""), "Reading the input")


@cache
def _pipe(path: Path, inode: int) -> Store:
    with path.open("rb") as stream:
        return _drained(stream)


def as_stream(store: Store) -> IO[bytes]:
    """For libraries that want a file object."""
    return io.BufferedReader(_Stream(store))


class _Stream(io.RawIOBase):
    def __init__(self, store: Store) -> None:
        self.store, self.place = store, 0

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


def unpacked(store: Store, name: str, most_blocks: int | None = None) -> Store:
    """What a compressed file holds. Anything else, a zipped spreadsheet included, is returned as it is."""
    head = store.read(0, 16)
    opener = next((opener for magic, opener in _PACKINGS.items() if re.match(magic, head)), None)
    if opener is None and not head.startswith(ZIP):
        return store
    try:
        inner = opener(as_stream(store)) if opener else _only_member(store, name)
    except _DAMAGE as error:
        raise _damaged(name, error) from None
    return (
        store
        if inner is None
        else spool(islice(_inflated(inner, name), most_blocks), f"Unpacking {name}")
    )


def _inflated(stream: IO[bytes], name: str) -> Iterator[bytes]:
    try:
        yield from iter(partial(stream.read, BLOCK), b"")
    except _DAMAGE as error:
        raise _damaged(name, error) from None


def _damaged(name: str, error: Exception) -> FitbenchError:
    return FitbenchError(
        f"{name} cannot be unpacked: {error}.", "It may be damaged or cut short; copy it again."
    )


def _only_member(store: Store, name: str) -> IO[bytes] | None:
    archive = zipfile.ZipFile(as_stream(store))
    if {"[Content_Types].xml", "mimetype", "xl/workbook.xml"} & set(archive.namelist()):
        return None
    members = [
        member for member in archive.namelist() if not re.search(r"/$|(^|/)(\.|__MACOSX)", member)
    ]
    if len(members) != 1:
        raise FitbenchError(
            f"{name} holds {listed(members) or 'no files'}.", "Unzip it, and name the file to read."
        )
    return archive.open(members[0])


def as_utf8(
    store: Store, name: str, encoding: str | None, most_blocks: int | None, hasty: bool
) -> tuple[Store, str]:
    """The text as UTF-8 with a line feed at each line's end, and the encoding that it had."""
    try:
        encoding = codecs.lookup(
            encoding or _encoding_of(store, name, 1 if hasty else most_blocks)
        ).name
        "a".encode(encoding)  # refuses codecs that are not for text, such as hex
    except (LookupError, ValueError):
        raise FitbenchError(
            f"There is no encoding called {encoding}.", "Try utf-8, utf-16 or cp1252."
        ) from None
    if encoding == "utf-8" and not re.search(rb"\r[^\r\n]", store.read(0, BLOCK)):
        return store, encoding
    return spool(islice(_recoded(store, name, encoding), most_blocks), f"Decoding {name}"), encoding


def _encoding_of(store: Store, name: str, most_blocks: int | None) -> str:
    head = store.read(0, 4096)
    wide = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or 4 * head.count(
        b"\0"
    ) > len(head)
    blocks = enumerate(islice(blocks_of(store), most_blocks))
    first = 0 if wide else next((place for place, block in blocks if not block.isascii()), None)
    if first is None:
        return "utf-8"
    from charset_normalizer import from_bytes

    known = ["utf_16", "utf_32", "utf_16_le", "utf_16_be"] if wide else ["utf_8", "cp1252"]
    sample = head if wide else _beyond_ascii(store, first * BLOCK)
    matches = from_bytes(
        sample, cp_isolation=known, threshold=0.2 if wide else 100, preemptive_behaviour=False
    )
    if not matches:
        hint = f"If it is text, name its encoding with --encoding. Otherwise: {SAVE_AS_CSV}"
        raise FitbenchError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252.", hint)
    return min((match.encoding for match in matches), key=lambda found: found != "utf_8")


def _beyond_ascii(store: Store, start: int) -> bytes:
    """The first stretch that tells encodings apart, cut at no character's middle."""
    data = store.read(start, start + BLOCK + 4096)
    first = re.search(rb"[\x80-\xff]", data)
    nearby = data[max(0, first.start() - 20) if first else 0 :][: 1 << 16]
    return nearby.rstrip(bytes(range(128, 256))) if len(nearby) == 1 << 16 else nearby


def _recoded(store: Store, name: str, encoding: str) -> Iterator[bytes]:
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    line = 1
    try:
        for block in blocks_of(store):
            text = decoder.decode(block)
            line += text.count("\n")
            yield text.encode()
        yield decoder.decode(b"", final=True).encode()
    except UnicodeError as error:
        before = (
            error.object[: error.start].count(b"\n") if isinstance(error, UnicodeDecodeError) else 0
        )
        raise not_text(name, line + before, encoding) from None
