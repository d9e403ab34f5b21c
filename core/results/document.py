"""A document is a list of blocks. It is printed by a command, or written as Markdown or HTML."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..notes import Note
from .plot import Intervals, Plot
from .table import Table


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Facts:
    pairs: Sequence[tuple[str, str]]  # a short label, and its value


@dataclass(frozen=True)
class Sentences:
    lines: Sequence[str]


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Notes:
    notes: Sequence[Note]


Element = Heading | Facts | Sentences | Code | Notes | Table | Plot | Intervals


def filled(blocks: Sequence[Element]) -> list[Element]:
    """Without the blocks that have nothing in them."""
    return [block for block in blocks if not _is_empty(block)]


def _is_empty(block: Element) -> bool:
    match block:
        case Facts(items) | Sentences(items) | Notes(items) | Intervals(items):
            return not items
        case Table():
            return not len(block)
    return False
