"""The tables of a model's effects. Their columns' keys are the names in the JSON."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...inference.effects.effect import Effect
from ...inference.effects.grid import Averaging
from ...inference.effects.importance import Importance
from ...inference.effects.standardised import standardised_coefficients
from ...inference.standing import standing_of, was_searched
from ...models.fit import Fit
from ...notes import counted, figure
from ...table import date_label
from ..numbers import datum, signed
from ..table import Cell, Table, TableColumn, Tone
from .sentence import outcome_name

NOT_ESTIMABLE = "not estimable"
_JUDGES = {"validation": "validation row", "test": "test row", "cv": "out-of-fold row"}


def importance_table(importance: Importance) -> Table:
    name = importance.error_name
    rises = list(importance.rises.values())
    # One number of decimals for all, so that the eye can run down them.
    largest = max((abs(rise) for rise in rises if 0 < abs(rise) < np.inf), default=1)
    places = max(2 - math.floor(math.log10(largest)), 0)
    plain = 1e-4 < largest < 1e10
    written = [f"{rise:+z,.{places}f}" if plain else signed(rise) for rise in rises]
    columns = [
        TableColumn("column", "", list(importance.rises), kind="name", least=12),
        TableColumn("rise", f"rise in {name}", rises, written=written),
    ]
    rows = counted(importance.rows, _JUDGES[importance.judged_on])
    error = f"{name} in {importance.scale}" if importance.scale else name
    footnote = f"Each column was shuffled in {rows}, whose {error} is {figure(importance.error)}."
    return Table(columns, "How much the error depends on each column", [footnote])


def how_held(averaging: Averaging) -> str:
    weights = "equally" if averaging == "equal" else "as in the training rows"
    return f"Other numbers are at their training means, and other levels are weighted {weights}."


def estimates_title(effect: Effect) -> str:
    design = effect.fit.design
    kind = "Predicted"
    if effect.of.levels:
        kind = "Adjusted" if design.family.classifies else f"Adjusted {design.predicts}"
    split = f" and {effect.by.label}" if effect.by else ""
    return f"{kind} {outcome_name(design)} by {effect.of.label}{split}"


def estimate_table(effect: Effect) -> Table:
    """A category's means, or the points of a curve. The column varies fastest."""
    of = effect.of
    groups, outcomes, stops = np.indices(effect.estimate.transpose(0, 2, 1).shape)
    places = (groups.ravel(), stops.ravel(), outcomes.ravel())
    if of.levels:
        levels = [of.levels[stop] for stop in places[1].tolist()]
        first = TableColumn("level", of.label, levels, kind="name", least=12)
    else:
        values = np.asarray(of.stops)[places[1]].tolist()
        cells = list(map(date_label, values)) if of.column.storage == "date" else values
        written = [datum(value, of.column, 4) for value in values]
        first = TableColumn("at", of.label, cells, written=written)
    classes = effect.fit.family.levels or (None,)
    columns = [
        first,
        *_naming_columns(
            effect,
            [effect.groups[group] for group in places[0].tolist()],
            [classes[outcome] for outcome in places[2].tolist()],
        ),
        _estimates(effect.estimate[places].tolist()),
        *_interval(effect.low[places].tolist(), effect.high[places].tolist()),
    ]
    return Table(columns, estimates_title(effect))


def contrast_table(effect: Effect) -> Table:
    design = effect.fit.design
    rows = effect.contrasts
    names = [f"{row.earlier} - {row.later}" for row in rows]
    chances = [row.p_value for row in rows]
    tones: list[Tone] = ["bold" if chance < 0.05 else "" for chance in chances]
    estimates = [row.estimate for row in rows]
    columns = [
        TableColumn("contrast", "", names, kind="name", least=20),
        *_naming_columns(effect, [row.by for row in rows], [row.outcome for row in rows]),
        _estimates(estimates),
        TableColumn("std_error", "std. error", [row.std_error for row in rows], spare=3),
        *_interval([row.low for row in rows], [row.high for row in rows], spare=2),
        TableColumn("df", "df", [row.df for row in rows], digits=3, spare=4),
    ]
    if design.ratio_rate is not None:
        logs = [estimates, [row.low for row in rows], [row.high for row in rows]]
        with np.errstate(over="ignore"):
            ratios, lows, highs = np.exp(design.ratio_rate * np.array(logs)).tolist()
        # The ratio's interval is the one to read, so it outlasts that of its logarithm.
        columns = [replace(c, spare=5) if c.key in ("low", "high") else c for c in columns]
        columns += [
            TableColumn("ratio", design.family.ratio_name, ratios, kind="ratio"),
            TableColumn("ratio_low", "ratio low", lows, kind="ratio", spare=2, joined=True),
            TableColumn("ratio_high", "ratio high", highs, kind="ratio", spare=2, joined=True),
        ]
    columns.append(TableColumn("p_value", "p", chances, kind="p", tone=tones))
    tukey = ", with Tukey's adjustment" if len(effect.of.levels) > 2 else ""
    return Table(columns, f"Contrasts{_fitted_scale(effect.fit)}{tukey}")


