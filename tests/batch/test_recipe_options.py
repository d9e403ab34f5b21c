import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fitbench import core
from fitbench.core.saving.project import load_project

OLD = Path(__file__).parent / "version2" / "stacked"


@pytest.fixture
def holes(shell):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.uniform(1, 9, 80), "g": rng.choice(list("abc"), 80)})
    table["y"] = table.x + rng.normal(size=80)
    table.loc[::8, "x"] = np.nan
    table.loc[1::10, "g"] = None
    table.to_csv("holes.csv", index=False)
    return table


def names(result):
    return [coefficient["name"] for coefficient in result["coefficients"]]


def said(result):
    return " ".join(note["message"] for note in result["notes"])


def test_steps_run_in_the_order_given(shell, holes):
    def share_flagged(options):
        columns = shell.json(f"describe holes.csv {options}")["columns"]
        return columns[-1]["mean"]

    assert share_flagged("--derive gap=is.na(x) --fill x") == 10 / 80
    assert share_flagged("--fill x --derive gap=is.na(x)") == 0
    assert shell.json("describe holes.csv --where gap==1 --derive gap=is.na(x)")["rows"] == 10


def test_a_filled_category_gets_a_level_and_the_fill_is_told(shell, holes):
    result = shell.json("fit holes.csv -f 'y ~ x + g' --fill g --fill x --split 100")
    assert names(result)[-1] == "g[(missing)]"
    assert "g with the level (missing) in 8 rows" in said(result)
    assert f"x with {holes.x.median():.4g} in 10 rows" in said(result)


def test_filling_every_predictor_is_saved_and_replayed(shell, holes):
    result = shell.json("fit holes.csv -f 'y ~ .' --fill . --split 100 --save m.json")
    assert names(result)[1:3] == ["fill(x)", "fill(x)[missing]"]
    columns = [holes.x.fillna(holes.x.median()), holes.x.isna(), pd.get_dummies(holes.g.fillna(""))]
    x = np.column_stack(columns).astype(float)
    by_hand = x @ np.linalg.lstsq(x, holes.y)[0]
    scored = [float(row["predicted"]) for row in shell.rows("score m.json holes.csv")]
    assert scored == pytest.approx(by_hand)


def test_a_newest_first_file_is_pointed_out(shell):
    days = pd.date_range("2024-01-01", periods=40)
    table = pd.DataFrame({"day": days, "y": np.arange(40) % 7})
    table.to_csv("oldest.csv", index=False)
    table[::-1].to_csv("newest.csv", index=False)
    assert "--order-by day" in said(shell.json("fit newest.csv -f y~day --in-order"))
    forward = shell.json("fit oldest.csv -f y~day --in-order")
    assert "--order-by" not in said(forward)
    ordered = shell.json("fit newest.csv -f y~day --order-by day")
    assert ordered["metrics"]["validation"] == pytest.approx(forward["metrics"]["validation"])


def test_a_model_of_format_2_keeps_its_rows_its_mode_and_its_column_called_pi(shell):
    shutil.copytree(OLD, "old")
    scored = [float(row["predicted"]) for row in shell.rows("score old/model.json old/a.csv")]
    assert scored[:4] == pytest.approx([6.90672269, 3.17137665, 1.84525258, 1.83977157])
    work = load_project(Path("old/model.json")).workspace
    files = [file.path for file in work.files]
    fit = core.fit(core.load(files, split=work.split, recipe=work.recipe), work.spec.formula)
    assert fit.metrics["validation"]["rmse"] == pytest.approx(1.26518092)
