import csv
import json
import re

import numpy as np
import pytest

LOANS = "`Personal Loan` ~ Income + Family + CCAvg + factor(Education)"


async def test_checks_show_terms_tests_and_each_chart(app):
    # R 4.2's vif(), drop1() and n R² of the squared residuals give 14.87, 20.86 and 390.4.
    async with app(
        formula="Price ~ Age + KM + FuelType + HP + CC + Weight", split="100/0/0"
    ) as user:
        await user.press("3")
        assert re.search(r"2 +20\.86 +<\.001 +14\.9", user.line("│ FuelType"))
        user.line("Breusch-Pagan +390")
        user.line("Durbin-Watson +1.62")
        for title in ("Normal Q-Q", "Scale-location", "Residuals vs leverage", "Cook's distance"):
            await user.press("c")
            assert title in user.text
        await user.press("down")
        user.line(r"^> +222")
        await user.type("aKM", "enter")
        assert "Residuals vs KM" in user.text


async def test_notes_lead_to_levels_apply_fixes_and_can_be_dismissed(app):
    async def go_to(words):
        await user.press("!")
        for _ in range(8):
            if words not in user.highlighted:
                await user.press("down")

    async with app() as user:
        await go_to("FuelType")
        await user.press("enter")
        assert "Error by FuelType" in user.text
        user.line(r"CNG +16 ")
        await go_to("Age")
        await user.press("enter")
        assert "I(Age^2)" in user.line("Formula")
        await user.press("1")
        await go_to("222")
        await user.press("x", "escape")
        assert "Row 222" not in user.text


async def test_robust_errors_and_weights(app):
    async with app(formula="Price ~ Age + KM", size=(160, 48)) as user:
        await user.press("M", "right", "enter")
        assert "robust se" in user.text
        await user.press("M")
        await user.tab_to("Weights")
        await user.type("Wei", "enter")
        assert "weighted R²" in user.text


async def test_an_idea_is_applied_with_enter(app):
    async with app() as user:
        await user.press("i")
        assert re.search(r"-\d+\.\d%", user.line("add Age squared"))
        await user.press("enter")
        assert "Applied" in user.text
        assert not user.line("Formula").endswith("Price ~ .")


async def test_select_searches_at_once_and_an_adopted_model_remembers(app):
    async with app() as user:
        await user.press("4", "m")
        assert "exhaustive by aic" in user.text
        assert "Proven best" in user.text
        await user.type("e", "tab")
        await user.type("cp", "enter")
        assert re.search(
            r"8 .* 8\.6", user.line(r"^>\*")
        )  # leaps gives Cp 8.559 at eight coefficients
        await user.press("enter", "1")
        assert "Price ~ Age + KM + FuelType + HP + CC + Doors + Weight" in user.line("Formula")
        await user.press("5", "c")
        assert "repeated in each" in re.sub(r"\s*\n.*│\s*", " ", user.text)


async def test_a_term_can_be_forced_and_the_size_capped(app):
    async with app() as user:
        await user.press("4", "e", "tab", "tab", "tab")
        await user.type("Automatic", "tab")
        await user.type("2", "enter", "enter")
        assert user.line("Formula").split("(")[0].strip().endswith("Price ~ Age + Automatic")


async def test_with_more_columns_than_rows_y_and_a_search_find_the_one_that_matters(
    app,
):
    x = np.random.default_rng(0).normal(size=(30, 60)).round(2)
    header = "y," + ",".join(f"x{n}" for n in range(59))
    np.savetxt(
        "wide.csv",
        np.column_stack([9 * x[:, 7] + x[:, 59], x[:, :59]]),
        "%g",
        ",",
        header=header,
        comments="",
    )
    async with app("wide.csv", split="70/15/15") as user:
        await user.press("y")
        assert "x7" in user.line("Formula")
        await user.formula("y ~ 1")
        await user.press("4", "a", "g")
        user.line(r"1 +\+ x7 ")


async def test_cross_validation_joins_the_errors(app):
    async with app(formula="Price ~ Age") as user:
        await user.type("Kloo", "enter")
        train, cv = (
            int(re.search(r"RMSE ([\d,]+)", user.line(f"^ {n} "))[1].replace(",", ""))
            for n in ("train", "cv")
        )
        assert train < cv < 1.01 * train
        assert "observed: c" in user.text


