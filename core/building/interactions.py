"""Build's search for interactions, and for numbers whose values are really labels.

A score test screens all pairs at once. The best are then weighed exactly, by how much each would
raise the marginal likelihood, and are taken one by one while that beats what luck would give.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..jobs import checkpoint
from ..table import Floats
from .predictors import MOST_GROUPS, Predictor
from .trials import Trial, Trials

MOST_SCREENED = 60  # predictors, by their importance so far
MOST_GROUPINGS = 25
MOST_CROSSED_LEVELS = 30
SHORTLIST = 24
FINALISTS = 14
WIDEST = 160  # columns of one interaction
SCREENED_COLUMNS = 6  # of an interaction that may take a third predictor
PER_ROUND = 8
SURE_GAIN = 2.0  # in log-likelihood, beyond the log of the number of rivals
LEAST_GAIN_PER_ROW = 0.002  # in log-likelihood: a smaller gain is not worth a term, however sure
VARIANCES = np.logspace(-4, 2, 25)  # that are tried for a new term


@dataclass(frozen=True, kw_only=True)
class Addition:
    term: str
    predictors: frozenset[Predictor]
    rivals: int  # how many like it were looked at

    def needed_gain(self, rows: int) -> float:
        """In log marginal likelihood."""
        return max(SURE_GAIN + math.log(self.rivals), LEAST_GAIN_PER_ROW * rows)


def find_additions(
    trials: Trials,
    trial: Trial,
    ranked: Sequence[Predictor],
    taken: Sequence[Addition],
    room: int,
) -> list[Addition]:
    """The terms that would best improve a trial, with no more than `room` columns in all."""
    leading = ranked[:MOST_SCREENED]
    known = {addition.predictors for addition in taken}
    shortlist = [
        *_screened(trials, trial, leading, taken),
        *_groupings(trials, leading[:MOST_GROUPINGS]),
    ]
    # (predictors, parameters, rows): times a term's columns, it gives what the model explains.
    projection = np.einsum("ijk,ikp->jpi", trial.weights, trial.whitened())
    surpluses = {}
    for addition in (one for one in shortlist if one.predictors not in known):
        checkpoint()
        columns = trials.columns(addition.term)
        is_grouping = len(addition.predictors) == 1
        if columns.shape[1] <= min(room, MOST_GROUPS + 2 if is_grouping else WIDEST):
            gain = _Evidence(trial, projection, [columns]).gains(0).max()
            surpluses[addition] = gain - addition.needed_gain(trials.rows)
    finalists = sorted(surpluses, key=lambda one: -surpluses[one])[:FINALISTS]
    finalists = [one for one in finalists if surpluses[one] > -SURE_GAIN]
    if not finalists:
        return []
    evidence = _Evidence(trial, projection, [trials.columns(one.term) for one in finalists])
    return _take_greedily(evidence, finalists, trials.rows, room)


def _groupings(trials: Trials, predictors: Sequence[Predictor]) -> list[Addition]:
    """A number with few values may be a code, whose neighbours have nothing in common."""
    most = min(trials.rows // 2, MOST_GROUPS)
    return [
        Addition(term=f"(1 | {one.text})", predictors=frozenset([one]), rivals=len(predictors))
        for one in predictors
        if one.can_curve and 6 <= one.distinct <= most
    ]


def _screened(
    trials: Trials, trial: Trial, predictors: Sequence[Predictor], taken: Sequence[Addition]
) -> list[Addition]:
    """The likeliest products of two predictors, or of an interaction and a third."""
    singles = [
        Addition(term=one.curved, predictors=frozenset([one]), rivals=0)
        for one in predictors
        if one.width <= MOST_CROSSED_LEVELS + 1 and not one.is_trend
    ]
    if len(singles) < 2:
        return []
    parts = singles + [addition for addition in taken if len(addition.predictors) == 2]
    strengths = _product_strengths(trial, [_screening_columns(trials, part) for part in parts])
    known = {addition.predictors for addition in taken}
    pairs = [
        (later, earlier)
        for later in range(len(parts))
        for earlier in range(min(later, len(singles)))
        if not parts[later].predictors & parts[earlier].predictors
        and parts[later].predictors | parts[earlier].predictors not in known
    ]
    pairs.sort(key=lambda pair: -strengths[pair])
    found: dict[frozenset[Predictor], Addition] = {}
    for later, earlier in pairs[:SHORTLIST]:
        members = parts[later].predictors | parts[earlier].predictors
        term = f"{parts[earlier].term}:{parts[later].term}"
        found.setdefault(members, Addition(term=term, predictors=members, rivals=len(pairs)))
    return list(found.values())


def _screening_columns(trials: Trials, part: Addition) -> Floats:
    columns = trials.columns(part.term)
    if len(part.predictors) > 1:
        columns = columns[:, np.argsort(-columns.var(axis=0))[:SCREENED_COLUMNS]]
    elif next(iter(part.predictors)).can_curve:
        columns = columns[:, 1:5]  # the smoothest curves, without the line
    return _standardised(columns, np.ones(len(columns)))


def _standardised(columns: Floats, weights: Floats) -> Floats:
    """Centred, with a total variance of 1."""
    centred = columns - weights @ columns / weights.sum()
    spread = math.sqrt(float(np.einsum("ij,ij->", centred, centred)) / len(columns))
    return np.asarray(centred / (spread or 1))


def _product_strengths(trial: Trial, parts: Sequence[Floats]) -> Floats:
    """(parts, parts): a rough score test for the variance of each pair's products."""
    columns = np.hstack(parts)
    squares = columns**2
    membership = np.repeat(np.eye(len(parts)), [part.shape[1] for part in parts], axis=0)
    excess = np.zeros((columns.shape[1],) * 2)
    noise = np.zeros_like(excess)
    for outcome, scores in enumerate(trial.scores.T / math.sqrt(trial.dispersion)):
        sums = (columns * scores[:, None]).T @ columns
        seen = (squares * scores[:, None] ** 2).T @ squares
        expected = (squares * trial.weights[:, outcome, outcome, None]).T @ squares
        # The model has already used up some of each product, so less than its variance is left.
        excess = excess + sums**2 - 0.7 * seen
        noise = noise + np.maximum(seen, 0.3 * expected) ** 2
    spread = np.sqrt(membership.T @ noise @ membership) + 1e-300
    return np.asarray(membership.T @ excess @ membership / spread)


