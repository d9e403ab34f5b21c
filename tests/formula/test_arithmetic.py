import numpy as np
import pytest

from fitbench.core.formula.evaluate import evaluate
from fitbench.core.formula.parser import parse_expression
from fitbench.core.formula.values import as_numbers
from fitbench.core.table import Block, Labels
from support_core import NO_WARNINGS, close

pytestmark = NO_WARNINGS
NA = np.nan
CODES = np.array([0, 1, -1], np.int32)
BLOCK = Block(
    np.arange(3),
    {
        "x": np.array([2.0, -3.0, NA]),
        "I": np.array([0.0, 1.0, 1000.0]),
        "g": Labels(CODES, ["a", "b"]),
        "flag": Labels(CODES, ["True", "False"]),
        "zip": Labels(CODES, ["007", "12"]),
    },
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-x^2", [-4, -9, NA]),
        ("2^-1 * 4", [2, 2, 2]),
        ("2^3^2", [512, 512, 512]),
        ("x - 1 - 1", [0, -5, NA]),
        ("12 / x * 2", [12, -8, NA]),
        ("x %% 2", [0, 1, NA]),
        ("(x - 1) %/% 2 * 3", [0, -6, NA]),
        ("x^0", [1, 1, NA]),
        ("!x == 2", [0, 1, NA]),
        ("x > 0 & I < 5", [1, 0, 0]),
        ("x > 0 | I > 5", [1, 0, 1]),
        ("x > 0 | I > 5 & FALSE", [1, 0, NA]),
        ("I(I + 1)", [1, 2, 1001]),
        ("log(I, 10) == 3", [0, 0, 1]),
        ("pmin(x, I, 1)", [0, -3, NA]),
        ("ifelse(x > 0, sqrt(x^2), 7)", [2, 7, NA]),
        ("g == 'a'", [1, 0, NA]),
        ("g %in% c('b', 'c')", [0, 1, 0]),
        ("x %in% c(-3, 5)", [0, 1, 0]),
        ("is.na(g)", [0, 0, 1]),
        ("flag == TRUE", [1, 0, NA]),
        ("!flag", [0, 1, NA]),
        ("ifelse(flag, x, 0) + flag", [3, 0, NA]),
        ("zip == 7", [1, 0, NA]),
        ("zip == '7'", [0, 0, NA]),
        ("I > '1971-01-01'", [0, 0, 1]),
    ],
)
def test_precedence_and_missing_values(text, expected):
    node = parse_expression(text)
    assert as_numbers(evaluate(node, BLOCK, {}).value, node) == close(expected)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("log(x)", [1]),
        ("1 / I", [0]),
        ("exp(I)", [2]),
        ("sqrt(x) > 1", [1]),
        ("ifelse(x > 0, log(x), 0)", []),
    ],
)
def test_leaving_a_domain_is_not_the_same_as_missing(text, rows):
    outside = evaluate(parse_expression(text), BLOCK, {}).outside
    assert ([] if outside is None else np.flatnonzero(outside).tolist()) == rows
