"""A classifier's measures. The two classes' scores are sorted once, so any threshold is two binary searches."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..table import Floats
from .linear import ratio

CURVE_POINTS = 1_000


def log_losses(observed: Floats, predicted: Floats) -> Floats:
    return -np.log(np.maximum(np.where(observed == 1, predicted, 1 - predicted), 1e-15))


def total_cost(metrics: Mapping[str, float], miss_cost: float | None) -> float:
    """In false alarms."""
    return (miss_cost or 1) * metrics["fn"] + metrics["fp"]


@dataclass(frozen=True, eq=False)
class Curve:
    """Counts of rows at or above each threshold, from none to all. Tied scores enter together."""

    thresholds: Floats
    true: Floats
    false: Floats


@dataclass(frozen=True, eq=False)
class ClassScores:
    parts: tuple[
        tuple[Floats, Floats], ...
    ]  # runs of probabilities: of the positive rows, and of the negative

    def __add__(self, other: ClassScores) -> ClassScores:
        return ClassScores(self.parts + other.parts)

    @cached_property
    def positives(self) -> Floats:
        return np.sort(np.concatenate([positives for positives, _ in self.parts]))

    @cached_property
    def negatives(self) -> Floats:
        return np.sort(np.concatenate([negatives for _, negatives in self.parts]))

    @property
    def rows(self) -> int:
        return len(self.positives) + len(self.negatives)

    @cached_property
    def error(self) -> float:
        losses = (
            log_losses(np.ones(1), self.positives).sum()
            + log_losses(np.zeros(1), self.negatives).sum()
        )
        return ratio(float(losses), self.rows)

    @cached_property
    def auc(self) -> float:
        beaten = np.searchsorted(self.negatives, self.positives) + np.searchsorted(
            self.negatives, self.positives, "right"
        )
        return ratio(float(beaten.sum()) / 2, len(self.positives) * len(self.negatives))

    def at(self, thresholds: Floats) -> Curve:
        true, false = (
            len(scores) - np.searchsorted(scores, thresholds)
            for scores in (self.positives, self.negatives)
        )
        return Curve(thresholds, true.astype(float), false.astype(float))

    @cached_property
    def _scores(self) -> Floats:
        """All of them, highest first."""
        return np.sort(np.concatenate([self.positives, self.negatives]))[::-1]

    def _around(self, depths: Floats) -> Curve:
        """The curve's corners on both sides of each depth, a share of the rows."""
        scores = self._scores[np.minimum((depths * self.rows).astype(np.intp), self.rows - 1)]
        return self.at(
            np.unique(np.concatenate([scores, np.nextafter(scores, 2), [2.0, 0.0]]))[::-1]
        )

    @cached_property
    def curve(self) -> Curve:
        """Exact points, but no more than a chart can show."""
        return self._around(np.linspace(0, 1, CURVE_POINTS))

    @cached_property
    def lift(self) -> list[float]:
        """For each tenth of the rows, best first. A tied group that straddles two tenths is shared between them."""
        if not len(self.positives):
            return [math.nan] * 10
        depths = np.linspace(0, 1, 11)
        curve = self._around(depths)
        found = np.interp(depths * self.rows, curve.true + curve.false, curve.true)
        return list((np.diff(found) * 10 / len(self.positives)).tolist())

    @cached_property
    def calibration(self) -> tuple[Floats, Floats]:
        """Mean probability and observed rate, in up to ten groups that keep ties together."""
        curve = self._around(np.linspace(0, 1, 11))
        ends, first = np.unique((curve.true + curve.false).astype(np.intp), return_index=True)
        wanted = np.unique(np.searchsorted(ends, np.linspace(0, 1, 11) * self.rows - 1e-9))
        ends, true = ends[wanted], curve.true[first][wanted]
        return np.add.reduceat(self._scores, ends[:-1]) / np.diff(ends), np.diff(true) / np.diff(
            ends
        )

    def metrics(self, threshold: float) -> dict[str, float]:
        point = self.at(np.array([threshold]))
        tp, fp = int(point.true[0]), int(point.false[0])
        fn, tn = len(self.positives) - tp, len(self.negatives) - fp
        return {
            **{"tp": tp, "fp": fp, "tn": tn, "fn": fn},
            "error_rate": ratio(fp + fn, self.rows),
            "majority_error_rate": ratio(min(tp + fn, tn + fp), self.rows),
            "precision": ratio(tp, tp + fp),
            "recall": ratio(tp, tp + fn),
            "specificity": ratio(tn, tn + fp),
            "f1": ratio(2 * tp, 2 * tp + fp + fn),
            "auc": self.auc,
            "log_loss": self.error,
        }
