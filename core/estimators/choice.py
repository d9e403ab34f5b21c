"""Which estimator a model gets."""

from __future__ import annotations

from ..design.encoding import Design
from ..design.penalty_groups import penalty_groups
from ..settings import Spec
from .base import Estimator
from .groups.absorbed import AbsorbedEffects
from .groups.mixed import RandomIntercepts
from .least_squares import LeastSquares
from .likelihood_fits.maximum_likelihood import MaximumLikelihood
from .net.elastic_net import ElasticNet, check_elastic_net
from .penalised_terms.penalised import PenalisedTerms


def estimator_for(spec: Spec, design: Design) -> Estimator:
    if spec.penalty and not design.shrinks:
        check_elastic_net(spec.penalty, design)
        return ElasticNet(spec.penalty)
    if design.groupings:
        return AbsorbedEffects() if design.formula.absorbed else RandomIntercepts()
    if penalty_groups(design):
        return PenalisedTerms()
    if design.family.is_gaussian:
        return LeastSquares()
    return MaximumLikelihood(reuses_factors=not design.family.has_shape)
