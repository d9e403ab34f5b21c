"""A table of frequencies, in which a row stands for all the cases of one class in one cell.

Leaving such a row out takes away all that is known of its class there, so any model seems to fail.
Build searches the cases instead.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..design.encoding import Design
from ..rows.dataset import Rows
from .predictors import Predictor
from .screening import MOST_ROWS


def counted_cases(design: Design, rows: Rows, predictors: Sequence[Predictor]) -> Rows | None:
    """Each row as often as its weight says. None if the weights may be others, as in a survey."""
    if not design.family.classifies or design.weights is None or not predictors:
        return None
    weights = design.frame(rows.block).prior_weights
    cells = pd.DataFrame(np.column_stack([predictor.values for predictor in predictors]))
    once_each = not cells.assign(response=design.observed(rows.block)).duplicated().any()
    share_cells = cells.duplicated(keep=False).mean() > 0.5
    if not (once_each and share_cells and np.array_equal(weights, np.rint(weights))):
        return None
    copies = np.ceil(weights * min(1, MOST_ROWS / weights.sum())).astype(np.intp)
    return rows.take(np.repeat(np.arange(len(rows)), copies))
