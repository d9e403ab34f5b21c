import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.optimize import linprog
from scipy.special import expit

from fitbench import core
from fitbench.core.families.class_scores import ClassScores
from support_core import NO_WARNINGS, close, dataset, each, estimates, mixed, notes_of

pytestmark = NO_WARNINGS


@pytest.mark.parametrize("seed", range(8))
def test_random_designs_agree_with_statsmodels(seed):
    table, intercept, weighted = mixed(seed, 200), seed % 2, seed // 2 % 2
    fit = core.fit(
        dataset(table, block=70),
        f"c ~ x + z + z:x + {intercept}",
        weights="w" if weighted else None,
    )
    table = table[table.w > 0] if weighted else table.assign(w=1)
    x = table.assign(one=1, xz=table.x * table.z)[["one", "x", "z", "xz"][1 - intercept :]]

    def peer(columns):
        return sm.GLM(table.c, columns, sm.families.Binomial(), var_weights=table.w).fit(tol=1e-13)

    assert estimates(fit) == close(peer(x).params, 1e-6)
    assert each(fit.coefficients, "p_value") == close(peer(x).pvalues, 1e-5)
    main = x.drop(columns="xz")  # type II: a main effect is tested without its interaction
    drops = [peer(main.drop(columns=name)).deviance - peer(main).deviance for name in ("x", "z")]
    drops.append(peer(main).deviance - peer(x).deviance)
    assert each(fit.terms, "statistic") == close(drops, 1e-6)


def test_hard_likelihoods_are_maximised_or_called_separated():
    """A linear programme looks for a direction in which no row is on the wrong side."""
    verdicts = []
    for seed in range(150):
        rng, rows = np.random.default_rng(seed), (20, 100)[seed % 2]
        x = np.column_stack(
            [np.ones(rows), rng.standard_cauchy(rows), np.exp(2 * rng.normal(size=rows))]
        )
        y, w = (
            (rng.random(rows) < expit(x @ rng.normal(size=3) * 3)) * 1,
            rng.choice([1, 1000 ** (seed % 3 > 0)], rows),
        )
        if np.ptp(y):
            fit = core.fit(
                pd.DataFrame(x).add_prefix("x").assign(y=y, w=w),
                "y ~ x1 + x2",
                split="100",
                weights="w",
            )
            signed = x * ((2 * y - 1) / np.linalg.norm(x, axis=1))[:, None]
            verdicts.append(
                linprog(-signed.sum(axis=0), -signed, np.zeros(rows), bounds=(-1, 1)).fun < -1e-6
            )
            assert any(note.kind == "separation" for note in fit.notes) == verdicts[-1], seed
            assert np.abs(x.T @ (w * (y - expit(x @ estimates(fit))))).max() < 1e-4 * w.max(), seed
    assert 20 < sum(verdicts) < len(verdicts) - 20


def test_partial_separation_withholds_only_its_own_tests():
    table = mixed()
    table.loc[table.g == "b", "c"] = 1
    fit = core.fit(table, "c ~ x + g", split="100")
    assert [row.name for row in fit.coefficients if np.isnan(row.p_value)] == ["g[b]"]
    assert notes_of(fit, "separation")[0].formula == "c ~ x"
    assert estimates(fit)[1] == close(
        estimates(core.fit(table[table.g != "b"], "c ~ x + g", split="100"))[1], 1e-6
    )


def test_complete_separation_names_the_one_column():
    fit = core.fit(mixed(), "x > 5 ~ z + I(2 * x) + g", split="100")
    assert notes_of(fit, "separation")[0].message.startswith("Complete separation by I(2 * x):")


@pytest.mark.parametrize(
    ("common", "rare", "asked", "positive"),
    [
        (2, 1, None, "2"),
        ("yes", "no", None, "yes"),
        ("TRUE", "FALSE", None, "TRUE"),
        ("ok", "fraud", None, "fraud"),
        ("ok", "fraud", "OK", "ok"),
        (1, 0, "0.0", "0"),
    ],
)
def test_the_positive_class(common, rare, asked, positive):
    table = mixed().assign(c=lambda rows: np.where(rows.u < 1, common, rare))
    fit = core.fit(table, "c ~ 1", split="100", positive=asked)
    assert fit.design.classes.positive == positive
    assert expit(estimates(fit)[0]) == close((table.c.astype(str) == positive).mean())


@pytest.mark.parametrize("seed", range(5))
def test_measures_treat_ties_as_groups(seed, monkeypatch):
    monkeypatch.setattr("fitbench.core.families.class_scores.BAND_ROWS", 100)
    rng = np.random.default_rng(seed)
    scores = rng.integers(1, 8, 50 + seed) / 8
    yes = rng.random(len(scores)) < scores
    ranking = ClassScores.of(yes[:20], scores[:20]) + ClassScores.of(yes[20:], scores[20:])
    found = ranking.metrics(0.5)
    assert found["auc"] == close((np.sign(scores[yes][:, None] - scores[~yes]).mean() + 1) / 2)
    assert (found["tp"], found["tn"]) == ((scores[yes] >= 0.5).sum(), (scores[~yes] < 0.5).sum())
    assert found["log_loss"] == close(-np.log(np.where(yes, scores, 1 - scores)).mean())
    shared = pd.Series(yes).groupby(scores).transform("mean").to_numpy()[np.argsort(-scores)]
    assert ranking.lift == close(np.repeat(shared, 10).reshape(10, -1).mean(axis=1) / yes.mean())


def test_the_miss_cost_sets_the_threshold():
    table = mixed()
    fit = core.fit(table, "c ~ x + z", split="100", miss_cost=3)
    flagged = core.score(fit, table).probability >= 0.25
    assert fit.metrics["train"]["fp"] == (flagged & (table.c == 0)).sum()
