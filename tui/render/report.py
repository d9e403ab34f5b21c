"""A fit as a Markdown report. All of the user's text sits in code blocks, where none of it is markup."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ...core.diagnosis.findings import all_notes
from ...core.errors import FitbenchError
from ...core.families.class_scores import ClassScores
from ...core.models.fit import Fit
from ...core.rows.folds import usual_folding
from ...core.rows.split import PARTITIONS
from ...core.saving.files import writing
from ...core.saving.project import SUFFIXES
from ...core.selection.search import cross_validate
from . import plots
from .charts import Axis, Plot, Series, draw, extent
from .lines import Line, unstyled
from .models import note_lines, term_columns
from .summary import WIDTH, error_tables, estimate_tables, heading, table, text

CHART_HEIGHT = 20


def report(fit: Fit, files: Sequence[str]) -> str:
    cv = None
    with suppress(FitbenchError):  # too few rows for folds
        cv = cross_validate(fit, usual_folding(fit.dataset, fit.sample.train))
    sections = {
        "Model": text(", ".join(Path(file).name for file in files), "Data     ") + heading(fit),
        "Estimates": estimate_tables(fit),
        "Error": error_tables(fit, cv),
        "Dropping each term": table(term_columns(fit.terms)) if fit.terms else [],
        **{
            title: draw(plot, WIDTH - 4, CHART_HEIGHT, ascii_only=True).lines
            for title, plot in _plots(fit).items()
        },
        "Notes": note_lines(all_notes(fit), WIDTH),
    }
    return "# Regression report\n" + "".join(
        f"\n## {title}\n\n{_block(lines)}" for title, lines in sections.items() if lines
    )


def write_report(fit: Fit, path: Path, inputs: Sequence[str]) -> None:
    contents = report(fit, [file for file in inputs if not file.endswith(SUFFIXES)])
    with writing(path, inputs) as stream:
        stream.write(contents.encode())


def _block(lines: list[Line]) -> str:
    body = "\n".join(map(unstyled, lines)).strip("\n")
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    return f"{fence}text\n{body}\n{fence}\n"


def _plots(fit: Fit) -> dict[str, Plot]:
    name = "validation" if "validation" in fit.tallies else "train"
    if isinstance(tally := fit.tallies[name], ClassScores):
        kinds = ("ROC", "Cumulative gains", "Calibration")
        return {f"{kind}: {name} rows": plots.CLASSIFIER_PLOTS[kind](tally, 1) for kind in kinds}
    rows = fit.predictions.scored & (
        fit.dataset.partition[fit.dataset.shown_index] == PARTITIONS.index(name)
    )
    observed, predicted = fit.predictions.observed[rows], fit.predictions.predicted[rows]
    misses = [plots.guide(extent(predicted), (0, 0)), Series(predicted, observed - predicted)]
    return {
        f"Predicted against observed: {name} rows": plots.predicted_against_observed(
            observed, predicted, fit.design.target.label
        ),
        f"Residuals: {name} rows": Plot(misses, Axis("predicted"), Axis("observed less predicted")),
    }
