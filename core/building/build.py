"""Build from end to end: the raw material, the search, and the spec that it comes to."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np

from ..design.encoding import Design
from ..design.resolve import resolve
from ..design.sample import Sample, estimation_sample
from ..errors import FitbenchError
from ..formula.parser import marking
from ..formula.terms import Formula
from ..jobs import checkpoint, quietly
from ..models.fit import Fit
from ..rows.dataset import Dataset, Rows
from ..rows.prepare import relearned
from ..settings import BuildReport, FamilyName, Penalty, Spec
from ..table import Flags
from .frequencies import counted_cases
from .leaks import find_leaks
from .predictors import Predictor, find_predictors, group_column, group_intercept, raw_variables
from .screening import rows_to_search
from .search import FormulaSearch
from .trials import Trials

SHRINK = Penalty(kind="shrink")
FEWEST_ROWS = 5
LONG_FORMULA = 30  # terms; past this, a `.` may stand for the columns that are used as they are


@np.errstate(all="ignore")
def build_spec(dataset: Dataset, asked: Spec) -> Spec:
    """The model that Build makes from the response and the columns of `asked`.

    Of a spec that was built, it starts again from what that was built from.
    """
    asked = raw_spec(asked)
    _refuse_settings(asked)
    checkpoint("Building: reading the columns", 0.0)
    with quietly():
        typed, _ = resolve(dataset, asked)
        bare = replace(typed, intercept=True, absorbed=()).spelled([])
        spec = replace(asked, formula=bare, penalty=SHRINK, predicts="mean")
        sample = estimation_sample(dataset, spec)
        if (rows := int(sample.train.sum())) < FEWEST_ROWS:
            message = f"Build needs {FEWEST_ROWS} training rows with a response, and has {rows}."
            raise FitbenchError(message, "Give the training set more rows, or type a formula.")
        with marking(asked.formula):
            variables = raw_variables(dataset, asked)
        group = group_column(dataset, asked, sample.train)
        names = {name for node in variables for name in node.names}
        searched = rows_to_search(dataset, sample, names | {group} if group else names)
        predictors = find_predictors(dataset, variables, sample.train, searched.block)
        if cases := counted_cases(sample.design, searched, predictors):
            searched = cases
            spec = replace(spec, weights=None)
            predictors = find_predictors(dataset, variables, sample.train, cases.block)
        trials = Trials(dataset, spec, searched)
        lowest, whole = _describe_response(dataset, sample)
    search = FormulaSearch(trials, predictors, group_intercept(dataset, group))
    search.run(lowest, whole)

    best = search.best
    leaks = find_leaks(predictors, trials.observed, best.design.family.classifies)
    report = BuildReport(
        formula=_spelled(dataset, asked, best.design.formula, predictors),
        family=cast(FamilyName, best.response.family.name),
        asked_family=asked.family,
        rows=trials.rows,
        steps=tuple(search.steps),
        leaks=tuple(dict.fromkeys(name for leak in leaks for name in leak.names)),
        beats_the_mean=search.beats_the_mean,
    )
    return replace(
        asked,
        formula=report.formula,
        family=report.family,
        penalty=SHRINK,
        predicts="mean",
        chosen_by=None,
        tuned=False,
        built_from=asked.formula,
        build_report=report,
    )


def raw_spec(spec: Spec) -> Spec:
    """What Build was asked, if it made this spec."""
    if spec.built_from is None or spec.as_built is None:
        return spec
    return replace(
        spec,
        formula=spec.built_from,
        family=spec.as_built.asked_family,
        built_from=None,
        build_report=None,
    )


def built_again(fit: Fit, train: Flags) -> Spec:
    """The whole build from these rows alone, as cross-validation needs it."""
    fixed = fit.fixed_spec
    asked = raw_spec(fixed)
    if fit.family.classifies:  # a fold may lack a class, but its errors must be of the same kind
        asked = replace(asked, family=fixed.family)
    return build_spec(relearned(fit.dataset.training_on(train)), asked)


def _refuse_settings(spec: Spec) -> None:
    if spec.penalty and spec.penalty.kind != SHRINK.kind:
        message = f"Build shrinks each term by itself, and cannot use the {spec.penalty.kind}."
        raise FitbenchError(message, "Leave --penalty out, or use fit.")
    if spec.robust or spec.cluster:
        message = "A built model is penalised, so it has no standard errors to adjust."
        raise FitbenchError(message, "Leave --robust and --cluster out, or use fit.")


def _describe_response(dataset: Dataset, sample: Sample) -> tuple[float, bool]:
    """Its least value in all the training rows, and whether every one is whole."""
    work = partial(_describe_block, sample.design)
    parts = list(dataset.map(work, sample.design.columns, marks=sample.train))
    return min(lowest for lowest, _ in parts), all(whole for _, whole in parts)


def _describe_block(design: Design, rows: Rows) -> tuple[float, bool]:
    values = design.observed(rows.block)[rows.marks]
    return float(values.min(initial=np.inf)), bool(np.all(values == np.rint(values)))


def _spelled(dataset: Dataset, spec: Spec, found: Formula, predictors: Sequence[Predictor]) -> str:
    """For the whole table, and with a `.` if the formula is long and that makes it shorter."""
    terms = [term.text for term in found.terms]
    for predictor in predictors:
        if predictor.on_all_rows:
            terms = [term.replace(predictor.text, predictor.on_all_rows) for term in terms]
    in_full = found.spelled(terms)
    if len(terms) <= LONG_FORMULA or dataset.to_fill:
        return in_full
    groups = [term for term in terms if term.startswith("(")]  # their columns are not in the `.`
    dotted, _ = resolve(dataset, replace(spec, formula=found.spelled([".", *groups])))
    in_dot = {term.text for term in dotted.terms}
    wanted = set(terms)
    short = dotted.changed(
        add=[term for term in terms if term not in in_dot],
        drop=[term for term in dotted.terms if term.text not in wanted],
    )
    return min(in_full, short, key=len)
