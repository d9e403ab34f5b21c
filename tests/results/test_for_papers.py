import numpy as np
import pandas as pd
import pytest

from fitbench import core
from fitbench.core.results.coefficients import coefficient_table, paper_table
from fitbench.core.results.date_ticks import calendar_ticks
from fitbench.core.results.effects.summaries import effects_of
from fitbench.core.results.formats.text import text_lines
from fitbench.core.results.numbers import ratio
from fitbench.core.results.plot import Plot, Series
from fitbench.core.results.report import report
from fitbench.core.results.table import Table
from fitbench.tui.render.chart import draw
from fitbench.tui.render.lines import unstyled


@pytest.mark.parametrize(
    ("value", "text"),
    [(1.0000033, "1.0000033"), (0.9999376, "0.999938"), (1.0042, "1.0042"), (1, "1"), (2.5, "2.5")],
)
def test_a_ratio_keeps_the_digits_that_tell_it_from_one(value, text):
    assert ratio(value) == text


def test_ratios_and_their_intervals_are_in_the_first_printed_panel(houses):
    table = coefficient_table(core.fit(houses, "town ~ price + sold"))
    heads = text_lines([table])[1]
    assert all(head in heads for head in ("estimate", " p ", "odds ratio", "ratio high"))
    assert "1" not in [*table["ratio"].texts, *table["ratio_low"].texts]


def test_a_papers_table_leads_with_ratios_and_says_what_it_rests_on(logistic):
    table = paper_table(logistic)
    assert [column.head for column in table.columns[1:5]] == ["odds ratio", "95% low", "high", "p"]
    assert table.title.endswith("logistic model of sold = yes")
    assert table.footnotes[0] == "Fitted on 140 rows; 60 more were held out."


def test_a_report_has_the_cell_means_of_two_factors_once(houses):
    blocks = report(core.fit(houses, "price ~ town * sold", split="100"))
    (means,) = [one for one in blocks if isinstance(one, Table) and "Adjusted mean" in one.title]
    wanted = pd.Series(houses.groupby(["town", "sold"]).price.mean())
    assert sorted(means["estimate"].cells) == pytest.approx(sorted(wanted))


def test_named_curves_are_told_apart_without_colour_and_all_have_keys():
    x = np.linspace(0, 1, 50)
    names = ["Conservative", "Labour", "Liberal Democrat"]
    plot = Plot([Series(x, x * 0 + n, "line", label=name) for n, name in enumerate(names)])
    lines = [unstyled(line) for line in draw(plot, 24, 16).lines]
    assert len(lines) == 16
    for symbol, name in zip("●■▲", names, strict=True):
        assert any(f"{symbol} {name}" in line for line in lines)
        assert any(line.count(symbol) == 3 for line in lines)


def test_a_long_axis_of_dates_is_marked_in_years_or_months():
    assert list(calendar_ticks((-7670, -2900), 4).items()) == [
        (-7305, "1950"),
        (-5479, "1955"),
        (-3653, "1960"),
    ]
    assert list(calendar_ticks((10, 100), 4).values()) == ["1970-02", "1970-03", "1970-04"]
    assert calendar_ticks((10, 40), 4) == {}


def test_a_contrast_of_odds_has_the_interval_of_its_ratio(logistic):
    table = effects_of(logistic, "town").results["contrasts"]
    assert table["ratio_low"].cells == pytest.approx(np.exp(table["low"].cells))
    assert table["ratio_high"].cells == pytest.approx(np.exp(table["high"].cells))
