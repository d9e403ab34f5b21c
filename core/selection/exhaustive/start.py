"""Good models of every size, found greedily, for the exact search to beat."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import takewhile

import numpy as np

from ...libraries import blas
from ...table import Flags, Floats
from .problem import Records, SubsetProblem

WIDE = 100  # from this many columns, swapping is slow enough for a first answer to be wanted sooner
RIDGE = 1e-9  # keeps sweeps stable on collinear columns; they only propose models, so the bias is harmless


def warm_start(problem: SubsetProblem, records: Records) -> None:
    """Walk up through the sizes and down again, swapping terms at each."""
    if problem.width >= WIDE:
        _forward_path(problem, records)
    walk = _Walk(problem)
    for _ in walk.steps(adding=True):
        walk.swaps()
        records.offer(walk.model)
        if (
            walk.model.sum() > 2 * problem.cap + 4
        ):  # far enough past the cap to come down by another way
            break
    for _ in walk.steps(adding=False):
        walk.swaps()
        records.offer(walk.model)
    _fill_gaps(problem, records)


def _forward_path(problem: SubsetProblem, records: Records) -> None:
    """Plain forward selection. Its models are nested, so one factorisation gives every RSS."""
    walk = _Walk(problem)
    models = [
        walk.model.copy()
        for _ in takewhile(lambda _: walk.model.sum() <= problem.cap, walk.steps(adding=True))
    ]
    response = problem.factor(np.argsort(-np.sum([walk.model, *models], axis=0)))[:, -1]
    unexplained = np.cumsum(response[::-1] ** 2)[::-1]
    for model in models:
        records.offer(model, float(unexplained[model.sum()]))


class _Walk:
    """A model, and the cross-products swept on its columns."""

    def __init__(self, problem: SubsetProblem) -> None:
        self.problem = problem
        self.model = np.zeros(problem.width, bool)
        self.swept: Floats = np.asfortranarray(problem.data @ problem.data.T)
        self.swept[np.diag_indices(problem.width)] += RIDGE
        self.widths = np.bincount(problem.term)[problem.term]

    def toggle(self, column: int) -> None:
        line = self.swept[:, column].copy()
        pivot = line[column]
        self.swept = blas.dger(-1 / pivot, line, line, a=self.swept, overwrite_a=True)
        line /= abs(pivot)
        line[column] = -1 / pivot
        self.swept[column] = self.swept[:, column] = line
        self.model[column] = not self.model[column]
        self.problem.tick()

    def steps(self, adding: bool) -> Iterator[None]:
        """Add or drop the term that does best for each of its columns, while any is left."""
        problem, term = self.problem, self.problem.term
        while (movable := _movable(problem, self.model) & (self.model != adding)).any():
            gain = (
                self.swept[:-1, -1] ** 2 / self.swept.diagonal()[:-1]
            )  # negative for columns that are in
            if not problem.plain:
                gain = np.bincount(term, gain)[term] / self.widths
            for column in (term == term[np.where(movable, gain, -np.inf).argmax()]).nonzero()[0]:
                self.toggle(column)
            yield

    def swaps(self) -> None:
        """Exchange one-column terms while that helps."""
        for _ in range(self.problem.width):  # rounding must not make this cycle for ever
            single = _movable(self.problem, self.model) & (self.widths == 1)
            inside, outside = (
                (single & self.model).nonzero()[0],
                (single & ~self.model).nonzero()[0],
            )
            if not (len(inside) and len(outside)):
                return
            diagonal, response = self.swept.diagonal(), self.swept[:, -1]
            cross = self.swept[inside][:, outside]
            slope, ratio = response[inside, None], cross / diagonal[inside, None]
            gain = (response[outside] - ratio * slope) ** 2 / (diagonal[outside] - ratio * cross)
            gain += slope * slope / diagonal[inside, None]
            if not self.problem.plain:
                gain[self.problem.needs[outside][:, inside].T] = 0
            leaving, entering = divmod(int(gain.argmax()), len(outside))
            if not gain[leaving, entering] > 1e-7 * response[-1]:
                return
            self.toggle(inside[leaving])
            self.toggle(outside[entering])


def _movable(problem: SubsetProblem, model: Flags) -> Flags:
    """Columns whose term may enter, or leave, on its own."""
    if problem.plain:
        return np.ones(problem.width, bool)
    parents = problem.needs & ~problem.needs.T
    return np.where(model, ~parents[model].any(axis=0), ~parents[:, ~model].any(axis=1))


def _fill_gaps(problem: SubsetProblem, records: Records) -> None:
    """Wide terms step over sizes; reach those by moving one term of a model that is known."""
    waiting = list(records.best)
    while waiting and (gaps := set(np.flatnonzero(records.to_beat == np.inf).tolist())):
        problem.tick()
        model = records.best[waiting.pop()][0]
        for term in np.unique(problem.term[_movable(problem, model)]):
            moved = model ^ (problem.term == term)
            if np.count_nonzero(moved) in gaps:
                records.offer(moved)
                problem.tick()
        waiting += gaps & records.best.keys()
