"""The lasso, ridge and elastic net, against glmnet 4.1 and against their own definition."""

import numpy as np
import pandas as pd
import pytest

from fitbench import core
from fitbench.core.errors import FitbenchError
from fitbench.core.models.crossval import cross_validate
from fitbench.core.rows.folds import make_folds
from fitbench.core.settings import Folding, Split
from support_core import NO_WARNINGS, close, dataset, estimates, notes_of
from support_families import RESPONSES, responses

pytestmark = NO_WARNINGS
PLAIN = ("x + z + u + g", None)
OFFSET = ("x + z + u + g + offset(log(years))", "years")
NO_INTERCEPT = ("0 + x + z + u + g", "years")

# coef(glmnet(x, y, family, weights, offset, alpha, intercept, thresh = 1e-16), s = 0.05)
GLMNET = [
    ("linear", PLAIN, "lasso", "18.3207 0.3658015 0.7120706 -0.02659553 0.6777553 -0.1572575"),
    ("linear", OFFSET, "elastic", "17.32451 0.4130007 0.7314754 -0.04851901 0.7345854 -0.2712897"),
    ("linear", NO_INTERCEPT, "ridge", "0.444863 0.7305548 -0.09341813 17.9767 18.65605 17.61351"),
    ("logistic", PLAIN, "lasso", "-0.585046 0.1990868 0.3651782 0.02999726 0.5161044 0"),
    (
        "logistic",
        NO_INTERCEPT,
        "elastic",
        "0.155781 0.5034697 0.1247308 -0.7661257 0.3854044 -0.2847136",
    ),
    ("binomial", OFFSET, "ridge", "-1.974165 0.2405088 0.3193658 0.06033191 0.5524765 -0.0851054"),
    ("poisson", OFFSET, "lasso", "-1.344626 0.2631619 0.4516724 0 0.4106184 0.04838336"),
    ("poisson", NO_INTERCEPT, "lasso", "0.2512916 0.3903172 0 -0.4838534 0.01001262 -0.2786401"),
    ("gamma", PLAIN, "elastic", "4.193791 0.2291828 0.3070362 -0.00170823 0.4143665 0"),
]
# The first lambda; and cv.glmnet's min, 1se, least cvm and its cvsd, given our folds and lambdas.
CV_GLMNET = [
    ("linear", PLAIN, "lasso", (0.941257, 0.00818657, 0.212444, 1.08753, 0.12068)),
    ("linear", OFFSET, "elastic", (2.0855, 0.0137212, 0.390784, 1.21977, 0.18131)),
    ("linear", NO_INTERCEPT, "ridge", (45255.3, 0.00265061, 0.253014, 1.11005, 0.15692)),
    ("logistic", PLAIN, "lasso", (0.153152, 0.00710868, 0.0798535, 1.12348, 0.11055)),
    ("logistic", NO_INTERCEPT, "elastic", (0.741269, 0.00776565, 0.152443, 1.13768, 0.11429)),
    ("binomial", OFFSET, "ridge", (155.228, 0.00612253, 0.120188, 0.149763, 0.023487)),
    ("poisson", OFFSET, "lasso", (2.30251, 0.0973788, 0.39312, 1.13726, 0.13821)),
    ("poisson", NO_INTERCEPT, "lasso", (8.12029, 0.0368245, 0.45399, 1.64664, 0.15503)),
]


def fitted(family, model=PLAIN, data=None, **options):
    response, own = RESPONSES[family]
    terms, weights = model
    data = data or dataset(responses())
    return core.fit(data, f"{response} ~ {terms}", weights=weights, **own, **options)


def spectra(seed, rows=40, width=120):
    """Smooth curves, so that neighbouring columns are all but copies."""
    rng = np.random.default_rng(seed)
    peaks = np.exp(-(((np.linspace(0, 1, width) - rng.uniform(size=(6, 1))) / 0.2) ** 2))
    amounts = rng.normal(size=(rows, 6))
    x = amounts @ peaks + rng.normal(size=(rows, 1)) + 0.002 * rng.normal(size=(rows, width))
    return pd.DataFrame(x).add_prefix("w").assign(y=amounts[:, 0] + 0.05 * rng.normal(size=rows))


