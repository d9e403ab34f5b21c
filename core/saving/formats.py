"""The envelope of every saved file: JSON with a format and a version.

A file is checked against its types when it is read. Nothing in it is ever run.
"""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from ..errors import FitbenchError
from .migrations import migrate

Body = TypeVar("Body")
VERSIONS = {"fitbench-model": 3, "fitbench-project": 3}


class Malformed(FitbenchError):
    """The file is damaged, or is something else."""


class _Envelope(msgspec.Struct):
    format: str
    version: int


def encode(kind: str, body: Any) -> bytes:
    document = {"format": kind, "version": VERSIONS[kind], **msgspec.to_builtins(body)}
    try:
        return msgspec.json.format(msgspec.json.encode(document), indent=1) + b"\n"
    except UnicodeError:
        raise FitbenchError(
            "A name here is not valid Unicode, so it cannot be saved.", "Rename the file."
        ) from None


def read(path: Path) -> tuple[str, bytes]:
    """The file's format, and its contents as the present version would have written them."""
    try:
        with path.open("rb") as stream:
            contents = stream.read(1)
            # A data file named by mistake may be huge, so read on only if this can be JSON.
            if contents in b"{ \t\r\n":
                contents += stream.read()
    except OSError as error:
        raise FitbenchError(f"Cannot read {path}: {error.strerror}.", "Check the name.") from None
    envelope = decode(path, contents, _Envelope)
    if envelope.format not in VERSIONS or envelope.version < 1:
        raise malformed(path, "its format is unknown")
    if envelope.version > VERSIONS[envelope.format]:
        message = (
            f"{path} has format version {envelope.version}, which is newer than this fitbench."
        )
        raise FitbenchError(message, "Upgrade fitbench to open it.")
    if envelope.version < VERSIONS[envelope.format]:
        document = decode(path, contents, dict[str, Any])
        with suppress(AttributeError, TypeError, LookupError):  # the check of the types reports it
            migrate(document, envelope.version)
        contents = msgspec.json.encode(document)
    return envelope.format, contents


def version_of(path: Path) -> int:
    """As it was saved, for a file that `read` has accepted."""
    return decode(path, path.read_bytes(), _Envelope).version


def decode(path: Path, contents: bytes, body: type[Body]) -> Body:
    try:
        return msgspec.json.decode(contents, type=body)
    except (msgspec.DecodeError, UnicodeError, RecursionError, FitbenchError) as error:
        raise malformed(path, str(error)) from None


def malformed(path: Path, why: str) -> Malformed:
    message = f"{path} is not a fitbench model or project, or is damaged: {why.rstrip('.')}."
    return Malformed(message, "Name a file from --save or the app's W, or save it again.")
