import csv
import re

import pytest
from textual import events

from support_app import screen_lines


@pytest.mark.parametrize("size", [(80, 23), (80, 24), (160, 48)])
async def test_the_example_opens_with_the_courses_figures(app, size):
    async with app(size=size) as user:
        assert re.search(r"train 1,292 +validation 144", user.line("Split +90/10/0 seed 42 r-old"))
        assert re.search(r"R² 0\.880 +adjusted 0\.879", user.line("train +RMSE 1,275"))
        assert re.search(r"R² 0\.682 +pseudo 0\.745", user.line("validation +RMSE 1,709"))
        user.line("FuelType.* vs CNG")
        user.line("Diesel.* 2,370")
        assert "AIC 22,168  BIC 22,230" in user.line("1,280 on 1,281 df")
        user.line(r"Weight +26\.53")
        assert "Predicted vs observed" in user.text
        assert "Data: row 1 of 1,436" in user.text
        assert ("std. error" in user.text) == (size[0] > 100)


async def test_zoom_shows_every_figure_of_a_coefficient(app):
    async with app() as user:
        await user.press("tab", "z")
        assert re.search(r"-119 +2\.676 +-44\.48 +<\.001", user.line("Age"))


async def test_y_goes_from_a_bare_file_to_a_model_and_seals_the_test_rows(app, example):
    async with app(example("Toyota.csv"), size=(100, 30)) as user:
        assert re.fullmatch(r" +5 +test[ ·]+", user.line(r"^ +5 +test"))
        await user.press("y")
        assert "Price ~ ." in user.line("Formula")
        assert re.search(r"test +· +· +· +30", user.line(r"^ +5 +test"))
        assert not re.search(r"test +RMSE", user.text)
        await user.press("T")
        assert "Open the test set?" in user.text
        await user.press("enter")
        assert "13,750" in user.line(r"^ +5 +test")
        assert "looked at test 1x" in user.line("test 216 OPEN")
        user.line(r"test +RMSE")
        await user.formula("Price ~ Age")
        user.line("test 216 sealed")


async def test_sorting_and_finding_cannot_reach_a_sealed_response(app, tmp_path):
    rows = "".join(f"{10 + n % 7},{n},train\n" for n in range(20))
    (tmp_path / "t.csv").write_text(f"y,x,part\n{rows}777,50,test\n")
    async with app("t.csv", formula="y ~ x", split_column="part") as user:
        await user.press("s")
        assert re.search(r"train +16 ", user.line("^>"))
        await user.type("/777", "enter")
        assert "No cell holds 777" in user.text
        await user.press("2")
        assert "10 to 16" in user.line(r"\[y\]")


async def test_neither_a_filter_nor_another_response_unseals_a_test_row(app, example):
    async with app(example("Toyota.csv"), formula="Price ~ Age", size=(100, 40)) as user:
        await user.type("FPrice != 13750", "enter")
        user.line(r"^ +2 +out")
        user.line(r"^ +5 +test +·")
        await user.formula("Age ~ Price")
        assert "13,750" not in user.line(r"^ +5 +test")
        await user.press("6", "A")
        assert "Refit on all rows?" in user.text
        await user.press("n", "T", "y")
        user.line("test +RMSE")


async def test_typing_previews_and_escape_puts_the_model_back(app):
    async with app() as user:
        await user.type("f + I(Age^2)")
        await user.sees("This is a preview")
        await user.sees(r"validation +RMSE 1,462 +-246")
        await user.press("escape")
        user.line("validation +RMSE 1,709")
        await user.press("u")
        assert "nothing to undo" in user.text


async def test_an_error_is_marked_in_place_and_the_last_model_stays(app):
    async with app() as user:
        await user.type("f - Wieght", "enter")
        assert "Did you mean Weight?" in user.text
        marked = [part.text for part in screen_lines(user.app)[1] if part.style.underline]
        assert "".join(marked).strip() == "Wieght"
        user.line("validation +RMSE 1,709")


async def test_an_error_found_in_the_rows_brings_the_editor_back(app):
    async with app() as user:
        await user.formula("Price ~ log(Automatic)")
        assert "log(Automatic) has no finite value" in user.text
        assert "Price ~ log(Automatic)" in user.line("Formula")
        await user.press("escape")
        assert user.line("Formula").endswith("Price ~ .")


