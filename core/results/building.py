"""What Build did to make a model."""

from __future__ import annotations

from ..models.fit import Fit
from ..notes import counted
from ..rows.folds import most_folds
from .table import Table, TableColumn, Tone

_ERRORS = {
    "grouped": "Errors for whole groups, held out of",
    "in-order": "Errors for later rows, held out of",
}


def build_step_table(fit: Fit) -> Table:
    """It has no rows unless Build made the model."""
    report = fit.spec.as_built
    steps = report.steps if report else ()
    gains = [None if place == 0 else step.gain for place, step in enumerate(steps)]
    tones: list[Tone] = ["good" if gain and gain >= 0.005 else "dim" for gain in gains]
    columns = [
        TableColumn("move", "step", [step.move for step in steps], kind="text"),
        TableColumn("terms", "terms", [step.terms for step in steps], kind="count", spare=1),
        TableColumn("error", fit.family.error_name, [step.error for step in steps]),
        TableColumn(
            "gain",
            "gain",
            gains,
            tone=tones,
            written=["" if gain is None else f"{gain:+z.1%}" for gain in gains],
        ),
        TableColumn("detail", "", [step.detail for step in steps], kind="sentence", least=20),
    ]
    rows = counted(report.rows if report else 0, "training row")
    sampled = "a sample of " if report and report.rows < fit.rows["train"] else ""
    method = fit.dataset.split.method
    has_folds = method in _ERRORS and most_folds(fit.dataset, fit.sample.train) > 1
    errors = _ERRORS[method] if has_folds else "Leave-one-out errors on"
    footnote = f"{errors} {sampled}{rows}. They made the choices, so they flatter."
    return Table(columns, "Build", [footnote])
