"""What each column holds. The figures cover every row, even when the table is streamed."""

from __future__ import annotations

from array import array
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from operator import add

import numpy as np

from ..formula.tree import Name
from ..formula.values import as_labels
from ..jobs import each
from ..notes import Note
from ..table import Column, Flags, Floats, Labels, Values, in_level_order
from .browse import ShownRows
from .dataset import Rows
from .missing_codes import missing_code_notes
from .notes import preparation_notes
from .split import TRAIN

QUARTILES = np.array([0.25, 0.5, 0.75])
CORRELATION_CELLS = 5_000_000


@dataclass(frozen=True, eq=False)
class Profile:
    column: Column
    count: int
    missing: int
    mean: float
    sd: float
    quantiles: tuple[float, ...]  # minimum, the quartiles, maximum
    levels: dict[str, int] | None
    sample: Floats  # sorted numbers, thinned evenly to a few thousand, for histograms


@dataclass(frozen=True, eq=False)
class Description:
    rows: int
    training_only: bool
    columns: tuple[Profile, ...]
    notes: tuple[Note, ...]


@dataclass(frozen=True, eq=False)
class _Sums:
    count: int
    missing: int
    levels: Counter[str]
    mean: float = 0.0
    spread: float = 0.0
    low: float = np.inf
    high: float = -np.inf

    @staticmethod
    def of(column: Column, values: Values) -> _Sums:
        levels = Counter(
            as_labels(values, Name((0, 0), column.name)).counts() if column.levels else {}
        )
        known = (
            values.codes[values.codes >= 0]
            if isinstance(values, Labels)
            else values[~np.isnan(values)]
        )
        if isinstance(values, Labels) or not len(known):
            return _Sums(len(known), len(values) - len(known), levels)
        with np.errstate(over="ignore", invalid="ignore"):
            figures = known.mean(), known.var() * len(known), known.min(), known.max()
        return _Sums(len(known), len(values) - len(known), levels, *map(float, figures))

    def __add__(self, other: _Sums) -> _Sums:
        count = self.count + other.count
        gap = other.mean - self.mean
        share = other.count / (count or 1)
        spread = self.spread + other.spread + gap * gap * self.count * share
        ends = min(self.low, other.low), max(self.high, other.high)
        return _Sums(
            count,
            self.missing + other.missing,
            self.levels + other.levels,
            self.mean + gap * share,
            spread,
            *ends,
        )


def _wanted(sealed: frozenset[str], name: str, rows: Rows, training_only: bool) -> Values:
    wanted = (
        rows.within(TRAIN) if training_only else rows.kept & rows.seen(test_open=name not in sealed)
    )
    return rows.block.values[name] if wanted.all() else rows.block.values[name][wanted]


def describe(table: ShownRows, training_only: bool = False) -> Description:
    dataset = table.dataset
    columns = list(dataset.columns.values())
    sketches = list(each(partial(_sketch, table, training_only), columns))
    bounds = [bounds for _, bounds in sketches] if table.is_sample else None
    work = partial(_block_sums, columns, table.sealed, training_only, bounds)
    rows = 0
    sums = [_Sums(0, 0, Counter()) for _ in columns]
    near = [[_Near() for _ in QUARTILES] for _ in columns]
    for count, found, close in dataset.map(work, dataset.columns, "Describing"):
        rows += count
        sums = list(map(add, sums, found))
        for total, (below, between) in zip(chain.from_iterable(near), close, strict=False):
            total.below += below
            total.between.frombytes(between.tobytes())
    profiles = (
        _profile(column, own, *sketch, close if table.is_sample else [])
        for column, own, sketch, close in zip(columns, sums, sketches, near, strict=True)
    )
    unclear = (Note("unclear", c.problem, 0.5, column=c.name) for c in columns if c.problem)
    codes = missing_code_notes(dataset, dataset.columns)
    notes = (*dataset.source.notes, *codes, *preparation_notes(dataset, dataset.columns), *unclear)
    return Description(rows, training_only, tuple(profiles), notes)


