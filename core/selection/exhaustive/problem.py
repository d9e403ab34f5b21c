"""The subset problem in the form that the search works on, and the best models found so far."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np

from ...libraries import lapack
from ...table import Flags, Floats, Indices

TIE = 1e-12  # sums of squares this close, relatively, are equal
SLACK = 1e-13  # more than the relative rounding in a sum of products
PERFECT = 1e-28  # a share of the response's sum of squares that is only rounding


@dataclass(frozen=True)
class SubsetProblem:
    """The optional columns and the response, less what the forced terms explain. A model is a mask of columns."""

    data: Floats  # (width + 1, width + 1): a row for each column, and the response last
    term: Indices  # of each column
    needs: Flags  # [i, j]: column j is in whenever column i is
    cap: int  # most columns
    plain: bool  # every column is free to enter alone
    tick: Callable[
        [], None
    ]  # to be called after each small piece of work; raises to stop the search

    @property
    def width(self) -> int:
        return len(self.term)

    def factor(self, columns: Indices) -> Floats:
        """The triangular factor of these columns and the response; below the diagonal is scratch."""
        rows = np.concatenate((self.data[columns], self.data[-1:]))
        packed: Floats = lapack.dgeqrf(rows.T, lwork=32 * len(rows), overwrite_a=True)[0]
        return packed[: len(rows)]

    def rss(self, model: Flags) -> float:
        return float(self.factor(model.nonzero()[0])[-1, -1] ** 2)

    def allowed(self, models: Flags) -> Flags:
        """Whether each model has whole terms only, and their parents."""
        if self.plain:
            return np.ones(models.shape[:-1], bool)
        needed = models.astype(np.float32) @ self.needs > 0
        return np.asarray((needed == models).all(axis=-1))


def pose(
    triangle: Floats,
    columns: Sequence[Sequence[int]],
    parents: Sequence[Collection[int]],
    forced: Collection[int],
    cap: int | None,
    tick: Callable[[], None],
) -> SubsetProblem:
    optional = [term for term in range(len(columns)) if term not in forced]
    given = [column for term in set(forced) for column in columns[term]]
    order = [column for term in optional for column in columns[term]]
    factor = np.asarray(np.linalg.qr(triangle[:, [*given, *order, -1]], mode="r"))
    data = factor[len(given) :, len(given) :].T.copy()
    term = np.array([term for term in optional for _ in columns[term]], np.intp)
    data[:-1] /= np.abs(data[:-1]).max(
        axis=1, keepdims=True
    )  # so that no units overflow when squared
    data[:-1] /= np.linalg.norm(data[:-1], axis=1, keepdims=True)
    requires = np.eye(len(columns), dtype=bool)
    for each in optional:
        requires[each, list(parents[each])] = True
        if (
            len(columns[each]) > 1
        ):  # any basis of a term fits alike, and an orthogonal one gives tighter bounds
            own = np.flatnonzero(term == each)
            data[own] = np.linalg.qr(data[own].T)[0].T
    needs = requires[term][:, term]
    cap = len(term) if cap is None else min(cap - len(given), len(term))
    return SubsetProblem(data, term, needs, cap, bool(needs.sum() == len(term)), tick)


class Records:
    """The best model of each size so far. Each RSS comes from a QR factorisation of the data, not from updates."""

    def __init__(self, problem: SubsetProblem) -> None:
        self.problem = problem
        self.best: dict[int, tuple[Flags, float]] = {}
        self._rounding = PERFECT * float(problem.data[-1] @ problem.data[-1])
        self.to_beat = np.where(_possible_sizes(problem), np.inf, -np.inf)  # by size

    def offer(self, model: Flags, rss: float | None = None) -> bool:
        """Keep the model if it sets a record."""
        size = int(np.count_nonzero(model))
        if size > self.problem.cap or (
            size in self.best and model.tobytes() == self.best[size][0].tobytes()
        ):
            return False
        rss = self.problem.rss(model) if rss is None else rss
        if not rss < self.to_beat[size]:
            return False
        self.best[size] = model.copy(), rss
        self.to_beat[size] = rss * (1 - TIE) - self._rounding
        return True


def _possible_sizes(problem: SubsetProblem) -> Flags:
    """Sizes within the cap that whole terms can add up to."""
    sums = 1  # bit s is set when size s can be made
    for width in np.bincount(problem.term).tolist():
        sums |= sums << width
    return np.array(
        [size <= problem.cap and bool(sums >> size & 1) for size in range(problem.width + 1)]
    )
