"""emmeans_values.json has what R's emmeans 1.8.4 gives for all of the Toyota data."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from fitbench import core
from fitbench.core.inference.effects.tukey import tukey_critical, tukey_p_values
from support_core import close, loaded

CASES = json.loads(Path(__file__).with_name("emmeans_values.json").read_text())


def toyota(formula, **options):
    return core.fit(loaded("Toyota", split="100"), formula, **options)


@pytest.mark.parametrize("case", CASES, ids=[case["formula"] for case in CASES])
def test_means_and_contrasts(case):
    fit = toyota(case["formula"], **(case["options"] or {}))
    found = core.effects(fit, case["of"], case["by"], average=case["average"])
    for table in ("means", "contrasts"):
        for key, values in case[table].items():
            margin = {"abs": 2e-5} if key == "p_value" else {"rel": 2e-4}
            wanted = pytest.approx(np.array(values, dtype=float), nan_ok=True, **margin)
            assert found[table][key].to_numpy() == wanted, (table, key)


def test_a_mixed_model_has_satterthwaites_degrees_of_freedom():
    fit = toyota("log(Price) ~ Age + FuelType + (1 | HP)")
    found = core.effects(fit, "FuelType")
    assert core.tables(found).keys() == found.tables.keys() >= {"means", "contrasts"}
    assert list(found["means"].low) == close([7225.3456, 9986.5036, 8364.1868], 1e-5)
    assert list(found["contrasts"].df) == close([295.25, 1420.05, 189.27], 1e-4)
    by_group = core.effects(fit, "HP")
    assert by_group["means"].estimate[0] == close(6942.2053, 1e-5)
    assert by_group["contrasts"].empty


def test_absorbed_effects_are_averaged_over_the_training_rows():
    fit = toyota("Price ~ Age + FuelType | Doors")
    assert list(core.effects(fit, "FuelType")["means"].low) == close(
        [8666.192, 10118.353, 10693.792]
    )
    assert core.effects(fit)["importance"].set_index("column").rise["Doors"] != 0
    with pytest.raises(core.FitbenchError, match="Doors is absorbed"):
        core.effects(fit, "Doors")


def test_the_analysis_of_variance_is_cars():
    table = core.effects(toyota("Price ~ Age + FuelType"))["anova"]
    assert list(table.term) == ["Age", "FuelType", "Residuals"]
    assert list(table.sum_sq) == close([14470971505, 47263493, 4324499874])
    assert list(table.statistic[:2]) == close([4791.86768, 7.82534], 1e-6)


def test_standardised_coefficients_are_those_of_scaled_columns():
    table = core.effects(toyota("Price ~ Age + KM"))["standardised"]
    assert list(table.estimate) == close([-0.790515840, -0.170218296])


@pytest.mark.parametrize(("means", "df"), [(3, 1), (3, 5), (28, 2000), (60, 4), (5, np.inf)])
def test_the_studentised_range_is_scipys(means, df):
    statistics = np.array([0.5, 2.5, 4.5])
    wanted = stats.studentized_range.sf(statistics * 2**0.5, means, df)
    assert tukey_p_values(statistics, means, np.full(3, df)) == close(wanted, 3e-4)
    edge = tukey_critical(means, np.array([df], dtype=float))[0] * 2**0.5
    assert stats.studentized_range.sf(edge, means, df) == close(0.05, 3e-4)


def test_score_can_add_the_confidence_interval_of_the_mean():
    case = pd.DataFrame({"Age": [40], "FuelType": ["Diesel"]})
    scores = core.score(toyota("log(Price) ~ Age + FuelType"), case, mean_interval=True)
    assert [scores.mean_low[0], scores.mean_high[0]] == close([11669.6738, 12205.2569])
