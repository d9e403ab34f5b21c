"""An axis laid on a run of terminal cells, so that each tick falls in the middle of a cell."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...core.results.date_ticks import calendar_ticks
from ...core.results.plot import Axis
from ...core.table import Floats, day_label
from .lines import cells, clip, pad

UPRIGHT = 3  # cells between the ticks of an upright axis, whose labels need no room along it


@dataclass(frozen=True, kw_only=True)
class Ruler:
    size: int  # in cells
    start: float  # the value at the near edge of the first cell
    per_cell: float
    ticks: Sequence[tuple[int, str]]  # each label, with the cell whose middle is its value

    @np.errstate(all="ignore")
    def places(self, values: Floats) -> Floats:
        """In cells from the near edge."""
        return (values - self.start) / self.per_cell

    def cell(self, value: float) -> int | None:
        place = (value - self.start) / self.per_cell
        return int(place) if 0 <= place < self.size else None


def ruler(axis: Axis, span: tuple[float, float], size: int, apart: int) -> Ruler:
    """Holds the span in `size` cells, with ticks about `apart` cells from each other."""
    low, high = span
    if axis.names:
        return _named(axis, size, upright=apart <= UPRIGHT)
    power = 10.0 ** math.floor(math.log10((high - low) * apart / size))
    steps = {factor * power for factor in (0.2, 0.5, 1, 2, 2.5, 5, 10, 20)}
    if axis.whole or axis.dates:
        steps = {step for step in steps if step % 1 == 0} or {1.0}
    rulers = [_aligned(axis, span, size, step) for step in sorted(steps)]

    def merit(found: Ruler) -> tuple[bool, float]:
        """The share of the cells that the data use, less a little for crowded or sparse ticks."""
        if len(found.ticks) < 2:
            return False, -found.per_cell
        pitch = found.ticks[1][0] - found.ticks[0][0]
        used = (high - low) / found.per_cell / size
        longest = max(cells(text) for _, text in found.ticks)
        crowded = pitch < (longest + 2 if apart > UPRIGHT else min(2, size // 4))
        return not crowded, used - 0.15 * abs(math.log(pitch / apart)) - 0.02 * longest

    best = max(rulers, key=merit)
    if axis.dates and (dates := calendar_ticks(span, size // 8 + 1)):
        ticks = [
            (cell, text) for day, text in dates.items() if (cell := best.cell(day)) is not None
        ]
        return replace(best, ticks=ticks)
    return best


def _named(axis: Axis, size: int, upright: bool) -> Ruler:
    """Places 0, 1, 2 and so on, a whole number of cells apart if there is room for that."""
    count = len(axis.names)
    pitch = size // count or size / count
    first = (size - int((count - 1) * pitch) - 1) // 2 if pitch >= 1 else 0
    room = 40 if upright else max(int(pitch) - 1, 4)
    ticks = [
        (first + int(place * pitch), clip(name, room)) for place, name in enumerate(axis.names)
    ]
    start = -(first + 0.5) / pitch if pitch >= 1 else -0.5
    return Ruler(size=size, start=start, per_cell=1 / pitch, ticks=ticks)


def _aligned(axis: Axis, span: tuple[float, float], size: int, step: float) -> Ruler:
    """The finest scale on which `step` is a whole number of cells and the span still fits."""
    low, high = span
    pitch = max(int(size * step / (high - low)), 1)
    while True:
        per_cell = step / pitch
        first = math.floor(low / per_cell + 0.5)  # cell n has its middle at n * per_cell
        needed = math.floor(high / per_cell + 0.5) - first + 1
        if needed <= size:
            break
        if pitch == 1:
            step *= 2
        pitch = max(pitch - 1, 1)
    if low:  # an axis that starts at 0 keeps it at the edge
        first -= (size - needed) // 2
    marked = [cell for cell in range(size) if (first + cell) % pitch == 0]
    labels = _labels(axis, [(first + cell) // pitch * step for cell in marked])
    ticks = list(zip(marked, labels, strict=True))
    return Ruler(size=size, start=(first - 0.5) * per_cell, per_cell=per_cell, ticks=ticks)


def _labels(axis: Axis, values: list[float]) -> list[str]:
    if axis.dates:
        return [day_label(value) for value in values]
    largest = max(map(abs, values), default=0)
    for unit, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        # 16.97k reads worse than 16,970.
        is_round = not any(round(10 * value / unit, 6) % 1 for value in values)
        if 5 * unit <= largest < 1e12 and is_round:
            return [f"{value / unit:,.8g}{suffix}" if value else "0" for value in values]
    comma = "," if largest >= 10_000 else ""  # years get none
    return [f"{value:z{comma}.8g}" for value in values]


def tick_marks(found: Ruler) -> str:
    marked = {cell for cell, _ in found.ticks}
    return "".join("┬" if cell in marked else "─" for cell in range(found.size))


def tick_labels(found: Ruler, margin: int) -> str:
    """Labels centred on their ticks, after a margin. One that has no room there is left out."""
    text = ""
    for cell, label in found.ticks:
        centred = margin + cell - (cells(label) - 1) // 2
        start = min(centred, margin + found.size - cells(label))
        if centred - start <= 1 and start >= (cells(text) + 1 if text else 0):
            text = pad(text, start) + label
    return text
