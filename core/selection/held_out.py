"""Rows that a search predicts, to judge many models at once."""

from __future__ import annotations

import math
from functools import partial

import numpy as np

from ..design.encoding import Design
from ..estimators.factor import Factor
from ..estimators.folding import factor_of
from ..estimators.likelihood_fits.model_matrix import Chunk, ModelMatrix
from ..models.crossval import scorable_rows
from ..rows.dataset import Dataset
from ..table import Flags, Floats


class HeldOut:
    """Where squared error allows it, a factor stands in for the rows."""

    def __init__(
        self, dataset: Dataset, design: Design, rows: Flags, factor: Factor | None = None
    ) -> None:
        self.factor = None
        plain = design.family.is_gaussian and not (design.scale.gives_medians or design.weights)
        if plain:
            self.factor = factor or factor_of(dataset, design, rows)
            self.rows = self.factor.rows if self.factor else 0
        else:
            marks = (rows & scorable_rows(dataset, design)).astype(np.int8) - np.int8(1)
            centre = np.zeros(design.width)
            self.matrix = ModelMatrix(dataset=dataset, design=design, folds=marks, centre=centre)
            self.rows = self.matrix.rows

    def losses(self, coefficients: Floats) -> Floats:
        """Summed over the rows, for each model. The coefficients are as in `Fits`."""
        if self.factor is None:
            return self.matrix.total(partial(_losses, coefficients))
        factor = self.factor
        about_means = factor.root[:, -1:] - factor.root[:, :-1] @ coefficients[1:]
        bias = factor.mean[-1] - coefficients[0] - factor.mean[:-1] @ coefficients[1:]
        return np.asarray(np.sum(about_means**2, axis=0) + (math.sqrt(factor.weight) * bias) ** 2)


def _losses(coefficients: Floats, chunk: Chunk) -> Floats:
    design = chunk.design
    observed = design.scale.to_own(chunk.response)[:, None]
    expected = design.expected(chunk.linear(coefficients))
    return np.asarray(design.family.losses(observed, expected).sum(axis=0))
