"""Every pair of a category's means, on the fitted scale, with Tukey's adjustment."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...table import Floats
from .combinations import combinations, of_changes
from .grid import ReferenceGrid
from .tukey import tukey_critical, tukey_p_values

MOST_CONTRASTS = 5_000


@dataclass(frozen=True, kw_only=True)
class Contrast:
    """The earlier level minus the later. NaN where a figure cannot be estimated or is withheld."""

    earlier: str
    later: str
    by: str | None
    outcome: str | None  # of several classes, the one whose log odds against the first these are
    estimate: float
    std_error: float
    df: float
    p_value: float
    low: float
    high: float


def pairwise(
    grid: ReferenceGrid,
    levels: Sequence[str],
    columns: Floats,
    offset: Floats,
    *,
    by: str | None,
    tested: bool,
) -> Iterator[Contrast]:
    """`columns` is (levels, width), and `offset` is (levels,)."""
    fit = grid.fit
    earlier, later = np.triu_indices(len(levels), 1)
    changes = columns[earlier] - columns[later]
    estimable = grid.estimability.allows_change(changes)
    weights = of_changes(fit, np.nan_to_num(changes))
    found = combinations(fit, weights)
    values = found.values + (offset[earlier] - offset[later])[:, None]
    values[~estimable] = np.nan
    errors = np.where(estimable[:, None], found.errors, np.nan)
    if (withheld := fit.estimated.withheld) is not None:
        errors[(weights != 0) @ withheld.reshape(len(withheld), -1)] = np.nan
    means = len(levels)
    reaches = tukey_critical(means, found.df)[:, None] * errors
    for place, outcome in enumerate(fit.family.levels[1:] or (None,)):
        chances = tukey_p_values(values[:, place] / errors[:, place], means, found.df)
        for pair, estimate in enumerate(values[:, place].tolist()):
            yield Contrast(
                earlier=levels[earlier[pair]],
                later=levels[later[pair]],
                by=by,
                outcome=outcome,
                estimate=estimate,
                std_error=float(errors[pair, place]),
                df=float(found.df[pair]),
                p_value=float(chances[pair]) if tested else math.nan,
                low=estimate - float(reaches[pair, place]),
                high=estimate + float(reaches[pair, place]),
            )
