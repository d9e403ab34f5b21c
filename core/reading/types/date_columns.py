"""Settles a column of dates: the order of its year, month and day."""

from __future__ import annotations

from ...table import Column
from .converter import Converter
from .decisions import Decision
from .facts import ColumnFacts
from .storage import counts_days, settle_strays
from .summary import CellSummary
from .traits import Trait

_ONLY = {True: Trait.DAY_FIRST, False: Trait.MONTH_FIRST}


def orders_shown(cells: CellSummary) -> list[bool]:
    """True for the day first and False for the month first, the commonest first."""
    shown = [day_first for day_first, trait in _ONLY.items() if cells.count(trait)]
    return sorted(shown, key=lambda day_first: -cells.count(_ONLY[day_first]))


def settle_dates(facts: ColumnFacts) -> tuple[Column, Converter]:
    doubt = _doubt_about_years(facts)
    day_first, problem = (None, doubt) if doubt else _day_first(facts)
    converter = Converter(
        storage="date",
        decimals=(".",) * len(facts.tables),
        day_first=bool(day_first),
        counts_days=counts_days(facts),
    )
    if facts.cells.count(Trait.SHORT_YEAR) and not doubt:
        facts.note(Decision.SHORT_YEAR)
    if facts.cells.count(Trait.NUMBER) and converter.counts_days:
        facts.note(Decision.COUNTED_DAYS)
    stray_problem = settle_strays(facts, "date")
    column = Column(
        facts.name, "date", "date", day_first=day_first, problem=problem or stray_problem
    )
    return column, converter


def _doubt_about_years(facts: ColumnFacts) -> str:
    """Years vary less than days, so 24-01-05 and 24-01-06 are unlikely to end in their year."""
    cells = facts.cells
    is_told = facts.reading.day_first is not None or (
        facts.model and facts.model.day_first is not None
    )
    if is_told or not cells.count(Trait.YEAR_FIRST_TOO) >= cells.count(Trait.DATE) > 0:
        return ""
    are_month_ends = min(cells.first_fields) >= 28
    ends_in_days = len(cells.first_fields) < len(cells.last_fields) and not are_month_ends
    if not cells.count(Trait.ONLY_YEAR_FIRST) and not ends_in_days:
        return ""
    doubt = f"{facts.has(cells.first(Trait.YEAR_FIRST_TOO))}, which may have the year first."
    return f"{doubt} Give --year-first, --day-first or --month-first."


def _day_first(facts: ColumnFacts) -> tuple[bool | None, str]:
    """The order, where it is a question, and the problem if it is in doubt."""
    cells = facts.cells
    given = facts.reading.day_first
    if stray := cells.traits.get(Trait.ONLY_YEAR_FIRST):
        if not facts.imposed:
            doubt = f"{facts.has(stray)}, which is no date unless the year comes first."
            return None, f"{doubt} Correct it, or give {facts.option('date')} to make it missing."
        facts.note_missing(stray)
    if not cells.count(*_ONLY.values(), Trait.BOTH_WAYS):
        return None, ""
    others = {order for table in facts.tables for order in table.habits.day_first}
    trained = facts.model.day_first if facts.model else None
    choices = [given, *orders_shown(cells), trained, *(others if len(others) == 1 else ())]
    day_first = next((choice for choice in choices if choice is not None), None)
    if day_first is None:
        doubt = f"{facts.has(cells.first(Trait.BOTH_WAYS))}, which may have the day or month first."
        return None, f"{doubt} Give --day-first or --month-first."
    if against := cells.traits.get(_ONLY[not day_first]):
        if facts.given is None or given is None:
            return day_first, (
                f"{facts.has(against)}, which is no date with the "
                f"{'day' if day_first else 'month'} first. Write all its dates one way; or "
                f"{facts.option('date')} with --day-first or --month-first makes it missing."
            )
        facts.note_missing(against)
    if given is None:
        facts.note(Decision.DAY_FIRST if day_first else Decision.MONTH_FIRST)
    return day_first, ""
