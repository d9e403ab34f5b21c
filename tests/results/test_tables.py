import math

import numpy as np
import pytest
import statsmodels.formula.api as smf

from fitbench import core
from fitbench.core.results.coefficients import coefficient_outline, coefficient_table
from fitbench.core.results.formats.text import text_lines
from fitbench.core.results.side_by_side import side_by_side
from fitbench.core.results.table import Table, TableColumn

LONG = "Birch_Hill_by_the_River_and_the_Old_Mill"


def test_a_blank_is_not_an_unknown():
    column = TableColumn("x", "x", [1234.56, None, math.nan, "redundant"])
    assert column.texts == ["1,235", "", "NA", "redundant"]
    assert Table([column]).frame().x[0] == 1234.56


def test_a_ratio_has_its_own_interval(logistic, houses):
    train = houses[:140].assign(y=lambda table: (table.sold == "yes") * 1)
    reference = smf.logit("y ~ area + town", train).fit(disp=0)
    found = coefficient_table(logistic).frame().set_index("name").loc["area"]
    wanted = np.exp([reference.params["area"], *reference.conf_int().loc["area"]])
    assert list(found[["ratio", "ratio_low", "ratio_high"]]) == pytest.approx(wanted, rel=1e-5)


def test_print_keeps_whole_names_and_every_interval(logistic):
    table = coefficient_table(logistic)
    lines = text_lines([table])
    text = "\n".join(lines)
    assert max(map(len, lines)) <= 80 and f"town[{LONG}]" in text
    for key in ("low", "high", "ratio", "ratio_low", "ratio_high"):
        assert all(figure in text.split() for figure in table[key].texts)
    assert any("odds ratio" in line and "ratio high" in line for line in lines)


def test_levels_sit_under_their_term_with_the_baseline_once(linear):
    outline = coefficient_outline(linear)
    names = ["(Intercept)", "area", "▾ town vs Ash", f"  {LONG}", "  Cedar"]
    assert outline.table["name"].texts == names
    assert outline.table["estimate"].cells[2:] == [
        None,
        *(c.estimate for c in linear.coefficients[2:]),
    ]
    assert [row.term.label for row in outline.rows[1:]] == ["area", "town", "town", "town"]


def test_a_term_folds_to_its_test_and_the_table_sorts(linear):
    folded = coefficient_outline(linear, {"town"}, tests=linear.terms).table
    assert folded["name"].texts[2:] == ["▸ town (2)"]
    assert folded["p_value"].cells[2] == linear.terms[1].p_value
    ordered = coefficient_outline(linear, order="estimate").table["name"].texts
    assert ordered == ["(Intercept)", "▾ town vs Ash", "  Cedar", f"  {LONG}", "area"]


def test_an_interactions_rows_are_named_in_the_order_of_its_coefficients(houses):
    outline = coefficient_outline(core.fit(houses, "price ~ town:sold - 1"))
    for row in outline.rows[1:]:
        town, sold = row.name.strip().split(":")
        assert row.coefficient.name == f"town[{town}]:sold[{sold}]"


def test_side_by_side_compares_errors_on_common_rows_and_withholds_aic(houses):
    holed = houses.assign(plot=houses.area.where(houses.index % 4 > 0) ** 2)
    dataset = core.load(holed, split=core.Split(method="in-order"))
    fits = [core.fit(dataset, formula) for formula in ("price ~ area", "price ~ area + plot")]
    found = side_by_side(fits).frame().set_index("term")
    assert list(found.loc["Training rows"]) == [140, 105] and "AIC" not in found.index
    assert found.loc["plot (std. error)", "(2)"] == fits[1].coefficients[2].std_error
    common = holed[140:170].dropna()
    misses = common.price - core.score(fits[0], common).predicted
    assert found.loc["Validation RMSE", "(1)"] == pytest.approx(np.sqrt((misses**2).mean()))


def test_a_penalised_categorys_heading_counts_its_baseline(houses):
    dearer = houses.assign(price=houses.price + 10_000 * (houses.town == LONG))
    fit = core.fit(dearer, "price ~ area + town", penalty="lasso", strength=1.0)
    gap = f"{fit.coefficients[3].estimate:,.0f}"
    assert coefficient_outline(fit).table["estimate"].texts[2] == f"spans {gap}, from Ash to Cedar"
