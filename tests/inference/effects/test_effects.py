import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from fitbench import core
from fitbench.core import Step
from support_core import close, dataset, loaded, mixed


def effects(frame, formula, of=None, by=None, split="100", recipe=(), **options):
    fit = core.fit(dataset(frame, split, recipe=recipe), formula, **options)
    return core.effects(fit, of, by)


def kinds(found):
    return [note.kind for note in found.notes]


# Slopes and curves


@pytest.mark.parametrize(
    ("response", "family", "peer"),
    [("c", None, sm.Logit), ("w", "poisson", sm.Poisson), ("g", None, sm.MNLogit)],
)
def test_average_slopes_are_statsmodels_marginal_effects(response, family, peer):
    frame = mixed()
    codes = pd.factorize(frame[response], sort=True)[0]
    wanted = peer(codes, sm.add_constant(frame[["x", "z"]])).fit(disp=0).get_margeff()
    slopes = effects(frame, f"{response} ~ x + z", "x", family=family)["slopes"]
    assert slopes.estimate.to_numpy() == close(np.atleast_1d(wanted.margeff[0]), 1e-5)
    assert slopes.std_error.to_numpy() == close(np.atleast_1d(wanted.margeff_se[0]), 1e-4)


@pytest.mark.parametrize("response", ["log(y)", "sqrt(y)", "log10(y + 3)"])
def test_a_slope_is_in_the_responses_own_units(response):
    frame = mixed()
    fit = core.fit(dataset(frame), f"{response} ~ poly(x, 2) * h")
    above, below = (core.score(fit, frame.assign(x=frame.x + s)).predicted for s in (1e-4, -1e-4))
    assert core.effects(fit, "x")["slopes"].estimate[0] == close(
        (above - below).mean() / 2e-4, 1e-6
    )


def test_a_jump_at_whole_numbers_is_no_part_of_a_slope():
    frame = mixed()
    fit = core.fit(dataset(frame), "y ~ w + floor(w / 2)")
    assert core.effects(fit, "w")["slopes"].estimate[0] == close(fit.coefficients[1].estimate, 1e-6)
    steps = effects(frame, "y ~ floor(w / 2)", "w")
    assert "slopes" not in steps.tables
    assert "runs from" in steps.sentence


def test_a_curve_is_the_prediction_with_other_numbers_at_their_means():
    frame = mixed()
    fit = core.fit(dataset(frame), "c ~ ns(x, 3) + z * h")
    curve = core.effects(fit, "x", "h")["curve"]
    scores = core.score(fit, pd.DataFrame({"x": curve["at"], "h": curve.by, "z": frame.z.mean()}))
    assert list(curve["at"].iloc[[0, -1]]) == [frame.x.min(), frame.x.max()]
    assert curve.estimate.to_numpy() == close(scores.probability.to_numpy())
    assert curve.low.to_numpy() == close(scores.low.to_numpy())


def test_a_number_with_a_curve_and_an_intercept_for_each_value_is_still_a_number():
    frame = mixed()
    frame["step"] = np.arange(len(frame)) % 12 * 5.0
    frame["y"] += 2 * frame.step
    fit = core.fit(dataset(frame), "y ~ s(step) + (1 | step) + z")
    found = core.effects(fit, "step")
    curve = found["curve"]
    scores = core.score(fit, pd.DataFrame({"step": curve["at"], "z": frame.z.mean()}))
    assert list(curve["at"]) == sorted(set(frame.step))
    assert curve.estimate.to_numpy() == close(scores.predicted.to_numpy())
    assert found["slopes"].estimate[0] == pytest.approx(2, abs=0.1)


def test_a_derived_column_moves_with_its_source():
    frame = mixed()
    recipe = [Step("derive", "square", "x^2"), Step("derive", "ratio", "z / (1 + w)")]
    derived = effects(frame, "y ~ x + square + ratio", "x", recipe=recipe)
    written = effects(frame.eval("r = z / (1 + w)"), "y ~ x + I(x^2) + r", "x")
    assert derived["curve"].low.to_numpy() == close(written["curve"].low.to_numpy())
    assert "ratio" in effects(frame, "y ~ x + ratio", "ratio", recipe=recipe).sentence
    with pytest.raises(core.FitbenchError, match="square is computed from x"):
        effects(frame, "y ~ x + square", "square", recipe=recipe)


