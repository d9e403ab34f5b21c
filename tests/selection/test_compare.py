import numpy as np
import pytest
from scipy import stats

from fitbench import core
from fitbench.core.results.comparison import comparison_title
from fitbench.core.rows.split import TRAIN, VALIDATION
from fitbench.core.selection import compare, variations
from fitbench.core.selection.differences import difference
from fitbench.core.settings import Spec
from support_core import NO_WARNINGS, close, dataset, each, mixed

pytestmark = NO_WARNINGS
DATA = dataset(mixed(), "70/30")


def test_a_nested_pair_gets_its_f_test_and_a_paired_t_test():
    found = compare.compare(DATA, [Spec("y ~ x + g"), Spec("y ~ x"), Spec("c ~ x"), Spec("y ~ z")])
    assert each(found.entries, "position") == [None, 0, 1, 3]
    _, large, small, other = found.entries
    gap = difference(large, small)
    test = core.fit(DATA, "y ~ x + g").terms[1]
    assert gap.nested[1:] == close([test.statistic, test.df, test.p_value])
    assert gap.p_value == close(stats.ttest_rel(large.losses, small.losses).pvalue)
    assert difference(large, other).nested is None
    assert large.figures["low"] < large.figures["validation"] < large.figures["high"]
    variance = core.fit(DATA, "y ~ x + g + z").summary["sigma"] ** 2
    assert small.figures["cp"] == close(small.deviance / variance - 84 + 4)


def test_a_logged_response_has_the_lognormal_likelihood():
    fit, train = core.fit(DATA, "log(y) ~ x"), DATA.partition == TRAIN
    spread = np.sqrt(fit.problem.solution.rss / train.sum())
    density = stats.lognorm.logpdf(mixed().y[train], spread, scale=fit.predictions.predicted[train])
    entries = compare.compare(DATA, [Spec("y ~ x"), fit.spec, Spec("log10(y) ~ x")]).entries
    assert [entry.figures["aic"] for entry in entries[2:]] == close([6 - 2 * density.sum()] * 2)


def test_holes_win_nothing():
    table = mixed()
    table.loc[(table.y - 20).abs() > 1.5, "u"] = np.nan
    table.loc[(table.g == "a") & (DATA.partition == TRAIN), "u"] = np.nan
    data = dataset(table, "70/30")
    found = compare.compare(data, [Spec("y ~ g"), Spec("y ~ u")])
    common = (data.partition == VALIDATION) & table.u.notna() & (table.g != "a")
    assert [np.isfinite(entry.losses).sum() for entry in found.entries] == [common.sum()] * 3

    before, after = core.fit(data, "y ~ x"), core.fit(data, "y ~ x + u")
    rows = (data.partition == VALIDATION) & table.u.notna()
    errors = [
        np.sqrt(((table.y - fit.predictions.predicted)[rows] ** 2).mean())
        for fit in (after, before)
    ]
    assert compare.changes(after, before)["validation"] == close(errors[0] - errors[1])


def test_other_seeds_and_higher_degrees():
    fit = core.fit(DATA, "y ~ x + z")
    expected = [
        core.fit(mixed(), "y ~ x + z", split="70/30", seed=s).tallies["validation"].error
        for s in (1, 2)
    ]
    assert variations.errors_over_seeds(fit, 2) == close(expected)
    degrees, train, validation, _ = np.array(variations.errors_by_degree(fit, "x")).T
    assert degrees.tolist() == list(range(1, 11)) and (np.diff(train) <= 0).all()
    assert validation[0] == close(fit.tallies["validation"].error)


def test_cp_takes_its_variance_from_a_model_with_an_intercept():
    table = mixed()
    data, spec = dataset(table), Spec("log(y) ~ x + z - 1")
    variance = core.fit(data, "log(y) ~ x + z").summary["sigma"] ** 2
    entry = compare.compare(data, [spec]).entries[1]
    assert entry.figures["cp"] == close(entry.deviance / variance - len(table) + 2 * 2)


@pytest.mark.parametrize("held", [True, False])
def test_a_rare_level_does_not_spare_one_model_a_hard_row(held, monkeypatch):
    monkeypatch.setattr("fitbench.core.rows.dataset.SHOWN_WHEN_STREAMED", 50)
    table = mixed()
    table.loc[7, ["h", "y"]] = "glass", 500
    specs = [Spec("y ~ x"), Spec("y ~ x + h")]
    found = compare.compare(dataset(table, held=held), specs)
    losses = core.cross_validate(core.fit(table, "y ~ x", split="100")).losses
    assert found.entries[1].figures["cv"] == close(np.sqrt(np.delete(losses, 7).mean()))
    assert "same rows" in found.notes[0].message


def test_the_mean_alone_has_no_cp_unless_a_model_does():
    found = compare.compare(dataset(mixed(), "100/0"), [Spec("y ~ x + (1 | g)")])
    assert np.isnan([entry.figures["cp"] for entry in found.entries]).all()
    assert comparison_title(found) == f"RMSE on {len(mixed())} training rows"
