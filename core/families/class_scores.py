"""The measures of two classes. Scores are sorted once, so a threshold is two binary searches."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..table import Floats
from .tallies import entropy, ratio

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
    # Runs of probabilities: those of the positive rows, and those of the negative.
    parts: tuple[tuple[Floats, Floats], ...]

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
        return sum(len(positives) + len(negatives) for positives, negatives in self.parts)

    @cached_property
    def loss(self) -> float:
        return sum(
            float(
                log_losses(np.ones(1), positives).sum() + log_losses(np.zeros(1), negatives).sum()
            )
            for positives, negatives in self.parts
        )

    @property
    def error(self) -> float:
        return ratio(self.loss, self.rows)

    @property
    def null_error(self) -> float:
        return entropy([len(self.positives), len(self.negatives)])

    @cached_property
    def auc(self) -> float:
        below = np.searchsorted(self.negatives, self.positives).sum()
        at_or_below = np.searchsorted(self.negatives, self.positives, "right").sum()
        return ratio(float(below + at_or_below) / 2, len(self.positives) * len(self.negatives))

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
        """For each tenth of the rows, best first. Tied rows are shared between tenths."""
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
        ends = ends[wanted]
        true = curve.true[first][wanted]
        return np.add.reduceat(self._scores, ends[:-1]) / np.diff(ends), np.diff(true) / np.diff(
            ends
        )

    def metrics(self, threshold: float) -> dict[str, float]:
        point = self.at(np.array([threshold]))
        tp = int(point.true[0])
        fp = int(point.false[0])
        fn = len(self.positives) - tp
        tn = len(self.negatives) - fp
        return {
            "tp": tp,
            "fp": fp,
            "tn": tn,
            "fn": fn,
            "error_rate": ratio(fp + fn, self.rows),
            "majority_error_rate": ratio(min(tp + fn, tn + fp), self.rows),
            "precision": ratio(tp, tp + fp),
            "recall": ratio(tp, tp + fn),
            "specificity": ratio(tn, tn + fp),
            "f1": ratio(2 * tp, 2 * tp + fp + fn),
            "auc": self.auc,
            "log_loss": self.error,
        }
