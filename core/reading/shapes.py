"""Sorts cells by their shape, so that a million of them need only a few pattern matches."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal

import numpy as np

from ..table import Floats, Indices
from .dates import DateShape, date_shape
from .numbers import NumberShape, number_shape

# "mark" is a usual mark for missing, "word" is other text without digits, and "odd" is other text with some.
Shape = NumberShape | DateShape | Literal["mark", "infinite", "word", "odd"]

_MARKS = frozenset(
    "? ?? . .. ... - -- --- — * na n/a n.a. n.a #n/a #na <na> nan -nan nat null (null) \\n "  # noqa: SIM905
    "#div/9! #value! #ref! #name? #num! #null! #spill! #calc! #nv #wert!".split()
)
_INFINITIES = frozenset(sign + word for sign in ("", "+", "-") for word in ("inf", "infinity", "∞"))
_LOOKALIKES = dict(
    zip("０１２３４５６７８９．，−–\xa0\u202f\u2009’", "0123456789.,--   '", strict=True)
)
_NINES = bytes.maketrans(b"012345678", b"9" * 9)
_LONGEST = 400  # a double written out in full


def _plain(cells: Sequence[str]) -> str:
    text = "\0".join(cells)
    if not text.isascii():
        for lookalike, plain in _LOOKALIKES.items():
            text = text.replace(lookalike, plain)
    return text


def _outlined(text: str) -> str:
    return text.encode().translate(_NINES).decode()


def shape_of(outline: str) -> Shape:
    return "odd" if len(outline) > _LONGEST else _shape_of(outline)


@lru_cache(maxsize=4096)
def _shape_of(outline: str) -> Shape:
    folded = outline.lower()
    if folded in _MARKS:
        return "mark"
    if "9" not in outline:
        return "infinite" if folded in _INFINITIES else number_shape(outline) or "word"
    return number_shape(outline) or date_shape(outline) or "odd"


def shapes_of(cells: Sequence[str]) -> list[Shape]:
    """The shape of each of a few cells."""
    return [shape_of(outline) for outline in _outlined(_plain(cells)).split("\0")] if cells else []


def numbers_in(cells: Sequence[str], decimal: str = ".") -> Floats:
    """At first sight, before the column is judged. NaN for each cell that is no finite number."""
    numbers = np.full(len(cells), np.nan)
    for shape, places, texts in by_shape(list(map(str.strip, cells))):
        if isinstance(shape, NumberShape):
            numbers[places] = shape.values(
                texts, decimal if decimal in shape.marks else shape.marks[0]
            )
    return np.where(np.isinf(numbers), np.nan, numbers)


def is_value(shape: Shape) -> bool:
    return not isinstance(shape, str)


def by_shape(cells: Sequence[str]) -> Iterator[tuple[Shape, Indices, list[str]]]:
    """Each shape, the ascending places of its cells, and those cells in plain digits and signs."""
    if not cells:
        return
    text = _plain(cells)
    plain = list(cells) if all(map(str.isascii, cells)) else text.split("\0")
    whole, first = _outlined(text + "\0"), _outlined(plain[0] + "\0")
    alike = len(whole) == len(first) * len(cells) and whole == first * len(
        cells
    )  # as times and codes often are
    outlines = [first[:-1]] if alike else whole[:-1].split("\0")
    shapes: dict[Shape, int] = {}
    group_of = {
        outline: shapes.setdefault(shape_of(outline), len(shapes))
        for outline in dict.fromkeys(outlines)
    }
    if len(shapes) == 1:
        yield next(iter(shapes)), np.arange(len(cells)), plain
        return
    groups, texts = (
        np.fromiter(map(group_of.__getitem__, outlines), np.intp),
        np.array(plain, dtype=object),
    )
    for shape, group in shapes.items():
        places = np.flatnonzero(groups == group)
        yield shape, places, texts[places].tolist()
