"""What a family must say about itself, with the defaults of a generalised linear model.

In the shapes below, `...` is any leading axes, such as rows, or rows by models. A linear predictor
has the shape `(..., *family.shape)`. A mean has that shape too, except with several classes, where
it is `(..., classes)`.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import numpy as np

from ..libraries import Deferred
from ..notes import Note
from ..table import Flags, Floats
from .tallies import Errors, Tally

glm_families = Deferred("statsmodels.genmod.families")


@dataclass(frozen=True, kw_only=True)
class ResponseSums:
    """What a likelihood needs from the training rows, besides the deviance."""

    rows: int
    weight: float
    constant: float  # the sum of `Family.likelihood_constants`


@dataclass(frozen=True, kw_only=True)
class Uncertainty:
    """How far new rows may lie from their predictions. The arrays have one value a row."""

    variances: Floats  # of the linear predictor, over the dispersion
    weights: Floats
    dispersion: float
    critical: float  # standard errors to the edge of a 95% interval


@dataclass(frozen=True, kw_only=True)
class Family:
    """Its fields, if it has any, are learned from the training rows and saved with the model."""

    name: ClassVar[str]  # as in --family
    title: ClassVar[str]  # as in "a ... model"
    link: ClassVar[Literal["identity", "log", "logit"]] = "log"
    ratio_name: ClassVar[str] = "ratio"  # what exp(coefficient) is called
    error_name: ClassVar[str] = "RMSE"
    error_key: ClassVar[str] = "rmse"  # that error's name among the metrics
    charts: ClassVar[Literal["observed", "ranking", "confusion"]] = "observed"
    has_prediction_intervals: ClassVar[bool] = True  # otherwise they are of the mean, if any

    is_gaussian: ClassVar[bool] = False  # least squares is then the whole fit
    is_discrete: ClassVar[bool] = True  # its likelihood is a probability, and not a density
    is_canonical: ClassVar[bool] = True  # `curvatures` are then the `working_weights`
    is_count: ClassVar[bool] = False
    classifies: ClassVar[bool] = False  # its response is a class
    has_threshold: ClassVar[bool] = False  # it has two classes, and says one from a threshold up
    has_dispersion: ClassVar[bool] = False  # which is estimated, so tests use t
    has_shape: ClassVar[bool] = False  # see `shape_derivatives`
    domain: ClassVar[str] = ""  # completes "The response is ... in row 3"
    remedy: ClassVar[str] = ""  # for a response outside the domain

    r_call: ClassVar[str]  # fits it in R; {} stands for the formula, data and weights

    levels: tuple[str, ...] = ()  # the classes, baseline first, where there are several

    @property
    def shape(self) -> tuple[int, ...]:
        """Of one row's linear predictor."""
        return ()

    @property
    def glm(self) -> Any:
        """statsmodels' family, which has the link, the variance and the deviance."""
        raise NotImplementedError

    @property
    def python_family(self) -> str:
        """That family in an exported script."""
        raise NotImplementedError

    @property
    def r_family(self) -> str:
        """The same in R, for a script that runs the reweighting itself."""
        raise NotImplementedError

    # The likelihood

    def outside_domain(self, response: Floats) -> Flags:
        return np.zeros(len(response), dtype=bool)

    @np.errstate(over="ignore")
    def mean(self, linear: Floats) -> Floats:
        return np.asarray(self.glm.link.inverse(linear))

    def linear(self, mean: Floats) -> Floats:
        """The link."""
        return np.asarray(self.glm.link(mean))

    def variance(self, mean: Floats) -> Floats:
        return np.asarray(self.glm.variance(mean))

    def mean_slope(self, mean: Floats) -> Floats:
        """The derivative of the mean by the linear predictor."""
        return np.asarray(1 / self.glm.link.deriv(mean))

    def deviances(self, response: Floats, linear: Floats, mean: Floats) -> Floats:
        """Each row's, at weight 1: shape `(...)`."""
        return np.asarray(self.glm.resid_dev(response, mean) ** 2)

    def scores(self, response: Floats, mean: Floats) -> Floats:
        """The derivative of each row's log-likelihood by its linear predictor."""
        return (response - mean) * self.mean_slope(mean) / self.variance(mean)

    def working_weights(self, mean: Floats) -> Floats:
        """Each row's information about its linear predictor: shape `(..., *shape, *shape)`."""
        return self.mean_slope(mean) ** 2 / self.variance(mean)

    def curvatures(self, response: Floats, mean: Floats) -> Floats:
        """The observed information, which makes Newton's steps settle sooner. It is positive."""
        return self.working_weights(mean)

    def likelihood_constants(self, response: Floats, weights: Floats) -> Floats:
        """Each row's weighted log-likelihood where its mean is the response itself."""
        return np.zeros(len(response))

    def minus_two_log_likelihood(self, deviance: float, sums: ResponseSums) -> float:
        return deviance - 2 * sums.constant

    def information_criteria(
        self, deviance: float, rank: float, sums: ResponseSums
    ) -> tuple[float, float]:
        """R's AIC() and BIC()."""
        fit = self.minus_two_log_likelihood(deviance, sums)
        parameters = rank + self.has_dispersion + self.has_shape
        return fit + 2 * parameters, fit + math.log(sums.rows) * parameters

    def shape_derivatives(self, response: Floats, mean: Floats, weights: Floats) -> Floats:
        """The log-likelihood's first two derivatives by the log of a shape parameter."""
        raise NotImplementedError

    def reshaped(self, step: float) -> Self | None:
        """With the log of its shape moved so far. None if that changes nothing."""
        raise NotImplementedError

    def summary(self) -> dict[str, float]:
        """What the family adds to a fit's summary."""
        return {}

    def notes(self, pearson: float, df: int) -> list[Note]:
        """Doubts about the family, from the sum of squared Pearson residuals."""
        return []

    # Predictions and their errors

    def interval(self, linear: Floats, uncertainty: Uncertainty) -> tuple[Floats, Floats]:
        """95%. By default this is the confidence interval of the mean."""
        reach = uncertainty.critical * np.sqrt(uncertainty.dispersion * uncertainty.variances)
        return self.mean(linear - reach), self.mean(linear + reach)

    def predicted(self, mean: Floats) -> Floats:
        """One number a row: the mean or, with several classes, the likeliest one's place."""
        return mean

    def losses(self, observed: Floats, mean: Floats) -> Floats:
        """Each row's part in the error: shape `(...)`."""
        with np.errstate(all="ignore"):
            return (observed - mean) ** 2

    def error(self, mean_loss: float) -> float:
        return math.sqrt(max(mean_loss, 0))

    def tally(self, observed: Floats, mean: Floats) -> Tally:
        with np.errstate(all="ignore"):
            deviance = float(self.deviances(observed, self.linear(mean), mean).sum())
        return Errors.of(observed, mean, deviance)
