"""Tables with many columns, and the models that Build makes of them."""

import numpy as np
import pandas as pd
import pytest

from fitbench.core.jobs import checkpoint


def spectra(tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(30, 32))).add_prefix("band_")
    frame.insert(0, "fat", 3 * frame.band_1 + frame.band_1**2 + random.normal(size=30) / 4)
    frame.to_csv(tmp_path / "spectra.csv", index=False)
    return "spectra.csv"


def houses(tmp_path):
    random = np.random.default_rng(1)
    area = random.uniform(50, 200, 240).round()
    pool = random.choice(["small", "large", ""], 240, p=[0.1, 0.1, 0.8])
    price = area + (area - 120) ** 2 / 40 + 60 * (pool != "") + random.normal(size=240) * 5
    frame = pd.DataFrame({"area": area, "pool": pool, "sale_price": price.round(1)})
    frame.loc[1::9, "area"] = np.nan
    frame.to_csv(tmp_path / "houses.csv", index=False)
    return "houses.csv"


async def test_part_of_a_name_finds_its_column(app, tmp_path):
    async with app(houses(tmp_path)) as user:
        await user.press("/")
        await user.type("PRICE", "enter", "y")
        user.line(r"Formula +\S*sale_price\S* ~")


async def test_a_built_model_names_its_columns_plainly(app, tmp_path):
    async with app(houses(tmp_path), formula="sale_price ~ .") as user:
        await user.press("B", "1")
        user.line(r"Formula .*s\(fill\(area\)\)")
        user.line(r"▸ s\(area\) \(\d+\) +dips near")
        user.line(r"▸ pool \(\d\) +spans [\d.]+, from")
        await user.press("3")
        assert "VIF" not in user.text


async def test_a_lasso_replaces_build_on_the_columns_that_it_started_from(app, tmp_path):
    async with app(spectra(tmp_path), split="80/20") as user:
        await user.press("y")
        user.line(r"Formula .*s\(band_1\)")
        await user.press("M")
        await user.tab_to("Penalty")
        await user.type("lasso", "enter")
        user.line(r"Formula +fat ~ \.$")
        user.line(r"^ lasso")
        await user.press("u", "4", "L", "enter", "1")
        user.line(r"Formula +fat ~ \.$")
        user.line(r"^ lasso")


async def test_a_message_does_not_hide_the_progress_of_a_job(app, example):
    def work():
        while True:
            checkpoint("Counting", 0.5)

    async with app(example("Toyota.csv")) as user:
        state = user.app.state
        state.say("Something was done.")
        state.tasks.start("counting", work, print, state.complain)
        await user.sees(r"Something was done\.\n Counting… 50%  Ctrl-C cancels")
        await user.press("ctrl+c")


async def test_headings_give_way_if_every_coefficient_then_shows(app, example):
    async with app(example("Toyota.csv"), formula="Price ~ .", size=(80, 23)) as user:
        user.line(r"FuelType\[Petrol\] vs CNG +1,167")
        user.line(r"^ Weight +19\.19")


@pytest.mark.parametrize("key", [":", "W"])
async def test_a_menu_keeps_its_height_as_it_narrows(app, example, key):
    async with app(example("Toyota.csv"), formula="Price ~ Age") as user:
        await user.press(key)
        foot = user.text.splitlines().index(user.line("└"))
        await user.press("p", "r", "o")
        assert user.text.splitlines().index(user.line("└")) == foot


async def test_a_case_starts_at_the_usual_hole_and_can_be_copied_from_a_row(app, tmp_path):
    async with app(houses(tmp_path), formula="sale_price ~ fill(area) + fill(pool)") as user:
        predicted = float(user.line(r"^> +1 +train").split()[4])
        await user.press("6")
        user.line(r"pool +NA ")
        await user.press("=", "enter")
        user.line(r"area +127 ")
        user.line(r"pool +large ")
        assert float(user.line("sale_price = ").split()[2]) == pytest.approx(predicted, abs=0.06)


async def test_a_built_models_effects_are_of_a_usual_row(app, tmp_path):
    async with app(houses(tmp_path), formula="sale_price ~ .") as user:
        await user.press("B", "7", "a")
        assert "…" not in user.line("Predicted sale_price by area")
        assert "weighted equally" in " ".join(user.text.split())
