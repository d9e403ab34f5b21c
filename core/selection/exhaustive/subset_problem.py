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


@dataclass(frozen=True, kw_only=True)
class SubsetProblem:
    """The optional columns and the response, less what the forced terms explain.

    A model is a mask of shape (width,), which is true for the columns that are in.
    """

    data: Floats  # (width + 1, width + 1): a row for each column, and the response last
    term: Indices  # (width,): the term of each column
    needs: Flags  # (width, width): [i, j] says that column j is in whenever column i is
    cap: int  # the most columns that a model may have
    unconstrained: bool  # every column is free to enter alone
    tick: Callable[[], None]  # called after each small piece of work; raises to stop the search

    @property
    def width(self) -> int:
        return len(self.term)

    def factor(self, columns: Indices) -> Floats:
        """R (k + 1, k + 1) of these k columns and the response. Below the diagonal is scratch."""
        rows = np.concatenate((self.data[columns], self.data[-1:]))
        packed: Floats = lapack.dgeqrf(rows.T, lwork=32 * len(rows), overwrite_a=True)[0]
        return packed[: len(rows)]

    def rss(self, model: Flags) -> float:
        return float(self.factor(model.nonzero()[0])[-1, -1] ** 2)

    def allowed(self, models: Flags) -> Flags:
        """Whether each of `models` (..., width) has whole terms only, and their parents."""
        if self.unconstrained:
            return np.ones(models.shape[:-1], bool)
        needed = models.astype(np.float32) @ self.needs > 0
        return np.asarray((needed == models).all(axis=-1))


def subset_problem(
    triangle: Floats,
    *,
    columns: Sequence[Sequence[int]],
    parents: Sequence[Collection[int]],
    forced: Collection[int],
    max_size: int | None,
    tick: Callable[[], None],
) -> SubsetProblem:
    """Project out the forced terms and scale the rest. The arguments are `best_subsets`'s."""
    optional_terms = [term for term in range(len(columns)) if term not in forced]
    forced_columns = [column for term in set(forced) for column in columns[term]]
    optional_columns = [column for term in optional_terms for column in columns[term]]
    term_of_column = np.array([term for term in optional_terms for _ in columns[term]], np.intp)
    forced_size = len(forced_columns)
    width = len(optional_columns)

    reordered = triangle[:, [*forced_columns, *optional_columns, -1]]
    factor = np.asarray(np.linalg.qr(reordered, mode="r"))
    data = factor[forced_size:, forced_size:].T.copy()
    # Scale to unit length in two steps, so that no units overflow when squared.
    data[:-1] /= np.abs(data[:-1]).max(axis=1, keepdims=True)
    data[:-1] /= np.linalg.norm(data[:-1], axis=1, keepdims=True)

    term_needs = np.eye(len(columns), dtype=bool)
    for term in optional_terms:
        term_needs[term, list(parents[term])] = True
        if len(columns[term]) > 1:
            # Any basis of a term fits alike, and an orthogonal one gives tighter bounds.
            own = np.flatnonzero(term_of_column == term)
            data[own] = np.linalg.qr(data[own].T)[0].T
    needs = term_needs[term_of_column][:, term_of_column]
    return SubsetProblem(
        data=data,
        term=term_of_column,
        needs=needs,
        cap=width if max_size is None else min(max_size - forced_size, width),
        unconstrained=bool(needs.sum() == width),
        tick=tick,
    )


class Records:
    """The best model of each size so far.

    Each RSS comes from a QR factorisation of the data, never from the tree's updates.
    """

    def __init__(self, problem: SubsetProblem) -> None:
        self.problem = problem
        self.best: dict[int, tuple[Flags, float]] = {}  # from a size to (model, RSS)
        # (width + 1,): the RSS that would set a record. No model beats an impossible size's.
        self.to_beat = np.where(_possible_sizes(problem), np.inf, -np.inf)
        self._rounding = PERFECT * float(problem.data[-1] @ problem.data[-1])

    def offer(self, model: Flags, rss: float | None = None) -> bool:
        """Keep the model if it sets a record, and say whether it did."""
        size = int(np.count_nonzero(model))
        if size > self.problem.cap:
            return False
        if size in self.best and model.tobytes() == self.best[size][0].tobytes():
            return False
        if rss is None:
            rss = self.problem.rss(model)
        if not rss < self.to_beat[size]:
            return False
        self.best[size] = (model.copy(), rss)
        self.to_beat[size] = rss * (1 - TIE) - self._rounding
        return True


def _possible_sizes(problem: SubsetProblem) -> Flags:
    """(width + 1,): the sizes within the cap that whole terms can add up to."""
    sums = 1  # bit s is set when size s can be made
    for term_width in np.bincount(problem.term).tolist():
        sums |= sums << term_width
    return np.array(
        [size <= problem.cap and bool(sums >> size & 1) for size in range(problem.width + 1)]
    )
