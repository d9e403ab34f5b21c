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
HISTOGRAM_SAMPLE = 5_000
CORRELATION_CELLS = 5_000_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Profile:
    column: Column
    count: int
    missing: int
    mean: float
    sd: float
    quantiles: tuple[float, ...]  # minimum, the quartiles, maximum
    levels: dict[str, int] | None
    sample: Floats  # sorted numbers, thinned evenly to a few thousand, for histograms


@dataclass(frozen=True, eq=False, kw_only=True)
class Description:
    rows: int
    training_only: bool
    columns: tuple[Profile, ...]
    notes: tuple[Note, ...]


@dataclass(frozen=True, eq=False, kw_only=True)
class _ColumnMoments:
    """A summary of some rows of one column. Those of two blocks add up to that of both."""

    count: int
    missing: int
    levels: Counter[str]
    mean: float = 0.0
    sum_of_squares: float = 0.0  # about the mean
    low: float = np.inf
    high: float = -np.inf

    @staticmethod
    def of(column: Column, values: Values) -> _ColumnMoments:
        levels: Counter[str] = Counter()
        if column.levels:
            levels.update(as_labels(values, Name((0, 0), column.name)).counts())
        if isinstance(values, Labels):
            count = int(np.count_nonzero(values.codes >= 0))
            return _ColumnMoments(count=count, missing=len(values) - count, levels=levels)
        known = values[~np.isnan(values)]
        if not len(known):
            return _ColumnMoments(count=0, missing=len(values), levels=levels)
        with np.errstate(over="ignore", invalid="ignore"):
            return _ColumnMoments(
                count=len(known),
                missing=len(values) - len(known),
                levels=levels,
                mean=float(known.mean()),
                sum_of_squares=float(known.var() * len(known)),
                low=float(known.min()),
                high=float(known.max()),
            )

    def __add__(self, other: _ColumnMoments) -> _ColumnMoments:
        count = self.count + other.count
        gap = other.mean - self.mean
        share = other.count / (count or 1)
        between = gap * gap * self.count * share
        return _ColumnMoments(
            count=count,
            missing=self.missing + other.missing,
            levels=self.levels + other.levels,
            mean=self.mean + gap * share,
            sum_of_squares=self.sum_of_squares + other.sum_of_squares + between,
            low=min(self.low, other.low),
            high=max(self.high, other.high),
        )


def _wanted(sealed: frozenset[str], name: str, rows: Rows, training_only: bool) -> Values:
    """The column's values in those of these rows that may be described."""
    wanted = (
        rows.within(TRAIN) if training_only else rows.kept & rows.seen(test_open=name not in sealed)
    )
    return rows.block.values[name] if wanted.all() else rows.block.values[name][wanted]


def describe(table: ShownRows, training_only: bool = False) -> Description:
    dataset = table.dataset
    columns = list(dataset.columns.values())
    sketches = list(each(partial(_sketch, table, training_only), columns))
    bounds = [bounds for _, bounds in sketches] if table.is_sample else None
    work = partial(_block_moments, columns, table.sealed, training_only, bounds)
    rows = 0
    sums = [_ColumnMoments(count=0, missing=0, levels=Counter()) for _ in columns]
    near = [[_NearQuartile() for _ in QUARTILES] for _ in columns]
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
    return Description(rows=rows, training_only=training_only, columns=tuple(profiles), notes=notes)


def _sketch(table: ShownRows, training_only: bool, column: Column) -> tuple[Floats, Floats]:
    """An even sample of the sorted numbers, and bounds (3, 2) on the quartiles.

    Where the table is whole, both bounds are the quartile itself. Where it is a sample, they all
    but surely hold it, and the pass over all rows then finds it exactly.
    """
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
    reach = np.array([-3, 3]) / np.sqrt(len(numbers)) if table.is_sample else np.zeros(2)
    places = (QUARTILES[:, None] + reach) * (len(numbers) - 1)
    bounds = np.interp(places, np.arange(len(numbers)), numbers, left=-np.inf, right=np.inf)
    thinned = np.linspace(0, len(numbers) - 1, min(len(numbers), HISTOGRAM_SAMPLE)).astype(np.intp)
    return numbers[thinned], bounds


@dataclass
class _NearQuartile:
    """For one quartile: how many values are up to its lower bound, and those between the bounds."""

    below: int = 0
    # One buffer, since many small ones fragment the heap.
    between: array[float] = field(default_factory=lambda: array("d"))


def _block_moments(
    columns: list[Column],
    sealed: frozenset[str],
    training_only: bool,
    bounds: list[Floats] | None,
    rows: Rows,
) -> tuple[int, list[_ColumnMoments], list[tuple[int, Floats]]]:
    sums = []
    near = []
    for place, column in enumerate(columns):
        values = _wanted(sealed, column.name, rows, training_only)
        sums.append(_ColumnMoments.of(column, values))
        if bounds is not None:
            x = np.empty(0) if isinstance(values, Labels) else values
            near += [
                (int((x <= low).sum()), x[(x > low) & (x < high)]) for low, high in bounds[place]
            ]
    return int((rows.within(TRAIN) if training_only else rows.kept).sum()), sums, near


def _profile(
    column: Column,
    moments: _ColumnMoments,
    sample: Floats,
    bounds: Floats,
    near: list[_NearQuartile],
) -> Profile:
    levels = None
    if column.levels:
        order = dict.fromkeys([*column.levels, *in_level_order(moments.levels)])
        levels = {level: moments.levels[level] for level in order if moments.levels[level]}
    mean = np.nan
    sd = np.nan
    quantiles: tuple[float, ...] = (np.nan,) * 5
    if column.storage != "label" and moments.count:
        quantiles = (moments.low, *_quartiles(moments, bounds, near), moments.high)
        if column.type != "id":
            mean = moments.mean
        if moments.count > 1:
            sd = float(np.sqrt(moments.sum_of_squares / (moments.count - 1)))
    return Profile(
        column=column,
        count=moments.count,
        missing=moments.missing,
        mean=mean,
        sd=sd,
        quantiles=quantiles,
        levels=levels,
        sample=sample,
    )


def _quartiles(moments: _ColumnMoments, bounds: Floats, near: list[_NearQuartile]) -> list[float]:
    """`near` is empty if the bounds (3, 2) are the quartiles already."""
    quartiles: list[float] = bounds[:, 0].tolist()
    for number, found in enumerate(near):
        values = np.sort(np.append(bounds[number], found.between))
        values = np.clip(values, moments.low, moments.high)
        ranks = np.arange(len(values)) + found.below - 1
        quartiles[number] = float(np.interp(QUARTILES[number] * (moments.count - 1), ranks, values))
    return quartiles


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
    x = np.array([table.column(name)[rows] for name in names], dtype=float)
    x = x.reshape(len(names), len(rows))
    known = (~np.isnan(x)).astype(float)
    with np.errstate(all="ignore"):
        x = np.nan_to_num(x - (np.nansum(x, axis=1) / known.sum(axis=1))[:, None])
        # Each is (columns, columns), over the rows in which both columns are known.
        counts = known @ known.T
        sums = x @ known.T
        spreads = x**2 @ known.T - sums**2 / counts
        spreads[spreads <= 1e-12 * (x**2 @ known.T)] = np.nan
        products = x @ x.T - sums * sums.T / counts
        r = np.clip(products / np.sqrt(spreads * spreads.T), -1, 1)
    return names, r, len(rows)
