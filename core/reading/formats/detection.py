"""Tells a file's format from its first bytes, and opens it as a raw table."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from pathlib import Path

from ...errors import FitbenchError
from ...notes import Note
from ...settings import Reading
from ..bytes.decoding import as_utf8, encoding_of
from ..bytes.files import locate, unpacked
from ..raw import RawTable
from ..text.delimited import open_delimited
from ..text.plan import Plan
from .arrow import open_arrow
from .labelled import open_labelled
from .workbooks import WORKBOOKS, open_sheet

_PREVIEW_BLOCKS = 20  # more than any one piece
_ARROW = {rb"PAR1[\x00-\x1f]": "Parquet", rb"ARROW1\0": "Feather"}
_LABELLED = {
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01": ("a Stata file", "read_dta"),
    rb"\$FL[23]@": ("an SPSS file", "read_sav"),
    rb".{0,200}ASCII SPSS PORT FILE": ("an SPSS file", "read_por"),
    rb"\0{12}\xc2\xea\x81\x60": ("a SAS file", "read_sas7bdat"),
    rb"HEADER RECORD\*{7}LIB": ("a SAS transport file", "read_xport"),
}
_SAVE = "Save the table as CSV, Excel, Stata, SPSS or Parquet."
_FROM_R = 'In R, load it and save the table with write.csv(x, "data.csv").'
_UNREAD = {
    rb"RD[XAB][23]\n|[XB]\n\0\0\0[\x02\x03]|A\n[23]\n\d{6}\n": ("an R data file", _FROM_R),
    rb"SQLite format 3": ("an SQLite database", "Export a table with sqlite3 -header -csv."),
    rb"\x28\xb5\x2f\xfd": ("compressed with zstd", "Pipe it in: zstd -dc FILE | fitbench ... -"),
    rb"7z\xbc\xaf|Rar!\x1a|.{257}ustar[\0 ]": ("an archive", "Unpack it, and name the table."),
    rb"\x89HDF|MATLAB \d\.\d MAT|CDF[\x01\x02]": ("an HDF5, NetCDF or MATLAB file", _SAVE),
    rb"\x80[\x02-\x05]|\x93NUMPY": ("a Python pickle or array", "Save the table with to_csv."),
    rb"FEA1[\0-\x1f]?.*\0": ("Feather of version 1", _SAVE),
    rb"\0\x01\0\0Standard (Jet|ACE)": ("an Access database", _SAVE),
    rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"': ("JSON", _SAVE),
    rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table)": ("HTML or XML", _SAVE),
    rb"%PDF-": ("a PDF", _SAVE),
}


def open_table(
    file: str | Path, reading: Reading, most_rows: int | None, plans: list[Plan]
) -> RawTable:
    """`plans` are the layouts of the text files that were opened before this one."""
    if os.path.isdir(file) and any(Path(file).rglob("*.parquet")):  # noqa: PTH112
        return open_arrow(Path(file).resolve(), "Parquet", most_rows)
    most_blocks = _PREVIEW_BLOCKS if most_rows else None
    store = unpacked(locate(file), most_blocks)
    head = store.read(0, 1024)
    if head.startswith(WORKBOOKS):
        return open_sheet(store, reading, most_rows)
    for pattern, kind in _ARROW.items():
        if re.match(pattern, head):
            return open_arrow(store, kind, most_rows)
    for pattern, (kind, function) in _LABELLED.items():
        if re.match(pattern, head, re.DOTALL):
            return open_labelled(store, kind, function, most_rows)
    for pattern, (kind, hint) in _UNREAD.items():
        if re.match(pattern, head, re.DOTALL):
            raise FitbenchError(f"{store.name} is {kind}, which fitbench does not read.", hint)
    encoding = reading.encoding or encoding_of(store, most_blocks)
    table = open_delimited(as_utf8(store, encoding, most_blocks), reading, most_rows, plans)
    if encoding == "utf-8" or reading.encoding:
        return table
    note = Note("reading", f"Read the text as {encoding}; --encoding overrules.", 0.05)
    return replace(table, notes=[note, *table.notes])
