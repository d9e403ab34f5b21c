"""A fit's report: everything that a reader needs to judge the model and to fit it again."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from ..diagnosis.checks import residual_tests, training_residuals
from ..errors import FitbenchError
from ..models.crossval import CrossValidation
from ..models.fit import Fit
from ..notes import counted, figure
from ..rows.folds import usual_folding
from ..selection.search import cross_validate
from . import checks
from .building import build_step_table
from .coefficients import paper_table
from .command import fit_command, uses_all_rows
from .document import Code, Element, Facts, Heading, Notes, Sentences, filled
from .fit_plots import chart_kinds, fit_chart
from .lambda_path import path_charts
from .measures import SET_NAMES
from .numbers import rate
from .plot import Figure, Plot
from .summary import (
    data_facts,
    error_blocks,
    estimate_tables,
    fit_statistics,
    model_facts,
    notes_with_cv,
)
from .table import Table, TableColumn, Tone

_LEFT_OUT = ("Precision-recall", "Cumulative gains", "Lift by decile", "Cost by threshold")


def report_title(fit: Fit) -> str:
    return f"A {fit.family.title} model of {fit.design.target.label}"


def report(fit: Fit, files: Sequence[str] = ()) -> list[Element]:
    from .effects.summaries import report_blocks  # late, as the app loads this module at its start

    rows = judged_rows(fit)
    cv = None
    # Each fold of a built model is a whole build, which is worth its time only as the sole judge.
    if rows == "train" or not fit.spec.as_built:
        with suppress(FitbenchError):  # too few rows for folds
            cv = cross_validate(fit, usual_folding(fit.dataset, fit.sample.train))
    if cv and rows == "train":
        rows = "cv"
    charts = [fit_chart(fit, kind, rows, cv) for kind in chart_kinds(fit) if kind not in _LEFT_OUT]
    if len(charts) == 1 and rows != "train":
        charts.append(fit_chart(fit, chart_kinds(fit)[0], "train"))
    sections: dict[str, Sequence[Element]] = {
        "Summary": [Sentences(_verdict(fit, cv)), Code(fit.spec.formula)],
        "Data": _data(fit, files),
        "Model": [
            Facts(model_facts(fit)),
            build_step_table(fit),
            *estimate_tables(fit, paper_table),
            Sentences(fit_statistics(fit)),
        ],
        "How well it predicts": [
            *error_blocks(fit, cv),
            *(chart for chart in charts if isinstance(chart, Plot)),
        ],
        "Effects": report_blocks(fit),
        "The choice of lambda": [make() for make in path_charts(fit).values()],
        "Checks": _checks(fit),
        "Notes": [Notes(notes_with_cv(fit, cv))],
        "To reproduce it": _reproduction(fit, files, cv),
    }
    return [
        block
        for title, blocks in sections.items()
        if filled(blocks)
        for block in (Heading(title), *filled(blocks))
    ]


def judged_rows(fit: Fit) -> str:
    """The set of rows that says most about new ones, among those that may be seen."""
    return next(name for name in ("test", "validation", "train") if name in fit.tallies)


def named_charts(fit: Fit) -> dict[str, Callable[[], Figure | Table]]:
    """Each chart of a fit, under the name by which it is exported. The usual one is first."""
    from .effects.summaries import effect_charts

    def residuals(kind: str) -> Plot:
        return checks.residual_plot(kind, training_residuals(fit))

    makers: dict[str, Callable[[], Figure | Table]] = {
        **{kind: partial(fit_chart, fit, kind, judged_rows(fit)) for kind in chart_kinds(fit)},
        **{kind: partial(residuals, kind) for kind in checks.RESIDUAL_KINDS},
        **path_charts(fit),
    }
    named = {
        re.sub(r"\W+", "-", kind.lower().replace("'", "")): make for kind, make in makers.items()
    }
    return {**named, **effect_charts(fit)}


def _checks(fit: Fit) -> list[Element]:
    residuals = training_residuals(fit)
    second = "Normal Q-Q" if fit.family.is_gaussian else "Residuals vs leverage"
    return checks.check_blocks(
        residuals, residual_tests(residuals), ["Residuals vs fitted", second]
    )


def _verdict(fit: Fit, cv: CrossValidation | None) -> list[str]:
    def error(value: float) -> str:
        return f"{fit.family.error_name} is {figure(value)}"

    lines = [f"The model was fitted on {counted(fit.rows['train'], 'row')}."]
    if (name := judged_rows(fit)) != "train":
        held = counted(fit.tallies[name].rows, f"held-out {SET_NAMES[name]} row")
        lines.append(f"On {held}, its {error(fit.tallies[name].error)}.")
        found = fit.metrics[name]
        if "error_rate" in found:
            lines.append(f"It puts {rate(found['error_rate'])} of them in the wrong class.")
        elif found.get("r2", 0) > 0:
            lines.append(f"It accounts for {rate(found['r2'])} of their variance.")
    if name == "validation" and fit.spec.chosen_by and fit.spec.chosen_by.by == "validation":
        lines.append("Those rows also chose the model, so that is optimistic.")
    if cv:
        lines.append(f"By {cv.folding} cross-validation, its {error(cv.tally.error)}.")
    return [" ".join(lines)]


def _data(fit: Fit, files: Sequence[str]) -> list[Element]:
    facts = [pair for pair in data_facts(fit) if pair[0] != "Rows"]
    if uses_all_rows(fit):
        facts[0] = ("Split", "none: the model learned from all rows")
    if names := [Path(file).name for file in files if file != "-"]:
        facts.insert(0, ("Files" if len(names) > 1 else "File", ", ".join(names)))
    return [Facts(facts), row_table(fit)]


def row_table(fit: Fit) -> Table:
    """Every row of the data, by what became of it."""
    rows = fit.rows
    fates = {
        "Training: the model learned from these": rows["train"],
        "Validation: held out, to measure it": rows["validation"],
        f"Test: held out, {'and opened' if fit.test_open else 'and still sealed'}": rows["test"],
        "Left out by the recipe": rows["excluded"],
        "Not usable, or in no part of the split: see the notes": rows["dropped"] - rows["excluded"],
    }
    fates = {fate: count for fate, count in fates.items() if count}
    total = sum(fates.values())
    fates["In all"] = total
    tones: list[Tone] = ["bold" if fate == "In all" else "" for fate in fates]
    columns = [
        TableColumn("part", "", list(fates), kind="name", tone=tones),
        TableColumn("rows", "rows", list(fates.values()), kind="count"),
        TableColumn("share", "share", [count / total for count in fates.values()], kind="percent"),
    ]
    return Table(columns, "Every row")


def _reproduction(fit: Fit, files: Sequence[str], cv: CrossValidation | None) -> list[Element]:
    # `fit` knows of no search, so its folds would give another, optimistic, error.
    folding = cv.folding if cv and not cv.searched else None
    cautions = []
    if not set(files) - {"-"}:
        cautions.append("The data came from no file. Put a file's name in the place of the dash.")
    if fit.dataset.split.files_alike and len(files) > 1:
        cautions.append("The project splits each file alike; this command draws other rows.")
    return [Code(fit_command(fit, files, folding)), Sentences(cautions)]
