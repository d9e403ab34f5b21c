"""A fit's coefficients: one to a row, or grouped under their terms."""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ..design.encoding import Coding, Design
from ..formula.terms import Term
from ..inference.coefficients import Coefficient
from ..inference.term_tests import TermTest
from ..models.fit import Fit
from ..notes import counted, figure
from .penalised_terms import term_shape
from .table import Table, TableColumn, Tone

Order = Literal["formula", "p", "estimate", "name"]
ORDERS: tuple[Order, ...] = ("formula", "p", "estimate", "name")
NAME_WIDTH = 24  # at 80 columns this leaves room for an interval
INTERCEPT = "(Intercept)"
MOST_ZEROS = 20  # past this, the terms that a lasso dropped would hide those that it kept
_ERROR_HEADS = {"classical": "std. error", "robust": "robust se", "clustered": "cluster se"}
SIGNIFICANCE = "Signif. codes: *** 0.001, ** 0.01, * 0.05, . 0.1"


@dataclass(frozen=True, kw_only=True)
class TermGroup:
    term: Term | None  # None for the intercept
    baseline: str  # the level that the others are measured against, if there is one
    members: Sequence[tuple[str, Coefficient]]  # each with its name within the term

    @property
    def label(self) -> str:
        return INTERCEPT if self.term is None else self.term.label

    @property
    def is_zero(self) -> bool:
        return all(row.estimate == 0 for _, row in self.members)


@dataclass(frozen=True, kw_only=True)
class OutlineRow:
    name: str
    term: Term | None  # None for the intercept, or an absorbed effect
    coefficient: Coefficient | None = None  # None for a term's heading
    foldable: bool = False  # its term has several coefficients


@dataclass(frozen=True, eq=False)
class Outline:
    table: Table
    rows: Sequence[OutlineRow]  # what each row of the table stands for


def coefficient_table(fit: Fit) -> Table:
    """Every coefficient under its whole name, as it is printed and exported."""
    rows = fit.coefficients
    columns = [TableColumn("name", "", [row.name for row in rows], kind="name", least=16)]
    if fit.family.levels:
        outcomes = [row.outcome for row in rows]
        columns.append(TableColumn("class", "class", outcomes, kind="name", least=12))
    footnotes = _footnotes(fit)
    if baselines := [f"{g.label} vs {g.baseline}" for g in term_groups(fit) if g.baseline]:
        footnotes.append(f"Baselines: {'; '.join(baselines)}.")
    table = Table([*columns, *_figures(fit, rows)], "Coefficients", footnotes)
    return table.changed("p_value", kind="exact p")


def full_name(row: Coefficient) -> str:
    return row.name if row.outcome is None else f"{row.outcome}: {row.name}"


def paper_table(fit: Fit) -> Table:
    """For a page: grouped under terms, with one interval, which is the ratio's under a link."""
    table = coefficient_outline(fit).table
    names = [name.removeprefix("▾ ") for name in table["name"].texts]
    footnotes = [_rows_phrase(fit), *_footnotes(fit)]
    table = replace(table, title=_paper_title(fit), footnotes=footnotes)
    table = table.changed("name", written=names)
    kept = [place for place, value in enumerate(table["estimate"].cells) if value != 0]
    if (zeros := len(table) - len(kept)) > MOST_ZEROS:
        table = replace(table.taking(kept), footnotes=[f"The other {zeros:,} are 0.", *footnotes])
    if not any(column.key == "ratio_low" for column in table.columns):
        return table
    if fit.family.is_gaussian:
        return table.without("statistic", "ratio_low", "ratio_high")
    # Under a link, the ratios are what a paper reports.
    table = table.changed("ratio_low", head="95% low").changed("ratio_high", head="high")
    keys = ("name", "ratio", "ratio_low", "ratio_high", "p_value", "", "estimate", "std_error")
    return replace(table, columns=[table[key] for key in keys])


def _paper_title(fit: Fit) -> str:
    classes = fit.design.classes
    outcome = fit.design.target.label + (f" = {classes.positive}" if classes else "")
    return f"Coefficients of the {fit.family.title} model of {outcome}"


def _rows_phrase(fit: Fit) -> str:
    """A table that travels alone must say that it rests on part of the data."""
    rows = fit.rows
    others = {"held out": rows["validation"] + rows["test"], "left out": rows["dropped"]}
    fates = [f"{count:,} more were {fate}" for fate, count in others.items() if count]
    return "; ".join([f"Fitted on {counted(rows['train'], 'row')}", *fates]) + "."