@pytest.mark.parametrize(("family", "model", "penalty", "expected"), GLMNET)
def test_coefficients_are_glmnets(family, model, penalty, expected):
    fit = fitted(family, model, penalty=penalty, strength=0.05)
    expected = np.array(expected.split(), float)
    assert estimates(fit) == close(expected, 1e-5)
    assert list(np.equal(estimates(fit), 0)) == list(expected == 0)
    assert np.isnan([(row.std_error, row.p_value) for row in fit.coefficients]).all()


@pytest.mark.parametrize(("family", "model", "penalty", "expected"), CV_GLMNET)
def test_lambda_is_chosen_as_cv_glmnet_chooses(family, model, penalty, expected):
    fit = fitted(family, model, penalty=penalty, strength="1se")
    path = fit.estimated.path
    best = path.place("min")
    lambdas = [path.strengths[0], path.strengths[best], fit.estimated.strength]
    assert [*lambdas, path.errors[best], path.standard_errors[best]] == close(expected, 2e-3)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("alpha", [1, 0.3, 0])
def test_the_minimum_is_exact_on_wide_collinear_columns(seed, alpha):
    table = spectra(seed)
    strength = 1e-4
    fit = core.fit(dataset(table), "y ~ .", penalty="elastic", alpha=alpha, strength=strength)
    intercept, *slopes = estimates(fit)
    x = table.drop(columns="y").to_numpy()
    scaled = np.array(slopes) * x.std(axis=0)
    pull = (table.y - intercept - x @ slopes) @ (x / x.std(axis=0)) / len(x)
    pull -= strength * (1 - alpha) / table.y.std(ddof=0) * scaled
    kept = scaled != 0
    assert pull[kept] == pytest.approx(strength * alpha * np.sign(scaled[kept]), abs=1e-10)
    assert (np.abs(pull[~kept]) <= strength * alpha + 1e-10).all()


@pytest.mark.parametrize("penalty", ["lasso", "ridge"])
def test_the_path_goes_far_enough_for_spectra(penalty):
    fit = core.fit(dataset(spectra(0, rows=80), "70/30"), "y ~ .", penalty=penalty)
    assert fit.metrics["validation"]["r2"] > 0.98


@pytest.mark.parametrize("family", ["linear", "poisson"])
def test_streamed_blocks_give_the_same_model(family):
    streamed = dataset(responses(), block=64, held=False)
    expected = estimates(fitted(family, OFFSET, penalty="lasso"))
    assert estimates(fitted(family, OFFSET, streamed, penalty="lasso")) == close(expected, 1e-6)


def test_held_out_rows_teach_nothing():
    table = responses()
    data = dataset(table, "60/20/20")
    changed = table.assign(y=table.y.where(data.partition == 0, 0), x=table.x + 9 * data.partition)
    other = fitted("linear", data=dataset(changed, "60/20/20"), penalty="lasso")
    assert estimates(other) == estimates(fitted("linear", data=data, penalty="lasso"))


