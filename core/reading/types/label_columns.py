"""Settles a column of labels: its levels, which spellings are one level, and its type."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import islice
from string import capwords

from ...errors import FitbenchError
from ...limits import CATEGORY_LEVELS
from ...settings import ColumnType
from ...table import Column, in_level_order, number_label
from ..names import UNSEEN
from .converter import Converter
from .decisions import Decision
from .facts import ColumnFacts
from .number_columns import settle_numbers
from .numbers import NumberShape
from .shapes import by_shape
from .storage import apparent_storage, is_code
from .summary import MOST_LEVELS
from .traits import TEXT, Trait

_SHORTEST_WORD = 3
_FULL_WIDTH = {0xFF01 + step: 0x21 + step for step in range(94)}
_LOOKALIKES = {**UNSEEN, **_FULL_WIDTH, **str.maketrans("‘’“”‐‑–", "''\"\"---")}
_LAST_STOP = re.compile(rf"(?<=[^\W\d_]{{{_SHORTEST_WORD}}})\.$")
_PAIRS = re.compile(r"(?i)(?:(.)\1)+")


def label_converter(facts: ColumnFacts) -> Converter:
    """Plain numbers go by their value, so that 2 and 2.0 are one level. All else stays as typed."""
    cells = facts.cells
    is_asked = facts.given in ("category", "binary")
    spelled = (*TEXT, Trait.DATE, Trait.LONG, Trait.LEADING_ZERO, Trait.ACCOUNTING)
    is_plain = cells.units.keys() == {""} and not cells.count(*spelled)
    is_named = facts.given == "text" or facts.category or (facts.model and facts.model.levels)
    if is_plain and not is_named and (is_asked or not cells.count(Trait.NOT_DIGITS, Trait.MARK)):
        column, converter = settle_numbers(facts if is_asked else facts.quietly())
        if not column.problem:
            return Converter(storage="label", decimals=converter.decimals)
    return Converter(storage="label")


def _known_type(facts: ColumnFacts) -> ColumnType | None:
    """The type, where it does not hang on the levels."""
    return facts.model.type if facts.model else facts.given or ("id" if facts.is_id else None)


def needs_counting(facts: ColumnFacts, converter: Converter) -> bool:
    """Whether the first pass did not see every level as it will be spelled."""
    is_unseen = bool(converter.decimals or facts.cells.count(Trait.PARSED))
    return is_unseen and facts.cells.levels is not None and _known_type(facts) != "id"


def settle_labels(
    facts: ColumnFacts, converter: Converter, counts: Counter[str] | None
) -> tuple[Column, Converter]:
    kind = _known_type(facts)
    if kind == "id":
        return Column(facts.name, "id", "label"), converter
    _note_why(facts)
    if counts is None and facts.given in ("category", "binary"):
        message = f"{facts.name} has over {MOST_LEVELS:,} values: too many for a {facts.given}."
        raise FitbenchError(message, f"Give {facts.option('text')}, or leave its type alone.")
    if counts is None:
        return Column(facts.name, "text", "label"), converter
    spellings = {} if facts.category and not facts.model else _spellings(facts, counts)
    present = {spellings.get(text, text) for text in counts}
    declared = [level for level in facts.category or () if level in present]
    levels = tuple(dict.fromkeys([*declared, *in_level_order(present)]))
    if facts.given == "binary" and len(levels) != 2 and not facts.model:
        message = f"{facts.name} cannot be binary: it has {len(levels):,} different values."
        raise FitbenchError(message, f"Give {facts.option('category')}.")
    if kind is None or (kind == "binary" and len(levels) > 2):
        is_few = len(levels) <= CATEGORY_LEVELS or declared
        kind = "category" if is_few else "text"
        if len(levels) == 2:
            kind = "binary"
    places = {level: place for place, level in enumerate(levels)}
    codes = {text: places[spellings.get(text, text)] for text in counts}
    shown = () if kind == "text" else levels
    column = Column(facts.name, kind, "label", shown, ordered=bool(declared and shown))
    return column, replace(converter, codes=codes, levels=levels)


def _note_why(facts: ColumnFacts) -> None:
    """For a column of mostly numbers that became labels."""
    cells = facts.cells
    is_chosen = facts.imposed or facts.category is not None or cells.count(Trait.KEPT)
    if is_chosen or apparent_storage(cells) != "label":
        return
    if is_code(cells) and not cells.count(*TEXT):
        facts.note(Decision.ZEROS)
    elif 0 < 4 * cells.count(*TEXT) < cells.count(Trait.NUMBER):
        seen = cells.first(*TEXT)
        facts.note(Decision.MIXED, seen.text, seen.row)


def _spellings(facts: ColumnFacts, counts: Counter[str]) -> dict[str, str]:
    """The level for each text that is not its own."""
    known = set(facts.model.levels) if facts.model else set()
    spellings: dict[str, str] = {}
    if not facts.reading.literal:
        spellings = _merged(_alike(counts, known, _looks).values(), counts, known, _is_plain)
    for text, level in islice(spellings.items(), 1):
        facts.note(Decision.LOOKS, f'"{text}" into "{level}"')
    if not facts.reading.keep_case:
        merged = Counter[str]()
        for text, count in counts.items():
            merged[spellings.get(text, text)] += count
        by_case = _by_case(merged, known)
        for text, level in islice(by_case.items(), 1):
            facts.note(Decision.CASE, f"{text} into {level}")
        spellings = {text: by_case.get(level, level) for text, level in spellings.items()} | by_case
    return spellings | _by_value(
        [text for text in counts if text not in known] * bool(known), known
    )


def _alike(
    counts: Counter[str], known: Collection[str], key: Callable[[str], str]
) -> dict[str, list[str]]:
    """The groups of two or more texts that have one key."""
    groups = defaultdict(list)
    for text in dict.fromkeys([*sorted(known), *counts]):
        groups[key(text)].append(text)
    return {shared: texts for shared, texts in groups.items() if len(texts) > 1}


def _merged(
    groups: Collection[list[str]],
    counts: Counter[str],
    known: Collection[str],
    is_neat: Callable[[str], bool],
) -> dict[str, str]:
    """In each group a model's spelling wins, and otherwise the commonest, then the neatest."""
    spellings: dict[str, str] = {}
    for texts in groups:
        if texts and sum(text in known for text in texts) <= 1:
            level = max(texts, key=lambda text: (text in known, counts[text], is_neat(text), text))
            spellings |= {text: level for text in texts if text != level}
    return spellings


