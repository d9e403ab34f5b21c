import pytest


def write(path, rows):
    path.write_text("y,x\n" + "".join(f"{2 * n + n * n % 7},{n}\n" for n in range(rows)))
    return path.name


async def test_a_small_table_trains_on_every_row_and_is_judged_by_cross_validation(app, tmp_path):
    async with app(write(tmp_path / "t.csv", 60)) as user:
        await user.press("y")
        user.line("Split +all rows train, and cross-validation gives the error +train 60")
        user.line("^ cv +RMSE")
        assert "observed: cv" in user.text
        await user.press("p")
        user.line("Error from +cross-validation")
        await user.press("right", "enter")
        user.line("train 42 +validation 9 +test 9")
        await user.press("p", "down", "right", "enter")
        user.line("all rows train")


@pytest.mark.parametrize(
    ("rows", "options", "seen"),
    [
        (199, {}, "train 199"),
        (200, {}, "train 140"),
        (60, {"split": "70/15/15"}, "train 42"),
        (60, {"in_order": True}, "train 42"),
    ],
)
async def test_a_larger_table_or_an_option_holds_rows_out(app, tmp_path, rows, options, seen):
    async with app(write(tmp_path / "t.csv", rows), **options) as user:
        assert seen in user.line("Split")
