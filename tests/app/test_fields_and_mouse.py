import re

from textual import events

from support_app import key_event
from support_terminal import ENTER, FITBENCH, Terminal


async def test_words_are_moved_over_selected_and_pasted_over(app):
    async with app(formula="Price ~ Age + KM") as user:
        await user.press("f", "alt+left")
        await user.type("sqrt(", "end", ")", "enter")
        assert user.line("Formula").endswith("Price ~ Age + sqrt(KM)")
        await user.press("f", "ctrl+shift+left", "ctrl+shift+left")
        user.app.post_message(events.Paste("HP +\nWeight"))
        await user.type("", "enter")
        assert user.line("Formula").endswith("Price ~ Age + HP + Weight")


async def test_one_burst_of_keys_passes_through_forms_menus_and_the_palette_in_order(app):
    burst = "f|ctrl+u|Price ~ Age|enter|p80/20|enter|:derived|enter|quot|tab|KM / Age|enter"
    burst += "|f + quot|enter|3aquo|enter"
    named = {"ctrl+u", "enter", "tab"}
    async with app() as user:
        for part in burst.split("|"):
            for key in [part] if part in named else part:
                user.app.post_message(key_event(key))
        await user.settle()
        assert user.line("Formula").endswith("Price ~ Age + quot")
        assert "Residuals vs quot" in user.text
        await user.press("1")
        user.line("Split +80/20/0")


async def test_a_choice_steps_lists_and_follows_typing(app):
    async with app(formula="Price ~ Age") as user:
        await user.press("M")
        await user.tab_to("Weights")
        await user.press("right")
        user.line("Weights +Price")
        await user.type("k")
        user.line("Weights +KM")
        await user.press("left", "space", "down", "down", "enter")
        user.line("Weights +HP")
        await user.press("enter")
        assert "weighted R²" in user.text


async def test_a_click_picks_a_tab_a_cell_a_term_a_point_and_an_item(app):
    async with app(formula="Price ~ Age + KM + HP", size=(100, 36)) as user:
        await user.click_on("41,711")
        await user.press("e")
        assert "Correct row 3" in user.text
        user.line("KM +41711")
        await user.press("escape")
        await user.click_on("HP +[0-9]")
        await user.press("space")
        assert user.line("Formula").endswith("Price ~ Age + KM")
        await user.click(97, 5)
        assert int(re.search(r"valid +([\d,]+)", user.line("^>"))[1].replace(",", "")) > 18_000
        await user.click_on("3 Checks")
        assert "[3 Checks]" in user.text
        await user.press("a")
        await user.click_on("Doors +│")
        assert "Residuals vs Doors" in user.text


def test_on_a_terminal_the_cursor_is_in_the_field_and_option_keys_move_by_words():
    with Terminal([*FITBENCH, "-f", "Price ~ Age + KM"]) as terminal:
        terminal.sees("RMSE")
        end = len(" Formula  Price ~ Age + KM")
        terminal.send("f")
        terminal.cursor_reaches((end, 1))
        for left, right in (("\x1bb", "\x1bf"), ("\x1b[1;3D", "\x1b[1;3C"), ("\x1b\x1b[D", "\x05")):
            terminal.send(left)
            terminal.cursor_reaches((end - 2, 1))
            terminal.send(right)
            terminal.cursor_reaches((end, 1))
        terminal.send(f"\x1bbsqrt(\x05){ENTER}")
        terminal.sees(r"sqrt\(KM\) +-\d")
        terminal.cursor_reaches(None)
        terminal.send("!\x1bf + HP")  # outside a field, that is Escape and f, as tmux joins them
        terminal.sees(r"sqrt\(KM\) \+ HP")


def test_the_wheel_scrolls_and_motion_is_never_reported():
    with Terminal(FITBENCH) as terminal:
        terminal.sees("row 1 of")
        terminal.send("\x1b[<65;10;22M")
        terminal.sees("row 4 of")
        assert b"\x1b[?1000h" in terminal.output
        assert not re.search(rb"\x1b\[\?100[234]h", terminal.output)
    with Terminal([*FITBENCH, "--no-mouse"]) as terminal:
        terminal.sees("row 1 of")
        assert not re.search(rb"\x1b\[\?100\dh", terminal.output)
