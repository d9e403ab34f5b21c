"""Each chart is tested by its points."""

import numpy as np
import pandas as pd
import pytest

from fitbench import core
from fitbench.core.diagnosis.checks import training_residuals
from fitbench.core.models import cases
from fitbench.core.models.residuals import model_of
from fitbench.core.results import binning, checks, columns, fit_plots, prediction
from fitbench.core.results.class_plots import operating_point
from fitbench.core.rows.browse import ShownRows


def series(plot, shape):
    return next(one for one in plot.series if one.shape == shape)


def test_observed_runs_across_and_predicted_up(linear, houses):
    plot = fit_plots.fit_chart(linear, fit_plots.PREDICTED, "validation")
    held = houses[140:170]
    points = series(plot, "points")
    assert (plot.x.title, plot.y.title) == ("observed price", "predicted")
    np.testing.assert_array_equal(points.x, held.price)
    np.testing.assert_allclose(points.y, core.score(linear, held).predicted)
    assert plot.rows.at(150) == (points.x[10], points.y[10])
    trend = series(plot, "line")
    np.testing.assert_allclose(trend.y, np.polyval(np.polyfit(points.x, points.y, 1), trend.x))


def test_roc_has_false_positives_across_and_recall_up():
    table = pd.DataFrame({"x": range(8), "y": list("nnnynyyy")})
    fit = core.fit(table, "y ~ x", split="100", positive="y")
    plot = fit_plots.fit_chart(fit, "ROC", "train")
    line = series(plot, "line")
    corners = list(dict.fromkeys(zip(4 * line.x, 4 * line.y, strict=True)))
    assert corners == [(0, 0), (0, 1), (0, 2), (0, 3), (1, 3), (1, 4), (2, 4), (3, 4), (4, 4)]
    assert (plot.x.title, plot.y.title) == ("false positive rate", "recall")
    found = fit.tallies["train"].metrics(0.2)
    assert operating_point("ROC", found, 0.2, None) == (found["fp"] / 4, found["tp"] / 4)


def test_calibration_has_predicted_across_and_observed_up(logistic, houses):
    line = series(fit_plots.fit_chart(logistic, "Calibration", "train"), "line")
    train = houses[:140].assign(p=core.score(logistic, houses[:140]).iloc[:, 0])
    top = train.nlargest(14, "p", keep="all")
    assert (line.x[0], line.y[0]) == pytest.approx((top.p.mean(), (top.sold == "yes").mean()))


def test_residuals_are_drawn_against_fitted_values(linear, houses):
    points = series(
        checks.residual_plot("Residuals vs fitted", training_residuals(linear)), "points"
    )
    fitted = core.score(linear, houses[:140]).predicted
    np.testing.assert_allclose(points.x, fitted)
    np.testing.assert_allclose(points.y, houses.price[:140] - fitted, atol=1e-6)


def test_a_categorys_levels_are_sorted_and_leave_out_sealed_rows(linear, houses):
    found = columns.response_against(linear, ShownRows.of(linear.dataset), "town", False)
    wanted = houses[:170].groupby("town").price.describe().sort_values("50%", ascending=False)
    assert [item.name for item in found.items] == list(wanted.index)
    quartiles = [(item.low, item.estimate, item.high) for item in found.items]
    np.testing.assert_allclose(quartiles, wanted[["25%", "50%", "75%"]])


def test_predictions_by_level_mark_the_chosen_one(linear):
    model = model_of(linear)
    town = cases.fields(model, ShownRows.of(linear.dataset))[1]
    found = prediction.profile_figure(model, {"area": 100.0, "town": "Cedar"}, town)
    wanted = core.score(linear, pd.DataFrame({"area": [100.0], "town": ["Cedar"]})).iloc[0]
    top = found.items[0]
    assert [item.chosen for item in found.items] == [True, False, False]
    assert (top.estimate, top.low, top.high) == pytest.approx(
        (wanted.predicted, wanted.low, wanted.high)
    )


def test_a_shares_interval_is_wilsons():
    # R: prop.test(3, 10, correct = FALSE)$conf.int
    found = binning._wilson(np.repeat([1.0, 0.0], [3, 7]))
    assert found == pytest.approx((0.1077913, 0.3, 0.6032219), abs=1e-6)


def test_a_histogram_gives_each_bin_equally_many_whole_numbers():
    _, counts, step = binning.histogram(np.arange(1.0, 31), 8)
    assert step == 4 and counts.tolist() == [4] * 7 + [2]
