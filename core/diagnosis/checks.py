"""The training residuals, row by row, and the classical tests on them."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, replace

import numpy as np

from ..estimators.factor import solve
from ..estimators.folding import factor_of_frame
from ..families.linear import least_squares
from ..libraries import special
from ..models.fit import Fit
from ..models.residuals import Residuals, scored_rows
from ..rows.dataset import sampled
from ..table import Flags, Floats, Labels

INFLUENTIAL = 10
SMOOTHED_POINTS = 2_000


@dataclass(frozen=True)
class ResidualTest:
    name: str
    statistic: float
    p_value: float
    verdict: str


@dataclass(frozen=True)
class Influence:
    row: int
    cooks_distance: float
    leverage: float
    standardised_residual: float


@dataclass(frozen=True)
class LevelError:
    level: str
    rows: int
    error: float
    bias: float  # mean of observed less predicted


def training_residuals(fit: Fit) -> Residuals:
    """Of every training row or, for a streamed table, of its sample."""
    share = fit.dataset.shown_share
    rows = fit.dataset.gather(
        fit.design.columns, lambda r: r.marks & sampled(r.block.index, share), fit.sample.train
    )
    return Residuals(fit, *scored_rows(fit, rows))


def influential(residuals: Residuals) -> list[Influence]:
    cooks = np.nan_to_num(residuals.cooks, nan=-1)
    top = np.argpartition(-cooks, min(INFLUENTIAL, len(cooks) - 1))[:INFLUENTIAL]
    return [
        Influence(
            int(residuals.rows.block.index[row]) + 1,
            cooks[row],
            residuals.leverage[row],
            residuals.standardised[row],
        )
        for row in sorted(top.tolist(), key=lambda row: (-cooks[row], row))
        if cooks[row] >= 0
    ]


def residual_tests(residuals: Residuals) -> dict[str, ResidualTest]:
    """For a linear model with something left to test."""
    fit, errors = residuals.fit, residuals.pearson
    if fit.design.family != "linear" or fit.summary["df_residual"] < 2 or not errors.any():
        return {}
    from statsmodels.stats.stattools import durbin_watson, jarque_bera

    with warnings.catch_warnings(action="ignore"):
        errors = errors / np.abs(errors).max()
        spread, spread_p = _breusch_pagan(residuals, errors)
        order, (shape, shape_p, skew, _) = float(durbin_watson(errors)), jarque_bera(errors)
    order_p = float(2 * special.ndtr(-abs(order - 2) * np.sqrt(len(errors)) / 2))
    uneven = f"The spread is uneven: try robust errors{'' if fit.design.scale.gives_medians else ', or a log'}."
    linked = f"Neighbours err {'alike' if order < 2 else 'in turn'}: if order matters, doubt p."
    odd = (
        f"Residuals are {'skewed' if abs(skew) > 0.5 else 'not normal'}: intervals are only rough."
    )

    def test(name: str, statistic: float, chance: float, failed: str, passed: str) -> ResidualTest:
        verdict = (
            "There is nothing to test." if np.isnan(chance) else failed if chance < 0.05 else passed
        )
        return ResidualTest(name, float(statistic), float(chance), verdict)

    return {
        "breusch_pagan": test(
            "Breusch-Pagan", spread, spread_p, uneven, "No sign of uneven spread."
        ),
        "durbin_watson": test(
            "Durbin-Watson", order, order_p, linked, "No sign that neighbouring rows err alike."
        ),
        "jarque_bera": test("Jarque-Bera", shape, shape_p, odd, "The residuals look normal."),
    }


def _breusch_pagan(residuals: Residuals, errors: Floats) -> tuple[float, float]:
    """Studentised. Its regression is reduced to one column first, which statsmodels then fits in no time."""
    from statsmodels.stats.diagnostic import het_breuschpagan

    design, frame = residuals.fit.design, replace(residuals.frame, response=errors**2, weights=None)
    factor = factor_of_frame(design, frame)
    solution = solve(factor, True, design.from_file)
    if not len(solution.kept):
        return np.nan, np.nan
    explained = least_squares(factor, solution, True).fitted(design, frame)
    statistic = float(
        het_breuschpagan(errors, np.column_stack([np.ones(len(errors)), explained]))[0]
    )
    return statistic, float(special.chdtrc(len(solution.kept), statistic))


def normal_quantiles(values: Floats) -> Floats:
    """Where each value would lie in a normal sample of this size, as R's qqnorm()."""
    ranks, offset = np.empty(len(values)), 3 / 8 if len(values) <= 10 else 1 / 2
    ranks[np.argsort(values)] = np.arange(1, len(values) + 1)
    return np.asarray(special.ndtri((ranks - offset) / (len(values) + 1 - 2 * offset)))


def smoother(x: Floats, y: Floats, robust: bool = True) -> tuple[Floats, Floats]:
    """Lowess, as R's plots draw it, on at most a few thousand evenly spaced rows."""
    from statsmodels.nonparametric.smoothers_lowess import lowess

    known = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
    known = known[:: max(1, len(known) // SMOOTHED_POINTS)]
    if len(np.unique(x[known])) < 5:
        return np.empty(0), np.empty(0)
    with warnings.catch_warnings(action="ignore"):
        line = lowess(y[known], x[known], it=3 * robust, delta=0.01 * np.ptp(x[known]))
    return line[:, 0], line[:, 1]


def errors_by_level(fit: Fit, labels: Labels, rows: Flags) -> list[LevelError]:
    """`labels` and `rows` run over the shown rows."""
    rows = rows & fit.predictions.scored & (labels.codes >= 0)
    codes, observed, predicted = (
        labels.codes[rows],
        fit.predictions.observed[rows],
        fit.predictions.predicted[rows],
    )
    counts, losses = np.bincount(codes), np.bincount(codes, fit.family.losses(observed, predicted))
    misses = np.bincount(codes, observed - predicted)
    return [
        LevelError(
            labels.levels[code],
            int(counts[code]),
            fit.family.error(losses[code] / counts[code]),
            misses[code] / counts[code],
        )
        for code in np.flatnonzero(counts).tolist()
    ]
