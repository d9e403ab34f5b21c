import numpy as np
import pandas as pd
import pytest

from fitbench import core

SEASONAL = "forecast sales.csv -f 'sales ~ month + factor(month(month))'"
# predict(lm(sales ~ month + factor(months(month))), interval = "prediction"), January and December
R_ENDS = [198.466770, 194.639536, 202.294003, 230.016249, 226.188774, 233.843725]


@pytest.fixture(autouse=True)
def sales(shell):
    n = np.arange(48)
    table = {
        "month": pd.date_range("2020-01-01", periods=48, freq="MS"),
        "sales": 100 + 2 * n + 10 * (n % 12 == 11) + n * 7 % 5,
        "price": n % 7,
    }
    pd.DataFrame(table)[::-1].to_csv("sales.csv", index=False)


def test_next_year_is_what_r_predicts_from_all_rows(shell):
    rows = shell.json(f"{SEASONAL} --order-by month -o next.csv")["forecast"]
    assert [row["time"] for row in rows] == [f"2024-{month:02}-01" for month in range(1, 13)]
    ends = [row[key] for row in (rows[0], rows[-1]) for key in ("predicted", "low", "high")]
    assert ends == pytest.approx(R_ENDS)
    assert list(pd.read_csv("next.csv").predicted) == pytest.approx([r["predicted"] for r in rows])


@pytest.mark.parametrize(
    ("terms", "words"),
    [
        ("month + price", "also needs price"),
        ("price", "needs a time"),
        ("s(month)", "goes flat"),
        ("s(year(month))", "goes flat"),
        ("clip(fill(month))", "goes flat"),
        ("factor(year(month))", "training never saw"),
        ("(1 | year(month))", "new level"),
    ],
)
def test_a_model_that_cannot_go_on_is_refused(shell, terms, words):
    assert words in shell.refusal(f"forecast sales.csv -f 'sales ~ {terms}'")


def test_a_curve_of_the_season_goes_on(shell):
    found = shell.json("forecast sales.csv -f 'sales ~ month + s(month(month))'")
    assert len(found["forecast"]) == 12


def test_a_series_that_is_split_at_random_gets_a_note(shell):
    def kinds(options):
        notes = shell.json(f"fit sales.csv -f 'sales ~ month' {options}")["notes"]
        return [note["kind"] for note in notes]

    assert "time-series" in kinds("") and "time-series" not in kinds("--order-by month")


def test_build_gives_a_month_no_weekday(shell):
    formula = shell.json("build sales.csv -f 'sales ~ month' --order-by month")["formula"]
    assert "month(month)" in formula and "weekday" not in formula


def test_a_forecast_says_when_it_is_of_one_row_among_several(shell):
    pd.concat([pd.read_csv("sales.csv").assign(shop=n) for n in "AB"]).to_csv("two.csv")
    assert "Rows share a period" in shell.text("forecast two.csv -f 'sales ~ month'")
    assert "Rows share a period" not in shell.text(SEASONAL)


def test_python_gives_the_same_forecast():
    fit = core.fit("sales.csv", "sales ~ month + factor(month(month))", order_by="month")
    ends = core.forecast(fit).iloc[[0, -1]][["predicted", "low", "high"]]
    assert ends.to_numpy().ravel().tolist() == pytest.approx(R_ENDS)
