"""Results as Python's users meet them: printed, shown in a notebook, and as DataFrames."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import fields

import pandas as pd

from ..diagnosis.checks import influential, residual_tests, training_residuals
from ..diagnosis.findings import all_notes
from ..errors import FitbenchError
from ..inference.effects.importance import importance_of
from ..models.fit import Fit
from ..rows.describe import Description
from ..selection.search import Selection
from . import checks
from .building import build_step_table
from .coefficients import coefficient_table
from .columns import profile_table
from .document import Element, Notes
from .effects.summaries import Effects, model_tables
from .effects.tables import importance_table
from .formats.html import html_fragment
from .formats.text import text_lines
from .lambda_path import path_of, path_table
from .measures import confusion_of, measure_table
from .penalised_terms import penalised_term_table
from .report import judged_rows, row_table
from .selection import selection_table
from .summary import fit_summary
from .table import Table


class PrintableFit(Fit):
    """A fit that prints as the command's table, and shows as HTML in a notebook."""

    @staticmethod
    def of(fit: Fit) -> PrintableFit:
        return PrintableFit(**{field.name: getattr(fit, field.name) for field in fields(fit)})

    def _blocks(self) -> list[Element]:
        return [*fit_summary(self), Notes(all_notes(self))]

    def __repr__(self) -> str:
        return "\n".join(text_lines(self._blocks()))

    def _repr_html_(self) -> str:
        return html_fragment(self._blocks())


def frames_of(result: Fit | Selection | Description | Effects) -> dict[str, pd.DataFrame]:
    if isinstance(result, Effects):
        return result.tables
    if isinstance(result, Selection):
        tables = {"models": selection_table(result)}
    elif isinstance(result, Description):
        tables = {"columns": profile_table(result.columns, sparks=False)}
    else:
        tables = _fit_tables(result)
    return {name: table.frame() for name, table in tables.items()}


def _fit_tables(fit: Fit) -> dict[str, Table]:
    residuals = training_residuals(fit)
    tables = {
        "rows": row_table(fit),
        "coefficients": coefficient_table(fit),
        "terms": checks.term_table(fit.terms),
        "metrics": measure_table(fit.metrics),
        "tests": checks.residual_test_table(residual_tests(residuals)),
        "influential": checks.influence_table(influential(residuals)),
    }
    if path := path_of(fit):
        tables["path"] = path_table(path)
    if fit.spec.as_built:
        tables["steps"] = build_step_table(fit)
    if len(penalised := penalised_term_table(fit)):
        tables["penalised"] = penalised
    tables |= model_tables(fit)
    with suppress(FitbenchError):  # too few rows to hold any out
        tables["importance"] = importance_table(importance_of(fit))
    if fit.family.classifies:
        tables["confusion"] = confusion_of(fit, fit.tallies[judged_rows(fit)])
    return tables
