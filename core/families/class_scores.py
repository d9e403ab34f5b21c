"""The measures of two classes. Scores are sorted once, so a threshold is a few binary searches."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from ..table import Floats
from .tallies import entropy, ratio

CURVE_POINTS = 1_000
BAND_ROWS = 500_000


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
    """The runs stay as the blocks made them, since one sorted copy would double the memory."""

    positive_runs: tuple[Floats, ...]  # the probabilities of the positive rows, each run sorted
    negative_runs: tuple[Floats, ...]

    @staticmethod
    def of(observed: Floats, predicted: Floats) -> ClassScores:
        positives = np.sort(predicted[observed == 1])
        return ClassScores((positives,), (np.sort(predicted[observed == 0]),))

    def __add__(self, other: ClassScores) -> ClassScores:
        positive_runs = self.positive_runs + other.positive_runs
        return ClassScores(positive_runs, self.negative_runs + other.negative_runs)

    @cached_property
    def positives(self) -> int:
        return sum(map(len, self.positive_runs))

    @cached_property
    def negatives(self) -> int:
        return sum(map(len, self.negative_runs))

    @property
    def rows(self) -> int:
        return self.positives + self.negatives

    @cached_property
    def loss(self) -> float:
        classes = ((np.ones(1), self.positive_runs), (np.zeros(1), self.negative_runs))
        return sum(float(log_losses(one, run).sum()) for one, runs in classes for run in runs)

    @property
    def error(self) -> float:
        return ratio(self.loss, self.rows)

    @property
    def null_error(self) -> float:
        return entropy([self.positives, self.negatives])

    def _bands(self) -> Iterator[tuple[Floats, Floats]]:
        """The sorted positive and negative scores in one range after another, lowest first."""
        runs = self.positive_runs + self.negative_runs
        sample = np.sort(np.concatenate([run[::100] for run in runs]))
        edges = [-np.inf, *np.unique(sample[BAND_ROWS // 100 :: BAND_ROWS // 100]), np.inf]
        for ends in pairwise(edges):
            yield _between(self.positive_runs, ends), _between(self.negative_runs, ends)

    @cached_property
    def auc(self) -> float:
        wins = 0.0
        lower_negatives = 0
        for positives, negatives in self._bands():
            below = np.searchsorted(negatives, positives).sum()
            at_or_below = np.searchsorted(negatives, positives, "right").sum()
            wins += float(below + at_or_below) / 2 + len(positives) * lower_negatives
            lower_negatives += len(negatives)
        return ratio(wins, self.positives * self.negatives)

    def at(self, thresholds: Floats) -> Curve:
        true, false = (
            np.sum([len(run) - run.searchsorted(thresholds) for run in runs], axis=0, dtype=float)
            for runs in (self.positive_runs, self.negative_runs)
        )
        return Curve(thresholds, true, false)

    def _around(self, depths: Floats) -> Curve:
        """The curve's corners on both sides of each depth, a share of the rows from the top."""
        ranks = np.maximum(self.rows - 1 - (depths * self.rows).astype(np.intp), 0)
        corners = [np.array([0.0, 2.0])]
        for band in self._bands():
            scores = np.sort(np.concatenate(band))
            found = scores[ranks[(ranks >= 0) & (ranks < len(scores))]]
            corners += [found, np.nextafter(found, 2)]
            ranks = ranks - len(scores)
        return self.at(np.unique(np.concatenate(corners))[::-1])

    @cached_property
    def curve(self) -> Curve:
        """Exact points, but no more than a chart can show."""
        return self._around(np.linspace(0, 1, CURVE_POINTS))

    @cached_property
    def lift(self) -> list[float]:
        """For each tenth of the rows, best first. Tied rows are shared between tenths."""
        if not self.positives:
            return [math.nan] * 10
        depths = np.linspace(0, 1, 11)
        curve = self._around(depths)
        found = np.interp(depths * self.rows, curve.true + curve.false, curve.true)
        return list((np.diff(found) * 10 / self.positives).tolist())

    @cached_property
    def calibration(self) -> tuple[Floats, Floats]:
        """Mean probability and observed rate, in up to ten groups that keep ties together."""
        depths = np.linspace(0, 1, 11)
        curve = self._around(depths)
        counts, corners = np.unique(curve.true + curve.false, return_index=True)
        wanted = np.unique(np.searchsorted(counts, depths * self.rows - 1e-9))
        runs = self.positive_runs + self.negative_runs
        sums = [
            sum(run[run.searchsorted(threshold) :].sum() for run in runs)
            for threshold in curve.thresholds[corners[wanted]]
        ]
        sizes = np.diff(counts[wanted])
        return np.diff(sums) / sizes, np.diff(curve.true[corners[wanted]]) / sizes

    def metrics(self, threshold: float) -> dict[str, float]:
        point = self.at(np.array([threshold]))
        tp = int(point.true[0])
        fp = int(point.false[0])
        fn = self.positives - tp
        tn = self.negatives - fp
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


def _between(runs: tuple[Floats, ...], ends: tuple[float, float]) -> Floats:
    return np.sort(np.concatenate([run[slice(*run.searchsorted(ends))] for run in runs]))
