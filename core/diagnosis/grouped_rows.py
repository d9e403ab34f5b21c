"""Notes on rows that come in groups, while the model takes them to be independent."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from ..distributions import f_tail
from ..errors import Remedy
from ..families.tallies import ratio
from ..formula.tree import RandomIntercept, is_call, quote_name
from ..models.fit import Fit
from ..models.residuals import Residuals, scored_rows
from ..notes import Note
from ..rows.dataset import Rows
from ..table import Column, Floats, Indices, Labels, Values

EXAMINED_ROWS = 20_000  # the first of the table, since a group's rows tend to lie together
EXAMINED_CELLS = 500_000
FEWEST_GROUPS = 10
LEAST_CORRELATION = 0.1
LEAST_DESIGN_EFFECT = 1.3  # how many times too small the variance of a mean would be
CHANCE = 0.001  # that noise passes, over all the columns that are tried
_ID_NAME = re.compile(r"(^|[\W_])(?i:id|nr|no|code|subject)$|[a-z](Id|ID)$")


def grouped_rows(fit: Fit) -> Iterator[Note]:
    formula = fit.design.formula
    random = [node for node in formula.variables if isinstance(node, RandomIntercept)]
    split = fit.dataset.split
    column = split.column if split.method == "grouped" else None
    is_ignored = not any(column in node.names for node in random)
    if column and is_ignored and _smooths_could_learn_groups(fit):
        term = f"(1 | {quote_name(column)})"
        message = (
            "The smooths take rows to be independent, so they may bend to fit each"
            f" {column}. Add {term}."
        )
        remedy = Remedy(f"Add {term}", ("--formula", formula.changed(add=[term])))
        yield Note("grouped", message, 0.87, column=column, remedy=remedy)
    if fit.spec.cluster or not fit.estimator.has_tests:
        return
    if column and is_ignored:
        cause = f"The split keeps each {column} whole, but the errors take rows to be independent."
        yield _note(fit, column, cause)
    elif alike := _most_alike(fit):
        column, correlation = alike
        cause = f"Residuals are alike within {column} (intraclass correlation {correlation:.2f})."
        yield _note(fit, column, cause)


def _smooths_could_learn_groups(fit: Fit) -> bool:
    """Build has already tried its own on whole groups."""
    has_smooths = any(is_call(node, "s") for node in fit.design.formula.variables)
    return has_smooths and not fit.spec.as_built


def _note(fit: Fit, column: str, cause: str) -> Note:
    term = f"(1 | {quote_name(column)})"
    if any(grouping.is_random for grouping in fit.design.groupings):
        remedy = Remedy(f"Add {term}", ("--formula", fit.design.formula.changed(add=[term])))
        step = f"Add {term}."
    else:
        remedy = Remedy(f"Cluster the errors by {column}", ("--cluster", column))
        can_mix = fit.family.is_gaussian and not fit.design.groupings
        step = f"Use --cluster {column}" + (f", or add {term}." if can_mix else ".")
    return Note("grouped", f"{cause} {step}", 0.5, column=column, remedy=remedy)


def _most_alike(fit: Fit) -> tuple[str, float] | None:
    """The column of repeated ids within which residuals are most alike, and their correlation."""
    dataset = fit.dataset
    taken = dataset.recipe.relatives(fit.design.formula.response.names) | {*fit.design.columns}
    columns = [
        column
        for column in dataset.columns.values()
        if column.name not in taken and column.type != "binary" and not column.problem
    ]
    if not columns:
        return None
    rows, frame = scored_rows(fit, _first_rows(fit, [column.name for column in columns]))
    candidates = {
        column.name: codes
        for column in columns
        if (codes := _ids(column, rows.block.values[column.name])) is not None
    }
    if not candidates:
        return None
    residuals = Residuals(fit, rows, frame).pearson
    chance = CHANCE / len(candidates)
    found = {name: _correlation(residuals, codes, chance) for name, codes in candidates.items()}
    best = max(found, key=found.__getitem__)
    return (best, found[best]) if found[best] >= LEAST_CORRELATION else None


def _first_rows(fit: Fit, names: list[str]) -> Rows:
    """The training rows among the table's first."""
    source = fit.dataset.source
    count = min(EXAMINED_ROWS, EXAMINED_CELLS // len(names))
    ends = np.cumsum([piece.size for piece in source.pieces])
    first = replace(source, pieces=source.pieces[: int(np.searchsorted(ends, count)) + 1])
    return replace(fit.dataset, source=first).gather(
        [*fit.design.columns, *names],
        lambda rows: rows.marks & (rows.block.index < count),
        fit.sample.train,
    )


def _ids(column: Column, values: Values) -> Indices | None:
    """Each row's group, or -1, if the column looks like repeated ids and not like a measurement."""
    if isinstance(values, Labels):
        values = np.where(values.codes < 0, np.nan, values.codes)
    elif np.any(values - np.rint(values) > 0):
        return None
    codes, distinct = pd.factorize(values)
    sizes = np.bincount(codes[codes >= 0])
    if not FEWEST_GROUPS <= len(distinct) <= sizes.sum() / 1.5:
        return None
    is_named = column.storage == "label" or column.type == "id" or _ID_NAME.search(column.name)
    lie_together = np.count_nonzero(np.diff(codes)) < len(distinct)
    # A table that is sorted by a measurement has it in runs too, but of uneven length.
    are_even = sizes.var() <= (0.5 if lie_together else 0.25) * sizes.mean() ** (1 + lie_together)
    is_year = 1800 < distinct.min() <= distinct.max() < 2200 and len(distinct) < 100
    return codes if is_named or (are_even and not is_year and column.storage == "number") else None


def _correlation(residuals: Floats, codes: Indices, chance: float) -> float:
    """By a one-way analysis of variance; 0 unless it matters and is beyond this chance."""
    residuals = residuals[codes >= 0]
    codes = codes[codes >= 0]
    sizes = np.bincount(codes)
    means = np.bincount(codes, residuals) / sizes
    groups = len(sizes)
    between = sizes @ (means - residuals.mean()) ** 2 / (groups - 1)
    within = np.sum((residuals - means[codes]) ** 2) / (len(codes) - groups)
    f = ratio(float(between), float(within))
    if not (f >= LEAST_DESIGN_EFFECT and f_tail(f, groups - 1, len(codes) - groups) < chance):
        return 0.0
    usual_size = (len(codes) - sizes @ sizes / len(codes)) / (groups - 1)
    return float((between - within) / (between + (usual_size - 1) * within))
