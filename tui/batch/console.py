"""A command's results go to standard output, and its progress and errors to standard error."""

from __future__ import annotations

import errno
import json
import os
import signal
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NoReturn, TextIO

from ...core.errors import FitbenchError
from ...core.jobs import Cancelled, Job, running
from ...core.notes import Note
from ...core.results.characters import cells, clip, plain, wrapped
from ..address_space import out_of_memory, reserve_less
from ..options import Options
from ..render.lines import in_ascii

if TYPE_CHECKING:  # the app starts through this module, and must not wait for numpy
    from ...core.results.document import Element

WIDTH = 80
QUIET_SECONDS = 0.5


class _Progress:
    """One line on a terminal that is written over, once the work has taken a while."""

    def __init__(self) -> None:
        self.next_time = time.monotonic() + QUIET_SECONDS
        self.showing = False

    def __call__(self, label: str, done: float | None) -> None:
        if time.monotonic() >= self.next_time and sys.stderr.isatty():
            self.next_time = time.monotonic() + 0.2
            self.showing = True
            words = label if done is None else f"{label} {done:.0%}"
            line = plain(clip(words, WIDTH - 1)).ljust(WIDTH - 1)
            print(f"\r{line}", end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self.showing:
            print(f"\r{'':{WIDTH - 1}}\r", end="", file=sys.stderr, flush=True)
        self.showing = False


_progress = _Progress()


def show_document(blocks: Sequence[Element], stream: TextIO | None = None) -> None:
    from ...core.results.formats.text import text_lines

    show(text_lines(blocks), stream)


def show(lines: Iterable[str], stream: TextIO | None = None) -> None:
    _progress.clear()
    stream = stream or sys.stdout
    text = "".join(plain(line).rstrip() + "\n" for line in lines)
    stream.write(text if (stream.encoding or "utf-8").lower().startswith("utf") else in_ascii(text))
    stream.flush()


def show_json(result: dict[str, Any], notes: Iterable[Note]) -> None:
    import msgspec

    _progress.clear()
    result = {
        **result,
        "notes": [{"kind": note.kind, "message": plain(note.message)} for note in notes],
    }
    # The first encoder writes null for NaN; the second escapes what a terminal might act on.
    encoded = msgspec.json.encode(result, enc_hook=lambda value: value.item())
    print(json.dumps(json.loads(encoded), indent=2), flush=True)


def show_file(contents: bytes) -> None:
    """A script, a report or a picture. Its text is UTF-8 whatever the locale."""
    _progress.clear()
    sys.stdout.buffer.write(contents)
    sys.stdout.buffer.flush()


def error_lines(error: FitbenchError) -> list[str]:
    """The message, any text that it is about with carets under the fault, and the hint."""
    # In a log, a message stays on one line for grep.
    width = WIDTH if sys.stderr.isatty() else sys.maxsize
    lines = wrapped(error.message, width, first="Error: ")
    if error.span and error.text:
        start = max(0, error.span[0] - WIDTH // 2) if len(error.text) > WIDTH - 4 else 0
        before = " " * cells(error.text[start : error.span[0]])
        marks = before + "^" * max(cells(error.text[slice(*error.span)]), 1)
        lines += ["  " + clip(error.text[start:], WIDTH - 2), "  " + marks[: WIDTH - 2]]
    return lines + (wrapped(error.hint, width) if error.hint else [])


def _refuse(error: FitbenchError) -> NoReturn:
    show(error_lines(error), sys.stderr)
    sys.exit(2)


def _abandon_output() -> None:
    """Otherwise Python tries again to write what is left, as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def reported(options: Options) -> Iterator[None]:
    """Run a command: bad input exits 2 with a message, and Ctrl-C cancels the work in hand."""
    reserve_less()
    try:
        with ExitStack() as stack:
            options.refuse_blanks()
            stack.enter_context(running(replace(options.job(), on_progress=_progress)))
            if options["scheduler"]:
                from ...core.cluster import on_cluster

                stack.enter_context(on_cluster(options["scheduler"]))
            yield
    except FitbenchError as error:
        _refuse(error)
    except (MemoryError, ImportError, RuntimeError) as error:
        if shortage := out_of_memory(error):
            _refuse(shortage)
        raise
    except (Cancelled, KeyboardInterrupt):
        show(["Cancelled."], sys.stderr)
        sys.exit(130)
    except BrokenPipeError:  # the reader left, as `head` does
        _abandon_output()
        sys.exit(141)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        _abandon_output()
        _refuse(
            FitbenchError(
                f"Cannot write the output: {error.strerror}.",
                "Free some space, or write elsewhere.",
            )
        )


@contextmanager
def interrupt_cancels(job: Job) -> Iterator[None]:
    """The first Ctrl-C lets a search stop with its best so far."""

    def stop(number: int, frame: object) -> None:
        job.cancel.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    before = signal.signal(signal.SIGINT, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
        job.cancel.clear()
