"""Files as R, pandas and Excel really write them, through the commands."""

import json
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from fitbench.tui.cli import cli


@pytest.fixture
def ask(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, **files):
        for name, text in files.items():
            (tmp_path / f"{name}.csv").write_text(text)
        done = CliRunner().invoke(cli, [*arguments, "--json"], catch_exceptions=False)
        return json.loads(done.stdout) if done.exit_code == 0 else done.stderr

    return run


def estimates(result):
    return {row["name"]: pytest.approx(row["estimate"], abs=1e-9) for row in result["coefficients"]}


def fit(ask, formula, table, *options):
    return ask("fit", "t.csv", "-f", formula, "--split", "100/0", *options, t=table)


def test_a_table_of_text_with_row_numbers_keeps_its_header(ask):
    found = ask(
        "describe", "t.csv", t=",Sex,Survived\n0,Male,No\n1,Male,Yes\n2,Female,No\n3,Female,Yes\n"
    )
    assert (found["rows"], [column["name"] for column in found["columns"][1:]]) == (
        4,
        ["Sex", "Survived"],
    )


def test_the_names_of_resampled_rows_are_no_predictor(ask):
    rows = "".join(f'"{n // 3}.{n % 3 + 1}",{2 * n + 1},{n}\n' for n in range(12))
    assert estimates(fit(ask, "y ~ .", '"","y","x"\n' + rows)) == {"(Intercept)": 1, "x": 2}


def test_a_date_index_is_a_date(ask):
    rows = "".join(f"1970-01-{day:02},{3 * day}\n" for day in range(1, 20))
    assert estimates(fit(ask, "y ~ .", ",y\n" + rows)) == {"(Intercept)": 3, "V1": 3}


def test_a_numeric_id_is_a_number_when_it_is_named(ask):
    table = "id,y\n" + "".join(f"{n},{5 * n if n <= 6 else 0}\n" for n in range(1, 12))
    assert estimates(fit(ask, "y ~ id", table, "--where", "id <= 6")) == {"(Intercept)": 0, "id": 5}
    assert list(estimates(fit(ask, "y ~ .", table))) == ["(Intercept)"]


@pytest.mark.parametrize("condition", ["d > 2023-06-01", "2023 <= d"])
def test_a_date_is_never_compared_with_a_sum(ask, condition):
    table = "d,y\n" + "".join(f"2023-{month:02}-15,{month % 5}\n" for month in range(1, 13))
    assert "quotes" in fit(ask, "y ~ d", table, "--where", condition)
    assert fit(ask, "y ~ d", table, "--where", 'd > "2023-06-01"')["rows"]["train"] == 7


def test_one_slip_of_the_shift_key_spoils_only_itself(ask):
    found = ask("describe", "t.csv", t="g\nnorth\nNorth\nnorth\nsouth\nSOUTH\nsouth\nSOuth\n")
    assert found["columns"][0]["levels"] == {"north": 3, "south": 3, "SOuth": 1}
    assert (
        len(ask("describe", "t.csv", t="g\naabb\nAABB\naabb\nAaBb\n")["columns"][0]["levels"]) == 3
    )


def test_a_file_in_other_units_is_not_scored(ask):
    fit(
        ask,
        "y ~ x",
        "y,x\n" + "".join(f"{2 * n},{n} kg\n" for n in range(3, 20)),
        "--save",
        "m.json",
    )
    assert "learned from kg" in ask("score", "m.json", "new.csv", new="x\n50 lb\n")
    (row,) = ask("score", "m.json", "new.csv", new="x\n10 kg\n")["scores"]
    assert (row["row"], row["x"], row["predicted"]) == (1, "10 kg", pytest.approx(20))


def test_an_accounting_dash_is_zero(ask):
    (column,) = ask("describe", "t.csv", t='paid\n" $1,200.00 "\n $-   \n $300.00 \n')["columns"]
    assert (column["missing"], column["mean"]) == (0, 500)


def test_a_few_groups_fill_every_partition(ask):
    table = "y,g\n" + "".join(f"{n * n % 7},g{n // 10}\n" for n in range(60))
    rows = ask("fit", "t.csv", "-f", "y ~ 1", "--group", "g", t=table)["rows"]
    assert (rows["train"], rows["validation"], rows["test"]) == (40, 10, 10)


def test_items_are_read_as_typed(ask):
    table = "u,i\n" + "".join(f"{user},1.10\n{user},POST\n{user + 9},1.1\n" for user in range(6))
    rules = ask("rules", "t.csv", "--user", "u", "--item", "i", t=table)["rules"]
    assert {(*rule["if"], rule["then"]) for rule in rules} == {("1.10", "POST"), ("POST", "1.10")}


def test_a_model_finds_its_folder_of_parquet_parts(shell):
    cars = pd.read_csv("cars.csv")
    Path("parts").mkdir()
    cars[:30].to_parquet("parts/0.parquet")
    cars[30:].to_parquet("parts/1.parquet")
    shell.text("fit parts -f 'price ~ age' --save m.json")
    assert "price ~ age" in shell.text("export m.json --to markdown")
    cars[40:].to_parquet("parts/1.parquet")
    assert "Name the original" in shell.refusal("export m.json --to markdown")


def test_a_doubtful_column_is_left_out_of_the_dot_and_refused_by_name(ask):
    table = "y,x,family\n" + "".join(f"{2 * n},{n},{100 + n}\n" for n in range(40)) + "80,40,136A\n"
    found = fit(ask, "y ~ .", table)
    assert estimates(found) == {"(Intercept)": 0, "x": 2}
    assert any("family" in note["message"] for note in found["notes"])
    assert "136A" in fit(ask, "y ~ family", table)


@pytest.mark.parametrize(("cell", "predicted"), [("12%", 1.2), ("$0.50", 5), ("0.3", 3)])
def test_a_model_of_fractions_reads_a_percentage_as_one(ask, cell, predicted):
    table = "y,x\n" + "".join(f"{n},{n / 10}\n" for n in range(10))
    fit(ask, "y ~ x", table, "--save", "m.json")
    (row,) = ask("score", "m.json", "new.csv", new=f"x\n{cell}\n")["scores"]
    assert row["predicted"] == pytest.approx(predicted)


def test_a_row_of_words_below_a_gap_does_not_end_the_table(shell):
    rows = [f"{'north' if n % 2 else 'south'},{n / 4},{n * n}\n" for n in range(20)]
    text = "".join(["region,x,y\n", *rows[:10], ",,\nnorth,n.d.,pending\n", *rows[10:]])
    Path("gap.csv").write_text(text)
    assert shell.json("describe gap.csv")["rows"] == 21
