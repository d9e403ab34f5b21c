import shutil
import stat
from pathlib import Path

from fitbench.tui.screens.commands import splitting


async def test_the_view_models_edits_and_draft_come_back(app, example, tmp_path):
    path = example("Toyota.csv")
    async with app(path, formula="Price ~ Age") as user:
        await user.formula("Price ~ Age + KM")
        await user.type("e14000", "enter")
        await user.type("5f + lo")
    async with app(path) as user:
        assert "[5 Compare]" in user.text
        assert "Price ~ Age + KM + lo" in user.line("Formula")
        user.line(r"1 +Price ~ Age ")
        await user.press("escape", "1")
        assert "14,000*" in user.line("^>")
    for saved in (tmp_path / "state" / "fitbench").rglob("*"):
        assert not stat.S_IMODE(saved.stat().st_mode) & 0o077


async def test_options_win_and_fresh_destroys_nothing(app, example):
    path = example("Toyota.csv")
    async with app(path, formula="Price ~ Age + HP", seed=7):
        pass
    async with app(path, split="80/20") as user:
        assert "80/20/0 seed 7" in user.text
        assert "Price ~ Age + HP" in user.text
        await user.press("u")
        assert "70/15/15 seed 7" in user.text
    async with app(path, fresh=True) as user:
        assert "Press y" in user.text
        await user.type(":earlier", "enter", "enter")
        assert "Price ~ Age + HP" in user.line("Formula")


async def test_work_whose_added_file_was_away_for_a_while_comes_back(app, example, tmp_path):
    path, added = (
        example("Toyota.csv"),
        Path(shutil.copy(tmp_path / "Toyota.csv", tmp_path / "new.csv")),
    )
    async with app(path, formula="Price ~ Age") as user:
        await user.type("Onew", "enter", "6", "enter")
        await user.type("33", "enter")
    added.rename("away")
    async with app(path) as user:
        assert "does not open" in user.text
    Path("away").rename(added)
    async with app(path) as user:
        assert "Toyota +1" in user.text
        user.line(r"Age +33 ")


async def test_a_changed_file_is_noticed_before_an_edit_lands_on_another_row(app, example):
    path = Path(example("Toyota.csv"))
    async with app(str(path), formula="Price ~ Age") as user:
        await user.type("e14000", "enter")
    header, _, *rows = path.read_text().splitlines(keepends=True)
    path.write_text("".join([header, *rows]))
    async with app(str(path)) as user:
        assert "The data file has changed" in user.text
        assert "13,750 " in user.line("^>")


async def test_a_model_whose_column_is_gone_opens_in_the_editor(app, tmp_path):
    rows = "".join(f"{n * n % 7},{n}\n" for n in range(20))
    (tmp_path / "t.csv").write_text("y,dose\n" + rows)
    async with app("t.csv", formula="y ~ dose"):
        pass
    (tmp_path / "t.csv").write_text("y,doses\n" + rows)
    async with app("t.csv") as user:
        assert "Did you mean doses?" in user.text
        await user.type("s", "enter")
        user.line("train +RMSE")


async def test_a_state_folder_that_cannot_be_made_gets_a_message(app, tmp_path, monkeypatch):
    (tmp_path / "file").write_text("")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "file"))
    async with app() as user:
        await user.sees("not being saved")
        await user.formula("Price ~ Age")
        user.line(r"Age +-17")


async def test_a_project_opens_in_another_folder(app, example, tmp_path):
    async with app(example("Toyota.csv"), formula="Price ~ Age + KM", where=("HP > 80",)) as user:
        expected = user.line("validation +RMSE")
        await user.press("W", "enter", "enter")
        await user.type("Wmark", "enter", "enter")
    assert "Price ~ Age + KM" in (tmp_path / "Toyota-report.md").read_text()
    (tmp_path / "colleague").mkdir()
    for name in ("Toyota.csv", "Toyota.fitbench"):
        shutil.move(tmp_path / name, tmp_path / "colleague")
    async with app("colleague/Toyota.fitbench") as user:
        assert user.line("validation +RMSE") == expected


async def test_an_internal_error_keeps_the_work_and_prints_no_data(app, monkeypatch):
    def broken(*arguments):
        raise KeyError("a secret cell")

    monkeypatch.setattr(splitting, "parse_shares", broken)
    async with app(faults=1) as user:
        await user.press("p", "enter")
        assert "Internal error: KeyError" in user.text
        assert "secret" not in user.text
        user.line("validation +RMSE 1,709")
