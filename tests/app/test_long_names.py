"""A table with many levels and long names stays readable at 80x24."""

import re

import numpy as np
import pytest

STYLES = [f"One_and_Half_Story_{kind}_All_Ages" for kind in ("Finished", "Unfinished", "Planned")]
PLACES = [f"Northridge_{number:02}_Heights" for number in range(27)]


@pytest.fixture
def houses(tmp_path):
    noise = np.random.default_rng(0).normal(size=540)
    rows = "".join(
        f"{100 + 5 * (n % 27) + 9 * (n // 27 % 3) + n % 11 + noise[n]:.2f},"
        f"{STYLES[n // 27 % 3]},{PLACES[n % 27]},{n % 11}\n"
        for n in range(540)
    )
    (tmp_path / "houses.csv").write_text("price,style,place,area\n" + rows)
    return "houses.csv"


async def test_levels_keep_whole_names_and_a_zoomed_pane_its_intervals(app, houses):
    async with app(houses, formula="price ~ style + area") as user:
        coefficients = user.text.partition("Data:")[0]
        assert [coefficients.count(style) for style in STYLES] == [1, 1, 1]
        await user.press("tab", "z")
        assert "95% low" in user.text
        assert len(re.findall(r"-?\d+\.\d+ +-?\d+\.\d+$", user.text, re.MULTILINE)) >= 4


async def test_a_term_folds_to_its_test_and_the_table_sorts(app, houses):
    def terms():
        return re.findall(r"^[ >](?:▸ )?(style|place|area)", user.text, re.MULTILINE)

    async with app(houses, formula="price ~ style + place + area") as user:
        await user.press("tab", "a")
        user.line(r"▸ place \(26\) +<\.001")
        assert terms() == ["style", "place", "area"]
        await user.press("s", "s", "s")
        assert terms() == ["area", "place", "style"]
        await user.press("down", "down", "right")
        assert PLACES[1] in user.text
        await user.press("down", "enter")
        assert PLACES[1] not in user.text


async def test_the_list_of_levels_shows_the_chosen_one_and_scrolls(app, houses):
    async with app(houses, formula="price ~ place") as user:
        await user.press("6", "enter")
        await user.type(PLACES[2], "enter")
        assert re.search(rf"│ {PLACES[2]}[^●]*◆", user.text)
        assert f"│ {PLACES[26]}" not in user.text
        await user.press("tab", "g")
        assert f"│ {PLACES[26]}" in user.text
