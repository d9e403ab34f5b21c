import re
from pathlib import Path

import pytest

HOLES = "y,x,z,g\n" + "".join(
    f"{3 * n + n % 5},{n},{'' if n % 4 == 1 else n * n % 13},{'abc'[n % 3]}\n" for n in range(40)
)


@pytest.fixture
def holes(tmp_path):
    (tmp_path / "holes.csv").write_text(HOLES)
    return "holes.csv"


async def test_columns_describe_and_pick(app, example):
    async with app(example("Toyota.csv")) as user:
        await user.press("2")
        assert re.search(r"category +0 +Petrol: 87%", user.line("FuelType"))
        assert re.search(r"median 9,900 .* mean 10,767", user.line("min 4,350"))
        await user.press("y", "down", "space")
        assert "Price ~ . - Age" in user.line("Formula")
        user.line(r"\[ \] +Age")
        await user.formula("Price ~ Age + HP")
        user.line(r"\[x\] +Age")
        user.line(r"\[ \] +KM")
        assert "Price against Age" in user.text
        await user.press("v")
        assert "the 1,005 training rows" in user.text


async def test_a_note_leads_to_the_typo_and_a_correction_never_touches_the_file(app, example):
    path = example("ToyotaCorolla.csv")
    before = Path(path).read_bytes()
    async with app(path, formula="Price ~ Age_08_04 + KM + HP + CC", split="100/0/0") as user:
        assert "Row 81" in user.line("^ !")
        await user.press("!", "enter")
        assert "16,000" in user.line(r"^> +81")
        await user.type("e1600", "enter")
        assert "1,600*" in user.line(r"^> +81")
        await user.press("r")
        assert "set CC in row 81 to 1600" in user.text
        await user.press("x", "escape")
        assert "16,000" in user.line(r"^> +81")
    assert Path(path).read_bytes() == before


async def test_a_gross_typo_is_named_and_cleaning_shows_its_change(app):
    async with app() as user:
        await user.type("#3", "enter")
        await user.type("e99999", "enter")
        user.line(r"train +RMSE [\d,]+ +\+1,")
        await user.press("!")
        user.line(r"Row 3\b")


async def test_y_leaves_out_a_column_with_no_values(app, tmp_path):
    (tmp_path / "t.csv").write_text(
        "y,x,remarks\n" + "".join(f"{n * n % 7},{n},\n" for n in range(20))
    )
    async with app("t.csv") as user:
        await user.press("y", "!")
        assert "remarks (empty)" in user.text
        assert "y ~ ." in user.line("Formula")


async def test_an_excluded_held_out_row_is_counted_beside_the_error(app):
    async with app() as user:
        await user.type("#222", "enter", "x")
        assert "1 held-out row excluded" in user.text
        assert re.search(r"train 1,292 +valid 143 .*dropped 1", user.line("Split"))
        await user.press("x")
        user.line("validation +RMSE 1,709")


async def test_filter_derive_and_baseline(app):
    async with app() as user:
        await user.type('FFuelType != "Deisel"', "enter")
        assert "Did you mean Diesel?" in user.text
        await user.press("ctrl+u")
        await user.type('FuelType != "Diesel"', "enter")
        user.line("train 1,155")
        await user.type("dWear", "tab")
        await user.type("KM / Age", "enter")
        await user.formula("Price ~ Wear + FuelType")
        user.line(r"Wear +-?\d")
        await user.type("/FuelType", "enter")
        await user.type("bPet", "enter")
        assert "vs Petrol" in user.line(r"FuelType\[CNG\]")


async def test_filling_wins_back_the_rows_and_a_type_can_be_changed(app, holes):
    async with app(holes, formula="y ~ x + z", split="100/0/0") as user:
        user.line("train 30 .*dropped 10")
        await user.type("/z", "enter", "m")
        user.line("train 40")
        await user.press("m")
        await user.type("tcat", "enter")
        user.line("z vs 0")


async def test_a_column_with_holes_does_not_look_like_a_gain(app, tmp_path):
    # z is missing exactly where the errors are large, and is useless otherwise.
    rows = "".join(
        f"{n + n % 3},{n},{n * 7 % 5}\n" if n % 4 else f"{n + 50 * (-1) ** (n // 4)},{n},\n"
        for n in range(200)
    )
    (tmp_path / "t.csv").write_text("y,x,z\n" + rows)
    async with app("t.csv", formula="y ~ x", split="100/0/0") as user:
        before = float(re.search(r"RMSE +([\d.]+)", user.line("train +RMSE"))[1])
        await user.formula("y ~ x + z")
        after, change = map(
            float, re.search(r"RMSE +([\d.]+) +([-+][\d.]+)", user.line("train +RMSE")).groups()
        )
        assert before - after > 20
        assert abs(change) < 1


async def test_a_file_that_fails_to_open_costs_nothing(app, tmp_path):
    (tmp_path / "broken.csv").write_text("a,b\n" + "1,2\n" * 10 + "1,2,3,4\n" + "1,2\n" * 10)
    async with app() as user:
        await user.type("obroken", "enter")
        assert re.search(r"(?i)line 12", user.text)
        await user.press("escape")
        user.line("validation +RMSE 1,709")


async def test_o_opens_files_in_folders_and_the_examples(app, tmp_path):
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep" / "holes.csv").write_text(HOLES)
    async with app() as user:
        await user.type("odee", "enter", "enter")
        assert "row 1 of 40" in user.text
        await user.type("oWest", "enter")
        assert "TAX" in user.line("^ !")


async def test_the_reader_can_be_overruled(app, tmp_path):
    (tmp_path / "t.csv").write_text(
        "y,x\n" + "".join(f"{n * n % 7},{-99 if n == 3 else n}\n" for n in range(20))
    )
    async with app("t.csv", formula="y ~ x", split="100/0/0") as user:
        await user.press("R", "tab", "tab", "tab", "tab")
        await user.type("-99", "enter")
        user.line("train 19 .*dropped 1")


async def test_an_exclusion_never_lands_on_another_row_when_subtotals_come_back(app, tmp_path):
    (tmp_path / "t.csv").write_text("shop,y,z\na,1,5\na,2,3\nTotal,3,8\nb,4,1\nb,6,7\nb,9,2\n")
    async with app("t.csv", formula="y ~ 1", split="100/0/0", exclude=(3,)) as user:
        assert "row 1 of 5" in user.text and user.line("train 4 ")
        await user.press("R", *["tab"] * 8, "right", "enter")
        assert (
            "row 1 of 6" in user.text
            and user.line("train 6$")
            and "without the row edits" in user.text
        )
        await user.press("u")
        user.line("train 4 ")
    async with app("t.csv", literal=True) as user:
        assert user.line("train 6$") and "without the row edits" in " ".join(user.text.split())


async def test_adding_a_file_moves_no_row(app, holes, tmp_path):
    (tmp_path / "more.csv").write_text(HOLES)

    def sets():
        return re.findall(r"^[> ] +\d+ +(train|valid|test)", user.text, re.MULTILINE)

    async with app(holes, size=(80, 48)) as user:
        before = sets()
        await user.type("Omore", "enter")
        assert "of 80" in user.text
        assert len(before) == 40
        assert sets()[:40] == before
