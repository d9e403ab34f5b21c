"""Linear combinations of a fit's parameters, with their errors under its chosen covariance."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...design.encoding import Design
from ...design.frame import Codes
from ...estimators.estimates import LevelEffects
from ...libraries import special
from ...models.fit import Fit
from ...table import Floats
from ..standing import standing_of


@dataclass(frozen=True, eq=False, kw_only=True)
class Combinations:
    """`predictors` counts the linear predictors: one, or one for each class but the first."""

    values: Floats  # (combinations, predictors)
    roots: Floats  # (combinations, predictors, any): a value's error is the length of its row
    df: Floats  # (combinations,); infinite where the normal distribution applies

    @property
    def errors(self) -> Floats:
        return lengths(self.roots)

    @property
    def critical(self) -> Floats:
        """(combinations, 1): standard errors to the edge of a 95% interval."""
        return critical_values(self.df)[:, None]


def combinations(fit: Fit, weights: Floats) -> Combinations:
    """`weights` is (combinations, 1 + kept): on the level, then on the slopes."""
    parameters = fit.estimates.parameters.reshape(weights.shape[1], -1)
    root = covariance_root(fit)
    roots = weights @ root.reshape(len(parameters), root.size // len(parameters))
    return Combinations(
        values=weights @ parameters,
        roots=roots.reshape(len(weights), parameters.shape[1], root.shape[1]),
        df=degrees_of_freedom(fit, weights),
    )


def with_level_effects(
    fit: Fit, weights: Floats, levels: Sequence[tuple[LevelEffects, Codes]]
) -> Combinations:
    """As `combinations`, each with the effect of its own level of some groupings."""
    unexplained = weights - sum(effects.shifts[codes] for effects, codes in levels)
    variances = sum(effects.variances[codes] for effects, codes in levels)
    own_root = fit.estimates.sigma * np.sqrt(variances)
    values = weights @ fit.estimates.parameters
    values += sum(effects.values[codes] for effects, codes in levels)
    return Combinations(
        values=values[:, None],
        roots=np.column_stack([unexplained @ covariance_root(fit), own_root])[:, None],
        df=np.full(len(weights), fit.estimates.df or np.inf),
    )


def covariance_root(fit: Fit) -> Floats:
    """With no columns where intervals are withheld."""
    root = fit.covariance.root
    standing = standing_of(fit.spec, fit.design, fit.covariance.estimates)
    return root[:, :0] if standing.kind == "withheld" else root


def of_rows(fit: Fit, rows: Floats) -> Floats:
    """The weights that give the linear predictor at rows of the design, (rows, width)."""
    estimates = fit.estimates
    return np.column_stack([np.ones(len(rows)), rows[:, estimates.kept] - estimates.centre])


def of_changes(fit: Fit, changes: Floats) -> Floats:
    """The weights that give its change between rows of the design."""
    return np.column_stack([np.zeros(len(changes)), changes[:, fit.estimates.kept]])


def degrees_of_freedom(fit: Fit, weights: Floats) -> Floats:
    if satterthwaite := fit.estimated.satterthwaite:
        return satterthwaite.df_of(weights)
    df = fit.covariance.estimates.df
    return np.full(len(weights), np.inf if df is None else df)


def critical_values(df: Floats) -> Floats:
    return np.asarray(np.where(np.isinf(df), special.ndtri(0.975), special.stdtrit(df, 0.975)))


def lengths(roots: Floats) -> Floats:
    """Along the last axis. NaN if that is empty, as it is for a fit with no covariance."""
    if not roots.shape[-1]:
        return np.full(roots.shape[:-1], np.nan)
    return np.asarray(np.linalg.norm(roots, axis=-1))


def expected_of(design: Design, linear: Floats) -> Floats:
    """From (rows, predictors) to (rows, outcomes): one outcome, or a probability for each class."""
    return (
        design.expected(linear) if design.family.shape else design.expected(linear[:, 0])[:, None]
    )


def expected_slopes(design: Design, linear: Floats) -> Floats:
    """The derivative of `expected_of`: (rows, outcomes, predictors)."""
    expected = expected_of(design, linear)
    scale = design.scale
    if design.family.shape:
        own_class = np.eye(expected.shape[1])[:, 1:]
        return np.asarray(expected[:, :, None] * (own_class - expected[:, None, 1:]))
    if scale.kind == "log":
        slopes = scale.rate * (expected + scale.shift / scale.stretch)
    elif scale.kind == "sqrt":
        slopes = 2 * np.maximum(linear, 0) / scale.stretch
    else:
        slopes = design.family.mean_slope(expected)
    return np.asarray(slopes[:, :, None])
