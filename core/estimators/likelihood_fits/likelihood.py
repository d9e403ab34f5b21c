"""A family's deviance, score and information over blocks of rows, at many points in one pass."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from ...families import Family
from ...table import Flags, Floats, Indices
from ..factor import MILD_INFLATION, triangle_of_products
from .model_matrix import Chunk, ModelMatrix

MODELS_AT_ONCE = 32  # each takes a few arrays of a chunk's length


@dataclass(frozen=True, eq=False, kw_only=True)
class Query:
    parameters: Floats  # (1 + width, *family.shape): the level at the centre, then the slopes
    folds: Flags | None = None  # which folds' rows count; None for all
    informed: Indices | None = None  # the rows of the parameters whose information is wanted
    inflation: float = MILD_INFLATION  # as in `triangle_of`, for that information
    expected: bool = False  # Fisher's information, for a covariance, and not the observed one


@dataclass(frozen=True, eq=False, kw_only=True)
class Evaluation:
    """Vectors and matrices here run over `parameters.ravel()`."""

    deviance: float
    score: Floats  # the gradient of the log-likelihood
    information_root: Floats | None  # a triangle R, with RᵀR the information that was wanted


@dataclass(frozen=True, eq=False, kw_only=True)
class Likelihood:
    matrix: ModelMatrix
    family: Family

    def evaluate(self, queries: Sequence[Query]) -> list[Evaluation]:
        sums = self.matrix.total(partial(_chunk_sums, self.family, queries), "Fitting")
        return [
            Evaluation(
                deviance=float(sums.deviances[place]),
                score=sums.scores[:, place].ravel(),
                information_root=self._root(sums.folded[place], query.informed),
            )
            for place, query in enumerate(queries)
        ]

    def _root(self, folded: Sequence[Any], informed: Indices | None) -> Floats | None:
        if informed is None:
            return None
        roots = [self.matrix.root_of(part, informed) for part in folded]
        if len(roots) == 1:
            return roots[0]
        # Between two classes every row's weight is negative, so each block is a signed product.
        count = math.prod(self.family.shape)
        information = np.zeros((len(roots[0]) * count,) * 2)
        for (one, other), root in zip(_pairs(self.family), roots, strict=True):
            block = root.T @ root if one == other else -root.T @ root
            information[one::count, other::count] = block
            information[other::count, one::count] = block
        np.fill_diagonal(information, np.maximum(information.diagonal(), 1e-280))
        return triangle_of_products(information)


def _pairs(family: Family) -> list[tuple[int, int]]:
    return list(combinations_with_replacement(range(math.prod(family.shape)), 2))


@dataclass(frozen=True, eq=False)
class _Sums:
    deviances: Floats  # (queries,)
    scores: Floats  # (1 + width, queries, *family.shape)
    folded: list[list[Any]]  # for each query, a weighted factor for each pair of linear predictors

    def __add__(self, other: _Sums) -> _Sums:
        folded = [
            [left + right for left, right in zip(ours, theirs, strict=True)]
            for ours, theirs in zip(self.folded, other.folded, strict=True)
        ]
        return _Sums(self.deviances + other.deviances, self.scores + other.scores, folded)


def _chunk_sums(family: Family, queries: Sequence[Query], chunk: Chunk) -> _Sums:
    parts = [
        _batch_sums(family, queries[start : start + MODELS_AT_ONCE], chunk)
        for start in range(0, len(queries), MODELS_AT_ONCE)
    ]
    return _Sums(
        np.concatenate([part.deviances for part in parts]),
        np.concatenate([part.scores for part in parts], axis=1),
        [folded for part in parts for folded in part.folded],
    )


def _batch_sums(family: Family, queries: Sequence[Query], chunk: Chunk) -> _Sums:
    linear = chunk.linear(np.stack([query.parameters for query in queries], axis=1))
    weights = chunk.prior_weights[:, None]
    if queries[0].folds is not None:
        counted = np.array([query.folds for query in queries]).T[chunk.folds]
        linear[~counted] = 0  # a row that is left out may overflow, and must not spoil the sums
        weights = weights * counted
    weights = np.broadcast_to(weights, linear.shape[:2])
    mean = family.mean(linear)
    response = chunk.response[:, None]
    deviances = np.einsum("ij,ij->j", weights, family.deviances(response, linear, mean))
    scores = family.scores(response, mean)
    scores *= weights[..., None] if family.shape else weights
    folded = [
        _information(family, chunk, mean[:, place], weights[:, place], query)
        for place, query in enumerate(queries)
    ]
    return _Sums(deviances, chunk.transposed_times(scores), folded)


def _information(
    family: Family, chunk: Chunk, mean: Floats, weights: Floats, query: Query
) -> list[Any]:
    """Each part is the factor of a weighted least-squares problem."""
    if query.informed is None:
        return []
    count = math.prod(family.shape)
    if query.expected:
        working = family.working_weights(mean)
    else:
        working = family.curvatures(chunk.response, mean)
    working = np.abs(working).reshape(len(chunk), count, count)
    working[~np.isfinite(working)] = 0  # the deviance shows that such a step went too far
    return [
        chunk.folded(weights * working[:, one, other], query.informed, query.inflation)
        for one, other in _pairs(family)
    ]
