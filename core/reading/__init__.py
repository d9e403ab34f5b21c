"""Files and data frames as typed rows."""

from .formats import sheet_names
from .opening import first_rows, from_frame, open_source
from .records import csv_cell

__all__ = ["csv_cell", "first_rows", "from_frame", "open_source", "sheet_names"]
