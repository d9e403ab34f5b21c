"""The moves that ideas are made from: columns, shapes, interactions, drops and other families."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from typing import cast

import numpy as np

from ..design.resolve import left_out
from ..distributions import chi_square_tail
from ..formula.evaluate import evaluate
from ..formula.parser import parse_expression
from ..formula.terms import Term
from ..formula.tree import Name, quote_name
from ..formula.values import as_labels
from ..models.fit import Fit
from ..settings import FamilyName, Spec
from ..table import Block, Floats
from .family_fit import other_families

CROSSED_TERMS = 9
FEW_VALUES = 12
DROPS = 3
SIGNAL = 1e-4  # the p-value at which a model has found something


@dataclass(frozen=True)
class Idea:
    move: str
    formula: str
    _: KW_ONLY
    error: float = np.nan  # cross-validated
    gain: float = np.nan  # the share of the present error that it saves
    crosses: bool = False
    family: FamilyName | None = None  # None keeps the model's own
    logs_response: bool = False

    def applied_to(self, spec: Spec) -> Spec:
        return replace(spec, formula=self.formula, family=self.family or spec.family)


def additions(whole: Fit, fit: Fit) -> Iterator[tuple[str, Idea]]:
    """Each move, with a term that spans what it would add. `fit` is `whole` on a sample."""
    formula = whole.design.formula
    dataset = fit.dataset
    block = dataset.source.pieces[0].load(dataset.columns)
    unusable = left_out(whole.dataset, whole.spec, formula.response)
    for name, column in dataset.columns.items():
        if name not in unusable and column.storage == "date":
            yield from _trend_and_seasons(whole, name, block)
        elif name not in unusable and name not in formula.predictors:
            yield quote_name(name), Idea(f"add {name}", formula.changed([quote_name(name)]))
    for term in formula.terms:
        values = block.values[term.names[0]]
        if [type(node) for node in term.variables] == [Name] and isinstance(values, np.ndarray):
            yield from _shapes(whole, term, values)
    present = {term.key for term in formula.terms}
    for one, other in itertools.combinations(_strongest(fit), 2):
        if one.key | other.key not in present and not set(one.names) & set(other.names):
            text = f"{one.text}:{other.text}"
            move = f"let {one.label} and {other.label} interact"
            yield text, Idea(move, formula.changed([text]), crosses=True)


def _trend_and_seasons(whole: Fit, name: str, block: Block) -> Iterator[tuple[str, Idea]]:
    formula = whole.design.formula
    date = quote_name(name)
    moves = {date: f"add a trend in {name}"}
    for part in ("year", "quarter", "month", "weekday", "hour"):
        call = parse_expression(f"{part}({date})")
        counts = as_labels(evaluate(call, block, {}).value, call).counts()
        if len(counts) < 2:
            continue
        if part == "year":  # as a category, it could not predict a later year
            moves[call.text] = f"add a yearly step in {name}"
        else:
            moves[f"factor({call.text})"] = f"add the {part} of {name}"
    present = {term.text for term in formula.terms}
    for text, move in moves.items():
        if text not in present:
            yield text, Idea(move, formula.changed([text]))


def _shapes(whole: Fit, term: Term, x: Floats) -> Iterator[tuple[str, Idea]]:
    """Other shapes for a number that enters as a straight line."""
    formula = whole.design.formula
    name = term.names[0]
    counts = np.unique(x, return_counts=True)[1]
    if len(counts) <= 2:
        return
    square = f"I({term.text}^2)"
    yield square, Idea(f"add {name} squared", formula.changed([square]))
    if Counter(used for variable in formula.variables for used in variable.names)[name] > 1:
        return
    shapes = {}
    if len(counts) > FEW_VALUES:
        shapes[f"ns({term.text}, 4)"] = f"bend {name} with a spline"
    if x.min() > 0 and whole.dataset.columns[name].storage != "date":
        shapes[f"log({term.text})"] = f"take the log of {name}"
    # A value that is seen once means that new rows will bring others, and go unscored.
    if len(counts) <= FEW_VALUES and counts.min() > 1:
        shapes[f"factor({term.text})"] = f"treat {name} as a category"
    crossed = any(term.key < other.key for other in formula.terms)
    for text, move in shapes.items():
        yield text, Idea(move, formula.changed([text], [] if crossed else [term]))


def replacements(whole: Fit, fit: Fit) -> Iterator[Idea]:
    """Drops, a logged response and other families. Noise is not worth tidying, so it gets none."""
    if not _has_signal(fit):
        return
    formula = whole.design.formula
    response = formula.response
    observed = fit.predictions.observed
    is_number = fit.family.is_gaussian and not fit.design.classes
    if is_number and isinstance(response, Name) and observed.min() > 0:
        logged = formula.with_response(f"log({response.text})")
        yield Idea(f"predict the log of {response.name}", logged, logs_response=True)
    for family in () if formula.offsets else other_families(fit, observed):
        name = cast(FamilyName, family.name)
        yield Idea(f"use the {family.title} family", formula.text, family=name)
    strengths = {term.key: size for term, size in _strengths(fit).items()}
    terms = formula.terms
    free = [term for term in terms if not any(term.key < other.key for other in terms)]
    if len(terms) + formula.intercept > 1:
        for term in sorted(free, key=lambda term: strengths[term.key])[:DROPS]:
            yield Idea(f"drop {term.label}", formula.changed(drop=[term]))


def _has_signal(fit: Fit) -> bool:
    summary = fit.summary
    if "f_p_value" in summary:
        return bool(summary["f_p_value"] < SIGNAL)
    gain = summary.get("null_deviance", 0) - summary.get("deviance", 0)
    df = max(fit.estimates.slopes.size, 1)
    return chi_square_tail(gain / fit.estimates.sigma**2, df) < SIGNAL


def _strengths(fit: Fit) -> dict[Term, float]:
    """Each term's largest |t|, over its columns and any classes."""
    design = fit.design
    sizes = np.nan_to_num([abs(row.statistic) for row in fit.coefficients])
    by_class = sizes.reshape(len(fit.estimates.by_outcome), -1)
    by_class = by_class[:, by_class.shape[1] - design.width :]  # without any intercept
    pairs = zip(design.formula.terms, design.spans, strict=True)
    return {term: float(by_class[:, span].max(initial=0)) for term, span in pairs}


def _strongest(fit: Fit) -> list[Term]:
    strengths = _strengths(fit)
    pairs = zip(fit.design.formula.terms, fit.design.widths, strict=True)
    simple = [term for term, width in pairs if len(term.variables) == 1 and 0 < width <= 5]
    return sorted(simple, key=lambda term: -strengths[term])[:CROSSED_TERMS]
