"""What the charts of a fit show."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...core.families.class_scores import ClassScores, total_cost
from ...core.table import Column, Floats, Labels, Values, date_label, in_level_order
from .charts import Axis, Plot, Series, extent

UNIT = (0.0, 1.0)
MOST_LEVELS = 20


def guide(x: tuple[float, float], y: tuple[float, float], label: str = "") -> Series:
    return Series(np.array(x), np.array(y), "dashes", "dim", label, frames=False)


def predicted_against_observed(observed: Floats, predicted: Floats, name: str) -> Plot:
    span = extent(observed, predicted)
    series = [guide(span, span, "perfect")]
    with np.errstate(all="ignore"):
        if len(observed) > 1 and (spread := observed.var()) > 0:
            slope = (
                ((observed - observed.mean()) @ (predicted - predicted.mean()))
                / len(observed)
                / spread
            )
            ends = np.array(span)
            series.append(
                Series(
                    ends,
                    predicted.mean() + slope * (ends - observed.mean()),
                    "line",
                    "warn",
                    "trend",
                )
            )
    return Plot(
        [*series, Series(observed, predicted)],
        Axis(f"observed {name}", span),
        Axis("predicted", span),
    )


def along(values: Values, column: Column) -> tuple[Floats, Axis]:
    """A column as places on an axis. Levels stand side by side, their rows spread a little so that they show."""
    if not isinstance(values, Labels):
        return values, Axis(
            column.name,
            write=(lambda days: date_label(round(days))) if column.storage == "date" else None,
        )
    counts = values.counts()
    names = in_level_order(sorted(counts, key=lambda level: -counts[level])[:MOST_LEVELS])
    places = values.positions({name: place for place, name in enumerate(names)})
    return np.where(places < 0, np.nan, places + jitter(len(places), 0.5)), level_axis(
        column.name, names
    )


def histogram(ordered: Floats, most_bins: int) -> tuple[Floats, Floats, float]:
    """Centres, counts and the width. Each bin spans equally many of the values that occur, such as whole numbers."""
    low, high = extent(ordered)
    grain = max(float(np.diff(np.unique(ordered)).min(initial=high - low)), (high - low) / 1e6)
    step = grain * np.ceil(((high - low) / grain + 1) / most_bins)
    start = ordered[0] - grain / 2
    counts = np.bincount(np.clip((ordered - start) / step, 0, most_bins).astype(np.intp)).astype(
        float
    )
    return start + step * (np.arange(len(counts)) + 0.5), counts, float(step)


def jitter(count: int, width: float) -> Floats:
    return (np.arange(count) * 0.618034 % 1 - 0.5) * width


def binned_rates(x: Floats, y: Floats, by_level: bool) -> tuple[Floats, Floats]:
    """The mean of x and of y, in each level or in each tenth of x."""
    if not len(x):
        return x, y
    groups = (
        np.rint(x).astype(np.intp)
        if by_level
        else np.searchsorted(np.quantile(x, np.arange(1, 10) / 10), x)
    )
    counts = np.bincount(groups)
    return np.bincount(groups, x)[counts > 0] / counts[counts > 0], np.bincount(groups, y)[
        counts > 0
    ] / counts[counts > 0]


def intervals(low: Floats, middle: Floats, high: Floats) -> list[Series]:
    """Side by side, each an upright dotted line with a bar across it."""
    places = range(len(middle))
    uprights = [
        Series(np.full(2, float(n)), np.array([low[n], high[n]]), "dashes", "dim") for n in places
    ]
    return uprights + [
        Series(np.array([n - 0.2, n + 0.2]), np.full(2, middle[n]), "line") for n in places
    ]


def level_axis(title: str, names: list[str]) -> Axis:
    return Axis(title, (-0.5, max(len(names), 1) - 0.5), names)


def _rates(ranking: ClassScores) -> tuple[Floats, Floats]:
    return ranking.curve.true / max(len(ranking.positives), 1), ranking.curve.false / max(
        len(ranking.negatives), 1
    )


def _roc(ranking: ClassScores, cost: float) -> Plot:
    true, false = _rates(ranking)
    series = [guide(UNIT, UNIT, "chance"), Series(false, true, "line")]
    return Plot(series, Axis("false positive rate", UNIT), Axis("recall", UNIT))


def _precision_recall(ranking: ClassScores, cost: float) -> Plot:
    curve, base = ranking.curve, len(ranking.positives) / ranking.rows
    said = curve.true + curve.false
    line = Series(_rates(ranking)[0][said > 0], curve.true[said > 0] / said[said > 0], "line")
    return Plot(
        [guide(UNIT, (base, base), "chance"), line], Axis("recall", UNIT), Axis("precision", UNIT)
    )


def _gains(ranking: ClassScores, cost: float) -> Plot:
    line = Series(
        (ranking.curve.true + ranking.curve.false) / ranking.rows, _rates(ranking)[0], "line"
    )
    return Plot(
        [guide(UNIT, UNIT, "chance"), line],
        Axis("share of rows, best first", UNIT),
        Axis("share found", UNIT),
    )


def _lift(ranking: ClassScores, cost: float) -> Plot:
    lift = np.array(ranking.lift)
    series = [
        guide((0.5, 10.5), (1, 1), "chance"),
        Series(np.arange(1.0, 11), lift, "bars", thickness=0.6),
    ]
    return Plot(
        series,
        Axis("decile, best first", (0.5, 10.5), whole=True),
        Axis("lift", extent(lift, np.array(UNIT))),
    )


def _calibration(ranking: ClassScores, cost: float) -> Plot:
    series = [guide(UNIT, UNIT, "perfect"), Series(*ranking.calibration, "line")]
    return Plot(series, Axis("predicted rate", UNIT), Axis("observed rate", UNIT))


def _cost(ranking: ClassScores, cost: float) -> Plot:
    curve = ranking.at(np.linspace(0, 1, 400))
    total = cost * (len(ranking.positives) - curve.true) + curve.false
    return Plot(
        [Series(curve.thresholds, total, "line")],
        Axis("threshold", UNIT),
        Axis("total cost", extent(total, np.zeros(1))),
    )


CLASSIFIER_PLOTS: dict[str, Callable[[ClassScores, float], Plot]] = {
    "ROC": _roc,
    "Precision-recall": _precision_recall,
    "Cumulative gains": _gains,
    "Lift by decile": _lift,
    "Calibration": _calibration,
    "Cost by threshold": _cost,
}


def operating_point(
    name: str, found: dict[str, float], threshold: float, cost: float
) -> tuple[float, float]:
    """Where the threshold lies on one of those charts."""
    said = (found["tp"] + found["fp"]) / (found["tp"] + found["fp"] + found["tn"] + found["fn"])
    return {
        "ROC": (1 - found["specificity"], found["recall"]),
        "Precision-recall": (found["recall"], found["precision"]),
        "Cumulative gains": (said, found["recall"]),
        "Cost by threshold": (threshold, total_cost(found, cost)),
    }.get(name, (np.nan, np.nan))
