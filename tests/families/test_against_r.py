"""r_values.json is from R 4.2.

It holds results of glm, MASS::glm.nb, nnet::multinom, car::Anova and sandwich::vcovHC.
"""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from fitbench import core
from fitbench.core.diagnosis.checks import influential, training_residuals
from fitbench.core.diagnosis.ideas import find_ideas
from support_core import NO_WARNINGS, close, dataset, each, estimates, notes_of
from support_families import responses

pytestmark = NO_WARNINGS
R = json.loads((Path(__file__).parent / "r_values.json").read_text())
TABLE = responses().assign(v=lambda rows: rows.w + 1)


def fitted(name, **options):
    case = R[name]
    return core.fit(dataset(TABLE, block=60), case["formula"], **case["options"], **options)


@pytest.mark.parametrize("name", R)
def test_estimates_tests_and_criteria(name):
    fit = fitted(name)
    assert estimates(fit) == close(R[name]["estimate"], 1e-5)
    assert each(fit.coefficients, "std_error") == close(R[name]["std_error"], 1e-5)
    assert each(fit.terms, "statistic") == close(R[name]["terms"], 1e-4)
    keys = ("deviance", "null_deviance", "aic", "bic")
    assert [fit.summary[key] for key in keys] == close(R[name]["summary"], 1e-6)


@pytest.mark.parametrize("name", [name for name in R if "robust" in R[name]])
def test_robust_errors_and_influence(name):
    fit = fitted(name, robust=True)
    assert each(fit.coefficients, "std_error") == close(R[name]["robust"], 1e-5)
    assert influential(training_residuals(fit))[0].cooks_distance == close(R[name]["cooks"], 1e-5)


def test_shapes():
    assert fitted("negbin").summary["theta"] == close(2.280369, 1e-6)
    assert fitted("weighted gamma").summary["dispersion"] == close(0.6840499, 1e-6)


def test_a_share_with_its_trials_is_hits_and_misses():
    options = {"family": "logistic", "weights": "trials", "split": "100"}
    share = core.fit(TABLE, "I(hits / trials) ~ x + g * z", **options)
    assert estimates(share) == close(R["hits and misses"]["estimate"], 1e-5)
    assert share.summary["aic"] == close(R["hits and misses"]["summary"][2], 1e-6)


def test_a_ratio_has_its_own_interval():
    for row in fitted("negbin").coefficients:
        ends = np.exp([row.estimate, row.low, row.high])
        assert [row.ratio, row.ratio_low, row.ratio_high] == close(ends)
    slope = core.fit(TABLE, "log10(cost) ~ x").coefficients[1]
    assert slope.ratio == close(10**slope.estimate)
    assert core.fit(TABLE, "cost ~ x").coefficients[1].ratio is None


def test_counts_get_their_own_prediction_intervals():
    scores = core.score(fitted("poisson with an exposure"), TABLE)
    assert scores.low.tolist() == stats.poisson.ppf(0.025, scores.predicted).tolist()
    assert scores.high.tolist() == stats.poisson.ppf(0.975, scores.predicted).tolist()


@pytest.mark.parametrize(("response", "family"), [("claims", "negbin"), ("cost", "gamma")])
def test_prediction_intervals_cover_new_rows(response, family):
    fit = core.fit(responses(1, 2000), f"{response} ~ x + g + z", family=family)
    new = responses(2, 4000)
    scores = core.score(fit, new)
    assert 0.935 < new[response].between(scores.low, scores.high).mean() < 0.99


def test_a_category_with_many_levels_gives_what_its_dummies_give(monkeypatch):
    table = responses(rows=900).assign(site=np.arange(900) % 45)

    def found():
        fit = core.fit(table, "visits ~ x + factor(site) + z", family="poisson", split="100")
        errors = each(fit.coefficients, "std_error")
        return [*estimates(fit), *errors, core.cross_validate(fit, 3).tally.error]

    by_level = found()
    monkeypatch.setattr("fitbench.core.design.encoding.WIDE_CATEGORY", 10**6)
    assert by_level == close(found(), 1e-6)


