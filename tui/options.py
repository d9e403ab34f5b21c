"""Options that the app and the commands share, and the settings that they add up to."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any, TypeVar, get_args

import click

from ..core.errors import FitbenchError
from ..core.formula.parser import parse_expression
from ..core.jobs import Job, default_threads
from ..core.settings import (
    ColumnType,
    FamilyName,
    PenaltyKind,
    Reading,
    Sampler,
    Spec,
    Split,
    SplitMethod,
    Step,
    changed_penalty,
    parse_shares,
)
from ..core.workspace import Workspace

Function = TypeVar("Function", bound=Callable[..., Any])
option = click.option
THREAD_BYTES = 150_000_000  # of --memory, for each thread that is used by default
SPLIT_METHODS: dict[str, SplitMethod] = {
    "group": "grouped",
    "stratify": "stratified",
    "in_order": "in-order",
    "order_by": "in-order",
    "split_column": "column",
}


class OrderedCommand(click.Command):
    """Adds `order` to the values: an option's name for each time that it was given."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        rest = super().parse_args(ctx, args)
        ctx.params["order"] = tuple(parameter.name for parameter in given)
        return rest


def together(*decorators: Callable[[Any], Any]) -> Callable[[Function], Function]:
    def apply(function: Function) -> Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


SPLIT = together(
    option("--split", metavar="70/15/15", help="Shares for training, validation and test."),
    option("--seed", type=int, metavar="42", help="Seed of the split and the folds."),
    option(
        "--sampler", type=click.Choice(get_args(Sampler)), help="r up to 100,000 rows, then hash."
    ),
    option("--group", metavar="COL", help="Keep each group whole in the split and the folds."),
    option("--stratify", metavar="COL", help="Give each level, or fifth of a number, its shares."),
    option("--in-order", is_flag=True, help="Train on the first rows and hold out the last."),
    option("--order-by", metavar="COL", help="Train on the earliest rows and hold out the latest."),
    option("--split-column", metavar="COL", help="Read train, validation or test from a column."),
)
MODEL = together(
    option("--weights", metavar="COL", help="Weight each row."),
    option(
        "--family",
        type=click.Choice(get_args(FamilyName)),
        help="Logistic for two classes, else linear.",
    ),
    option("--positive", metavar="LEVEL", help="The class to predict."),
    option("--miss-cost", type=float, metavar="RATIO", help="False alarms that one miss is worth."),
    option("--threshold", type=float, metavar="P", help="Say positive from this probability up."),
    option(
        "--predict",
        "predicts",
        type=click.Choice(["median", "mean"]),
        help="How a logged or rooted response comes back.",
    ),
    option(
        "--penalty",
        type=click.Choice([*get_args(PenaltyKind), "none"]),
        help="Pull the coefficients towards zero.",
    ),
    option("--lambda", metavar="L|min|1se", help="The penalty's strength; min by ten folds."),
    option("--alpha", type=float, metavar="0.5", help="The lasso's share of an elastic net."),
    option("--robust", is_flag=True, help="HC3 standard errors."),
    option("--cluster", metavar="COL", help="Standard errors clustered by this column."),
)
RECIPE = together(
    option("--where", multiple=True, metavar="CONDITION", help="Keep the rows where this holds."),
    option("--derive", multiple=True, metavar="NAME=EXPR", help="Add a column."),
    option("--fill", multiple=True, metavar="COL", help="Fill holes; . for every predictor."),
    option("--baseline", multiple=True, metavar="COL=LEVEL", help="Choose a category's baseline."),
    option(
        "--set",
        multiple=True,
        metavar="ROW:COL=VALUE",
        help="Correct a cell; the file is not changed.",
    ),
    option("--exclude", multiple=True, type=int, metavar="ROW", help="Leave a row out."),
)
READING = together(
    option("--separator", metavar="CHAR", help="A character, tab or space."),
    option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    option("--encoding", metavar="NAME", help="Such as utf-8 or cp1252."),
    option(
        "--header", type=click.IntRange(0), metavar="LINE", help="The header's line; 0 for none."
    ),
    option("--missing", multiple=True, metavar="MARK", help="Read this as missing."),
    option("--not-missing", multiple=True, metavar="MARK", help="Read this as a value."),
    option("--day-first/--month-first", default=None, help="How to read 01/02/2024."),
    option("--year-first", is_flag=True, help="Read 24-01-31 as a day in 2024."),
    option(
        "--literal", is_flag=True, help="Keep subtotals, look-alike levels and 20240131 as typed."
    ),
    option("--keep-case", is_flag=True, help="Keep North and NORTH apart."),
    option("--sheet", metavar="NAME", help="A spreadsheet's sheet, by name or from 1."),
    option("--table", type=click.IntRange(0), metavar="N", help="Which table of a file; 0: all."),
    option("--keep-totals", is_flag=True, help="Keep rows that add up the rows above."),
    option("--drop-last-total", is_flag=True, help="Drop a last Total that does not add up."),
    option("--type", "types", multiple=True, metavar="COL=TYPE", help="Overrule a column's type."),
)
RESOURCES = together(
    option(
        "--threads",
        type=click.IntRange(1, 1024),
        metavar="N",
        help="Cores to use; at most 4 by default.",
    ),
    option(
        "--memory", metavar="SIZE", help="Stream a table that would not fit in this, such as 400MB."
    ),
)
JSON = option("--json", "as_json", is_flag=True, help="Print JSON.")
CLUSTER = option("--scheduler", metavar="ADDRESS", help="Work on this Dask cluster.")


