"""Quick fits of many subsets of one design."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import Protocol

import numpy as np

from ..estimators.factor import Factor, inverse_of, longest_rows, solve, triangle_of, without_column
from ..estimators.likelihood_fits.glm import Glm
from ..estimators.likelihood_fits.reweighting import SEPARATED, Maximum
from ..table import Floats, Indices
from .space import Space, Terms

FOLD_RIDGE = 1e-6  # gives a slope of 0 to a column that is constant in one fold, and no more


@dataclass(frozen=True, eq=False)
class Fits:
    deviances: Floats  # of each model; for least squares, the residual sum of squares
    # (1 + width, models, *family.shape): the intercept, then a slope for every column of the
    # design. Few criteria ask for it.
    coefficients: Callable[[], Floats]


class Fitter(Protocol):
    def around(self, current: Terms, changes: Sequence[int]) -> Fits:
        """The current model, then that model with each of these terms added or dropped."""


class LeastSquaresFitter:
    """Works on the factor, with columns scaled to length 1, so its cost is free of the rows."""

    def __init__(self, space: Space, factor: Factor, ridge: float = 0.0) -> None:
        intercept = space.design.formula.intercept
        lengths = np.hypot.reduce(space.factor.about(intercept), axis=0)
        self.space = space
        self.lengths = np.append(np.where(lengths > 0, lengths, 1)[:-1], 1)
        self.mean = factor.mean * intercept
        self.root = longest_rows(factor.about(intercept), factor.rows + 1) / self.lengths
        self.ridge = ridge
        self._last: tuple[list[int], Floats] = [], self.root

    def _triangle_of(self, inside: list[int], outside: list[int]) -> Floats:
        """Backward elimination asks for the last columns less a few, which needs no new QR."""
        last, triangle = self._last
        wanted = set(inside)
        gone = [place for place, column in enumerate(last) if column not in wanted]
        follows = last and not outside and [column for column in last if column in wanted] == inside
        if follows and len(gone) < 4:
            triangle = reduce(without_column, reversed(gone), triangle)
        else:
            rows = self.root[:, [*inside, *outside, -1]]
            if self.ridge:  # the other columns get theirs as each is added
                rows = np.vstack([rows, self.ridge * np.eye(len(inside), rows.shape[1])])
            triangle = triangle_of(rows)[: max(len(rows), len(inside) + 1)]
        self._last = ([] if outside else inside), triangle
        return triangle

    def around(self, current: Terms, changes: Sequence[int]) -> Fits:
        apart = [term for term in changes if self.space.changes_spares(current, term)]
        together = [term for term in changes if term not in apart]
        parts = [self._updated(current ^ {term}, ()) for term in apart]
        parts.append(self._updated(current, together))
        place_of = {term: place for place, term in enumerate([*apart, None, *together])}
        order = [place_of[term] for term in (None, *changes)]
        deviances = np.concatenate([part.deviances for part in parts])[order]
        return Fits(deviances, lambda: np.hstack([part.coefficients() for part in parts])[:, order])

    def _updated(self, current: Terms, changes: Sequence[int]) -> Fits:
        """From one factor, for changes that add or drop just a term's usual columns."""
        space = self.space
        inside = space.columns_of(current)
        outside = space.usual_columns(set(changes) - current)
        columns = inside + outside
        base = _Base.of(self._triangle_of(inside, outside), len(inside))
        place_of = {column: place for place, column in enumerate(columns)}
        deviances = np.full(len(changes) + 1, base.rss)
        moves = []
        # Changes of one direction and one width are solved together, as a stack of small problems.
        kinds = [(term in current, len(space.columns[term])) for term in changes]
        for kind in set(kinds):
            models = np.array([number + 1 for number, own in enumerate(kinds) if own == kind])
            terms = (changes[model - 1] for model in models)
            at = np.array([[place_of[column] for column in space.columns[term]] for term in terms])
            move = base.dropping(at) if kind[0] else base.adding(at, space.wide, self.ridge)
            deviances[models] = move.rss
            moves.append((models, at, move))

        def coefficients() -> Floats:
            slopes = np.zeros((len(columns), len(deviances)))
            slopes[: len(inside)] = base.slopes[:, None]
            for models, at, move in moves:
                slopes[: len(inside), models] -= base.inverse @ move.pull
                slopes[at, models[:, None]] = move.own_slopes
            found = np.zeros((len(self.mean), len(deviances)))
            found[1:][columns] = slopes / self.lengths[columns, None]
            found[0] = self.mean[-1] - self.mean[:-1] @ found[1:]
            return found

        return Fits(deviances, coefficients)


@dataclass(frozen=True, eq=False)
class _Moves:
    rss: Floats  # (changes,)
    pull: Floats  # (present columns, changes): on the present slopes, before the inverse
    own_slopes: Floats  # (changes, their width)


