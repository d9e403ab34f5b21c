"""Searches are held to brute force: every subset is fitted as a model of its own."""

import itertools
from functools import cache

import numpy as np
import pandas as pd
import pytest

from fitbench import core
from support_core import NO_WARNINGS, close, dataset, each, mixed

pytestmark = NO_WARNINGS
TERMS = ("x", "z", "u", "g", "h", "z:h")
DATA = dataset(mixed(3), "70/30", block=50)


def allowed(terms):
    return "z:h" not in terms or {"z", "h"} <= terms


@cache
def fitted(response, weights, terms):
    return core.fit(
        DATA, f"{response} ~ {' + '.join(t for t in TERMS if t in terms) or 1}", weights=weights
    )


def loss(fit):
    return fit.summary.get("deviance", fit.problem.solution.rss)


def score(response, weights, terms, by):
    fit = fitted(response, weights, terms)
    if by == "cp":
        variance = fitted(response, weights, frozenset(TERMS)).summary["sigma"] ** 2
        return loss(fit) / variance - fit.rows["train"] + 2 * len(fit.coefficients)
    if by in ("validation", "cv"):
        return (core.cross_validate(fit).tally if by == "cv" else fit.tallies[by]).error
    return -fit.summary["adj_r2"] if by == "adj-r2" else fit.summary[by]


def searched(response, weights, **options):
    return core.select(DATA, f"{response} ~ {' + '.join(TERMS)}", weights=weights, **options)


@pytest.mark.parametrize("method", ["forward", "backward", "stepwise"])
@pytest.mark.parametrize(
    ("response", "weights", "by"),
    [
        *(("y", None, by) for by in ("cp", "aic", "bic", "adj-r2", "validation", "cv")),
        ("y", "w", "bic"),
        ("y", "w", "cv"),
        ("log(y)", None, "validation"),
        ("c", None, "aic"),
        ("c", "w", "validation"),
    ],
)
def test_each_step_is_the_best_one(method, response, weights, by):
    def value(terms):
        return score(response, weights, terms, by)

    path = [frozenset(TERMS if method == "backward" else ())]
    while True:
        changes = [
            t for t in TERMS if method == "stepwise" or (t in path[-1]) == (method == "backward")
        ]
        best = min(filter(allowed, [path[-1], *(path[-1] ^ {term} for term in changes)]), key=value)
        if best == path[-1]:
            break
        path.append(best)
    found = searched(response, weights, method=method, by=by)
    assert [set(model.terms) for model in found.models] == path
    assert abs(found.chosen.figures[by]) == close(abs(value(path[-1])), 1e-6)


@pytest.mark.parametrize("response", ["y", "c"])
def test_backward_by_p_drops_the_weakest_free_term(response):
    terms = frozenset(TERMS)
    while True:
        free = [
            test for test in fitted(response, None, terms).terms if allowed(terms - {test.term})
        ]
        if (weakest := max(free, key=lambda test: test.p_value)).p_value <= 0.05:
            break
        terms -= {weakest.term}
    assert (
        set(searched(response, None, method="backward", by="p").chosen.terms) == terms != set(TERMS)
    )


@pytest.mark.parametrize(("response", "weights"), [("y", None), ("y", "w"), ("c", None)])
@pytest.mark.parametrize(("force", "cap"), [((), None), (("u",), 4), (("z:h",), None)])
def test_exhaustive_finds_the_best_of_each_size(response, weights, force, cap):
    best = {}
    for terms in (
        frozenset(terms) for size in range(7) for terms in itertools.combinations(TERMS, size)
    ):
        size = len(terms) + ("g" in terms)
        if allowed(terms) and terms >= set(force) and size <= (cap or size):
            best[size] = min(best.get(size, np.inf), loss(fitted(response, weights, terms)))
    found = searched(response, weights, method="exhaustive", force=force, max_size=cap)
    assert found.exact and each(found.models, "size") == sorted(best)
    assert each(found.models, "loss") == close([best[size] for size in sorted(best)])


