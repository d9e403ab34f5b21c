"""Which estimator a model gets."""

from __future__ import annotations

from ..design.encoding import Design
from ..design.penalty_groups import penalty_groups
from ..errors import FitbenchError
from ..settings import Spec
from .base import Estimator
from .elastic_net import ElasticNet, check_elastic_net
from .least_squares import LeastSquares
from .maximum_likelihood import MaximumLikelihood
from .penalised import PenalisedTerms


def estimator_for(spec: Spec, design: Design) -> Estimator:
    formula = design.formula
    if spec.penalty and not design.shrinks:
        check_elastic_net(spec.penalty, design)
        return ElasticNet(spec.penalty)
    for node in formula.absorbed:
        raise FitbenchError(f"{node.text} is not supported here.", "", node.span, formula.text)
    if penalty_groups(design):
        return PenalisedTerms()
    if design.family.is_gaussian:
        return LeastSquares()
    return MaximumLikelihood(reuses_factors=not design.family.has_shape)
