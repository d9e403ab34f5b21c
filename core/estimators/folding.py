"""The second pass of a fit: encode the rows and fold them into one factor for each fold."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..design.encoding import Design, Frame
from ..errors import FitbenchError
from ..formula.values import LARGEST
from ..limits import memory_budget
from ..rows.dataset import Dataset, Rows
from ..table import Flags, Floats
from .by_level import ByLevel
from .factor import Factor


def fold_factors(
    dataset: Dataset, design: Design, folds: NDArray[np.signedinteger]
) -> dict[int, Factor]:
    """`folds` has -1 for a row that is left out."""
    work = partial(_fold_block, design)
    with np.errstate(all="ignore"):
        factors = _finished(
            design, chain.from_iterable(dataset.map(work, design.columns, "Fitting", folds))
        )
        if factors:
            _refuse_extremes(design, list(factors.values()))
    return factors


def _refuse_extremes(design: Design, factors: list[Factor]) -> None:
    if not 1 / LARGEST < sum(factor.weight for factor in factors) < LARGEST:
        raise FitbenchError(
            f"The weights in {design.weights} are too large or too small.", "Rescale them."
        )
    sizes = np.max(
        [
            np.maximum(np.abs(f.triangle).max(axis=0), np.abs(f.mean) * f.weight**0.5)
            for f in factors
        ],
        0,
    )
    for column in np.flatnonzero(
        ~(sizes < LARGEST) | ((sizes > 0) & (sizes < 1 / LARGEST))
    ).tolist():
        name, size = (
            (*design.names, design.formula.response.label)[column],
            "small" if sizes[column] < 1 else "large",
        )
        raise FitbenchError(
            f"The values of {name} are too {size} to square.", "Rescale it, or take its log."
        )


def factor_of(dataset: Dataset, design: Design, rows: Flags) -> Factor | None:
    return fold_factors(dataset, design, rows.astype(np.int8) - np.int8(1)).get(0)


def held_matrix(
    dataset: Dataset, design: Design, rows: Flags, purpose: str, copies: int = 1
) -> tuple[Floats, Floats | None]:
    """`[X y]` and the weights of these rows, for work that cannot stream. Refused before memory runs out."""
    count = int(rows.sum())
    needed = copies * count * (design.width + 2) * 8
    if needed > (budget := memory_budget()) * 0.7:
        message = f"{purpose} cannot stream: it needs about {needed / 1e6:,.0f} MB, of {budget / 1e6:,.0f} MB in all."
        raise FitbenchError(message, "Use fewer rows or terms, or allow more memory.")
    matrix, weights, filled = np.empty((count, design.width + 1), order="F"), np.empty(count), 0
    for frame in dataset.map(lambda part: _wanted(design, part), design.columns, "Encoding", rows):
        for chunk in design.chunks(np.arange(len(frame))):
            matrix[filled + chunk[0] : filled + chunk[-1] + 1] = design.matrix(
                frame.take(slice(chunk[0], chunk[-1] + 1))
            )
        weights[filled : filled + len(frame)] = 1.0 if frame.weights is None else frame.weights
        filled += len(frame)
    return matrix[:filled], weights[:filled] if design.weights else None


def _wanted(design: Design, rows: Rows) -> Frame:
    frame = design.frame(rows.block)
    return frame.take(np.flatnonzero(rows.marks & frame.complete & ~np.isnan(frame.response)))


def factor_of_frame(design: Design, frame: Frame) -> Factor:
    return _finished(design, _fold_frame(design, frame, np.zeros(len(frame), np.int8)))[0]


def _fold_block(design: Design, rows: Rows) -> list[tuple[int, Any]]:
    return _fold_frame(design, design.frame(rows.block), rows.marks)


def _fold_frame(
    design: Design, frame: Frame, folds: NDArray[np.signedinteger]
) -> list[tuple[int, Any]]:
    """A factor for each fold or, with a wide category, what `_finished` will make one of."""
    runs = _by_fold(design.narrowed, frame, folds)
    with np.errstate(all="ignore"):
        if design.wide_term is None:
            return _summed((fold, Factor.of(matrix, part.weights)) for fold, part, matrix in runs)
        key = design.formula.terms[design.wide_term].text
        count = len(design.levels[key])
        return _summed(
            (fold, ByLevel.of(matrix, part.variables[key], count, part.weights))
            for fold, part, matrix in runs
        )


def _finished(design: Design, parts: Iterable[tuple[int, Any]]) -> dict[int, Factor]:
    wide = design.wide_term
    return {
        fold: part if wide is None else part.spelled_out(design.spans[wide])
        for fold, part in _summed(parts)
    }


def _by_fold(
    design: Design, frame: Frame, marks: NDArray[np.signedinteger]
) -> Iterator[tuple[int, Frame, Floats]]:
    """Runs of one fold's rows, each with its `[X y]`. Rows of several folds are encoded in one go."""
    wanted = np.flatnonzero((marks >= 0) & frame.known)
    if marks.max(initial=0):
        wanted = wanted[np.argsort(marks[wanted], kind="stable")]
    for chunk in design.chunks(wanted):
        part, folds = frame.take(chunk), marks[chunk]
        matrix = design.matrix(part)
        for start, stop in pairwise(
            [0, *(np.flatnonzero(folds[1:] != folds[:-1]) + 1).tolist(), len(chunk)]
        ):
            yield int(folds[start]), part.take(slice(start, stop)), matrix[start:stop]


def _summed(parts: Iterable[tuple[int, Any]]) -> list[tuple[int, Any]]:
    """One for each fold, in order."""
    totals: dict[int, Any] = {}
    for fold, part in parts:
        totals[fold] = totals[fold] + part if fold in totals else part
    return sorted(totals.items())
