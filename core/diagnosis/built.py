"""Notes on a model that Build made, from what it found on the way."""

from __future__ import annotations

from collections.abc import Iterator

from ..design.resolve import left_out
from ..errors import Remedy
from ..formula.terms import expand
from ..formula.tree import quote_name
from ..models.fit import Fit
from ..notes import Note, listed

FEW_ROWS_EACH = 3  # for each term that was tried


def build_notes(fit: Fit) -> Iterator[Note]:
    report = fit.spec.as_built
    if report is None:
        return
    response = fit.design.target.label
    if report.leaks:
        gives, it = ("gives", "it") if len(report.leaks) == 1 else ("each give", "them")
        message = (
            f"{listed(report.leaks)} {gives} {response} away, almost exactly."
            f" Unless known in advance, that is a leak: build without {it}."
        )
        without = " - ".join([fit.spec.built_from or "", *map(quote_name, report.leaks)])
        remedy = Remedy(f"Build without {it}", ("--formula", without), builds=True)
        yield Note("leak", message, 0.95, column=report.leaks[0], remedy=remedy)
    if unused := _left_out(fit):
        yield Note("left-out", f"Build left out {listed(unused, 8)}.", 0.05)
    is_wide = report.rows < FEW_ROWS_EACH * max(step.terms for step in report.steps)
    if is_wide and fit.design.formula.terms and fit.family.has_prediction_intervals:
        message = (
            "With so few rows for each column, expect the 95% prediction intervals to cover"
            " nearer 90% of new rows."
        )
        yield Note("coverage", message, 0.2)
    if not fit.design.formula.terms:
        message = f"No column predicts {response} better than noise would: the model is the mean."
        yield Note("noise", message, 0.9)
    elif not report.beats_the_mean:
        message = f"The model predicts {response} little better than the mean: it may be noise."
        yield Note("noise", message, 0.6)


def _left_out(fit: Fit) -> list[str]:
    """The columns that a `.` did not offer, each with the reason. Build can use text."""
    raw = expand(fit.spec.built_from or "", lambda _: (), fit.dataset.columns)
    used = {*raw.predictors, *fit.design.formula.predictors}
    reasons = left_out(fit.dataset, fit.spec, raw.response) if raw.has_dot else {}
    return [
        f"{name} ({why})"
        for name, why in reasons.items()
        if why not in ("", "text") and name not in used
    ]
