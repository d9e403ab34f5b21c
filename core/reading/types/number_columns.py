"""Settles a column of numbers: its unit, and whether it is an id or has just two values."""

from __future__ import annotations

from ...settings import ColumnType
from ...table import Column, number_label
from ..names import is_date_like
from .clocks import HOURS_FIRST, MINUTES_FIRST
from .converter import Converter
from .dates import SPREADSHEET_1970
from .decimals import settle_decimals, spelling
from .decisions import Decision
from .facts import ColumnFacts, InTable
from .numbers import FRACTION, PERCENT, is_money
from .storage import settle_strays
from .summary import Seen
from .traits import Trait

_SAME_MEASURE = {FRACTION: PERCENT, MINUTES_FIRST: HOURS_FIRST}  # as their cells are written


def settle_numbers(facts: ColumnFacts) -> tuple[Column, Converter]:
    decimals, decimal_problem = settle_decimals(facts)
    converter, unit_problem = _settle_unit(facts, decimals)
    stray_problem = settle_strays(facts, "number")
    _note_readings(facts, converter)
    tables = zip(facts.tables, decimals, strict=True)
    spellings = [spelling(table.cells, mark) for table, mark in tables]
    thousands = max(used.thousands for used in spellings)
    numbers = facts.cells.numbers
    has_two = numbers in ({0, 1}, {1, 2}) and not thousands and not converter.fractions
    is_binary = has_two and (
        facts.model.type == "binary" if facts.model else facts.given != "number"
    )
    is_id = facts.is_id and not facts.imposed
    kind: ColumnType = "binary" if is_binary else "number"
    column = Column(
        facts.name,
        "id" if is_id else kind,
        "number",
        levels=tuple(map(number_label, sorted(numbers))) if is_binary and not is_id else (),
        problem=decimal_problem or unit_problem or stray_problem,
        empty=not facts.cells.count(Trait.NUMBER),
        unit=converter.unit,
        decimal=max(used.decimal for used in spellings),
        thousands=thousands,
    )
    return column, converter


def _settle_unit(facts: ColumnFacts, decimals: list[str]) -> tuple[Converter, str]:
    """The converter, and the problem if the units differ among the cells or from the model's."""
    cells = facts.cells
    shown = sorted(filter(None, cells.units), key=lambda unit: -cells.units[unit].cells)
    trained = facts.model.unit if facts.model and not facts.given else ""
    if trained == FRACTION and shown[:1] != [PERCENT]:
        trained = ""  # small numbers need not be shares
    unit = trained or next(iter(shown), "")
    if not trained and unit == HOURS_FIRST and cells.count(Trait.PAST_MIDNIGHT):
        unit = MINUTES_FIRST
    if not unit and any(table.is_percentage for table in facts.tables):
        unit = FRACTION
    tables = dict(enumerate(facts.tables))
    fractions = {n for n, table in tables.items() if unit == PERCENT and _holds_fractions(table)}
    bare = [table.cells.units.get("") for n, table in tables.items() if n not in fractions]
    kinds: list[Seen] = [cells.units[unit] for unit in shown]
    needs_unit = not all(map(is_money, shown))  # 7 among dollars is $7
    is_mostly_bare = sum(seen.cells for seen in bare if seen) > sum(seen.cells for seen in kinds)
    without_units = bool(facts.model and not facts.given and needs_unit and is_mostly_bare)
    converter = Converter(
        storage="number",
        decimals=decimals,
        unit=unit,
        fractions=fractions,
        without_units=without_units,
        has_infinite=bool(cells.count(Trait.INFINITE)),
    )
    if facts.given:
        return converter, ""
    if without_units:
        facts.note_missing(min(kinds, key=lambda seen: seen.row))
        return converter, ""
    kinds += filter(None, bare if needs_unit else ())
    settle = f"or give {facts.option('number')} to read the numbers as they stand."
    if shown and len(kinds) > 1:
        both = f"{facts.cite(kinds[0])} and {facts.cite(kinds[1])}"
        return converter, f"{facts.name} mixes units: it has {both}. Use one unit, {settle}"
    if shown and _SAME_MEASURE.get(unit, unit) != shown[0]:
        doubt = f"{facts.has(kinds[0])}, but the model learned from {unit}."
        return converter, f"{doubt} Convert it, {settle}"
    return converter, ""


def _holds_fractions(table: InTable) -> bool:
    if table.is_percentage is None:
        return all(abs(number) <= 1 for number in table.cells.numbers)
    return table.is_percentage


def _note_readings(facts: ColumnFacts, converter: Converter) -> None:
    cells = facts.cells
    for unit in () if converter.without_units else cells.units:
        if unit == HOURS_FIRST:
            facts.note(Decision.CLOCK, "90" if converter.unit == MINUTES_FIRST else "5,400")
        elif unit == PERCENT or (not unit and converter.fractions):
            facts.note(Decision.PERCENT, "0.12" if converter.unit == FRACTION else "12")
        elif unit:
            facts.note(Decision.UNIT, unit)
    if cells.count(Trait.ACCOUNTING):
        facts.note(Decision.ACCOUNTING)
    are_recent_days = all(SPREADSHEET_1970 <= number < 55_000 for number in cells.numbers)
    may_be_days = cells.units.keys() == {""} and are_recent_days and is_date_like(facts.name)
    if may_be_days and not facts.imposed and not facts.reading.literal:
        facts.note(Decision.DAY_NUMBERS)
