"""Values from R 4.2. `a` is Toyota.csv's rows after set.seed(42); sample(1436, 1005)."""

import numpy as np
import pytest

from fitbench import core
from fitbench.core.diagnosis import checks
from support_core import NO_WARNINGS, close, each, estimates, example, loaded

pytestmark = NO_WARNINGS


# coef(lm(formula, a))
@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (
            "Price ~ FuelType/Age",
            [16769.3769, 6659.34425, 3172.88146, -133.694819, -237.985225, -163.736424],
        ),
        ("Price ~ 0 + Age + FuelType", [-172.949607, 19054.5664, 20103.3953, 20465.2941]),
        ("Price ~ poly(Age, 3)", [10689.0647, -102962.669, 25462.3643, -2320.55306]),
        ("Price ~ ns(KM, 3)", [20570.9874, -7883.09658, -22753.0211, -9738.65947]),
        ("Price ~ ns(Age, knots = c(30, 60))", [24001.6298, -12011.2267, -24207.029, -10350.3806]),
        ("Price ~ scale(KM) + scale(HP, center = FALSE)", [8177.47573, -2036.50778, 2538.05862]),
        (
            "Price ~ I(Age > 40):FuelType - 1",
            [11950, 8758.46154, 18177.9032, 8438.69737, 15923.7614, 9335.11582],
        ),
        (
            "Price ~ relevel(factor(Doors), ref = 2)",
            [10039.2455, -1789.24545, -55.0539652, 1404.32476],
        ),
        ('Price ~ I(relevel(factor(FuelType), "Petrol"))', [10646.8824, -1660.45378, 613.454096]),
        (
            "Price ~ poly(Age, 2):I(HP > 100)",
            [10695.4246, -92702.6691, 22798.7304, -109340.728, 26332.8401],
        ),
        ("sqrt(Price) ~ log(KM, 2) + pmin(Age, 50)", [167.263525, -0.634502663, -1.23992026]),
        (
            "Price/1000 - Doors ~ Age*MetColor",
            [15.4686716, -0.156992645, 0.578037419, -0.0102014592],
        ),
    ],
)
def test_coding(formula, expected):
    assert estimates(core.fit(loaded("Toyota"), formula)) == close(expected)


def test_weights():
    # m <- lm(Price ~ Age + FuelType + Weight, a, weights = Doors)
    fit = core.fit(loaded("Toyota"), "Price ~ Age + FuelType + Weight", weights="Doors")
    assert each(fit.coefficients, "std_error") == close(
        [1479.66118, 2.89227936, 434.672321, 410.448487, 1.20933265]
    )
    assert each(fit.terms, "statistic") == close(
        [2499.77103, 96.2604939, 423.456659]
    )  # drop1(m, test = "F")
    assert each(fit.terms, "vif") == close([1.35392687, 1.51421682, 1.92274108])  # car::vif(m)[, 1]
    assert [fit.summary[key] for key in ("aic", "bic", "adj_r2")] == close(
        [17599.7789, 17629.2554, 0.842297173]
    )
    scores = core.score(fit, example("Toyota")).loc[
        222
    ]  # predict(m, interval = "prediction", weights = Doors)
    assert [scores.predicted, scores.low, scores.high] == close(
        [26227.7172, 23279.7672, 29175.6672]
    )


def test_a_logged_response_is_predicted_in_its_own_units():
    # exp(predict(lm(log(Price) ~ Age, a), interval = "prediction"))
    scores = core.score(core.fit(loaded("Toyota"), "log(Price) ~ Age"), example("Toyota")).loc[222]
    assert [scores.predicted, scores.low, scores.high] == close(
        [12078.6424, 9082.76052, 16062.6938]
    )


def test_residual_checks():
    residuals = checks.training_residuals(
        core.fit(loaded("Toyota"), "Price ~ Age + FuelType + Weight")
    )
    tests, worst = checks.residual_tests(residuals), checks.influential(residuals)[:3]
    assert tests["breusch_pagan"].statistic == close(
        355.536705
    )  # 1005 R² of lm(resid(m)^2 ~ the same terms)
    assert tests["durbin_watson"].statistic == close(
        1.53755706
    )  # sum(diff(resid(m))^2) / sum(resid(m)^2)
    assert each(worst, "row") == [222, 961, 110]  # cooks.distance(m)
    assert each(worst, "cooks_distance") == close([5.03492552, 1.53343137, 0.279298646])


def test_a_redundant_column_takes_over_from_a_dropped_term():
    # drop1(lm(formula, a), every term, test = "F")
    terms = core.fit(loaded("Toyota"), "Price ~ factor(Doors) + Doors*Age + I(Age + KM) + KM").terms
    assert each(terms, "df") == [2, 0, 0, 0, 0, 1]
    assert each(terms, "p_value") == close([0.8582065, *[np.nan] * 4, 0.0033071], 1e-4)


def test_weighted_logistic():
    # glm(Personal.Loan ~ Income + factor(Education), binomial, bank,
    #     weights = Family, epsilon = 1e-14)
    data = loaded("UniversalBank", split="100")
    fit = core.fit(data, "`Personal Loan` ~ Income + factor(Education)", weights="Family")
    assert estimates(fit) == close([-10.5224724, 0.0610073093, 3.15304399, 3.10251958])
    assert each(fit.coefficients, "std_error") == close(
        [0.251136683, 0.00152904583, 0.139969923, 0.138268638]
    )
    assert [fit.summary[k] for k in ("deviance", "null_deviance", "aic")] == close(
        [3556.17389, 8032.65023, 3564.17389]
    )
    assert each(fit.terms, "statistic") == close([4324.70584, 898.80214])  # drop1(test = "LRT")


@pytest.mark.parametrize("method", ["forward", "backward", "stepwise"])
def test_step(method):
    # step(start, formula, direction = method, k = log(1005))
    formula = "Price ~ (Age + HP + FuelType)^2 + Doors + MetColor + Automatic + CC"
    found = core.select(loaded("Toyota"), formula, method=method, by="bic")
    assert set(found.candidates) - set(found.chosen.terms) == {"MetColor"}
    assert found.chosen.figures["bic"] == close(17534.46683)


def test_regsubsets():
    # summary(leaps::regsubsets(Price ~ . - FuelType, a))$cp
    found = core.select(loaded("Toyota"), "Price ~ . - FuelType", method="exhaustive", by="cp")
    expected = [
        664.439453,
        402.022652,
        88.0241065,
        16.684425,
        9.39209922,
        6.94048101,
        7.03108668,
        9,
    ]
    assert [model.figures["cp"] for model in found.models[1:]] == close(expected)
