"""Files and data frames as typed rows."""

from .formats import sheet_names
from .opening import first_rows, from_frame, open_source
from .records import csv_cell
from .typed_cell import parse_cell

__all__ = ["csv_cell", "first_rows", "from_frame", "open_source", "parse_cell", "sheet_names"]
