"""Tables that fit a width by closing gaps, leaving out their least needed columns, and shortening names."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from .lines import Line, Span, cells, clip, clip_middle, length, pad


@dataclass(frozen=True, eq=False)
class Col:
    head: str
    cells: Sequence[str | Span]
    left: bool = False
    spare: int = 0  # columns with the highest are left out first; 0 always stays
    least: int | None = None  # it may be shortened to this
    prose: bool = False  # shortened at its end, not in the middle

    @cached_property
    def spans(self) -> list[Span]:
        return [(cell, "") if isinstance(cell, str) else cell for cell in self.cells]

    @cached_property
    def width(self) -> int:
        return max([cells(self.head), *(cells(text) for text, _ in self.spans)])


def natural_width(columns: Sequence[Col], gap: int = 2) -> int:
    return sum(column.width + gap for column in columns) - gap


def grid(
    columns: Sequence[Col], width: int, whole_names: bool = False, tight: bool = False
) -> list[Line]:
    """The header, then a line for each row.

    With `whole_names`, a first cell that is too long gets a line of its own. A `tight` table closes
    its gaps before it leaves a column out.
    """
    shown, kept_gap = list(columns), 1 if tight else 2

    def least(column: Col) -> int:
        return min(column.width, column.least or column.width)

    while sum(least(c) + kept_gap for c in shown) - kept_gap > width and any(
        column.spare for column in shown
    ):
        highest = max(column.spare for column in shown)
        shown = [column for column in shown if column.spare != highest]
    roomy = natural_width(shown) if tight else sum(least(column) + 2 for column in shown) - 2
    gap = 2 if roomy <= width else 1
    widths, excess = [column.width for column in shown], natural_width(shown, gap) - width
    for place in sorted(range(len(shown)), key=lambda place: -widths[place]):
        given = max(0, min(excess, widths[place] - least(shown[place])))
        widths[place], excess = widths[place] - given, excess - given
    rows: list[Sequence[Span]] = [[(column.head, "dim") for column in shown]]
    rows += zip(*(column.spans for column in shown), strict=True)
    lines: list[Line] = []
    for row in rows:
        if whole_names and length(row[:1]) > widths[0]:
            lines.append([row[0]])
            row = [("", ""), *row[1:]]
        lines.append(_row(row, shown, widths, gap))
    return lines


def _row(row: Sequence[Span], columns: list[Col], widths: list[int], gap: int) -> Line:
    line: Line = []
    for (text, style), column, width in zip(row, columns, widths, strict=True):
        text = (clip if column.prose else clip_middle)(text, width)
        line += [(" " * gap * bool(line), ""), (pad(text, width, column.left), style)]
    return line
