"""Build under a split that holds out whole groups, or the latest rows."""

import numpy as np
import pandas as pd
import pytest

from fitbench import core
from fitbench.core.building.folding import split_folds
from fitbench.core.rows.split import TRAIN, VALIDATION
from support_core import NO_WARNINGS

pytestmark = NO_WARNINGS


def panel(seed=0, firms=60, years=12):
    """Six columns are constant within a firm, and one of them matters.

    No model can predict a new firm with an RMSE below sqrt(1 + 0.25) = 1.12.
    """
    rng = np.random.default_rng(seed)
    firm = np.repeat(np.arange(firms), years)
    frame = pd.DataFrame(rng.normal(size=(firms, 6))[firm]).add_prefix("c")
    frame["x"] = rng.normal(size=len(frame))
    frame["firm"] = firm
    noise = rng.normal(size=firms)[firm] + rng.normal(0, 0.5, len(frame))
    return frame.assign(y=frame.c0 + np.sin(2 * frame.x) + noise)


def test_new_groups_are_predicted_as_well_as_build_says():
    errors, claims, covered = [], [], []
    for seed in range(4):
        frame = panel(seed)
        fit = core.build(frame, "y ~ .", group="firm", split="60/40")
        new = frame[fit.dataset.partition == VALIDATION]
        low, high = core.score(fit, new).iloc[:, 1:3].to_numpy().T
        errors.append(fit.tallies["validation"].error)
        claims.append(fit.spec.as_built.steps[-1].error)
        covered.append(new.y.between(low, high).mean())
        assert "s(x)" in fit.spec.formula
    assert np.mean(errors) < 1.12 * 1.15
    assert np.mean(claims) == pytest.approx(np.mean(errors), rel=0.2)
    assert np.mean(covered) > 0.9


def test_the_groups_get_an_intercept_unless_the_formula_takes_them_out():
    frame = panel(firms=20)
    fit = core.build(frame, "y ~ x + factor(firm)", group="firm")
    assert fit.spec.formula == "y ~ s(x) + (1 | firm)"
    (note,) = core.score(fit, pd.DataFrame({"x": [0.0], "firm": [999]})).note
    assert note == "the average stands in for the new level firm = 999"
    assert "firm" not in core.build(frame, "y ~ . - firm", group="firm").spec.formula


@pytest.mark.parametrize("spell", [float, "firm {}".format])
def test_rows_with_no_group_are_kept(spell):
    frame = panel(firms=20)
    frame["firm"] = frame.firm.map(spell).where(frame.firm > 0)
    fit = core.build(frame, "y ~ x", group="firm")
    assert "(1 | fill(" in fit.spec.formula
    assert not fit.rows["dropped"]


def series(rows=240):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"income": np.cumsum(rng.exponential(size=rows)), "t": np.arange(rows)})
    return frame.assign(y=2 * frame.income - 50 + rng.normal(size=rows))


def test_a_number_that_drifts_goes_on_past_its_range():
    fit = core.build(series(), "y ~ income", order_by="t")
    assert fit.spec.formula == "y ~ income"
    assert fit.tallies["validation"].error < 1.3  # the noise is 1
    assert "clip(income)" in core.build(series(), "y ~ income").spec.formula


def test_folds_in_order_never_look_ahead():
    frame = series().sample(frac=1, random_state=0)
    folds = split_folds(core.load(frame, order_by="t", split="100"))
    times = frame.t.to_numpy()
    spans = [(times[f.train].max(), times[f.held].min(), times[f.held].max()) for f in folds]
    # The last three of scikit-learn's TimeSeriesSplit(5).
    assert spans == [(119, 120, 159), (159, 160, 199), (199, 200, 239)]


@pytest.mark.parametrize("split", [{"group": "firm"}, {"order_by": "firm"}])
@pytest.mark.parametrize("response", ["y", "rare", "kind"])
def test_a_fold_may_lack_a_class_a_level_or_a_whole_column(split, response):
    frame = panel(firms=12)[["y", "x", "firm"]]
    last = frame.firm == frame.firm[core.load(frame, **split).partition == TRAIN].max()
    frame["late"] = frame.x.where(last) ** 2
    frame["g"] = np.where(last, "b", "a")
    frame["rare"] = np.where(last & (frame.x > 0), "yes", "no")
    frame["kind"] = np.where(last, "c", np.where(frame.x > 0, "a", "b"))
    fit = core.build(frame, f"{response} ~ x + late + g", **split)
    assert not fit.rows["dropped"]
    assert all(step.error is not None for step in fit.spec.as_built.steps)


def test_classes_that_first_appear_late_do_not_hide_a_good_model():
    frame = series()
    frame["x"] = np.random.default_rng(0).normal(size=len(frame))
    frame["kind"] = np.where(frame.t // 5 == 28, "c", np.where(frame.x > 0, "a", "b"))
    report = core.build(frame, "kind ~ x", order_by="t").spec.as_built
    assert report.beats_the_mean
    assert report.steps[-1].error < np.log(2) / 2


@pytest.mark.parametrize("split", [{"group": "firm"}, {"order_by": "firm"}])
def test_columns_that_do_nothing_alone_may_still_interact(split):
    for seed in range(6):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame(rng.normal(size=(600, 4)), columns=["a", "b", "c", "noise"])
        frame["y"] = frame.a * frame.b + frame.c + frame.noise / 3
        fit = core.build(frame.assign(firm=frame.index // 20), "y ~ a + b + c", **split)
        assert fit.tallies["validation"].error < 0.7  # it is 1.05 without the product


def test_a_class_that_goes_with_its_group_gets_no_overconfident_model():
    """By the chance that gave the classes, the best log loss for a new firm is 0.56."""
    rng = np.random.default_rng(0)
    firm = np.repeat(np.arange(200), 10)
    frame = pd.DataFrame({"firm": firm, "x": rng.normal(size=len(firm))})
    frame["won"] = frame.x + rng.normal(0, 1.3, 200)[firm] > 0
    fit = core.build(frame, "won ~ x", group="firm", split="50/50")
    assert fit.tallies["validation"].error < 0.62
