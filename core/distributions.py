"""Tail areas that several tests share."""

from __future__ import annotations

import math

from .libraries import special


def f_tail(statistic: float, df: float, residual_df: float) -> float:
    if not (df and residual_df):
        return math.nan
    return float(special.fdtrc(df, residual_df, max(statistic, 0.0)))


def chi_square_tail(statistic: float, df: float) -> float:
    return float(special.chdtrc(df, max(statistic, 0.0))) if df else math.nan
