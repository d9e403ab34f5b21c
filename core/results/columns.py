"""The tables and charts of a file's columns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..errors import FitbenchError
from ..formula.tree import Name
from ..formula.values import as_labels
from ..models.fit import Fit
from ..notes import figure, percent
from ..rows.browse import ShownRows
from ..rows.describe import Profile, shown_rows
from ..table import Floats, Labels
from .binning import (
    along,
    column_axis,
    histogram,
    jitter,
    level_axis,
    means_by_tenth,
    spread_by_level,
)
from .numbers import datum
from .plot import Axis, Figure, Intervals, Plot, RowPoints, Series
from .table import Table, TableColumn, Tone, known

SPARK_BINS = 10
_BARS = " ▁▂▃▄▅▆"  # none is full, so that lines do not run together


def profile_table(profiles: Sequence[Profile], sparks: bool = True) -> Table:
    def figures(key: str, values: list[float], spare: int) -> TableColumn:
        written = [
            "" if np.isnan(value) else datum(value, profile.column, 4)
            for value, profile in zip(values, profiles, strict=True)
        ]
        return TableColumn(key, key, values, spare=spare, written=written)

    missing = [profile.missing for profile in profiles]
    tones: list[Tone] = ["warn" if count else "dim" for count in missing]
    columns = [
        TableColumn("name", "column", [p.column.name for p in profiles], kind="name", least=18),
        TableColumn("type", "type", [p.column.type for p in profiles], kind="text", tone="dim"),
        TableColumn("missing", "missing", missing, kind="count", tone=tones),
        figures("mean", [profile.mean for profile in profiles], spare=1),
        figures("median", [profile.quantiles[2] for profile in profiles], spare=2),
    ]
    if sparks:
        columns.append(TableColumn("", "", [*map(_spark, profiles)], kind="text", tone="accent"))
    columns.append(
        TableColumn("values", "values", [*map(_values, profiles)], kind="text", least=20)
    )
    return Table(columns)


def _spark(profile: Profile) -> str:
    if not len(profile.sample) or profile.levels:
        return ""
    halves = profile.sample / 2  # their differences cannot overflow
    shares = (halves - halves[0]) / (halves[-1] - halves[0] or 1)
    counts = np.histogram(shares, SPARK_BINS, (0, 1))[0]
    heights = np.ceil((len(_BARS) - 1) * counts / counts.max()).astype(int)
    return "".join(_BARS[height] for height in heights)


def _values(profile: Profile) -> str:
    if profile.column.problem:
        return "unclear: see the notes"
    if profile.levels:
        commonest = sorted(profile.levels.items(), key=lambda item: -item[1])[:6]
        return ", ".join(f"{level}: {percent(count / profile.count)}" for level, count in commonest)
    if not len(profile.sample):
        return "too many to list" if profile.count else ""
    return " to ".join(datum(profile.quantiles[end], profile.column, 4) for end in (0, -1))


def profile_items(profile: Profile) -> list[str]:
    """One column's figures, in few words."""
    if not len(profile.sample):
        levels = [f"{len(profile.levels)} levels"] if profile.levels else []
        return [f"{profile.count:,} values", *levels]
    names = ("min", "Q1", "median", "Q3", "max", "mean")
    values = zip(names, (*profile.quantiles, profile.mean), strict=True)
    items = [f"{name} {datum(value, profile.column, 4)}" for name, value in values]
    return [*items, f"sd {figure(profile.sd)}"]


def _correlation_tone(size: float) -> Tone:
    if size >= 0.7:
        return "bold"
    return "" if size >= 0.3 else "dim"


def correlation_table(
    names: Sequence[str], matrix: Floats, rows: Sequence[str] | None = None
) -> Table:
    """`matrix` is (names, names). `rows` may list other columns too, whose cells stay blank."""
    rows = names if rows is None else rows
    place = {name: number for number, name in enumerate(names)}
    columns = [TableColumn("correlation", "correlation", rows, kind="name", least=18)]
    for name, values in zip(names, matrix.tolist(), strict=True):
        cells = [known(values[place[row]]) if row in place else None for row in rows]
        sizes = [abs(r or 0) for r in cells]
        tones = [_correlation_tone(size) for size in sizes]
        columns.append(
            TableColumn(name, name, cells, kind="decimals", digits=2, least=8, tone=tones)
        )
    return Table(columns)


def level_count_table(
    profile: Profile, commonest_first: bool = False, bar_width: int = 12
) -> Table:
    levels = list((profile.levels or {}).items())
    if commonest_first:
        levels.sort(key=lambda item: -item[1])
    counts = [count for _, count in levels]
    shares = [count / profile.count for count in counts]
    most = max(counts, default=1)
    bars = ["▇" * round(bar_width * count / most) or "·" for count in counts]
    columns = [
        TableColumn("level", "", [level for level, _ in levels], kind="name", least=24),
        TableColumn("rows", "rows", counts, kind="count"),
        TableColumn("share", "share", shares, kind="percent", tone="dim", spare=1),
        TableColumn("", "", bars, kind="text", tone="accent", spare=2),
    ]
    return Table(columns, profile.column.name)


def histogram_plot(profile: Profile, most_bins: int = 40) -> Plot:
    if not len(profile.sample):
        reason = "Too many different values to chart."
        raise FitbenchError(reason if profile.count else "Every value is missing.")
    centres, counts, step = histogram(profile.sample, most_bins)
    heights = counts * profile.count / len(profile.sample)
    span = (centres[0] - step / 2, centres[-1] + step / 2)
    return Plot(
        [Series(centres, heights, "bars", thickness=0.8 * step)],
        replace(column_axis(profile.column), span=span),
        Axis("rows", (0, float(heights.max())), whole=True),
        title=profile.column.name,
    )


def response_against(fit: Fit, table: ShownRows, name: str, training_only: bool) -> Figure:
    """The response against a column: points for a number, and a list for a category."""
    target = fit.design.target.label
    classes = fit.design.classes
    label = f"{target} = {classes.positive}" if classes else target
    observed = np.where(shown_rows(table, training_only), fit.predictions.observed, np.nan)
    values = table.column(name)
    column = table.dataset.columns[name]
    title = f"{target} against {'its row' if name == target else name}"
    if name == target:
        x = (table.index + 1).astype(float)
        axis = Axis("row", whole=True)
    elif isinstance(values, Labels) and column.levels and not fit.family.levels:
        items = spread_by_level(as_labels(values, Name((0, 0), name)), observed, bool(classes))
        what = f"share with {label}" if classes else f"{label}: median, middle half"
        return Intervals(items, Axis(what), title=title)
    else:
        x, axis = along(values, column)
    places = np.flatnonzero(np.isfinite(x + observed))
    x = x[places]
    y = observed[places]
    lines = []
    if classes:
        lines.append(Series(*means_by_tenth(x, y), "line", tone="warn", label="rate"))
        y = y + jitter(len(y), 0.1)
    up = Axis(label)
    if fit.family.levels:
        up = level_axis(label, list(fit.family.levels))
        y = y + jitter(len(y), 0.5)[::-1]
    points = RowPoints(places=places, x=x, y=y, badness=x - x.min(initial=0))
    return Plot([Series(x, y), *lines], axis, up, title=title, rows=points)