def _fitted_scale(fit: Fit) -> str:
    family = fit.family
    if family.levels:
        return f" in log odds against {family.levels[0]}"
    if family.link != "identity":
        return " in log odds" if family.link == "logit" else " in logs"
    return f" in {fit.design.formula.response.label}" if fit.design.scale.gives_medians else ""


def slope_table(effect: Effect) -> Table:
    rows = effect.slopes
    groups = ["(as observed)" if row.by is None else row.by for row in rows]
    columns = [
        *_naming_columns(effect, groups, [row.outcome for row in rows]),
        _estimates([row.estimate for row in rows]),
        TableColumn("std_error", "std. error", [row.std_error for row in rows], spare=1),
        *_interval([row.low for row in rows], [row.high for row in rows]),
    ]
    unit = "day" if effect.of.column.storage == "date" else "unit"
    name = outcome_name(effect.fit.design)
    return Table(columns, f"Average slope: {name} per {unit} of {effect.of.label}")


def anova_table(fit: Fit) -> Table:
    """Type II, as R's car::Anova gives it."""
    terms = fit.terms
    test = " or ".join(dict.fromkeys(term.test for term in terms if term.test))
    # A mixed model has no one residual sum of squares for the others to be set against.
    has_squares = not fit.estimated.satterthwaite and any(t.sum_sq is not None for t in terms)
    names = [term.term for term in terms]
    df = [term.df for term in terms]
    squares: list[float] = [np.nan if term.sum_sq is None else term.sum_sq for term in terms]
    blank: list[Cell] = []
    if has_squares:
        names.append("Residuals")
        df.append(fit.summary["df_residual"])
        squares.append(fit.estimated.deviance)
        blank.append(None)
    columns = [
        TableColumn("term", "", names, kind="name", least=16),
        TableColumn("df", "df", df, digits=3),
    ]
    if any(term.df_denominator for term in terms):
        own = [term.df_denominator for term in terms]
        columns.append(TableColumn("df_denominator", "den. df", [*own, *blank], digits=3, spare=3))
    if has_squares:
        means = [total / own if own else None for total, own in zip(squares, df, strict=True)]
        columns.append(TableColumn("sum_sq", "sum sq.", squares, spare=1))
        columns.append(TableColumn("mean_sq", "mean sq.", means, spare=2))
    if not test:
        return Table(columns, "Terms, untested", ["Penalised terms have no tests."])
    columns.append(TableColumn("statistic", test, [*(term.statistic for term in terms), *blank]))
    columns.append(TableColumn("p_value", "p", [*(t.p_value for t in terms), *blank], kind="p"))
    footnotes = []
    if fit.covariance.kind != "classical":
        footnotes.append(f"The tests use the {fit.covariance.kind} covariance.")
    if was_searched(fit.spec):
        footnotes.append("The tests are optimistic: these rows chose the terms.")
    kind = "variance" if fit.family.is_gaussian else "deviance"
    return Table(columns, f"Analysis of {kind} (type II)", footnotes)


def standardised_table(fit: Fit) -> Table:
    rows = standardised_coefficients(fit)
    columns = [TableColumn("name", "", [row.name for row in rows], kind="name", least=20)]
    if fit.family.levels:
        columns.append(TableColumn("class", "class", [row.outcome for row in rows], kind="name"))
    columns += [
        TableColumn(
            "estimate", "estimate", [row.estimate for row in rows], kind="decimals", digits=3
        ),
        *(
            replace(column, kind="decimals", digits=3)
            for column in _interval([row.low for row in rows], [row.high for row in rows])
        ),
    ]
    units = _fitted_scale(fit).strip()
    if fit.family.is_gaussian:
        units = f"in standard deviations of {fit.design.formula.response.label}"
    footnotes = [f"Each is for one standard deviation of its column, {units}."]
    standing = standing_of(fit.spec, fit.design, fit.covariance.estimates)
    if standing.reason and any(row.low < row.high for row in rows):
        footnotes.append(standing.reason)
    return Table(columns, "Standardised coefficients", footnotes)


def for_reading(table: Table) -> Table:
    """Without the columns that have nothing to say, such as those of withheld intervals."""

    def is_empty(column: TableColumn) -> bool:
        unknown = all(cell != cell or cell == np.inf for cell in column.cells)
        return unknown and column.key != "estimate" and not column.left

    return table.without(*(column.key for column in table.columns if is_empty(column)))


def _naming_columns(
    effect: Effect, groups: Sequence[str | None], outcomes: Sequence[str | None]
) -> list[TableColumn]:
    columns = []
    if effect.by:
        columns.append(TableColumn("by", effect.by.label, groups, kind="name", least=10))
    if effect.fit.family.levels:
        columns.append(TableColumn("class", "class", outcomes, kind="name", least=10))
    return columns


def _estimates(values: Sequence[float]) -> TableColumn:
    written = [figure(value) if value == value else NOT_ESTIMABLE for value in values]
    return TableColumn("estimate", "estimate", values, written=written)


def _interval(lows: Sequence[float], highs: Sequence[float], spare: int = 0) -> list[TableColumn]:
    return [
        TableColumn("low", "95% from", lows, spare=spare),
        TableColumn("high", "to", highs, spare=spare, joined=True),
    ]
