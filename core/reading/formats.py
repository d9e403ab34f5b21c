"""Tells a file's format from its first bytes, and opens it as a table."""

from __future__ import annotations

import csv
import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from ..errors import FitbenchError
from ..jobs import Cancelled
from ..limits import memory_budget
from ..notes import listed
from ..settings import Reading
from .chunks import Table
from .delimited import open_delimited
from .faults import SAVE_AS_CSV
from .frames import frame_table, piece_rows, spelled, spooled_table
from .names import check_width
from .store import Store, spool
from .unpack import ZIP, as_stream, as_utf8, locate, name_of, unpacked

_WORKBOOKS = (ZIP, b"\xd0\xcf\x11\xe0")
_THOUSANDS_POINT = re.compile(r"^\W*\d{1,3}\.\d{3}\W*$")
_PREVIEW_BLOCKS = 20  # more than any one piece
_GROWTH = 8  # bytes of memory, at the least, for each byte of a file that can only be read whole


def open_table(file: str | Path, reading: Reading, most_rows: int | None, hasty: bool) -> Table:
    """In haste, text is judged by its top and cut unread. Its chunks raise `TextFault` if that was wrong."""
    name, most_blocks = name_of(file), _PREVIEW_BLOCKS if most_rows else None
    store = unpacked(locate(file), name, most_blocks)
    head = store.read(0, 16)
    if head.startswith(_WORKBOOKS):
        return _sheet(store, name, reading, most_rows)
    if head.startswith(b"PAR1\x15") or (head.startswith(b"PAR1") and ".parquet" in name.lower()):
        return _parquet(store, name, most_rows)
    if head.startswith(b"<stata_dta>") or (".dta" in name.lower() and b"\0" in head[:4]):
        return _stata(store, name, most_rows)
    store, encoding = as_utf8(store, name, reading.encoding, most_blocks, hasty)
    table = open_delimited(store, name, reading, most_rows, hasty)
    if encoding == "utf-8" or reading.encoding:
        return table
    return replace(
        table, notes=[f"Read the text as {encoding}; --encoding overrules.", *table.notes]
    )


def sheet_names(file: str | Path) -> list[str]:
    """A spreadsheet's sheets, in order. Other formats have none."""
    store, name = locate(file), name_of(file)
    if not store.read(0, 4).startswith(_WORKBOOKS):
        return []
    if not (store := unpacked(store, name)).read(0, 4).startswith(_WORKBOOKS):
        return []
    with _failing_clearly(name, "a spreadsheet"):
        return list(_workbook(store).sheet_names)


@contextmanager
def _failing_clearly(name: str, kind: str) -> Iterator[None]:
    """A damaged file can make these libraries raise nearly anything, down to a panic from Rust."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (FitbenchError, Cancelled, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        reason = str(error).partition("\n")[0][:100].rstrip(".") or type(error).__name__
        raise FitbenchError(
            f"{name} cannot be read as {kind}: {reason}.", f"It may be damaged. {SAVE_AS_CSV}"
        ) from None


def _check_fits(store: Store, name: str) -> None:
    if store.size * _GROWTH > memory_budget():
        raise FitbenchError(
            f"{name} is too large to read whole.",
            "Save it as CSV or Parquet, which can be streamed.",
        )


def _workbook(store: Store) -> Any:
    from python_calamine import CalamineWorkbook

    return CalamineWorkbook.from_filelike(as_stream(store))


def _sheet(store: Store, name: str, reading: Reading, most_rows: int | None) -> Table:
    """A sheet goes through the text reader, since it has the same titles, totals and typed-in marks."""
    _check_fits(store, name)
    with _failing_clearly(name, "a spreadsheet"):
        book = _workbook(store)
        sheet = _chosen_sheet(book, name, reading.sheet)
        check_width(sheet.total_width, name)
        rows = sheet.to_python(skip_empty_area=False)
        text = spool(_as_csv(rows, (sheet.start or (0, 0))[1]), f"Opening {name}")
    typed_in = any(
        isinstance(cell, str) and _THOUSANDS_POINT.search(cell) for row in rows for cell in row
    )
    table = open_delimited(
        text, name, replace(reading, separator=",", decimal=None), most_rows, hasty=False
    )
    notes = list(table.notes)
    if reading.sheet is None and len(book.sheet_names) > 1:
        notes.insert(
            0,
            f"Read the sheet {sheet.name}, of {listed(book.sheet_names)}; --sheet chooses another.",
        )
    return replace(table, separator="\t" if typed_in else "", notes=notes)


def _chosen_sheet(book: Any, name: str, wanted: str | None) -> Any:
    """By default, the first that is on show and has a table; failing that, the first."""
    if wanted is None:
        shown = [
            about.name for about in book.sheets_metadata if str(about.visible).endswith(".Visible")
        ]
        tables = (
            sheet
            for sheet in map(book.get_sheet_by_name, shown)
            if sheet.height > 1 and sheet.width > 1
        )
        return next(tables, None) or book.get_sheet_by_index(0)
    known = {str(place): title for place, title in enumerate(book.sheet_names, 1)}
    known |= {title.strip().casefold(): title for title in book.sheet_names}
    if (title := known.get(wanted.strip().casefold())) is None:
        raise FitbenchError(
            f"{name} has no sheet {wanted}.", f"Its sheets are {listed(book.sheet_names, 12)}."
        )
    return book.get_sheet_by_name(title)


def _as_csv(rows: list[list[object]], first_column: int) -> Iterator[bytes]:
    """One line for each row, so that messages give the sheet's own row numbers."""
    for start in range(0, len(rows), 1000):
        text = io.StringIO()
        cells = (
            [_sheet_cell(cell) for cell in row[first_column:]] for row in rows[start : start + 1000]
        )
        csv.writer(text, lineterminator="\n").writerows(cells)
        yield text.getvalue().encode()


def _sheet_cell(cell: object) -> str:
    return str(cell).upper() if isinstance(cell, bool) else " ".join(spelled(cell).splitlines())


def _stata(store: Store, name: str, most_rows: int | None) -> Table:
    _check_fits(store, name)
    with _failing_clearly(name, "a Stata file"):
        frame = pd.read_stata(as_stream(store))
    return frame_table(frame.iloc[:most_rows], name)


def _parquet(store: Store, name: str, most_rows: int | None) -> Table:
    try:
        from pyarrow import parquet
    except ImportError:
        raise FitbenchError(
            f"Reading {name} needs pyarrow.", "Install fitbench with its parquet extra."
        ) from None
    with _failing_clearly(name, "Parquet"):
        file = parquet.ParquetFile(as_stream(store), buffer_size=1 << 16, pre_buffer=False)
        batches = file.iter_batches(
            most_rows or piece_rows(len(file.schema_arrow)), use_threads=False
        )
        options = {"ignore_metadata": True, "integer_object_nulls": True}
        frames = (batch.to_pandas(**options) for batch in islice(batches, 1 if most_rows else None))
        return spooled_table(frames, file.schema_arrow.empty_table().to_pandas(**options), name)
