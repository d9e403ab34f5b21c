"""Groupings against the same models with dummies, and beside the other features."""

import math

import numpy as np
import pytest

from fitbench import core
from fitbench.core.estimators.groups import absorbed
from fitbench.core.models.residuals import residual_sample
from support_core import dataset
from support_groups import panel

pytestmark = pytest.mark.filterwarnings("error")


def figures(fit, names=("x", "z")):
    rows = {row.name: row for row in fit.coefficients}
    return np.array([[rows[n].estimate, rows[n].std_error, rows[n].p_value] for n in names])


def notes(fit, kind):
    return [note for note in core.notes_on(fit) if note.kind == kind]


@pytest.mark.parametrize("direct_levels", [0, 2_000], ids=["iterative", "direct"])
@pytest.mark.parametrize(
    "effects",
    ["firm", "firm + year", "industry + firm", "firm + year + kind", "firm + year + industry^year"],
)
@pytest.mark.parametrize("seed", range(2))
def test_absorbing_is_fitting_dummies(effects, direct_levels, seed, monkeypatch):
    monkeypatch.setattr(absorbed, "DIRECT_LEVELS", direct_levels)
    data = dataset(panel(seed=seed), "80/20", block=90)
    parts = effects.replace("industry^year", "interaction(industry, year)").split(" + ")
    dummies = " + ".join(f"factor({part})" for part in parts)
    fit = core.fit(data, f"y ~ x + z + offset(w) | {effects}", weights="w")
    plain = core.fit(data, f"y ~ {dummies} + x + z + offset(w)", weights="w")
    assert figures(fit) == pytest.approx(figures(plain), rel=1e-7)
    assert fit.rows == plain.rows
    assert fit.metrics["validation"] == pytest.approx(plain.metrics["validation"])
    for key in ("r2", "adj_r2", "sigma", "df_residual", "aic", "bic"):
        assert fit.summary[key] == pytest.approx(plain.summary[key])


def test_one_absorbed_effect_has_exact_leverages_and_robust_errors():
    data = dataset(panel(firms=120), "80/20")
    fit = core.fit(data, "y ~ x * kind + z | firm", weights="w", robust=True)
    plain = core.fit(data, "y ~ factor(firm) + x * kind + z", weights="w", robust=True)
    assert figures(fit) == pytest.approx(figures(plain))
    assert residual_sample(fit).leverage == pytest.approx(residual_sample(plain).leverage)
    assert [t.p_value for t in fit.terms] == pytest.approx([t.p_value for t in plain.terms[1:]])


def test_folds_absorb_their_own_rows():
    data = dataset(panel(firms=120))
    found = [
        core.cross_validate(core.fit(data, formula), 5).tally
        for formula in ("y ~ x | firm", "y ~ x + factor(firm)")
    ]
    assert found[0].rows == found[1].rows < 400
    assert found[0].error == pytest.approx(found[1].error)


def test_a_swallowed_term_is_named():
    frame = panel()
    frame["age"] = frame.year - frame.firm / 3
    fit = core.fit(dataset(frame), "y ~ size + x + age + industry + z | firm + year")
    assert figures(fit) == pytest.approx(
        figures(core.fit(dataset(frame), "y ~ x + z | firm + year"))
    )
    (note,) = notes(fit, "redundant")
    assert note.message.startswith(
        "size, age and industry: absorbed by the effects of firm and year"
    )
    assert note.formula == "y ~ x + z | firm + year"


def test_a_column_may_be_both_a_number_and_absorbed():
    data = dataset(panel())
    fit = core.fit(data, "y ~ x + z:year | year")
    plain = core.fit(data, "y ~ factor(year) + x + z:year")
    assert figures(fit, ["z:year"]) == pytest.approx(figures(plain, ["z:year"]))


@pytest.mark.parametrize("formula", ["y ~ x + z | firm + year", "y ~ x + z + (1 | firm)"])
def test_levels_are_not_limited_and_may_be_text(formula):
    frame = panel(rows=18_000, firms=6_000)
    numbered = core.fit(dataset(frame), formula)
    named = core.fit(dataset(frame.assign(firm="f" + frame.firm.astype(str)), block=4_000), formula)
    assert figures(named) == pytest.approx(figures(numbered), rel=1e-5)
    assert numbered.coefficients[-1].estimate == pytest.approx(-0.5, abs=0.35)


