"""A table as CSV or as tab-separated text, in which no cell is a formula to a spreadsheet."""

from __future__ import annotations

import math

from ...reading.records import csv_cell
from ..characters import plain
from ..table import Cell, Table, TableColumn


def csv_text(table: Table) -> str:
    """Under the names that JSON uses, with every digit. A figure that does not exist is empty."""
    columns = [column for column in table.columns if column.key]
    rows = [[column.key for column in columns], *zip(*(c.cells for c in columns), strict=True)]
    return "".join(",".join(map(_cell, row)) + "\n" for row in rows)


def clipboard_text(table: Table) -> str:
    """Rounded as it is shown, but with every column and whole names, and parted by tabs."""
    columns = [[column.head, *_plain_texts(column)] for column in table.columns]
    return "".join("\t".join(map(_pasted, row)) + "\n" for row in zip(*columns, strict=True))


def _plain_texts(column: TableColumn) -> list[str]:
    """A number loses its commas, which some spreadsheets would take for decimal marks."""
    return [
        cell if isinstance(cell, str) else text.replace(",", "")
        for cell, text in zip(column.cells, column.texts, strict=True)
    ]


def _cell(cell: Cell) -> str:
    if isinstance(cell, str):
        return csv_cell(plain(cell).strip())
    if cell is None or math.isnan(cell):
        return ""
    return repr(float(cell)).removesuffix(".0").replace("inf", "Inf")


def _pasted(text: str) -> str:
    """Between tabs, a comma needs no quotes."""
    cell = csv_cell(plain(text).strip())
    return cell if '"' in text else cell.strip('"')
