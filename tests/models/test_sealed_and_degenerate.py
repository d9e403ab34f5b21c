from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

from fitbench import core
from fitbench.core.diagnosis import checks
from fitbench.core.diagnosis.ideas import find_ideas
from fitbench.core.rows.browse import ShownRows
from fitbench.core.rows.describe import correlations, describe
from fitbench.core.rows.split import TEST
from fitbench.core.selection import compare, variations
from fitbench.core.settings import Spec
from support_core import NO_WARNINGS, dataset, mixed, notes_of

pytestmark = NO_WARNINGS


def compared(data, fit):
    return [
        entry.figures
        for entry in compare.compare(
            data, [fit.spec, Spec(f"{fit.design.target.text} ~ z")]
        ).entries
    ]


WORK = [
    lambda data, fit: (
        fit.coefficients,
        fit.terms,
        fit.summary,
        fit.metrics,
        fit.rows,
        core.notes_on(fit),
    ),
    lambda data, fit: fit.predictions.observed.tolist(),
    lambda data, fit: core.cross_validate(fit, 3).fold_errors,
    lambda data, fit: checks.residual_tests(checks.training_residuals(fit)),
    lambda data, fit: checks.influential(checks.training_residuals(fit)),
    lambda data, fit: core.select(data, fit.spec.formula, by="validation").models,
    lambda data, fit: core.select(data, fit.spec.formula, method="exhaustive").models,
    lambda data, fit: variations.errors_over_seeds(fit, 2),
    lambda data, fit: correlations(ShownRows.of(data).sealing(["y", "c"]))[1].tolist(),
    lambda data, fit: [
        column.quantiles for column in describe(ShownRows.of(data).sealing(["y", "c"])).columns
    ],
    lambda data, fit: find_ideas(fit),
    compared,
]
ROLES = dataset(mixed(), "60/20/20").partition


@pytest.mark.parametrize("formula", ["y ~ x + g", "log(y) ~ ns(x, 2) + g", "c ~ x + g"])
def test_test_responses_change_nothing_until_opened(formula):
    def everything(table):
        data = dataset(table.drop(columns="y" if formula.startswith("c") else "c"), "60/20/20")
        fit = core.fit(data, formula)
        return [repr(work(data, fit)) for work in WORK], core.fit(data, formula, test=True).tallies[
            "test"
        ].error

    changed = mixed()
    changed.loc[ROLES == TEST, "y"] *= -1000
    changed.loc[ROLES == TEST, "c"] = 1 - changed.c
    (before, first_error), (after, second_error) = everything(mixed()), everything(changed)
    assert before == after
    assert first_error != second_error


def test_no_test_row_is_dropped_in_silence():
    table, row = mixed(), np.flatnonzero(ROLES == TEST)[0]
    table.loc[row, ["x", "y"]] = 0
    with pytest.raises(core.FitbenchError, match=f"row {row + 1}"):
        core.fit(table, "y ~ log(x)", split="60/20/20")
    assert (
        "1 held-out row"
        in notes_of(core.fit(table, "1/y ~ x", split="60/20/20", test=True), "unseen")[0].message
    )


@pytest.mark.parametrize(
    ("table", "options", "says"),
    [
        (mixed(rows=1), {}, "no training rows"),
        (mixed(rows=2), {"split": "100"}, "3 coefficients"),
        (mixed().assign(x=np.nan), {}, "x is missing"),
        (mixed(), {"where": "x > 99"}, "no training rows"),
        (mixed().assign(w=-1), {"weights": "w"}, "negative"),
        (mixed().eval("x = x * 1e200"), {}, "x are too large"),
        (mixed().eval("y = y * 1e-200"), {}, "y are too small"),
        (mixed(), {"family": "logistic"}, "not a class"),
    ],
)
def test_a_hopeless_fit_says_why(table, options, says):
    with pytest.raises(core.FitbenchError, match=says):
        core.fit(table, "y ~ x + z", **options)


def test_a_constant_response_has_no_r2():
    fit = core.fit(mixed().assign(y=0.1), "y ~ x")
    assert np.isnan([fit.summary["r2"], fit.summary["f"], fit.metrics["validation"]["r2"]]).all()
    assert "same in every" in notes_of(fit, "exact")[0].message


def awkward_column(rng, rows):
    x = rng.normal(size=rows)
    extreme = [
        x * 0,
        x * 0 + 3.3,
        x * 1e100,
        np.sign(x) * 1e308,
        x * 1e-120,
        x * 1e-200,
        x * np.nan,
    ]
    return [x, x, x, x, x, np.sign(x) + 1, np.where(x > 0, x, np.nan), np.exp(9 * x), *extreme][
        rng.integers(15)
    ]


def test_awkward_tables_give_results_or_clear_errors():
    finished = 0
    for seed in range(130):
        rng = np.random.default_rng(seed)
        rows = rng.choice([1, 2, 3, 6, 30, 30])
        table = pd.DataFrame({name: awkward_column(rng, rows) for name in "yxz"})
        table = table.assign(g=rng.choice(list("abc"), rows), c=rng.integers(0, 2, rows))
        terms = rng.choice(
            [
                "1",
                "x",
                "x*z",
                "x + g - 1",
                "poly(x, 2)",
                "ns(x, 2)",
                "scale(x)",
                "exp(x)",
                "factor(x)",
            ]
        )
        with suppress(core.FitbenchError):
            data = dataset(table, rng.choice(["100", "70/15/15"]))
            fit = core.fit(
                data,
                f"{rng.choice(['y', 'y', 'c', 'sqrt(abs(y))'])} ~ {terms}",
                robust=seed % 5 == 0,
            )
            for work in WORK:
                with suppress(core.FitbenchError):
                    finished += work(data, fit) is not None
            assert len(core.score(fit, table)) == rows
    assert finished > 300
