"""Files and data frames as typed rows. docs/files.md has the rules.

`formats` opens each file as a raw table, with the help of `bytes` and `text`. `first_pass` parses
every chunk and summarises its cells, `types` settles each column from those summaries, and
`pieces` hands out the typed rows. `opening` runs these steps in order.
"""

from .formats.workbooks import sheet_names
from .opening import first_rows, from_frame, open_source, possible_totals
from .records import csv_cell
from .types.typed_cell import as_trained, parse_cell

__all__ = [
    "as_trained",
    "csv_cell",
    "first_rows",
    "from_frame",
    "open_source",
    "parse_cell",
    "possible_totals",
    "sheet_names",
]
