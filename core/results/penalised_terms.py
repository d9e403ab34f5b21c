"""Penalised terms, one to a row: their coefficients are too many to read, and have no tests."""

from __future__ import annotations

import numpy as np

from ..design.encoding import Design
from ..design.frame import NEW_LEVEL
from ..design.penalty_groups import is_penalised
from ..formula.bases import numbers_in
from ..formula.smooths import DEGREE, Smooth
from ..formula.terms import Term
from ..formula.tree import is_call
from ..models.fit import Fit
from ..notes import figure
from ..table import Floats, date_label
from .table import Table, TableColumn

TURN = 0.15  # of a curve's height: a smaller move the other way is no turn


def penalised_term_table(fit: Fit) -> Table:
    """The terms that move the predictions most come first. It may have no rows."""
    design = fit.design
    terms = design.formula.terms
    slopes = fit.estimates.all_slopes(design)
    factor = fit.problem.factor
    places = [
        place
        for place, term in enumerate(terms)
        if fit.estimated.effective is not None and (design.shrinks or is_penalised(term))
    ]
    spreads = {}
    for place in places:
        span = design.spans[place]
        squares = np.sum((factor.triangle[:, span] @ slopes[span]) ** 2)
        spreads[place] = float(np.sqrt(squares / factor.weight))
    places.sort(key=lambda place: -spreads[place])
    shapes = [term_shape(design, terms[place], slopes[design.spans[place]]) for place in places]
    columns = [
        TableColumn("term", "", [terms[place].label for place in places], kind="name", least=24),
        TableColumn("df", "df", [fit.terms[p].df for p in places], kind="decimals", digits=1),
        TableColumn("spread", "spread", [spreads[place] for place in places], digits=3),
        TableColumn("shape", "", shapes, kind="sentence", least=24),
    ]
    footnote = (
        "df is the effective one. Spread is the standard deviation of what a term adds to"
        f" {_linear_predictor(design)}."
    )
    return Table(columns, "Penalised terms", [footnote])


def _linear_predictor(design: Design) -> str:
    names = {"logit": "the log odds", "log": f"the log of {design.target.label}"}
    return names.get(design.family.link, design.formula.response.label)


def term_shape(design: Design, term: Term, slopes: Floats) -> str:
    """A few words on how a term acts, from its coefficients."""
    if len(term.variables) > 1:
        return "interaction"
    if slopes.ndim > 1 or not len(slopes):
        return ""
    variable = term.variables[0]
    if is_call(variable, "s"):
        smooth = Smooth.of(numbers_in(design.learned[variable.text]))
        is_date = [design.columns[name].storage for name in variable.names] == ["date"]
        is_part = any(is_call(node, "hour", "month", "year") for node in variable.walk())
        return _curve_shape(smooth, slopes, is_date and not is_part)
    levels = design.levels.get(term.text, ())
    if len(slopes) == 1:
        return f"{_signed(slopes[0])} {f'if {levels[-1]}' if levels else 'a unit'}"
    seen = [level for level in levels if level != NEW_LEVEL]
    if len(seen) < 2:
        return ""
    # A baseline has no column, and its effect is 0.
    effects = np.append(np.zeros(len(levels) - len(slopes)), slopes)[: len(seen)]
    # The figure comes first, as a narrow pane cuts the levels' names short.
    gap = figure(np.ptp(effects), 3)
    return f"spans {gap}, from {seen[effects.argmin()]} to {seen[effects.argmax()]}"


def _signed(value: float) -> str:
    return f"{'+' if value > 0 else ''}{figure(float(value), 3)}"


def _curve_shape(smooth: Smooth, slopes: Floats, is_date: bool) -> str:
    """Judged where the rows are: the knots are quantiles, and the outer 4% or so are left out."""
    knots = smooth.knots[DEGREE:-DEGREE]
    x = np.interp(np.linspace(0.04, 0.96, 47), np.linspace(0, 1, len(knots)), knots)
    curve = smooth.columns(x) @ slopes
    least = TURN * np.ptp(curve)
    rises = np.max(curve - np.minimum.accumulate(curve)) > least
    falls = np.max(np.maximum.accumulate(curve) - curve) > least
    if not (rises and falls):
        if rises:
            return "rises"
        return "falls" if falls else "flat"
    top = date_label(round(x[curve.argmax()])) if is_date else figure(x[curve.argmax()], 3)
    bottom = date_label(round(x[curve.argmin()])) if is_date else figure(x[curve.argmin()], 3)
    peaks = curve.max() - max(curve[0], curve[-1]) > least
    dips = min(curve[0], curve[-1]) - curve.min() > least
    if peaks != dips:
        return f"peaks near {top}" if peaks else f"dips near {bottom}"
    return f"highest near {top}, lowest near {bottom}"
