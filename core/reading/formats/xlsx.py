"""What calamine does not tell about an Excel file, taken from the XML inside it."""

from __future__ import annotations

import io
import re
import zipfile
from itertools import pairwise
from typing import IO
from xml.etree import ElementTree

from ..bytes.store import Store

UNSAVED = "#FORMULA!"  # stands in for a formula whose value was never saved
_UNSAVED_FORMULA = re.compile(
    rb'<c( r="\w+")?[^>]*><f\b[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)
_ROW = re.compile(rb'<row r="(\d+)".*?(?=<row |</sheetData>)', re.DOTALL)
_REFERENCE = re.compile(rb' r="([A-Z]{0,2})[A-Z]?\d+"')  # a column past ZZ comes nearer too
_LONGEST_GAP = 1000  # of empty rows
_MOST_STRAYS = 20  # rows


def mended(store: Store) -> IO[bytes]:
    """The file, with unsaved formulas marked and far rows moved up; calamine fills every gap."""
    archive = zipfile.ZipFile(store.stream())
    changed = {}
    for name in archive.namelist():
        if name.startswith("xl/worksheets/") and name.endswith(".xml"):
            xml = archive.read(name)
            if (new := _without_gaps(_with_formulas_marked(xml))) != xml:
                changed[name] = new
    if not changed:
        return store.stream()
    copy = io.BytesIO()
    with zipfile.ZipFile(copy, "w") as new_archive:
        for name in archive.namelist():
            new_archive.writestr(name, changed.get(name) or archive.read(name))
    copy.seek(0)
    return copy


def _with_formulas_marked(xml: bytes) -> bytes:
    def marked(cell: re.Match[bytes]) -> bytes:
        if b' t="str"' in cell[0]:
            return cell[0]  # its value is the empty text
        return b'<c%b t="str"><v>%b</v></c>' % (cell[1] or b"", UNSAVED.encode())

    return _UNSAVED_FORMULA.sub(marked, xml) if b"<f" in xml else xml


def _without_gaps(xml: bytes) -> bytes:
    """A few last rows that lie far below the others come up to just below them."""
    starts = [len(xml)]
    while len(starts) <= _MOST_STRAYS and (start := xml.rfind(b"<row ", 0, starts[0])) >= 0:
        starts.insert(0, start)
    rows = [row for start in starts if (row := _ROW.match(xml, start))]
    for place, (above, row) in enumerate(pairwise(rows), 1):
        if int(row[1]) - int(above[1]) > _LONGEST_GAP:
            strays = enumerate(rows[place:], int(above[1]) + 2)
            moved = (_REFERENCE.sub(rb' r="\g<1>%d"' % number, one[0]) for number, one in strays)
            return xml[: row.start()] + b"".join(moved) + xml[rows[-1].end() :]
    return xml


def percentage_columns(store: Store, sheet: str) -> set[int]:
    """The columns, from 0, in which the first rows show numbers as percentages."""
    archive = zipfile.ZipFile(store.stream())
    if "xl/styles.xml" not in archive.namelist():
        return set()

    def elements(member: str, path: str) -> list[dict[str, str]]:
        root = ElementTree.fromstring(archive.read(member))
        return [
            {key.rpartition("}")[2]: value for key, value in element.items()}
            for element in root.iterfind(path)
        ]

    formats = {"9", "10"} | {  # built in
        own["numFmtId"]
        for own in elements("xl/styles.xml", "{*}numFmts/*")
        if "%" in re.sub(r'"[^"]*"|\\.', "", own["formatCode"])
    }
    styles = enumerate(elements("xl/styles.xml", "{*}cellXfs/*"))
    wanted = {number for number, style in styles if style.get("numFmtId") in formats}
    if not wanted:
        return set()
    links = {link["Id"]: link["Target"] for link in elements("xl/_rels/workbook.xml.rels", "*")}
    sheets = {one["name"]: links[one["id"]] for one in elements("xl/workbook.xml", "{*}sheets/*")}
    with archive.open("xl/" + sheets[sheet].removeprefix("/xl/")) as stream:
        cells = re.findall(rb'<c r="([A-Z]+)\d+" s="(\d+)"(?: t="n")?>', stream.read(1 << 20))
    return {_column_number(letters) for letters, style in set(cells) if int(style) in wanted}


def _column_number(letters: bytes) -> int:
    digits = enumerate(reversed(letters))
    return int(sum((letter - ord("A") + 1) * 26**power for power, letter in digits)) - 1
