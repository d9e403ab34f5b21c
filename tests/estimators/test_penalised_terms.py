"""Smooths, random intercepts, shrinking and smearing. The values of R are from lme4 and mgcv."""

import numpy as np
import pandas as pd
import pytest

from fitbench import core
from fitbench.core.estimators.likelihood_fits import glm
from fitbench.core.models.fit import fit_model
from fitbench.core.results.penalised_terms import penalised_term_table
from fitbench.core.settings import Penalty, Spec
from support_core import NO_WARNINGS, close, dataset, estimates, loaded, mixed

pytestmark = NO_WARNINGS
SHRINK = Penalty(kind="shrink")


def on_cars(formula, **settings):
    return fit_model(loaded("Toyota", split="100"), Spec(formula, **settings))


def by_name(fit):
    return {row.name: row.estimate for row in fit.coefficients}


def test_a_random_intercept_beside_a_smooth_that_is_shrunk_away_is_lmers():
    frame = pd.read_csv(loaded("Toyota").source.files[0]).assign(flat=1.0)
    fit = core.fit(frame, "Price ~ Age + KM + s(flat) + (1 | HP)", split="100")
    found = by_name(fit)
    assert [found["Age"], found["KM"]] == close([-151.752959, -0.0166035695], 1e-6)
    levels = [found[f"(1 | HP)[{level}]"] for level in (69, 110, 192, "(new)")]
    assert levels == close([-2527.62979, -763.91059, 4949.49809, 0], 1e-5)
    assert fit.summary["sigma"] == close(1409.45942, 1e-6)


def test_a_smooth_is_close_to_mgcvs():
    fit = on_cars("Price ~ s(KM) + Age")
    assert [term.df for term in fit.terms] == pytest.approx([6.204, 1], abs=0.3)
    assert fit.metrics["train"]["rmse"] == close(1627.703, 1e-3)
    assert by_name(fit)["Age"] == close(-148.615, 1e-2)
    errors = {row.name: row.std_error for row in fit.coefficients}
    assert errors["Age"] == close(3.052529, 1e-2)
    assert np.isnan(errors["s(KM)[curve 1]"])


def test_a_logistic_random_intercept_is_mgcvs():
    fit = on_cars("Price > 10000 ~ Age + (1 | HP)")
    assert [*estimates(fit)[:2], fit.terms[1].df] == close([11.54366, -0.2159187, 5.04123], 2e-3)


def test_smearing_is_duans():
    fit = on_cars("log(Price) ~ Age + KM", predicts="mean")
    assert fit.design.smearing == close(1.00843605487)
    assert fit.metrics["train"]["rmse"] == close(1520.52715759)
    median = on_cars("log(Price) ~ Age + KM")
    case = pd.DataFrame({"Age": [30], "KM": [50_000]})
    assert core.score(fit, case).low.item() == close(core.score(median, case).low.item())


@pytest.mark.parametrize("response", ["sqrt(y)", "sqrt(y / 10 + 1)"])
def test_a_smeared_root_keeps_the_training_mean(response):
    frame = mixed()
    fit = fit_model(dataset(frame), Spec(f"{response} ~ x + g", predicts="mean"))
    assert core.score(fit, frame).predicted.mean() == close(frame.y.mean())


def test_smearing_is_learned_in_each_fold():
    frame = mixed(rows=12)
    spec = Spec("log(y) ~ x", predicts="mean")
    left_out = [
        core.score(fit_model(dataset(frame.drop(row)), spec), frame.loc[[row]]).predicted.item()
        for row in frame.index
    ]
    assert core.cross_validate(fit_model(dataset(frame), spec), 0).predicted == close(left_out)


def test_a_smooth_of_a_line_is_straight_and_of_a_bump_is_not():
    rng = np.random.default_rng(3)
    frame = pd.DataFrame({"x": rng.uniform(0, 10, 400), "z": rng.uniform(0, 10, 400)})
    frame["y"] = 2 * frame.x + 8 * np.exp(-((frame.z - 6) ** 2) / 4) + rng.normal(size=400)
    fit = core.fit(frame, "y ~ s(x) + s(z)", split="100")
    assert fit.terms[0].df < 2
    assert fit.terms[1].df > 6
    line, bump = penalised_term_table(fit)["shape"].cells
    assert line == "rises"
    assert float(bump.removeprefix("peaks near ")) == pytest.approx(6, abs=0.4)


