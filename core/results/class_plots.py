"""The charts of a classifier. All but calibration need two classes."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import numpy as np

from ..families.class_scores import ClassScores, total_cost
from ..families.confusion import Confusion
from ..table import Floats
from .plot import UNIT, Axis, Plot, Series, extent, guide


def _recall(scores: ClassScores) -> Floats:
    return scores.curve.true / max(scores.positives, 1)


def _roc(scores: ClassScores, miss_cost: float) -> Plot:
    false_rate = scores.curve.false / max(scores.negatives, 1)
    series = [guide(UNIT, UNIT, "chance"), Series(false_rate, _recall(scores), "line")]
    return Plot(series, Axis("false positive rate", UNIT), Axis("recall", UNIT))


def _precision_recall(scores: ClassScores, miss_cost: float) -> Plot:
    base_rate = scores.positives / scores.rows
    said = scores.curve.true + scores.curve.false
    line = Series(_recall(scores)[said > 0], scores.curve.true[said > 0] / said[said > 0], "line")
    series = [guide(UNIT, (base_rate, base_rate), "chance"), line]
    return Plot(series, Axis("recall", UNIT), Axis("precision", UNIT))


def _gains(scores: ClassScores, miss_cost: float) -> Plot:
    depth = (scores.curve.true + scores.curve.false) / scores.rows
    series = [guide(UNIT, UNIT, "chance"), Series(depth, _recall(scores), "line")]
    return Plot(series, Axis("share of rows, best first", UNIT), Axis("share found", UNIT))


def _lift(scores: ClassScores, miss_cost: float) -> Plot:
    lift = np.array(scores.lift)
    span = (0.5, 10.5)
    series = [
        guide(span, (1, 1), "chance"),
        Series(np.arange(1.0, 11), lift, "bars", thickness=0.6),
    ]
    deciles = Axis("decile, best first", span, whole=True)
    return Plot(series, deciles, Axis("lift", extent(lift, np.array(UNIT))))


def calibration_plot(scores: ClassScores | Confusion, miss_cost: float = 1) -> Plot:
    predicted, observed = scores.calibration
    series = [guide(UNIT, UNIT, "perfect"), Series(predicted, observed, "line")]
    return Plot(series, Axis("predicted rate", UNIT), Axis("observed rate", UNIT))


def _cost(scores: ClassScores, miss_cost: float) -> Plot:
    curve = scores.at(np.linspace(0, 1, 400))
    total = miss_cost * (scores.positives - curve.true) + curve.false
    series = [Series(curve.thresholds, total, "line")]
    return Plot(series, Axis("threshold", UNIT), Axis("total cost", extent(total, np.zeros(1))))


CLASSIFIER_PLOTS: dict[str, Callable[[ClassScores, float], Plot]] = {
    "ROC": _roc,
    "Precision-recall": _precision_recall,
    "Cumulative gains": _gains,
    "Lift by decile": _lift,
    "Calibration": calibration_plot,
    "Cost by threshold": _cost,
}


def operating_point(
    kind: str, found: Mapping[str, float], threshold: float, miss_cost: float | None
) -> tuple[float, float]:
    """Where the threshold lies on one of those charts; NaN on those that do not show it."""
    said = found["tp"] + found["fp"]
    return {
        "ROC": (1 - found["specificity"], found["recall"]),
        "Precision-recall": (found["recall"], found["precision"]),
        "Cumulative gains": (said / (said + found["tn"] + found["fn"]), found["recall"]),
        "Cost by threshold": (threshold, total_cost(found, miss_cost)),
    }.get(kind, (np.nan, np.nan))
