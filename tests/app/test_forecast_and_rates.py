import numpy as np
import pandas as pd


def write_sales():
    n = np.arange(48)
    months = pd.date_range("2020-01-01", periods=48, freq="MS")
    sales = 100 + 2 * n + 10 * (n % 12 == 11) + n * 7 % 5
    pd.DataFrame({"month": months, "sales": sales}).to_csv("sales.csv", index=False)


async def test_a_date_called_month_stays_a_date_beside_its_seasons(app):
    write_sales()
    async with app("sales.csv", formula="sales ~ month + factor(month(month))") as user:
        await user.press("6")
        assert "sales = " in user.text and "2020-01-01 to 2023-12-01" in user.text


async def test_a_forecast_asks_before_it_learns_from_sealed_rows(app, tmp_path):
    write_sales()
    options = {"formula": "sales ~ month", "split": "70/15/15", "order_by": "month"}
    async with app("sales.csv", **options) as user:
        await user.press("6", "N")
        assert "sealed test rows" in user.text and "2024-01-01" not in user.text
        await user.press("enter")
        assert "2024-01-01" in user.text and "2024-12-01" in user.text
        await user.press("P")
        await user.type("next.svg", "enter")
        assert "95% interval" in (tmp_path / "next.svg").read_text()
        await user.press("p")
        await user.type("60/20/20", "enter")
        assert "The split has changed" in user.text
        await user.press("N")
        assert "Your case" in user.text


async def test_counts_with_an_exposure_are_led_to_rates(app):
    draw = np.random.default_rng(3)
    years = draw.integers(0, 9, 60) * 100
    kind = draw.choice(["a", "b"], 60)
    claims = draw.poisson(years * 0.5)
    pd.DataFrame({"claims": claims, "kind": kind, "years": years}).to_csv("c.csv", index=False)
    async with app("c.csv") as user:
        await user.formula("claims ~ kind + offset(log(years))")
        assert "--where 'years > 0'" in user.text and "log1p" not in user.text
        await user.press("enter", "!", "enter")
        assert "rate ratio" in user.text


async def test_effects_hands_over_the_table_that_c_chose(app, example, tmp_path):
    async with app(example("Toyota.csv"), formula="Price ~ Age + FuelType") as user:
        await user.press("7", "c", "c", "W")
        await user.type("this table", "enter", "enter")
        assert "Residuals" in (tmp_path / "Toyota-table.csv").read_text()
