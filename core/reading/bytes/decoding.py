"""From bytes to UTF-8 text."""

from __future__ import annotations

import codecs
import io
import re
from collections.abc import Iterator
from itertools import islice

from ...errors import FitbenchError
from .store import BLOCK, Spool, Store

# The Turkish page, which nearly equals the Western one, keeps lone accents from passing as Russian.
_ENCODINGS = (
    *("utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1254", "cp1251", "gb18030", "cp932"),
)
_STRETCH = 1 << 18
_HINT = "Name the file's encoding with --encoding, or save the table again as UTF-8 CSV."


def encoding_of(store: Store, most_blocks: int | None) -> str:
    sample = _sample(store, most_blocks)
    if not sample:
        return "utf-8"
    import chardet

    found = chardet.detect(sample, include_encodings=_ENCODINGS, compat_names=False)
    if found["encoding"] is None:
        raise FitbenchError(f"{store.name} is not text in an encoding that fitbench knows.", _HINT)
    return found["encoding"]


def _sample(store: Store, most_blocks: int | None) -> bytes:
    """The first words that are not ASCII. Among rows of numbers, chardet would lose them."""
    head = store.read(0, 4096)
    if head.count(b"\0") > 1:  # wide characters cannot be cut into words as bytes
        return head
    for start in range(0, store.size, _STRETCH)[: most_blocks and most_blocks * BLOCK // _STRETCH]:
        if not store.read(start, start + _STRETCH).removeprefix(codecs.BOM_UTF8).isascii():
            text = store.read(start, start + 2 * _STRETCH).removeprefix(codecs.BOM_UTF8)
            words = re.split(rb'[\s,;|"]+', text)
            whole = words if start + 2 * _STRETCH >= store.size else words[:-1]
            return b"".join(word + b"\t" for word in dict.fromkeys(whole) if not word.isascii())
    return b""


def as_utf8(store: Store, encoding: str, most_blocks: int | None) -> Store:
    """The text as UTF-8, with a line feed at each line's end."""
    try:
        "a".encode(encoding)  # refuses codecs that are not for text, such as hex
    except (LookupError, ValueError):
        message = f"There is no encoding called {encoding}."
        raise FitbenchError(message, "Try utf-8, utf-16 or cp1252.") from None
    head = store.read(0, 1 << 16)
    if codecs.lookup(encoding).name == "utf-8" and not re.search(rb"\r[^\r\n]", head):
        return store
    return Spool(store.name, islice(_decoded(store, encoding), most_blocks))


def _decoded(store: Store, encoding: str) -> Iterator[bytes]:
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    line = 1
    try:
        for block in store.blocks():
            text = decoder.decode(block)
            line += text.count("\n")
            yield text.encode()
        yield decoder.decode(b"", final=True).encode()
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object[: error.start].count(b"\n")
        raise not_text(f"line {line} of {store.name}", encoding) from None


def not_text(where: str, encoding: str = "UTF-8") -> FitbenchError:
    return FitbenchError(f"L{where[1:]} is not {encoding} text.", _HINT)
