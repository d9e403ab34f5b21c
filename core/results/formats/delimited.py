"""A table as CSV or as tab-separated text, in which no cell is a formula to a spreadsheet."""

from __future__ import annotations

import math

from ...reading.records import csv_cell
from ..characters import plain
from ..table import Cell, Table


def csv_text(table: Table) -> str:
    """Under the names that JSON uses, with every digit. A figure that does not exist is empty."""
    columns = [column for column in table.columns if column.key]
    rows = [[column.key for column in columns], *zip(*(c.cells for c in columns), strict=True)]
    return "".join(",".join(map(_cell, row)) + "\n" for row in rows)


def clipboard_text(table: Table) -> str:
    """As it is shown, with whole names. Tabs make it paste into a spreadsheet's cells."""
    heads = [column.head for column in table.columns]
    rows = [heads, *zip(*(column.texts for column in table.columns), strict=True)]
    return "".join("\t".join(_pasted(text) for text in row) + "\n" for row in rows)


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
