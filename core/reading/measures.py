"""Settles how a column of numbers or dates is written: its decimal mark, its unit, the order of day and month."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..table import Column, date_label, number_label
from .chunks import as_labels
from .evidence import FEW, Evidence
from .judge import Case, apparent_storage, judge_strays
from .rules import Rule

_OTHER = {".": ",", ",": "."}


@dataclass(frozen=True)
class Habits:
    """What one file's other columns say about a column that could be read in two ways."""

    separator: str
    decimals: Collection[str]
    day_first: Collection[bool]


def habits_of(separator: str, columns: Iterable[Evidence]) -> Habits:
    decimals, orders = set(), set()
    for evidence in columns:
        storage = apparent_storage(evidence)
        if storage == "number" and len(shown := _decimals_shown(evidence)) == 1:
            decimals.update(shown)
        elif storage == "date":
            orders.update(_orders_shown(evidence))
    return Habits(separator, decimals, orders)


def _decimals_shown(evidence: Evidence) -> list[str]:
    return [mark for mark in ".," if f"decimal {mark}" in evidence.traits]


def _orders_shown(evidence: Evidence) -> list[bool]:
    return [first for first in (True, False) if _order(first) in evidence.traits]


def _order(day_first: bool) -> str:
    return "day first" if day_first else "month first"


def judge_numbers(case: Case, habits: Sequence[Habits]) -> tuple[Column, Rule]:
    decimals = [
        _decimal(case, evidence, own) for evidence, own in zip(case.by_file, habits, strict=True)
    ]
    without_units, unit_problem = _units(case)
    rule = Rule(
        "number",
        tuple(mark for mark, _ in decimals),
        without_units=without_units,
        all_finite=not case.evidence.count("infinite"),
    )
    problems = [*(problem for _, problem in decimals), unit_problem, judge_strays(case, "number")]
    if seen := case.evidence.traits.get("accounting"):
        case.note("accounting", seen.text, seen.row)
    _note_nines(case)
    levels = _two_levels(case, rule)
    binary = (
        case.model.type == "binary" and levels if case.model else levels and case.given != "number"
    )
    problem = next(filter(None, problems), "")
    if case.is_id and not case.imposed:
        return Column(case.name, "id", "number", problem=problem), rule
    if binary:
        return Column(case.name, "binary", "number", levels, problem=problem), rule
    empty, unit = (
        not case.evidence.count("number"),
        next(iter(_units_shown(case)), "").partition(" ")[2],
    )
    return Column(case.name, "number", "number", problem=problem, empty=empty, unit=unit), rule


def _note_nines(case: Case) -> None:
    """Loggers and surveys write -999 for missing, but nothing proves that this one does."""
    evidence, (low, high) = case.evidence, case.evidence.span
    if (
        evidence.count("floats") < evidence.count("number")
        or len(evidence.numbers) < 5
        or case.is_id
    ):
        return
    for seen in map(evidence.traits.__getitem__, evidence.starting("nines")):
        number, reach = float(seen.text), 3 * (high - low)
        if number < 0 <= low or number < min(low - reach, 0) or number > high + reach:
            case.note("nines", seen.text, seen.row)


def _two_levels(case: Case, rule: Rule) -> tuple[str, ...]:
    if len(case.evidence.numbers) >= FEW:
        return ()
    found = set()
    for file, evidence in enumerate(case.by_file):
        found |= {number for number in evidence.numbers if isinstance(number, float)}
        if texts := [number for number in evidence.numbers if isinstance(number, str)]:
            values = np.asarray(rule.apply(as_labels(texts), file, case.reading))
            found |= set(values[~np.isnan(values)].tolist())
    return tuple(map(number_label, sorted(found))) if found in ({0, 1}, {1, 2}) else ()


def _decimal(case: Case, evidence: Evidence, habits: Habits) -> tuple[str, str]:
    """The mark in one file, and the problem if it is in doubt."""
    shown, given = _decimals_shown(evidence), case.reading.decimal
    if given and not habits.separator and "," not in shown and not evidence.count("either ,"):
        return ".", ""  # a sheet's own numbers, which have no mark to overrule
    shown.sort(key=lambda mark: -evidence.count(f"decimal {mark}"))
    mark = given or (shown[0] if shown else _usual_decimal(evidence, habits))
    if mark is None:
        seen = evidence.first("either .", "either ,")
        doubt = f"{case.name} has {case.cite(seen)}, where the mark may be for decimals or for thousands."
        return ".", f"{doubt} Give --decimal . or --decimal , to say which is the decimal mark."
    if against := evidence.traits.get(f"decimal {_OTHER[mark]}"):
        if not case.imposed or (
            case.model and not given and 10 * against.cells > evidence.count("number")
        ):
            doubt = f'{case.name} has {case.cite(against)}, but its decimal mark is "{mark}".'
            return (
                mark,
                f"{doubt} Correct it, check --decimal, or give {case.option('number')} to make it missing.",
            )
        case.unreadable(against)
    if (
        mark == ","
        and not given
        and (evidence.count("either ,") or (shown and evidence.count("fraction")))
    ):
        case.note("decimal comma")
    if evidence.count(*(grouped := ("grouped", f"either {_OTHER[mark]}"))):
        case.note("thousands", evidence.first(*grouped).text)
    return mark, ""


