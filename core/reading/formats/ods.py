"""What calamine does not tell about an OpenDocument file, taken from the XML inside it."""

from __future__ import annotations

import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

from ..bytes.store import Store

Range = tuple[tuple[int, int], tuple[int, int]]  # the first and last cell's row and column, from 0
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def merged_ranges(store: Store, sheet: str) -> Iterator[Range]:
    archive = zipfile.ZipFile(store.stream())
    xml = archive.read("content.xml") if "content.xml" in archive.namelist() else b""
    if b"number-rows-spanned" not in xml:
        return
    tables = ElementTree.fromstring(xml).iter(f"{_TABLE}table")
    table = next(table for table in tables if table.get(f"{_TABLE}name") == sheet)
    row = 0
    for cells in table.iter(f"{_TABLE}table-row"):
        column = 0
        for cell in cells:
            if (height := _count(cell, "rows-spanned")) > 1:
                yield (row, column), (row + height - 1, column)
            column += _count(cell, "columns-repeated")
        row += _count(cells, "rows-repeated")


def _count(element: ElementTree.Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))
