"""The pieces of text that the R and Python scripts share."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from ..design.encoding import Design
from ..notes import figure
from .script_data import Sheet, printable

WIDTH = 88


def comment(words: str) -> str:
    return "# " + printable(words)


def filled(opening: str, items: Iterable[str], closing: str, separator: str = ",") -> list[str]:
    """A list on one line if it fits, and otherwise on indented lines between its brackets."""
    words = list(items)
    whole = opening + f"{separator} ".join(words) + closing
    if len(whole) <= WIDTH:
        return [whole]
    margin = " " * (len(opening) - len(opening.lstrip()))
    lines: list[str] = []
    for word in [*(word + separator for word in words[:-1]), *words[-1:]]:
        if not lines or len(lines[-1]) + len(word) >= WIDTH:
            lines.append(margin + "   ")
        lines[-1] += f" {word}"
    if closing:
        lines.append(margin + closing)
    return [opening.rstrip(), *lines]


def preamble(sheet: Sheet, used: Collection[str]) -> list[str]:
    """The user's text starts on the third line, where Python no longer looks for an encoding."""
    fit = sheet.fit
    lines = [
        f"A {fit.family.title} regression, exported by fitbench.",
        "",
        f"Formula: {fit.spec.formula}",
        f"Split: {fit.dataset.split}",
    ]
    lines += [f"Already done to the data: {applied.step}" for applied in fit.dataset.recipe.steps]
    if fit.rows["test"] and not fit.test_open:
        lines.append("The test rows' responses are sealed, and so blank.")
    lines += [f"Column {name} holds {meaning}" for name, meaning in sheet.meanings(used).items()]
    return [comment(line).rstrip() for line in lines]


def judged_on(sheet: Sheet) -> tuple[str, str, str]:
    """The partition whose error is printed, its label, and a comment with fitbench's figure."""
    fit = sheet.fit
    name = "validation" if "validation" in fit.tallies else "train"
    remark = f"fitbench found {figure(fit.tallies[name].error, 7)}."
    if name == "train":
        remark = f"There are no validation rows, so this is the training error. {remark}"
    return name, f"{name} {fit.family.error_name}", comment(remark)


def classical_only(sheet: Sheet) -> list[str]:
    """For a model whose library has no other covariance."""
    kind = sheet.fit.covariance.kind
    words = f"These are the classical standard errors, and not fitbench's {kind} ones."
    return [] if kind == "classical" else [comment(words)]


def in_own_units(design: Design, fitted: str, exp: str, floored_square: str) -> str:
    """Code that undoes a log or a root. `exp` and `floored_square` are templates with a {}."""
    scale = design.scale
    if not scale.gives_medians:
        return fitted
    inner = fitted if scale.rate == 1 or scale.kind == "sqrt" else f"{scale.rate!r} * {fitted}"
    code = (exp if scale.kind == "log" else floored_square).format(inner)
    if design.smearing is not None:
        code += f" {'*' if scale.kind == 'log' else '+'} {design.smearing!r}"
    if scale.shift:
        code += f" {'-' if scale.shift > 0 else '+'} {abs(scale.shift):.15g}"
    return code if scale.stretch == 1 else f"({code}) / {scale.stretch:.15g}"
