"""Settles a column's decimal mark, which decides whether 1.234 is about one or over a thousand."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from ...table import number_label
from .decisions import Decision
from .facts import ColumnFacts, InTable
from .summary import FEW, CellSummary
from .traits import DECIMAL, EITHER, OTHER_MARK, Trait

_MOST_CHOICES = 12
_SETTLE = "Give --decimal . or --decimal , to say which is the decimal mark."


@dataclass(frozen=True)
class Spelling:
    """The marks that some numbers were written with; empty where they had none."""

    decimal: str = ""
    thousands: str = ""

    def implies(self, written: Iterable[str]) -> set[str]:
        """The decimal mark, if cells that have these marks are spelled in the same way."""
        meanings = {self.decimal: self.decimal, self.thousands: OTHER_MARK.get(self.thousands, "")}
        return {meanings[mark] for mark in written if mark in meanings}


def spelling(cells: CellSummary, mark: str) -> Spelling:
    other = OTHER_MARK[mark]
    has_thousands = cells.count(EITHER[other]) or cells.count(Trait.GROUPED)
    has_decimals = cells.count(EITHER[mark], Trait.FRACTION)
    return Spelling(mark if has_decimals else "", other if has_thousands else "")


def marks_shown(cells: CellSummary) -> list[str]:
    """The decimal marks that some cells show beyond doubt, the commonest first."""
    shown = [mark for mark in ".," if cells.count(DECIMAL[mark])]
    return sorted(shown, key=lambda mark: -cells.count(DECIMAL[mark]))


def may_be_choices(cells: CellSummary) -> bool:
    """Whether each cell such as 1,3 could list the boxes that were ticked."""
    if marks_shown(cells) != [","] or any(cells.units) or len(cells.numbers) >= FEW:
        return False
    ticked = [number_label(number).split(".") for number in cells.numbers]
    if not all(box.isdigit() and box[0] != "0" for boxes in ticked for box in boxes):
        return False
    boxes = [[0, *map(int, boxes), _MOST_CHOICES + 1] for boxes in ticked]
    return all(numbers == sorted(set(numbers)) for numbers in boxes)


def settle_decimals(facts: ColumnFacts) -> tuple[list[str], str]:
    """The mark in each table, and the problem if one is in doubt."""
    trained = Spelling(facts.model.decimal, facts.model.thousands) if facts.model else Spelling()
    votes = [_votes(facts, table, trained) for table in facts.tables]
    elsewhere = {
        spelling(table.cells, *marks)
        for table, marks in zip(facts.tables, votes, strict=True)
        if len(marks) == 1
    }
    settled = []
    problems = []
    for table, marks in zip(facts.tables, votes, strict=True):
        written = _written(table.cells)
        marks = marks or {mark for other in elsewhere for mark in other.implies(written)}
        marks = marks or _usual(table)
        settled.append(min(marks) if len(marks) == 1 else ".")
        if len(marks) == 1:
            problems.append(_check(facts, table, settled[-1]))
        else:
            doubt = facts.has(table.cells.first(*EITHER.values()))
            problems.append(f"{doubt}, where the mark may be for decimals or thousands. {_SETTLE}")
    return settled, next(filter(None, problems), "")


def _written(cells: CellSummary) -> list[str]:
    """The marks of cells such as 1,234, which do not say what they are for."""
    return [mark for mark in ".," if cells.count(EITHER[mark])]


def _votes(facts: ColumnFacts, table: InTable, trained: Spelling) -> set[str]:
    """From the user, the column's own cells, or else the table's other columns and the model."""
    shown = marks_shown(table.cells)
    written = _written(table.cells)
    separator = table.habits.separator
    if not separator and "," not in shown + written:
        return {"."}  # a sheet's own numbers, which have no mark to overrule
    if facts.reading.decimal or shown:
        return {facts.reading.decimal or shown[0]}
    if not written:
        return set()
    votes = {*table.habits.decimals, *trained.implies(written)}
    if "." in written and separator == "," and "," in table.habits.decimals:
        votes.add(".")  # between commas, a point is seldom for thousands
    return votes


def _usual(table: InTable) -> set[str]:
    """With nothing to go by but the separator and the currency."""
    written = _written(table.cells)
    habits = table.habits
    if not written:  # the mark that these cells were parsed with, so that they need not be again
        is_comma = habits.decimals == {","} or (not habits.decimals and habits.separator == ";")
        return {"," if is_comma else "."}
    if len(written) == 1 and (habits.separator == "," or {"$", "£"} & table.cells.units.keys()):
        return {"."}
    usual = "," if habits.separator == ";" else "."
    return {usual} if written == [usual] else set()


def _check(facts: ColumnFacts, table: InTable, mark: str) -> str:
    """Notes what the mark does to the cells. Returns the problem if some do not allow it."""
    cells = table.cells
    given = facts.reading.decimal
    if against := cells.traits.get(DECIMAL[OTHER_MARK[mark]]):
        is_common = facts.model and not given and 10 * against.cells > cells.count(Trait.NUMBER)
        if not facts.imposed or is_common:
            return (
                f'{facts.has(against)}, but its decimal mark is "{mark}". Correct it, '
                f"check --decimal, or give {facts.option('number')} to make it missing."
            )
        facts.note_missing(against)
    if may_be_choices(cells) and not given and not facts.imposed:
        has_lone_choice = any(number % 1 == 0 for number in cells.numbers)
        is_usual = table.habits.separator == ";" and "." not in table.habits.decimals
        if has_lone_choice and not is_usual and "," not in table.habits.decimals:
            return (
                f"{facts.has(cells.first(Trait.COMMA))}, which may be a number or a list of "
                f"choices. Give --decimal , or {facts.option('category')}."
            )
    used = spelling(cells, mark)
    if used.decimal == "," and not given:
        facts.note(Decision.DECIMAL_COMMA)
    if used.thousands:
        facts.note(Decision.THOUSANDS_COMMA if mark == "." else Decision.THOUSANDS_POINT)
    return ""
