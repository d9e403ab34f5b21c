import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def shops(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"y": rng.normal(size=60).round(2), "x": rng.normal(size=60).round(2)})
    table["shop"] = [*"ab" * 28, *"cdde"]
    table.loc[:9, "x"] = np.nan
    table.to_csv(tmp_path / "shops.csv", index=False)
    return "shops.csv"


@pytest.fixture
def newest_first(tmp_path):
    days = pd.date_range("2024-01-01", periods=200)
    sold = 100 + np.arange(200) + np.random.default_rng(0).normal(0, 15, 200).round(2)
    pd.DataFrame({"sold": sold, "day": days})[::-1].to_csv(tmp_path / "sales.csv", index=False)
    return "sales.csv"


async def test_one_key_each_fills_a_column_fills_them_all_and_pools(app, shops):
    async with app(shops, formula="y ~ .", split="100") as user:
        await user.press("2", "g", "down", "m")
        user.line(r"y ~ \. - x \+ fill\(x\)")
        await user.press("m")
        user.line(r"y ~ \.( {2}|$)")
        await user.press(".", "down", "L", "1")
        user.line(r"lump\(shop, 5\)")
        user.line("train 60")
        await user.press("2", "L", ".", "1")
        user.line(r"y ~ \.( {2}|$)")
        user.line("train 50")


async def test_a_newest_first_file_is_reordered_charted_and_forecast(app, newest_first):
    async with app(newest_first, formula="sold ~ day", in_order=True) as user:
        await user.press("!")
        assert "newest first" in user.highlighted
        await user.press("enter")
        user.line("in order of day")
        user.line("Over time")
        user.line("2024-0")
        await user.press("6", "enter", "ctrl+u")
        await user.type("2025-01-01", "enter")
        user.line(r"sold.* 4[67]\d\b")
