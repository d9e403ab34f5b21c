"""Notes on the shape of the training residuals: a curve, or a fan."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

import numpy as np

from ..distributions import f_tail
from ..errors import Remedy
from ..formula.tree import Name
from ..libraries import special
from ..models.residuals import ResidualSample
from ..notes import Note, percent
from ..table import Floats

CHANCE = 1e-5
FEWEST_ROWS = 20


def curvature(sample: ResidualSample) -> Iterator[Note]:
    formula = sample.fit.design.formula
    rows = np.flatnonzero(sample.train & sample.random)
    if len(rows) < FEWEST_ROWS:
        return
    uses = Counter(name for variable in formula.variables for name in variable.names)
    straight = [
        variable
        for variable in formula.variables
        if isinstance(variable, Name)
        and variable.name in sample.ranges
        and uses[variable.name] == 1
    ]
    axes = [np.asarray(sample.frame.variables[variable.text], float) for variable in straight]
    *shares, with_prediction = (
        _bend(axis[rows], sample.pearson[rows], sample.weights[rows])
        for axis in (*axes, sample.fitted)
    )
    needed = max(0.02, float(special.chdtri(1, CHANCE / (len(axes) + 1))) / len(rows))
    if max(shares, default=0) > needed:
        variable = straight[int(np.argmax(shares))]
        square = f"I({variable.text}^2)"
        size = f"{percent(max(shares))} of variance"
        message = f"Residuals curve with {variable.name} ({size}). Add {square}."
        changed = formula.changed([square])
        yield Note("curved", message, 0.25 + max(shares), column=variable.name, formula=changed)
    elif with_prediction > needed:
        size = f"{percent(with_prediction)} of variance"
        message = f"Residuals curve with the prediction ({size}). Try the ideas."
        yield Note("curved", message, 0.25 + with_prediction)


def _bend(x: Floats, residuals: Floats, weights: Floats) -> float:
    """The share of the residuals' variance that x² explains beyond x. One far row is no curve."""
    x = np.clip(x, *np.sort(x)[[1, -2]])
    x = x - np.average(x, weights=weights)
    spread = np.average(x * x, weights=weights)
    square = x * x - spread
    square = (square - x * np.average(square * x, weights=weights) / spread) * np.sqrt(weights)
    if not square @ square > 1e-9 * spread**2 * weights.sum():
        return 0.0
    explained = (square @ residuals) ** 2 / (square @ square)
    return float(np.nan_to_num(explained / (residuals @ residuals)))


def fanning(sample: ResidualSample) -> Iterator[Note]:
    fit = sample.fit
    if not fit.family.is_gaussian or fit.covariance.kind != "classical":
        return
    rows = np.flatnonzero(sample.train & sample.random & np.isfinite(sample.standardised))
    if len(rows) < FEWEST_ROWS or not len(fit.estimates.kept):
        return
    third = len(rows) // 3
    sizes = np.abs(sample.standardised[rows[np.argsort(sample.fitted[rows], kind="stable")]])
    growth = float(sizes[-third:].mean() / sizes[:third].mean())
    times = max(growth, 1 / growth if growth else np.inf)
    df = int(0.85 * third)  # a mean of sizes is a little less sure than a variance
    if not (1.5 < times < np.inf and f_tail(times**2, df, df) < CHANCE):
        return
    formula = fit.design.formula
    message = f"Residuals fan out {times:.1f}x at {'high' if growth > 1 else 'low'} predictions."
    if growth > 1 and isinstance(formula.response, Name) and sample.frame.response.min() > 0:
        logged = f"log({formula.response.text})"
        yield Note(
            "fanning", f"{message} Try {logged}.", 0.28, formula=formula.with_response(logged)
        )
    elif fit.estimator.can_be_searched:
        remedy = Remedy("Use robust errors", ("--robust",))
        yield Note("fanning", f"{message} Use robust errors.", 0.28, remedy=remedy)
