"""The form that overrules the reader."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from ...core.errors import FitbenchError
from ...core.reading import sheet_names
from ...core.settings import Reading
from ..widgets.form import AUTOMATIC, Entry, Form, whole_number

if TYPE_CHECKING:
    from .workbench import Workbench

DATES = {AUTOMATIC: None, "day first": True, "month first": False, "year first": None}
DECIMALS: dict[str, Literal[".", ","] | None] = {AUTOMATIC: None, "point": ".", "comma": ","}


def reading_form(
    app: Workbench, path: str, reading: Reading, accept: Callable[[Reading], None]
) -> Form:
    sheets: list[str] = []
    with suppress(FitbenchError):
        sheets = sheet_names(path)

    def marks(text: str) -> tuple[str, ...]:
        return tuple(filter(None, map(str.strip, text.split(";"))))

    def accepted(
        separator: str,
        decimal: str,
        encoding: str,
        header: str,
        missing: str,
        values: str,
        dates: str,
        case: str,
        tidying: str,
        sheet: str = AUTOMATIC,
    ) -> None:
        accept(
            replace(
                reading,
                separator=separator or None,
                decimal=DECIMALS[decimal],
                encoding=encoding or None,
                header=whole_number(header, "The header's line", 0) if header else None,
                missing=marks(missing),
                not_missing=marks(values),
                day_first=DATES[dates],
                year_first=dates == "year first",
                keep_case=case == "keep apart",
                literal=tidying == "literal",
                sheet=None if sheet == AUTOMATIC else sheet,
            )
        )

    entries = [
        Entry(
            "Separator",
            reading.separator or "",
            "A character, tab or space; empty to judge from the file.",
        ),
        Entry(
            "Decimal mark",
            next(name for name in DECIMALS if DECIMALS[name] == reading.decimal),
            choices=list(DECIMALS),
        ),
        Entry(
            "Encoding",
            reading.encoding or "",
            "Such as utf-8 or cp1252; empty to judge from the file.",
        ),
        Entry(
            "Header line",
            "" if reading.header is None else str(reading.header),
            "From 1, or 0 for none; empty to judge.",
        ),
        Entry(
            "Missing", "; ".join(reading.missing), "Further marks for missing, with ; between them."
        ),
        Entry(
            "Not missing",
            "; ".join(reading.not_missing),
            "Usual marks that are real values here, such as NA.",
        ),
        Entry(
            "Dates",
            "year first"
            if reading.year_first
            else next(name for name in DATES if DATES[name] is reading.day_first),
            "How to read 01/02/24.",
            list(DATES),
        ),
        Entry(
            "Letter case",
            "keep apart" if reading.keep_case else "merge",
            "North and NORTH.",
            ["merge", "keep apart"],
        ),
        Entry(
            "Tidying",
            "literal" if reading.literal else AUTOMATIC,
            "Literal keeps subtotals, look-alike levels and 20240131 as typed.",
            [AUTOMATIC, "literal"],
        ),
    ]
    entries += (
        [Entry("Sheet", reading.sheet or AUTOMATIC, choices=[AUTOMATIC, *sheets])] if sheets else []
    )
    return Form(app, "How the file is read", entries, accepted)
