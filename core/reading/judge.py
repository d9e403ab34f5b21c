"""Settles whether a column holds numbers, dates or labels."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from shlex import quote

from ..settings import ColumnType, Reading
from ..table import Column, Storage
from .decisions import Decisions
from .evidence import Evidence, Seen
from .names import is_date_like

_NO_VALUE = {
    "none",
    "missing",
    "unknown",
    "error",
    "nd",
    "n.d.",
    "n/d",
    "tbd",
    "not available",
    "refused",
    "blank",
}


@dataclass(frozen=True)
class Case:
    """All that is known about one column."""

    name: str
    evidence: Evidence
    by_file: Sequence[Evidence]
    reading: Reading
    given: ColumnType | None  # by the user
    model: Column | None  # that the file is to be scored with
    categorical: bool  # says the format
    is_id: bool  # by its header, and by having no repeats
    where: Callable[[int], str]
    decisions: Decisions

    @property
    def imposed(self) -> bool:
        return self.given is not None or self.model is not None

    @property
    def counts_days(self) -> bool:
        """Whether numbers here are dates, if the column is one of dates."""
        evidence = self.evidence
        like_days = evidence.count("like days") == evidence.count(
            "number"
        ) > 0 and not evidence.count("date")
        return self.imposed or (like_days and not self.reading.literal and is_date_like(self.name))

    def option(self, kind: str) -> str:
        return f"--type {quote(self.name)}={kind}"

    def unreadable(self, seen: Seen) -> None:
        """Notes cells that will be missing."""
        self.note(
            "unreadable" if self.imposed else "stray",
            f'"{seen.text}" ({self.name}, {_rows(seen)})',
            seen.row,
        )

    def cite(self, seen: Seen) -> str:
        return f'"{seen.text}" on {self.where(seen.row)}'

    def note(self, kind: str, detail: str = "", row: int | None = None) -> None:
        self.decisions.add(kind, self.name, detail, row)

    def quietly(self) -> Case:
        return replace(self, decisions=Decisions())


def storage_of(case: Case) -> Storage:
    if case.model:
        return case.model.storage
    if case.given:
        binary_number = case.given == "binary" and apparent_storage(case.evidence) == "number"
        return (
            "date"
            if case.given == "date"
            else "number"
            if case.given == "number" or binary_number
            else "label"
        )
    if (
        case.is_id
    ):  # plain whole numbers lose nothing as numbers, and can then be a trend or a filter
        return (
            "label"
            if case.evidence.count("word", "odd", "date", "not digits", "zeros", "long")
            else "number"
        )
    storage = "label" if case.categorical else apparent_storage(case.evidence)
    return "date" if storage == "number" and case.counts_days else storage


def apparent_storage(evidence: Evidence) -> Storage:
    numbers, dates, others = (
        evidence.count("number"),
        evidence.count("date"),
        evidence.count("word", "odd"),
    )
    if evidence.count("kept") or is_code(evidence):
        return "label"
    if dates > numbers:
        doubtful = not evidence.count("full date") and (
            evidence.count("odd") or evidence.may_end_in_days
        )
        return "date" if dates > 4 * others and not doubtful else "label"
    others += dates
    if not others:
        several_units = len(evidence.starting("unit")) > 1 and not evidence.count("bare")
        return "label" if several_units and not _varied(evidence) else "number"
    if only_rare_words(evidence, numbers):
        return "number"
    kinds = sum(kind != "mark" for kind, _ in evidence.strays) + dates
    mostly_numbers = numbers >= others and (kinds <= 20 or others <= numbers / 10)
    return (
        "number"
        if _varied(evidence) and (mostly_numbers or (kinds <= 3 and len(evidence.numbers) > 10))
        else "label"
    )


def is_code(evidence: Evidence) -> bool:
    """Digits alone, some with leading zeros, as postcodes are."""
    return bool(evidence.count("zeros")) and not evidence.count("not digits")


def _varied(evidence: Evidence) -> bool:
    """Like measurements, rather than like 2, 4 and 5more."""
    distinct = len(evidence.numbers)
    mostly_new = distinct >= 4 and 2 * distinct > evidence.count("number")
    return distinct > 10 or mostly_new or (distinct > 2 and bool(evidence.count("fraction")))


def only_rare_words(evidence: Evidence, values: int) -> bool:
    """Among a few distinct numbers a word may be a level, such as `more`, so it has to be rarer there."""
    words = {text.lower() for kind, text in evidence.strays if kind == "word"}
    share = (
        0.05
        if _varied(evidence) or evidence.count("date") or words <= _NO_VALUE - {"none"}
        else 0.01
    )
    unmixed = not evidence.count("odd") and not (
        evidence.count("date") and evidence.count("number")
    )
    return unmixed and values >= 4 and evidence.count("word") <= max(1, share * values)


def judge_strays(case: Case, storage: Storage) -> str:
    """Notes the cells that will be missing among numbers or dates. Returns the problem, if they should not be."""
    evidence = case.evidence
    other = "date" if storage == "number" else "" if case.counts_days else "number"
    for (kind, text), seen in evidence.strays.items():
        if kind == "mark":
            case.note("mark", f'"{text}"', seen.row)
    if infinite := evidence.traits.get("infinite"):
        case.note("infinite", f"{case.name} ({_rows(infinite)})", infinite.row)
    if not evidence.count("word", "odd", other):
        return ""
    if not case.imposed and not only_rare_words(evidence, evidence.count("number", "date")):
        first = (
            evidence.first("odd", other) if evidence.count("odd", other) else evidence.first("word")
        )
        settle = f'Give --missing "{first.text}", {case.option(storage)} to read all such cells as missing'
        return f"{case.name} has {case.cite(first)} among {storage}s. {settle}, or {case.option('category')}."
    strays = [seen for (kind, _), seen in evidence.strays.items() if kind != "mark"]
    for seen in strays + ([evidence.first(other)] if evidence.count(other) else []):
        case.unreadable(seen)
    return ""


def _rows(seen: Seen) -> str:
    return f"row {seen.row + 1:,}" + (f" and {seen.cells - 1:,} more" if seen.cells > 1 else "")