@dataclass(frozen=True, eq=False, kw_only=True)
class _Base:
    """A fit on the first columns of a triangle. Each row of `at` is one change's columns."""

    upper: Floats
    residuals: Floats
    inverse: Floats
    slopes: Floats
    rss: float

    @staticmethod
    def of(triangle: Floats, size: int) -> _Base:
        inverse = inverse_of(triangle[:size, :size])
        left = triangle[size:, -1]
        return _Base(
            upper=triangle[:size],
            residuals=triangle[size:],
            inverse=inverse,
            slopes=inverse @ triangle[:size, -1],
            rss=float(left @ left),
        )

    def dropping(self, at: Indices) -> _Moves:
        basis, small = np.linalg.qr(self.inverse[at].transpose(0, 2, 1))
        lost = np.linalg.solve(small.transpose(0, 2, 1), self.slopes[at][..., None])
        rss = self.rss + (lost**2).sum(axis=(1, 2))
        return _Moves(rss, (basis @ lost)[..., 0].T, np.zeros(at.shape))

    def adding(self, at: Indices, may_repeat: bool, ridge: float) -> _Moves:
        count, width = at.shape
        if width >= len(self.residuals) and not ridge:
            no_pull = np.zeros((len(self.slopes), count))
            return _Moves(np.full(count, np.inf), no_pull, np.zeros(at.shape))
        rows = self.residuals.T[np.pad(at, ((0, 0), (0, 1)), constant_values=-1)].mT  # y is last
        if ridge:
            below = np.broadcast_to(ridge * np.eye(width, width + 1), (count, width, width + 1))
            rows = np.concatenate([rows, below], axis=1)
        triangles: Floats = np.asarray(np.linalg.qr(rows, mode="r"))
        small = triangles[:, :-1, :-1]
        least = np.abs(small.diagonal(axis1=1, axis2=2)).min(axis=1)
        redundant = least <= (1e-7 if may_repeat else 0)
        small[redundant] = np.eye(width)
        own = np.linalg.solve(small, triangles[:, :-1, -1:])[..., 0].astype(float)
        rss = triangles[:, -1, -1] ** 2
        pull = np.einsum("kmw,mw->km", self.upper[:, at], own)
        return _Moves(np.where(redundant, np.inf, rss), pull, own)


class LikelihoodFitter:
    """Fits the current model, and then all of its neighbours together, starting from it."""

    def __init__(self, space: Space, glm: Glm, absent: Collection[int] = ()) -> None:
        """`absent` columns have no estimate in these rows, and get a slope of 0."""
        self.space = space
        self.glm = glm
        self.absent = absent
        self.known: dict[Terms, tuple[float, Floats]] = {}
        self._last_without: dict[int, Terms] = {}  # for each term, the last model that dropped it
        self._fit = lru_cache(maxsize=1)(self._maximum)

    def around(self, current: Terms, changes: Sequence[int]) -> Fits:
        models = [current, *(current ^ {term} for term in changes)]
        if new := [terms for terms in models if terms not in self.known]:
            centre = self._fit(current)
            new = [terms for terms in new if terms != current]
            starts = [self.glm.near(centre, self._columns(terms)) for terms in new]
            for terms, best in zip(new, self.glm.refit(starts), strict=True):
                self._keep(terms, best)
                if best.converged:
                    self._last_without.update(dict.fromkeys(current - terms, terms))
        coefficients = np.stack([self.known[terms][1] for terms in models], axis=1)
        coefficients[0] -= np.tensordot(self.glm.matrix.centre, coefficients[1:], axes=1)
        return Fits(np.array([self.known[terms][0] for terms in models]), lambda: coefficients)

    def least_deviance(self, current: Terms, dropped: int) -> float:
        """A bound without a fit: no model has less deviance than one that holds all its terms."""
        earlier = self._last_without.get(dropped, current)
        larger = [current, earlier] if earlier >= current - {dropped} else [current]
        # Deviances this close are ties, as those of all separated models are.
        tie = 2 * SEPARATED * self.glm.factor.weight / self.glm.factor.rows
        return max(self.known[terms][0] for terms in larger) + tie

    def _columns(self, terms: Terms) -> list[int]:
        columns = [column for column in self.space.columns_of(terms) if column not in self.absent]
        if not self.space.wide:
            return columns
        design = self.space.design  # a wide table's candidates may repeat each other
        factor = self.glm.factor.of_columns(columns)
        kept = solve(factor, design.formula.intercept, design.from_file[columns]).kept
        return [columns[place] for place in kept]

    def _maximum(self, terms: Terms) -> Maximum:
        start = self.known[terms][1] if terms in self.known else None
        best = self.glm.maximum(self._columns(terms), start)
        self._keep(terms, best)
        return best

    def _keep(self, terms: Terms, best: Maximum) -> None:
        self.known[terms] = best.deviance, best.parameters
