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


@pytest.mark.parametrize(
    ("options", "interval"),
    [("", [11669.6738, 12205.2569]), ("--robust", [11487.9989, 12398.2748])],
)
def test_predict_gives_the_confidence_interval_of_the_mean(shell, options, interval):
    # R's predict(interval = "confidence"), and the same with sandwich's vcovHC().
    shell.text(f"fit {FIT} --split 100/0/0 {options} --save m.json")
    found = shell.json("predict m.json Age=40 FuelType=Diesel")
    assert [found["mean_low"], found["mean_high"]] == pytest.approx(interval)
    words = f"95% confidence interval of the median {interval[0]:,.0f} to {interval[1]:,.0f}"
    assert words in shell.text("predict m.json Age=40 FuelType=Diesel")


def test_predict_withholds_it_after_a_lasso(shell):
    shell.text(f"fit {FIT} --penalty lasso --lambda 0.01 --save m.json")
    assert shell.json("predict m.json Age=40 FuelType=Diesel")["mean_low"] is None
