"""Column names: made distinct, matched across stacked files, and recognised as those of ids or dates."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ..errors import FitbenchError
from ..limits import COLUMNS
from ..notes import listed
from .chunks import Table

_ID_WORDS = {"id", "uuid", "guid", "identifier"}
_LAST_WORDS = {"no", "nr", "key", "code"}
UNSEEN = str.maketrans("\xa0\u202f\u2009", "   ", "\xad\u200b\u200e\u200f\u2060\ufeff")
_DATE_NAMES = re.compile(
    r"(.* )?(?<!\bto )(date|datum|fecha|dob)|date (of .*|time|\w+ed|sold|paid|due)|datetime"
)
_WHOLE_NAMES = re.compile(
    r"#|(row|obs|case|record|trans|transaction|serial|order|invoice|account|customer|subject|participant|respondent)"
    r"( ?(number|num|names?|no))?|index|idx|observation|unnamed \d+|index level \d+"
    r"|(user|cust|customer|item|row|order|product|movie|patient|emp|case|record|p|u)id"
)


@dataclass(frozen=True)
class Names:
    """The columns of the stacked table, and where each file has them."""

    order: list[str]
    places: list[dict[str, int]]
    blank: set[str]  # had no header
    repeated: list[str]  # had another's header
    respelled: dict[str, str]  # in another letter case in some file, and how


def check_width(width: int, name: str) -> None:
    if width > COLUMNS:
        message = f"{name} has {width:,} columns; the limit is {COLUMNS:,}."
        raise FitbenchError(message, "Keep only the columns that you need, or check --separator.")


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def is_date_like(name: str) -> bool:
    return bool(_DATE_NAMES.fullmatch(" ".join(_words(name))))


def is_id_like(name: str) -> bool:
    if not (words := _words(name)):
        return False
    by_word = words[0] in _ID_WORDS or words[-1] in _ID_WORDS | _LAST_WORDS | {"#"}
    return by_word or bool(_WHOLE_NAMES.fullmatch(" ".join(words)))


def match_names(tables: Sequence[Table], literal: bool, wanted: Sequence[str] = ()) -> Names:
    """`wanted` are a model's columns. Like those of earlier files, they claim headers in another letter case."""
    names = Names([], [], set(), [], {})
    for table in tables:
        own = _distinct(
            [header if literal else header.translate(UNSEEN) for header in table.headers], names
        )
        known, taken = {*names.order, *wanted}, set(own)
        rivals = Counter(map(str.casefold, own))
        claims = [*(name for name in wanted if rivals[name.casefold()] == 1), *names.order]
        folded = {name.casefold(): name for name in claims if name not in taken}
        places = {}
        for place, name in enumerate(own):
            if name not in known and name.casefold() in folded:
                typed, name = name, folded.pop(name.casefold())
                names.respelled.setdefault(name, typed)
            places[name] = place
        if names.places:
            _check_alike(
                tables[0], table, names.places[0].keys() - names.blank, places.keys() - names.blank
            )
        names.order[:] = dict.fromkeys([*names.order, *places])
        names.places.append(places)
    check_width(len(names.order), "The stacked table")
    return names


def _distinct(headers: Sequence[str], names: Names) -> list[str]:
    typed = [
        unicodedata.normalize("NFC", re.sub(r"\s*[\r\n]\s*", " ", header.strip()))
        for header in headers
    ]
    taken, tries, own = set(typed), dict[str, int](), []
    for place, header in enumerate(typed):
        name = stem = header or f"V{place + 1}"
        if not header or header in tries:
            while name in taken:
                tries[stem] = tries.get(stem, 1) + 1
                name = f"{stem}_{tries[stem]}"
            names.repeated.append(name) if header else names.blank.add(name)
        tries.setdefault(name, 1)
        taken.add(name)
        own.append(name)
    return own


def _check_alike(first: Table, other: Table, ours: set[str], theirs: set[str]) -> None:
    if 2 * len(ours & theirs) <= min(len(ours), len(theirs)) or 4 * len(ours & theirs) < max(
        len(ours), len(theirs)
    ):
        message = f"{first.name} and {other.name} have too few columns in common to be stacked."
        raise FitbenchError(
            message,
            f"Only one of them has {listed(sorted(ours ^ theirs))}. Open them one at a time.",
        )
