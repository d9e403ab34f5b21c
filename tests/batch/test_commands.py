"""Each command and option, as text and as JSON."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from rich.cells import cell_len

from fitbench.tui.cli import cli

FIT = "fit cars.csv -f 'price ~ age + km'"
ERRORS = {"rmse", "mse", "mae", "r2", "pseudo_r2"}
LINES = [
    "describe data/ToyotaCorolla.csv --correlations",
    "describe cars.csv --split 50/50",
    "fit data/Toyota.csv -f 'log(Price) ~ poly(Age, 2) * FuelType + KM'"
    " --cv 5 --repeats 2 --test --checks --robust",
    "fit cars.csv -f 'price ~ age + km - 1' --cv loo --ideas --stratify sold --threads 1",
    "fit cars.csv -f 'price ~ 1' --checks --ideas --split 100 --test",
    "fit cars.csv -f 'sold ~ age + km' --checks --ideas --cv 3 --test"
    " --threshold 0.3 --positive no",
    "fit cars.csv -f 'sold ~ age' --family linear --group listed --sampler hash",
    "select cars.csv -f 'price ~ .' --method exhaustive --by cp --force km"
    " --max-size 3 --seconds 30",
    "select cars.csv -f 'price ~ age * km' --method forward --by validation --cv 3 --test",
    "select cars.csv -f 'sold ~ age + quotes' --method backward --by cv --cv 3",
    "compare cars.csv -f 'price ~ age' -f 'log(price) ~ age + km' --seeds 3 --degrees age",
    "compare cars.csv -f 'sold ~ age' -f 'sold ~ age + km' --split 100",
    "score linear.json cars.csv -o out.csv",
    "score logistic.json cars.csv -o out.csv",
    "predict linear.json age=300 km=NA 'fuel type=cng' listed=2024-05-01",
    "predict logistic.json age=30 quotes=2",
    "rules data/Cosmetics.csv --support 0.1 --confidence 0.6"
    " --with Blush --fold --sort support --top 5",
    "recommend data/Cosmetics.csv --for 2 --top 3 --evaluate --seed 1",
    "recommend data/Cosmetics.csv --basket Blush --basket Bag",
]


def assert_printable(text):
    assert text.strip() and all(
        cell_len(line) <= 80 and line.isprintable() for line in text.split("\n")
    ), text


@pytest.mark.parametrize("line", LINES)
def test_text_fits_and_json_has_notes(shell, line):
    text = shell.text(line)
    assert_printable(text)
    assert not re.search(r"\bnan\b|\n\n\n", text)
    assert all(note.keys() == {"kind", "message"} for note in shell.json(line)["notes"])


@pytest.mark.parametrize("name", cli.commands)
def test_help_fits_and_every_option_is_documented(shell, name):
    text = shell.text(f"{name} --help")
    manual = (Path(__file__).parents[2] / "docs" / "commands.md").read_text()
    assert_printable(text)
    assert set(re.findall(r"--[a-z-]+", text)) <= set(re.findall(r"--[a-z-]+", manual))


def test_help_lists_options_in_named_groups(shell):
    groups = dict(re.findall(r"^(\w[\w ]*):\n((?:  .*\n?)+)", shell.text("fit --help"), re.M))
    assert re.findall(r"--[a-z]+", groups["Options"]) == ["--formula", "--json", "--help"]
    assert re.findall(r"--[a-z]+", groups["Penalty"]) == ["--penalty", "--lambda", "--alpha"]
    assert {"Results", "Model", "Split", "Recipe", "Reading", "Resources"} <= groups.keys()


def test_describe(shell):
    found, cars = shell.json("describe cars.csv --correlations"), pd.read_csv("cars.csv")
    columns = {column["name"]: column for column in found["columns"]}
    kinds = ["number", "number", "category", "date", "number", "number", "binary"]
    assert found["rows"] == 60 and [column["type"] for column in found["columns"]] == kinds
    assert (columns["km"]["missing"], columns["km"]["mean"]) == (3, pytest.approx(cars.km.mean()))
    assert (columns["fuel type"]["levels"], columns["fuel type"]["mean"]) == (
        cars["fuel type"].value_counts().to_dict(),
        None,
    )
    assert shell.json("describe cars.csv --split 50/50")["rows"] == 30


def test_linear_fit_has_the_keys_and_numbers_of_a_reference(shell):
    found = shell.json("fit cars.csv -f 'price ~ age + quotes' --in-order --test --cv 3 --checks")
    cars = pd.read_csv("cars.csv")
    reference = smf.ols("price ~ age + quotes", cars[:42]).fit()
    keys = ("estimate", "std_error", "statistic", "p_value", "low", "high")
    wanted = np.column_stack(
        [
            reference.params,
            reference.bse,
            reference.tvalues,
            reference.pvalues,
            reference.conf_int(),
        ]
    )
    np.testing.assert_allclose(
        [[row[key] for key in keys] for row in found["coefficients"]], wanted
    )
    assert (found["family"], found["formula"]) == ("linear", "price ~ age + quotes")
    assert found["rows"].items() >= {"train": 42, "validation": 9, "test": 9, "dropped": 0}.items()
    assert found["terms"][0].keys() >= {"term", "df", "statistic", "p_value", "vif"}
    assert found["summary"].keys() >= {"r2", "adj_r2", "sigma", "df_residual", "f", "aic", "bic"}
    assert all(
        found["metrics"][name].keys() >= ERRORS for name in ("train", "validation", "cv", "test")
    )
    assert found["metrics"]["test"]["mae"] == pytest.approx(
        (cars.price - reference.predict(cars))[51:].abs().mean()
    )
    checks, cooks = found["checks"], reference.get_influence().cooks_distance[0]
    assert checks["breusch_pagan"]["statistic"] > 0 and 0 < checks["durbin_watson"] < 4
    worst = checks["influential"][0]
    assert (worst["row"], worst["cooks_distance"]) == (
        cooks.argmax() + 1,
        pytest.approx(cooks.max()),
    )


def test_logistic_fit_keys(shell):
    found = shell.json("fit cars.csv -f 'sold ~ age' --miss-cost 3 --cv 3")
    assert (found["family"], found["positive"], found["threshold"]) == ("logistic", "yes", 0.25)
    assert found["summary"].keys() >= {"deviance", "null_deviance", "aic", "bic"}
    keys = {
        "tp",
        "fp",
        "tn",
        "fn",
        "error_rate",
        "precision",
        "recall",
        "specificity",
        "f1",
        "auc",
        "log_loss",
        "lift",
    }
    assert found["metrics"].keys() == {"train", "validation", "cv"}
    assert all(metrics.keys() >= keys for metrics in found["metrics"].values())


def test_select_saves_the_model_that_it_chose(shell):
    found = shell.json(
        "select cars.csv -f 'price ~ age + km + quotes' --method exhaustive --by bic"
        " --save best.json"
    )
    keys = {"formula", "terms", "size", "rss", "cp", "aic", "bic", "adj_r2", "validation_rmse"}
    assert found["exact"] and [model["size"] for model in found["models"]] == [0, 1, 2, 3]
    assert (
        found["chosen"] == min(found["models"], key=lambda model: model["bic"])
        and found["chosen"].keys() >= keys
    )
    report = shell.text("export best.json --to markdown")
    assert found["chosen"]["formula"] in report and "exhaustive search by bic" in report


def test_baskets_in_one_row_a_purchase(shell):
    Path("sales.csv").write_text("who,what\nann,tea\nann,jam\nbo,tea\nbo,jam\ncy,tea\ndi,oil\n")
    rule = shell.json("rules sales.csv --user who --item what --support 0.5 --confidence 1")[
        "rules"
    ][0]
    wanted = {
        "if": ["jam"],
        "then": "tea",
        "support": 0.5,
        "confidence": 1,
        "lift": pytest.approx(4 / 3),
    }
    assert {key: rule[key] for key in wanted} == wanted
    best = shell.json("recommend sales.csv --user who --item what --for cy")["items"][0]
    assert best["item"] == "jam" and best.keys() >= {"score", "because", "users"}


def test_reading_options_overrule_the_reader(shell):
    Path("odd.txt").write_bytes(
        "title\nland;n;day;code\nNA;1,5;01/02/2024;1\n"
        "Côte;-9;03/02/2024;2\nCÔTE;2,5;04/02/2024;3\n".encode("cp1252")
    )
    options = "--separator ';' --decimal , --encoding cp1252 --header 2"
    options += " --missing -9 --not-missing NA --day-first"
    land, n, day, code = shell.json(f"describe odd.txt {options} --keep-case --type code=category")[
        "columns"
    ]
    assert land["levels"].keys() == {"NA", "Côte", "CÔTE"} and (n["missing"], n["mean"]) == (1, 2)
    assert (day["type"], code["type"]) == ("date", "category")


def test_a_split_read_from_a_column(shell):
    pd.read_csv("cars.csv").assign(part=["train", "train", "validation", "test"] * 15).to_csv(
        "cut.csv", index=False
    )
    rows = shell.json("fit cut.csv -f 'price ~ age' --split-column part")["rows"]
    assert (rows["train"], rows["validation"], rows["test"]) == (30, 15, 15)


@pytest.mark.parametrize(
    "line", ["describe {}", "fit {} -f 'price ~ age' --cv 3", "score linear.json {}"]
)
def test_standard_input_reads_as_a_file_does(shell, line):
    assert shell.text(line.format("-"), stdin=Path("cars.csv").read_bytes()) == shell.text(
        line.format("cars.csv")
    )


@pytest.mark.parametrize("charset", ["utf-8", "ascii"])
def test_awkward_names_never_reach_the_terminal(shell, charset):
    cars = pd.read_csv("cars.csv").rename(
        columns={"age": "a\x1b[2Jb", "km": "走行距離" * 15, "quotes": "[/] x\ny" * 20}
    )
    cars["fuel type"] = cars["fuel type"].replace(
        {"CNG": "\x1b]0;title\x07", "Diesel": "é\u202e" * 60}
    )
    cars.to_csv("odd.csv", index=False)
    lines = [
        "describe odd.csv --correlations",
        "fit odd.csv -f 'price ~ .' --checks --ideas --save odd.json",
    ]
    lines += [
        "select odd.csv -f 'price ~ .'",
        "fit odd.csv -f '`fuel type` ~ price' --positive Petrol",
    ]
    for line in [
        *lines,
        "rules odd.csv --user sold --item 'fuel type'",
        "score odd.json odd.csv -o out.csv",
    ]:
        assert_printable(shell.text(line, charset=charset))
        assert shell.text(line + " --json").replace("\n", "").isprintable()
    assert shell.text("export odd.json --to markdown").replace("\n", "").isprintable()
    assert "\x1b" not in shell.refusal("fit odd.csv -f 'price ~ nothing'")


REFUSALS = {
    f"{FIT} --split 50/20": "add up to 100",
    f"{FIT} --seed x": "--seed",
    f"{FIT} --cv 1": "not a number of folds",
    f"{FIT} --cv 999": "cannot make 999 folds",
    f"{FIT} --weights ''": "--weights is empty",
    f"{FIT} --group sold --in-order": "each decide the split",
    f"{FIT} --where 'age >'": "ends too soon",
    f"{FIT} --derive x": "NAME=EXPRESSION",
    f"{FIT} --set 0:age=1": "no row 0",
    f"{FIT} --set age=1": "ROW:COLUMN=VALUE",
    f"{FIT} --type age=word": "COLUMN=TYPE",
    f"{FIT} --memory lots": "not a size",
    f"{FIT} --threshold 0.3": "no threshold",
    f"{FIT} --all-rows": "Add --save",
    f"{FIT} --scores cars.csv": "is an input",
    f"{FIT} --save ./cars.csv": "is an input",
    f"{FIT} --save -": "Name a file",
    f"{FIT} --save data": "is a folder",
    f"{FIT} --save a --scores ./a": "the same file",
    f"{FIT} --scores a.csv --save nowhere/m.json": "no folder nowhere",
    f"{FIT} --split 100 --scores a.csv": "there are none",
    "fit cars.csv -f 'price ~ aeg'": "  price ~ aeg\n          ^^^\nDid you mean age?",
    "fit car.csv -f 'price ~ age'": "Did you mean cars.csv?",
    "select cars.csv -f 'price ~ age' --method exhaustive --by p": "cannot go by p-values",
    "select cars.csv -f 'price ~ age' --seconds 3": "limits an exhaustive search",
    "compare cars.csv -f 'price ~ age' -f 'km ~ age'": "predict different things",
    "score cars.csv linear.json": "not a fitbench model",
    "score project.fitbench cars.csv": "is a project",
    "score logistic.json data/Cosmetics.csv": "needs age and quotes",
    "score linear.json cars.csv -o linear.json": "is an input",
    "predict logistic.json age=3": "also needs quotes",
    "predict logistic.json age=3 age=4 quotes=1": "given twice",
    "predict logistic.json age=3 quotes=7": "never saw",
    "export linear.json --to r -o cars.csv": "is an input",
    "export linear.json --to r --data data/Toyota.csv": "contents differ",
    "rules data/Cosmetics.csv --support 5": "write 0.05",
    "recommend data/Cosmetics.csv": "Whom",
    "recommend data/Cosmetics.csv --for ''": "--for is empty",
}


@pytest.mark.parametrize("line", REFUSALS)
def test_bad_input_gets_a_cause_and_a_step_and_changes_no_file(shell, line):
    def files():
        return {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}

    before, message = files(), shell.refusal(line)
    assert REFUSALS[line] in message and len(message.splitlines()) >= 2 and files() == before