def _usual_decimal(evidence: Evidence, habits: Habits) -> str | None:
    """For a column whose own cells, such as 1,234, do not say."""
    point, comma, others = (
        evidence.count("either ."),
        evidence.count("either ,"),
        set(habits.decimals),
    )
    if not point and not comma:
        return "," if others == {","} or (not others and habits.separator == ";") else "."
    if point and not habits.separator:
        return "."
    if len(others) == 1 and not (point and habits.separator == "," and "," in others):
        return others.pop()
    if others or (point and comma):
        return None
    if evidence.count("money $", "money £") or habits.separator == ",":
        return "."
    if habits.separator == ";":
        return "," if comma else None
    return "." if point else None


def _units_shown(case: Case) -> list[str]:
    return sorted(
        case.evidence.starting("unit ", "money "), key=lambda unit: -case.evidence.count(unit)
    )


def _units(case: Case) -> tuple[bool, str]:
    """Whether cells with a unit are unreadable, and the problem if the units differ."""
    evidence = case.evidence
    units = _units_shown(case)
    bare = ["bare"] if evidence.count("bare") and evidence.starting("unit ") else []
    if case.model and not case.given and bare and evidence.count("bare") > evidence.count(*units):
        seen = evidence.first(*units)
        case.unreadable(seen)
        return True, ""
    if len(units + bare) > 1 and not case.given:
        one, other = (case.cite(evidence.traits[unit]) for unit in (units + bare)[:2])
        settle = f"Put them in one unit, or give {case.option('number')} to read the numbers as they stand."
        return False, f"{case.name} mixes units: it has {one} and {other}. {settle}"
    for unit in units:
        if case.model and case.model.unit not in ("", unit.partition(" ")[2]) and not case.given:
            doubt = f"{case.name} has {case.cite(evidence.traits[unit])}, but the model learned from {case.model.unit}."
            return (
                False,
                f"{doubt} Convert it, or give {case.option('number')} to read the numbers as they stand.",
            )
        case.note("percent" if unit == "unit %" else "unit", f'"{unit.partition(" ")[2]}"')
    return False, ""


def judge_dates(case: Case, habits: Sequence[Habits]) -> tuple[Column, Rule]:
    day_first, problem = (None, doubt) if (doubt := _year_doubt(case)) else _day_first(case, habits)
    rule = Rule("date", (".",) * len(habits), bool(day_first), counts_days=case.counts_days)
    for kind, trait in (
        ("short year", "" if doubt else "short year"),
        ("counted days", "number" * case.counts_days),
    ):
        if seen := case.evidence.traits.get(trait):
            days = float(np.asarray(rule.apply(as_labels([seen.text]), 0, case.reading))[0])
            case.note(
                kind,
                f"{seen.text} is {'missing' if np.isnan(days) else date_label(days)}",
                seen.row,
            )
    stray = judge_strays(case, "date")
    return Column(case.name, "date", "date", (), day_first, problem or stray), rule


def _year_doubt(case: Case) -> str:
    evidence = case.evidence
    told = case.reading.day_first is not None or (case.model and case.model.day_first is not None)
    month_ends = min(evidence.starting("first field"), default="") >= "first field 28"
    likely = evidence.count("only year first") or (evidence.may_end_in_days and not month_ends)
    if told or not likely or evidence.count("year first too") < evidence.count("date"):
        return ""
    doubt = f"{case.name} has {case.cite(evidence.traits['year first too'])}, which may have the year first."
    return f"{doubt} Give --year-first, --day-first or --month-first."


def _day_first(case: Case, habits: Sequence[Habits]) -> tuple[bool | None, str]:
    evidence, given = case.evidence, case.reading.day_first
    shown = sorted(_orders_shown(evidence), key=lambda first: -evidence.count(_order(first)))
    if stray := evidence.traits.get("only year first"):
        if not case.imposed:
            doubt = (
                f"{case.name} has {case.cite(stray)}, which is no date unless the year comes first."
            )
            return None, f"{doubt} Correct it, or give {case.option('date')} to make it missing."
        case.unreadable(stray)
    if not shown and not evidence.count("both ways"):
        return None, ""
    others = {first for own in habits for first in own.day_first}
    choices = [
        given,
        *shown,
        case.model and case.model.day_first,
        others.pop() if len(others) == 1 else None,
    ]
    day_first = next((choice for choice in choices if isinstance(choice, bool)), None)
    if day_first is None:
        doubt = f"{case.name} has {case.cite(evidence.traits['both ways'])}, which may have the day or the month first."
        return None, f"{doubt} Give --day-first or --month-first."
    if against := evidence.traits.get(_order(not day_first)):
        if case.given is None or given is None:
            doubt = f"{case.name} has {case.cite(against)}, which is no date with the {_order(day_first)}."
            settle = (
                f"{case.option('date')} with --day-first or --month-first makes such cells missing"
            )
            return day_first, f"{doubt} Write all its dates one way; or {settle}."
        case.unreadable(against)
    if given is None:
        case.note(_order(day_first))
    return day_first, ""
