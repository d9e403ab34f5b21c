"""The options that were given, and the settings that they add up to."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any, get_args

from ..core.errors import FitbenchError
from ..core.formula.parser import parse_expression
from ..core.jobs import Job, default_threads
from ..core.settings import (
    ColumnType,
    Reading,
    Spec,
    Split,
    SplitMethod,
    Step,
    changed_penalty,
    parse_shares,
)
from ..core.workspace import Workspace

THREAD_BYTES = 150_000_000  # of --memory, for each thread that is used by default
SPLIT_METHODS: dict[str, SplitMethod] = {
    "group": "grouped",
    "stratify": "stratified",
    "in_order": "in-order",
    "order_by": "in-order",
    "split_column": "column",
}
# The options that set the field of Spec with the same name.
SPEC_OPTIONS = (
    "weights",
    "family",
    "positive",
    "miss_cost",
    "threshold",
    "robust",
    "cluster",
    "predicts",
)
# The values whose name on the command line is not their name here.
SPELLINGS = {"buyer": "--for", "with_item": "--with", "model": "MODEL.json"}


@dataclass(frozen=True)
class Options:
    """What was given on the command line.

    Each method that takes a `base` lays the options over those settings, which may have been saved.
    """

    values: dict[str, Any]

    def __getitem__(self, name: str) -> Any:
        return self.values.get(name)

    def given(self, *names: str) -> dict[str, Any]:
        """The values of those of these options that were on the command line."""
        given = {}
        for name in names:
            value = self[name]
            # A flag that is off was left out, except that False is what --month-first sets.
            is_off = value is False and name != "day_first"
            if value is not None and value != () and not is_off:
                given[name] = value
        return given

    @property
    def splits(self) -> bool:
        return bool(self.given("split", "seed", "sampler", *SPLIT_METHODS))

    def refuse_blanks(self) -> None:
        """An unset shell variable must not pass for an option that was left out."""
        for name, value in self.values.items():
            if value == "" and name != "formula":
                raise FitbenchError(f"{_spelled(name)} is empty.", "Give it a value.")

    def job(self) -> Job:
        memory = parse_size(self["memory"]) if self["memory"] else None
        affordable = max(memory // THREAD_BYTES, 1) if memory else default_threads()
        threads = self["threads"] or min(default_threads(), affordable)
        return Job(threads=threads, memory=memory)

    def reading(self, base: Reading) -> Reading:
        given = self.given(*(field.name for field in fields(Reading)))
        types = dict(base.types) | dict(_column_type(text) for text in given.pop("types", ()))
        given["missing"] = tuple(dict.fromkeys([*base.missing, *given.get("missing", ())]))
        return replace(base, **given, types=tuple(types.items()))

    def split(self, base: Split) -> Split:
        chosen = self.given(*SPLIT_METHODS)
        if "order_by" in chosen:
            chosen.pop("in_order", None)
        if len(chosen) > 1:
            names = " and ".join(_spelled(name) for name in chosen)
            raise FitbenchError(f"{names} each decide the split.", "Choose one.")
        shares = base.shares if self["split"] is None else parse_shares(self["split"])
        split = replace(base, shares=shares, **self.given("seed", "sampler"))
        for name, value in chosen.items():
            column = None if value is True else value
            split = replace(split, method=SPLIT_METHODS[name], column=column)
        return base if split == base else replace(split, files_alike=False)

    def spec(self, base: Spec | None) -> Spec | None:
        """A new formula starts from the default settings, not from those of the saved model."""
        formula = self["formula"]
        if formula is not None and (base is None or base.formula != formula):
            base = Spec(formula)
        if base is None:
            return None
        if self["miss_cost"] is not None:
            base = replace(base, threshold=None)
        penalty = changed_penalty(base.penalty, self["penalty"], self["lambda"], self["alpha"])
        return replace(base, penalty=penalty, **self.given(*SPEC_OPTIONS))

    def steps(self) -> list[Step]:
        """In the order given, except that a step waits for a derived column that it needs."""
        texts = {name: iter(self[name] or ()) for name in _STEP_READERS}
        order = self["order"] or [name for name in texts for _ in self[name] or ()]
        waiting = [_STEP_READERS[name](next(texts[name])) for name in order if name in texts]
        steps = []
        while waiting:
            unmade = {step.column for step in waiting if step.kind == "derive"}
            ready = (step for step in waiting if unmade.isdisjoint(_needs(step)))
            steps.append(next(ready, waiting[0]))
            waiting.remove(steps[-1])
        return steps

    def workspace(self, base: Workspace) -> Workspace:
        base = base.read_as(self.reading(base.reading))
        steps = self.steps()
        replaced = {(step.kind, step.column) for step in steps if step.kind in ("where", "derive")}
        kept = [
            step
            for step in base.recipe
            if step not in steps and (step.kind, step.column) not in replaced
        ]
        # Repeating the command that made a saved recipe leaves its order alone.
        recipe = base.recipe if set(steps) <= set(base.recipe) else (*kept, *steps)
        changed = replace(base, split=self.split(base.split), recipe=recipe)
        spec = self.spec(base.spec)
        return changed.accepting(spec) if spec else changed


def _spelled(name: str) -> str:
    return SPELLINGS.get(name, "--" + name.replace("_", "-"))


def pair(text: str, name: str, shape: str) -> tuple[str, str]:
    """The two sides of NAME=VALUE. The option's `name` and `shape` are for the error."""
    left, equals, right = text.partition("=")
    if not equals or not left.strip():
        raise FitbenchError(f"{name} {text} is not understood.", f"Write {shape}.")
    return left.strip().strip("`"), right.strip()


def _column_type(text: str) -> tuple[str, ColumnType]:
    name, _, kind = text.rpartition("=")
    known: dict[str, ColumnType] = {kind: kind for kind in get_args(ColumnType)}
    if not name or kind.strip() not in known:
        raise FitbenchError(
            f"--type {text} is not understood.",
            f"Write COLUMN=TYPE, with one of {', '.join(known)}.",
        )
    return name.strip(), known[kind.strip()]


def _edit(text: str) -> Step:
    row, _, rest = text.partition(":")
    if not row.strip().isdecimal():
        raise FitbenchError(f"--set {text} is not understood.", "Write ROW:COLUMN=VALUE.")
    return Step("edit", *pair(rest, "--set", "ROW:COLUMN=VALUE"), int(row))


_STEP_READERS: dict[str, Callable[[Any], Step]] = {
    "set": _edit,
    "exclude": lambda row: Step("exclude", row=row),
    "where": lambda text: Step("where", value=text),
    "fill": lambda name: Step("fill", name),
    "baseline": lambda text: Step("baseline", *pair(text, "--baseline", "COLUMN=LEVEL")),
    "derive": lambda text: Step("derive", *pair(text, "--derive", "NAME=EXPRESSION")),
}


def _needs(step: Step) -> tuple[str, ...]:
    """The columns that a step reads."""
    computes = step.kind in ("where", "derive")
    return parse_expression(step.value).names if computes else (step.column,)


def parse_size(text: str) -> int:
    """The bytes in a size such as 400MB or 2GiB."""
    found = re.fullmatch(r"(\d+\.?\d*) *([KMGT])(I?)B?", text.strip().upper())
    if not found or not float(found[1]):
        raise FitbenchError(
            f"--memory {text} is not a size.", "Write a number and a unit, such as 400MB or 2GB."
        )
    number, prefix, binary = found.groups()
    base = 1024 if binary else 1000
    return int(float(number) * base ** ("KMGT".index(prefix) + 1))