def _looks(text: str) -> str:
    """The same for texts that a reader would not tell apart."""
    text = " ".join((text if text.isascii() else text.translate(_LOOKALIKES)).split())
    return _LAST_STOP.sub("", text) if text.endswith(".") else text


def _is_plain(text: str) -> bool:
    return text == _looks(text)


def _by_case(counts: Counter[str], known: Collection[str]) -> dict[str, str]:
    clashes = _alike(counts, known, str.casefold)
    slip = max(1, counts.total() // 50)
    for text in (text for texts in clashes.values() for text in texts):
        is_meant = text in known if known else counts[text] > slip or _PAIRS.fullmatch(text)
        if is_meant and not _is_word(text) and " " not in text:
            return {}  # codes, such as AaBb; a lone SOuth is a slip, and spoils only itself
    has_yes = any(text.casefold() == "yes" for text in [*known, *counts])
    groups = [
        list(filter(_is_word, texts))
        for folded, texts in clashes.items()
        if sum(map(str.isalpha, folded)) >= _SHORTEST_WORD or (folded == "no" and has_yes)
    ]
    return _merged(groups, counts, known, str.istitle)


def _is_word(text: str) -> bool:
    return text in (text.lower(), text.upper(), text.title(), text.capitalize(), capwords(text))


def _by_value(texts: list[str], known: Collection[str]) -> dict[str, str]:
    """2.0 here is the model's level 2."""
    spellings: dict[str, str] = {}
    for shape, places, plain in by_shape(texts):
        if isinstance(shape, NumberShape) and not shape.unit and Trait.LONG not in shape.traits:
            for mark in reversed(shape.marks):
                labels = zip(places, map(number_label, shape.values(plain, mark)), strict=True)
                spellings |= {texts[place]: label for place, label in labels if label in known}
    return spellings