@pytest.mark.parametrize("of", ["x", "g", "w"])
def test_blocks_and_streaming_change_nothing(of):
    frame = mixed()
    formula = "log(y) ~ log(x) * g + factor(w) + offset(z / 100)"
    whole = core.effects(core.fit(dataset(frame), formula), of, average="observed")
    pieces = core.fit(dataset(frame, block=17, held=False), formula)
    for name, table in core.effects(pieces, of, average="observed").tables.items():
        pd.testing.assert_frame_equal(table, whole[name], rtol=1e-5)


# Levels


@pytest.mark.parametrize(
    ("term", "of", "levels"),
    [
        ("factor(w)", "w", ["0", "1", "2", "3", "4"]),
        ("cut(x, c(0, 5, 10))", "x", ["(0,5]", "(5,10]"]),
        ("fill(holed)", "holed", ["a", "b", "(missing)"]),
        ("lump(rare, 5)", "rare", ["common", "(other)"]),
        ("factor(quarter(day))", "day", ["1", "2", "3", "4"]),
        ("c", "c", ["0", "1"]),
    ],
)
def test_a_terms_levels_have_their_groups_means(term, of, levels):
    frame = mixed()
    frame["holed"] = frame.g.where(frame.g != "c")
    frame["rare"] = ["one", "two", "three", *["common"] * 117]
    frame["day"] = pd.date_range("2024-01-01", periods=120, freq="3D")
    fit = core.fit(dataset(frame), f"y ~ {term}")
    means = core.effects(fit, of)["means"]
    assert list(means.level) == levels
    assert sorted(means.estimate) == close(np.unique(core.score(fit, frame).predicted))


def test_an_empty_cell_is_said_to_have_no_mean():
    frame = mixed().query("not (g == 'a' and h == 'q')")
    found = effects(frame, "y ~ g * h + x", "g", "h")
    assert list(found["means"].estimate.isna()) == [False, False, False, True, False, False]
    assert "not estimable" in repr(found)
    assert "g = a with q" in found.notes[0].message
    other = effects(frame, "y ~ g * h + x", "x")
    assert other["curve"].estimate.notna().all()
    assert kinds(other) == ["as-observed"]


@pytest.mark.parametrize("formula", ["y ~ x + twice", "y ~ twice + x", "y ~ z + x | row"])
def test_a_confounded_column_has_no_effect_whichever_is_dropped(formula):
    frame = mixed().assign(x=lambda rows: rows.x.round()).eval("twice = 2 * x").eval("row = x")
    found = effects(frame, formula, "x")
    assert np.isnan(found["slopes"].estimate[0])
    assert "cannot tell" in found.sentence
    assert "confounded with" in found.notes[0].message


def test_equal_weights_that_leave_the_data_are_pointed_out():
    frame = mixed()
    frame["kind"] = ["odd", "odd", *["usual"] * 118]
    frame.loc[:1, "y"] += 100
    fit = core.fit(dataset(frame), "y ~ x + kind")
    assert kinds(core.effects(fit, "x")) == ["far-off"]
    curve = core.effects(fit, "x", average="observed")["curve"]
    assert np.interp(frame.x.mean(), curve["at"], curve.estimate) == close(frame.y.mean())


# Importance


@pytest.mark.parametrize("split", ["50/50", "100"])
def test_importance_is_the_rise_in_held_out_error(split):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.normal(size=(4000, 4)), columns=["weak", "strong", "none", "noise"])
    frame["y"] = frame.weak + 3 * frame.strong + frame.noise
    table = effects(frame, "y ~ weak + strong + none", split=split)["importance"]
    assert list(table.column) == ["strong", "weak", "none"]
    assert list(table.rise) == pytest.approx([19**0.5 - 1, 3**0.5 - 1, 0], rel=0.06, abs=0.01)


