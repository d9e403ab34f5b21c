"""The variances of groups of coefficients, learned by marginal likelihood from cross products.

A ridge penalty is a normal prior: the smaller a group's variance, the more it is shrunk. With the
free columns projected out first, the marginal likelihood is REML's. MacKay's fixed point finds its
maximum: a variance is its group's sum of squared coefficients over their effective number.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...jobs import checkpoint
from ...libraries import lapack
from ...table import Floats, Indices

LEAST = 1e-9  # a variance times the information on its columns stays between these
MOST = 1e11


@dataclass(frozen=True, eq=False)
class RidgeFit:
    coefficients: Floats  # (columns,)
    effective: Floats  # (columns,): how much of a degree of freedom each uses
    explained: float  # the fall in the penalised sum of squares


class RidgeProblem:
    """Least squares as `XᵀX` and `Xᵀy`, to be solved under one set of variances after another."""

    def __init__(self, root: Floats, products: Floats, rows: int) -> None:
        """`rootᵀ root` is `XᵀX` for so many rows, and `products` is `Xᵀy`."""
        self.gram = root.T @ root
        self.products = products
        self.few_rows: tuple[Floats, Floats] | None = None
        if len(products) > 1.3 * rows and self.gram.any():
            self.few_rows = self._equivalent_rows()

    def _equivalent_rows(self) -> tuple[Floats, Floats]:
        """An X and a y with these cross products, and no more rows than their rank."""
        smallest = 1e-12 * self.gram.diagonal().max()
        triangle, pivots, rank, _ = lapack.dpstrf(self.gram, tol=smallest)
        x = np.empty((rank, len(self.gram)))
        x[:, pivots - 1] = np.triu(triangle[:rank])
        y = lapack.dtrtrs(triangle[:rank, :rank], self.products[pivots[:rank] - 1], trans=1)[0]
        return x, y

    def solve(self, variances: Floats) -> RidgeFit:
        """`variances` has one for each column, as a multiple of the dispersion."""
        spreads = np.sqrt(variances)
        if self.few_rows is None:
            scaled = self.gram * spreads
            scaled *= spreads[:, None]
            inverse = _inverse_root_of_one_plus(scaled)
            standard = inverse @ (inverse.T @ (spreads * self.products))
            effective = 1 - np.einsum("ij,ij->i", inverse, inverse)
        else:
            x, y = self.few_rows
            scaled = x * spreads
            inverse = _inverse_root_of_one_plus(scaled @ scaled.T)
            whitened = inverse.T @ scaled
            standard = whitened.T @ (inverse.T @ y)
            effective = np.einsum("ij,ij->j", whitened, whitened)
        coefficients = standard * spreads
        return RidgeFit(coefficients, np.maximum(effective, 0), float(coefficients @ self.products))


def _inverse_root_of_one_plus(symmetric: Floats) -> Floats:
    """A triangle U with `U Uᵀ = (I + symmetric)⁻¹`. The matrix is overwritten."""
    symmetric.flat[:: len(symmetric) + 1] += 1
    triangle = lapack.dpotrf(symmetric.T, overwrite_a=True)[0]
    return np.asarray(lapack.dtrtri(triangle, overwrite_c=True)[0])


@dataclass(frozen=True, eq=False, kw_only=True)
class Prior:
    """How the columns share variances, and how far groups of one kind pool theirs."""

    group_of: Indices  # (columns,)
    kind_of: Indices  # (groups,)
    pooling: float  # the degrees of freedom that pull a variance to its kind's; 0 for plain REML
    tolerance: float  # in degrees of freedom: a smaller move is not made
    largest: float = np.inf  # of any variance


@dataclass(frozen=True)
class Dispersion:
    """Known, or else learned beside the variances from `yᵀy` and its degrees of freedom."""

    known: float | None = None
    squares: float = 0.0
    df: float = 1.0

    def given(self, fit: RidgeFit) -> float:
        if self.known is not None:
            return self.known
        return max(self.squares - fit.explained, 1e-14 * self.squares, 1e-300) / max(self.df, 1)


def learn_variances(
    problem: RidgeProblem, prior: Prior, dispersion: Dispersion, start: Floats, steps: int
) -> tuple[Floats, RidgeFit]:
    """Each group's variance over the dispersion, after at most so many steps, and their fit."""
    information = _sums(prior.group_of, problem.gram.diagonal())
    information = np.maximum(information, 1e-6 * information.max() or 1)
    highest = np.minimum(MOST / information, prior.largest)
    lowest = np.minimum(LEAST / information, highest)
    variances = np.clip(start, lowest, highest)
    fit = problem.solve(variances[prior.group_of])
    for _ in range(steps):
        checkpoint()
        effective = _sums(prior.group_of, fit.effective)
        squares = _sums(prior.group_of, fit.coefficients**2) / dispersion.given(fit)
        better = np.clip(_updated(prior, variances, squares, effective), lowest, highest)
        if _is_settled(prior, effective, np.log(better / variances)):
            break
        variances = better
        fit = problem.solve(variances[prior.group_of])
    return variances, fit


def _sums(groups: Indices, values: Floats) -> Floats:
    return np.bincount(groups, values).astype(float)


def _updated(prior: Prior, variances: Floats, squares: Floats, effective: Floats) -> Floats:
    evidence = effective + prior.pooling + 1e-300
    if not prior.pooling:
        return squares / evidence
    # The scale of the inverse chi-square from which a kind's variances are taken to be drawn.
    shares = 1 / (evidence * variances)
    pooled = _sums(prior.kind_of, shares * squares)
    pooled /= _sums(prior.kind_of, shares * effective) + 1e-300
    return np.asarray((squares + prior.pooling * pooled[prior.kind_of]) / evidence)


def _is_settled(prior: Prior, effective: Floats, log_changes: Floats) -> bool:
    """Many small groups may matter together, so their kind's move counts too."""
    # A group that is all but shrunk away may still be on its way back.
    moves = np.where(log_changes > 0, np.maximum(effective, prior.tolerance), effective)
    moves = moves * log_changes
    sizes = np.maximum(_sums(prior.kind_of, effective), 1)
    together = np.abs(_sums(prior.kind_of, moves)) / np.sqrt(sizes)
    return bool(max(np.abs(moves).max(), together.max()) < prior.tolerance)
