"""The training residuals, row by row, and the classical tests on them."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..distributions import chi_square_tail
from ..estimators.factor import solve
from ..estimators.folding import factor_of_frame
from ..libraries import special
from ..models.fit import Fit
from ..models.residuals import Residuals, scored_rows
from ..rows.dataset import Rows, sampled
from ..table import Flags, Floats, Labels

INFLUENTIAL = 10


@dataclass(frozen=True, kw_only=True)
class ResidualTest:
    name: str
    statistic: float
    p_value: float
    verdict: str


@dataclass(frozen=True, kw_only=True)
class Influence:
    row: int
    cooks_distance: float
    leverage: float
    standardised_residual: float


@dataclass(frozen=True, kw_only=True)
class LevelError:
    level: str
    rows: int
    error: float
    bias: float  # the mean of observed less predicted; NaN with several classes


def training_residuals(fit: Fit) -> Residuals:
    """Of every training row or, for a streamed table, of its sample."""
    wanted = partial(_marked_sample, fit.dataset.shown_share)
    rows = fit.dataset.gather(fit.design.columns, wanted, fit.sample.train)
    return Residuals(fit, *scored_rows(fit, rows))


def _marked_sample(share: float, rows: Rows) -> Flags:
    return np.asarray(rows.marks & sampled(rows.block.index, share))


def influential(residuals: Residuals) -> list[Influence]:
    if not residuals.fit.estimates.has_covariance:
        return []
    cooks = np.nan_to_num(residuals.cooks, nan=-1)
    top = np.argpartition(-cooks, min(INFLUENTIAL, len(cooks) - 1))[:INFLUENTIAL]
    return [
        Influence(
            row=int(residuals.rows.block.index[row]) + 1,
            cooks_distance=cooks[row],
            leverage=residuals.leverage[row],
            standardised_residual=residuals.standardised[row],
        )
        for row in sorted(top.tolist(), key=lambda row: (-cooks[row], row))
        if cooks[row] >= 0
    ]


def residual_tests(residuals: Residuals) -> dict[str, ResidualTest]:
    """For a linear model with something left to test."""
    fit = residuals.fit
    errors = residuals.pearson
    if not fit.family.is_gaussian or not fit.summary["df_residual"] >= 2 or not errors.any():
        return {}
    with warnings.catch_warnings(action="ignore"):
        errors = errors / np.abs(errors).max()
        spread, spread_p = _breusch_pagan(residuals, errors)
        order = float(np.sum(np.diff(errors) ** 2) / np.sum(errors**2))
        shape, skew = _jarque_bera(errors)
    order_p = float(2 * special.ndtr(-abs(order - 2) * np.sqrt(len(errors)) / 2))
    or_log = "" if fit.design.scale.gives_medians else ", or a log"
    advice = f"try robust errors{or_log}"
    if not fit.estimator.has_tests:
        advice = "intervals are only rough"
    elif fit.covariance.kind != "classical":
        advice = f"the {fit.covariance.kind} errors allow for that"
    elif fit.design.groupings:
        advice = f"try clustered errors{or_log}" if fit.design.formula.absorbed else "doubt p"
    if_correlated = "if row order matters, doubt p"
    if fit.spec.cluster:
        if_correlated = f"the errors allow for that within {fit.spec.cluster}"
    return {
        "breusch_pagan": _test(
            "Breusch-Pagan",
            (spread, spread_p),
            failed=f"Heteroscedastic: {advice}.",
            passed="No sign of heteroscedasticity.",
        ),
        "durbin_watson": _test(
            "Durbin-Watson",
            (order, order_p),
            failed=f"Autocorrelated: {if_correlated}.",
            passed="No sign of autocorrelation.",
        ),
        "jarque_bera": _test(
            "Jarque-Bera",
            (shape, chi_square_tail(shape, 2)),
            failed=f"Residuals are {'skewed' if abs(skew) > 0.5 else 'not normal'}:"
            " intervals are only rough.",
            passed="The residuals look normal.",
        ),
    }


def _test(name: str, result: tuple[float, float], failed: str, passed: str) -> ResidualTest:
    statistic, chance = map(float, result)
    verdict = failed if chance < 0.05 else passed
    if np.isnan(chance):
        verdict = "There is nothing to test."
    return ResidualTest(name=name, statistic=statistic, p_value=chance, verdict=verdict)


def _jarque_bera(errors: Floats) -> tuple[float, float]:
    """The statistic and the skewness. Importing statsmodels' would take half a second."""
    scores = (errors - errors.mean()) / errors.std()
    squares = scores**2
    skew = float(np.mean(squares * scores))
    excess_kurtosis = float(np.mean(squares**2)) - 3
    return len(errors) / 6 * (skew**2 + excess_kurtosis**2 / 4), skew


def _breusch_pagan(residuals: Residuals, errors: Floats) -> tuple[float, float]:
    """Studentised: the rows times the R² of the squared residuals on the model's columns."""
    design = residuals.fit.design
    frame = replace(residuals.frame, response=errors**2, weights=None, offset=None)
    if design.width >= len(frame) - 1:
        return np.nan, np.nan
    solution = solve(factor_of_frame(design, frame), True, design.from_file)
    if not len(solution.kept) or not solution.total:
        return np.nan, np.nan
    statistic = len(frame) * (1 - solution.rss / solution.total)
    return statistic, chi_square_tail(statistic, len(solution.kept))


def normal_quantiles(values: Floats) -> Floats:
    """Where each value would lie in a normal sample of this size, as R's qqnorm()."""
    ranks = np.empty(len(values))
    ranks[np.argsort(values)] = np.arange(1, len(values) + 1)
    offset = 3 / 8 if len(values) <= 10 else 1 / 2
    return np.asarray(special.ndtri((ranks - offset) / (len(values) + 1 - 2 * offset)))


def errors_by_level(fit: Fit, labels: Labels, rows: Flags) -> list[LevelError]:
    """`labels` and `rows` run over the shown rows."""
    shown = fit.predictions
    rows = rows & shown.scored & (labels.codes >= 0)
    codes = labels.codes[rows]
    counts = np.bincount(codes)
    losses = np.bincount(codes, shown.losses[rows])
    misses = np.bincount(codes, (shown.observed - shown.predicted)[rows])
    return [
        LevelError(
            level=labels.levels[code],
            rows=int(counts[code]),
            error=fit.family.error(losses[code] / counts[code]),
            bias=np.nan if fit.family.shape else misses[code] / counts[code],
        )
        for code in np.flatnonzero(counts).tolist()
    ]
