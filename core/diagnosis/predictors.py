"""Notes on the predictors: one that gives the answer away, collinear ones, and rare levels."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

import numpy as np

from ..estimators.factor import triangle_of
from ..formula.mending import USUAL_LUMP
from ..inference.inflation import correlation_root
from ..models.accounting import with_pooling
from ..models.fit import Fit
from ..models.residuals import ResidualSample
from ..notes import Note, figure, listed, percent
from ..table import Floats

LEAK = 0.995
HIGH_VIF = 10


def leaks(sample: ResidualSample) -> Iterator[Note]:
    fit = sample.fit
    design = fit.design
    triangle = fit.problem.factor.triangle
    rows = sample.train & sample.random
    total = np.sum(triangle[:, -1] ** 2)
    for term, places in zip(design.formula.terms, fit.term_places, strict=True):
        if not places or fit.rows["train"] < 20 + 5 * len(places):
            continue
        alone = triangle_of(triangle[:, [*fit.estimates.kept[places], -1]])
        explained = 1 - alone[-1, -1] ** 2 / total
        values = None if term.text in design.levels else sample.frame.variables.get(term.text)
        if 0.5 < explained < LEAK and values is not None and values.ndim == 1:
            # A leak stays one when the response is logged, though no longer a straight one.
            ranks = _ranks(np.asarray(values[rows], float)), _ranks(sample.frame.response[rows])
            explained = max(explained, np.corrcoef(*ranks)[0, 1] ** 2)
        if explained >= LEAK:
            message = (
                f"{term.label} alone explains {min(explained, 0.999):.1%} of {design.target.label}."
                " Drop it unless known in advance."
            )
            formula = design.formula.changed(drop=[term])
            yield Note("leak", message, 0.95, column=term.names[0], formula=formula)


def _ranks(values: Floats) -> Floats:
    ordered = np.sort(values)
    return (np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")) / 2


def collinearity(fit: Fit) -> Iterator[Note]:
    """A column's powers and interactions are collinear with it by design, and are not reported."""
    terms = fit.design.formula.terms
    places = fit.term_places
    uses = Counter(name for term in terms for name in term.names)
    estimated = [term for term in range(len(terms)) if places[term]]
    plain = [term for term in estimated if all(uses[name] == 1 for name in terms[term].names)]
    if len(plain) < 2 or not fit.design.formula.intercept or not fit.estimator.has_tests:
        return
    inflation = {term: fit.vifs[term] ** (1 / len(places[term])) for term in plain}
    # Few rows inflate it by chance.
    bar = (
        HIGH_VIF
        * (fit.rows["train"] / max(fit.rows["train"] - len(fit.estimates.kept) - 1, 1)) ** 2
    )
    high = sorted((term for term in plain if inflation[term] > bar), key=lambda t: -inflation[t])
    if not high:
        return
    root = correlation_root(fit.estimates)
    correlations = np.abs(root @ root[places[high[0]]].T).max(axis=1)
    ties = {term: correlations[places[term]].max() for term in estimated}
    partners = sorted(estimated, key=lambda term: -ties[term])
    involved = [term for rank, term in enumerate(partners) if rank < 2 or ties[term] > 0.5]
    names = listed(terms[term].label for term in dict.fromkeys([*involved, *high]))
    message = f"{names} are collinear (VIF {figure(inflation[high[0]], 3)}). Try dropping one."
    yield Note("collinear", message, 0.3, formula=fit.design.formula.changed(drop=[terms[high[0]]]))


def rare_levels(fit: Fit) -> Iterator[Note]:
    """Categories that are nearly all one level, whose other levels are then poorly estimated."""
    rows = fit.rows["train"]
    found = []
    for variable in fit.design.formula.variables if fit.estimator.has_tests else ():
        counts = fit.sample.level_counts.get(variable.text, Counter()).most_common()
        if len(counts) > 1 and counts[0][1] >= 0.8 * rows and counts[-1][1] <= 0.03 * rows:
            found.append((variable, counts))
    if not found:
        return
    variable, counts = found[0]
    ends = [f"{percent(count / rows)} {level}" for level, count in (counts[0], counts[-1])]
    others = listed((other.label for other, _ in found[1:]), 2)
    likewise = f"; {others} {'is' if len(found) == 2 else 'are'} as unbalanced" if others else ""
    message = (
        f"{variable.label} is {ends[0]} and {ends[1]}{likewise}. See the error for each level."
    )
    note = Note("lopsided", message, 0.25, column=variable.names[0])
    # Pooling a single level would only rename it.
    poolable = [variable for variable, counts in found if counts[-2][1] < USUAL_LUMP]
    yield with_pooling(note, fit.sample, poolable)
