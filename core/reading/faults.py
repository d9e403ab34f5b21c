"""Errors about a file's bytes, before any cell is read."""

from __future__ import annotations

from ..errors import FitbenchError

SAVE_AS_CSV = "Save the table as CSV, Excel, OpenDocument, Stata or Parquet."


class TextFault(FitbenchError):
    """What a sound file may also seem to have, if it was opened in haste."""


def unclosed_quote(name: str, line: int) -> TextFault:
    message = f"Line {line} of {name} opens a quote that is not closed."
    return TextFault(message, 'Close it or remove it; inside quotes, write a quote as "".')


def not_text(name: str, line: int, encoding: str = "UTF-8") -> TextFault:
    hint = (
        "Mend it, name the file's encoding with --encoding, or save the table again as UTF-8 CSV."
    )
    return TextFault(f"Line {line} of {name} is not {encoding} text.", hint)
