"""Settles whether a column holds numbers, dates or labels."""

from __future__ import annotations

import re

from ...table import Storage
from ..names import is_date_like
from .decisions import Decision
from .facts import ColumnFacts
from .numbers import is_money
from .shapes import NO_VALUE
from .summary import FEW, CellSummary
from .traits import EITHER, TEXT, Trait

_STRAY_SHARE = 0.05


def storage_of(facts: ColumnFacts) -> Storage:
    cells = facts.cells
    if facts.model:
        return facts.model.storage
    if facts.given in ("number", "date"):
        return facts.given
    if facts.category is not None or facts.given not in (None, "binary"):
        return "label"
    if facts.is_id and not facts.given:
        # Plain whole numbers lose nothing as numbers, and can then be a trend or a filter.
        spelled = (*TEXT, Trait.DATE, Trait.NOT_DIGITS, Trait.LEADING_ZERO, Trait.LONG)
        return "label" if cells.count(*spelled) else "number"
    storage = apparent_storage(cells)
    if facts.given:
        return "number" if storage == "number" else "label"
    return "date" if storage == "number" and counts_days(facts) else storage


def counts_days(facts: ColumnFacts) -> bool:
    """Whether numbers here are dates, if the column is one of dates."""
    cells = facts.cells
    is_calendar = cells.count(Trait.CALENDAR) == cells.count(Trait.NUMBER, Trait.DATE) > 0
    return facts.imposed or (is_calendar and not facts.reading.literal and is_date_like(facts.name))


def apparent_storage(cells: CellSummary) -> Storage:
    numbers = cells.count(Trait.NUMBER)
    dates = cells.count(Trait.DATE)
    others = cells.count(*TEXT)
    if cells.count(Trait.KEPT) or is_code(cells) or _is_bands(cells) or _is_ratios(cells):
        return "label"
    if dates > numbers:
        is_dates = dates > 4 * others and (cells.count(Trait.FULL_DATE) or _is_months(cells))
        is_dates = is_dates and cells.count(Trait.SEASON) < dates
        return "date" if is_dates else "label"
    others += dates
    if not others:
        has_several_units = len(cells.units) > 1 and not any(map(is_money, cells.units))
        is_named = has_several_units and "" not in cells.units  # 6 months, 1 year
        return "label" if is_named and not _is_varied(cells) else "number"
    if _has_only_rare_words(cells):
        return "number"
    kinds = sum(kind is not Trait.MARK for kind, _ in cells.strays) + dates
    is_mostly_numbers = numbers >= others and (kinds <= 20 or others <= numbers / 10)
    is_censored = kinds <= 3 and len(cells.numbers) > 10  # many a "<5" among measurements
    return "number" if _is_varied(cells) and (is_mostly_numbers or is_censored) else "label"


def is_code(cells: CellSummary) -> bool:
    """Digits alone, some with leading zeros, as postcodes are."""
    return bool(cells.count(Trait.LEADING_ZERO)) and not cells.count(Trait.NOT_DIGITS)


def _is_bands(cells: CellSummary) -> bool:
    """`50-` is negative only among amounts: money, fractions, or varied numbers of both signs."""
    trailing = cells.count(Trait.ACCOUNTING)
    if (
        not trailing
        or any(cells.units)
        or cells.count(Trait.FRACTION, Trait.GROUPED, *EITHER.values())
    ):
        return False
    return 2 * trailing > cells.count(Trait.NUMBER) or not _is_varied(cells)


def _is_ratios(cells: CellSummary) -> bool:
    """A few dilutions, such as 1:10 and 1:20, or mixtures, such as 70:30. They are no times."""
    if not cells.count(Trait.CLOCK) or not cells.levels or len(cells.levels) > 10:
        return False
    parts = [re.findall(r"\d+", text) for text in cells.levels if ":" in text]
    are_dilutions = all(re.fullmatch(r"1:[1-9]\d*|[^:]*", text) for text in cells.levels)
    return are_dilutions or all(len(two) == 2 and sum(map(int, two)) == 100 for two in parts)


def _is_months(cells: CellSummary) -> bool:
    """Jan-15 may be a day. It is a month of 2015 only among years in a row, or beside a Jan-99."""
    years = cells.last_fields
    if cells.count(Trait.ODD) or not years:
        return not cells.count(Trait.ODD)
    in_a_row = max(years) - min(years) < len(years) <= len(cells.first_fields)
    return min(years) == 0 or max(years) > 31 or (in_a_row and min(years) > 1)


def _is_varied(cells: CellSummary) -> bool:
    """Like measurements, rather than like cylinders or chromosomes."""
    distinct = len(cells.numbers)
    is_mostly_new = distinct >= 4 and 2 * distinct > cells.count(Trait.NUMBER)
    if all(number in range(FEW) for number in cells.numbers):
        return distinct == cells.count(Trait.NUMBER) > 10
    return distinct > 10 or is_mostly_new


def _has_only_rare_words(cells: CellSummary) -> bool:
    """Among a few distinct numbers a word is a level, unless it says that there is no value."""
    words = {text.lower() for kind, text in cells.strays if kind is Trait.WORD}
    values = cells.count(Trait.NUMBER, Trait.DATE)
    if cells.count(Trait.ODD) or (cells.count(Trait.DATE) and cells.count(Trait.NUMBER)):
        return False
    if words <= NO_VALUE and _is_varied(cells):
        return values >= cells.count(Trait.WORD)
    is_rare = values >= 4 and cells.count(Trait.WORD) <= max(1, _STRAY_SHARE * values)
    return is_rare and (_is_varied(cells) or bool(cells.count(Trait.DATE)) or words <= NO_VALUE)


def settle_strays(facts: ColumnFacts, storage: Storage) -> str:
    """Notes the cells that will be missing among numbers or dates; or returns the problem."""
    cells = facts.cells
    if storage == "number":
        unlike = [Trait.DATE]
    elif counts_days(facts):
        unlike = []
    else:
        unlike = [Trait.NUMBER]
    for (kind, text), seen in cells.strays.items():
        if kind is Trait.MARK:
            facts.note(Decision.MARK, text, seen.row)
    if cells.count(Trait.INFINITE):
        facts.note_missing(cells.first(Trait.INFINITE), Decision.INFINITE)
    if not cells.count(*TEXT, *unlike):
        return ""
    if not facts.imposed and not _has_only_rare_words(cells):
        worst = (Trait.ODD, *unlike)
        first = cells.first(*worst) if cells.count(*worst) else cells.first(Trait.WORD)
        return (
            f'{facts.has(first)} among {storage}s. Give --missing "{first.text}", '
            f"{facts.option(storage)} to read all such cells as missing, "
            f"or {facts.option('category')}."
        )
    for (kind, _), seen in cells.strays.items():
        if kind is not Trait.MARK:
            facts.note_missing(seen)
    if cells.count(*unlike):
        facts.note_missing(cells.first(*unlike))
    return ""
