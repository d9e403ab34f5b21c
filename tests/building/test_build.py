"""Build, on tables whose truth is known."""

import itertools
import threading
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from fitbench import core
from fitbench.core.building import predictors, screening
from fitbench.core.jobs import Cancelled
from fitbench.core.models.fit import fit_model
from fitbench.core.rows.split import TRAIN
from support_core import NO_WARNINGS, close, dataset, mixed, notes_of

pytestmark = NO_WARNINGS


def inputs(rows=500, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.uniform(-2, 2, (rows, 4)), columns=["a", "b", "c", "junk"])
    frame["g"] = rng.choice(list("pqrs"), rows)
    return frame, rng


def labels(fit):
    return {frozenset(term.names) for term in fit.design.formula.terms}


def moves(fit):
    return [step.move for step in fit.spec.as_built.steps]


def test_it_finds_a_curve_and_an_interaction_and_drops_the_rest():
    frame, rng = inputs()
    frame["y"] = 2 * np.sin(2 * frame.a) + frame.b * frame.c + rng.normal(0, 0.3, len(frame))
    fit = core.build(frame, "y ~ .")
    assert labels(fit) - {frozenset(["junk"])} == {*map(frozenset, ["a", "b", "c", "bc"])}
    assert "s(a)" in fit.spec.formula
    assert fit.metrics["validation"]["rmse"] < 0.4
    assert moves(fit) == ["mean", "columns", "curves", "interactions", "shorter"]


def test_it_finds_an_interaction_of_columns_that_do_nothing_alone():
    frame, rng = inputs(160)
    frame["y"] = frame.a * frame.b + rng.normal(0, 0.3, len(frame))
    assert core.build(frame, "y ~ .").metrics["validation"]["r2"] > 0.8


def test_it_chooses_the_scale_or_the_family():
    frame, rng = inputs(1000)
    signal = 0.7 * frame.a + 0.5 * frame.b
    grown = frame.assign(y=np.exp(signal + rng.normal(0, 0.15, len(frame))))
    assert core.build(grown, "y ~ .").spec.formula.startswith("log(y) ~")
    assert core.build(grown, "sqrt(y) ~ .").spec.formula.startswith("sqrt(y) ~")
    added = frame.assign(y=100 + signal + rng.normal(size=len(frame)))
    assert core.build(added, "y ~ .").spec.formula.startswith("y ~")
    counts = frame.assign(y=rng.poisson(np.exp(signal)))
    assert core.build(counts, "y ~ .").family.name == "poisson"
    assert core.build(counts, "y ~ .", family="linear").family.name == "linear"


@pytest.mark.parametrize("classes", [2, 3])
def test_classes(classes):
    frame, rng = inputs()
    frame["y"] = pd.qcut(
        frame.a**2 + rng.normal(0, 0.5, len(frame)), classes, list("xyz")[:classes]
    )
    fit = core.build(frame, "y ~ .")
    assert "s(a)" in fit.spec.formula
    assert fit.metrics["validation"]["log_loss"] < 0.7 * np.log(classes)


def messy():
    frame, rng = inputs(600)
    shops = rng.integers(0, 90, len(frame))
    frame["shop"] = [f"shop {number}" for number in shops]
    frame["y"] = np.exp(frame.a / 2 + rng.normal(size=90)[shops] + rng.normal(0, 0.2, len(frame)))
    frame.loc[::3, "a"] = np.nan
    frame.loc[::7, "g"] = None
    frame.loc[::50, "y"] = np.nan
    return frame


def test_it_scores_every_row_that_has_a_response():
    frame = messy()
    fit = core.build(frame, "y ~ .")
    assert fit.rows["dropped"] == frame.y.isna().sum()
    assert frozenset(["shop"]) in labels(fit)
    strange = pd.DataFrame({"a": [np.nan, 1e12], "shop": [None, "new"]}).reindex(
        columns=list(frame)
    )
    scores = core.score(fit, strange.drop(columns="y"))
    assert scores.predicted.between(frame.y.min(), frame.y.max()).all()
    assert "typical one stands in" in scores.note[0]


def test_held_out_responses_change_nothing():
    frame = messy()
    fit = core.build(frame, "y ~ .")
    spoiled = frame.assign(y=frame.y.where(fit.dataset.partition == TRAIN, -frame.y))
    other = core.build(spoiled, "y ~ .")
    assert other.spec == fit.spec
    assert other.estimates.parameters == close(fit.estimates.parameters)
    assert other.rows == fit.rows


def test_cross_validation_repeats_the_build():
    frame = mixed(rows=90)[["y", "x", "z", "g"]]
    fit = core.build(frame, "y ~ .", split="100")
    whole = core.cross_validate(fit, 3)
    fixed = core.cross_validate(fit_model(fit.dataset, replace(fit.spec, build_report=None)), 3)
    assert whole.searched
    assert not fixed.searched
    assert whole.tally.rows == 90
    assert whole.tally.error != fixed.tally.error


@pytest.mark.parametrize(("rows", "columns"), [(60, 150), (120, 12), (600, 5)])
def test_noise_gets_the_mean_or_near_it_and_a_note(rows, columns):
    for seed in range(4):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame(rng.normal(size=(2 * rows, columns + 1))).add_prefix("x")
        fit = core.build(frame, "x0 ~ .", split="50/50")
        assert notes_of(fit, "noise")
        assert fit.metrics["validation"]["r2"] > -0.25