def term_groups(fit: Fit) -> list[TermGroup]:
    """With several classes, a term has its coefficients for each of them."""
    design = fit.design
    by_name = {(row.outcome, row.name): row for row in fit.coefficients}

    def group(term: Term | None, baseline: str, names: Mapping[str, str]) -> TermGroup:
        members = [
            (": ".join(filter(None, (outcome, short))), by_name[outcome, name])
            for outcome in fit.family.levels[1:] or (None,)
            for name, short in names.items()
            if (outcome, name) in by_name
        ]
        return TermGroup(term=term, baseline=baseline, members=members)

    groups = [group(None, "", {INTERCEPT: ""})]
    for term, codings, span in zip(design.formula.terms, design.codings, design.spans, strict=True):
        names = zip(design.names[span.start : span.stop], _names_within(codings), strict=False)
        groups.append(group(term, _baseline(design, codings), dict(names)))
    return [found for found in groups if found.members]


def coefficient_outline(
    fit: Fit, folded: Collection[str] = (), order: Order = "formula", tests: Sequence[TermTest] = ()
) -> Outline:
    """Coefficients under their terms, with each baseline once.

    A term whose label is in `folded` takes one line, which shows its p-value if `tests` has it.
    """
    groups = _sorted(term_groups(fit), order)
    if sum(group.is_zero for group in groups) > MOST_ZEROS:
        groups.sort(key=lambda group: group.is_zero)
    rows = [row for group in groups for row in _outline_rows(group, group.label in folded)]
    of_groups = _grouping_rows(fit)
    rows += of_groups
    tested = {test.term: test.p_value for test in tests if test.term in folded}
    p_values = [_p_value(row, tested) for row in rows]
    tones: list[Tone] = ["" if row.coefficient else "bold" for row in rows]
    written = [row.name for row in rows]
    names = [
        full_name(row.coefficient) if row.coefficient else row.name.lstrip("▸▾ ") for row in rows
    ]
    first = TableColumn(
        "name", "", names, kind="name", least=NAME_WIDTH, tone=tones, written=written
    )
    figures = _figures(fit, [row.coefficient for row in rows], p_values)
    if fit.estimated.effective is not None and not fit.estimator.has_tests:
        figures[0] = _with_shapes(fit, rows, figures[0])
    if of_groups:
        written = [*figures[0].texts[: -len(of_groups)], *_grouping_words(fit)]
        figures[0] = replace(figures[0], written=written)
    return Outline(Table([first, *figures], "Coefficients"), rows)


def _p_value(row: OutlineRow, of_terms: Mapping[str, float]) -> float | None:
    if row.coefficient:
        return row.coefficient.p_value
    return of_terms.get(row.term.label) if row.term else None


def _grouping_rows(fit: Fit) -> list[OutlineRow]:
    """Absorbed effects and random intercepts have no coefficients, but each gets a line."""
    terms = {term.text: term for term in fit.design.formula.terms}
    return [
        OutlineRow(name=one.node.label, term=terms[one.node.text])
        if one.is_random
        else OutlineRow(name=f"{one.name} (absorbed)", term=None)
        for one in fit.design.groupings
    ]


def _grouping_words(fit: Fit) -> list[str]:
    if variances := fit.summary.get("variances"):
        return [f"sd {figure(math.sqrt(part['variance']))}" for part in variances[:-1]]
    return [counted(len(one.levels), "level") for one in fit.design.groupings]


def _with_shapes(fit: Fit, rows: Sequence[OutlineRow], estimates: TableColumn) -> TableColumn:
    """A penalised term's many coefficients are summed up in words, on the line of its heading."""
    design = fit.design
    slopes = fit.estimates.all_slopes(design)
    spans = dict(zip(design.formula.terms, design.spans, strict=True))
    written = [
        term_shape(design, row.term, slopes[spans[row.term]])
        if row.term and row.coefficient is None
        else text
        for row, text in zip(rows, estimates.texts, strict=True)
    ]
    return replace(estimates, kind="text", least=26, written=written)


