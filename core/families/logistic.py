"""Two classes: a binomial with one trial a row, whose predictions rank the rows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..notes import Note
from ..table import Floats
from .base import Family
from .binomial import Binomial, cross_entropies
from .class_scores import ClassScores, log_losses


@dataclass(frozen=True, kw_only=True)
class Logistic(Binomial):
    error_name = "log loss"
    error_key = "log_loss"
    charts = "ranking"
    classifies = True
    has_threshold = True

    def deviances(self, response: Floats, linear: Floats, mean: Floats) -> Floats:
        return 2 * cross_entropies(response, linear)

    def likelihood_constants(self, response: Floats, weights: Floats) -> Floats:
        return np.zeros(len(response))

    def notes(self, pearson: float, df: int) -> list[Note]:
        return Family.notes(self, pearson, df)  # single trials cannot be overdispersed

    def losses(self, observed: Floats, mean: Floats) -> Floats:
        return log_losses(observed, mean)

    def error(self, mean_loss: float) -> float:
        return max(mean_loss, 0)

    def tally(self, observed: Floats, mean: Floats) -> ClassScores:
        return ClassScores.of(observed, mean)
