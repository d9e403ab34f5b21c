"""Numbers whose few wild values pull a straight line far."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ..formula.smooths import WINSOR_SHARE
from .predictors import Predictor
from .trials import Trial

LONG_TAIL = 0.25  # of the range of the other values
STRONG_PULL = 0.5  # residual standard deviations, over the length of the tail


def with_long_tails(trial: Trial, predictors: Sequence[Predictor]) -> list[Predictor]:
    """Those for which winsor() would make a difference."""
    slopes = trial.estimated.estimates.all_slopes(trial.design)
    first_columns = dict(zip(trial.terms, (span.start for span in trial.design.spans), strict=True))
    found = []
    for predictor in (one for one in predictors if one.can_curve):
        shares = [0, WINSOR_SHARE, 1 - WINSOR_SHARE, 1]
        least, low, high, most = np.nanquantile(predictor.values, shares)
        tail = max(low - least, most - high)
        line = first_columns.get(predictor.curved, first_columns.get(predictor.straight))
        pull = np.abs(slopes[line]).max() * tail / math.sqrt(trial.dispersion)
        if high > low and tail > LONG_TAIL * (high - low) and pull > STRONG_PULL:
            found.append(predictor)
    return found