async def test_completion_history_undo_and_redo(app):
    async with app() as user:
        await user.press("f", "ctrl+u")
        await user.type("Price ~ fu")
        assert "Tab: FuelType" in user.text
        await user.press("tab")
        await user.type(" + sq", "tab")
        await user.type("KM)", "enter")
        assert "Price ~ FuelType + sqrt(KM)" in user.line("Formula")
        await user.press("f", "up")
        assert user.line("Formula").endswith("Price ~ .")
        await user.press("escape", "u")
        user.line("validation +RMSE 1,709")
        await user.press("U")
        user.line(r"sqrt\(KM\) +-\d")


async def test_keys_typed_ahead_are_text_and_a_paste_is_never_commands(app):
    async with app() as user:
        user.app.post_message(events.Paste("q2x"))
        await user.type("")
        assert "[1 Model]" in user.text
        assert "never run as commands" in user.text
        await user.type("f - Weight - Automatic", "enter")
        assert "Price ~ . - Weight - Automatic" in user.line("Formula")


async def test_walking_the_chart_moves_the_data_to_the_worst_row(app):
    async with app() as user:
        await user.press("shift+tab", "down")
        assert re.search(r"222 +valid +12,450 +26,555 +-14,105", user.line("^>"))
        assert "◆" in user.text
        await user.press("enter")
        assert "1,615" in user.line(r"^│ Weight")
        assert "outside the training range of Weight" in user.text
        await user.press("escape", "v")
        assert "observed: train" in user.text


async def test_sort_find_and_go_to(app):
    async with app() as user:
        await user.press("s")
        assert "32,500" in user.line("^>")
        await user.press("s")
        assert "4,350" in user.line("^>")
        await user.press("s")
        await user.type("#1000", "enter")
        assert "row 1,000 of 1,436" in user.text
        await user.type("/Weight > 1600", "enter")
        assert "1,615" in user.line(r"^> +222")
        await user.press("G")
        assert "row 1,436 of 1,436" in user.text


async def test_the_split_form_redraws_the_rows_and_refuses_bad_shares(app):
    async with app() as user:
        await user.type("p80/30", "enter")
        assert "add up to 100" in user.text
        await user.press("ctrl+u")
        await user.type("70/15/15", "enter")
        assert re.search(r"train 1,005 +validation 215 +test 216 sealed", user.line("Split"))
        await user.press("!")
        assert "An earlier split trained or validated on" in user.text


async def test_w_writes_the_validation_scores_and_asks_before_overwriting(app, tmp_path):
    async with app() as user:
        await user.press("w", "enter")
        assert "Wrote 144 validation rows" in user.text
        rows = list(csv.DictReader((tmp_path / "Toyota-scores.csv").read_text().splitlines()))
        assert rows[0]["row"] == "27"
        assert float(rows[0]["predicted"]) == pytest.approx(16243.38, abs=0.01)
        (tmp_path / "Toyota-scores.csv").write_text("mine")
        await user.press("w", "enter")
        assert "Overwrite?" in user.text
        await user.press("n")
        assert (tmp_path / "Toyota-scores.csv").read_text() == "mine"


async def test_the_data_file_is_never_a_target(app, example):
    async with app(example("Toyota.csv"), formula="Price ~ Age") as user:
        await user.type("wToyota.csv", "enter")
        assert "is an input" in user.text


async def test_help_and_palette_come_from_the_live_commands(app):
    async with app() as user:
        await user.press("?")
        assert "Sort by this column" in user.text
        await user.press("escape")
        await user.type(":correl", "enter")
        assert "Correlations" in user.text
        assert "-0.88" in user.line(r"\[y\] +Price")


async def test_awkward_text_is_shown_plainly(app, tmp_path):
    levels = ["[/]", "日本語", "a\x1b[31mb"]
    rows = "".join(f"{n * n % 11},{n},{levels[n % 3]}\n" for n in range(30))
    (tmp_path / "odd.csv").write_text(f"y,wt[kg],g\n{rows}")
    async with app("odd.csv", formula="y ~ .") as user:
        assert "wt[kg]" in user.text
        user.line("^   日本語")
        assert "[/]" in user.text
        assert "\x1b" not in user.text


async def test_ascii_mode_draws_everything_in_ascii(app):
    async with app(ascii_only=True) as user:
        user.line(r"20k\+ ")
        for view in "12345678":
            await user.press(view)
            assert user.text.isascii()
            assert "?" not in user.text.replace("? help", "")


async def test_a_small_window_says_so_and_recovers(app):
    async with app() as user:
        await user.pilot.resize_terminal(40, 10)
        await user.sees("too small")
        await user.pilot.resize_terminal(100, 30)
        await user.sees("RMSE 1,709")
