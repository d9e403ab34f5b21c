"""A dot-and-interval list as lines. No name is cut: a long one gets lines of its own."""

from __future__ import annotations

import math
from dataclasses import dataclass

from ...core.notes import figure
from ...core.results.plot import Interval, Intervals
from .axes import Ruler, ruler, tick_labels
from .lines import Line, Style, cells, clip, pad, plain, wrap

NARROWEST_BARS = 14
WITH_FIGURES = 50  # from this width, each estimate is also written


@dataclass(frozen=True, eq=False, kw_only=True)
class IntervalList:
    lines: list[Line]  # the part that scrolls
    items: list[int]  # for each of those lines, the item that it belongs to
    chosen: int | None  # the line of the chosen item's dot
    footer: list[Line]  # the ticks and the axis's name, which stay in view

    def top_for(self, height: int) -> int:
        """The first line to show, so that the chosen item is near the middle."""
        room = height - len(self.footer)
        return max(min((self.chosen or 0) - room // 2, len(self.lines) - room), 0)

    def window(self, height: int, top: int | None = None) -> list[Line]:
        """At most `height` lines, with the footer."""
        top = self.top_for(height) if top is None else top
        return self.lines[top : top + max(height - len(self.footer), 1)] + self.footer


def interval_list(intervals: Intervals, width: int) -> IntervalList:
    items = intervals.items
    figures = [f" {figure(item.estimate)}" if width >= WITH_FIGURES else "" for item in items]
    digits = max(map(len, figures), default=0)
    room = max(min(width - digits - NARROWEST_BARS, (width - digits) * 3 // 5) - 1, 1)
    margin = max((cells(item.name) for item in items if cells(item.name) <= room), default=0) + 1
    scale = ruler(intervals.axis, intervals.span, max(width - margin - digits, 4), apart=9)
    lines: list[Line] = []
    owners: list[int] = []
    chosen = None
    for place, item in enumerate(items):
        style: Style = "marked" if item.chosen else ""
        name = plain(item.name)
        if cells(name) >= margin:
            lines += wrap(name, width, style)
            name = ""
        bar = _bar(item, scale, intervals.reference)
        lines.append([(pad(name, margin), style), *bar, (figures[place].rjust(digits), style)])
        owners += [place] * (len(lines) - len(owners))
        chosen = len(lines) - 1 if item.chosen else chosen
    title = pad(clip(f"{plain(intervals.axis.title)} →", width), width - digits, left=False)
    footer: list[Line] = [[(tick_labels(scale, margin), "")], [(title, "dim")]]
    return IntervalList(lines=lines, items=owners, chosen=chosen, footer=footer)


def _bar(item: Interval, scale: Ruler, reference: float | None) -> Line:
    def cell(value: float) -> int:
        return int(min(max((value - scale.start) / scale.per_cell, 0), scale.size - 1))

    if math.isnan(item.estimate):
        return [(pad(clip("no estimate", scale.size), scale.size), "dim")]
    dot = cell(item.estimate)
    low = dot if math.isnan(item.low) else min(cell(item.low), dot)
    high = dot if math.isnan(item.high) else max(cell(item.high), dot)
    ground = [" "] * scale.size
    if reference is not None:
        ground[cell(reference)] = "┊"
    return [
        ("".join(ground[:low]), "dim"),
        ("─" * (dot - low), "accent"),
        ("◆", "bad") if item.chosen else ("●", "accent"),
        ("─" * (high - dot), "accent"),
        ("".join(ground[high + 1 :]), "dim"),
    ]
