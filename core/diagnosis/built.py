"""Notes on a model that Build made, from what it found on the way."""

from __future__ import annotations

from collections.abc import Iterator

from ..errors import Remedy
from ..formula.tree import quote_name
from ..models.fit import Fit
from ..notes import Note, listed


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
    for name in report.unreadable:
        if (column := fit.dataset.columns.get(name)) and column.problem:
            yield Note("left-out", f"Build left {name} out. {column.problem}", 0.5, column=name)
    if not fit.design.formula.terms:
        message = f"No column predicts {response} better than noise would: the model is the mean."
        yield Note("noise", message, 0.9)
    elif not report.beats_the_mean:
        message = f"The model predicts {response} little better than the mean: it may be noise."
        yield Note("noise", message, 0.6)
