"""Settles a column of labels: its levels, which spellings are one level, and its type."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import islice
from string import capwords

from ..errors import FitbenchError
from ..limits import CATEGORY_LEVELS
from ..settings import ColumnType
from ..table import Column, in_level_order, number_label
from .evidence import MOST_LEVELS
from .judge import Case, apparent_storage, is_code
from .measures import Habits, judge_numbers
from .names import UNSEEN
from .numbers import NumberShape
from .rules import Rule
from .shapes import by_shape

_SHORTEST_WORD = 3
_FULL_WIDTH = {0xFF01 + step: 0x21 + step for step in range(94)}
_LOOKALIKES = {**UNSEEN, **_FULL_WIDTH, **str.maketrans("‘’“”‐‑–", "''\"\"---")}
_LAST_STOP = re.compile(rf"(?<=[^\W\d_]{{{_SHORTEST_WORD}}})\.$")
_PAIRS = re.compile(r"(?i)(?:(.)\1)+")


def label_rule(case: Case, habits: Sequence[Habits]) -> Rule:
    """Plain numbers are labelled by their value, so that 2 and 2.0 are one level. All else stays as typed."""
    evidence = case.evidence
    as_typed = evidence.count("word", "odd", "date", "long", "zeros") or evidence.starting(
        "unit ", "money "
    )
    if (
        as_typed
        or not evidence.count("number")
        or case.given == "text"
        or (case.model and case.model.levels)
    ):
        return Rule("label")
    if case.given not in ("category", "binary") and evidence.count("not digits", "mark"):
        return Rule("label")
    column, rule = judge_numbers(
        case if case.given in ("category", "binary") else case.quietly(), habits
    )
    return Rule("label") if column.problem else Rule("label", rule.decimals)


def known_type(case: Case) -> ColumnType | None:
    """The type, where it does not hang on the levels."""
    if case.model:
        return case.model.type
    return case.given or ("id" if case.is_id else None)


def needs_counting(case: Case, rule: Rule) -> bool:
    """Whether the survey did not see every level as it will be spelled."""
    unseen = bool(rule.decimals or case.evidence.count("floats"))
    return unseen and case.evidence.levels is not None and known_type(case) != "id"


def judge_labels(case: Case, rule: Rule, counts: Counter[str] | None) -> tuple[Column, Rule]:
    kind = known_type(case)
    if kind == "id":
        return Column(case.name, "id", "label"), rule
    _note_why(case)
    if counts is None:
        if case.given in ("category", "binary"):
            message = f"{case.name} has more than {MOST_LEVELS:,} different values: too many for a {case.given}."
            raise FitbenchError(message, f"Give {case.option('text')}, or leave its type alone.")
        return Column(case.name, "text", "label"), rule
    spellings = _spellings(case, counts)
    levels = tuple(in_level_order({spellings.get(text, text) for text in counts}))
    if case.given == "binary" and len(levels) != 2 and not case.model:
        message = f"{case.name} cannot be binary: it has {len(levels):,} different values, not two."
        raise FitbenchError(message, f"Give {case.option('category')}.")
    if kind is None or (kind == "binary" and len(levels) > 2):
        kind = (
            "binary"
            if len(levels) == 2
            else "category"
            if len(levels) <= CATEGORY_LEVELS
            else "text"
        )
    places = {level: place for place, level in enumerate(levels)}
    codes = {text: places[spellings.get(text, text)] for text in counts}
    column = Column(case.name, kind, "label", () if kind == "text" else levels)
    return column, replace(rule, codes=codes, levels=levels)


def _note_why(case: Case) -> None:
    """A column of mostly numbers that became labels."""
    evidence = case.evidence
    if (
        case.imposed
        or case.categorical
        or evidence.count("kept")
        or apparent_storage(evidence) != "label"
    ):
        return
    if is_code(evidence) and not evidence.count("word", "odd"):
        case.note("zeros", evidence.traits["zeros"].text)
    elif 0 < 4 * evidence.count("word", "odd") < evidence.count("number"):
        seen = evidence.first("word", "odd")
        case.note("mixed", f'"{seen.text}"', seen.row)


def _spellings(case: Case, counts: Counter[str]) -> dict[str, str]:
    """The level for each text that is not its own."""
    known = set(case.model.levels) if case.model else set()
    spellings = {} if case.reading.literal else _by_looks(counts, known)
    _note_merged(case, "looks", spellings)
    if not case.reading.keep_case:
        merged = Counter[str]()
        for text, count in counts.items():
            merged[spellings.get(text, text)] += count
        _note_merged(case, "case", by_case := _by_case(merged, known))
        spellings = {text: by_case.get(level, level) for text, level in spellings.items()} | by_case
    return (
        spellings | _by_value([text for text in counts if text not in known], known)
        if known
        else spellings
    )


def _note_merged(case: Case, kind: str, spellings: dict[str, str]) -> None:
    for text, level in islice(spellings.items(), 1):
        case.note(kind, f"{text} into {level}" if kind == "case" else f'"{text}" into "{level}"')


def _by_looks(counts: Counter[str], known: Collection[str]) -> dict[str, str]:
    """Texts that a reader would not tell apart. A model's spelling wins, and otherwise the commonest."""
    groups = defaultdict(list)
    for text in dict.fromkeys([*sorted(known), *counts]):
        groups[_looks(text)].append(text)
    spellings: dict[str, str] = {}
    for looks, texts in groups.items():
        if len(texts) > 1 and sum(text in known for text in texts) <= 1:
            level = max(texts, key=lambda text: (text in known, counts[text], text == looks, text))
            spellings |= {text: level for text in texts if text != level}
    return spellings


