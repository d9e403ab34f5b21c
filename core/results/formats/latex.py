"""A table as LaTeX, with the rules of booktabs."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ..characters import plain
from ..table import Table, TableColumn

LINE_EMS = 32  # of an article's line
SMALL_LINE_EMS = 40  # of that line in \footnotesize
MOST_FLOATING_ROWS = 40  # a longer table would run off its page
_ESCAPES = str.maketrans(
    {
        **{mark: f"\\{mark}" for mark in "&%$#_{}"},
        # After the end of a row, a bracket or a star would be read as its argument.
        **{mark: f"{{{mark}}}" for mark in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "`": r"\textasciigrave{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "²": r"\textsuperscript{2}",
        "≥": r"$\geq$",
        "↓": r"$\downarrow$",
        "→": r"$\rightarrow$",
        "▸": "",
        "▾": "",
        "●": r"\textbullet{}",
    }
)
_STARRED = re.compile(r"(.*\d) (\*+|\.)")


def latex(table: Table) -> str:
    columns = table.columns
    shapes = [_shape(column) for column in columns]
    size = []
    if sum(map(_ems, columns)) > LINE_EMS:
        # A wide table is set small, and its names wrap in what room is left.
        size = [r"\footnotesize\setlength{\tabcolsep}{0.4em}"]
        figures = sum(map(_ems, columns[1:]))
        if 5 < SMALL_LINE_EMS - figures < _ems(columns[0]):
            shapes[0] = rf"p{{\dimexpr\linewidth-{figures + 0.8:.1f}em\relax}}"
    shape = "".join(shapes)
    head = [r"\toprule", _row(escaped(column.head) for column in columns), r"\midrule"]
    body = []
    for place in range(len(table)):
        if place in table.rules:
            body.append(r"\midrule")
        body.append(_body_row(table, place, wraps=shape.startswith("p")))
    body.append(r"\bottomrule")
    caption = [rf"\caption{{{escaped(table.title)}}}"] if table.title else []
    notes = [rf"\par{{\footnotesize {escaped(note)}\par}}" for note in table.footnotes]
    if len(table) > MOST_FLOATING_ROWS:
        lines = [r"% Needs \usepackage{booktabs,longtable}", r"\begingroup", *size]
        lines += [rf"\begin{{longtable}}{{{shape}}}", *(rf"{text} \\" for text in caption)]
        lines += [*head, r"\endfirsthead", *head, r"\endhead", *body, r"\end{longtable}"]
        lines += [*notes, r"\endgroup"]
    else:
        lines = [r"% Needs \usepackage{booktabs}", r"\begin{table}[htbp]", r"\centering", *caption]
        lines += [*size, rf"\begin{{tabular}}{{{shape}}}", *head, *body, r"\end{tabular}"]
        lines += [*notes, r"\end{table}"]
    return "\n".join(lines) + "\n"


def _ems(column: TableColumn) -> float:
    """Roughly its width: a digit is half an em."""
    return 0.5 * max(map(len, [column.head, *column.texts])) + 0.8


def _shape(column: TableColumn) -> str:
    if column.left:
        return "l"
    return r"r@{\hspace{2em}}" if any(map(_STARRED.fullmatch, column.texts)) else "r"


def _body_row(table: Table, place: int, wraps: bool) -> str:
    first, *others = (_cell(column, place) for column in table.columns)
    if table.columns[0].texts[place].startswith(" "):
        first = rf"\quad {first.lstrip()}"
    if others and not any(others):
        return _row([rf"\multicolumn{{{len(table.columns)}}}{{l}}{{{first}}}"])
    if wraps:
        first = r"\raggedright " + first.replace(r"\_", r"\_\allowbreak{}")
    return _row([first, *others])


def escaped(text: str) -> str:
    return re.sub("-(?=-)", "-{}", plain(text).translate(_ESCAPES))  # two would make a dash


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _cell(column: TableColumn, place: int) -> str:
    text = column.texts[place]
    if column.left or isinstance(column.cells[place], str):
        return escaped(text)
    stars = ""
    if starred := _STARRED.fullmatch(text):
        text = starred[1]
        stars = rf"\rlap{{\textsuperscript{{{starred[2]}}}}}"
    return re.sub("^-", "$-$", escaped(text)) + stars
