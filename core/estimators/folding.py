"""The second stage of a fit: encode the rows, and fold them into one factor for each fold."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate, chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..design.encoding import Design
from ..design.frame import Frame
from ..design.sample import Sample
from ..errors import FitbenchError
from ..formula.values import LARGEST
from ..rows.dataset import Dataset, Rows
from ..rows.folds import Folds
from ..table import Flags, Floats
from .base import FoldFactors
from .by_level import ByLevel
from .factor import MILD_INFLATION, PENALISED, Factor

Marks = NDArray[np.signedinteger]  # each row's fold, or -1 for a row that is left out


def fold_factors(dataset: Dataset, design: Design, folds: Marks) -> dict[int, Factor]:
    """By fold, in order, for those that have rows."""
    blocks = dataset.map(partial(_fold_block, design), design.columns, "Fitting", folds)
    with np.errstate(all="ignore"):
        factors = _finished(design, chain.from_iterable(blocks))
        if factors:
            _refuse_extremes(design, list(factors.values()))
    return factors


def factors_by_fold(dataset: Dataset, sample: Sample, folds: Folds) -> FoldFactors:
    factors = fold_factors(dataset, sample.design, np.where(sample.train, folds.of_row, -1))
    return FoldFactors(folds=folds, factors=list(factors.values()))


def factor_of(dataset: Dataset, design: Design, rows: Flags) -> Factor | None:
    return fold_factors(dataset, design, rows.astype(np.int8) - np.int8(1)).get(0)


def factor_of_frame(design: Design, frame: Frame) -> Factor:
    return _finished(design, _fold_frame(design, frame, np.zeros(len(frame), np.int8)))[0]


def training_factors(folds: Folds, factors: Sequence[Factor]) -> list[Factor]:
    """For each fold that is scored, the sum of the factors that train it, by running sums."""
    before = list(accumulate(factors[:-1]))
    if folds.forward:
        return before
    after = list(accumulate(factors[:0:-1]))[::-1]
    between = (one + other for one, other in zip(before[:-1], after[1:], strict=True))
    return [after[0], *between, before[-1]]


def _refuse_extremes(design: Design, factors: list[Factor]) -> None:
    if not 1 / LARGEST < sum(factor.weight for factor in factors) < LARGEST:
        message = f"The weights in {design.weights} are too large or too small."
        raise FitbenchError(message, "Rescale them.")
    spreads = [np.abs(factor.triangle).max(axis=0) for factor in factors]
    means = [np.abs(factor.mean) * factor.weight**0.5 for factor in factors]
    sizes = np.max(spreads + means, axis=0)
    extreme = ~(sizes < LARGEST) | ((sizes > 0) & (sizes < 1 / LARGEST))
    if extreme.any():
        column = int(extreme.argmax())
        name = (*design.names, design.formula.response.label)[column]
        size = "small" if sizes[column] < 1 else "large"
        message = f"The values of {name} are too {size} to square."
        raise FitbenchError(message, "Rescale it, or take its log.")


def _fold_block(design: Design, rows: Rows) -> list[tuple[int, Any]]:
    return _fold_frame(design, design.frame(rows.block), rows.marks)


@np.errstate(all="ignore")
def _fold_frame(design: Design, frame: Frame, folds: Marks) -> list[tuple[int, Any]]:
    """A factor for each fold or, with a wide category, what `_finished` will make one of."""
    runs = _by_fold(design.narrowed, frame, folds)
    inflation = PENALISED if design.shrinks else MILD_INFLATION
    if design.wide_term is None:
        return _summed(
            (fold, Factor.of(matrix, part.weights, inflation)) for fold, part, matrix in runs
        )
    key = design.formula.terms[design.wide_term].text
    count = len(design.levels[key])
    return _summed(
        (fold, ByLevel.of(matrix, part.variables[key], count, part.weights, inflation))
        for fold, part, matrix in runs
    )


def _finished(design: Design, parts: Iterable[tuple[int, Any]]) -> dict[int, Factor]:
    return {
        fold: part.spelled_out(design.wide_span) if isinstance(part, ByLevel) else part
        for fold, part in _summed(parts)
    }


def _by_fold(design: Design, frame: Frame, marks: Marks) -> Iterator[tuple[int, Frame, Floats]]:
    """Runs of one fold's rows, each with its `[X y]`. Several folds are encoded in one go."""
    wanted = np.flatnonzero((marks >= 0) & frame.known)
    if marks.max(initial=0):
        wanted = wanted[np.argsort(marks[wanted], kind="stable")]
    for chunk in design.chunks(wanted):
        part = frame.take(chunk)
        folds = marks[chunk]
        matrix = design.matrix(part)
        changes = np.flatnonzero(folds[1:] != folds[:-1]) + 1
        for start, stop in pairwise([0, *changes.tolist(), len(chunk)]):
            yield int(folds[start]), part.take(slice(start, stop)), matrix[start:stop]


def _summed(parts: Iterable[tuple[int, Any]]) -> list[tuple[int, Any]]:
    """One for each fold, in order."""
    totals: dict[int, Any] = {}
    for fold, part in parts:
        totals[fold] = totals[fold] + part if fold in totals else part
    return sorted(totals.items())
