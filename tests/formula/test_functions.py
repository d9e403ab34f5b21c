"""Functions against R's values, learned from some rows and replayed on others."""

import numpy as np
import pandas as pd
import pytest

from fitbench.core import FitbenchError
from fitbench.core.formula.evaluate import check, evaluate_variable, variable_suffixes
from fitbench.core.formula.functions import ordered_levels
from fitbench.core.formula.parser import parse_expression
from fitbench.core.formula.terms import expand
from fitbench.core.rows.learning import learn_transforms
from fitbench.core.table import Labels
from support_core import NO_WARNINGS, close, dataset

pytestmark = NO_WARNINGS
NA = np.nan
TABLE = pd.DataFrame(
    {
        "x": [0.15, 2.5, 3, 7.25, 10, 1234.5, -4, 8],
        "g": list("bacababa"),
        "d": [0.5, 1, 2, 0.5, 1, 2, 2, 0.5],
    }
)


def computed(text, frame=TABLE, training=None):
    """Numbers by the suffix of their column; or each row's level, with the levels in order."""
    data = dataset(frame, block=3)
    node = parse_expression(text, data.columns)
    check(node, data.columns)
    learned = learn_transforms(data, [node], np.arange(len(frame)) < (training or len(frame)))
    block = data.gather(node.names, lambda rows: rows.kept).block
    value = evaluate_variable(node, block, learned).value
    if isinstance(value, Labels):
        rows = [value.levels[code] if code >= 0 else None for code in value.codes]
        return rows, ordered_levels(node, data.columns, value.counts())
    suffixes = variable_suffixes(node, data.columns, learned)
    return dict(zip(suffixes, np.atleast_2d(value.T), strict=True))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("round(x, 1)", [0.1, 2.5, 3, 7.2, 10, 1234.5, -4, 8]),
        ("round(x)", [0, 2, 3, 7, 10, 1234, -4, 8]),
        ("round(x, digits = -1)", [0, 0, 0, 10, 10, 1230, 0, 10]),
        ("np.ceil(x)", [1, 3, 3, 8, 10, 1235, -4, 8]),
        ("cos(pi * d) + atan2(0, d)", [0, -1, 1, 0, -1, 1, 1, 0]),
        ("as.numeric(x > 5)", [0, 0, 0, 1, 1, 1, 0, 1]),
        ("as.numeric(factor(g))", [2, 1, 3, 1, 2, 1, 2, 1]),
        ("as.numeric(cut(x, c(0, 3, 10, Inf)))", [1, 1, 1, 2, 2, 3, NA, 2]),
        ("cut(x, c(0, 3, 10), labels = F)", [1, 1, 1, 2, 2, NA, NA, 2]),
    ],
)
def test_numbers_are_rs(text, expected):
    assert computed(text)[""] == close(expected)


@pytest.mark.parametrize(
    ("text", "levels", "positions"),
    [
        ("cut(x, c(0, 3, 10, Inf))", "(0,3] (3,10] (10,Inf]", "11122302"),
        ("cut(x, c(-4, 3, 10), include.lowest = T)", "[-4,3] (3,10]", "11122012"),
        ("cut(x, c(0, 3, 10), right = F, include.lowest = T)", "[0,3) [3,10]", "11222002"),
        ("cut(x, 3)", "(-5.24,409] (822,1.24e+03]", "11111211"),
        ("cut(x, c(-Inf, 5, Inf), c('low', 'high'))", "low high", "11122212"),
        ("interaction(g, d)", "a.0.5 b.0.5 a.1 b.1 a.2 b.2 c.2", "23714561"),
    ],
)
def test_categories_are_rs(text, levels, positions):
    rows, found = computed(text)
    assert found == levels.split()
    assert rows == [[None, *found][int(position)] for position in positions]


def test_b_splines_are_rs_inside_and_beyond_the_training_range():
    frame = pd.DataFrame({"z": [1, 2, 4, 7, 8, 10, 13, 20, 0, 5, 22]})
    cubic = np.array(list(computed("splines::bs(z, df = 5)", frame, 8).values())).T
    assert cubic[8] == close([-1.054225, 0.10267895, -0.0015789474, 0, 0], 1e-6)
    assert cubic[9] == close([0.2704, 0.62854737, 0.10105263, 0, 0], 1e-6)
    assert cubic[10] == close([0, -0.0026315789, 0.085652412, -0.75758138, 1.6745605], 1e-6)
    straight = computed("bs(z, knots = 6, degree = 1)", frame, 8)
    assert straight["[1]"][8:] == close([-0.2, 0.8, -1 / 7])


