"""How much of the gap between two compared models is chance."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..distributions import chi_square_tail, f_tail
from ..families.tallies import ratio
from .compare import ComparedModel


@dataclass(frozen=True)
class Difference:
    gap: float  # the first model's validation error less the second's
    p_value: float  # paired, on each row's loss
    nested: tuple[str, float, int, float] | None  # the test's name, statistic, df and p-value


@np.errstate(all="ignore")
def difference(one: ComparedModel, other: ComparedModel) -> Difference:
    gaps = one.losses - other.losses
    gaps = gaps[np.isfinite(gaps)]
    p_value = math.nan
    if len(gaps) > 2:
        paired = ratio(float(gaps.mean()), float(gaps.std(ddof=1)) / math.sqrt(len(gaps)))
        p_value = f_tail(paired**2, 1, len(gaps) - 1)
    gap = one.figures["validation"] - other.figures["validation"]
    return Difference(gap, p_value, _nested_test(one, other))


def _nested_test(one: ComparedModel, other: ComparedModel) -> tuple[str, float, int, float] | None:
    small, large = sorted((one, other), key=lambda entry: -entry.df)
    df = round(small.df - large.df)
    classical = all(e.plain and not (e.spec.robust or e.spec.cluster) for e in (one, other))
    if not (df and classical and small.terms < large.terms):
        return None
    if small.family.has_shape and small.family.name == large.family.name:
        # Each has its own shape, so their deviances differ in scale, but their AICs do not.
        alike = small.scale[2:] == large.scale[2:]
        gain = max(small.figures["aic"] - large.figures["aic"] + 2 * df, 0)
        return ("LR", gain, df, chi_square_tail(gain, df)) if alike else None
    if small.scale != large.scale:
        return None
    gain = max(small.deviance - large.deviance, 0)
    if not large.family.has_dispersion:
        return "LR", gain, df, chi_square_tail(gain, df)
    f = ratio(gain / df, ratio(large.deviance, large.df))
    return "F", f, df, f_tail(f, df, large.df)
