"""A cell that the user typed, read as its column was."""

from __future__ import annotations

import re
from collections.abc import Collection

import numpy as np

from ..errors import FitbenchError
from ..formula.values import parse_date
from ..table import Column


def parse_cell(text: str, column: Column, levels: Collection[str] = ()) -> float | str | None:
    """What a user typed for a cell of this column."""
    text = text.strip()
    if text in ("", "NA") and text not in column.levels:
        return None
    if column.storage == "label":
        known = levels or column.levels
        alike = [level for level in known if level.casefold() == text.casefold()]
        return alike[0] if len(alike) == 1 else text
    try:
        number = parse_date(text) if column.storage == "date" else float(_without_thousands(text))
    except ValueError:
        number = np.nan
    if not np.isfinite(number):
        hint = (
            "Write a date as 2024-12-31."
            if column.storage == "date"
            else "Write a number as 1234.5."
        )
        raise FitbenchError(f"{text!r} is not a {column.storage}, as {column.name} needs.", hint)
    return number


def _without_thousands(text: str) -> str:
    """The app writes 1,234.5, so it must read that; 1,5 stays as it is, and is refused."""
    return (
        text.replace(",", "") if re.fullmatch(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?", text) else text
    )
