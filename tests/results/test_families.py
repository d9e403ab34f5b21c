"""Every family's results, from its tables to its report."""

import numpy as np
import pandas as pd
import pytest

from fitbench import core
from fitbench.core.models import cases
from fitbench.core.models.residuals import model_of
from fitbench.core.results import columns, fit_plots, prediction
from fitbench.core.results.coefficients import coefficient_outline, coefficient_table
from fitbench.core.results.export import exported
from fitbench.core.results.records import fit_json
from fitbench.core.results.side_by_side import side_by_side
from fitbench.core.rows.browse import ShownRows

MODELS = {
    "poisson": "visits ~ x + g",
    "negbin": "visits ~ x + g",
    "gamma": "amount ~ x + g",
    "logistic": "cbind(hits, misses) ~ x + g",
    "multinomial": "kind ~ x + g",
    "linear": "log(amount) ~ x + g",
}


@pytest.fixture(scope="module")
def table():
    draw = np.random.default_rng(0)
    x = draw.normal(size=200)
    hits = draw.binomial(10, 1 / (1 + np.exp(-x)))
    kinds = np.array(["a", "b", "c"])[np.digitize(x + draw.normal(size=200), [-0.5, 0.5])]
    return pd.DataFrame(
        {
            "x": x,
            "g": draw.choice(["north", "south", "west"], 200),
            "visits": draw.poisson(np.exp(1 + x / 2) * draw.gamma(2, 0.5, 200)),
            "amount": draw.gamma(4, np.exp(x / 2)),
            "hits": hits,
            "misses": 10 - hits,
            "kind": kinds,
        }
    )


def fitted(table, family):
    return core.fit(table, MODELS[family], family=family, split=core.Split(method="in-order"))


@pytest.mark.parametrize("family", MODELS)
def test_ratios_reach_the_json_the_print_and_the_report(table, family):
    fit = fitted(table, family)
    row = fit_json(fit, None)["coefficients"][1]
    ratios = [row["ratio"], row["ratio_low"], row["ratio_high"]]
    assert ratios == pytest.approx(np.exp([row["estimate"], row["low"], row["high"]]))
    assert ("class" in row) == (family == "multinomial") and "df" not in row
    # On a page, a linear model keeps the estimate's own interval.
    written = coefficient_table(fit)["ratio" if family == "linear" else "ratio_high"].texts[1]
    assert written in repr(fit).split() and written in exported(fit, "markdown").decode().split()
    models = side_by_side([fit]).frame().set_index("term")["(1)"]
    error = fit.tallies["validation"].error
    assert models[f"Validation {fit.family.error_name}"] == pytest.approx(error)


def test_a_confusion_matrix_has_observed_down_and_predicted_across(table):
    fit = fitted(table, "multinomial")
    wanted = pd.crosstab(table.kind[:140], core.score(fit, table[:140]).predicted)
    assert wanted.to_numpy().T.tolist() != wanted.to_numpy().tolist()
    found = fit_plots.fit_chart(fit, fit_plots.chart_kinds(fit)[0], "train").frame()
    assert found.set_index("observed").to_numpy().tolist() == wanted.to_numpy().tolist()
    assert fit_json(fit, None)["metrics"]["train"]["classes"] == ("a", "b", "c")


def test_a_term_holds_its_coefficients_for_every_class(table):
    outline = coefficient_outline(fitted(table, "multinomial"))
    names = [name.strip() for name in outline.table["name"].texts]
    assert names[3:] == [
        "▾ x",
        "b",
        "c",
        "▾ g vs north",
        "b: south",
        "b: west",
        "c: south",
        "c: west",
    ]
    last = outline.rows[-1].coefficient
    assert (last.outcome, last.name) == ("c", "g[west]")


def test_each_class_has_a_curve_of_its_probability(table):
    fit = fitted(table, "multinomial")
    model = model_of(fit)
    shown = ShownRows.of(fit.dataset)
    case = {"x": 2.0, "g": "west"}
    along_x = cases.fields(model, shown)[0]
    curve = prediction.profile_figure(model, case, along_x).series[2]
    wanted = core.score(fit, pd.DataFrame({"x": [*curve.x, 2.0], "g": "west"})).probability_c
    assert curve.label == "c" and curve.y == pytest.approx(wanted[:-1])
    assert prediction.profile_mark(model, case, along_x) == pytest.approx((2, wanted.iloc[-1]))
    phrases = prediction.prediction_phrases(model, cases.predict_cases(model, [case]))
    assert phrases[0] == "kind = c" and phrases[1].startswith(f"P(c) = {wanted.iloc[-1]:.3f}")
    points = columns.response_against(fit, shown, "x", True)
    assert [points.y.names[round(y)] for y in points.rows.y] == list(table.kind[:140])