def _outline_rows(group: TermGroup, folded: bool) -> list[OutlineRow]:
    against = f" vs {group.baseline}" if group.baseline else ""
    if len(group.members) == 1:
        only = group.members[0][1]
        return [OutlineRow(name=only.name + against, term=group.term, coefficient=only)]
    foldable = group.term is not None
    if folded:
        name = f"▸ {group.label} ({len(group.members)})"
        return [OutlineRow(name=name, term=group.term, foldable=foldable)]
    heading = OutlineRow(name=f"▾ {group.label}{against}", term=group.term, foldable=foldable)
    return [heading] + [
        OutlineRow(name=f"  {name}", term=group.term, coefficient=row, foldable=foldable)
        for name, row in group.members
    ]


def _sorted(groups: list[TermGroup], order: Order) -> list[TermGroup]:
    """The intercept stays first. A term takes the place of its foremost coefficient."""
    if order == "formula":
        return groups

    def rank(member: tuple[str, Coefficient]) -> tuple[float, str]:
        row = member[1]
        value = {"p": -abs(row.statistic), "estimate": -row.estimate, "name": 0.0}[order]
        return math.inf if math.isnan(value) else value, row.name.casefold()

    ordered = [
        TermGroup(term=group.term, baseline=group.baseline, members=sorted(group.members, key=rank))
        for group in groups
    ]
    return sorted(ordered, key=lambda group: (group.term is not None, rank(group.members[0])))


def _names_within(codings: Sequence[Coding]) -> list[str]:
    """`Diesel` for `Fuel[Diesel]`. Within an interaction the first variable changes fastest."""
    parts = [[suffix[1:-1] for suffix in coding.suffixes] for coding in codings]
    return [":".join(filter(None, names[::-1])) for names in itertools.product(*parts[::-1])]


def _baseline(design: Design, codings: Sequence[Coding]) -> str:
    is_main_effect = len(codings) == 1 and codings[0].skipped
    return design.levels[codings[0].variable.text][0] if is_main_effect else ""


def _has_tests(fit: Fit) -> bool:
    """For some coefficients at least."""
    return fit.estimator.has_tests or fit.estimated.withheld is not None


def _footnotes(fit: Fit) -> list[str]:
    notes = [SIGNIFICANCE] if _has_tests(fit) else []
    if fit.family.levels:
        notes.append(f"Each class's odds are against {fit.family.levels[0]}.")
    if absent := sum(math.isnan(row.estimate) for row in fit.coefficients):
        notes.append(f"{absent} not defined, as other columns determine them.")
    return notes


def _figures(
    fit: Fit, rows: Sequence[Coefficient | None], p_values: Sequence[float | None] | None = None
) -> list[TableColumn]:
    def cells(field: str) -> list[float | None]:
        return [None if row is None else getattr(row, field) for row in rows]

    def has(field: str) -> bool:
        return any(getattr(row, field) is not None for row in fit.coefficients)

    estimate = TableColumn("estimate", "estimate", cells("estimate"))
    # A logged response's ratio is a help; under a link, it is how the model is read.
    by_ratios = has("ratio") and not fit.family.is_gaussian
    spare = 0 if by_ratios else 5
    ratio = TableColumn("ratio", fit.family.ratio_name, cells("ratio"), kind="ratio", spare=spare)
    if not _has_tests(fit):
        return [estimate, ratio] if has("ratio") else [estimate]
    p_values = cells("p_value") if p_values is None else p_values
    tones: list[Tone] = ["" if p is not None and p < 0.05 else "dim" for p in p_values]
    interval = 5 if by_ratios else 2
    # Whoever asked for robust or clustered errors wants to see them.
    error = 3 if by_ratios or fit.covariance.kind == "classical" else 1
    error_head = _ERROR_HEADS[fit.covariance.kind]
    statistic = "z" if fit.covariance.estimates.df is None else "t"
    columns = [
        estimate,
        TableColumn("std_error", error_head, cells("std_error"), spare=error),
        TableColumn("statistic", statistic, cells("statistic"), kind="decimals", digits=2, spare=4),
        TableColumn("p_value", "p", p_values, kind="p", tone=tones),
        TableColumn("", "", p_values, kind="stars", tone="accent", joined=True),
        TableColumn("low", "95% low", cells("low"), spare=interval),
        TableColumn("high", "high", cells("high"), spare=interval, joined=True),
    ]
    if has("df"):
        columns.insert(2, TableColumn("df", "df", cells("df"), digits=3, spare=4))
    if has("ratio"):
        columns.append(ratio)
        ends = 2 if by_ratios else 6
        columns += [
            TableColumn(key, head, cells(key), kind="ratio", spare=ends, joined=True)
            for key, head in (("ratio_low", "ratio low"), ("ratio_high", "ratio high"))
        ]
    return columns
