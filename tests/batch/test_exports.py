"""`fitbench export` and `compare --to`, as reports, tables and pictures."""

import io
import shlex
from pathlib import Path

import pandas as pd
import pytest


@pytest.mark.parametrize(
    "line",
    [
        "-f 'log(price) ~ age + `fuel type`' --split 60/25/15 --seed 3 --stratify sold --robust"
        " --exclude 4 --set 2:age=11 --derive 'old=age > 20' --where 'age < 70' --fill km"
        " --baseline 'fuel type=Petrol' --missing=-9 --month-first --type quotes=number",
        "-f 'sold ~ age' --positive no --miss-cost 2.5 --in-order --weights price",
    ],
)
def test_a_reports_command_gives_the_same_model(shell, assert_alike, line):
    wanted = shell.json(f"fit cars.csv {line} --save m.json")
    report = shell.text("export m.json --to markdown")
    command = report.partition("## To reproduce it")[2].split("```")[1].removeprefix("text")
    found = shell.json(shlex.join(shlex.split(command.replace("\\\n", ""))[1:]))
    for key in ("coefficients", "rows", "split"):
        assert_alike(found[key], wanted[key])


def test_the_coefficients_as_csv_and_latex(shell):
    wanted = shell.json("fit cars.csv -f 'price ~ age + km' --save m.json")["coefficients"]
    found = pd.read_csv(io.StringIO(shell.text("export m.json --to csv")))
    assert list(found.high) == pytest.approx([row["high"] for row in wanted])
    assert shell.text("export m.json --to latex").count(r" \\") == 4


def test_pictures(shell):
    shell.text("export logistic.json --to png -o chart.png")
    assert Path("chart.png").read_bytes().startswith(b"\x89PNG")
    assert "normal quantile" in shell.text("export linear.json --to svg --chart normal-q-q")
    assert "cooks-distance" in shell.refusal("export linear.json --to svg --chart roc")
    assert "--to png" in shell.refusal("export linear.json --to html --chart roc")
    assert "is an input" in shell.refusal("export linear.json --to csv -o cars.csv")


def test_models_side_by_side(shell):
    line = "compare cars.csv -f 'price ~ age' -f 'price ~ age + quotes'"
    found = pd.read_csv(io.StringIO(shell.text(f"{line} --to csv"))).set_index("term")
    wanted = shell.json(line)["models"][1:]
    assert list(found.loc["AIC"].astype(float)) == pytest.approx([m["aic"] for m in wanted])
    assert "nothing else" in shell.refusal(f"{line} --to latex --json")
    assert "Add --to" in shell.refusal(f"{line} -o table.tex")
