"""Cells written as CSV that no spreadsheet will run."""

from __future__ import annotations

import re

_SIGNED_NUMBER = re.compile(r"[-+][$€£¥]? ?[\d.,]*\d[\d.,' \xa0\u202f]*(?:[eE][-+]?\d+)? ?[%$€£¥]?")
_NEEDS_QUOTES = re.compile(r'[",\r\n]')


def csv_cell(text: str) -> str:
    """One cell, quoted if need be, with an apostrophe before text that would be taken for a formula."""
    if text.startswith(("=", "+", "-", "@", "\t", "\r")) and not _SIGNED_NUMBER.fullmatch(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