def test_with_no_rows_held_out_an_overfitted_column_does_not_seem_to_matter():
    frame = mixed().assign(group=[f"g{row % 30}" for row in range(120)])
    rises = effects(frame, "u ~ group")["importance"].rise
    assert abs(rises[0]) < 0.1  # on the training rows it would be 0.25


@pytest.mark.parametrize("split", ["60/20/20", "80/0/20"])
def test_sealed_rows_change_nothing(split):
    frame = mixed()
    other = frame.copy()
    other.loc[dataset(frame, split).partition == 2, ["y", "x", "z"]] *= 50
    for of in (None, "x", "g"):
        one, two = (effects(rows, "y ~ x * g + z", of, split=split) for rows in (frame, other))
        assert repr(one) == repr(two)


# What the intervals are worth


def test_a_lasso_has_estimates_and_no_intervals():
    found = effects(mixed(), "y ~ x + g", "g", penalty="lasso", strength=0.01)
    assert found.intervals == "withheld"
    assert found["means"].estimate.notna().all()
    assert found["means"].low.isna().all()
    assert found["contrasts"].p_value.isna().all()


def test_shrinking_makes_intervals_optimistic_and_withholds_tests():
    found = effects(mixed(), "y ~ x + g", "g", penalty="shrink")
    assert found.intervals == "optimistic"
    assert list(found["means"].level) == ["a", "b", "c"]
    assert found["means"].low.notna().all()
    assert found["contrasts"].p_value.isna().all()


def test_a_search_makes_intervals_optimistic():
    rows = dataset(mixed())
    chosen = core.fit_chosen(rows, core.select(rows, "y ~ x + z + u"))
    assert core.effects(chosen, "x").sentence.endswith("Intervals are optimistic.")
    assert "tests are optimistic" in repr(core.effects(chosen))


def test_a_separated_level_has_no_test_and_no_ratio_in_words():
    frame = mixed()
    frame.loc[frame.g == "c", "c"] = 1
    found = effects(frame, "c ~ g", "g")
    assert list(found["contrasts"].p_value.isna()) == [False, True, True]
    assert "predicted P(c = 1) of 1" in found.sentence


@pytest.mark.parametrize(
    ("formula", "of", "sentence"),
    [
        (
            "log(Price) ~ .",
            "Age",
            "Each further unit of Age goes with 1.06% lower Price (1.00 to 1.11%), other columns"
            " held fixed.",
        ),
        ("Price ~ KM", "KM", "Each further 10,000 of KM goes with Price lower by "),
        ("log(Price) ~ log(Age)", "Age", "Each 10% more Age goes with "),
        ("Price ~ I((Age - 50)^2)", "Age", "though the curve is lowest near 50"),
        ("Price ~ FuelType * Age", "FuelType", "The model lets this vary with Age."),
    ],
)
def test_the_sentence(formula, of, sentence):
    assert sentence in core.effects(core.fit(loaded("Toyota"), formula), of).sentence


def test_the_chart_has_the_rows_the_band_and_the_curve():
    frame = mixed()
    found = effects(frame, "y ~ x + z", "x")
    rows, band, line = found.chart.series
    assert (list(rows.x), list(rows.y)) == (list(frame.x), list(frame.y))
    assert list(band.upper) == list(found["curve"].high)
    assert list(line.y) == list(found["curve"].estimate)


def test_rows_at_the_end_of_a_winsorised_range_have_the_inner_slope():
    random = np.random.default_rng(0)
    x = random.choice([0, 0, 0, 1, 2, 3], 300)
    frame = pd.DataFrame({"x": x, "y": 5 * x + random.normal(size=300)})
    fit = core.fit(frame, "y ~ winsor(x)", split="100")
    slope = core.effects(fit, "x").results["slopes"]["estimate"].cells[0]
    assert slope == pytest.approx(np.polyfit(frame.x, frame.y, 1)[0])
