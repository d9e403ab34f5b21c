"""The tables and charts that check a fit: its terms, its residuals and its influential rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..diagnosis.checks import (
    Influence,
    ResidualTest,
    errors_by_level,
    influential,
    normal_quantiles,
)
from ..diagnosis.ideas import Ideas
from ..diagnosis.lowess import smoother
from ..formula.tree import Name
from ..formula.values import as_labels
from ..inference.term_tests import TermTest
from ..models.fit import Fit
from ..models.residuals import Residuals
from ..notes import figure
from ..rows.browse import ShownRows
from ..rows.split import TRAIN, VALIDATION
from ..table import Floats, Indices, in_level_order
from .binning import along, spread_by_level
from .document import Element, Sentences
from .numbers import decimals
from .plot import Axis, Figure, Intervals, Plot, RowPoints, Series, extent, guide
from .table import Table, TableColumn, Tone, known

RESIDUAL_KINDS = (
    "Residuals vs fitted",
    "Normal Q-Q",
    "Scale-location",
    "Residuals vs leverage",
    "Cook's distance",
)
LISTED_ROWS = 5
_STANDARDISED = Axis("standardised residual")


def check_blocks(
    residuals: Residuals, tests: Mapping[str, ResidualTest], charts: Sequence[str] = ()
) -> list[Element]:
    """The checks as a part of a document, with those of `RESIDUAL_KINDS` that are named."""
    sample = f"The checks below are on a sample of {len(residuals.rows):,} training rows."
    terms = term_table(residuals.fit.terms)
    return [
        *([] if residuals.fit.spec.penalty else [terms]),  # it would have no tests
        Sentences([sample] if len(residuals.rows) < residuals.fit.rows["train"] else []),
        *(residual_plot(kind, residuals) for kind in charts),
        residual_test_table(tests),
        influence_table(influential(residuals)[:LISTED_ROWS]),
    ]


def term_table(terms: Sequence[TermTest]) -> Table:
    inflations = [term.vif for term in terms]
    written = [">999" if vif > 999 else decimals(vif, 1) for vif in inflations]
    statistics = [term.statistic if term.df else "redundant" for term in terms]
    test = "/".join(dict.fromkeys(term.test for term in terms if term.test))
    columns = [
        TableColumn("term", "", [term.term for term in terms], kind="name", least=16),
        TableColumn("df", "df", [term.df for term in terms], digits=3, spare=1),
        TableColumn("statistic", test, statistics),
        TableColumn("p_value", "p", [term.p_value for term in terms], kind="p"),
        TableColumn("vif", "VIF", inflations, written=written),
    ]
    if any(term.sum_sq is not None for term in terms):
        sums = [term.sum_sq for term in terms]
        columns.insert(1, TableColumn("sum_sq", "sum sq.", sums, spare=2))
    table = Table(columns, "Type II tests of the terms")
    if any(term.test for term in terms):
        return table
    table = replace(table.without("statistic", "p_value"), title="Terms")
    return table.without("vif") if np.isnan(inflations).all() else table


def residual_test_table(tests: Mapping[str, ResidualTest]) -> Table:
    rows = list(tests.values())
    verdicts = [test.verdict for test in rows]
    tones: list[Tone] = ["warn" if test.p_value < 0.05 else "good" for test in rows]
    columns = [
        TableColumn("test", "", [test.name for test in rows], kind="name"),
        TableColumn("statistic", "", [test.statistic for test in rows], digits=3),
        TableColumn("p_value", "p", [test.p_value for test in rows], kind="p"),
        TableColumn("verdict", "", verdicts, kind="sentence", least=20, tone=tones),
    ]
    return Table(columns, "Tests of the residuals")


def influence_table(rows: Sequence[Influence]) -> Table:
    distances = [row.cooks_distance for row in rows]
    residuals = [row.standardised_residual for row in rows]
    columns = [
        TableColumn("row", "row", [row.row for row in rows], kind="row"),
        TableColumn("cooks_distance", "Cook's distance", distances, digits=3),
        TableColumn("leverage", "leverage", [r.leverage for r in rows], kind="decimals", digits=3),
        TableColumn("standardised_residual", "std. residual", residuals, kind="decimals", digits=2),
    ]
    return Table(columns, "Most influential rows")


def level_error_table(fit: Fit, table: ShownRows, name: str) -> Table:
    """The rows, error and bias of each level of a column, in training and in validation."""
    labels = as_labels(table.column(name), Name((0, 0), name))
    found = {
        head: {row.level: row for row in errors_by_level(fit, labels, table.partition == role)}
        for head, role in (("train", TRAIN), ("valid", VALIDATION))
    }
    levels = in_level_order({*found["train"], *found["valid"]})
    columns = [TableColumn("level", "", levels, kind="name", least=16)]
    for spare, (head, by_level) in zip((2, 1), found.items(), strict=True):
        rows = [by_level.get(level) for level in levels]
        counts = [row.rows if row else 0 for row in rows]
        errors = [row.error if row else None for row in rows]
        biases = [known(round(row.bias, 9)) if row else None for row in rows]
        columns += [
            TableColumn(f"{head}_rows", head, counts, kind="count"),
            TableColumn(f"{head}_error", fit.family.error_name, errors),
            TableColumn(f"{head}_bias", "bias", biases, digits=3, spare=spare),
        ]
    return Table(columns, f"Error by {name}")


def idea_table(ideas: Ideas, error_name: str) -> Table:
    rows = ideas.ideas
    columns = [
        TableColumn("move", "", [idea.move for idea in rows], kind="sentence", least=20),
        TableColumn("error", f"cv {error_name}", [idea.error for idea in rows]),
        TableColumn("gain", "gain", [idea.gain for idea in rows], kind="percent", tone="good"),
    ]
    return Table(columns, f"Ideas, against cv {error_name} {figure(ideas.error)}")


def residual_plot(kind: str, found: Residuals) -> Plot:
    """One of `RESIDUAL_KINDS`, as R's plot() of a model draws them."""
    z = found.standardised
    if kind == "Normal Q-Q":
        x = normal_quantiles(z)
        series = [Series(x, z), guide(extent(x), extent(x), "normal")]
        points = _points(found, x, z, np.abs(z))
        plot = Plot(series, Axis("normal quantile"), _STANDARDISED, rows=points)
    elif kind == "Cook's distance":
        x = (found.rows.block.index + 1).astype(float)
        points = _points(found, x, found.cooks, found.cooks)
        plot = Plot([Series(x, found.cooks)], Axis("row", whole=True), Axis(kind), rows=points)
    elif kind == "Residuals vs leverage":
        points = _points(found, found.leverage, z, found.cooks)
        plot = _smoothed(found, points, Axis("leverage"), _STANDARDISED)
    elif kind == "Scale-location":
        points = _points(found, found.fitted, np.sqrt(np.abs(z)), np.abs(z))
        plot = _smoothed(found, points, Axis("fitted"), Axis("root of |standardised residual|"))
    else:
        plot = _against(found, found.fitted, Axis("fitted"))
    return replace(plot, title=kind)


