from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from fitbench import core
from fitbench.core.models import fit as fitting
from fitbench.core.rows.split import TRAIN, VALIDATION
from fitbench.core.settings import Spec
from support_core import NO_WARNINGS, close, dataset, each, estimates, mixed, notes_of

pytestmark = NO_WARNINGS


@pytest.mark.parametrize("seed", range(16))
def test_random_designs_agree_with_statsmodels(seed):
    rng, intercept, weighted, robust = (
        np.random.default_rng(seed),
        seed % 2,
        seed // 2 % 2,
        seed // 4 % 2,
    )
    table = mixed(seed, int(rng.integers(80, 200)))
    table["z"] *= 10 ** rng.uniform(-2, 2)
    table.loc[rng.choice(len(table), 5), "z"] = np.nan
    data = dataset(table, "70/30", block=int(rng.integers(3, 200)))
    fit = core.fit(
        data, f"y ~ x*z + g + {intercept}", weights="w" if weighted else None, robust=bool(robust)
    )

    x = pd.concat(
        [table[["x", "z"]], pd.get_dummies(table.g, drop_first=intercept), table.x * table.z],
        axis=1,
    )
    x, w = (
        (sm.add_constant(x) if intercept else x).astype(float),
        table.w if weighted else table.w * 0 + 1,
    )
    train, held = (
        (data.partition == role) & table.z.notna() & (w > 0) for role in (TRAIN, VALIDATION)
    )
    model = sm.WLS(table.y[train], x[train], w[train], hasconst=bool(intercept))
    peer = model.fit(cov_type="HC3" if robust else "nonrobust", use_t=True)
    expected = {
        "estimate": peer.params,
        "std_error": peer.bse,
        "p_value": peer.pvalues,
        "low": peer.conf_int()[0],
    }
    for field, values in expected.items():
        assert each(fit.coefficients, field) == close(values, 1e-6)
    summary = [fit.summary[key] for key in ("r2", "adj_r2", "f", "aic")]
    assert summary == close(
        [peer.rsquared, peer.rsquared_adj, peer.fvalue, peer.aic + 2]
    )  # R counts sigma too
    y, predicted = table.y[held], peer.predict(x[held])
    mse = ((y - predicted) ** 2).mean()
    measures = [
        mse**0.5,
        mse,
        (y - predicted).abs().mean(),
        1 - mse / y.var(ddof=0),
        y.corr(predicted) ** 2,
    ]
    assert list(fit.metrics["validation"].values()) == close(measures)
    assert fit.rows["dropped"] == len(table) - train.sum() - held.sum()


def exact_least_squares(columns, y):
    """The normal equations, solved in rational arithmetic."""
    columns = [[Fraction(value) for value in column] for column in ([1] * len(y), *columns, y)]
    rows = [
        [sum(a * b for a, b in zip(one, other, strict=True)) for other in columns]
        for one in columns[:-1]
    ]
    for place in range(len(rows)):
        pivot = [value / rows[place][place] for value in rows[place]]
        rows = [[a - row[place] * b for a, b in zip(row, pivot, strict=True)] for row in rows]
        rows[place] = pivot
    return [float(row[-1]) for row in rows]


@pytest.mark.parametrize(
    ("gap", "tolerance"), [(1, 1e-13), (0.04, 1e-11), (0.02, 1e-11), (1e-5, 1e-9)]
)
def test_tall_blocks_keep_their_digits_however_collinear(gap, tolerance):
    """The first two gaps allow cross products, which would leave the last with five digits."""
    rng = np.random.default_rng(3)
    a, b, noise = rng.normal(size=(3, 1500))
    table = pd.DataFrame({"a": 1e6 + a, "b": 1e-6 * (a + gap * b), "y": 3 * a + 2 * b + noise})
    expected = exact_least_squares([table.a, table.b], table.y)
    assert estimates(core.fit(table, "y ~ a + b", split="100")) == close(expected, tolerance)


@pytest.mark.parametrize("block", [7, None])
@pytest.mark.parametrize(
    ("start", "degree", "tolerance"), [(20, 10, 1e-5), (1950, 4, 1e-5), (1.7e9, 1, 1e-7)]
)
def test_ill_conditioned_powers_are_kept_and_right(start, degree, tolerance, block):
    x, y = start + np.arange(60.0), np.random.default_rng(degree).normal(size=60)
    fit = core.fit(
        dataset(pd.DataFrame({"x": x, "y": y}), block=block), f"y ~ poly(x, {degree}, raw = TRUE)"
    )
    exact = exact_least_squares([(x**power).tolist() for power in range(1, degree + 1)], y.tolist())
    assert estimates(fit) == pytest.approx(exact, rel=tolerance, abs=0)


@pytest.mark.parametrize("unit", [1e-120, 1e-9, 1e12, 1e120])
def test_units_never_change_a_fit(unit):
    table, formula = mixed(), "y ~ x + I(2 * x) + z + x:g"
    plain, scaled = (
        core.fit(dataset(rows), formula) for rows in (table, table.assign(x=table.x * unit))
    )
    assert each(scaled.coefficients, "statistic") == close(each(plain.coefficients, "statistic"))


