"""Notes on the shape of the training residuals: a curve, or a fan."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

import numpy as np

from ..families.linear import f_tail
from ..formula.tree import Name
from ..libraries import special
from ..models.residuals import ResidualSample
from ..notes import Note, percent
from ..table import Floats

CHANCE = 1e-5
FEWEST_ROWS = 20


def curvature(found: ResidualSample) -> Iterator[Note]:
    design, sample = found.fit.design, np.flatnonzero(found.train & found.random)
    if len(sample) < FEWEST_ROWS:
        return
    uses = Counter(name for variable in design.formula.variables for name in variable.names)
    straight = [
        v
        for v in design.formula.variables
        if isinstance(v, Name) and v.name in found.ranges and uses[v.name] == 1
    ]
    residuals, weights = found.pearson[sample], found.weights[sample]
    axes = [*(np.asarray(found.frame.variables[v.text], float) for v in straight), found.fitted]
    shares = [_bend(axis[sample], residuals, weights) for axis in axes]
    needed = max(0.02, float(special.chdtri(1, CHANCE / len(axes))) / len(sample))
    best = int(np.argmax(shares[:-1])) if straight else -1
    if straight and shares[best] > needed:
        square = f"I({straight[best].text}^2)"
        message = f"Residuals curve with {straight[best].name} ({percent(shares[best])} of variance). Add {square}."
        yield Note(
            "curved",
            message,
            0.25 + shares[best],
            column=straight[best].name,
            formula=design.formula.changed([square]),
        )
    elif shares[-1] > needed:
        message = f"Residuals curve with the prediction ({percent(shares[-1])} of variance). Try the ideas."
        yield Note("curved", message, 0.25 + shares[-1])


def _bend(x: Floats, residuals: Floats, weights: Floats) -> float:
    """The share of the residuals' variance that x² explains, beyond x. One far row cannot make a curve."""
    x = np.clip(x, *np.sort(x)[[1, -2]])
    x = x - np.average(x, weights=weights)
    spread = np.average(x * x, weights=weights)
    square = x * x - spread
    square = (square - x * np.average(square * x, weights=weights) / spread) * np.sqrt(weights)
    if not square @ square > 1e-9 * spread**2 * weights.sum():
        return 0.0
    return float(
        np.nan_to_num((square @ residuals) ** 2 / (square @ square) / (residuals @ residuals))
    )


def fanning(found: ResidualSample) -> Iterator[Note]:
    fit, sample = (
        found.fit,
        np.flatnonzero(found.train & found.random & np.isfinite(found.standardised)),
    )
    if (
        fit.design.family != "linear"
        or fit.spec.robust
        or len(sample) < FEWEST_ROWS
        or not len(fit.estimates.kept)
    ):
        return
    third = len(sample) // 3
    sizes = np.abs(found.standardised[sample[np.argsort(found.fitted[sample], kind="stable")]])
    ratio = float(sizes[-third:].mean() / sizes[:third].mean())
    times, df = (
        max(ratio, 1 / ratio if ratio else np.inf),
        int(0.85 * third),
    )  # a mean of sizes is a little less sure
    if not (1.5 < times < np.inf and f_tail(times**2, df, df) < CHANCE):
        return
    formula = fit.design.formula
    loggable = ratio > 1 and isinstance(formula.response, Name) and found.frame.response.min() > 0
    logged = f"log({formula.response.text})"
    message = f"Residuals fan out {times:.1f}x at {'high' if ratio > 1 else 'low'} predictions."
    step = f"Try {logged}." if loggable else "Use robust errors."
    yield Note(
        "fanning",
        f"{message} {step}",
        0.28,
        formula=formula.with_response(logged) if loggable else None,
    )
