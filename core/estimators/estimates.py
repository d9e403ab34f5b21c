"""Fitted coefficients and their classical covariance, in the centred form that models share."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..design.encoding import Design
from ..design.frame import Frame
from ..libraries import special
from ..table import Floats, Indices


@dataclass(frozen=True, eq=False, kw_only=True)
class LevelEffects:
    """The effects of one of a design's groupings. Each array's last row is for new levels."""

    values: Floats  # (levels + 1,)
    # (levels + 1, 1 + kept): how much of `[1, x - centre]` each level's effect already explains.
    shifts: Floats
    # (levels + 1,): each effect's variance over sigma², given the slopes and any other groupings.
    variances: Floats

    @staticmethod
    def of(
        values: Floats, shifts: Floats, variances: Floats, new_variance: float = 0.0
    ) -> LevelEffects:
        """From those of the training levels."""
        return LevelEffects(
            values=np.append(values, 0),
            shifts=np.pad(shifts, ((0, 1), (0, 0))),
            variances=np.append(variances, new_variance),
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Estimates:
    """The linear predictor is `level + (x - centre) . slopes + offset`, over the kept columns.

    Any groupings add their effects. With several classes, the parameters have a column for
    each class but the first.
    """

    kept: Indices  # the design's columns that have an estimate
    centre: Floats  # (kept,)
    parameters: Floats  # (1 + kept, *family.shape): the level, then the slopes
    # The covariance of `parameters.ravel()` is sigma² root rootᵀ. With no columns, there is none.
    root: Floats
    sigma: float = 1.0  # the square root of the dispersion
    df: float | None = None  # of the residuals; None where tests use the normal distribution
    effects: tuple[LevelEffects, ...] = ()  # one for each of the design's groupings

    @property
    def level(self) -> float:
        """The linear predictor at the centre, where there is only one."""
        return float(self.parameters[0])

    @property
    def slopes(self) -> Floats:
        return self.parameters[1:]

    @property
    def intercept(self) -> float:
        return self.level - float(self.centre @ self.slopes)

    @property
    def has_covariance(self) -> bool:
        return bool(self.root.shape[1])

    @cached_property
    def by_outcome(self) -> tuple[Estimates, ...]:
        """One for each linear predictor."""
        if self.parameters.ndim == 1:
            return (self,)
        count = self.parameters.shape[1]
        return tuple(
            replace(self, parameters=self.parameters[:, place], root=self.root[place::count])
            for place in range(count)
        )

    def all_slopes(self, design: Design) -> Floats:
        """(width, *family.shape), with 0 where there is no estimate."""
        slopes = np.zeros((design.width, *self.parameters.shape[1:]))
        slopes[self.kept] = self.slopes
        return slopes

    def fitted(self, design: Design, frame: Frame) -> Floats:
        """The linear predictor: (rows, *family.shape)."""
        if self.parameters.ndim > 1:
            return np.column_stack([one.fitted(design, frame) for one in self.by_outcome])
        linear = design.combine(frame, self.all_slopes(design)) + self.intercept
        linear += self.group_part(frame)
        return linear if frame.offset is None else linear + frame.offset

    def group_part(self, frame: Frame) -> Floats | float:
        """What the absorbed effects or the random intercepts add to the linear predictor."""
        pairs = zip(self.effects, frame.groups, strict=True)
        return sum((effects.values.take(codes) for effects, codes in pairs), 0.0)

    def whitened(self, design: Design, frame: Frame) -> Floats:
        """`[1, x - centre] @ root`: (rows, *family.shape, the root's columns).

        A row's squared length is the variance of its linear predictor, over sigma². With
        groupings, that is the part which the coefficients cause.
        """
        by_column = self.root.reshape(len(self.parameters), -1)  # any classes are side by side
        root = np.zeros((design.width + 1, by_column.shape[1]))  # the last row is for baselines
        root[self.kept] = by_column[1:]
        centre = np.zeros(design.width)
        centre[self.kept] = self.centre
        wide = design.wide_span
        others = np.delete(np.arange(design.width), wide)
        centred = design.narrowed.matrix(frame)[:, :-1] - centre[others]
        whitened: Floats = centred @ root[others]
        whitened += by_column[0] - centre[wide] @ root[wide]
        if design.wide_term is not None:
            for column, _ in design.entries(frame, design.wide_term):
                whitened += root[column]  # a dummy picks one row of the root
        for effects, codes in zip(self.effects, frame.groups, strict=True):
            whitened -= effects.shifts.take(codes, axis=0) @ self.root
        return whitened.reshape(len(frame), *self.parameters.shape[1:], self.root.shape[1])

    def variances(self, design: Design, frame: Frame) -> Floats:
        """Of each row's linear predictor over sigma², summed over any classes: (rows,)."""
        result = np.zeros(len(frame))
        for chunk in design.chunks(np.arange(len(frame))):
            part = frame.take(slice(chunk[0], chunk[-1] + 1))
            for one in self.by_outcome:
                rows = one.whitened(design, part)
                result[chunk] += np.einsum("ij,ij->i", rows, rows)
        for effects, codes in zip(self.effects, frame.groups, strict=True):
            result += effects.variances.take(codes)
        return result

    @property
    def critical(self) -> float:
        """Standard errors to the edge of a 95% interval."""
        return float(special.ndtri(0.975) if self.df is None else special.stdtrit(self.df, 0.975))

    def p_values(self, statistics: Floats) -> Floats:
        below = -np.abs(statistics)
        tails = special.ndtr(below) if self.df is None else special.stdtr(self.df, below)
        return np.asarray(2 * tails)
