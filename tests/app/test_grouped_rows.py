import numpy as np
import pandas as pd

from support_groups import panel


async def test_enter_on_the_note_clusters_the_errors(app, tmp_path):
    table = panel()[["y", "x", "firm"]].rename(columns={"firm": "firm_id"})
    table.to_csv(tmp_path / "t.csv", index=False)
    async with app("t.csv", formula="y ~ x") as user:
        user.line("Residuals are alike within firm_id")
        await user.press("!", "enter")
        user.line("errors clustered by firm_id")
        await user.press("M")
        user.line("Cluster +firm_id")


async def test_variances_are_shown(app, tmp_path):
    panel().to_csv(tmp_path / "t.csv", index=False)
    async with app("t.csv", formula="y ~ x + (1 | firm)") as user:
        user.line(r"\(1 \| firm\) +sd 1\.416")
        user.line(r"var\(firm\) 2\.004 \(44%\)")


async def test_absorbed_dates_are_listed_and_are_levels_to_predict_at(app, tmp_path):
    table = panel()
    table["day"] = pd.to_datetime(table.year.astype(str))
    table.to_csv(tmp_path / "t.csv", index=False)
    async with app("t.csv", formula="y ~ x | firm + day") as user:
        user.line(r"firm \(absorbed\) +40 levels")
        user.line("within R² 0.571")
        await user.press("6", "down", "down")
        user.line(r">day +200\d-01-01")
        user.line("95% prediction interval")
        user.line("2000-01-01 .*●")


async def test_effects_opens_on_a_predictor_and_not_on_the_groups(app, tmp_path):
    table = panel()
    table["y"] += 10 * (pd.factorize(table.firm)[0] % 3)
    table.to_csv(tmp_path / "t.csv", index=False)
    async with app("t.csv", formula="y ~ x + (1 | firm)") as user:
        await user.press("7")
        assert user.text.index(" firm ") < user.text.index(">x ")


async def test_checks_know_that_the_errors_are_clustered(app, tmp_path):
    table = panel().sort_values("firm")
    table["y"] = np.exp(table.y / 10 + pd.factorize(table.firm)[0] % 3)
    table.to_csv(tmp_path / "t.csv", index=False)
    async with app("t.csv", formula="log(y) ~ x", cluster="firm", size=(100, 24)) as user:
        await user.press("3")
        user.line("Autocorrelated: the errors allow for that within firm")
        await user.press("7")
        user.line(r">x +[+-]\d+%")  # since the error is in log units


async def test_clustered_errors_show_at_80_columns_before_a_logs_ratios(app, tmp_path):
    table = panel()
    table["y"] = np.exp(table.y)
    table.to_csv(tmp_path / "t.csv", index=False)
    async with app("t.csv", formula="log(y) ~ x | firm", cluster="firm") as user:
        assert "ratio" not in user.line("estimate.*cluster se")