def test_it_names_a_column_that_gives_the_answer_away():
    frame = mixed(rows=300).sort_values("y")
    assert not notes_of(core.build(frame, "y ~ ."), "leak")
    (note,) = notes_of(core.build(frame.assign(tax=frame.y**3), "y ~ ."), "leak")
    assert note.column == "tax"
    assert note.remedy.options == ("--formula", "y ~ . - tax")
    for leak in (frame.c + frame.x / 10, frame.c.map({0: "open", 1: "closed"})):
        (note,) = notes_of(core.build(frame.assign(status=leak), "c ~ ."), "leak")
        assert note.column == "status"


def test_wild_values_are_winsorised():
    frame, rng = inputs(1000)
    frame["y"] = 3 * frame.a + rng.normal(size=len(frame))
    frame.loc[0, ["a", "y"]] = [15, 6]
    assert "winsor(a)" in core.build(frame, "y ~ .", split="100").spec.formula


def test_a_trend_goes_on_where_later_rows_are_predicted():
    days = np.arange(400)
    noise = np.random.default_rng(0).normal(size=400)
    frame = pd.DataFrame({"day": pd.Timestamp("2020-01-01") + pd.to_timedelta(3 * days, "D")})
    fit = core.build(frame.assign(y=days / 10 - 5 + noise), "y ~ .", order_by="day")
    assert fit.metrics["validation"]["rmse"] < 1.3


def test_a_long_table_is_searched_on_a_sample_and_fitted_whole(monkeypatch):
    monkeypatch.setattr(screening, "MOST_ROWS", 200)
    monkeypatch.setattr(predictors, "MOST_LEVELS", 60)
    frame = messy()
    held = core.build(dataset(frame), "y ~ .")
    assert held.spec.as_built.rows < 250 < held.rows["train"]
    assert 30 < len(held.design.levels["lump(shop, 7)"]) <= 62
    assert (
        core.build(dataset(frame, block=70, held=False), "y ~ .").spec.formula == held.spec.formula
    )


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ poly(x, 2) + log(x) + g:z + (1 | w) - 1",
        "y ~ x | g",
        "y ~ 1",
        "w ~ x + offset(log(y))",
        "cbind(w, 5 - w) ~ x + g",
        "y > 20 ~ . - c",
        "one ~ x",
        "y ~ one + empty + `odd name`",
        "exact ~ x + z",
    ],
)
def test_any_formula_is_raw_material(formula):
    frame = mixed().assign(one=1.5, empty=np.nan, **{"odd name": np.arange(120.0) % 7})
    fit = core.build(frame.assign(exact=2 * frame.x - 30), formula, split="80/20")
    assert not fit.rows["dropped"]
    assert np.isfinite(fit.tallies["validation"].error)
    assert "Build" in repr(fit)


def test_it_reports_progress_and_can_be_cancelled():
    cancel = threading.Event()

    def report(label, done):
        if "curves" in label:
            cancel.set()

    with pytest.raises(Cancelled), core.running(core.Job(on_progress=report, cancel=cancel)):
        core.build(mixed(), "y ~ .")


def test_a_wide_table_is_narrowed_to_the_few_columns_that_matter():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.normal(size=(100, 120))).add_prefix("x")
    fit = core.build(frame.assign(y=3 * frame.x0 - 2 * frame.x1 + rng.normal(size=100)), "y ~ .")
    assert labels(fit) == {frozenset(["x0"]), frozenset(["x1"])}


def test_a_column_that_could_not_be_read_is_left_out_and_named(tmp_path):
    frame = mixed(rows=200)[["y", "x", "z"]].astype({"z": object})
    frame.loc[5, "z"] = "c168"
    frame.to_csv(tmp_path / "t.csv", index=False)
    fit = core.build(tmp_path / "t.csv", "y ~ .")
    assert labels(fit) == {frozenset("x")}
    assert "z (unclear values)" in notes_of(fit, "left-out")[0].message


def test_a_table_of_frequencies_is_searched_by_its_cases():
    """R's UCBAdmissions: the department matters, and 64.4% of those who chose A got in."""
    cells = itertools.product("ABCDEF", ["Male", "Female"], ["Admitted", "Rejected"])
    frame = pd.DataFrame(cells, columns=["dept", "gender", "admit"])
    frame["n"] = [
        *(512, 313, 89, 19, 353, 207, 17, 8, 120, 205, 202, 391),
        *(138, 279, 131, 244, 53, 138, 94, 299, 22, 351, 24, 317),
    ]
    fit = core.build(frame, "admit ~ .", weights="n", positive="Admitted", split="100")
    assert not notes_of(fit, "noise")
    chances = core.score(fit, frame).probability
    assert np.average(chances[:4], weights=frame.n[:4]) == pytest.approx(0.644, abs=0.01)


def test_survey_weights_are_not_taken_for_cases():
    frame = mixed(rows=200).assign(n=1_000)
    assert core.build(frame, "c ~ x + g", weights="n", split="100").spec.as_built.rows == 200
