"""The average slope: the derivative of the prediction by one number, over the training rows."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...design.encoding import Design
from ...design.frame import Frame
from ...estimators.estimates import Estimates
from ...rows.dataset import Rows
from ...table import Floats, Values
from .combinations import (
    covariance_root,
    critical_values,
    degrees_of_freedom,
    expected_of,
    expected_slopes,
    lengths,
)
from .grid import ReferenceGrid
from .inputs import Inputs, term_sums

STEP = 1e-6  # of a value's size or of the column's range, whichever is less
# Steps from a row's value, with their signs: one difference just below it and one just above. Whole
# numbers often lie exactly on a jump, such as floor()'s, and a difference across that is no slope.
_STENCIL = ((-2, -1), (-1, 1), (1, -1), (2, 1))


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
    x = np.asarray(rows.block.values[name])[own]
    lowest, highest = span
    extent = highest - lowest
    steps = STEP * np.where(x == 0, extent, np.minimum(np.abs(x), extent))
    places = np.tile(own, len(_STENCIL))
    one_group = np.zeros(len(places), np.intp)
    values = {column: rows.block.values[column][places] for column in inputs.names}
    values |= {column: value[one_group] for column, value in fixed.items()}
    values[name] = np.concatenate([x + count * steps for count, _ in _STENCIL])
    frame = design.frame(inputs.block(values, len(places)))

    usable = frame.complete.reshape(len(_STENCIL), -1).all(axis=0) & (steps > 0)
    if not usable.all():
        frame = frame.take(np.tile(usable, len(_STENCIL)))
    # At an end of the range only the inner side counts. Many rows may lie there, as at 0, and
    # winsor() is flat beyond it.
    above = np.select([x == lowest, x == highest], [1.0, 0.0], 0.5)[usable]
    shares = [sign * (above if count > 0 else 1 - above) for count, sign in _STENCIL]
    weights = np.concatenate([share / steps[usable] for share in shares])
    linear = estimates.fitted(design, frame).reshape(len(frame), len(estimates.by_outcome))
    expected = weights[:, None] * expected_of(design, linear)
    pulls = weights[:, None, None] * expected_slopes(design, linear)
    gradients = np.zeros((*pulls.shape[1:], len(estimates.parameters)))
    for outcome, predictor in np.ndindex(pulls.shape[1:]):
        pull = np.ascontiguousarray(pulls[:, outcome, predictor])
        gradients[outcome, predictor] = _gradient(design, estimates, frame, pull)
    # Each row's differences are taken first, or they would be lost in rounding the total.
    by_row = expected.reshape(len(_STENCIL), -1, expected.shape[1]).sum(axis=0)
    return _SlopeSums(rows=int(usable.sum()), slopes=by_row.sum(axis=0), gradients=gradients)


def _gradient(design: Design, estimates: Estimates, frame: Frame, pull: Floats) -> Floats:
    """Of the rows' linear predictors, summed with these weights, by the parameters: (1 + kept,)."""
    one_group = np.zeros(len(frame), np.intp)
    terms = range(len(design.spans))
    by_term = [
        term_sums(design, frame, term, weights=pull, groups=one_group, count=1)[0] for term in terms
    ]
    sums = np.concatenate(by_term) if by_term else np.zeros(0)
    gradient = np.append(pull.sum(), sums[estimates.kept] - pull.sum() * estimates.centre)
    for effects, codes in zip(estimates.effects, frame.groups, strict=True):
        gradient -= np.bincount(codes, pull, len(effects.values)) @ effects.shifts
    return gradient