@pytest.mark.parametrize("method", ["forward", "backward", "stepwise"])
def test_forced_terms_and_caps_hold(method):
    chosen = searched("y", None, method=method, force=["u"], max_size=2).chosen
    assert "u" in chosen.terms and chosen.size == 2


def test_redundant_candidates_and_lost_rows_are_named():
    table = mixed().eval("twice = 2 * x")
    table.loc[:9, "u"] = np.nan
    found = core.select(table, "y ~ x + twice + u", split="100")
    assert (found.candidates, found.rows) == (("x", "u"), 110)
    assert "twice" in str(found.notes) and "in u" in str(found.notes)


def test_forward_works_with_more_candidates_than_rows():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 61))).add_prefix("x")
    data = dataset(table.assign(x0=0.1 * table.x0 + 3 * table.x7 - 2 * table.x50))
    found = core.select(data, "x0 ~ .", method="forward", by="bic")
    assert found.models[2].terms == ("x7", "x50")
    assert found.chosen.loss == close(loss(core.fit_chosen(data, found)), 1e-6)
    with pytest.raises(core.FitbenchError, match="forward"):
        core.select(data, "x0 ~ .", method="backward")


@pytest.mark.parametrize(
    ("response", "options", "says"),
    [
        ("y", {"method": "exhaustive", "by": "p"}, "p-values"),
        ("c", {"by": "cp"}, "no cp"),
        ("y", {"force": ["zz"]}, "not among"),
        ("y", {"force": ["g"], "max_size": 1}, "cap"),
        ("y", {"max_size": -1}, "0 or more"),
    ],
)
def test_an_impossible_search_is_refused(response, options, says):
    with pytest.raises(core.FitbenchError, match=says):
        searched(response, None, **options)


def test_searching_inside_each_fold_is_honest_on_noise():
    scores = []
    for seed in range(4):
        data = dataset(
            pd.DataFrame(np.random.default_rng(seed).normal(size=(80, 31))).add_prefix("x")
        )
        found = core.select(data, "x0 ~ .", method="forward")
        fits = core.fit_chosen(data, found), core.fit(data, found.spec.formula)
        scores.append([core.cross_validate(fit, 5).tally.metrics()["r2"] for fit in fits])
    honest, flattered = np.mean(scores, axis=0)
    assert honest < 0 < flattered


@pytest.mark.parametrize("by", ["bic", "p"])
def test_a_long_backward_search_takes_the_best_steps_though_a_rare_level_separates(by):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.normal(size=(300, 12))).add_prefix("x")
    frame["g"] = ["a"] * 4 + list(rng.choice(list("bcd"), 296))
    odds = frame.x0 + 0.4 * frame.x1 + 2 * (frame.g == "b")
    frame["c"] = ((odds + rng.logistic(size=300) > 0) | (frame.g == "a")).astype(int)
    data = dataset(frame)

    def deviance(terms):
        return core.fit(data, f"c ~ {' + '.join(terms)}").summary["deviance"]

    models = core.select(data, "c ~ .", method="backward", by=by).models
    assert len(models) > 8
    for before, after in itertools.pairwise(models):
        drops = [deviance(set(before.terms) - {term}) for term in before.terms if term != "g"]
        assert after.loss == close(min(drops))


def test_folds_of_a_wide_table_with_rare_flags_give_the_errors_of_refits():
    rng = np.random.default_rng(0)
    flags = pd.DataFrame(np.eye(30)).add_prefix("flag")  # each is constant in one fold's rows
    frame = flags.join(pd.DataFrame(rng.normal(size=(30, 20))).add_prefix("x"))
    frame["y"] = 3 * frame.x0 + 2 * frame.x1 + rng.normal(size=30)
    data = dataset(frame)
    model = core.select(data, "y ~ .", method="forward", by="cv", max_size=2).models[-1]
    assert model.terms == ("x0", "x1")
    assert model.figures["cv"] == close(
        core.cross_validate(core.fit(data, model.formula)).tally.error
    )
