"""A penalty in the app: its path in Select, and its entries in the model's options."""

import re


def kept(user):
    return int(re.search(r"Kept (\d+) of", user.text)[1])


async def test_the_arrows_walk_the_path_and_enter_adopts(app):
    async with app(formula="Price ~ Age + KM + Weight") as user:
        await user.press("4", "L")
        assert "(min)" in user.line("Path +lasso")
        assert kept(user) == 3
        await user.press("home")
        assert kept(user) == 0
        await user.press("right")
        assert kept(user) == 1
        strength = re.search(r"lambda ([\d,.]+),", user.line("Path +lasso"))[1]
        age = user.line(r"^ Age ").split()[1]
        await user.press("enter", "1")
        assert user.line(r"^.Age ").split()[1][:4] == age[:4]
        assert user.line(r"^.KM ").split()[1] == "0"
        assert f"lasso, lambda {strength}" in user.text


async def test_a_penalised_model_opens_on_its_own_path_and_a_search_lifts_the_penalty(app):
    async with app(formula="Price ~ Age + KM", penalty="elastic", **{"lambda": "1se"}) as user:
        await user.press("4")
        assert "(1se)" in user.line("Path +elastic net")
        await user.press("s")
        assert "(min)" in user.line("Path +elastic net")
        await user.press("L")
        assert "stepwise by aic" in user.text
        await user.press("enter", "1")
        assert "lambda" not in user.text


async def test_the_options_set_a_penalty_and_refuse_a_bad_lambda(app):
    async with app(formula="Price ~ Age + KM") as user:
        await user.press("M", "up", "up", "up", "right", "tab")
        await user.type("-1", "enter")
        assert "Lambda cannot be -1" in user.text
        await user.press("ctrl+u")
        await user.type("9000", "enter")
        assert user.line(r"^.Age ").split()[1] == "0"
        assert "lasso, lambda 9,000" in user.text
        await user.press("5")
        assert "lasso 9,000: Price" in user.text
