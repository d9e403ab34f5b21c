"""Functions that make categories, or turn them back into numbers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from .. import limits
from ..errors import FitbenchError
from ..notes import counted
from ..table import Column, Labels
from . import values
from .bases import Numbers, State, numbers_in
from .calls import Arguments, Function, LevelsOfCall, RowContext, Training
from .tree import Call, Name, Node, Number, is_call, unwrapped
from .values import Value


def _factor(arguments: Arguments, run: RowContext) -> Labels:
    labels = run.labels(arguments.x)
    arguments.levels("ref")  # refuses what is not a constant
    if levels := arguments.levels("levels"):
        return Labels(labels.positions({level: code for code, level in enumerate(levels)}), levels)
    return labels


def _factor_order(arguments: Arguments, levels: LevelsOfCall) -> list[str]:
    return arguments.levels("levels") + levels.order(arguments.x, levels.present)


def _relevel_order(arguments: Arguments, levels: LevelsOfCall) -> list[str]:
    inner = levels.order(arguments.x, levels.present)
    return [_baseline(arguments, inner), *inner] if inner else []


def _baseline(arguments: Arguments, levels: list[str]) -> str:
    """As in R, a bare number is a position among the levels."""
    ref = arguments.given["ref"]
    name = arguments.x.label
    if isinstance(ref, Number):
        if ref.value not in range(1, len(levels) + 1):
            message = f"{name} has {counted(len(levels), 'level')}, so no level {ref.text}."
            hint = f'A bare number counts levels; quote one to name it, as in ref = "{levels[-1]}".'
            raise FitbenchError(message, hint, ref.span)
        return levels[int(ref.value) - 1]
    named = arguments.levels("ref")
    if len(named) != 1:
        hint = 'Name the baseline, as in ref = "a".'
        raise FitbenchError(f"{ref.text} is not one level.", hint, ref.span)
    if named[0] not in levels:
        raise values.no_such_level(f"In the training rows, {name}", named[0], levels, ref)
    return named[0]


def _interaction(arguments: Arguments, run: RowContext) -> Labels:
    return values.crossed([run.labels(node) for node in arguments.given.values()], ".")


def _interaction_order(arguments: Arguments, levels: LevelsOfCall) -> list[str]:
    """As in R, the first factor changes fastest."""
    factors = list(arguments.given.values())
    columns = [levels.columns[node.name] if isinstance(node, Name) else None for node in factors]
    parts = {level: next(_readings(level.split("."), columns), None) for level in levels.present}
    known = {level: found for level, found in parts.items() if found}
    places = []
    for position, factor in enumerate(factors):
        ordered = levels.order(factor, {found[position] for found in known.values()})
        places.append({part: place for place, part in enumerate(ordered)})
    return sorted(
        known,
        key=lambda level: [p[part] for p, part in zip(places, known[level], strict=True)][::-1],
    )


def _readings(words: list[str], columns: Sequence[Column | None]) -> Iterator[list[str]]:
    """The ways that a level such as OJ.0.5 can be a value of each column in turn."""
    if not columns and not words:
        yield []
    for end in range(1, len(words) - len(columns) + 2) if columns else ():
        part = ".".join(words[:end])
        if columns[0] is None or _may_hold(columns[0], part):
            yield from ([part, *rest] for rest in _readings(words[end:], columns[1:]))


def _may_hold(column: Column, level: str) -> bool:
    if column.storage != "label":
        return values.as_number_label(level) == level
    return not column.levels or level in column.levels


def _counts_intervals(arguments: Arguments) -> bool:
    """`cut(x, 4)` asks for four intervals, whose ends then come from the training rows."""
    return isinstance(arguments.given["breaks"], Number)


def _interval_count(arguments: Arguments) -> int:
    return arguments.count("breaks", least=2, most=limits.COEFFICIENTS)


def _learn_breaks(arguments: Arguments, training: Training) -> State:
    """Equal intervals, with the outer ends moved out by a thousandth of the range, as in R."""
    x = training.numbers
    if not np.ptp(x):
        raise FitbenchError("has one value in all the training rows.", "Leave it out.")
    breaks = np.linspace(x.min(), x.max(), _interval_count(arguments) + 1)
    breaks[[0, -1]] += np.array([-1, 1]) * np.ptp(x) / 1000
    return tuple(breaks.tolist())


def _breaks(arguments: Arguments, run: RowContext) -> Numbers:
    if _counts_intervals(arguments):
        return numbers_in(run.state(arguments.call) or tuple(range(_interval_count(arguments) + 1)))
    breaks = sorted(arguments.numbers("breaks", most=limits.COEFFICIENTS) or ())
    if len(breaks) < 2 or len(set(breaks)) < len(breaks):
        hint = "Give two or more different ends, as in c(0, 10, Inf), or a number of intervals."
        raise FitbenchError("These breaks make no intervals.", hint, arguments.given["breaks"].span)
    return tuple(breaks)


def _cut(arguments: Arguments, run: RowContext) -> Value:
    x = run.numbers(arguments.x)
    breaks = _breaks(arguments, run)
    right = arguments.flag("right", True)
    closed = arguments.flag("include.lowest", False)
    count = len(breaks) - 1
    codes = np.searchsorted(breaks, x, "left" if right else "right").astype(np.int32) - 1
    # Learned ends are only where the training rows stopped, so later rows may lie beyond them.
    open_ended = run.provisional or _counts_intervals(arguments)
    inside = ((codes >= 0) & (codes < count)) | (closed & np.isin(x, breaks)) | open_ended
    codes = np.where(inside & ~np.isnan(x), np.clip(codes, 0, count - 1), np.int32(-1))
    if "labels" not in arguments.given:
        return Labels(codes, _interval_names(breaks, right, closed))
    if arguments.given["labels"].text == "FALSE":
        return np.where(codes < 0, np.nan, codes + 1.0)
    names = arguments.levels("labels")
    if len(names) != count:
        message = f"There are {counted(count, 'interval')} and {counted(len(names), 'label')}."
        hint = "Give each interval a label of its own."
        raise FitbenchError(message, hint, arguments.given["labels"].span)
    return Labels(codes, names)


def _interval_names(breaks: Numbers, right: bool, closed: bool) -> list[str]:
    """Such as (0,10]. The ends get as many digits as tell them apart, and at least three."""
    for digits in range(3, 18):
        ends = [f"{end + 0.0:.{digits}g}".replace("inf", "Inf") for end in breaks]
        if len(set(ends)) == len(ends):
            break
    names = [f"({low},{high}]" if right else f"[{low},{high})" for low, high in pairwise(ends)]
    if closed:
        outer = 0 if right else -1
        names[outer] = f"[{names[outer][1:-1]}]"
    return names


def _cut_order(arguments: Arguments, levels: LevelsOfCall) -> list[str]:
    if "labels" in arguments.given:
        return arguments.levels("labels")

    def lower_end(level: str) -> float:
        return float(values.as_number_label(level[1:].partition(",")[0]) or np.inf)

    return sorted(levels.present, key=lower_end)


def _lists_its_levels(node: Node) -> bool:
    return is_call(node, "cut") or (is_call(node, "factor") and len(node.children) > 1)


def _numbers_levels(arguments: Arguments) -> bool:
    """As in R, as.numeric() of a factor is the position of its level."""
    x = unwrapped(arguments.x)
    made = isinstance(x, Call) and x.function in (*FUNCTIONS.keys() - {"as.numeric"}, "lump")
    return made and not _lists_its_levels(x)


def _as_numeric(arguments: Arguments, run: RowContext) -> Value:
    value = run(arguments.x)
    if not isinstance(value, Labels):
        return values.as_numbers(value, arguments.x)
    if _numbers_levels(arguments):
        levels = [str(level) for level in run.state(arguments.call) or value.levels]
        value = Labels(value.positions({level: at for at, level in enumerate(levels)}), levels)
    elif not _lists_its_levels(unwrapped(arguments.x)):
        numbers = [float(values.as_number_label(level) or np.nan) for level in value.levels]
        result = np.array([*numbers, np.nan])[value.codes]
        words = np.isnan(result) & (value.codes >= 0)
        if words.any():
            message = f"{arguments.x.label} holds {value.levels[value.codes[words][0]]!r}."
            hint = f"To number its levels, write as.numeric(factor({arguments.x.text}))."
            raise FitbenchError(f"{message} That is not a number.", hint, arguments.x.span)
        return result
    return np.where(value.codes < 0, np.nan, value.codes + 1.0)


FUNCTIONS: dict[str, Function] = {
    "factor": Function(parameters="x levels?", compute=_factor, order=_factor_order),
    "as.factor": Function(parameters="x", compute=_factor, order=_factor_order),
    "relevel": Function(parameters="x ref", compute=_factor, order=_relevel_order),
    "interaction": Function(parameters="...", compute=_interaction, order=_interaction_order),
    "cut": Function(
        parameters="x breaks labels? include.lowest? right?",
        compute=_cut,
        learn=_learn_breaks,
        learns_if=_counts_intervals,
        order=_cut_order,
    ),
    "as.numeric": Function(
        parameters="x",
        compute=_as_numeric,
        learn=lambda arguments, training: tuple(training.counts),
        learns_if=_numbers_levels,
    ),
}