def test_many_nested_levels_give_the_balanced_designs_closed_form():
    random = np.random.RandomState(0)
    y = sum(random.normal(size=shape) for shape in [(300, 1, 1), (300, 3, 1), (300, 3, 2)])
    school, room, _ = np.indices(y.shape).reshape(3, -1)
    frame = panel(rows=y.size).assign(y=y.ravel(), school=school, room=room)
    fit = core.fit(dataset(frame), "y ~ 1 + (1 | school/room)")
    within = y.var(axis=2, ddof=1).mean()
    rooms = y.mean(axis=2).var(axis=1, ddof=1).mean()
    expected = [y.mean(axis=(1, 2)).var(ddof=1) - rooms / 3, rooms - within / 2, within]
    assert [part["variance"] for part in fit.summary["variances"]] == pytest.approx(expected, 1e-5)
    assert fit.coefficients[0].df == pytest.approx(299, 1e-4)


def test_rows_without_a_cluster_are_accounted_for_and_the_dot_leaves_it_out():
    frame = panel()[["y", "x", "firm"]].astype(float)
    frame.loc[:4, "firm"] = np.nan
    fit = core.fit(dataset(frame), "y ~ .", cluster="firm")
    assert [row.name for row in fit.coefficients] == ["(Intercept)", "x"]
    assert fit.rows["dropped"] == 5
    assert "missing values in firm" in notes(fit, "missing")[0].message
    assert [term.label for term in core.final_model(fit).design.formula.terms] == ["x"]


def test_one_row_to_a_cluster_gives_the_sandwich_of_each_row():
    frame = panel().assign(row=range(400))
    fit = core.fit(dataset(frame), "grade ~ x", family="multinomial", cluster="row")
    robust = core.fit(dataset(frame), "grade ~ x", family="multinomial", robust=True)
    errors = [[row.std_error for row in one.coefficients] for one in (fit, robust)]
    assert errors[0] == pytest.approx(errors[1], rel=0.01)


def test_few_clusters_are_pointed_out_and_cannot_test_many_coefficients():
    fit = core.fit(dataset(panel()), "y ~ x + factor(year)", cluster="kind")
    assert "only 3 clusters" in notes(fit, "few-clusters")[0].message
    assert fit.terms[0].p_value == pytest.approx(fit.coefficients[1].p_value)
    assert math.isnan(fit.terms[1].p_value)
    assert math.isnan(fit.summary["f"])


@pytest.mark.parametrize(
    ("formula", "options", "words"),
    [
        ("won ~ x | firm", {}, "logistic model cannot absorb"),
        ("y ~ x + z | firm", {"penalty": "lasso"}, "cannot absorb"),
        ("y ~ x | firm", {"penalty": "shrink"}, "cannot absorb"),
        ("y ~ s(x) | firm", {}, "cannot absorb"),
        ("y ~ x + (1 | year) | firm", {}, "cannot absorb"),
        ("y ~ x | firm + year", {"robust": True}, "--cluster firm"),
        ("y ~ x | poly(z, 2)", {}, "several columns"),
        ("y ~ x + (x | firm)", {}, "not supported"),
        ("y ~ x + (1 | firm)", {"cluster": "firm"}, "no clustered errors"),
        ("y ~ x + (1 | firm)", {"robust": True}, "no robust errors"),
        ("y ~ x + (1 | z)", {}, "400 levels in 400 training rows"),
        ("y ~ x + kind + (1 | kind)", {}, "fit every level of kind"),
        ("y ~ x + (1 | firm) + (1 | size)", {}, "the same groups"),
        ("size ~ x | firm", {}, "nothing is left"),
        ("size ~ x + (1 | firm)", {}, "exactly"),
        ("y ~ s(x)", {"cluster": "firm"}, "no standard errors"),
        ("y ~ x", {"cluster": "firms"}, "Did you mean firm"),
    ],
)
def test_what_is_refused(formula, options, words):
    with pytest.raises(core.FitbenchError, match=words):
        core.fit(dataset(panel()), formula, **options)


def test_alike_residuals_are_pointed_out_until_a_remedy_is_taken():
    frame = panel().rename(columns={"firm": "firm_id"}).drop(columns="industry")
    data = dataset(frame)
    (note,) = notes(core.fit(data, "y ~ x"), "grouped")
    assert note.remedy.options == ("--cluster", "firm_id")
    assert not notes(core.fit(data, "y ~ x", cluster="firm_id"), "grouped")
    assert not notes(core.fit(data, "y ~ x + (1 | firm_id)"), "grouped")
    assert not notes(core.fit(data, "y ~ x | firm_id"), "grouped")
    assert not notes(core.fit(data, "w ~ x"), "grouped")


def test_a_variance_of_zero_is_pointed_out():
    fit = core.fit(dataset(panel()), "z ~ x + (1 | firm) + (1 | year)")
    assert notes(fit, "singular")[0].formula == "z ~ x + (1 | year)"