def _take_greedily(
    evidence: _Evidence, additions: Sequence[Addition], rows: int, room: int
) -> list[Addition]:
    widths = [span.stop - span.start for span in evidence.spans]
    waiting = list(range(len(additions)))
    taken: list[Addition] = []
    while waiting and len(taken) < PER_ROUND:
        checkpoint()
        gains = {place: evidence.gains(place) for place in waiting}
        surpluses = {p: gains[p].max() - additions[p].needed_gain(rows) for p in waiting}
        best = max(waiting, key=surpluses.__getitem__)
        if not surpluses[best] > 0:
            break
        taken.append(additions[best])
        evidence.take(best, float(VARIANCES[gains[best].argmax()]))
        room -= widths[best]
        waiting = [place for place in waiting if place != best and widths[place] <= room]
    return taken


class _Evidence:
    """The score and information of some new terms' columns, given the terms that a model has.

    Each linear predictor is treated apart, and is the first axis of the arrays.
    """

    def __init__(self, trial: Trial, projection: Floats, terms: Sequence[Floats]) -> None:
        weights = np.einsum("ijj->ij", trial.weights)
        standard = [_standardised(columns, weights.sum(axis=1)) for columns in terms]
        edges = itertools.accumulate((columns.shape[1] for columns in terms), initial=0)
        self.spans = list(itertools.starmap(slice, itertools.pairwise(edges)))
        self.columns = np.hstack(standard)
        self.weights = weights
        self.scores = trial.scores.T @ self.columns / math.sqrt(trial.dispersion)
        self.explained = projection @ self.columns  # its square is what the model accounts for
        self.own = [self._crossed(span, span) for span in self.spans]
        # Where a term's rows are noisier than most, its score is larger by luck too.
        squares = np.sum(trial.scores**2, axis=1) / np.maximum(weights.sum(axis=1), 1e-300)
        sizes = [np.einsum("ij,ij->i", columns, columns) for columns in standard]
        self.noise = [
            1.0
            if trial.design.family.classifies
            else max(1.0, float(size @ squares / (size.sum() * squares.mean() + 1e-300)))
            for size in sizes
        ]

    def _crossed(self, one: slice, other: slice) -> Floats:
        left = self.columns[:, one].T
        return np.array([(left * weights) @ self.columns[:, other] for weights in self.weights.T])

    def _information(self, place: int) -> Floats:
        explained = self.explained[:, :, self.spans[place]]
        return np.asarray(self.own[place] - explained.mT @ explained)

    def gains(self, place: int) -> Floats:
        """In log marginal likelihood, at each of the `VARIANCES`."""
        information = self._information(place)
        if not np.isfinite(information).all():  # values too large or too small to square
            return np.full(len(VARIANCES), -np.inf)
        sizes, directions = np.linalg.eigh(information)
        along = directions.mT @ self.scores[:, self.spans[place], None]
        signal = np.outer(VARIANCES, along.ravel() ** 2) / self.noise[place]
        spent = np.outer(VARIANCES, np.maximum(sizes.ravel(), 0))
        return np.asarray(np.sum(signal / (1 + spent) - np.log1p(spent), axis=1) / 2)

    def take(self, place: int, variance: float) -> None:
        """From now on, the model has this term too."""
        span = self.spans[place]
        shared = self._crossed(span, slice(None)) - self.explained[:, :, span].mT @ self.explained
        sizes, directions = np.linalg.eigh(self._information(place))
        whiten = directions.mT / np.sqrt(np.maximum(sizes, 0) + 1 / variance)[..., None]
        explained = whiten @ shared
        self.scores = self.scores - (explained.mT @ (whiten @ self.scores[:, span, None]))[..., 0]
        self.explained = np.concatenate([self.explained, explained], axis=1)
