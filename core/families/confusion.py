"""The measures of a model with several classes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..table import Floats, Indices
from .tallies import entropy, ratio

BINS = 10


@dataclass(frozen=True, eq=False, kw_only=True)
class Confusion:
    levels: tuple[str, ...]
    counts: Indices  # (observed class, predicted class)
    loss: float  # the sum of the log losses
    bins: Floats  # (3, BINS): how many probabilities, their sum, and how many came true

    @staticmethod
    def of(levels: tuple[str, ...], indicators: Floats, chances: Floats, loss: float) -> Confusion:
        """`indicators` and `chances` are (rows, classes)."""
        size = len(levels)
        cells = indicators.argmax(axis=1) * size + chances.argmax(axis=1)
        counts = np.bincount(cells, minlength=size * size).reshape(size, size)
        places = np.minimum(chances.ravel() * BINS, BINS - 1).astype(np.intp)
        summed = (None, chances.ravel(), indicators.ravel())
        bins = np.array([np.bincount(places, values, BINS) for values in summed], dtype=float)
        return Confusion(levels=levels, counts=counts, loss=loss, bins=bins)

    def __add__(self, other: Confusion) -> Confusion:
        """A fold's model may lack a rare class."""
        levels = tuple(dict.fromkeys(self.levels + other.levels))
        counts = np.zeros((len(levels), len(levels)), np.intp)
        for part in (self, other):
            places = [levels.index(level) for level in part.levels]
            counts[np.ix_(places, places)] += part.counts
        return Confusion(
            levels=levels, counts=counts, loss=self.loss + other.loss, bins=self.bins + other.bins
        )

    @property
    def rows(self) -> int:
        return int(self.counts.sum())

    @property
    def error(self) -> float:
        return ratio(self.loss, self.rows)

    @property
    def null_error(self) -> float:
        return entropy(self.counts.sum(axis=1).tolist())

    @property
    def calibration(self) -> tuple[Floats, Floats]:
        """The mean probability and the observed rate in each tenth, over all the classes."""
        counts, chances, hits = self.bins[:, self.bins[0] > 0]
        return chances / counts, hits / counts

    def metrics(self, threshold: float = 0.5) -> dict[str, Any]:
        return {
            "error_rate": 1 - ratio(int(self.counts.trace()), self.rows),
            "majority_error_rate": 1 - ratio(int(self.counts.sum(axis=1).max()), self.rows),
            "log_loss": self.error,
            "confusion": self.counts.tolist(),
        }
