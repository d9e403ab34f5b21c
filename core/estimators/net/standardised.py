"""The lasso, ridge and elastic net on one set of rows, with glmnet's scaling.

The objective is `deviance / (2 weight) + lambda (alpha |b|₁ + (1 - alpha) |b|₂² / 2)`, where `b`
holds the slopes of the columns once each has been divided by its standard deviation.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from ...table import Floats
from ..factor import EXACT as CONSTANT
from ..factor import Factor, triangle_of_products
from ..likelihood_fits.likelihood import Evaluation
from .coordinate_descent import EXACT, Objective
from .curvature import Curvature


@dataclass(frozen=True, eq=False, kw_only=True)
class Moments:
    """A factor of `[X y]` without its empty rows, so that few rows of many columns stay small."""

    weight: float
    mean: Floats  # (width + 1,)
    root: Floats  # (any, width + 1): its cross products are those of the centred columns

    @staticmethod
    def of(factor: Factor) -> Moments:
        return Moments(weight=factor.weight, mean=factor.mean, root=_filled(factor.triangle))

    def about(self, centre: Floats) -> Floats:
        """A root of the cross products of the columns less `centre`."""
        return np.vstack([self.root, math.sqrt(self.weight) * (self.mean - centre)])

    def squares(self, parameters: Floats) -> Floats:
        """Each model's residual sum of squares. A row has its intercept, then its slopes."""
        slopes = parameters[:, 1:].T
        residuals = self.root[:, -1:] - self.root[:, :-1] @ slopes
        biases = self.mean[-1] - self.mean[:-1] @ slopes - parameters[:, 0]
        return np.asarray(np.sum(residuals**2, axis=0) + self.weight * biases**2)

    @cached_property
    def scales(self) -> Floats:
        """(width,): each column's standard deviation, or 0 if it is constant."""
        spreads = np.linalg.norm(self.root[:, :-1], axis=0) / math.sqrt(self.weight)
        return np.where(spreads > CONSTANT * np.abs(self.mean[:-1]), spreads, 0)

    @cached_property
    def inverse_scales(self) -> Floats:
        """0 for a constant column, which so never enters."""
        return np.divide(1, self.scales, out=np.zeros_like(self.scales), where=self.scales > 0)

    def curvature(self, root: Floats) -> Curvature:
        """From a root of the information about the slopes."""
        return Curvature(np.asfortranarray(root) * (self.inverse_scales / math.sqrt(self.weight)))


def pooled(parts: Sequence[Moments], sets: Iterable[Sequence[int]]) -> Iterator[Moments]:
    """The moments of each set of parts. A part's cross products are made once for all the sets."""
    products = cache(lambda place: parts[place].root.T @ parts[place].root)
    for places in sets:
        weights = np.array([parts[place].weight for place in places])
        means = np.array([parts[place].mean for place in places])
        mean = means[0] + np.average(means - means[0], axis=0, weights=weights)
        between = np.sqrt(weights)[:, None] * (means - mean)
        roots = [between, *(parts[place].root for place in places)]
        if sum(map(len, roots)) > len(mean):
            root = triangle_of_products(sum(map(products, places), between.T @ between))
        else:
            root = np.vstack(roots)
        yield Moments(weight=float(weights.sum()), mean=mean, root=root)


class LinearNet:
    """For least squares, the moments are all that is needed."""

    def __init__(self, moments: Moments, intercept: bool, alpha: float) -> None:
        self.moments = moments
        self.alpha = alpha
        self.centre = moments.mean * intercept
        root = moments.about(self.centre)
        response = root[:, -1] / math.sqrt(moments.weight)
        self.curvature = moments.curvature(root[:, :-1])
        self.products = self.curvature.root.T @ response
        spread = float(np.linalg.norm(response))
        self.total = moments.weight * spread**2
        varies = spread > CONSTANT * abs(self.centre[-1])
        self.products *= varies
        self.response_scale = spread if varies else 1.0

    def l2(self, strength: float) -> float:
        return strength * (1 - self.alpha) / self.response_scale

    def solve(self, strength: float, start: Floats, tolerance: float = EXACT) -> Floats:
        """The intercept and then the slopes, as `start` is."""
        objective = Objective(
            curvature=self.curvature,
            products=self.products,
            l1=strength * self.alpha,
            l2=self.l2(strength),
        )
        found = objective.minimum(start[1:] * self.moments.scales, tolerance)
        slopes = found * self.moments.inverse_scales
        return np.append(self.centre[-1] - self.centre[:-1] @ slopes, slopes)


@dataclass(eq=False, kw_only=True)
class LikelihoodNet:
    """The `Regulariser` for the reweighting loop. It keeps the last information that it saw."""

    moments: Moments
    intercept: bool
    alpha: float
    strength: float
    tolerance: float = EXACT
    information_root: Floats | None = None
    curvature: Curvature | None = None

    def l2(self, strength: float) -> float:
        return strength * (1 - self.alpha)

    def value(self, point: Floats) -> float:
        slopes = point[1:] * self.moments.scales
        l1_part = self.strength * self.alpha * np.abs(slopes).sum()
        l2_part = self.l2(self.strength) * (slopes @ slopes) / 2
        return float(2 * self.moments.weight * (l1_part + l2_part))

    def step(self, point: Floats, at: Evaluation) -> Floats:
        moments = self.moments
        if at.information_root is not None:
            self.information_root = _filled(at.information_root)
            self.curvature = moments.curvature(self.information_root[self.intercept :, 1:])
        assert self.information_root is not None
        assert self.curvature is not None
        # The level is free, so it is solved for last: the root's first row says how it moves.
        of_level = self.information_root[0]
        shifts = of_level[1:] / of_level[0] * self.intercept
        score = (at.score[1:] - shifts * at.score[0]) * moments.inverse_scales / moments.weight
        start = point[1:] * moments.scales
        objective = Objective(
            curvature=self.curvature,
            products=score + self.curvature.times(start),
            l1=self.strength * self.alpha,
            l2=self.l2(self.strength),
        )
        change = objective.minimum(start, self.tolerance) * moments.inverse_scales - point[1:]
        level_change = self.intercept * at.score[0] / of_level[0] ** 2 - shifts @ change
        return np.append(level_change, change)


def _filled(triangle: Floats) -> Floats:
    return triangle[triangle.any(axis=1)]
