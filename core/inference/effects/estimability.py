"""Which combinations of the coefficients the training rows determine.

Where a column is redundant, every training row obeys a linear rule, such as "this cell is empty".
A prediction that breaks a rule depends on which column happened to be dropped, so it has no value.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...models.fit import Fit
from ...table import Flags, Floats

TOLERANCE = 1e-5  # of a rule's terms; a file's rounded columns obey theirs only nearly


@dataclass(frozen=True, eq=False, kw_only=True)
class Estimability:
    rules: Floats  # (width, rules): in every training row, (x - origin) @ rules is 0
    origin: Floats  # (width,)
    slack: Floats  # (rules,): how far from 0 still counts as 0

    @staticmethod
    def of(fit: Fit) -> Estimability:
        factor = fit.problem.factor
        intercept = fit.design.formula.intercept
        within = fit.estimated.within
        aliases = fit.estimated.aliases
        if within:  # a column that the absorbed effects determine cannot move either
            dropped = np.setdiff1d(np.arange(fit.design.width), fit.estimates.kept).tolist()
            aliases = {column: aliases.get(column, ()) for column in dropped}
        triangle = (within or factor).about(intercept)[:, :-1]
        lengths = np.hypot.reduce(triangle, axis=0)
        rules = np.zeros((fit.design.width, len(aliases)))
        for rule, (column, others) in enumerate(aliases.items()):
            rules[column, rule] = 1
            if places := list(others):
                scaled = triangle[:, places] / lengths[places]
                shares = np.linalg.lstsq(scaled, triangle[:, column], rcond=None)[0]
                rules[places, rule] = -shares / lengths[places]
        origin = factor.mean[:-1] * (intercept or bool(within))
        spreads = np.hypot.reduce(factor.about(intercept)[:, :-1], axis=0)
        sizes = spreads / np.sqrt(factor.weight) + TOLERANCE * np.abs(origin)
        return Estimability(rules=rules, origin=origin, slack=TOLERANCE * sizes @ np.abs(rules))

    def broken(self, changes: Floats) -> Flags:
        """For differences between rows of the design, (..., width): (..., rules)."""
        slack = self.slack + TOLERANCE * np.abs(changes) @ np.abs(self.rules)
        return np.asarray(np.abs(changes @ self.rules) > slack)

    def allows_change(self, changes: Floats) -> Flags:
        return np.asarray(~self.broken(changes).any(axis=-1) & np.isfinite(changes).all(axis=-1))

    def allows(self, rows: Floats) -> Flags:
        return self.allows_change(rows - self.origin)
