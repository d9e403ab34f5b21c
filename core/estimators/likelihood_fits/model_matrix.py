"""The model matrix of some rows, for work that passes over them again and again.

A small matrix is kept. A large one is encoded afresh, block by block, on each pass, so the work
streams and runs on a cluster.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from operator import add
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ...design.encoding import Design
from ...jobs import current, each
from ...limits import memory_budget
from ...rows.dataset import Dataset, Rows
from ...table import Floats, Indices
from ..by_level import ByLevel
from ..factor import PENALISED, Factor, triangle_of_columns

Result = TypeVar("Result")
KEPT_CELLS = 6_000_000
CHUNK_ROWS = 8_192  # so that a chunk's results for many models stay in the processor's cache


@dataclass(frozen=True, eq=False, kw_only=True)
class Chunk:
    """Some rows of `[1, X - centre]`. A wide category is kept as codes, and not as dummies."""

    design: Design
    centre: Floats  # (width,)
    dense: Floats  # (rows, the other columns + 1): those columns centred, then y
    codes: NDArray[Any] | None  # each row's level of the wide category
    response: Floats
    weights: Floats | None
    offset: Floats | None
    folds: Indices

    def __len__(self) -> int:
        return len(self.dense)

    @property
    def prior_weights(self) -> Floats:
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def _level_count(self) -> int:
        term = self.design.formula.terms[self.design.wide_term or 0]
        return len(self.design.levels[term.text])

    def times(self, parameters: Floats) -> Floats:
        """From (1 + width, ...) to (rows, ...), without the offset."""
        flat = parameters.reshape(len(parameters), -1)
        wide = self.design.wide_span
        slopes = flat[1:]
        product = self.dense[:, :-1] @ (np.delete(slopes, wide, axis=0) if wide else slopes)
        product += flat[0] - self.centre[wide] @ slopes[wide]
        if self.codes is not None:
            baselines = self._level_count - len(wide)
            product += np.pad(slopes[wide], ((baselines, 0), (0, 0)))[self.codes]
        return np.asarray(product.reshape(len(self), *parameters.shape[1:]))

    def linear(self, parameters: Floats) -> Floats:
        """The linear predictor: from (1 + width, ...) to (rows, ...)."""
        product = self.times(parameters)
        if self.offset is not None:
            product += self.offset.reshape(-1, *[1] * (product.ndim - 1))
        return product

    def transposed_times(self, values: Floats) -> Floats:
        """From (rows, ...) to (1 + width, ...)."""
        flat = values.reshape(len(self), -1)
        totals = np.ones(len(self)) @ flat
        sums = self.dense[:, :-1].T @ flat
        if self.codes is not None:
            wide = self.design.wide_span
            by_level = np.array([np.bincount(self.codes, one, self._level_count) for one in flat.T])
            centred = by_level.T[-len(wide) :] - np.outer(self.centre[wide], totals)
            sums = np.vstack([sums[: wide.start], centred, sums[wide.start :]])
        return np.vstack([totals, sums]).reshape(-1, *values.shape[1:])

    def folded(self, weights: Floats, free: Indices, inflation: float) -> Factor | ByLevel:
        """For these parameters, under weights of 0 or more. `ModelMatrix.root_of` reads it."""
        wide = self.design.wide_span
        columns = np.append(free[free > 0] - 1, self.design.width)  # as in any factor, y is last
        after = columns[columns >= wide.stop] - len(wide)
        dense = self.dense[:, np.concatenate([columns[columns < wide.start], after])]
        weights = np.maximum(weights, 1e-200)
        inflation = PENALISED if self.design.shrinks else inflation
        if self.codes is None:
            return Factor.of(dense, weights, inflation)
        return ByLevel.of(dense, self.codes, self._level_count, weights, inflation)


@dataclass(frozen=True, eq=False, kw_only=True)
class ModelMatrix:
    dataset: Dataset
    design: Design
    folds: NDArray[np.signedinteger]  # for every row of the dataset; -1 leaves it out
    centre: Floats  # (width,)

    @cached_property
    def rows(self) -> int:
        return int(np.count_nonzero(self.folds >= 0))

    @cached_property
    def _kept(self) -> list[Chunk] | None:
        cells = self.rows * (self.design.narrowed.width + 4)
        if current().cluster or cells > min(KEPT_CELLS, memory_budget() // 100):
            return None
        work = partial(_chunk_list, self.design, self.centre)
        blocks = self.dataset.map(work, self.design.columns, marks=self.folds)
        return [chunk for chunks in blocks for chunk in chunks]

    def total(self, work: Callable[[Chunk], Result], label: str = "") -> Result:
        """The sum of `work` over the chunks, of which there must be at least one."""
        if self._kept is not None:
            return reduce(add, each(partial(_quietly, work), self._kept, label))
        on_block = partial(_block_total, work, self.design, self.centre)
        parts = self.dataset.map(on_block, self.design.columns, label, self.folds)
        return reduce(add, (part for part in parts if part is not None))

    def root_of(self, folded: Factor | ByLevel, free: Indices) -> Floats:
        """The triangle R with `RᵀR = ZᵀWZ`, where Z is these columns of `[1, X - centre]`."""
        wide = self.design.wide_span
        held = np.union1d(free, np.append(0, np.array(wide, np.intp) + 1))
        start = int(np.searchsorted(held, wide.start, "right")) - 1
        dummies = range(start, start + len(wide))
        factor = folded.spelled_out(dummies) if isinstance(folded, ByLevel) else folded
        root = np.zeros((len(held), len(held)))
        root[0, 0] = 1
        root[0, 1:] = factor.mean[:-1]
        root[0, 1:][dummies] -= self.centre[wide]
        root[0] *= np.sqrt(factor.weight)
        root[1:, 1:] = factor.triangle[:-1, :-1]
        return triangle_of_columns(root, np.searchsorted(held, free))


@np.errstate(all="ignore")
def _quietly(work: Callable[[Chunk], Result], chunk: Chunk) -> Result:
    return work(chunk)


def _block_total(
    work: Callable[[Chunk], Result], design: Design, centre: Floats, rows: Rows
) -> Result | None:
    total: Any = None
    for chunk in _chunks(design, centre, rows):
        total = work(chunk) if total is None else total + work(chunk)
    found: Result | None = total
    return found


def _chunk_list(design: Design, centre: Floats, rows: Rows) -> list[Chunk]:
    return list(_chunks(design, centre, rows))


def _chunks(design: Design, centre: Floats, rows: Rows) -> Iterator[Chunk]:
    frame = design.frame(rows.block)
    wanted = np.flatnonzero((rows.marks >= 0) & frame.known)
    dense_centre = np.append(np.delete(centre, design.wide_span), 0)
    size = min(
        CHUNK_ROWS, max(4 * design.narrowed.width, KEPT_CELLS // (design.narrowed.width + 1))
    )
    for start in range(0, len(wanted), size):
        places = wanted[start : start + size]
        part = frame.take(places)
        dense = design.narrowed.matrix(part)
        dense -= dense_centre
        wide = design.wide_term
        yield Chunk(
            design=design,
            centre=centre,
            dense=dense,
            codes=None if wide is None else part.variables[design.formula.terms[wide].text],
            response=part.response,
            weights=part.weights,
            offset=part.offset,
            folds=rows.marks[places].astype(np.intp),
        )
