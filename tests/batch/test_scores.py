"""The score file."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

ADDED = ["predicted", "low", "high"]


def test_intervals_and_residuals_match_a_reference(shell):
    shell.text("fit cars.csv -f 'log(price) ~ age' --in-order --save m.json --scores held.csv")
    shell.text("score m.json cars.csv -o all.csv")
    cars, scores = pd.read_csv("cars.csv"), pd.read_csv("all.csv")
    wanted = smf.ols("np.log(price) ~ age", cars[:42]).fit().get_prediction(cars).summary_frame()
    assert list(scores) == [
        "row",
        *cars,
        *ADDED,
        "residual",
        "note",
    ] and scores.row.tolist() == list(range(1, 61))
    np.testing.assert_allclose(
        scores[ADDED], np.exp(wanted[["mean", "obs_ci_lower", "obs_ci_upper"]])
    )
    np.testing.assert_allclose(scores.residual, cars.price - scores.predicted)
    pd.testing.assert_frame_equal(
        pd.read_csv("held.csv")[["row", *ADDED]],
        scores[42:51][["row", *ADDED]].reset_index(drop=True),
    )


def test_headers_may_differ_in_letter_case_and_stay_as_typed(shell):
    shell.text("fit cars.csv -f 'price ~ age + `fuel type`' --save m.json")
    Path("same.csv").write_text("age,fuel type\n10,CNG\n")
    Path("loud.csv").write_text("AGE,Fuel Type\n10,CNG\n")
    Path("both.csv").write_text("AGE,Age,fuel type\n10,20,CNG\n")
    (same,), (loud,) = (
        shell.json(f"score m.json {name}.csv")["scores"] for name in ("same", "loud")
    )
    assert list(loud)[1:3] == ["AGE", "Fuel Type"] and list(loud.values()) == list(same.values())
    assert "needs age" in shell.refusal("score m.json both.csv")


def test_a_model_remembers_that_the_year_comes_first(shell):
    Path("days.csv").write_text(
        "day,y\n" + "".join(f"24-01-{day:02},{2 * day}\n" for day in range(5, 25))
    )
    Path("later.csv").write_text("day\n24-02-01\n")
    assert "--year-first" in shell.refusal("fit days.csv -f 'y ~ day'")
    shell.text("fit days.csv -f 'y ~ day' --year-first --save m.json")
    assert shell.json("score m.json later.csv")["scores"][0]["predicted"] == pytest.approx(64)


def test_rows_keep_their_place_and_their_spelling(shell):
    shell.text("fit cars.csv -f 'price ~ log(age) + `fuel type`' --save m.json")
    typed = [
        ["007", "10.50", "petrol", "=1+1"],
        ["008", "", "CNG", 'two\nlines, "quoted"'],
        ["009", "5", "Coal", "-3"],
        ["010", "-1", "CNG", "@home"],
        ["011", "old", "CNG", "+x"],
        ["012", "1e3", "CNG", "x" * 200_000],
    ]
    with Path("new.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows([["row", "age", "fuel type", "Note"], *typed])
    found = shell.json("score m.json new.csv")
    rows = found["scores"]
    assert list(rows[0]) == [
        "row_fitbench",
        "row",
        "age",
        "fuel type",
        "Note",
        *ADDED,
        "note_fitbench",
    ]
    guarded = [
        [*cells[:3], "'" * (cells[3] in ("=1+1", "@home", "+x")) + cells[3]] for cells in typed
    ]
    assert [list(row.values())[1:5] for row in rows] == guarded
    assert [bool(row["predicted"]) for row in rows] == [True, False, False, False, False, True]
    reasons = [
        "",
        "no usable value for age",
        "Coal",
        "log(age)",
        "no usable value for age",
        "outside the training range",
    ]
    assert all(reason in row["note_fitbench"] for reason, row in zip(reasons, rows, strict=True))
    assert (found["scored"], found["unscored"], found["metrics"]) == (2, 4, None)


def test_a_recipe_replays_on_a_raw_file_with_what_training_learned(shell):
    recipe = "--where 'age>2' --fill km --derive 'usage=km/age' --set 1:age=50 --exclude 2"
    fit = shell.json(f"fit cars.csv -f 'price ~ usage' {recipe} --in-order --save m.json")
    Path("raw.csv").write_text("km,age\n1000,10\n,20\n5,1\n")
    training = pd.read_csv("cars.csv")[:42].drop(1)
    training.loc[0, "age"] = 50
    usage = np.array([100, training.query("age > 2").km.median() / 20, 5])
    intercept, slope = (row["estimate"] for row in fit["coefficients"])
    rows = shell.rows("score m.json raw.csv")
    np.testing.assert_allclose([float(row["predicted"]) for row in rows], intercept + slope * usage)
    assert ["filter" in row["note"] for row in rows] == [False, False, True]
    assert shell.json("predict m.json km=1000 age=10")["predicted"] == pytest.approx(
        float(rows[0]["predicted"])
    )


def test_validation_scores_say_where_a_cell_was_corrected(shell):
    shell.text(
        "fit cars.csv -f 'price ~ age' --in-order --set 43:age=30 --exclude 44 --scores held.csv"
    )
    held = pd.read_csv("held.csv", index_col="row")
    assert held.index.tolist() == [43, *range(45, 52)] and held.note[43] == "age corrected to 30"
    assert held.age[43] == pd.read_csv("cars.csv").age[42]


def test_a_class_follows_the_saved_threshold(shell):
    rows = shell.rows("score logistic.json cars.csv")
    assert {row["predicted"] for row in rows} == {"yes", "no"}
    assert all((row["predicted"] == "yes") == (float(row["probability"]) >= 1 / 3) for row in rows)


def test_several_files_are_numbered_as_one(shell):
    assert [row["row"] for row in shell.rows("score linear.json cars.csv cars.csv")] == [
        str(n + 1) for n in range(120)
    ]
