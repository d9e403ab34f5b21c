"""Build's last move: drop terms and straighten curves, while the predictions barely change."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from ..design.penalty_groups import penalty_groups
from ..estimators.likelihood_fits.reweighting import flat_places
from ..estimators.penalised_terms.penalised import PenalisedEstimated
from ..jobs import checkpoint
from ..table import Flags, Floats, Indices
from .trials import Trial

ALLOWANCE = 0.002  # of the deviance: how far all the fitted values together may move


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
    design = trial.design
    moves = [
        (trial.terms[group.term], group.columns, False)
        for group in penalty_groups(design)
        if group.kind == "curve"
    ]
    moves += [
        (term, span, True)
        for term, span in zip(trial.terms, design.spans, strict=True)
        if term not in required
    ]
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


class _Posterior:
    """The coefficients' normal distribution, given that some of them are 0."""

    def __init__(self, trial: Trial) -> None:
        assert isinstance(trial.estimated, PenalisedEstimated)
        estimates = trial.estimated.estimates
        self.parameters = estimates.parameters
        root = estimates.root
        spreads = np.sqrt(np.einsum("ij,ij->i", root, root))  # units must not hurt the solves
        self.covariance = (root / spreads[:, None]) @ (root / spreads[:, None]).T
        self.mean = self.parameters.ravel() / spreads
        self.moved = np.zeros(len(self.mean))
        self.gone: Flags = np.zeros(len(self.mean), dtype=bool)
        information = trial.estimated.information_root * spreads
        self.information = information.T @ information

    def _places(self, columns: range) -> Indices:
        places = flat_places(np.array(columns) + 1, self.parameters)
        return places[~self.gone[places]]

    def _regression_on(self, places: Indices) -> Floats:
        """(places, parameters)"""
        own = self.covariance[np.ix_(places, places)] + 1e-10 * np.eye(len(places))
        return np.asarray(np.linalg.solve(own, self.covariance[places]))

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