def test_a_warm_start_changes_nothing(monkeypatch):
    table = responses(rows=3000)
    cold = core.fit(table, "claims ~ x + g", family="negbin")
    monkeypatch.setattr("fitbench.core.estimators.likelihood_fits.glm.WARM_UP_ROWS", 400)
    assert estimates(core.fit(table, "claims ~ x + g", family="negbin")) == close(
        estimates(cold), 1e-6
    )


@pytest.mark.parametrize(
    ("formula", "options", "words"),
    [
        ("I(visits - 1) ~ x", {"family": "poisson"}, "negative in rows"),
        ("visits ~ x", {"family": "gamma"}, "zero or negative"),
        ("cbind(hits, 3 - hits) ~ x", {}, "not a share"),
        ("cbind(hits, trials) ~ x", {"family": "poisson"}, "logistic"),
        ("I(hits / trials) ~ x", {"family": "logistic"}, "trials in --weights"),
        ("kind ~ x + offset(z)", {}, "no offset"),
        ("kind ~ x", {"family": "multinomial", "positive": "top"}, "no positive class"),
        ("kind ~ x", {"miss_cost": 3}, "no threshold"),
        ("h ~ x", {"family": "gamma"}, "is a class"),
    ],
)
def test_refusals(formula, options, words):
    with pytest.raises(core.FitbenchError, match=words):
        core.fit(TABLE, formula, **options)


def untested(fit):
    return {(row.outcome, row.name) for row in fit.coefficients if np.isnan(row.p_value)}


def test_a_class_with_one_row_gets_no_tests():
    table = TABLE.copy()
    table.loc[table.x.sub(5).abs().idxmin(), "kind"] = "odd"
    fit = core.fit(table, "kind ~ x", split="100")
    assert untested(fit) == {("odd", "(Intercept)"), ("odd", "x")}
    assert "odd in only one training row" in notes_of(fit, "rare-class")[0].message


def test_a_level_with_no_counts_gets_no_test():
    table = TABLE.assign(visits=TABLE.visits * (TABLE.g != "c"))
    fit = core.fit(table, "visits ~ x + g", family="poisson", split="100")
    assert untested(fit) == {(None, "g[c]")} and notes_of(fit, "separation")


def test_a_fit_that_does_not_converge_gets_no_tests(monkeypatch):
    monkeypatch.setattr("fitbench.core.estimators.likelihood_fits.reweighting.MOST_PASSES", 2)
    fit = core.fit(TABLE, "cost ~ x", family="gamma")
    assert len(untested(fit)) == 2 and notes_of(fit, "unconverged")
    assert np.isnan(fit.terms[0].p_value)


@pytest.mark.parametrize(
    ("formula", "family", "offered"),
    [
        ("claims ~ x + z", None, "negbin"),
        ("claims ~ x + z", "poisson", "negbin"),
        ("I(2 + 2 * c) ~ x + z", None, "logistic"),
        ("hits ~ x + z + g + offset(log(trials))", "negbin", "poisson"),
    ],
)
def test_notes_lead_to_the_family_that_suits(formula, family, offered):
    notes = core.notes_on(core.fit(TABLE, formula, family=family, split="100"))
    assert ("--family", offered) in [note.remedy.options for note in notes if note.remedy]


def test_ideas_offer_a_family_by_its_error_in_the_same_units():
    table = responses(rows=1500)
    chance = np.random.default_rng(0).uniform(size=1500)
    table["n"] = stats.poisson.ppf(chance, np.exp(0.3 * table.x + 0.5 * table.z - 1))
    ideas = [idea for idea in find_ideas(core.fit(table, "n ~ x + z")).ideas if idea.family]
    assert ideas[0].family == "poisson"
    counted = core.cross_validate(core.fit(table, "n ~ x + z", family="poisson"))
    assert ideas[0].error == close(counted.tally.error, 0.02)
