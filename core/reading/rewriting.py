"""Copies of text that no parser takes as it stands, made line for line so that messages keep their line numbers."""

from __future__ import annotations

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from .dialect import GAP, rows_of, tabbed
from .scan import NEWLINE, RETURN, SPACE, TAB, Scan
from .shapes import is_value, shapes_of
from .store import Store, spool, whole_lines

_ONE_CELL = re.compile(r'"(?:[^"]|"")*+"')


def with_tabs(store: Store, separator: str) -> Store:
    """Space-aligned text with one tab between cells."""
    return _rewritten(store, partial(_tabbed_block, separator), "Lining up columns")


def _tabbed_block(separator: str, block: bytes) -> bytes:
    """What `tabbed` gives for each line, found for all of them at once unless there are comments or stray quotes."""
    found = Scan(block, " ")
    if (
        b"# " in block
        or not found.strict
        or found.left_open
        or len(found.ends) < block.count(b"\n")
    ):
        return _line_by_line(partial(tabbed, separator=separator), block)
    codes = np.concatenate([[NEWLINE], found.codes, [NEWLINE]], dtype=np.uint8, casting="unsafe")
    ends, blank = codes == NEWLINE, (codes == SPACE) | (codes == TAB) | (codes == RETURN)
    if separator == GAP:
        filled = ~(blank | ends)
        blank[1:-1] &= ~((codes[1:-1] == SPACE) & filled[:-2] & filled[2:])
    else:
        blank[1:-1] &= ~found.quoted()
    spare = blank[1:] & (blank | ends)[:-1]
    np.putmask(codes, blank, TAB)
    kept, blank = codes[1:][~spare], blank[1:][~spare]
    return bytes(kept[:-1][~(blank[:-1] & (kept[1:] == NEWLINE))])


def is_wrapped(lines: Sequence[bytes]) -> bool:
    """Whether each row is one cell, as when a spreadsheet that expects other separators has saved the file again."""
    whole = all(
        _ONE_CELL.fullmatch(line.decode(errors="replace").strip()) or line.rstrip().endswith(b";")
        for line in lines[:2]
    )
    if not whole or len(rows := rows_of(lines, ";")) < 2:
        return False
    inner = rows_of([row.cells[0].encode() for row in rows], ",")
    names = inner[0].filled if inner else []
    even = {len(row.cells) for row in inner} == {len(names)} and len(names) > 1
    return (
        even
        and all(row.filled == row.cells[:1] for row in rows)
        and not any(map(is_value, shapes_of(names)))
    )


def unwrapped(store: Store) -> Store:
    def unwrap(line: str) -> str:
        line = line.rstrip(";\r")
        return line[1:-1].replace('""', '"') if _ONE_CELL.fullmatch(line) else line

    return _rewritten(store, partial(_line_by_line, unwrap), "Unwrapping rows")


def _line_by_line(change: Callable[[str], str], block: bytes) -> bytes:
    lines = block.decode(errors="surrogateescape").split("\n")
    return "\n".join(map(change, lines)).encode(errors="surrogateescape")


def _rewritten(store: Store, change: Callable[[bytes], bytes], label: str) -> Store:
    return spool((change(block.removeprefix(BOM_UTF8)) for block in whole_lines(store)), label)
