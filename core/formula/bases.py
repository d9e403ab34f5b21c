"""The numerics of transforms that learn: a `learn` that gives numbers, and a function of them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..errors import FitbenchError
from ..libraries import blas
from ..table import Floats

State = tuple[float | str, ...]  # what a call learned from the training rows; saved with a model
Numbers = tuple[float, ...]


def numbers_in(state: State) -> Numbers:
    return tuple(map(float, state))


def median(x: Floats) -> float:
    """Of halves, so that the middle two cannot overflow."""
    return 2 * float(np.median(x / 2))


def learn_scale(x: Floats, centre: bool, spread: bool) -> Numbers:
    middle = float(x.mean()) if centre else 0.0
    # A constant column keeps its zeros, and is then reported like any other constant.
    deviation = (
        float(blas.dnrm2(x - middle)) / max(len(x) - 1, 1) ** 0.5
        if spread and (np.ptp(x) or not centre)
        else 0
    )
    return middle, deviation or 1.0


def scaled(x: Floats, state: Numbers) -> Floats:
    return (x - state[0]) / state[1]


def learn_polynomial(x: Floats, degree: int) -> Numbers:
    """R's orthonormal polynomials: the scaling, the row count, then each step of the recurrence."""
    if len(np.unique(x[:1000])) <= degree and len(np.unique(x)) <= degree:
        raise FitbenchError(
            f"needs more than {degree} distinct values in the training rows.", "Lower the degree."
        )
    scaling = learn_scale(x, centre=True, spread=True)
    x = scaled(x, scaling)
    pairs: list[float] = []
    before = np.zeros(len(x))
    current = np.full(len(x), len(x) ** -0.5)
    norm = 0.0
    for _ in range(degree):
        shift = float(x @ current**2)
        following = (x - shift) * current - norm * before
        norm = float(np.linalg.norm(following))
        before = current
        current = following / norm
        pairs += [shift, norm]
    return (*scaling, len(x), *pairs)


def polynomial(x: Floats, state: Numbers) -> Floats:
    x = scaled(x, state)
    columns = [np.zeros(len(x)), np.full(len(x), state[2] ** -0.5)]
    last_norm = 0.0
    for shift, norm in zip(state[3::2], state[4::2], strict=True):
        columns.append(((x - shift) * columns[-1] - last_norm * columns[-2]) / norm)
        last_norm = norm
    return np.array(columns[2:]).T


def learn_spline(x: Floats, df: int, inner: Sequence[float] | None) -> Numbers:
    """All the knots: the ends of the data, with `inner` or evenly spaced quantiles between them."""
    knots = np.quantile(x, np.linspace(0, 1, df + 1) if inner is None else [0, 1])
    knots = knots if inner is None else np.array([knots[0], *sorted(inner), knots[1]])
    if (
        knots[1] <= knots[0]
        or knots[-2] >= knots[-1]
        or np.unique(knots, return_counts=True)[1].max() > 3
    ):
        message = "has knots that are tied, or not inside the range of the training rows."
        raise FitbenchError(
            message, "Use fewer degrees of freedom, or factor() for a column with few values."
        )
    return tuple(knots.tolist())


def natural_spline(x: Floats, knots: Numbers) -> Floats:
    """R's ns(): cubic B-splines without the first, turned to be straight beyond the end knots."""
    from scipy.interpolate import BSpline

    ends = np.array([knots[0], knots[-1]])
    padded = np.sort(np.concatenate([knots, np.repeat(ends, 3)]))
    splines = np.eye(len(padded) - 4)[:, 1:]
    curvature = BSpline(padded, splines, 3)(ends, nu=2)
    basis = BSpline(padded, splines @ np.linalg.qr(curvature.T, mode="complete")[0][:, 2:], 3)
    inside = np.clip(x, *ends)
    slopes = basis(ends, nu=1)[(x > ends[1]).astype(np.intp)]
    return np.asfortranarray(basis(inside) + (x - inside)[:, None] * slopes)


def b_spline(x: Floats, knots: Numbers, degree: int) -> Floats:
    """R's bs(): B-splines without the first. Beyond the end knots, their outer pieces go on."""
    from scipy.interpolate import BSpline

    padded = np.sort(np.concatenate([knots, np.repeat([knots[0], knots[-1]], degree)]))
    splines = np.eye(len(padded) - degree - 1)[:, 1:]
    return np.asfortranarray(BSpline(padded, splines, degree)(x))
