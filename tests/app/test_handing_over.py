"""Reports, tables and pictures from the app, and the clipboard."""

import io

import pandas as pd
import pytest

FORMULA = "Price ~ Age + FuelType"


async def test_the_coefficients_are_copied_with_their_intervals(app, example):
    async with app(example("Toyota.csv"), formula=FORMULA) as user:
        await user.press("C")
        user.line("Sent 5 rows of Coefficients")
        copied = pd.read_csv(io.StringIO(user.app.clipboard), sep="\t", index_col=0)
        age = user.app.state.results.fit.coefficients[1]
        assert copied.loc["Age", "95% low"] == pytest.approx(age.low, rel=1e-3)
        assert "FuelType[Diesel]" in copied.index
        await user.press("3", "tab", "C")
        assert "VIF" in user.app.clipboard.partition("\n")[0]


async def test_the_chart_on_screen_is_the_one_that_is_saved(app, example, tmp_path):
    async with app(example("Toyota.csv"), formula=FORMULA) as user:
        await user.press("3", "c", "P")
        await user.type("qq.svg", "enter")
        user.line("Wrote qq.svg")
    assert "normal quantile" in (tmp_path / "qq.svg").read_text()


async def test_a_report_and_the_models_side_by_side(app, example, tmp_path):
    async with app(example("Toyota.csv"), formula=FORMULA) as user:
        await user.formula("KM ~ Age")
        await user.formula("Price ~ Age + KM")
        await user.type("Whtml rep", "enter", "enter")
        await user.type("Wside", "enter")
        await user.type("models.csv", "enter")
    assert "Price ~ Age + KM" in (tmp_path / "Toyota-report.html").read_text()
    models = pd.read_csv(tmp_path / "models.csv", index_col=0)
    assert list(models) == ["(1)", "(3)"] and list(models.loc["KM"].isna()) == [True, False]
