"""The Select view's path of lambdas, and the cursor's place on it."""

from __future__ import annotations

from dataclasses import replace

from ...core.building.build import raw_spec
from ...core.estimators.net.elastic_net import NetEstimated
from ...core.estimators.net.lambda_path import RULES, LambdaPath
from ...core.models.fit import Fit, fit_model
from ...core.results.lambda_path import path_of
from ...core.settings import Penalty, PenaltyKind, Spec, changed_penalty
from .cursor import after
from .results import Results
from .searcher import Searcher

KINDS: tuple[PenaltyKind | None, ...] = (None, "lasso", "ridge", "elastic")  # None: the search


class PathWalker:
    def __init__(self, results: Results, searcher: Searcher) -> None:
        self._results = results
        self._searcher = searcher
        self._chosen: tuple[Penalty | None, PenaltyKind | None] | None = None
        self._path: LambdaPath | None = None
        self._place = 0

    @property
    def _own(self) -> Penalty | None:
        spec = self._results.asked.spec
        return spec.penalty if spec else None

    @property
    def penalty(self) -> Penalty | None:
        """Whose path is shown: the model's own, until the user asks for another."""
        own = self._own
        kind = own.kind if own and own.kind in KINDS else None
        if self._chosen and self._chosen[0] == own:
            kind = self._chosen[1]
        return changed_penalty(own, kind, "min") if kind else None

    def next_penalty(self) -> None:
        penalty = self.penalty
        self._chosen = (self._own, after(penalty.kind if penalty else None, KINDS))

    def traced(self) -> tuple[Fit, LambdaPath]:
        """A fit with this penalty, and its path. A new path starts at the model's lambda."""
        accepted = self._results.accepted
        own = raw_spec(accepted.spec)
        spec = replace(own.essence, chosen_by=None, cluster=None, penalty=self.penalty)
        spec = replace(spec, formula=self._searcher.candidates())
        same_kind = own.penalty and replace(own.penalty, strength="min") == spec.penalty
        is_own = same_kind and own.formula == spec.formula
        fit = accepted
        if not (is_own and path_of(fit)):
            key = (accepted.dataset, spec)
            fit = self._results.tasks.need("path", key, lambda: fit_model(accepted.dataset, spec))
        path = path_of(fit)
        assert path is not None
        if path is not self._path:
            self._path = path
            self._place = path.place("min")
            if is_own and isinstance(accepted.estimated, NetEstimated):
                self._place = path.nearest(accepted.estimated.strength)
        return fit, path

    @property
    def place(self) -> int:
        self.traced()
        return self._place

    def move(self, steps: int) -> None:
        _, path = self.traced()
        self._place = max(min(self._place + steps, len(path.strengths) - 1), 0)

    def next_rule(self) -> None:
        _, path = self.traced()
        self._place = path.place("1se" if self._place == path.place("min") else "min")

    def spec(self) -> Spec:
        """At min or 1se it keeps the rule, so that each fold can choose its own lambda."""
        fit, path = self.traced()
        own = raw_spec(self._results.accepted.spec)
        rule = next((rule for rule in RULES if path.place(rule) == self._place), None)
        strength = rule or float(f"{path.strengths[self._place]:.4g}")
        return replace(
            own,
            formula=fit.spec.formula,
            penalty=changed_penalty(fit.spec.penalty, None, strength),
            robust=False,
            cluster=None,
            chosen_by=None,
            tuned=own.tuned or rule is None,
        )
