"""Column names: made distinct, matched across stacked files, and known as those of ids or dates."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..errors import FitbenchError
from ..limits import COLUMNS
from ..notes import listed
from .raw import RawTable

UNSEEN = str.maketrans("\xa0\u202f\u2009", "   ", "\xad\u200b\u200e\u200f\u2060\ufeff")
_DATE_NAMES = re.compile(
    r"(.* )?(?<!\bto )(date|datum|fecha|dob)|date (of .*|time|\w+ed|sold|paid|due)|datetime"
)
_ID_NAMES = re.compile(
    r"(id|uuid|guid|identifier)( .*)?|(.* )?(id|uuid|guid|identifier|no|nr|key|code|#)"
    r"|(row|obs|case|record|trans|transaction|serial|order|invoice|account|customer|subject"
    r"|participant|respondent)( ?(number|num|names?|no))?"
    r"|index|idx|observation|unnamed \d+|index level \d+"
    r"|(user|cust|customer|item|row|order|product|movie|patient|emp|case|record|p|u)id"
)


@dataclass(frozen=True, kw_only=True)
class Names:
    """The columns of the stacked table, and where each raw table has them."""

    order: list[str] = field(default_factory=list)
    places: list[dict[str, int]] = field(default_factory=list)
    blank: set[str] = field(default_factory=set)  # had no header
    repeated: list[str] = field(default_factory=list)  # had another's header
    respelled: dict[str, str] = field(default_factory=dict)  # as typed, in another letter case


def check_width(width: int, name: str) -> None:
    if width > COLUMNS:
        message = f"{name} has {width:,} columns; the limit is {COLUMNS:,}."
        raise FitbenchError(message, "Keep only the columns that you need, or check --separator.")


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def is_date_like(name: str) -> bool:
    return bool(_DATE_NAMES.fullmatch(_words(name)))


def is_id_like(name: str) -> bool:
    return bool(_ID_NAMES.fullmatch(_words(name)))


def match_names(tables: Sequence[RawTable], literal: bool, wanted: Sequence[str] = ()) -> Names:
    """A model's columns, `wanted`, and earlier files' claim headers in another letter case."""
    names = Names()
    for table in tables:
        own = _distinct(
            [name if literal else name.translate(UNSEEN) for name in table.headers], names
        )
        known = {*names.order, *wanted}
        rivals = Counter(map(str.casefold, own))
        claims = [*(name for name in wanted if rivals[name.casefold()] == 1), *names.order]
        taken = set(own)
        folded = {name.casefold(): name for name in claims if name not in taken}
        places = {}
        for place, typed in enumerate(own):
            name = typed if typed in known else folded.pop(typed.casefold(), typed)
            if name != typed:
                names.respelled.setdefault(name, typed)
            places[name] = place
        if names.places:
            ours = names.places[0].keys() - names.blank
            _check_alike(tables[0], table, ours, places.keys() - names.blank)
        names.order[:] = dict.fromkeys([*names.order, *places])
        names.places.append(places)
    check_width(len(names.order), "The stacked table")
    return names


def _distinct(headers: Sequence[str], names: Names) -> list[str]:
    """Also adds to the blank and repeated `names`."""
    typed = [unicodedata.normalize("NFC", re.sub(r"\s*[\r\n]\s*", " ", x.strip())) for x in headers]
    taken = set(typed)
    tries: dict[str, int] = {}
    own = []
    for place, header in enumerate(typed):
        stem = header or f"V{place + 1}"
        name = stem
        if not header or header in tries:
            while name in taken:
                tries[stem] = tries.get(stem, 1) + 1
                name = f"{stem}_{tries[stem]}"
            (names.repeated.append if header else names.blank.add)(name)
        tries.setdefault(name, 1)
        taken.add(name)
        own.append(name)
    return own


def _check_alike(first: RawTable, other: RawTable, ours: set[str], theirs: set[str]) -> None:
    shared = len(ours & theirs)
    if 2 * shared <= min(len(ours), len(theirs)) or 4 * shared < max(len(ours), len(theirs)):
        message = f"{first.files[0]} and {other.files[0]} have too few columns in common to stack."
        hint = f"Only one of them has {listed(sorted(ours ^ theirs))}. Open them one at a time."
        raise FitbenchError(message, hint)
