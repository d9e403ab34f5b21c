"""The form that overrules the reader."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Literal

from ....core.errors import FitbenchError
from ....core.reading import sheet_names
from ....core.settings import Reading
from ...state.app_state import AppState
from ...state.controller import Failed
from ..dialogs.form import AUTOMATIC, Entry, Form

DAY_FIRST = {AUTOMATIC: None, "day first": True, "month first": False, "year first": None}
DECIMALS: dict[str, Literal[".", ","] | None] = {AUTOMATIC: None, "point": ".", "comma": ","}


def edit_reading(state: AppState) -> None:
    controller = state.controller

    def accept(reading: Reading) -> None:
        old = controller.workspace
        new = old.read_as(reading)
        lost = "row edits"
        # Another header line or sheet numbers the rows differently, and may have other columns.
        if _layout(old.reading) != _layout(reading):
            new = replace(new, recipe=(), spec=None, reading=replace(reading, types=()))
            lost = "model and recipe"
        same = (new.recipe, new.spec) == (old.recipe, old.spec)
        said = "Read again." if same else f"Read again, without the {lost}. u brings them back."
        controller.change(new, said, form.refuse)

    workspace = controller.workspace
    form = reading_form(workspace.files[0].path, workspace.reading, accept, controller.mend)
    form.open()


def _layout(reading: Reading) -> tuple[object, ...]:
    return reading.header, reading.sheet, reading.separator, reading.table


def reading_form(
    path: str, reading: Reading, accept: Callable[[Reading], None], mend: Failed
) -> Form:
    sheets: list[str] = []
    with suppress(FitbenchError):
        sheets = sheet_names(path)
    separator = Entry(
        "Separator",
        reading.separator or "",
        hint="A character, tab or space; empty to judge from the file.",
    )
    decimal = Entry(
        "Decimal mark",
        next(name for name, mark in DECIMALS.items() if mark == reading.decimal),
        choices=list(DECIMALS),
    )
    encoding = Entry(
        "Encoding",
        reading.encoding or "",
        hint="Such as utf-8 or cp1252; empty to judge from the file.",
    )
    header = Entry(
        "Header line",
        "" if reading.header is None else str(reading.header),
        hint="From 1, or 0 for none; empty to judge.",
    )
    missing = Entry(
        "Missing",
        "; ".join(reading.missing),
        hint="Further marks for missing, with ; between them.",
    )
    values = Entry(
        "Not missing",
        "; ".join(reading.not_missing),
        hint="Usual marks that are real values here, such as NA.",
    )
    order = next(name for name, first in DAY_FIRST.items() if first is reading.day_first)
    dates = Entry(
        "Dates",
        "year first" if reading.year_first else order,
        hint="How to read 01/02/24.",
        choices=list(DAY_FIRST),
    )
    case = Entry(
        "Letter case",
        "keep apart" if reading.keep_case else "merge",
        hint="North and NORTH.",
        choices=["merge", "keep apart"],
    )
    tidying = Entry(
        "Tidying",
        "literal" if reading.literal else AUTOMATIC,
        hint="Literal keeps subtotals, look-alike levels and 20240131 as typed.",
        choices=[AUTOMATIC, "literal"],
    )
    dropping = "drop the last" if reading.drop_last_total else AUTOMATIC
    totals = Entry(
        "Totals",
        "keep" if reading.keep_totals else dropping,
        hint="Automatic drops the rows that add up the rows above them.",
        choices=[AUTOMATIC, "keep", "drop the last"],
    )
    skipped = Entry(
        "Skip rows",
        "; ".join(map(str, reading.skip_rows)),
        hint="The numbers of rows that are no data, with ; between them.",
    )
    table = Entry(
        "Table",
        "" if reading.table is None else str(reading.table),
        hint="Which of several tables in the file, from 1, or 0 for all.",
    )
    sheet = Entry("Sheet", reading.sheet or AUTOMATIC, choices=[AUTOMATIC, *sheets])

    def accepted() -> None:
        changed = replace(
            reading,
            separator=separator.chosen,
            decimal=DECIMALS[decimal.value],
            encoding=encoding.chosen,
            header=header.whole_number("The header's line", 0) if header.value else None,
            missing=missing.listed,
            not_missing=values.listed,
            day_first=DAY_FIRST[dates.value],
            year_first=dates.value == "year first",
            keep_case=case.value == "keep apart",
            literal=tidying.value == "literal",
            keep_totals=totals.value == "keep",
            drop_last_total=totals.value == "drop the last",
            skip_rows=tuple(
                Entry("Row", row).whole_number("A row to skip", 1) for row in skipped.listed
            ),
            table=table.whole_number("The table", 0) if table.value else None,
            sheet=sheet.chosen,
        )
        accept(changed)

    entries = [separator, decimal, encoding, header, missing, values, dates, case, tidying]
    entries += [totals, skipped, table]
    entries += [sheet] if sheets else []
    return Form("How the file is read", entries, accepted, mend=mend)
