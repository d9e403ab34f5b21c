"""Which estimator a model gets."""

from __future__ import annotations

from ..design.encoding import Design
from ..errors import FitbenchError
from ..formula.tree import RandomIntercept
from ..settings import Spec
from .base import Estimator
from .least_squares import LeastSquares
from .maximum_likelihood import MaximumLikelihood


def estimator_for(spec: Spec, design: Design) -> Estimator:
    formula = design.formula
    if spec.penalty:
        raise FitbenchError(f"The {spec.penalty.kind} penalty is not supported.")
    random = [node for node in formula.variables if isinstance(node, RandomIntercept)]
    for node in (*formula.absorbed, *random):
        raise FitbenchError(f"{node.text} is not supported here.", "", node.span, formula.text)
    if design.family.is_gaussian:
        return LeastSquares()
    return MaximumLikelihood(reuses_factors=not design.family.has_shape)
