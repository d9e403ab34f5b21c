"""Documents as plain text of 80 columns, as the commands print them.

No column of a table is left out. As in R, a table that is too wide goes on in a second panel.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain, zip_longest

from ..characters import cells, clip, clip_middle, narrowed, pad, plain, wrapped
from ..document import Code, Element, Facts, Heading, Notes, Sentences, filled
from ..plot import Intervals
from ..table import Table, TableColumn

WIDTH = 80


def text_lines(blocks: Sequence[Element]) -> list[str]:
    """A blank line parts the blocks. Plots are left out."""
    parts = filter(None, map(_block, filled(blocks)))
    return [line.rstrip() for part in parts for line in ("", *part)][1:]


def _block(block: Element) -> list[str]:
    match block:
        case Heading(text):
            return wrapped(text, WIDTH)
        case Code(text):
            return [plain(line) for line in text.split("\n")]
        case Facts(pairs):
            margin = max(cells(label) for label, _ in pairs) + 2
            return [
                line for label, words in pairs for line in wrapped(words, WIDTH, pad(label, margin))
            ]
        case Sentences(sentences):
            return [line for words in sentences for line in wrapped(words, WIDTH)]
        case Notes(notes):
            return [line for note in notes for line in wrapped(note.message, WIDTH, "! ")]
        case Intervals():
            return _table(block.table())
        case Table():
            return _table(block)
    return []


def _table(table: Table) -> list[str]:
    title = wrapped(f"{table.title}:", WIDTH) if table.title else []
    panels = [line for columns in _panels(table.columns) for line in ("", *_panel(columns))][1:]
    return title + panels + [line for note in table.footnotes for line in wrapped(note, WIDTH)]


def _natural(column: TableColumn) -> int:
    return max(map(cells, [column.head, *column.texts]))


def _least(column: TableColumn) -> int:
    """Text may be shortened, and so may a heading; a number never is."""
    if column.least is None:
        return _natural(column)
    numbers = 0 if column.left else max(map(cells, column.texts))
    return min(_natural(column), max(column.least, numbers))


def _panels(columns: Sequence[TableColumn]) -> list[list[TableColumn]]:
    """Each panel repeats the columns that name the rows. The most spare columns go on last."""
    naming = next((n for n, column in enumerate(columns) if column.left and column.least), 0) + 1
    while naming < len(columns) and columns[naming].kind == "name":
        naming += 1
    groups: list[list[TableColumn]] = []
    for column in columns[naming:]:
        if column.joined and groups:
            groups[-1].append(column)
        else:
            groups.append([column])
    panels: list[list[TableColumn]] = []
    while groups or not panels:
        kept = list(groups)
        while len(kept) > 1 and _too_wide([*columns[:naming], *chain(*kept)]):
            kept.remove(max(reversed(kept), key=lambda group: group[0].spare))
        panels.append([*columns[:naming], *chain(*kept)])
        groups = [group for group in groups if group not in kept]
    return panels


def _too_wide(columns: Sequence[TableColumn]) -> bool:
    return sum(_least(column) + 1 for column in columns) - 1 > WIDTH


def _panel(columns: Sequence[TableColumn]) -> list[str]:
    natural = [_natural(column) for column in columns]
    gap = 2 if sum(natural) + 2 * (len(columns) - 1) <= WIDTH else 1
    floors = [_least(column) for column in columns]
    widths = narrowed(natural, floors, WIDTH - gap * (len(columns) - 1))

    def line(texts: Sequence[str]) -> str:
        padded = (pad(t, w, c.left) for t, w, c in zip(texts, widths, columns, strict=True))
        return (" " * gap).join(padded)

    heads = [clip_middle(plain(c.head), width) for c, width in zip(columns, widths, strict=True)]
    lines = [line(heads)] if any(heads) else []
    for texts in map(list, zip(*(column.texts for column in columns), strict=True)):
        if columns[0].kind == "name" and cells(texts[0]) > widths[0]:
            lines += wrapped(texts[0], WIDTH)  # a long name gets lines of its own
            texts[0] = ""
        parts = map(_within, texts, widths, columns)
        lines += map(line, zip_longest(*parts, fillvalue=""))
    return lines


def _within(text: str, width: int, column: TableColumn) -> list[str]:
    if cells(text) <= width:
        return [text]
    return [clip(text, width)] if column.kind == "text" else wrapped(text, width)
