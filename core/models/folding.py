"""The second pass of a fit: encode the rows and fold them into one factor for each fold."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import FitbenchError
from ..formula.values import LARGEST
from ..limits import memory_budget
from ..rows.dataset import Dataset, Rows
from ..table import Flags, Floats
from .design import Design, Frame
from .factor import Factor, triangle_of

WIDE_CATEGORY = 40  # columns; from here on, per-level means are cheaper than dummies


def fold_factors(dataset: Dataset, design: Design, folds: NDArray[np.signedinteger]) -> dict[int, Factor]:
    """`folds` has -1 for a row that is left out."""
    wide = _wide_category(design)
    work = partial(_fold_block, design) if wide is None else partial(_absorb_block, design, wide)
    totals: dict[int, Any] = {}
    with np.errstate(all="ignore"):
        for found in dataset.map(work, design.columns, "Fitting", folds):
            for fold, part in found:
                totals[fold] = totals[fold] + part if fold in totals else part
        factors = {
            fold: part if wide is None else part.spelled_out(design.spans[wide]) for fold, part in totals.items()
        }
        if factors:
            _refuse_extremes(design, list(factors.values()))
    return dict(sorted(factors.items()))


def _refuse_extremes(design: Design, factors: list[Factor]) -> None:
    if not 1 / LARGEST < sum(factor.weight for factor in factors) < LARGEST:
        raise FitbenchError(f"The weights in {design.weights} are too large or too small.", "Rescale them.")
    sizes = np.max([np.maximum(np.abs(f.triangle).max(axis=0), np.abs(f.mean) * f.weight**0.5) for f in factors], 0)
    for column in np.flatnonzero(~(sizes < LARGEST) | ((sizes > 0) & (sizes < 1 / LARGEST))).tolist():
        name, size = (*design.names, design.formula.response.label)[column], "small" if sizes[column] < 1 else "large"
        raise FitbenchError(f"The values of {name} are too {size} to square.", "Rescale it, or take its log.")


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


def _by_fold(design: Design, rows: Rows) -> tuple[Frame, list[tuple[int, NDArray[np.intp]]]]:
    frame = design.frame(rows.block)
    wanted = np.flatnonzero((rows.marks >= 0) & frame.complete)
    wanted = wanted[np.argsort(rows.marks[wanted], kind="stable")]
    runs = np.split(wanted, np.flatnonzero(np.diff(rows.marks[wanted])) + 1)
    return frame, [(int(rows.marks[run[0]]), run) for run in runs if len(run)]


def _fold_block(design: Design, rows: Rows) -> list[tuple[int, Any]]:
    frame, runs = _by_fold(design, rows)
    found = []
    with np.errstate(all="ignore"):
        for fold, run in runs:
            parts = (frame.take(chunk) for chunk in design.chunks(run))
            factors = (Factor.of(design.matrix(part), part.weights) for part in parts)
            found.append((fold, sum(factors, start=next(factors))))
    return found


def _wide_category(design: Design) -> int | None:
    """The position of the widest term that is just one category, if it is wide."""
    alone = [
        term for term, codings in enumerate(design.codings) if len(codings) == 1 and codings[0].skipped is not None
    ]
    widest = max(alone, key=design.widths.__getitem__, default=None)
    return widest if widest is not None and design.widths[widest] >= WIDE_CATEGORY else None


@dataclass(frozen=True, eq=False)
class _ByLevel:
    """A factor with one category held apart: each level's weight and means, and R of the rows about those means."""

    rows: int
    log_weights: float
    weights: Floats
    means: Floats
    within: Floats

    def __add__(self, other: _ByLevel) -> _ByLevel:
        weights, gaps = self.weights + other.weights, other.means - self.means
        shares = other.weights / np.where(weights > 0, weights, 1)
        within = triangle_of(np.vstack([self.within, other.within, np.sqrt(self.weights * shares)[:, None] * gaps]))
        means = self.means + gaps * shares[:, None]
        return _ByLevel(self.rows + other.rows, self.log_weights + other.log_weights, weights, means, within)

    def spelled_out(self, span: range) -> Factor:
        """The ordinary factor: each level's rows collapse into one weighted row, whose dummies are known."""
        present = self.weights > 0
        dummies = np.eye(len(self.weights))[present, len(self.weights) - len(span) :]
        levels = np.hstack([self.means[present, : span.start], dummies, self.means[present, span.start :]])
        between = Factor.of(levels, self.weights[present])
        within = np.insert(self.within, [span.start] * len(span), 0, axis=1)
        triangle = triangle_of(np.vstack([between.triangle, within]))
        return Factor(self.rows, between.weight, self.log_weights, between.mean, triangle)


def _absorb_block(design: Design, wide: int, rows: Rows) -> list[tuple[int, Any]]:
    frame, runs = _by_fold(design, rows)
    others, key = replace(design, hollow=wide), design.formula.terms[wide].text
    count, found = len(design.levels[key]), []
    for fold, chunk in ((fold, chunk) for fold, run in runs for chunk in others.chunks(run)):
        part = frame.take(chunk)
        codes, matrix = part.variables[key].astype(np.intp), others.matrix(part)
        each = np.ones(len(part)) if part.weights is None else part.weights
        weights = np.bincount(codes, each, count).astype(float)
        sums = np.array([np.bincount(codes, each * column, count) for column in matrix.T])
        means = sums / np.where(weights > 0, weights, 1)
        within = triangle_of(((matrix.T - means[:, codes]) * np.sqrt(each)).T)
        found.append((fold, _ByLevel(len(part), float(np.log(each).sum()), weights, means.T, within)))
    return found