@dataclass(frozen=True)
class Options:
    """What was given on the command line. Each method lays that over settings that already exist."""

    values: dict[str, Any]

    def __getitem__(self, name: str) -> Any:
        return self.values.get(name)

    def given(self, *names: str) -> dict[str, Any]:
        found = {name: self[name] for name in names}
        return {
            name: v
            for name, v in found.items()
            if v is not None and v != () and (v is not False or name == "day_first")
        }

    @property
    def splits(self) -> bool:
        return bool(self.given("split", "seed", "sampler", *SPLIT_METHODS))

    def refuse_blanks(self) -> None:
        """An unset shell variable must not pass for an option that was left out."""
        for name, value in self.values.items():
            if value == "" and name != "formula":
                label = {"buyer": "--for", "with_item": "--with", "model": "MODEL.json"}.get(name)
                raise FitbenchError(
                    f"{label or '--' + name.replace('_', '-')} is empty.", "Give it a value."
                )

    def job(self) -> Job:
        memory = parse_size(self["memory"]) if self["memory"] else None
        affordable = max(memory // THREAD_BYTES, 1) if memory else default_threads()
        return Job(self["threads"] or min(default_threads(), affordable), memory)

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
            names = " and ".join("--" + name.replace("_", "-") for name in chosen)
            raise FitbenchError(f"{names} each decide the split.", "Choose one.")
        shares = base.shares if self["split"] is None else parse_shares(self["split"])
        split = replace(base, shares=shares, **self.given("seed", "sampler"))
        for name, value in chosen.items():
            column = None if value is True else value
            split = replace(split, method=SPLIT_METHODS[name], column=column)
        return base if split == base else replace(split, files_alike=False)

    def spec(self, base: Spec | None) -> Spec | None:
        if self["formula"] is not None and (base is None or base.formula != self["formula"]):
            base = Spec(self["formula"])
        if base and self["miss_cost"] is not None:
            base = replace(base, threshold=None)
        return base and replace(
            base,
            penalty=changed_penalty(base.penalty, self["penalty"], self["lambda"], self["alpha"]),
            **self.given(
                "weights",
                "family",
                "positive",
                "miss_cost",
                "threshold",
                "robust",
                "cluster",
                "predicts",
            ),
        )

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
        base, steps = base.read_as(self.reading(base.reading)), self.steps()
        replaced = {(step.kind, step.column) for step in steps if step.kind in ("where", "derive")}
        kept = [
            step
            for step in base.recipe
            if step not in steps and (step.kind, step.column) not in replaced
        ]
        recipe = base.recipe if set(steps) <= set(base.recipe) else (*kept, *steps)
        changed = replace(base, split=self.split(base.split), recipe=recipe)
        spec = self.spec(base.spec)
        return changed.accepting(spec) if spec else changed


def pair(text: str, name: str, shape: str) -> tuple[str, str]:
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
    computes = step.kind in ("where", "derive")
    return parse_expression(step.value).names if computes else (step.column,)


def parse_size(text: str) -> int:
    found = re.fullmatch(r"(\d+\.?\d*) *([KMGT])(I?)B?", text.strip().upper())
    if not found or not float(found[1]):
        raise FitbenchError(
            f"--memory {text} is not a size.", "Write a number and a unit, such as 400MB or 2GB."
        )
    return int(float(found[1]) * (1024 if found[3] else 1000) ** ("KMGT".index(found[2]) + 1))
