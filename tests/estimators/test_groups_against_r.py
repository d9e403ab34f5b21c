"""Clusters, absorbed effects and random intercepts against sandwich, fixest and lmerTest."""

import json
from pathlib import Path

import pytest

from fitbench import core
from support_core import dataset
from support_groups import panel

R = json.loads(Path(__file__).with_name("groups_r_values.json").read_text())
pytestmark = pytest.mark.filterwarnings("error")


def cases(kind):
    return pytest.mark.parametrize("case", R[kind], ids=[case["formula"] for case in R[kind]])


def fitted(case, **options):
    return core.fit(dataset(panel(), block=70), case["formula"], weights=case["weights"], **options)


def column(fit, field):
    return [getattr(row, field) for row in fit.coefficients]


@cases("clustered")
def test_clustered_errors(case):
    fit = fitted(case, family=case["family"], cluster="firm")
    assert column(fit, "std_error") == pytest.approx(case["std_error"], rel=1e-4)
    assert fit.covariance.estimates.df == 39


@cases("absorbed")
def test_absorbed_effects(case):
    fit = fitted(case, cluster=case["cluster"])
    for field in ("estimate", "std_error", "p_value"):
        assert column(fit, field) == pytest.approx(case[field], rel=1e-6, abs=0)
    found = [fit.summary[key] for key in ("r2", "adj_r2", "within_r2")]
    assert found == pytest.approx(case["r2"])


@cases("mixed")
def test_random_intercepts(case):
    fit = fitted(case)
    for field in ("estimate", "std_error", "df"):
        assert column(fit, field) == pytest.approx(case[field], rel=2e-4)
    assert column(fit, "p_value") == pytest.approx(case["p_value"], rel=5e-3, abs=0)
    variances = {part["name"]: part["variance"] for part in fit.summary["variances"]}
    expected = {":".join(sorted(name.split(":"))): v for name, v in case["variances"].items()}
    found = {":".join(sorted(name.split(":"))): value for name, value in variances.items()}
    assert found == pytest.approx(expected, rel=1e-4, abs=1e-8)
    assert [fit.summary["reml"], fit.summary["aic"]] == pytest.approx([case["reml"], case["aic"]])
    assert fit.predictions.predicted[:3] == pytest.approx(case["fitted"], abs=1e-5)


@cases("mixed")
def test_the_terms_of_a_mixed_model(case):
    tests = fitted(case).terms
    fixed = [test for test in tests if test.test == "F"]
    assert [test.statistic for test in fixed] == pytest.approx(case["f"], rel=2e-4)
    assert [test.df_denominator for test in fixed] == pytest.approx(case["df_denominator"], 2e-4)
    if case["lr"]:
        ratios = sorted(test.statistic for test in tests if test.test == "LR")
        assert ratios == pytest.approx(sorted(case["lr"]), abs=1e-4)
