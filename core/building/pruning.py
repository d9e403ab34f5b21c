"""Which terms Build can drop and which curves it can straighten, found without fitting again."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from ..design.penalty_groups import penalty_groups
from ..estimators.likelihood_fits.reweighting import flat_places
from ..estimators.penalised_terms.penalised import PenalisedEstimated
from ..jobs import checkpoint
from ..table import Flags, Floats, Indices
from .trials import HeldOut, Trial

ALLOWANCE = 0.002  # of the deviance: how far all the fitted values together may move

# The standard errors by which the folds must do better without a column, a curve or an interaction.
AGAINST_COLUMN = 1.0
AGAINST_CURVE = 0.0
AGAINST_INTERACTION = -0.5  # it was the best of many, so it must show its worth
PASSES = 2  # over the terms, since one that goes may turn another to harm

Cut = tuple[str, bool]  # a term, and whether all of it goes or only its curves


def importances(trial: Trial) -> dict[str, float]:
    """How much each term varies over the rows, as a sum of squares."""
    slopes = trial.estimated.estimates.all_slopes(trial.design)
    triangle = trial.factor.triangle
    return {
        term: float(np.sum((triangle[:, span] @ slopes[span]) ** 2))
        for term, span in zip(trial.terms, trial.design.spans, strict=True)
    }


def needless(trial: Trial, required: Collection[str]) -> tuple[set[str], set[str]]:
    """The terms that can go, none of them `required`; and the smooths that can be straight."""
    moves = [(t, columns, whole) for (t, whole), columns in _cuts(trial, required).items()]
    if not moves:
        return set(), set()
    posterior = _Posterior(trial)
    # A term of pure noise moves them by about one dispersion, however few the rows.
    least = ALLOWANCE * trial.estimated.deviance
    allowance = np.clip(2 * trial.dispersion, least, 3 * least)
    costs = [posterior.shift_without(columns) for _, columns, _ in moves]
    dropped: set[str] = set()
    straightened: set[str] = set()
    for place in np.argsort(costs):
        checkpoint()
        term, columns, whole = moves[place]
        if costs[place] > allowance:
            break
        if term not in dropped and posterior.shift_without(columns) <= allowance:
            posterior.drop(columns)
            (dropped if whole else straightened).add(term)
    return dropped, straightened - dropped


def harmful(trial: Trial, required: Collection[str]) -> tuple[set[str], set[str]]:
    """The terms and the curves without which the folds predict better, but for `required` ones."""
    bars = {cut: _bar(trial, cut) for cut in _cuts(trial, ()) if cut[0] not in required}
    if not bars:
        return set(), set()
    folds = [_CutFold(fold) for fold in trial.held_out]
    losses = trial.losses
    made: set[Cut] = set()

    def without(cut: Cut) -> Floats:
        checkpoint()
        return np.concatenate([fold.losses_without(cut) for fold in folds])

    for _ in range(PASSES):
        for cut in sorted(set(bars) - made, key=lambda cut: (without(cut).sum(), cut)):
            after = without(cut)
            if trial.lead(losses - after) > bars[cut]:
                made.add(cut)
                losses = after
                for fold in folds:
                    fold.make(cut)
    dropped = {term for term, whole in made if whole}
    return dropped, {term for term, _ in made} - dropped


def _bar(trial: Trial, cut: Cut) -> float:
    text, whole = cut
    if not whole:
        return AGAINST_CURVE
    term = trial.design.formula.terms[trial.terms.index(text)]
    return AGAINST_COLUMN if len(term.variables) == 1 else AGAINST_INTERACTION


def _cuts(trial: Trial, required: Collection[str]) -> dict[Cut, range]:
    """The columns that each would take away."""
    design = trial.design
    curves = {
        (trial.terms[group.term], False): group.columns
        for group in penalty_groups(design)
        if group.kind == "curve"
    }
    spans = zip(trial.terms, design.spans, strict=True)
    return curves | {(term, True): span for term, span in spans if term not in required}


class _CutFold:
    """A fold's predictions of its held-out rows, as its model loses columns."""

    def __init__(self, fold: HeldOut) -> None:
        self.fold = fold
        self.cuts = _cuts(fold.trial, ())
        self.posterior = _Posterior(fold.trial)
        self.linear = fold.linear
        columns = fold.trial.design.matrix(fold.frame)[:, :-1]
        self.centred = columns - fold.trial.estimated.estimates.centre

    def _linear_without(self, cut: Cut) -> Floats:
        move = self.posterior.move_without(self.cuts.get(cut, range(0)))
        return np.asarray(self.linear - move[0] - self.centred @ move[1:])

    def losses_without(self, cut: Cut) -> Floats:
        return self.fold.losses(self._linear_without(cut))

    def make(self, cut: Cut) -> None:
        self.linear = self._linear_without(cut)
        self.posterior.drop(self.cuts.get(cut, range(0)))


class _Posterior:
    """The coefficients' normal distribution, given that some of them are 0."""

    def __init__(self, trial: Trial) -> None:
        assert isinstance(trial.estimated, PenalisedEstimated)
        estimates = trial.estimated.estimates
        self.parameters = estimates.parameters
        root = estimates.root
        spreads = np.sqrt(np.einsum("ij,ij->i", root, root))  # units must not hurt the solves
        self.spreads = spreads
        self.covariance = (root / spreads[:, None]) @ (root / spreads[:, None]).T
        self.mean = self.parameters.ravel() / spreads
        self.moved = np.zeros(len(self.mean))
        self.gone: Flags = np.zeros(len(self.mean), dtype=bool)
        information = trial.estimated.information_root * spreads
        self.information = information.T @ information

    def _places(self, columns: range) -> Indices:
        places = flat_places(np.array(columns, np.intp) + 1, self.parameters)
        return places[~self.gone[places]]

    def _regression_on(self, places: Indices) -> Floats:
        """(places, parameters)"""
        own = self.covariance[np.ix_(places, places)] + 1e-10 * np.eye(len(places))
        return np.asarray(np.linalg.solve(own, self.covariance[places]))

    def move_without(self, columns: range) -> Floats:
        """By how much the parameters would then fall, in their own shape and units."""
        places = self._places(columns)
        move = self.mean[places] @ self._regression_on(places) * self.spreads
        return np.asarray(move.reshape(self.parameters.shape))

    def shift_without(self, columns: range) -> float:
        """The weighted sum of squares by which the fitted values would then have moved in all."""
        places = self._places(columns)
        moved = self.moved + self.mean[places] @ self._regression_on(places)
        return float(moved @ self.information @ moved)

    def drop(self, columns: range) -> None:
        places = self._places(columns)
        regression = self._regression_on(places)
        move = self.mean[places] @ regression
        self.moved += move
        self.mean -= move
        self.covariance -= self.covariance[:, places] @ regression
        self.gone[places] = True
