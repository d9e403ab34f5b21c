"""Textual's terminal driver, adjusted for slow links, tmux and terminals that are not UTF-8."""

from __future__ import annotations

import re
from encodings import utf_8
from typing import Any

from textual.drivers import linux_driver

from .keyboard import ALT_LETTERS

# Reports of mouse motion and of window focus would wake the app, and repaint it, for nothing.
UNWANTED_REPORTS = ("\x1b[?1003h", "\x1b[?1004h")
CANCEL = "\x07"  # Ctrl-G, which cancels as Escape does
# Textual would read Alt-Left as Escape and Left, which cancels a field. It becomes Ctrl-Left.
ALT_AS_CONTROL = {
    r"\x1b\x1b[\[O]([A-D])": "\x1b[1;5\\1",
    r"(\x1b\[\d);[379](?=[A-DFH~])": r"\1;5",
    r"(\x1b\[\d);(4|8|10)(?=[A-DFH~])": r"\1;6",  # with Shift
}


class KeyDecoder(utf_8.IncrementalDecoder):
    """Survives a stray Latin-1 byte, and parts an Escape that tmux has joined to the next key."""

    def __init__(self) -> None:
        super().__init__("ignore")

    def decode(self, input: Any, final: bool = False) -> str:
        text = super().decode(input, final)
        for alt_key, control_key in ALT_AS_CONTROL.items():
            text = re.sub(alt_key, control_key, text)
        for stand_in, alt in ALT_LETTERS.items():
            text = text.replace(f"\x1b{alt.letter}", stand_in)
        return re.sub(r"\x1b(?=[^\[O\x7f])", CANCEL, text)


class QuietDriver(linux_driver.LinuxDriver):
    def start_application_mode(self) -> None:
        # Textual has no setting for its decoder.
        vars(linux_driver)["getincrementaldecoder"] = lambda encoding: KeyDecoder
        super().start_application_mode()  # type: ignore[no-untyped-call]

    def write(self, data: str) -> None:
        if data not in UNWANTED_REPORTS:
            super().write(data)
