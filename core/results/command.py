"""The command line that gives a fit again."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import fields
from pathlib import Path

from ..models.fit import Fit
from ..settings import Folding, Reading, Spec, Split, Step

OptionWords = tuple[str, ...]
WIDTH = 88


def fit_command(fit: Fit, files: Sequence[str], folding: Folding | None = None) -> str:
    """Files go by their names alone, so that a report does not give away anyone's folders."""
    dataset = fit.dataset
    names = [Path(file).name for file in files] or ["-"]
    options: list[OptionWords] = [
        *((f"./{name}" if name.startswith("-") and name != "-" else name,) for name in names),
        *_model(fit.spec),
        *(_split(Split((100, 0, 0))) if uses_all_rows(fit) else _split(dataset.split)),
        *_reading(dataset.reading),
        *(_step(applied.step) for applied in dataset.recipe.steps),
    ]
    if folding:
        options.append(("--cv", str(folding.folds or "loo")))
    if "test" in fit.tallies:
        options.append(("--test",))
    lines = ["fitbench fit"]
    for words in map(shlex.join, options):
        if len(lines[-1]) + len(words) >= WIDTH:
            lines.append(" ")
        lines[-1] += f" {words}"
    return " \\\n".join(lines)


def uses_all_rows(fit: Fit) -> bool:
    """As a final model does, whatever its split says."""
    return fit.test_open and not fit.rows["validation"] and not fit.rows["test"]


def _number(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def _model(spec: Spec) -> Iterator[OptionWords]:
    yield "-f", spec.formula
    for name in ("family", "positive", "weights", "cluster", "threshold", "miss_cost"):
        if (value := getattr(spec, name)) is not None:
            yield f"--{name.replace('_', '-')}", value if isinstance(value, str) else _number(value)
    if spec.robust:
        yield ("--robust",)
    if spec.predicts != "median":
        yield "--predict", spec.predicts
    if penalty := spec.penalty:
        yield "--penalty", penalty.kind
        if penalty.strength != "min":
            yield "--lambda", str(penalty.strength)
        if penalty.kind == "elastic":
            yield "--alpha", _number(penalty.alpha)


def _split(split: Split) -> Iterator[OptionWords]:
    if split.method != "column":
        yield "--split", "/".join(map(_number, split.shares))
    yield "--seed", str(split.seed)
    if split.sampler:
        yield "--sampler", split.sampler
    if split.column:
        option = {
            "stratified": "--stratify",
            "grouped": "--group",
            "in-order": "--order-by",
            "column": "--split-column",
        }
        yield option[split.method], split.column
    elif split.method == "in-order":
        yield ("--in-order",)


def _reading(reading: Reading) -> Iterator[OptionWords]:
    """Each field is set by the option of its own name."""
    for field in fields(reading):
        value = getattr(reading, field.name)
        option = f"--{field.name.replace('_', '-')}"
        if value == field.default:
            continue
        if field.name == "types":
            yield from (("--type", f"{name}={kind}") for name, kind in value)
        elif isinstance(value, bool):
            yield (option if value else "--month-first",)
        elif isinstance(value, tuple):
            yield from ((option, mark) for mark in value)
        else:
            yield option, "tab" if value == "\t" else str(value)


def _step(step: Step) -> OptionWords:
    assignment = f"{step.column}={step.value}"
    return {
        "edit": ("--set", f"{step.row}:{assignment}"),
        "exclude": ("--exclude", str(step.row)),
        "where": ("--where", step.value),
        "derive": ("--derive", assignment),
        "fill": ("--fill", step.column),
        "baseline": ("--baseline", assignment),
    }[step.kind]
