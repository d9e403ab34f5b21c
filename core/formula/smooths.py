"""s(), clip() and winsor(): functions of a number that level off where its training rows end.

The columns of s(x) are x itself and then some curves, from the smoothest to the most wiggly. Each
curve is a cubic spline, scaled by how much of it a smooth function is expected to have, so that a
plain ridge penalty on the curves is a penalty on roughness. docs/build.md has the details.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..errors import FitbenchError
from ..libraries import Deferred
from ..table import Floats
from .bases import Numbers, State
from .calls import Arguments, Function, RowContext, Training
from .transforms import basis

DEGREE = 3
USUAL_SIZE = 10  # as k in mgcv, which counts the constant and the line too
MARGIN = 0.05  # of the training range: how far beyond it a line goes on
DECAY = 1.1  # a wave with j turns is expected to be j^DECAY times smaller than a steady rise
EVEN_SHARE = 0.3  # of the distance between two knots, which is otherwise their distance in rank
WINSOR_SHARE = 0.01  # of the training rows, at each end
SUMMARY_POINTS = 2_000  # so many quantiles stand for a longer column

interpolate = Deferred("scipy.interpolate")


@dataclass(frozen=True, eq=False)
class Smooth:
    """What s() learned."""

    knots: Floats  # with each end repeated, as B-splines need
    weights: Floats  # (B-splines, curves): each curve as a sum of B-splines

    @staticmethod
    def of(state: Numbers) -> Smooth:
        count = int(state[0])
        knots = np.array(state[1 : count + 1])
        return Smooth(knots, np.reshape(state[count + 1 :], (count - DEGREE - 1, -1)))

    @property
    def state(self) -> Numbers:
        return float(len(self.knots)), *self.knots.tolist(), *self.weights.ravel().tolist()

    @property
    def limits(self) -> tuple[float, float]:
        """Of its straight line."""
        return _widened(float(self.knots[0]), float(self.knots[-1]))

    def columns(self, x: Floats) -> Floats:
        """(rows, 1 + curves)."""
        result = np.empty((len(x), 1 + self.weights.shape[1]), order="F")
        result[:, 0] = np.clip(x, *self.limits)
        if self.weights.size:
            inside = np.clip(x, self.knots[0], self.knots[-1])
            result[:, 1:] = interpolate.BSpline(self.knots, self.weights, DEGREE)(inside)
        return result


def _widened(low: float, high: float) -> tuple[float, float]:
    margin = MARGIN * (high - low)
    return low - margin, high + margin


def learn_smooth(x: Floats, size: int) -> Smooth:
    """With up to `size - 2` curves. A column with few values gets fewer, and a constant one."""
    ordered = np.sort(x)
    places = np.linspace(0, len(x) - 1, min(len(x), SUMMARY_POINTS))
    points = ordered[np.rint(places).astype(np.intp)]
    distinct = np.unique(points)
    if len(distinct) == 1:
        distinct = np.append(distinct, distinct[0] + max(abs(distinct[0]), 1))
    inner = np.union1d(np.quantile(points, np.linspace(0, 1, size + 1)), distinct[[0, -1]])
    if len(inner) <= size // 2:  # most rows share a value, so the others would get no knots
        spread = np.quantile(distinct, np.linspace(0, 1, size // 2), method="nearest")
        inner = np.union1d(inner, spread)
    knots = np.pad(inner, DEGREE, mode="edge")

    waves = _waves(knots, points, distinct)
    values = interpolate.BSpline(knots, waves, DEGREE)(points)
    centre = values.mean(axis=0)
    # The waves' principal components are uncorrelated in the training rows, and few are needed.
    _, sizes, directions = np.linalg.svd(values - centre, full_matrices=False)
    count = min(size - 2, len(distinct) - 1, int(np.sum(sizes > 1e-4 * sizes[0])))
    if not count or points[0] == points[-1]:
        return Smooth(knots, np.zeros((len(waves), 1)))
    weights = (waves - centre) @ directions[:count].T
    weights *= np.where(weights[-1] < 0, -1, 1)  # the signs of components are arbitrary
    return Smooth(knots, weights * np.sqrt(len(points) / np.sum(sizes[:count] ** 2)))


def _waves(knots: Floats, points: Floats, distinct: Floats) -> Floats:
    """Cosines of x's rank, as sums of B-splines: (B-splines, waves).

    By going by rank, a smooth may bend quickly where rows are dense, and wild values pull little.
    """
    peaks = np.convolve(knots[1:-1], np.full(DEGREE, 1 / DEGREE), mode="valid")
    mid_ranks = np.searchsorted(points, distinct) + np.searchsorted(points, distinct, "right")
    ranks = np.interp(peaks, distinct, mid_ranks)
    ranks = (ranks - ranks[0]) / (ranks[-1] - ranks[0])
    places = (1 - EVEN_SHARE) * ranks + EVEN_SHARE * np.linspace(0, 1, len(peaks))
    turns = np.arange(1.0, len(peaks))
    return np.asarray(np.cos(np.pi * np.outer(places, turns)) * turns**-DECAY)


def _size(arguments: Arguments) -> int:
    given = arguments.given.get("k")
    if given is not None and given.names:
        first = arguments.x.text
        hint = f"For a surface, write s({first}) * s({given.text})."
        raise FitbenchError("s() takes one number.", hint, given.span)
    return arguments.count("k", default=USUAL_SIZE, least=3, most=100)


def _smooth(arguments: Arguments, run: RowContext) -> Floats:
    _size(arguments)
    return basis(arguments, run, 2, lambda x, state: Smooth.of(state).columns(x))


def _learn_smooth(arguments: Arguments, training: Training) -> State:
    return learn_smooth(training.numbers, _size(arguments)).state


def _clip(arguments: Arguments, run: RowContext) -> Floats:
    x = run.numbers(arguments.x)
    state = run.state(arguments.call)
    return x if state is None else np.clip(x, float(state[0]), float(state[1]))


def _learn_clip(arguments: Arguments, training: Training) -> State:
    return _widened(float(training.numbers.min()), float(training.numbers.max()))


def _learn_winsor(arguments: Arguments, training: Training) -> State:
    return tuple(np.quantile(training.numbers, [WINSOR_SHARE, 1 - WINSOR_SHARE]).tolist())


FUNCTIONS = {
    "s": Function(parameters="x k?", compute=_smooth, learn=_learn_smooth),
    "clip": Function(parameters="x", compute=_clip, learn=_learn_clip),
    "winsor": Function(parameters="x", compute=_clip, learn=_learn_winsor),
}
