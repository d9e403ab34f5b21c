"""The average slope: the derivative of the prediction by one number, over the training rows."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...design.encoding import Design
from ...design.frame import Codes, Frame
from ...estimators.estimates import Estimates
from ...rows.dataset import Rows
from ...table import Floats, Indices, Values
from .combinations import (
    covariance_root,
    critical_values,
    degrees_of_freedom,
    expected_of,
    expected_slopes,
    lengths,
)
from .grid import ReferenceGrid
from .inputs import Inputs, MovingTerms

STEP = 1e-6  # of a value's size or of the column's range, whichever is less
# Steps from a row's value, with their signs: one difference just below it and one just above. Whole
# numbers often lie exactly on a jump, such as floor()'s, and a difference across that is no slope.
_STENCIL = {-2: -1, -1: 1, 1: -1, 2: 1}


@dataclass(frozen=True, kw_only=True)
class Slope:
    """In the response's own units, for one unit of the column. A date's unit is a day."""

    by: str | None
    outcome: str | None  # of several classes, the one whose probability it is
    estimate: float
    std_error: float
    low: float
    high: float
    rows: int  # in which there is a derivative


@dataclass(frozen=True, eq=False, kw_only=True)
class _SlopeSums:
    rows: int
    slopes: Floats  # (outcomes,)
    gradients: Floats  # (outcomes, predictors, 1 + kept): of the slopes, by the parameters


def average_slopes(
    grid: ReferenceGrid, name: str, fixed: Mapping[str, Values], by: str | None = None
) -> list[Slope]:
    """One, or one for each class. `fixed` gives other inputs one value in every row."""
    fit = grid.fit
    estimates = fit.estimates
    inputs = grid.predictors.inputs
    stops = np.asarray(grid.predictors[name].stops)
    span = (float(stops.min()), float(stops.max()))
    work = partial(_sums, inputs, estimates, name, span, fixed)
    parts = list(fit.dataset.map(work, inputs.names, "Averaging the slope", fit.sample.train))
    rows = sum(part.rows for part in parts)
    values = np.sum([part.slopes for part in parts], axis=0) / np.float64(rows)
    weights = np.sum([part.gradients for part in parts], axis=0) / np.float64(rows)
    errors = lengths(weights.transpose(0, 2, 1).reshape(len(values), -1) @ covariance_root(fit))
    reaches = critical_values(degrees_of_freedom(fit, weights[:, 0])) * errors
    return [
        Slope(
            by=by,
            outcome=outcome,
            estimate=float(values[place]),
            std_error=float(errors[place]),
            low=float(values[place] - reaches[place]),
            high=float(values[place] + reaches[place]),
            rows=rows,
        )
        for place, outcome in enumerate(fit.family.levels or (None,))
    ]


def _sums(
    inputs: Inputs,
    estimates: Estimates,
    name: str,
    span: tuple[float, float],
    fixed: Mapping[str, Values],
    rows: Rows,
) -> _SlopeSums:
    design = inputs.design
    own = np.flatnonzero(rows.marks)
    values = {column: rows.block.values[column][own] for column in inputs.names}
    values |= {column: value[np.zeros_like(own)] for column, value in fixed.items()}
    x = np.asarray(values[name])
    lowest, highest = span
    extent = highest - lowest
    steps = STEP * np.where(x == 0, extent, np.minimum(np.abs(x), extent))

    moving = MovingTerms(inputs, name)
    frame = design.frame(inputs.block(values, len(own)))
    read = {column: values[column] for column in moving.names}
    unmoved, *moved = (
        moving.frame(inputs.block(read | {name: x + count * steps}, len(own)))
        for count in (0, *_STENCIL)
    )
    usable = np.all([steps > 0, *(part.complete for part in (frame, *moved))], axis=0)
    if not usable.all():
        frame, unmoved, *moved = (part.take(usable) for part in (frame, unmoved, *moved))
    # At an end of the range only the inner side counts. Many rows may lie there, as at 0, and
    # winsor() is flat beyond it.
    above = np.select([x == lowest, x == highest], [1.0, 0.0], 0.5)[usable]
    steps = steps[usable]

    slopes = estimates.all_slopes(design)
    rest = estimates.fitted(design, frame).reshape(len(frame), len(estimates.by_outcome))
    rest = rest - moving.linear(unmoved, slopes)
    # Each row's differences are taken first, or they would be lost in rounding the total.
    shape = (len(design.family.levels) or 1, len(estimates.by_outcome))
    by_row = np.zeros((len(frame), shape[0]))
    pulls = np.zeros((len(frame), shape[0] * shape[1]))
    sums = np.zeros((design.width, pulls.shape[1]))
    for (count, sign), part in zip(_STENCIL.items(), moved, strict=True):
        weights = (sign * (above if count > 0 else 1 - above) / steps)[:, None]
        linear = rest + moving.linear(part, slopes)
        by_row += weights * expected_of(design, linear)
        pull = weights * expected_slopes(design, linear).reshape(pulls.shape)
        pulls += pull
        sums += _column_sums(design, part, moving.terms, pull)
    sums += _column_sums(design, frame, set(range(len(design.spans))) - set(moving.terms), pulls)
    gradients = _gradients(estimates, frame, sums, pulls).T.reshape(*shape, -1)
    return _SlopeSums(rows=len(frame), slopes=by_row.sum(axis=0), gradients=gradients)


def _column_sums(design: Design, frame: Frame, terms: Iterable[int], weights: Floats) -> Floats:
    """Of these terms' columns, under each column of the weights: (width, those columns)."""
    sums = np.zeros((design.width + 1, weights.shape[1]))  # the last row is for baselines
    for term in terms:
        for column, values in design.entries(frame, term):
            if isinstance(column, int):
                sums[column] = np.asarray(values) @ weights
            else:
                weighted = weights if values is None else weights * values[:, None]
                sums += _sums_by(column, weighted, len(sums))
    return sums[:-1]


def _sums_by(codes: Indices | Codes, weights: Floats, count: int) -> Floats:
    return np.array([np.bincount(codes, one, count) for one in weights.T], float).T


def _gradients(estimates: Estimates, frame: Frame, sums: Floats, pulls: Floats) -> Floats:
    """By the parameters, from the columns' sums under these pulls: (1 + kept, the pulls)."""
    totals = pulls.sum(axis=0)
    gradients = np.vstack([totals, sums[estimates.kept] - np.outer(estimates.centre, totals)])
    for effects, codes in zip(estimates.effects, frame.groups, strict=True):
        gradients -= effects.shifts.T @ _sums_by(codes, pulls, len(effects.values))
    return gradients
