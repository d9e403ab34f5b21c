"""Fitted coefficients with their uncertainty, in the centred form that both families share."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..design.encoding import Design, Frame
from ..libraries import special
from ..table import Floats, Indices
from .factor import inverse_of, triangle_of


@dataclass(frozen=True, eq=False)
class Estimates:
    """On the fitted scale, prediction = level + (x - centre) . slopes, over the kept columns."""

    kept: Indices
    centre: Floats
    level: float
    slopes: Floats
    root: Floats  # the covariance of (level, slopes) is sigma² root rootᵀ
    sigma: float  # 1 for a logistic model
    df: int | None  # None where tests use the normal distribution

    @property
    def intercept(self) -> float:
        return self.level - float(self.centre @ self.slopes)

    def all_slopes(self, design: Design) -> Floats:
        """One for every column; 0 where there is no estimate."""
        slopes = np.zeros(design.width)
        slopes[self.kept] = self.slopes
        return slopes

    def fitted(self, design: Design, frame: Frame) -> Floats:
        return design.combine(frame, self.all_slopes(design)) + self.intercept

    def whitened(self, design: Design, frame: Frame) -> Floats:
        """Rows whose squared length is the variance of their prediction, over sigma²."""
        root, centre = np.zeros((design.width + 1, len(self.root))), np.zeros(design.width)
        root[self.kept], centre[self.kept] = self.root[1:], self.centre
        wide = range(0) if design.wide_term is None else design.spans[design.wide_term]
        others = np.delete(np.arange(design.width), wide)
        centred = design.narrowed.matrix(frame)[:, :-1] - centre[others]
        whitened: Floats = centred @ root[others] + (self.root[0] - centre[wide] @ root[wide])
        for column, _ in (
            design.entries(frame, design.wide_term) if design.wide_term is not None else ()
        ):
            whitened += root[column]  # a dummy picks one row of the root
        return whitened

    def variances(self, design: Design, frame: Frame) -> Floats:
        """Of each row's prediction, over sigma². Times the row's weight, this is its leverage."""
        result = np.empty(len(frame))
        for chunk in design.chunks(np.arange(len(frame))):
            rows = self.whitened(design, frame.take(slice(chunk[0], chunk[-1] + 1)))
            result[chunk] = np.einsum("ij,ij->i", rows, rows)
        return result

    @property
    def critical(self) -> float:
        """Standard errors to the edge of a 95% interval."""
        return float(special.ndtri(0.975) if self.df is None else special.stdtrit(self.df, 0.975))

    def p_values(self, statistics: Floats) -> Floats:
        tails = (
            special.ndtr(-np.abs(statistics))
            if self.df is None
            else special.stdtr(self.df, -np.abs(statistics))
        )
        return np.asarray(2 * tails)


@dataclass(frozen=True)
class Coefficient:
    """NaN where a figure does not exist."""

    name: str
    estimate: float
    std_error: float
    statistic: float
    p_value: float
    low: float
    high: float


def coefficients(
    design: Design, estimates: Estimates, root: Floats, withheld: frozenset[int]
) -> tuple[Coefficient, ...]:
    """`root` is the scaled root of the covariance. Columns in `withheld` get no test; -1 is the intercept."""
    values, errors = np.full((2, design.width + 1), np.nan)
    places = [0, *(estimates.kept + 1)]
    values[places] = [estimates.intercept, *estimates.slopes]
    errors[places] = np.hypot.reduce(
        np.vstack([root[0] - estimates.centre @ root[1:], root[1:]]), axis=1
    )
    errors[[column + 1 for column in withheld]] = np.nan
    with np.errstate(all="ignore"):
        statistics = values / errors
    reach = estimates.critical * errors
    table = np.array(
        [values, errors, statistics, estimates.p_values(statistics), values - reach, values + reach]
    )
    rows = [
        Coefficient(name, *row)
        for name, row in zip(("(Intercept)", *design.names), table.T.tolist(), strict=True)
    ]
    return tuple(rows if design.formula.intercept else rows[1:])


def wald(slopes: Floats, root: Floats) -> float:
    """The chi-square statistic for these slopes being zero, from their rows of the covariance's root."""
    triangle = triangle_of(root.T.copy())
    if not np.all(np.isfinite(triangle)) or not np.all(triangle.diagonal()):
        return np.nan
    return float(np.sum((slopes @ inverse_of(triangle)) ** 2))