async def test_compare_names_sorts_tests_and_goes_back(app):
    async with app(formula="Price ~ Age") as user:
        await user.formula("Price ~ Age + KM")
        await user.press("5")
        user.line("the mean alone")
        assert "Nested: the extra terms matter" in user.text
        await user.type("emileage", "enter")
        user.line(r"2\* mileage")
        await user.press("c", "c")
        assert "20 other seeds" in user.text
        await user.press("c")
        assert "degree of Age" in user.text
        await user.press("s")
        assert "mileage" in user.line("^>")
        await user.press("down", "enter")
        assert user.line("Formula").endswith("Price ~ Age")


async def test_a_prediction_follows_each_keystroke_and_flags_a_far_case(app):
    # predict(lm(Price ~ Age, Toyota), data.frame(Age = c(4, 40)), interval = "p") in R 4.2.
    async with app(formula="Price ~ Age", split="100/0/0") as user:
        await user.press("6", "enter", "4")
        user.line("Price = 19,610")
        user.line("95% prediction interval 16,175 to 23,046")
        await user.press("0")
        user.line("Price = 13,457")
        await user.press("0")
        assert "outside the training range of Age" in user.text
        await user.press("x")
        assert "not a number" in user.text
        await user.press("escape")
        assert "Take care" not in user.text


async def test_a_new_file_is_scored_from_the_predict_view(app, tmp_path):
    (tmp_path / "new.csv").write_text("Age,Price\n40,13000\n,9000\n")
    async with app(formula="Price ~ Age", split="100/0/0") as user:
        await user.type("6Snew", "enter", "enter")
        assert "Wrote 2 rows" in user.text
        first, second = csv.DictReader((tmp_path / "new-scores.csv").read_text().splitlines())
        assert float(first["predicted"]) == pytest.approx(13456.7, abs=0.1)
        assert (second["predicted"], "Age" in second["note"]) == ("", True)


async def test_from_the_bank_file_to_a_costed_threshold_and_a_score_file(app, example, tmp_path):
    # The counts are those of glm() in R 4.2 on the same rows.
    async with app(example("UniversalBank.csv"), split="60/40") as user:
        await user.type("/Personal Loan", "enter", "y")
        await user.formula(LOANS)
        assert "odds" in user.text
        user.line(r"TP +123 +FN +69")
        user.line("Personal Loan = 1 at p ≥ 0.5")
        await user.press("[")
        assert int(re.search(r"TP +(\d+)", user.text)[1]) > 123
        await user.type("$10", "enter")
        user.line(r"TP +165 +FN +27")
        user.line(r"FP +225 +TN 1,583")
        assert "Cost 495 by thresh" in user.text
        for title in (
            "ROC",
            "Precision-recall",
            "Cumulative gains",
            "Lift by decile",
            "Calibration",
        ):
            await user.press("c")
            assert title in user.text
        for view in "23456":
            await user.press(view)
            assert "positive: 1" in user.line("Formula")
        await user.press("w", "enter")
        await user.type("Wmodel", "enter", "enter")
    rows = list(csv.DictReader((tmp_path / "UniversalBank-scores.csv").read_text().splitlines()))
    assert sum(row["predicted"] == "1" for row in rows) == 165 + 225
    assert (
        json.loads((tmp_path / "UniversalBank-model.json").read_text())["spec"]["miss_cost"] == 10
    )


async def test_a_response_of_three_classes_asks_which_is_positive(app):
    async with app() as user:
        await user.type("/FuelType", "enter", "y")
        await user.type("Die", "enter")
        user.line("FuelType = Diesel")


async def test_baskets_give_advice_rules_and_a_held_out_check(app):
    async with app() as user:
        await user.type("oCosm", "enter")
        assert "[8 Recommend]" in user.text
        assert "just popular" in user.text
        await user.type("/Brushes", "enter", "space")
        assert re.search(r"Nail Polish +0\.\d+ +149 +Brushes", user.text)
        user.line("most popular +[0-9.]+%")
        await user.type("e", "tab")
        await user.type("0.1", "enter", "a")
        user.line(r"Brushes +Nail Polish +14\.9% +100\.0% +3\.57")


async def test_purchases_in_long_rows_need_their_columns_named(app, tmp_path):
    rows = "".join(
        f"c{n},{item}\n"
        for n in range(30)
        for item in (("tea", "milk") if n % 2 else ("jam", "bread"))
    )
    (tmp_path / "long.csv").write_text("customer,item\n" + rows)
    async with app("long.csv") as user:
        await user.press("8")
        assert "Press e" in user.text
        await user.press("e", "up", "i", "up", "c", "enter")
        user.line(r"tea +milk +50\.0% +100\.0% +2\.00")