def test_folds_in_order_look_only_back():
    table = pd.DataFrame({"x": np.tile([0.0, 1.0], 55), "y": np.arange(110.0) // 10})
    fit = core.fit(dataset(table, Split((100, 0, 0), method="in-order")), "y ~ x", penalty="lasso")
    earlier_means = np.arange(10) / 2
    misses = np.arange(1, 11) - earlier_means
    assert fit.estimated.path.fold_deviances[0] == close(10 * misses**2)


def test_folds_keep_groups_whole():
    """Each group's rows are copies, so folds that parted them would reward a weak penalty."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(30, 41))).add_prefix("x").assign(group=range(30))
    table = pd.concat([table] * 5, ignore_index=True)
    grouped = core.fit(table, "x0 ~ .", penalty="lasso", split="100", group="group")
    parted = core.fit(table, "x0 ~ . - group", penalty="lasso", split="100")
    assert grouped.estimated.path.errors.min() > 0.5 * table.x0.var()
    assert parted.estimated.path.errors.min() < 0.01 * table.x0.var()


def test_cross_validation_chooses_lambda_again_in_each_fold():
    table = responses()
    fit = fitted("linear", penalty="lasso")
    first_fold = make_folds(fit.dataset, fit.sample.train, 3).of_row == 0
    table["part"] = np.where(first_fold, "validation", "train")
    split = Split(method="column", column="part")
    alone = fitted("linear", data=dataset(table, split), penalty="lasso")
    assert alone.estimated.strength != fit.estimated.strength
    assert core.cross_validate(fit, 3).fold_errors[0] == close(alone.tallies["validation"].error)


@pytest.mark.parametrize("strength", ["min", 0.02])
def test_intervals_cover_new_rows_where_training_residuals_are_too_small(strength, tmp_path):
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.normal(size=(1100, 120))).add_prefix("x")
    table["y"] = table.iloc[:, :10].sum(axis=1) + rng.normal(size=len(table))
    fit = core.fit(table[:100], "y ~ .", penalty="lasso", strength=strength, split="100")
    core.save_model(fit, tmp_path / "model.json")
    scores = core.score(core.load_model(tmp_path / "model.json"), table[100:])
    low, high = scores.filter(regex="low|high").to_numpy().T[:2]
    assert 0.92 < table.y[100:].between(low, high).mean() < 0.995


@pytest.mark.parametrize("family", ["linear", "logistic"])
def test_a_constant_column_gets_0_and_of_two_copies_the_first_is_kept(family):
    data = dataset(responses().assign(same=0.1, again=lambda table: table.x))
    fit = fitted(family, ("x + same + again", None), data, penalty="lasso", strength=0.01)
    alone = fitted(family, ("x", None), data, penalty="lasso", strength=0.01)
    assert estimates(fit) == close([*estimates(alone), 0, 0])


def test_a_penalty_that_leaves_nothing_says_so():
    fit = fitted("linear", penalty="lasso", strength=50)
    assert estimates(fit) == close([responses().y.mean(), 0, 0, 0, 0, 0])
    assert notes_of(fit, "all-zero")


@pytest.mark.parametrize(
    ("family", "terms", "options", "message"),
    [
        ("multinomial", "x", {}, "cannot have the lasso penalty"),
        ("negbin", "x", {}, "cannot have the lasso penalty"),
        ("linear", "s(x)", {}, "a penalty of its own"),
        ("linear", "x + (1 | g)", {}, "a penalty of its own"),
        ("linear", "x | g", {}, "cannot absorb"),
        ("linear", "x", {"robust": True}, "no standard errors"),
        ("linear", "x", {"cluster": "g"}, "no standard errors"),
        ("linear", "x", {"strength": 0}, "Lambda cannot be 0"),
        ("linear", "x", {"strength": "best"}, "Lambda cannot be best"),
        ("linear", "x", {"alpha": 0.5}, "share of an elastic net"),
    ],
)
def test_what_cannot_be_combined_is_refused(family, terms, options, message):
    with pytest.raises(FitbenchError, match=message):
        fitted(family, (terms, None), penalty="lasso", **options)


def test_a_tall_table_chooses_on_the_folds_that_made_its_factor(monkeypatch):
    expected = fitted("linear", penalty="lasso")
    monkeypatch.setattr("fitbench.core.estimators.net.elastic_net.TALL", 1)
    fit = fitted("linear", penalty="lasso")
    assert fit.problem.by_fold
    assert fit.estimated.path.errors == close(expected.estimated.path.errors)


@pytest.mark.parametrize("family", ["linear", "logistic", "poisson"])
def test_folds_that_only_rank_keep_the_chosen_lambda(family):
    data = dataset(responses())
    tuned = fitted(family, ("x + z", None), data, penalty="lasso")
    strength = tuned.estimated.strength
    given = fitted(family, ("x + z", None), data, penalty="lasso", strength=strength)
    ranked = cross_validate(tuned, Folding(3), keep_design=True)
    refitted = cross_validate(given, Folding(3))
    assert ranked.predicted == pytest.approx(refitted.predicted, rel=1e-3, abs=1e-3, nan_ok=True)
    assert ranked.tally.error == pytest.approx(refitted.tally.error, rel=1e-4)
