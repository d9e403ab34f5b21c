"""Good models of every size, found greedily, for the exact search to beat."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ...libraries import blas
from ...table import Flags, Floats
from .subset_problem import Records, SubsetProblem

# From this many columns, swapping is so slow that a first answer is wanted sooner.
WIDE = 100
# Keeps sweeps stable on collinear columns. They only propose models, so the bias is harmless.
RIDGE = 1e-9


def warm_start(problem: SubsetProblem, records: Records) -> None:
    """Go up through the sizes and down again, swapping terms at each."""
    if problem.width >= WIDE:
        _forward_selection(problem, records)
    sweep = _Sweep(problem)
    # Far enough past the cap to come down by another way.
    turning_size = 2 * problem.cap + 4
    for _ in sweep.steps(adding=True):
        sweep.swap_while_better()
        records.offer(sweep.model)
        if sweep.model.sum() > turning_size:
            break
    for _ in sweep.steps(adding=False):
        sweep.swap_while_better()
        records.offer(sweep.model)
    _fill_gaps(problem, records)


def _forward_selection(problem: SubsetProblem, records: Records) -> None:
    """Its models are nested, so one factorisation gives every RSS."""
    sweep = _Sweep(problem)
    models = []
    for _ in sweep.steps(adding=True):
        if sweep.model.sum() > problem.cap:
            break
        models.append(sweep.model.copy())
    order_of_entry = np.argsort(-np.sum([sweep.model, *models], axis=0))
    response = problem.factor(order_of_entry)[:, -1]
    rss_by_size = np.cumsum(response[::-1] ** 2)[::-1]
    for model in models:
        records.offer(model, float(rss_by_size[model.sum()]))


class _Sweep:
    """A model, and the cross-products (width + 1, width + 1) swept on its columns."""

    def __init__(self, problem: SubsetProblem) -> None:
        self.problem = problem
        self.model = np.zeros(problem.width, bool)
        self.swept: Floats = np.asfortranarray(problem.data @ problem.data.T)
        self.swept[np.diag_indices(problem.width)] += RIDGE
        self.term_widths = np.bincount(problem.term)[problem.term]  # of each column's term

    def toggle(self, column: int) -> None:
        """Apply the sweep operator, which puts a column into the model or takes it out."""
        products = self.swept[:, column].copy()
        pivot = products[column]
        self.swept = blas.dger(-1 / pivot, products, products, a=self.swept, overwrite_a=True)
        products /= abs(pivot)
        products[column] = -1 / pivot
        self.swept[column] = products
        self.swept[:, column] = products
        self.model[column] = not self.model[column]
        self.problem.tick()

    def steps(self, adding: bool) -> Iterator[None]:
        """Add or drop the term that does best for each of its columns, while any is left."""
        term = self.problem.term
        while True:
            movable = _movable(self.problem, self.model) & (self.model != adding)
            if not movable.any():
                return
            # The fall in RSS, which is negative for the columns that are in.
            gain = self.swept[:-1, -1] ** 2 / self.swept.diagonal()[:-1]
            if not self.problem.unconstrained:
                gain = np.bincount(term, gain)[term] / self.term_widths
            best_term = term[np.where(movable, gain, -np.inf).argmax()]
            for column in (term == best_term).nonzero()[0]:
                self.toggle(column)
            yield

    def swap_while_better(self) -> None:
        """Exchange a one-column term that is in for one that is out, while that lowers the RSS."""
        for _ in range(self.problem.width):  # rounding must not make this cycle for ever
            single = _movable(self.problem, self.model) & (self.term_widths == 1)
            inside = (single & self.model).nonzero()[0]
            outside = (single & ~self.model).nonzero()[0]
            if not (len(inside) and len(outside)):
                return
            diagonal = self.swept.diagonal()
            response = self.swept[:, -1]
            cross = self.swept[inside][:, outside]
            slope = response[inside, None]
            ratio = cross / diagonal[inside, None]
            # (inside, outside): what the newcomer gains, and then what the leaver loses.
            gain = (response[outside] - ratio * slope) ** 2 / (diagonal[outside] - ratio * cross)
            gain += slope * slope / diagonal[inside, None]
            if not self.problem.unconstrained:
                gain[self.problem.needs[outside][:, inside].T] = 0
            leaving, entering = divmod(int(gain.argmax()), len(outside))
            rss = response[-1]
            if not gain[leaving, entering] > 1e-7 * rss:
                return
            self.toggle(inside[leaving])
            self.toggle(outside[entering])


def _movable(problem: SubsetProblem, model: Flags) -> Flags:
    """(width,): the columns whose term may enter, or leave, on its own."""
    if problem.unconstrained:
        return np.ones(problem.width, bool)
    parents = problem.needs & ~problem.needs.T
    has_child_inside = parents[model].any(axis=0)
    has_parent_outside = parents[:, ~model].any(axis=1)
    return np.where(model, ~has_child_inside, ~has_parent_outside)


def _fill_gaps(problem: SubsetProblem, records: Records) -> None:
    """Wide terms step over sizes. Reach those by moving one term of a model that is known."""
    sizes_to_try = list(records.best)
    while sizes_to_try:
        gaps = set(np.flatnonzero(records.to_beat == np.inf).tolist())
        if not gaps:
            return
        problem.tick()
        model, _ = records.best[sizes_to_try.pop()]
        for term in np.unique(problem.term[_movable(problem, model)]):
            moved = model ^ (problem.term == term)
            if np.count_nonzero(moved) in gaps:
                records.offer(moved)
                problem.tick()
        sizes_to_try += gaps & records.best.keys()