@pytest.mark.parametrize(
    ("name", "value"), [("mean", 3), ("median", 2), ("sd", 7**0.5), ("min", 1), ("max", 6)]
)
def test_summaries_come_from_the_training_rows(name, value):
    frame = pd.DataFrame({"x": [1, NA, 2, 6, 100]})
    assert computed(f"{name}(x, na.rm = T)", frame, 4)[""] == close([value] * 5)


def test_parts_of_dates_agree_with_the_calendar():
    hours = np.random.default_rng(0).integers(-600_000, 900_000, 300)
    when = pd.Series(pd.to_datetime(hours, unit="h"))
    parts = {name: getattr(when.dt, name) for name in ("year", "quarter", "month", "hour")}
    for name, expected in {**parts, "weekday": when.dt.isocalendar().day}.items():
        assert computed(f"{name}(t)", when.to_frame("t"))[""].tolist() == expected.tolist()


def test_fill_flags_the_holes_only_as_a_whole_variable_whose_training_rows_had_some():
    frame = pd.DataFrame({"x": [1, 4, 16, NA, 99, NA]})
    flagged = computed("fill(x)", frame, 4)
    assert flagged[""].tolist() == [1, 4, 16, 4, 99, 4]
    assert flagged["[missing]"].tolist() == [0, 0, 0, 1, 0, 1]
    assert list(computed("fill(x)", frame, 3)) == [""]
    assert computed("sqrt(fill(x))", frame, 4)[""] == close([1, 2, 4, 2, 99**0.5, 2])


def test_a_categorys_holes_are_a_level_if_training_had_any():
    frame = pd.DataFrame({"g": ["b", "b", "a", None, "c"]})
    assert computed("fill(g)", frame) == ([*"bba", "(missing)", "c"], [*"abc", "(missing)"])
    assert computed("fill(g)", frame, 3)[0] == list("bbabc")


def test_rare_and_new_levels_are_pooled():
    frame = pd.DataFrame({"g": ["z", "z", "a", None, "a", "new", "z"]})
    rows, levels = computed("lump(g, 2)", frame, 4)
    assert rows == ["z", "z", "(other)", None, "(other)", "(other)", "z"]
    assert levels == ["z", "(other)"]
    assert computed("lump(fill(g), 2)", frame, 4)[0][3] == "(other)"


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("lag(x)", "unsupported. A formula sees one row"),
        ("C(g, Sum)", "unsupported"),
        ("Hmisc::rcspline.eval(x)", "unsupported"),
        ("max(x, 0)", r"pmax\(\)"),
        ("year(x)", "does not hold dates"),
        ("as.numeric(g)", "not a number"),
        ("cut(x, c(1, 1))", "no intervals"),
        ("cut(x, c(0, 1, 2), 'low')", "2 intervals and 1 label"),
        ("bs(x, df = 2)", "from 3 to"),
        ("lump(g, 0)", "whole number"),
        ("mean(g)", "is text"),
    ],
)
def test_misuse_is_explained(text, says):
    with pytest.raises(FitbenchError, match=says):
        computed(text)


def test_other_tools_spellings_become_ours():
    assert parse_expression("np.log(x) + C(g) + splines::ns(x, 3)").text == (
        "log(x) + factor(g) + ns(x, 3)"
    )


def test_a_column_called_pi_is_still_a_column():
    frame = pd.DataFrame({"pi": [1.5, 2.5, 4]})
    assert computed("I(2 * pi)", frame)[""].tolist() == [3, 5, 8]
    assert parse_expression(parse_expression("2 * pi", ["pi"]).text).names == ("pi",)


@pytest.mark.parametrize("right", ["pre-test", "log(pre-test)", "pre-test*x", "pre/test"])
def test_a_name_that_reads_as_a_calculation_needs_backticks(right):
    columns = ["pre", "test", "pre-test", "pre/test"]
    with pytest.raises(FitbenchError, match=r"`pre.test`"):
        expand(f"y ~ {right}", list, columns)
    for clear in ("`pre-test`", "pre - test", "expre-test", "I(pre/test)"):
        assert len(expand(f"y ~ {clear}", list, columns).terms) == 1
