"""The reference values are those of car::Anova in R 4.2."""

import numpy as np
import pytest

from fitbench import core
from support_core import NO_WARNINGS, close, each
from support_families import responses

pytestmark = NO_WARNINGS
SPELLINGS = ["y ~ g * h + x * z", 'y ~ relevel(g, ref = "c") * h + I(x - 100) * z']


@pytest.mark.parametrize("formula", SPELLINGS)
def test_sums_of_squares_do_not_depend_on_a_baseline_or_a_zero(formula):
    terms = core.fit(responses(), formula, split="100").terms
    assert each(terms, "sum_sq") == close(
        [27.40549, 1.994518, 124.5861, 100.5875, 4.49912, 0.0913369], 1e-6
    )
    assert each(terms, "df") == [2, 1, 1, 1, 2, 1]


@pytest.mark.parametrize("formula", SPELLINGS)
def test_robust_tests_are_type_two_as_well(formula):
    terms = core.fit(responses(), formula, split="100", robust=True).terms
    assert each(terms, "statistic") == close(
        [15.10109, 1.106018, 105.9044, 49.35344, 2.318735, 0.04798718], 1e-6
    )


@pytest.mark.parametrize("response", ["y", "c"])
def test_a_term_loses_only_what_no_other_makes_up_for(response):
    table = responses().assign(is_b=lambda rows: 1.0 * (rows.g == "b"))
    category, dummy = core.fit(table, f"{response} ~ g + is_b", split="100").terms
    beside_the_dummy = core.fit(table, f"{response} ~ is_b + I(g == 'c')", split="100").terms[1]
    assert (category.df, dummy.df) == (1, 0)
    assert category.statistic == close(beside_the_dummy.statistic, 1e-6)


def test_a_difference_saved_in_single_precision_is_redundant():
    table = responses()
    table["before"] = (10 + table.x / 10).astype(np.float32).astype(float)
    table["after"] = (17 + table.z / 10).astype(np.float32).astype(float)
    table["change"] = (7 + table.z / 10 - table.x / 10).astype(np.float32).astype(float)
    fit = core.fit(table, "y ~ before + change + after", split="100")
    assert np.isnan(each(fit.coefficients, "estimate")).tolist() == [False, False, False, True]


def test_a_far_origin_is_not_mistaken_for_rounding():
    table = responses().assign(stamp=lambda rows: 1.7e9 + rows.x)
    slopes = [core.fit(table, f"y ~ {x}", split="100").coefficients[1] for x in ("stamp", "x")]
    assert slopes[0].estimate == close(slopes[1].estimate, 1e-5)