def _looks(text: str) -> str:
    text = " ".join((text if text.isascii() else text.translate(_LOOKALIKES)).split())
    return _LAST_STOP.sub("", text) if text.endswith(".") else text


def _by_case(counts: Counter[str], known: Collection[str]) -> dict[str, str]:
    """A model's spelling wins, and otherwise the commonest."""
    groups = defaultdict(list)
    for text in dict.fromkeys([*sorted(known), *counts]):
        groups[text.casefold()].append(text)
    clashes = {folded: texts for folded, texts in groups.items() if len(texts) > 1}
    odd = [
        text
        for texts in clashes.values()
        for text in texts
        if not _is_word(text) and " " not in text
    ]
    slip = max(1, counts.total() // 50)
    if any(
        text in known or (not known and (counts[text] > slip or _PAIRS.fullmatch(text)))
        for text in odd
    ):
        return {}  # codes, such as AaBb; a lone SOuth is a slip, and spoils only itself
    spellings: dict[str, str] = {}
    for folded, texts in clashes.items():
        long_enough = sum(map(str.isalpha, folded)) >= _SHORTEST_WORD or (
            folded == "no" and "yes" in groups
        )
        texts = list(filter(_is_word, texts))
        if long_enough and texts and sum(text in known for text in texts) <= 1:
            level = max(texts, key=lambda text: (text in known, counts[text], text.istitle(), text))
            spellings |= {text: level for text in texts if text != level}
    return spellings


def _is_word(text: str) -> bool:
    return text in (text.lower(), text.upper(), text.title(), text.capitalize(), capwords(text))


def _by_value(texts: Sequence[str], known: Collection[str]) -> dict[str, str]:
    """2.0 here is the model's level 2."""
    spellings: dict[str, str] = {}
    for shape, places, plain in by_shape(texts):
        if isinstance(shape, NumberShape) and not shape.unit and "long" not in shape.traits:
            for mark in shape.marks[::-1]:
                labels = map(number_label, shape.values(plain, mark).tolist())
                spellings |= {
                    texts[place]: x for place, x in zip(places, labels, strict=True) if x in known
                }
    return spellings
