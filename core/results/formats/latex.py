"""A table as LaTeX, with the rules of booktabs."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ..characters import plain
from ..table import Table, TableColumn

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
        "▸": "",
        "▾": "",
        "●": r"\textbullet{}",
    }
)
_STARRED = re.compile(r"(.*\d) (\*+|\.)")


def latex(table: Table) -> str:
    columns = table.columns
    shape = "".join("l" if column.left else "r" for column in columns)
    head = [r"\toprule", _row(escaped(column.head) for column in columns), r"\midrule"]
    body = []
    for place in range(len(table)):
        if place in table.rules:
            body.append(r"\midrule")
        body.append(_row(_cell(column, place) for column in columns))
    body.append(r"\bottomrule")
    caption = [rf"\caption{{{escaped(table.title)}}}"] if table.title else []
    notes = [rf"\par{{\footnotesize {escaped(note)}\par}}" for note in table.footnotes]
    if len(table) > MOST_FLOATING_ROWS:
        lines = [r"% Needs \usepackage{booktabs,longtable}", rf"\begin{{longtable}}{{{shape}}}"]
        lines += [*(rf"{text} \\" for text in caption), *head, r"\endfirsthead", *head, r"\endhead"]
        lines += [*body, r"\end{longtable}", *notes]
    else:
        lines = [r"% Needs \usepackage{booktabs}", r"\begin{table}[htbp]", r"\centering", *caption]
        lines += [rf"\begin{{tabular}}{{{shape}}}", *head, *body, r"\end{tabular}"]
        lines += [*notes, r"\end{table}"]
    return "\n".join(lines) + "\n"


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
