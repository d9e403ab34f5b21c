"""How each row bears on the estimates, in any family."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..design.encoding import Design
from ..design.frame import Frame
from ..estimators.estimates import Estimates
from ..table import Floats

FULL_LEVERAGE = 1 - 1e-8


@dataclass(frozen=True, eq=False, kw_only=True)
class RowInfluence:
    leverage: Floats  # (rows,); with several classes, the mean over their linear predictors
    scores: Floats  # (rows, linear predictors), weighted
    typical_scores: Floats  # the same for a residual of one standard deviation
    whitened: Floats  # (rows, linear predictors, the root's columns)

    def pulls(self, scores: Floats) -> Floats:
        """(rows, the root's columns). `root @ pull` is how far a row moves the parameters."""
        return np.asarray(np.einsum("ik,ikr->ir", scores, self.whitened))


def row_influence(design: Design, estimates: Estimates, frame: Frame) -> RowInfluence:
    """For a chunk of rows, since it builds their whole matrix."""
    family = design.family
    rows = len(frame)
    count = math.prod(family.shape)
    prior = frame.prior_weights[:, None]
    mean = family.mean(estimates.fitted(design, frame))
    scores = family.scores(frame.response, mean).reshape(rows, count) * prior
    weights = family.working_weights(mean).reshape(rows, count, count) * prior[..., None]
    whitened = estimates.whitened(design, frame).reshape(rows, count, -1)
    covariances = whitened @ whitened.transpose(0, 2, 1)
    for effects, codes in zip(estimates.effects, frame.groups, strict=True):
        covariances += effects.variances.take(codes)[:, None, None]
    return RowInfluence(
        leverage=np.einsum("ikl,ikl->i", weights, covariances) / count,
        scores=scores,
        typical_scores=estimates.sigma * np.sqrt(np.einsum("ikk->ik", weights)),
        whitened=whitened,
    )
