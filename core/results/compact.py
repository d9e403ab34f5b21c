"""An outline of coefficients made smaller, for a pane that is short of room."""

from __future__ import annotations

from dataclasses import replace

from ..formula.tree import Node, is_call
from .coefficients import Outline, OutlineRow, full_name

_MENDING = ("fill", "lump", "clip", "winsor")


def with_plain_names(outline: Outline) -> Outline:
    """Without the calls in which Build wraps a column, so that the column's name can be read."""
    written = [_plain_name(row) for row in outline.rows]
    return replace(outline, table=outline.table.changed("name", written=written))


def _plain_name(row: OutlineRow) -> str:
    name = row.name.removesuffix("[TRUE] vs FALSE")
    for variable in row.term.variables if row.term else ():
        name = name.replace(variable.label, _unwrapped(variable), 1)
    return name


def _unwrapped(node: Node) -> str:
    if is_call(node, *_MENDING):
        return _unwrapped(node.children[0])
    if is_call(node, "s"):
        return f"s({_unwrapped(node.children[0])})"
    return node.label


def without_headings(outline: Outline) -> Outline:
    """An unfolded term gets no line of its own: each of its coefficients names it."""
    kept = []
    rows = []
    baseline = ""
    for place, row in enumerate(outline.rows):
        if row.term and row.name.startswith("▾"):
            baseline = row.name.partition(row.term.label)[2]
            continue
        kept.append(place)
        if row.foldable and row.coefficient:
            rows.append(replace(row, name=full_name(row.coefficient) + baseline))
        else:
            rows.append(row)
    table = outline.table.taking(kept).changed("name", written=[row.name for row in rows])
    return Outline(table, rows)
