"""Sorts cells by their shape, so that a million of them need only a few pattern matches.

A cell's outline has each digit turned into 9, such as `$9,999.99`. Its shape says how to read
every cell with that outline.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from ...table import Floats, Indices
from .clocks import ClockShape, clock_shape
from .dates import DateShape, date_shape
from .numbers import NumberShape, number_shape
from .traits import Trait

CellShape = (
    NumberShape | ClockShape | DateShape | Trait
)  # a cell that is no value has only its kind

# Words that say that there is no value. They are levels in a column of text.
NO_VALUE = frozenset(
    "missing|unknown|error|nd|n.d.|n/d|tbd|not available|no data|refused|blank|absent".split("|")  # noqa: SIM905
)
_MARKS = frozenset(
    "? ?? . .. ... - -- --- — * na n/a n.a. n.a #n/a #na <na> nan -nan nat null (null) \\n "  # noqa: SIM905
    "#div/9! #value! #ref! #name? #num! #null! #spill! #calc! #nv #wert!".split()
)
_INFINITIES = frozenset(sign + word for sign in ("", "+", "-") for word in ("inf", "infinity", "∞"))
_LOOKALIKES = "０１２３４５６７８９．，−–\xa0\u202f\u2009’"
_PLAIN = "0123456789.,--   '"
_NINES = bytes.maketrans(b"012345678", b"9" * 9)
_LONGEST = 400  # a double written out in full


def _plain(cells: Sequence[str]) -> str:
    text = "\0".join(cells)
    if not text.isascii():
        for lookalike, plain in zip(_LOOKALIKES, _PLAIN, strict=True):
            text = text.replace(lookalike, plain)
    return text


def _outlines(text: str) -> list[str]:
    return text.encode().translate(_NINES).decode().split("\0")


@lru_cache(maxsize=4096)
def _shape_of(outline: str) -> CellShape:
    folded = outline.lower()
    if folded in _MARKS:
        return Trait.MARK
    if "9" not in outline:
        return Trait.INFINITE if folded in _INFINITIES else number_shape(outline) or Trait.WORD
    if len(outline) > _LONGEST:
        return Trait.ODD
    return number_shape(outline) or date_shape(outline) or clock_shape(outline) or Trait.ODD


def shapes_of(cells: Sequence[str]) -> list[CellShape]:
    """The shape of each of a few cells."""
    return list(map(_shape_of, _outlines(_plain(cells)))) if cells else []


def is_value(shape: CellShape) -> bool:
    return not isinstance(shape, Trait)


def by_shape(cells: Sequence[str]) -> Iterator[tuple[CellShape, Indices, list[str]]]:
    """Each shape, the ascending places of its cells, and those cells in plain digits and signs."""
    if not cells:
        return
    text = _plain(cells)
    plain = list(cells) if all(map(str.isascii, cells)) else text.split("\0")
    outlines = _outlines(text)
    shapes: dict[CellShape, int] = {}
    group_of = {x: shapes.setdefault(_shape_of(x), len(shapes)) for x in dict.fromkeys(outlines)}
    if len(shapes) == 1:
        yield next(iter(shapes)), np.arange(len(plain)), plain
        return
    groups = np.fromiter(map(group_of.__getitem__, outlines), np.intp, len(outlines))
    for shape, group in shapes.items():
        places = np.flatnonzero(groups == group)
        yield shape, places, [plain[place] for place in places.tolist()]


def numbers_in(cells: Sequence[str], decimal: str = ".") -> Floats:
    """At first sight, before the column is settled. NaN for each cell that is no finite number."""
    numbers = np.full(len(cells), np.nan)
    for shape, places, texts in by_shape(list(map(str.strip, cells))):
        if isinstance(shape, NumberShape):
            numbers[places] = shape.values(
                texts, decimal if decimal in shape.marks else shape.marks
            )
        elif isinstance(shape, ClockShape):
            numbers[places] = shape.values(texts)
    return np.where(np.isinf(numbers), np.nan, numbers)