@pytest.mark.parametrize(
    ("formula", "lost", "says"),
    [
        ("y ~ start + end + duration", "duration", "start and end"),
        ("y ~ start + end + I(end - start)", "I(end - start)", "start and end"),
        ("y ~ x + z + total", "total", "x and z"),
        ("y ~ x + tenth", "tenth", "constant"),
        ("y ~ g*h", "g[c]:h[q]", "constant"),
    ],
)
def test_a_determined_column_is_named_and_gets_no_estimate(formula, lost, says):
    table = mixed().query("g != 'c' or h != 'q'")
    start, duration = (1.7e9 + 1e5 * table.u).round(3), (10 * table.x).round(3)
    table = table.assign(start=start, end=(start + duration).round(3), duration=duration, tenth=0.1)
    fit = core.fit(dataset(table.assign(total=(table.x + table.z).round(7)), block=30), formula)
    assert [row.name for row in fit.coefficients if np.isnan(row.estimate)] == [lost]
    assert says in notes_of(fit, "redundant")[0].message


@pytest.mark.parametrize(
    "formula", ["y ~ x + many + g", "y ~ many + x:g - 1", "y ~ many + batch + x"]
)
@pytest.mark.parametrize("weights", [None, "w"])
def test_the_wide_category_shortcut_changes_nothing(monkeypatch, formula, weights):
    codes = np.random.default_rng(0).integers(0, 45, 900)
    data = dataset(
        mixed(rows=900).assign(many=[f"k{code}" for code in codes], batch=codes // 5),
        "70/30",
        block=130,
    )

    def figures():
        fit = core.fit(data, formula, weights=weights)
        cv = core.cross_validate(fit, 3).tally.error
        return [*estimates(fit), *each(fit.coefficients, "std_error"), *fit.summary.values(), cv]

    quick = figures()
    monkeypatch.setattr("fitbench.core.design.encoding.WIDE_CATEGORY", 10**6)
    assert quick == close(figures())


def test_an_unseen_level_is_counted_and_never_scored():
    table = mixed()
    row = np.flatnonzero(dataset(table, "70/30").partition == VALIDATION)[0]
    table.loc[row, "g"] = "new"
    fit = core.fit(table, "y ~ g", split="70/30")
    assert (fit.rows["validation"], fit.rows["dropped"]) == (35, 1)
    assert "g = new" in notes_of(fit, "unseen")[0].message
    scored = core.score(fit, table).loc[row]
    assert np.isnan(scored.predicted) and "g = new" in scored.note


def test_levels_and_transforms_come_from_the_rows_that_are_left():
    table = mixed()
    table.loc[table.g == "a", "z"] = np.nan
    fit, by_hand = (
        core.fit(rows, "y ~ g + z + poly(x, 2)", split="100") for rows in (table, table.dropna())
    )
    assert estimates(fit) == close(estimates(by_hand))
    assert core.fit(table, "y ~ . - z", split="100").rows["dropped"] == 0


@pytest.mark.parametrize(
    ("response", "inverse"),
    [
        ("log10(y)", lambda v: 10**v),
        ("log1p(y)", np.expm1),
        ("sqrt(y)", np.square),
        ("log(y/10 + 1)", lambda v: 10 * np.expm1(v)),
    ],
)
def test_metrics_are_in_the_columns_own_units(response, inverse):
    table = mixed()
    fit = core.fit(table, f"{response} ~ x", split="100")
    predicted = inverse(estimates(fit)[0] + estimates(fit)[1] * table.x)
    assert fit.metrics["train"]["mae"] == close((table.y - predicted).abs().mean())


@pytest.mark.parametrize(
    ("formula", "weights", "lent"),
    [
        ("y ~ poly(u, 2) + z + x", None, True),
        ("y ~ x*g + z", None, True),
        ("y ~ z + x - 1", None, True),
        ("y ~ x + g", None, False),  # gains the rows that z lacks
        ("y ~ z + g - 1", None, False),  # g gets a column for its baseline
        ("y ~ z + x:g", None, False),
        ("y ~ z + h", None, False),
        ("log(y) ~ z", None, False),
        ("y ~ z", "v", False),
    ],
)
def test_an_earlier_fit_lends_its_factor_only_where_it_is_the_same(
    monkeypatch, formula, weights, lent
):
    table = mixed().assign(v=lambda rows: rows.w + 1)
    table.loc[::9, "z"] = np.nan
    data, spec = dataset(table, "70/30"), Spec(formula, weights=weights)
    wide, afresh = core.fit(data, "y ~ x*g + z + poly(u, 2)"), fitting.fit_model(data, spec)
    if lent:
        monkeypatch.delattr(fitting, "factor_of")
    reused = fitting.fit_model(data, spec, earlier=[wide])
    assert estimates(reused) == close(estimates(afresh), 1e-11)
    assert reused.summary == pytest.approx(afresh.summary)
