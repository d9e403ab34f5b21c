import re


async def test_the_effect_follows_the_cursor_and_splits(app, example):
    async with app(example("Toyota.csv"), formula="log(Price) ~ FuelType * Age + KM") as user:
        await user.press("7")
        assert re.search(r">Age +\+\d+%.*\n KM .*\n FuelType ", user.text)
        assert user.line("Each further unit of Age goes with .*% lower Price")
        await user.press("s", "enter")
        assert user.line("Predicted Price by Age and FuelType")
        assert user.line(r"^ CNG +-\d+")
        await user.press("s", "enter", "G")
        assert user.line(r"Diesel .*●")
        assert user.line(r"CNG - Diesel +-?0\.\d+")
        await user.press("c", "c")
        assert user.line("Analysis of variance")
        await user.press("c")
        assert user.line("Standardised coefficients")


async def test_the_cursor_keeps_its_column_when_the_model_changes(app, example):
    async with app(example("Toyota.csv"), formula="Price ~ KM + HP") as user:
        await user.press("7", "down")
        await user.formula("Price ~ Age + Weight + KM + HP")
        assert user.line("^>HP")
        assert user.line("Predicted Price by HP")
        await user.formula("Price ~ 1")
        assert user.line("This model has no")


async def test_intervals_follow_robust_errors_in_effects_and_predict(app, example):
    async with app(example("Toyota.csv"), formula="Price ~ Age") as user:
        await user.press("6")
        classical = user.line("confidence interval of the mean")
        await user.press("7")
        sentence = user.line("Each further")
        await user.press("M", "right", "enter")
        assert user.line("Each further") != sentence
        await user.press("6")
        assert classical not in user.line(r"confidence interval of the mean .* \(robust\)")


async def test_a_two_way_analysis_of_variance_is_shown_whole(app, example):
    async with app(example("Toyota.csv"), formula="Price ~ factor(Doors) * MetColor") as user:
        await user.press("7", "c", "c")
        assert user.line(r"^ factor\(Doors\):MetColor +\d")
        assert user.line(r"^ Residuals +\d")
