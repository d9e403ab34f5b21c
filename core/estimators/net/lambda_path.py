"""The path of a lasso, ridge or elastic net over falling lambdas, and the choice among them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from ...jobs import checkpoint, quietly
from ...table import Floats
from .fold_paths import FoldPaths, Stretch

LambdaRule = Literal["min", "1se"]
RULES: tuple[LambdaRule, ...] = ("min", "1se")

RATIO = 1e-4 ** (1 / 99)  # between one lambda and the next, as in glmnet
LEAST_ALPHA = 1e-3  # no lambda makes a ridge's slopes zero, so its path starts where this one would
STRETCH = 5  # lambdas that are fitted between two looks at whether to go on
USUAL_END = 1e-4  # of the lambda at which a lasso has no slopes
FURTHEST_END = 1e-8  # while the error is still falling
STILL_FALLING = 1e-4  # of the error, over one stretch
SATURATED = 0.999  # of the deviance
STALLED = 1e-5  # of the deviance that is explained, for each lambda
PAST_THE_BEST = 25  # lambdas


@dataclass(frozen=True, eq=False, kw_only=True)
class LambdaPath:
    strengths: Floats  # (lambdas,), falling
    parameters: Floats  # (lambdas, 1 + width): from all the training rows, as `FoldPaths` has them
    scales: Floats  # (width,): the columns' standard deviations
    explained: Floats  # (lambdas,): the share of the null deviance
    fold_deviances: Floats  # (lambdas, folds): of each fold's rows, predicted without them
    fold_weights: Floats  # (folds,)
    forward: bool  # each fold was predicted from earlier rows

    @cached_property
    def errors(self) -> Floats:
        """The mean deviance out of fold. For least squares that is the mean squared error."""
        errors = self.fold_deviances.sum(axis=1) / self.fold_weights.sum()
        return np.where(np.isnan(errors), np.inf, errors)

    @cached_property
    @np.errstate(all="ignore")
    def standard_errors(self) -> Floats:
        """Of `errors`, from the spread between the folds."""
        gaps = self.fold_deviances / self.fold_weights - self.errors[:, None]
        variances = np.average(gaps**2, axis=1, weights=self.fold_weights)
        return np.asarray(np.sqrt(variances / (len(self.fold_weights) - 1)))

    @property
    def sizes(self) -> list[int]:
        """The slopes that are not zero."""
        return [int(np.count_nonzero(row[1:])) for row in self.parameters]

    def nearest(self, strength: float) -> int:
        return int(np.abs(np.log(self.strengths / strength)).argmin())

    def place(self, rule: LambdaRule) -> int:
        """The lambda of least error, or the largest that is within a standard error of that."""
        best = int(self.errors.argmin())
        if rule == "min":
            return best
        return int(np.argmax(self.errors <= self.errors[best] + self.standard_errors[best]))


def trace_path(paths: FoldPaths) -> LambdaPath:
    """All the folds go down the path together, for as long as it may still gain."""
    pull = paths.largest_pull or 1.0
    top = pull / max(paths.alpha, LEAST_ALPHA) * (1 + 1e-12)  # rounding must let no column in
    stretches: list[Stretch] = []
    while True:
        strengths = top * RATIO ** np.arange(STRETCH * (len(stretches) + 1))
        checkpoint("Choosing lambda", min(np.log(strengths[-1] / top) / np.log(USUAL_END), 0.99))
        with quietly():
            stretches.append(paths.advance(strengths[-STRETCH:]))
        deviances = np.concatenate([one.deviances for one in stretches])
        path = LambdaPath(
            strengths=strengths,
            parameters=np.concatenate([one.parameters for one in stretches]),
            scales=paths.whole.scales,
            explained=1 - deviances / (paths.null_deviance or np.nan),
            fold_deviances=np.concatenate([one.fold_deviances for one in stretches]),
            fold_weights=np.array([part.weight for part in paths.held_out]),
            forward=paths.folds.forward,
        )
        if len(stretches) > 1 and _has_ended(path, strengths[-1] / pull):
            return path


def _has_ended(path: LambdaPath, depth: float) -> bool:
    """glmnet's reasons to stop, unless the error is still falling; or the best is well behind."""
    errors = path.errors
    explained = path.explained
    if errors[-1] < errors[:-STRETCH].min() * (1 - STILL_FALLING):
        return depth < FURTHEST_END
    best = path.place("min")
    clearly_worse = errors[-1] > errors[best] + 2 * path.standard_errors[best]
    gain = explained[-1] - explained[-1 - STRETCH]
    return bool(
        depth < USUAL_END
        or explained[-1] > SATURATED
        or not gain > STRETCH * STALLED * explained[-1]
        or (clearly_worse and len(errors) - best > PAST_THE_BEST)
    )
