"""Things worth telling the user, carried by results, and the wording that they share."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, replace

from .errors import Remedy


@dataclass(frozen=True)
class Note:
    """One line with a number and a next step. The fields after `effect` say where that leads."""

    kind: str
    message: str
    effect: float = 0.0  # 0 to 1; notes are ranked by it
    _: KW_ONLY
    row: int | None = None  # counted from 1
    column: str | None = None
    formula: str | None = None
    remedy: Remedy | None = None


def ranked(notes: Iterable[Note]) -> tuple[Note, ...]:
    return tuple(sorted(dict.fromkeys(notes), key=lambda note: -note.effect))


def merged(notes: Iterable[Note]) -> tuple[Note, ...]:
    """Ranked, and at most two of a kind. Where there are more, the second holds all the rest."""
    by_kind: dict[str, list[Note]] = {}
    for note in ranked(notes):
        by_kind.setdefault(note.kind, []).append(note)
    kept = []
    for first, *rest in by_kind.values():
        kept.append(first)
        if rest:
            kept.append(replace(rest[0], message=" ".join(note.message for note in rest)))
    return ranked(kept)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[object], most: int = 5, total: int | None = None) -> str:
    """`a, b and c`, or the first few and how many more. `total` is for a list cut short."""
    words = [str(item) for item in items]
    shown = words[:most]
    if hidden := (len(words) if total is None else total) - len(shown):
        shown.append(f"{hidden:,} more")
    return " and ".join([", ".join(shown[:-1]), shown[-1]]) if len(shown) > 1 else "".join(shown)


def figure(value: float | None, digits: int = 4) -> str:
    """The one way a measured number is written: to `digits`, but keeping whole thousands."""
    if value is None or math.isnan(value):
        return "NA"
    if math.isinf(value):
        return "Inf" if value > 0 else "-Inf"
    if value == 0:
        return "0"
    size = abs(value)
    if size >= 1e10 or size < 1e-4:
        return f"{value:.{digits - 1}e}"
    text = f"{value:,.{max(0, digits - 1 - math.floor(math.log10(size)))}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def percent(share: float) -> str:
    return (
        f"{share:.0%}" if not 0 < abs(share) < 0.0095 and not 0.995 <= share < 1 else f"{share:.1%}"
    )
