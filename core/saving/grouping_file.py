"""Absorbed effects and random intercepts as a model file holds them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..design.groupings import Grouping
from ..estimators.estimates import LevelEffects
from ..formula.parser import parse_expression


@dataclass(frozen=True, kw_only=True)
class SavedGrouping:
    """The last three are as in `LevelEffects`, with an entry at the end for new levels."""

    variable: str
    levels: list[float | str]
    values: list[float]
    shifts: list[float]  # flattened
    variances: list[float]

    @staticmethod
    def of(grouping: Grouping, effects: LevelEffects) -> SavedGrouping:
        return SavedGrouping(
            variable=grouping.node.text,
            levels=grouping.levels.tolist(),
            values=effects.values.tolist(),
            shifts=effects.shifts.ravel().tolist(),
            variances=effects.variances.tolist(),
        )

    def grouping(self) -> Grouping:
        if not self.levels or len(set(self.levels)) < len(self.levels):
            raise ValueError(f"the levels of {self.variable} are not distinct")
        kind = object if isinstance(self.levels[0], str) else float
        return Grouping(parse_expression(self.variable), np.array(self.levels, dtype=kind))

    def effects(self, parameters: int) -> LevelEffects:
        """Raises ValueError if an array has the wrong size."""
        count = len(self.levels) + 1
        return LevelEffects(
            values=np.array(self.values, float).reshape(count),
            shifts=np.array(self.shifts, float).reshape(count, parameters),
            variances=np.array(self.variances, float).reshape(count),
        )
