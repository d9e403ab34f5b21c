import pytest


def test_the_reported_settings_give_the_same_model_under_fit(shell):
    built = shell.json("build data/Toyota.csv -f 'Price ~ .' --save built.json")
    settings = " ".join(
        f"--{option} {built[key]}"
        for option, key in [("family", "family"), ("penalty", "penalty"), ("predict", "predicts")]
    )
    again = shell.json(f"fit data/Toyota.csv -f '{built['formula']}' {settings}")
    assert (again["coefficients"], again["metrics"]) == (built["coefficients"], built["metrics"])
    plain = shell.json("fit data/Toyota.csv -f 'Price ~ .'")
    assert built["metrics"]["validation"]["rmse"] < 0.9 * plain["metrics"]["validation"]["rmse"]
    first, second = built["steps"][:2]
    assert second["gain"] == pytest.approx(1 - second["error"] / first["error"])
    rows = shell.rows("score built.json data/Toyota.csv")
    covered = [float(row["low"]) < float(row["Price"]) < float(row["high"]) for row in rows]
    assert 0.93 < sum(covered) / len(rows) < 0.98
    assert "Penalised terms" in shell.text("export built.json --to markdown")


@pytest.mark.parametrize("option", ["--robust", "--penalty lasso", "--predict median"])
def test_settings_that_build_cannot_keep_are_refused(shell, option):
    assert option.split()[0] in shell.refusal(f"build cars.csv -f 'Price ~ .' {option}")
