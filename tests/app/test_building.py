import numpy as np
import pandas as pd

from support_core import mixed


def write(frame, tmp_path):
    frame.to_csv(tmp_path / "t.csv", index=False)
    return "t.csv"


def curved():
    frame = mixed(rows=220)
    return pd.DataFrame({"y": (frame.x - 5) ** 2 + frame.u - 9, "x": frame.x, "z": frame.z})


async def test_b_builds_lands_in_compare_and_then_lists_the_steps(app, tmp_path):
    async with app(write(curved(), tmp_path), formula="y ~ .") as user:
        await user.press("B")
        user.line(r"\[5 Compare\]")
        user.line(r"Formula +y ~ s\(x\)")
        user.line(r" 1  y ~ \.")
        user.line(r" 2\* built from y ~ \.")
        await user.press("1", "B")
        user.line(r"curves +2 +[\d.]+ +\+\d\d\.\d%")
        await user.press("escape")
        user.line(r"s\(x\).*dips near [45]")
        await user.press("u")
        user.line(r"Formula +y ~ \.")


async def test_y_builds_where_the_plain_model_loses_a_fifth_of_the_rows(app, tmp_path):
    frame = curved()
    frame.loc[::2, "z"] = np.nan
    async with app(write(frame, tmp_path)) as user:
        await user.press("y")
        user.line(r"loses 50% of the rows")
        user.line(r"Formula +y ~ s\(x\)")
        assert "dropped" not in user.text


async def test_y_builds_where_the_plain_model_is_refused(app, tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 32))).add_prefix("x")
    frame["x0"] += 3 * frame.x1
    async with app(write(frame, tmp_path)) as user:
        await user.press("y")
        user.line("32 coefficients")
        user.line(r"Formula +x0 ~ .*x1")


async def test_enter_on_a_leak_builds_without_it(app, tmp_path):
    frame = curved()
    async with app(write(frame.assign(tax=frame.y * 3), tmp_path), formula="y ~ .") as user:
        await user.press("B", "1", "!")
        assert "tax gives y away" in user.highlighted
        await user.press("enter")
        user.line(r"Formula +y ~ s\(x\)")


async def test_a_built_models_groups_are_levels_in_predict(app, tmp_path):
    firm = np.arange(220) // 20
    frame = curved().assign(firm=100 + firm, y=lambda rows: rows.y + 3 * (firm % 3))
    async with app(write(frame, tmp_path), formula="y ~ x", group="firm") as user:
        await user.press("B", "6")
        user.line(r"Formula +y ~ s\(x\) \+ \(1 \| firm\)")
        user.line(r"x +5\.632081 +\d")
        user.line(r"firm +1\d\d +1\d\d, 1\d\d, ")