def residuals_against(found: Residuals, table: ShownRows, name: str) -> Figure:
    """Against any column of the table: points for a number, and a list for a category."""
    column = table.dataset.columns[name]
    values = table.column(name)[_places(found)]
    title = f"Residuals vs {name}"
    if not column.levels:
        return replace(_against(found, *along(values, column)), title=title)
    residuals, label = _residuals(found)
    items = spread_by_level(as_labels(values, Name((0, 0), name)), residuals)
    return Intervals(items, Axis(f"{label}: median, middle half"), title=title, reference=0)


def _places(found: Residuals) -> Indices:
    return np.searchsorted(found.fit.dataset.shown_index, found.rows.block.index)


def _points(found: Residuals, x: Floats, y: Floats, badness: Floats) -> RowPoints:
    return RowPoints(places=_places(found), x=x, y=y, badness=badness)


def _residuals(found: Residuals) -> tuple[Floats, str]:
    if found.fit.family.classifies:
        return found.observed - found.expected, "observed less probability"
    return found.pearson, "residual" if found.fit.family.is_gaussian else "Pearson residual"


def _against(found: Residuals, x: Floats, axis: Axis) -> Plot:
    y, label = _residuals(found)
    return _smoothed(found, _points(found, x, y, np.abs(found.standardised)), axis, Axis(label))


def _smoothed(found: Residuals, points: RowPoints, across: Axis, up: Axis) -> Plot:
    series = [Series(points.x, points.y), guide(extent(points.x), (0, 0))]
    if not across.names:
        # A robust smoother would take a rare class for outliers.
        x, y = smoother(points.x, points.y, robust=found.fit.family.is_gaussian)
        series.append(Series(x, y, "line", tone="warn", label="smoother"))
    return Plot(series, across, up, rows=points)
