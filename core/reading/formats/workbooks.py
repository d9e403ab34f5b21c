"""Excel and OpenDocument. A sheet is read as text, since it has the same titles and totals."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from ...errors import FitbenchError
from ...notes import Note, listed
from ...settings import Reading
from ..bytes.files import ZIP, locate, unpacked
from ..bytes.store import Spool, Store
from ..names import check_width
from ..raw import RawTable, overruled
from ..text.delimited import open_delimited
from . import ods, xlsx
from .frames import spelled
from .libraries import check_fits, failing_clearly

WORKBOOKS = (ZIP, b"\xd0\xcf\x11\xe0")
_THOUSANDS_POINT = re.compile(r"\W*\d{1,3}\.\d{3}\W*")


def sheet_names(file: str | Path) -> list[str]:
    """A workbook's sheets, in order. Other formats have none."""
    if Path(file).is_dir() or not (store := locate(file)).read(0, 4).startswith(WORKBOOKS):
        return []
    if not (store := unpacked(store)).read(0, 4).startswith(WORKBOOKS):
        return []
    with failing_clearly(store.name, "a workbook"):
        return list(_workbook(store, is_xlsx=False).sheet_names)


def open_sheet(store: Store, reading: Reading, most_rows: int | None) -> RawTable:
    check_fits(store)
    with failing_clearly(store.name, "a workbook"):
        is_xlsx = (
            store.read(0, 4) == ZIP and "xl/workbook.xml" in ZipFile(store.stream()).namelist()
        )
        book = _workbook(store, is_xlsx)
        sheet = _chosen_sheet(book, store.name, reading.sheet)
        check_width(sheet.width, store.name)
        rows = _rows(sheet, _merged_ranges(store, sheet))
        left = (sheet.start or (0, 0))[1]
        percentages = xlsx.percentage_columns(store, sheet.name) if is_xlsx else None
    text = Spool(store.name, _as_csv(rows))
    table = open_delimited(text, replace(reading, separator=",", decimal=None), most_rows, [])
    texts = {(n, cell) for row in rows for n, cell in enumerate(row) if isinstance(cell, str)}
    unsaved = [n for n, cell in texts if cell == xlsx.UNSAVED and n < len(table.headers)]
    has_typed_numbers = any(_THOUSANDS_POINT.fullmatch(cell) for _, cell in texts)
    return replace(
        table,
        separator="\t" if has_typed_numbers else "",
        percentages=percentages and {place - left for place in percentages},
        problems={
            place: f"{table.headers[place] or 'A column'} has formulas with no saved values. "
            f"Open {store.name} in Excel or LibreOffice, and save it again."
            for place in unsaved
        },
        notes=[*_note_on_sheets(book.sheet_names, sheet.name, reading), *table.notes],
    )


def _workbook(store: Store, is_xlsx: bool) -> Any:
    from python_calamine import CalamineWorkbook, PasswordError

    with suppress(PasswordError):
        # An encrypted Excel file is a container of the older kind, with this stream in it.
        is_old_kind = store.read(0, 4) != ZIP
        if not is_old_kind or "EncryptedPackage".encode("utf-16-le") not in store.read(
            0, store.size
        ):
            return CalamineWorkbook.from_filelike(xlsx.mended(store) if is_xlsx else store.stream())
    raise FitbenchError(f"{store.name} is protected by a password.", "Save a copy without one.")


def _chosen_sheet(book: Any, name: str, wanted: str | None) -> Any:
    """By default, the first that is on show and has a table; failing that, the first."""
    if wanted is None:
        shown = [one.name for one in book.sheets_metadata if str(one.visible).endswith(".Visible")]
        sheets = map(book.get_sheet_by_name, shown)
        tables = (sheet for sheet in sheets if sheet.height > 1 and sheet.width > 1)
        return next(tables, None) or book.get_sheet_by_index(0)
    known = {str(place): title for place, title in enumerate(book.sheet_names, 1)}
    known |= {title.strip().casefold(): title for title in book.sheet_names}
    if (title := known.get(wanted.strip().casefold())) is None:
        hint = f"Its sheets are {listed(book.sheet_names, 12)}."
        raise FitbenchError(f"{name} has no sheet {wanted}.", hint)
    return book.get_sheet_by_name(title)


def _rows(sheet: Any, merged: Iterable[ods.Range]) -> list[list[object]]:
    """From the sheet's first row and its first used column. A merged cell fills all its rows."""
    top, left = sheet.start or (0, 0)
    rows: list[list[object]] = [*([] for _ in range(top)), *sheet.to_python()]
    for (first, column), (last, _) in merged:
        for row in rows[first + 1 : last + 1]:
            if 0 <= column - left < len(rows[first]):
                row[column - left] = rows[first][column - left]
    return rows


def _merged_ranges(store: Store, sheet: Any) -> Iterable[ods.Range]:
    from python_calamine import MergedCellsNotSupported

    with suppress(MergedCellsNotSupported):
        if (ranges := sheet.merged_cell_ranges) is not None:
            return list(ranges)
    return ods.merged_ranges(store, sheet.name) if store.read(0, 4) == ZIP else ()


def _as_csv(rows: list[list[object]]) -> Iterator[bytes]:
    """One line for each row, so that messages give the sheet's own row numbers."""
    for start in range(0, len(rows), 1000):
        text = io.StringIO()
        cells = (
            map(_cell, row) if row.count("") < len(row) else ()
            for row in rows[start : start + 1000]
        )
        csv.writer(text, lineterminator="\n").writerows(cells)
        yield text.getvalue().encode()


def _cell(cell: object) -> str:
    return str(cell).upper() if isinstance(cell, bool) else " ".join(spelled(cell).splitlines())


def _note_on_sheets(names: list[str], chosen: str, reading: Reading) -> Iterator[Note]:
    if reading.sheet is None and len(names) > 1:
        other = names[(names.index(chosen) + 1) % len(names)]
        message = f"Read the sheet {chosen}, of {listed(names)}; --sheet chooses another."
        yield overruled(message, f"Read the sheet {other}", "--sheet", other, effect=0.05)
