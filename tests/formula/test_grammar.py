import numpy as np
import pandas as pd
import pytest

from fitbench import core
from fitbench.core.formula.parser import parse_expression
from fitbench.core.formula.terms import expand
from support_core import NO_WARNINGS, dataset, mixed

pytestmark = NO_WARNINGS
MIXED = dataset(mixed(rows=40))


def expanded(text):
    return expand(text, lambda response: ["a", "b", "c"])


# attr(terms(y ~ ...), "term.labels")
@pytest.mark.parametrize(
    ("right", "terms"),
    [
        ("a*b*c", "a b c a:b a:c b:c a:b:c"),
        ("c:a + a + c", "a c c:a"),
        ("(a+b+c)^2 - a:b", "a b c a:c b:c"),
        ("(a+b+c)^20", "a b c a:b a:c b:c a:b:c"),
        ("(a:b + c)^2", "c a:b a:b:c"),
        ("a/b/c", "a a:b a:b:c"),
        ("(a+b)/c", "a b a:b:c"),
        ("a/(b+c)", "a a:b a:c"),
        ("a + b %in% a", "a a:b"),
        ("(a+b):(c+a)", "a a:c b:c a:b"),
        ("a*b - a", "b a:b"),
        ("-a + b", "b"),
        (". - b", "a c"),
        (".^2 - b:a", "a b c a:c b:c"),
        ("a + a + a:a", "a"),
    ],
)
def test_terms_come_in_rs_order(right, terms):
    assert [term.text for term in expanded(f"y ~ {right}").terms] == terms.split()


@pytest.mark.parametrize(
    ("right", "intercept"),
    [
        ("a", True),
        ("1", True),
        ("a - 1", False),
        ("0 + a", False),
        ("-1 + a + 1", True),
        ("a - 0", True),
        ("a + (b - 1)", False),
        ("a - (b - 1)", True),
    ],
)
def test_the_last_word_on_the_intercept_wins(right, intercept):
    assert expanded(f"y ~ {right}").intercept is intercept


@pytest.mark.parametrize(
    ("typed", "spelled"),
    [
        ("log( x ,base=2 )", "log(x, base = 2)"),
        ("x**2.0", "x^2"),
        ("`x`+`wt[kg]`", "x + `wt[kg]`"),
        ("größe*Sale.Price", "größe * Sale.Price"),
        ("g=='a'&&x>1e3", 'g == "a" & x > 1000'),
        ("`a\\`b`", "`a\\`b`"),
    ],
)
def test_an_expression_has_one_spelling(typed, spelled):
    assert parse_expression(typed).text == spelled == parse_expression(spelled).text


@pytest.mark.parametrize(
    ("formula", "marked", "says"),
    [
        ("y ~ x + zz", "zz", "Did you mean z?"),
        ("y ~ . - zz", "zz", "Did you mean z?"),
        ("y ~ x + x^2", "x^2", "I(x^2)"),
        ("y ~ lgo(x)", "lgo(x)", "log()"),
        ("y ~ log(w)", "log(w)", "rows"),
        ("y ~ (x + z", "(", "never closed"),
        ("y ~ x z", "z", "operator"),
        ("y = x", "=", "~"),
        ("y ~ x + y", "y", "response"),
        ("y ~ 2*x", "2*x", "I(2 * x)"),
        ("y ~ x > 2", "x > 2", "I()"),
        ("y ~ log(g)", "g", "is text"),
        ("y ~ poly(x, 0)", "0", "whole number"),
        ("y ~ poly(c, 2)", "poly(c, 2)", "distinct"),
        ("y ~ log(poly(x, 2))", "poly(x, 2)", "several columns"),
        ('y ~ relevel(g, "d")', '"d"', "no level"),
        ("y ~ relevel(g, 4)", "4", "3 levels"),
        ("y ~ x; z", ";", "backticks"),
    ],
)
def test_an_error_marks_its_place(formula, marked, says):
    with pytest.raises(core.FitbenchError) as caught:
        core.fit(MIXED, formula)
    assert caught.value.text[slice(*caught.value.span)] == marked
    assert says in str(caught.value)


@pytest.mark.parametrize(
    "right",
    [
        "(" * 10_000 + "x" + ")" * 10_000,
        "-" * 10_000 + "x",
        "x + " * 30_000 + "x",
        "(" + " + ".join(f"I(x + {n})" for n in range(30)) + ")^20",
        "poly(x, 25):poly(z, 25):poly(u, 25)",
    ],
    ids=["brackets", "signs", "length", "terms", "width"],
)
def test_a_formula_past_a_limit_is_refused(right):
    with pytest.raises(core.FitbenchError, match="limit"):
        core.fit(MIXED, f"y ~ {right}")


@pytest.mark.parametrize("levels", [100, 6_000])
def test_many_levels_crossed_are_refused(levels):
    frame = pd.DataFrame({"y": np.arange(levels), "k": [f"k{n}" for n in range(levels)]})
    with pytest.raises(core.FitbenchError, match="limit"):
        core.fit(frame, "y ~ k:factor(k)", split="100")


WORDS = (
    "x z g y w . 0 1 2 1e308 TRUE NA 'a' `x` + - * / : ^ ( ) , ~ = == < & | ! %in% %% ` \" \\ é "
    "\x1b log( I( c("
)
CALLS = (
    "log I poly ns scale factor relevel ifelse pmin sqrt exp is.na c "
    "cut bs round as.numeric interaction mean sd fill lump month"
)


def random_expression(rng, depth):
    if not depth or rng.random() < 0.3:
        return rng.choice(
            ["x", "z", "g", "w", "x", "z", "2", "0", "1e308", "NA", "TRUE", "'a'", "."]
        )
    parts = [random_expression(rng, depth - 1) for _ in range(rng.choice([1, 1, 2, 2, 3]))]
    if rng.random() < 0.5:
        return f"{rng.choice(CALLS.split())}({', '.join(parts)})"
    return (
        "("
        + rng.choice(["+", "+", "-", "*", "/", ":", "^", "==", ">", "&", " %in% "]).join(parts)
        + ")"
    )


def test_any_text_gives_a_fit_or_a_marked_error():
    rng, fitted = np.random.default_rng(1), 0
    for trial in range(2_400):
        noise = "".join(rng.choice([*WORDS.split(), " "], rng.integers(0, 8)))
        text = [
            noise,
            f"y ~ {noise}",
            f"y ~ {random_expression(rng, 3)}",
            f"{random_expression(rng, 2)} ~ u",
        ][trial % 4]
        try:
            fitted += len(core.fit(MIXED, text).coefficients) > 0
        except core.FitbenchError as error:
            about_the_data = "training row" in error.message or "to square" in error.message
            assert about_the_data or (
                error.text == text and 0 <= error.span[0] < error.span[1] <= len(text) + 1
            ), text
    assert fitted > 200


def test_changing_terms_keeps_a_dot():
    formula = expanded("y ~ .")
    without = expanded(formula.changed(drop=[formula.terms[1]]))
    assert (without.text, without.changed(add=["b"])) == ("y ~ . - b", "y ~ .")
    assert expanded("y ~ a - 1").changed(add=["b"]) == "y ~ a + b - 1"