@pytest.mark.parametrize("term", ["s(x)", "clip(x)", "winsor(x)", "s(x):g"])
def test_these_level_off_beyond_the_training_range(term):
    fit = core.fit(mixed(), f"y ~ {term}", split="100")
    far = core.score(fit, pd.DataFrame({"x": [20, 1e9], "g": "a"})).predicted
    assert far[0] == far[1] < 30


def test_a_new_level_gets_the_average_and_a_wider_interval():
    fit = fit_model(dataset(mixed()), Spec("y ~ g", penalty=SHRINK))
    scores = core.score(fit, pd.DataFrame({"g": ["a", "b", "c", "never seen"]}))
    assert scores.predicted[3] == close(scores.predicted[:3].mean())
    assert (scores.high - scores.low).idxmax() == 3
    assert "never seen" in scores.note[3]


MODELS = [
    Spec("log(y) ~ s(x) * h + z + (1 | g)", weights="w", predicts="mean"),
    Spec("y ~ s(x):s(z) + u + g", penalty=SHRINK),
    Spec("y ~ 0 + s(x) + g"),
    Spec("c ~ s(x) + z + g", penalty=SHRINK),
    Spec("w ~ s(x) + offset(log(y))", family="poisson"),
    Spec("round(exp(u)) ~ s(x) + g", family="negbin", penalty=SHRINK),
    Spec("y ~ s(x) + (1 | g)", family="gamma"),
    Spec("g ~ y + s(x) + h", penalty=SHRINK),
]


@pytest.mark.parametrize("spec", MODELS, ids=lambda spec: spec.formula)
def test_blocks_and_a_saved_file_give_the_same_predictions(spec, tmp_path):
    frame = mixed()
    fit = fit_model(dataset(frame), spec)
    streamed = fit_model(dataset(frame, block=17, held=False), spec)
    core.save_model(streamed, tmp_path / "model.json")
    saved = core.score(core.load_model(tmp_path / "model.json"), frame).select_dtypes("number")
    assert saved.to_numpy() == close(core.score(fit, frame).select_dtypes("number"), 1e-5)
    assert core.cross_validate(fit, 3).tally.rows == fit.rows["train"]


def test_shrinking_does_not_depend_on_units_or_on_the_order_of_classes():
    frame = mixed()
    other = frame.assign(y=frame.y * 1e6 + 1e9, x=frame.x / 1e5, g=frame.g.replace("a", "d"))
    spec = Spec("g ~ y + s(x) + h", penalty=SHRINK)
    losses = [fit_model(dataset(one), spec).metrics["train"]["log_loss"] for one in (frame, other)]
    assert losses[0] == close(losses[1], 1e-3)


def test_shrink_copes_with_more_columns_than_rows_and_with_separation():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(80, 100))).add_prefix("x")
    frame["y"] = 5 * frame.x0 + rng.normal(size=80)
    fit = fit_model(dataset(frame, "75/25"), Spec("y ~ .", penalty=SHRINK))
    assert fit.metrics["validation"]["r2"] > 0.75
    separated = fit_model(dataset(frame), Spec("y > 0 ~ I(y) + x1", penalty=SHRINK))
    assert separated.metrics["train"]["error_rate"] < 0.02
    assert not separated.estimated.notes


def test_refusals():
    with pytest.raises(core.FitbenchError, match="takes one number"):
        core.fit(mixed(), "y ~ s(x, z)")
    with pytest.raises(core.FitbenchError, match="g is text"):
        core.fit(mixed(), "y ~ s(g)")
    with pytest.raises(core.FitbenchError, match="no standard errors"):
        core.fit(mixed(), "y ~ s(x)", robust=True)


def test_starting_from_a_few_rows_ends_at_the_same_fit(monkeypatch):
    rows = dataset(mixed(rows=3000))
    cold = fit_model(rows, Spec("c ~ s(x, k = 6) + z"))
    monkeypatch.setattr(glm, "WARM_UP_ROWS", 100)
    warm = fit_model(rows, Spec("c ~ s(x, k = 6) + z"))
    assert warm.summary["deviance"] == close(cold.summary["deviance"], 1e-4)
