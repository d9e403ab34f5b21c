import numpy as np
import pytest

from fitbench.core.errors import FitbenchError
from fitbench.core.formula.evaluate import evaluate
from fitbench.core.formula.parser import parse_expression
from fitbench.core.formula.terms import expand
from fitbench.core.formula.tree import RandomIntercept
from fitbench.core.table import Block, Labels

BLOCK = Block(
    np.arange(4),
    {
        "a": np.array([1.0, 1.0, 2.5, np.nan]),
        "b": Labels(np.array([0, 1, 0, 0], np.int32), ["p", "q"]),
        "c": np.array([3.0, np.nan, 5.0, 6.0]),
    },
)


def expanded(text):
    return expand(text, lambda response: ["a", "b", "c"])


def texts(nodes):
    return [node.text for node in nodes]


def test_an_offset_is_no_term_and_survives_editing():
    formula = expanded("y ~ offset(log(n)) + a")
    assert texts(formula.terms) == ["a"]
    assert texts(formula.offsets) == ["log(n)"]
    assert formula.predictors == ("a", "n")
    assert formula.changed(["b"], formula.terms) == "y ~ b + offset(log(n))"
    assert formula.spelled([]) == "y ~ offset(log(n))"


def test_absorbed_effects_are_not_in_the_dot_and_survive_editing():
    formula = expanded("y ~ . | b + firm^year")
    assert texts(formula.terms) == ["a", "c"]
    assert texts(formula.absorbed) == ["b", "interaction(firm, year)"]
    assert formula.predictors == ("a", "c", "b", "firm", "year")
    assert formula.changed(drop=formula.terms[:1]) == "y ~ . - a | b + interaction(firm, year)"
    assert expanded("y ~ a | b").spelled([]) == "y ~ 1 | b"


def test_nested_random_intercepts_are_multiplied_out():
    formula = expanded("y ~ . + (1|a/b)")
    assert texts(formula.terms) == ["c", "(1 | a)", "(1 | a:b)"]
    assert all(isinstance(node, RandomIntercept) for node in formula.variables[1:])


@pytest.mark.parametrize(
    ("text", "groups"),
    [("(1 | a)", {"1": 2, "2.5": 1}), ("(1 | a:b)", {"1:p": 1, "1:q": 1, "2.5:p": 1})],
)
def test_a_random_intercept_is_worth_its_groups(text, groups):
    node = parse_expression(text)
    assert node.text == text
    assert evaluate(node, BLOCK, {}).value.counts() == groups


def test_cbind_is_missing_where_either_count_is():
    found = evaluate(expanded("cbind(a, c - a) ~ b").response, BLOCK, {})
    assert found.value[[0, 2]].tolist() == [[1, 2], [2.5, 2.5]]
    assert found.missing.tolist() == [False, True, False, True]


@pytest.mark.parametrize(
    ("formula", "marked", "says"),
    [
        ("y ~ (a | b)", "(a | b)", "not supported"),
        ("y ~ (1 + a | b)", "(1 + a | b)", "not supported"),
        ("y ~ a * (1 | b)", "(1 | b)", "crossed"),
        ("y ~ a:offset(c)", "offset(c)", "crossed"),
        ("y ~ offset(a, c)", "offset(a, c)", "offset(x)"),
        ("y ~ a | b | c", "c", "one bare |"),
        ("y ~ a | .", ".", "after a |"),
        ("y ~ a | y", "y", "response"),
        ("y ~ (1 | y)", "y", "response"),
        ("y ~ cbind(a, c)", "cbind(a, c)", "whole response"),
        ("log(cbind(a, c)) ~ b", "cbind(a, c)", "whole response"),
    ],
)
def test_misuse_is_marked(formula, marked, says):
    with pytest.raises(FitbenchError) as caught:
        expanded(formula)
    assert formula[slice(*caught.value.span)] == marked
    assert says in str(caught.value)
