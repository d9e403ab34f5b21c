import numpy as np
import pandas as pd
import pytest

from fitbench import core
from fitbench.core.diagnosis.ideas import find_ideas
from fitbench.core.results.fit_plots import chart_kinds, fit_chart
from support_core import NO_WARNINGS, close, mixed, notes_of

pytestmark = NO_WARNINGS


def test_lost_rows_offer_the_fill_that_keeps_them():
    table = mixed()
    table.loc[::5, "z"] = np.nan
    (note,) = notes_of(core.fit(table, "y ~ x + z"), "missing")
    assert note.remedy.options == ("--fill", ".")
    assert core.fit(table, "y ~ x + z", fill=".").rows["dropped"] == 0
    assert notes_of(core.fit(table, "z ~ x"), "missing")[0].remedy is None


@pytest.mark.parametrize("formula", ["y ~ x * g", "y ~ ."])
def test_new_levels_offer_the_pool_that_scores_them(formula):
    table = mixed()[["y", "x", "g"]]
    table.loc[::8, "g"] = [f"rare {number}" for number in range(15)]
    table = core.load(table, reading=core.Reading(types=(("g", "category"),)))
    (note,) = notes_of(core.fit(table, formula), "unseen")
    assert "lump(g, 5)" in note.message
    assert core.fit(table, note.remedy.options[1]).rows["dropped"] == 0


def test_a_filter_on_the_response_reaches_the_test_rows_once_they_are_open():
    table = pd.DataFrame({"x": np.arange(100) % 10, "y": np.arange(100) % 4})
    data = core.load(
        table, split=core.Split((60, 20, 20), method="in-order"), where="y < 2 & x > 0"
    )
    assert core.fit(data, "y ~ log(x)").rows["test"] == 18
    assert core.fit(data, "y ~ log(x)", test=True).rows["test"] == 9


@pytest.fixture(scope="module")
def sales():
    days = pd.date_range("2022-01-01", periods=400)
    noise = np.random.default_rng(0).normal(size=400)
    sold = 50 + np.arange(400) / 20 + 8 * (days.day_of_week >= 5) + noise
    return pd.DataFrame({"day": days, "sold": sold})[::-1]


def test_ideas_find_a_trend_and_then_the_weekday(sales):
    data = core.load(sales, order_by="day")
    assert "sold ~ day" in [idea.formula for idea in find_ideas(core.fit(data, "sold ~ 1")).ideas]
    best = find_ideas(core.fit(data, "sold ~ day")).ideas[0]
    assert best.formula == "sold ~ day + factor(weekday(day))"


def test_the_time_chart_marks_the_held_out_rows_and_hides_the_sealed_ones(sales):
    fit = core.fit(sales, "sold ~ day + factor(weekday(day))", order_by="day")
    series = {one.label: one for one in fit_chart(fit, chart_kinds(fit)[-1], "validation").series}
    days = 18_993 + np.arange(400)  # since 1970
    sold = sales.sold.to_numpy()[::-1]
    assert series["training"].y[::-1] == close(sold[:280])
    assert series["held out"].y[::-1] == close(sold[280:340])
    assert series["predicted"].x == close(days[:340])
    assert series[""].x == close([days[280]] * 2)
    band = series["95% interval"]
    assert band.x == close(days[280:340])
    assert 0.85 < np.mean((band.y < sold[280:340]) & (sold[280:340] < band.upper)) <= 1
    assert np.all(band.upper - band.y < 5)


def test_a_trend_goes_on_to_future_dates(sales):
    fit = core.fit(sales, "sold ~ day + factor(weekday(day))", order_by="day")
    future = pd.DataFrame({"day": pd.to_datetime(["2024-01-01", "2024-01-06"])})
    assert core.score(fit, future).predicted.tolist() == pytest.approx([86.5, 94.75], abs=1.5)
