"""The table of a file's columns."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...core.notes import figure, percent
from ...core.rows.describe import Profile
from .grid import Col
from .numbers import datum

_BARS = " ▁▂▃▄▅▆"  # none is full, so that lines do not run together
SPARK = 10


def _spark(profile: Profile) -> str:
    if not len(profile.sample) or profile.levels:
        return ""
    spread = profile.sample[-1] / 2 - profile.sample[0] / 2 or 1
    counts = np.histogram((profile.sample / 2 - profile.sample[0] / 2) / spread, SPARK, (0, 1))[0]
    return "".join(
        _BARS[height] for height in np.ceil((len(_BARS) - 1) * counts / counts.max()).astype(int)
    )


def _values(profile: Profile) -> str:
    if profile.column.problem:
        return "unclear: see the notes"
    if profile.levels:
        commonest = sorted(profile.levels.items(), key=lambda item: -item[1])[:6]
        return ", ".join(f"{level}: {percent(count / profile.count)}" for level, count in commonest)
    if not len(profile.sample):
        return "too many to list" if profile.count else ""
    return " to ".join(datum(profile.quantiles[end], profile.column, 4) for end in (0, -1))


def profile_columns(profiles: Sequence[Profile], sparks: bool = True) -> list[Col]:
    def figures(head: str, values: list[float], spare: int) -> Col:
        pairs = zip(values, profiles, strict=True)
        return Col(
            head,
            ["" if np.isnan(value) else datum(value, p.column, 4) for value, p in pairs],
            spare=spare,
        )

    return [
        Col("column", [profile.column.name for profile in profiles], left=True, least=18),
        Col("type", [(profile.column.type, "dim") for profile in profiles], left=True),
        Col("missing", [(f"{p.missing:,}", "warn" if p.missing else "dim") for p in profiles]),
        figures("mean", [profile.mean for profile in profiles], 1),
        figures("median", [profile.quantiles[2] for profile in profiles], 2),
        *(
            [Col("", [(_spark(profile), "accent") for profile in profiles], left=True)]
            if sparks
            else []
        ),
        Col("values", [_values(profile) for profile in profiles], left=True, least=20, prose=True),
    ]


def profile_items(profile: Profile) -> list[str]:
    if not len(profile.sample):
        return [
            f"{profile.count:,} values",
            *([f"{len(profile.levels)} levels"] if profile.levels else []),
        ]
    names = ("min", "Q1", "median", "Q3", "max")
    quantiles = [
        f"{name} {datum(value, profile.column, 4)}"
        for name, value in zip(names, profile.quantiles, strict=True)
    ]
    return [
        *quantiles,
        f"mean {datum(profile.mean, profile.column, 4)}",
        f"sd {figure(profile.sd)}",
    ]