def _sketch(table: ShownRows, training_only: bool, column: Column) -> tuple[Floats, Floats]:
    """An even sample, and the quartiles or, if sampled, bounds that all but surely hold them."""
    runs = (
        _wanted(table.sealed, column.name, run, training_only)
        for run in table.runs
        if column.storage != "label"
    )
    numbers = np.sort(
        np.concatenate([np.empty(0), *(run for run in runs if not isinstance(run, Labels))])
    )
    numbers = numbers[: np.searchsorted(numbers, np.nan)]
    if not len(numbers):
        return numbers, np.tile([-np.inf, np.inf], (3, 1))
    reach = np.array([-3, 3]) / np.sqrt(len(numbers)) * table.is_sample
    places = (QUARTILES[:, None] + reach) * (len(numbers) - 1)
    bounds = np.interp(places, np.arange(len(numbers)), numbers, left=-np.inf, right=np.inf)
    return numbers[
        np.linspace(0, len(numbers) - 1, min(len(numbers), 5_000)).astype(np.intp)
    ], bounds


@dataclass
class _Near:
    """For one quartile: how many values are up to its lower bound, and those between the bounds."""

    below: int = 0
    # One buffer, since many small ones fragment the heap.
    between: array[float] = field(default_factory=lambda: array("d"))


def _block_sums(
    columns: list[Column],
    sealed: frozenset[str],
    training_only: bool,
    bounds: list[Floats] | None,
    rows: Rows,
) -> tuple[int, list[_Sums], list[tuple[int, Floats]]]:
    sums = []
    near = []
    for place, column in enumerate(columns):
        values = _wanted(sealed, column.name, rows, training_only)
        sums.append(_Sums.of(column, values))
        if bounds is not None:
            x = np.empty(0) if isinstance(values, Labels) else values
            near += [
                (int((x <= low).sum()), x[(x > low) & (x < high)]) for low, high in bounds[place]
            ]
    return int((rows.within(TRAIN) if training_only else rows.kept).sum()), sums, near


def _profile(
    column: Column, sums: _Sums, sample: Floats, bounds: Floats, near: list[_Near]
) -> Profile:
    order = dict.fromkeys([*column.levels, *in_level_order(sums.levels)])
    levels = (
        {level: sums.levels[level] for level in order if sums.levels[level]}
        if column.levels
        else None
    )
    if column.storage == "label" or not sums.count:
        return Profile(
            column, sums.count, sums.missing, np.nan, np.nan, (np.nan,) * 5, levels, sample
        )
    quartiles = bounds[:, 0].tolist()
    for number, found in enumerate(near):
        known = np.clip(np.sort(np.append(bounds[number], found.between)), sums.low, sums.high)
        places = np.arange(len(known)) + found.below - 1
        quartiles[number] = float(np.interp(QUARTILES[number] * (sums.count - 1), places, known))
    sd = float(np.sqrt(sums.spread / (sums.count - 1))) if sums.count > 1 else np.nan
    mean = np.nan if column.type == "id" else sums.mean
    return Profile(
        column,
        sums.count,
        sums.missing,
        mean,
        sd,
        (sums.low, *quartiles, sums.high),
        levels,
        sample,
    )


def shown_rows(table: ShownRows, training_only: bool) -> Flags:
    return table.kept & (table.partition == TRAIN) if training_only else table.kept


def correlations(table: ShownRows, training_only: bool = False) -> tuple[list[str], Floats, int]:
    """The numeric columns, Pearson's r for each pair on the rows with both, and the rows used."""
    names = [
        column.name
        for column in table.dataset.columns.values()
        if column.storage != "label" and column.type != "id"
    ]
    rows = np.flatnonzero(shown_rows(table, training_only))
    rows = rows[:: max(1, len(rows) * len(names) // CORRELATION_CELLS)]
    x = np.array([table.column(name)[rows] for name in names], dtype=float).reshape(
        len(names), len(rows)
    )
    known = (~np.isnan(x)).astype(float)
    with np.errstate(all="ignore"):
        x = np.nan_to_num(x - (np.nansum(x, axis=1) / known.sum(axis=1))[:, None])
        counts = known @ known.T
        sums = x @ known.T
        spreads = x**2 @ known.T - sums**2 / counts
        spreads[spreads <= 1e-12 * (x**2 @ known.T)] = np.nan
        return (
            names,
            np.clip((x @ x.T - sums * sums.T / counts) / np.sqrt(spreads * spreads.T), -1, 1),
            len(rows),
        )
