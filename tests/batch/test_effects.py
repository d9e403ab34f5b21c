from pathlib import Path

import pytest

FIT = "data/Toyota.csv -f 'log(Price) ~ Age + FuelType'"


def test_json_of_each_kind(shell):
    assert shell.json(f"effects {FIT}")["importance"][0]["column"] == "Age"
    levels = shell.json(f"effects {FIT} --of FuelType")
    assert levels["means"][0].keys() == {"level", "by", "estimate", "low", "high"}
    assert levels["contrasts"][0]["contrast"] == "CNG - Diesel"
    assert {"ratio", "p_value", "std_error", "by"} < levels["contrasts"][0].keys()
    number = shell.json(f"effects {FIT} --of Age --by FuelType")
    assert [row["by"] for row in number["curve"][100:102]] == ["CNG", "Diesel"]
    assert number["slope"]["estimate"] < 0 < number["slope"]["std_error"]


def test_a_saved_model_gives_the_same(shell, assert_alike):
    direct = shell.json(f"effects {FIT} --robust --of FuelType --save m.json")
    assert_alike(shell.json("effects m.json --of FuelType"), direct)
    assert "options cannot change" in shell.refusal("effects m.json --split 100/0/0")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("effects data/Toyota.csv", "Give a formula"),
        (f"effects {FIT} --of age", "Did you mean Age?"),
        (f"effects {FIT} --by Age", "--of"),
        (f"effects {FIT} --of Age --by Age", "by itself"),
        (f"effects {FIT} --of Age -o chart.txt", ".png or .svg"),
    ],
)
def test_refusals(shell, line, words):
    assert words in shell.refusal(line)


def test_the_report_and_the_charts_have_the_effects(shell):
    sentence = shell.json(f"effects {FIT} --of Age --save m.json -o age.svg")["sentence"]
    assert "Predicted Price by Age" in Path("age.svg").read_text()
    assert "by FuelType" in shell.text("export m.json --to svg --chart effect-FuelType")
    assert sentence in shell.text("export m.json --to markdown").replace("\\", "")
