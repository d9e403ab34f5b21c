"""A generalised linear model on fixed rows: its null model, its maximum, and models near that."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from ...design.encoding import Design
from ...errors import FitbenchError
from ...families import Family
from ...families.base import ResponseSums
from ...rows.dataset import Dataset
from ...table import Flags, Floats, Indices
from ..estimates import Estimates
from ..factor import STEERING_INFLATION, Factor, inverse_of, triangle_of_columns
from .likelihood import Likelihood, Query
from .model_matrix import Chunk, ModelMatrix
from .reweighting import (
    DEVIANCE_TOLERANCE,
    TOLERANCE,
    Maximum,
    Regulariser,
    Submodel,
    damped,
    flat_places,
    maximise,
    solve_information,
)

WARM_UP_ROWS = 50_000
SHAPE_STEPS = 60
DIVERGING = 0.05  # on the linear predictor: a last step that moves a row this far is not tiny


@dataclass(frozen=True, eq=False, kw_only=True)
class Glm:
    matrix: ModelMatrix
    family: Family
    factor: Factor  # of these rows, under their prior weights

    @staticmethod
    def on(
        dataset: Dataset, design: Design, rows: Flags | NDArray[np.signedinteger], factor: Factor
    ) -> Glm:
        """`rows` flags the rows to learn from, or gives each its fold, with -1 for none."""
        folds = rows.astype(np.int8) - np.int8(1) if rows.dtype == bool else rows
        centre = factor.mean[:-1] * design.formula.intercept
        matrix = ModelMatrix(dataset=dataset, design=design, folds=np.asarray(folds), centre=centre)
        return Glm(matrix=matrix, family=design.family, factor=factor)

    @property
    def design(self) -> Design:
        return self.matrix.design

    def free(self, columns: Sequence[int] | Indices) -> Indices:
        """The parameters of a model that has these columns."""
        slopes = np.asarray(columns, np.intp) + 1
        return np.append(0, slopes) if self.design.formula.intercept else slopes

    def maximise(self, models: Sequence[Submodel]) -> list[Maximum]:
        likelihood = Likelihood(matrix=self.matrix, family=self.family)
        return maximise(likelihood, models, self.factor.weight / self.factor.rows, self._reach)

    # The null model

    @cached_property
    def _null_matrix(self) -> ModelMatrix:
        formula = replace(self.design.formula, terms=())
        names = {*formula.response.names, *formula.predictors, self.design.weights}
        columns = {name: column for name, column in self.design.columns.items() if name in names}
        design = replace(self.design, formula=formula, columns=columns)
        return replace(self.matrix, design=design, centre=np.empty(0))

    @cached_property
    def _totals(self) -> Floats:
        return self._null_matrix.total(partial(_response_totals, self.family))

    @property
    def response_sums(self) -> ResponseSums:
        constant = float(self._totals[0])
        return ResponseSums(rows=self.factor.rows, weight=self.factor.weight, constant=constant)

    @cached_property
    def null(self) -> Maximum:
        """The model with only the intercept, if there is one, and the offset."""
        start = np.zeros((1, *self.family.shape))
        if self.design.formula.intercept:
            _, offset, *means = self._totals / self.factor.weight
            mean = np.array(means if self.family.shape else means[0])
            start[0] = np.nan_to_num(self.family.linear(mean) - offset, posinf=0, neginf=0)
        null = replace(self, matrix=self._null_matrix, factor=self.factor.of_columns([]))
        return null.maximise([Submodel(start=start, free=self.free([]))])[0]

    @property
    def cold_start(self) -> Floats:
        slopes = np.zeros((self.design.width, *self.family.shape))
        return np.concatenate([self.null.parameters, slopes])

    # A model of its own

    def maximum(self, columns: Sequence[int] | Indices, start: Floats | None = None) -> Maximum:
        """Over these columns, with the family's shape as it is."""
        start = self.cold_start if start is None else start
        return self.refit([Submodel(start=start, free=self.free(columns))])[0]

    def fit(
        self,
        columns: Sequence[int] | Indices,
        regulariser: Regulariser | None = None,
        start: Floats | None = None,
    ) -> tuple[Glm, Maximum]:
        """The maximum over these columns, and this model with its family's shape learned too."""
        glm = self
        if start is None:
            glm, start = (self, self.cold_start) if regulariser else self._warm_start(columns)
        best = glm._climb(start, columns, regulariser)
        step = 0.0
        earlier_slope = 0.0
        for _ in range(SHAPE_STEPS if self.family.has_shape else 0):
            work = partial(_shape_derivatives, glm.family, best.parameters)
            slope, curvature = glm.matrix.total(work)
            if step:  # the secant also allows for how the coefficients follow the shape
                curvature = (slope - earlier_slope) / step
            earlier_slope = slope
            step = float(
                np.clip(-slope / curvature, -2, 2) if curvature < 0 else 2 * np.sign(slope)
            )
            if (family := glm.family.reshaped(step)) is None:
                break
            glm = replace(glm, family=family)
            best = glm._climb(best.parameters, columns, regulariser)
        else:
            best = replace(best, converged=best.converged and not self.family.has_shape)
        return glm, glm._with_final_information(best)

    def _climb(
        self, start: Floats, columns: Sequence[int] | Indices, regulariser: Regulariser | None
    ) -> Maximum:
        model = Submodel(start=start, free=self.free(columns), regulariser=regulariser)
        best = self.maximise([model])[0]
        if not np.isfinite(best.deviance):
            message = f"The {self.family.title} likelihood overflows on these rows."
            raise FitbenchError(message, "Rescale the response, or check any offset.")
        return best

    def _with_final_information(self, best: Maximum) -> Maximum:
        """Fisher's, at the maximum. The loop's is a tiny step old, which will do for many rows."""
        if self.factor.rows > WARM_UP_ROWS and self.family.is_canonical:
            return best
        informed = np.arange(len(best.parameters))
        query = Query(parameters=best.parameters, informed=informed, expected=True)
        root = (
            Likelihood(matrix=self.matrix, family=self.family).evaluate([query])[0].information_root
        )
        return best if root is None else replace(best, information_root=root)

    def thinned(self) -> Glm | None:
        """On a few of many rows. Starting from their maximum saves most of the passes."""
        every = self.factor.rows // max(WARM_UP_ROWS, 100 * self.design.width)
        if every < 3:
            return None
        folds = np.full_like(self.matrix.folds, -1)
        folds[::every] = self.matrix.folds[::every]
        matrix = replace(self.matrix, folds=folds)
        if not matrix.rows:
            return None
        share = matrix.rows / self.factor.rows
        factor = replace(self.factor, rows=matrix.rows, weight=share * self.factor.weight)
        return replace(self, matrix=matrix, factor=factor)

    def _warm_start(self, columns: Sequence[int] | Indices) -> tuple[Glm, Floats]:
        if (thinned := self.thinned()) is None:
            return self, self.cold_start
        few, best = thinned.fit(columns)
        if not best.converged or self.may_diverge(best):
            return self, self.cold_start
        return replace(self, family=few.family), best.parameters

    def may_diverge(self, best: Maximum) -> bool:
        """False if the last step is surely tiny in every row of ordinary weight."""
        return not self._reach(best.last_step) * math.sqrt(self.factor.rows) < DIVERGING / 10

    def _reach(self, step: Floats) -> float:
        step = step.reshape(len(self.factor.mean), -1)
        of_mean = step[0] + (self.factor.mean[:-1] - self.matrix.centre) @ step[1:]
        about_mean = self.factor.root[:, :-1] @ step[1:]
        return math.sqrt(np.vdot(about_mean, about_mean) / self.factor.weight + of_mean @ of_mean)

    def estimates(self, best: Maximum, kept: Indices) -> Estimates:
        """At a dispersion of 1."""
        rows = np.append(0, kept + 1)
        parameters = best.parameters[rows]
        free = flat_places(self.free(kept), best.parameters)
        root = np.zeros((parameters.size, len(free)))
        root[len(root) - len(free) :] = inverse_of(triangle_of_columns(best.information_root, free))
        return Estimates(
            kept=kept, centre=self.matrix.centre[kept], parameters=parameters, root=root
        )

    # Models near a maximum

    def near(
        self,
        best: Maximum,
        columns: Sequence[int] | Indices,
        folds: Flags | None = None,
        share: float = 1.0,
    ) -> Submodel:
        """A model with other columns, or with some folds that are a `share` of the weight."""
        free = self.free(columns)
        cold = Submodel(
            start=self.cold_start,
            free=free,
            folds=folds,
            only_free=True,
            inflation=STEERING_INFLATION,
        )
        if not best.converged or best.separated:  # its information is then no guide
            return cold
        start = np.zeros_like(best.parameters)
        start[free] = best.parameters[free]
        places = flat_places(free, start)
        root = best.information_root
        triangle = triangle_of_columns(root, places)
        dropped = (best.parameters - start).ravel()
        if dropped.any() and len(free):  # the other columns take over what they can of the effect
            pull = (root @ dropped @ root)[places]
            start.flat[places] += solve_information(damped(triangle), pull)
        return replace(
            cold,
            start=start,
            borrowed=triangle * np.sqrt(share),
            ceiling=2 * self.null.deviance,
            tolerance=DEVIANCE_TOLERANCE if folds is None else TOLERANCE,
        )

    def refit(self, models: Sequence[Submodel]) -> list[Maximum]:
        """Any model that does not converge from where it was put starts again from the null."""
        found = self.maximise(models)
        failed = [place for place, best in enumerate(found) if not best.converged]
        cold = [
            replace(
                models[place],
                start=self.cold_start,
                borrowed=None,
                ceiling=math.inf,
                tolerance=TOLERANCE,
            )
            for place in failed
        ]
        for place, best in zip(failed, self.maximise(cold), strict=True):
            found[place] = best
        return found


def _response_totals(family: Family, chunk: Chunk) -> Floats:
    """The likelihood's constant, then weighted sums of the offset and the response or classes."""
    weights = chunk.prior_weights
    constant = family.likelihood_constants(chunk.response, weights).sum()
    offset = 0.0 if chunk.offset is None else weights @ chunk.offset
    if family.shape:
        totals = np.bincount(chunk.response.astype(np.intp), weights, len(family.levels))
        return np.array([constant, offset, *totals])
    return np.array([constant, offset, weights @ chunk.response])


def _shape_derivatives(family: Family, parameters: Floats, chunk: Chunk) -> Floats:
    mean = family.mean(chunk.linear(parameters))
    return family.shape_derivatives(chunk.response, mean, chunk.prior_weights)
