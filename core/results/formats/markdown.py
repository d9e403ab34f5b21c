"""Documents as Markdown, with GitHub's tables. Users' text is escaped, or sits in a code block."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from ..characters import cells, pad, plain
from ..document import Code, Element, Facts, Heading, Notes, Sentences, filled
from ..plot import Intervals, Plot
from ..table import Table

Drawer = Callable[[Plot], Sequence[str]]
# Markup anywhere, an underscore that could start emphasis, a bare link, and a list's marker.
_MARKUP = re.compile(r"[\\`*\[\]|~#$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_LIST_MARKER = re.compile(r"^(\d*)([-+.)=])")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def markdown(blocks: Sequence[Element], title: str = "", draw: Drawer | None = None) -> str:
    """Without `draw`, plots are left out."""
    parts = [f"# {escaped(title)}" if title else "", *(_block(b, draw) for b in filled(blocks))]
    return "\n\n".join(filter(None, parts)) + "\n"


def escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", plain(text).strip()).translate(_ENTITIES)


def _paragraph(text: str) -> str:
    return _LIST_MARKER.sub(r"\1\\\2", escaped(text))


def _block(block: Element, draw: Drawer | None) -> str:
    match block:
        case Heading(text):
            return f"## {escaped(text)}"
        case Code(text):
            return _fenced(text.split("\n"))
        case Facts(pairs):
            return "\n".join(f"- **{escaped(label)}:** {escaped(words)}" for label, words in pairs)
        case Sentences(lines):
            return "\n\n".join(map(_paragraph, lines))
        case Notes(notes):
            return "\n".join(f"- {_paragraph(note.message)}" for note in notes)
        case Intervals():
            return _table(block.table())
        case Plot():
            return f"### {escaped(block.title)}\n\n{_fenced(draw(block))}" if draw else ""
    return _table(block)


def _fenced(lines: Sequence[str]) -> str:
    body = "\n".join(map(plain, lines))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    return f"{fence}text\n{body}\n{fence}"


def _table(table: Table) -> str:
    columns = []
    for column in table.columns:
        head, *texts = map(escaped, [column.head, *column.texts])
        width = max(3, *map(cells, [head, *texts]))
        rule = "-" * (width - 1) + ("-" if column.left else ":")
        columns.append([pad(text, width, column.left) for text in (head, rule, *texts)])
    rows = "\n".join(f"| {' | '.join(row)} |" for row in zip(*columns, strict=True))
    title = [f"### {escaped(table.title)}"] if table.title else []
    return "\n\n".join([*title, rows, *map(_paragraph, table.footnotes)])
